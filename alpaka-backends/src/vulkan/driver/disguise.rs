//! Works round the bugs of drivers' compilers, mostly by mixing values with a zero that they cannot know.
//!
//! That zero is a new last parameter, for which launches give nothing. So its bytes stay zero.

use super::quirks::Quirks;
use alpaka_ir::BinaryOp::{Add, And, Div, Max, Min, Or, Rem, Shr, Sub, Xor};
use alpaka_ir::{
    Builder, Error, Op, Order, Position, Program, Reg, Result, Scope, Space, Stmt, Type, Value,
    walk,
};
use std::collections::{HashMap, HashSet};

/// The program as a driver with these quirks must get it.
pub fn disguise(program: &Program, quirks: Quirks) -> Result<Program> {
    let mut function = program.function().clone();
    let (body, zero) = (std::mem::take(&mut function.body), function.reg(Type::U32));
    function.params.push(zero);
    let hider = quirks.miscompiles_integers.then(|| Hider {
        zero: zero.into(),
        params: function.params.iter().map(|&param| param.into()).collect(),
        in_addresses: parts_of_addresses(&body),
    });
    let mut ir = Builder::new(function);
    let lane_zero = quirks.speculates_loads.then(|| {
        let thread = ir.op(Type::U32, Op::Position(Position::Thread));
        let zero = ir.and(thread, zero.into());
        ir.cast(zero, Type::U64)
    });
    ir.rewrite(body, &mut |ir, mut stmt| {
        lane_zero.inspect(|&zero| vary_address(ir, &mut stmt, zero));
        match (stmt, &hider) {
            (Stmt::Let(reg, op), Some(hider)) => hider.define(ir, reg, op),
            (Stmt::Let(reg, op), _) if quirks.crashes_on_joined_words => {
                keep_longs_whole(ir, reg, op, zero.into())
            }
            (Stmt::WarpBarrier(_), _) if quirks.confuses_barriers => {
                ir.push(Stmt::Fence(Order::AcqRel, Scope::Block))
            }
            (other, _) => ir.push(other),
        }
    });
    Program::new(ir.finish(), program.block().to_vec())
        .map_err(|invalid| Error::Internal(invalid.to_string()))
}

/// Makes a load's address seem to differ between lanes.
fn vary_address(ir: &mut Builder, stmt: &mut Stmt, zero: Value) {
    match stmt {
        Stmt::Let(reg, Op::Offset { index, .. }) if reg.ty == Type::Ptr(Space::Shared) => {
            *index = ir.add(*index, zero);
        }
        Stmt::Let(_, Op::Load(pointer) | Op::Atomic { pointer, .. })
        | Stmt::LoadPack(_, pointer)
            if !matches!(pointer.ty(), Type::Ptr(Space::Shared | Space::Local)) =>
        {
            *pointer = ir.offset(*pointer, zero, Value::index(1));
        }
        _ => {}
    }
}

/// Keeps Mesa from working on the two words of a 64-bit integer apart, as it does where it knows one of them.
fn keep_longs_whole(ir: &mut Builder, reg: Reg, mut op: Op, zero: Value) {
    // A constant may also arrive through a variable, or as a float's bits.
    if is_long(reg.ty) && (op.is_pure() || matches!(op, Op::Get(_))) {
        let zero = ir.cast(zero, reg.ty);
        op.operands_mut(|operand| {
            if operand.known().is_some() && operand.ty() == reg.ty {
                *operand = ir.verbatim(reg.ty, Op::Binary(Add, *operand, zero));
            }
        });
        op = Op::Binary(Add, ir.verbatim(reg.ty, op), zero);
    }
    ir.push(Stmt::Let(reg, op));
}

/// The ids of the registers and variables from which some address is computed.
fn parts_of_addresses(body: &[Stmt]) -> HashSet<u32> {
    let (mut sources, mut open) = (HashMap::<u32, Vec<u32>>::new(), Vec::new());
    walk(body, &mut |stmt| {
        let inputs = match *stmt {
            Stmt::Let(reg, Op::Get(var)) => return sources.entry(reg.id).or_default().push(var.id),
            Stmt::Let(_, Op::Offset { .. }) => &mut open,
            Stmt::Let(reg, op) if op.is_pure() => sources.entry(reg.id).or_default(),
            Stmt::Set(var, _) => sources.entry(var.id).or_default(),
            _ => return,
        };
        stmt.operands(|value| {
            if let Value::Reg(reg) = value {
                inputs.push(reg.id);
            }
        });
    });
    let mut parts = HashSet::new();
    while let Some(id) = open.pop() {
        parts.insert(id);
        open.extend(sources.remove(&id).unwrap_or_default());
    }
    parts
}

fn is_narrow(ty: Type) -> bool {
    ty.is_int() && ty.size() < 4
}

fn is_long(ty: Type) -> bool {
    ty.is_int() && ty.size() == 8
}

/// Keeps NVIDIA's compiler from seeing the patterns that it gets wrong. To hide a constant or a parameter is nearly
/// free, since that is done once for all lanes.
struct Hider {
    zero: Value,
    params: HashSet<Value>,
    in_addresses: HashSet<u32>,
}

impl Hider {
    /// `user` is the operation that takes the result. Two `Xor`s would cancel, and an `Or` would be moved past another.
    /// A comparison must not share its operand with a subtraction, or the two make a saturating one again.
    fn hidden(&self, ir: &mut Builder, value: Value, user: Option<Op>) -> Op {
        let mix = if matches!(user, Some(Op::Binary(Or, ..) | Op::Compare(..))) {
            Xor
        } else {
            Or
        };
        Op::Binary(mix, value, ir.cast(self.zero, value.ty()))
    }

    fn define(&self, ir: &mut Builder, reg: Reg, mut op: Op) {
        let hides_result = match op {
            // In an address, it takes `(4 * i + 1) / k` for `4 * i / k`.
            Op::Binary(Div | Rem, ..) => true,
            Op::Binary(Min | Max, ..) if is_long(reg.ty) => true,
            // It does not wrap a narrow negation, and gets a byte swap of 16 bits and a test of such a maximum wrong.
            Op::Unary(..) | Op::Binary(..) | Op::Select(..) => is_narrow(reg.ty),
            // And it fails to compile some numbers that are made from a `Bool`, here and by a selection.
            Op::Cast(from) => !from.ty().is_float() && from.ty().size() < 4 && reg.ty.is_int(),
            _ => false,
        };
        if let Some(operand) = self.operand_to_hide(reg, op) {
            let hidden = self.hidden(ir, operand, Some(op));
            let mut hidden = Some(ir.op(operand.ty(), hidden));
            op.operands_mut(|value| {
                *value = hidden.take_if(|_| *value == operand).unwrap_or(*value)
            });
        }
        if hides_result {
            let result = ir.verbatim(reg.ty, op);
            op = self.hidden(ir, result, None);
        } else if matches!(op, Op::Cast(from) if from.ty().is_float() && is_long(reg.ty)) {
            // Where only the low half is used, it would saturate at 32 bits. A shift by an unknown amount uses both.
            op = Op::Binary(Shr, ir.verbatim(reg.ty, op), self.zero);
        }
        ir.push(Stmt::Let(reg, op));
    }

    fn operand_to_hide(&self, reg: Reg, op: Op) -> Option<Value> {
        let is_uniform = |value: Value| value.known().is_some() || self.params.contains(&value);
        Some(match op {
            // It finds saturating and overflowing sums in a comparison and the arithmetic around it, and gives garbage for some.
            Op::Compare(_, a, b) if a.ty().is_int() => {
                [b, a].into_iter().min_by_key(|value| !is_uniform(*value))?
            }
            Op::Binary(Sub | Min | Max, a, _) if is_long(reg.ty) => a,
            Op::Binary(Add, _, b @ Value::Const(_)) if is_long(reg.ty) => b,
            // It gets `i & 1` wrong in an address. And it turns a mask of a float's sign into arithmetic, which changes a NaN.
            Op::Binary(And | Or | Xor, _, b @ Value::Const(_)) if reg.ty.is_int() => b,
            // Such a shift is a division to its analysis of addresses.
            Op::Binary(Shr, _, b @ Value::Const(_)) if self.in_addresses.contains(&reg.id) => b,
            Op::Select(_, a @ Value::Const(_), _) | Op::Select(_, _, a @ Value::Const(_))
                if reg.ty.is_int() =>
            {
                a
            }
            // It would compute in the narrow type what comes before.
            Op::Cast(from) if is_narrow(reg.ty) && from.ty().is_int() => from,
            // It fails to compile a choice between such addresses.
            Op::Bitcast(address) if reg.ty.space().is_some() => address,
            _ => return None,
        })
    }
}
