//! Registers and variables.
//!
//! Indices, pointers and conditions are mostly *lazy*: their lanes are computed where they are needed.
//! An access or a check can usually do without them, so that is only in its rare path, or nowhere.
//!
//! A `U64` that is known to fit 32 bits is *narrow*, and takes lanes of that width.

use super::Vectoriser;
use super::lines::Line;
use crate::analysis::Form;
use crate::machine::Reg as Register;
use crate::simd::{Held, Pairs, Simd, Val, Variable, plain};
use alpaka_ir::BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub, Xor};
use alpaka_ir::{CompareOp, Op, Position, Reg, Type, UnaryOp, Value, Var};

/// The most operations that one use of a lazy value may take.
const MOST_LAZY: usize = 24;

/// What is known of a register.
#[derive(Clone, Default)]
pub struct Slot {
    /// `None` if it is lazy. A narrow one has a `U32`, unless it is in a general register.
    val: Option<Val>,
    pub line: Option<Line>,
    /// The first lane, if it has a pattern.
    pub first: Option<Register>,
    pub pairs: Option<Pairs>,
    /// The operations that its lanes still take.
    pending: usize,
    is_narrow: bool,
}

/// The operation on operands that are at hand.
pub fn apply(simd: &mut Simd, ty: Type, op: Op, operands: &[Val]) -> Val {
    match (op, operands) {
        (Op::Unary(op, _), [a]) => simd.unary(op, a),
        (Op::Binary(op, ..), [a, b]) => simd.binary(op, a, b),
        (Op::Compare(op, ..), [a, b]) => simd.compare(op, a, b),
        (Op::Select(..), [condition, a, b]) => simd.select(condition, a, b),
        (Op::MulAdd(..), [a, b, c]) => simd.mul_add(a, b, c),
        (Op::Cast(_), [a]) => simd.cast(a, ty),
        (Op::Bitcast(_), [a]) => simd.bitcast(a, ty),
        (Op::Offset { .. }, [base, index, stride])
            if operands.iter().all(Val::is_general) && base.ty == Type::U64 =>
        {
            Val::general(
                ty,
                simd.code
                    .offset(base.regs[0], index.regs[0], stride.regs[0]),
            )
        }
        (Op::Offset { .. }, [base, index, stride]) => {
            let distance = simd.binary(Mul, index, stride);
            simd.binary(Add, base, &distance)
        }
        _ => unreachable!("{op:?} is not arithmetic"),
    }
}

pub fn operands(op: Op) -> Vec<Value> {
    let mut operands = Vec::with_capacity(3);
    op.operands(|value| operands.push(value));
    operands
}

impl Vectoriser<'_> {
    pub fn form(&self, value: Value) -> Form {
        self.divergence.form(value)
    }

    pub fn slot(&self, value: Value) -> Option<&Slot> {
        match value {
            Value::Reg(reg) => Some(&self.slots[reg.id as usize]),
            Value::Const(_) => None,
        }
    }

    pub fn is_lazy(&self, value: Value) -> bool {
        self.slot(value).is_some_and(|slot| slot.pending > 0)
    }

    fn is_narrow(&self, value: Value) -> bool {
        value.ty() == Type::U64
            && match value {
                Value::Reg(reg) => self.slots[reg.id as usize].is_narrow,
                Value::Const(constant) => constant.bits() >> 32 == 0,
            }
    }

    fn is_proved_narrow(&self, id: u32, ty: Type) -> bool {
        ty == Type::U64 && (self.request.is_narrow)(id)
    }

    pub fn bind(&mut self, reg: Reg, val: Val) {
        self.slots[reg.id as usize] = Slot {
            is_narrow: val.ty != plain(reg.ty) || self.is_proved_narrow(reg.id, reg.ty),
            val: Some(val),
            ..Slot::default()
        };
    }

    /// Defines a register of the form `Linear` by its first lane.
    fn bind_first(&mut self, reg: Reg, first: Val) {
        let Some(stride) = self.form(reg.into()).stride().filter(|&stride| stride != 0) else {
            return self.bind(reg, first);
        };
        let line = Line {
            first: self.simd.first(&first),
            stride,
            holds: self.simd.code.truth(true),
        };
        self.slots[reg.id as usize] = Slot {
            line: Some(line),
            is_narrow: self.is_proved_narrow(reg.id, reg.ty),
            ..Slot::default()
        };
    }

    pub fn define(&mut self, reg: Reg, op: Op) {
        let ty = reg.ty;
        let val = match op {
            _ if self.define_pairs(reg, op) => return,
            Op::Get(var) => return self.read(reg, var),
            Op::Position(Position::Thread) => Val::general(ty, self.position[0]),
            Op::Position(Position::Block(axis)) => {
                Val::general(ty, self.position[1 + usize::from(axis)])
            }
            Op::Address(region) => Val::general(ty, self.regions[region.0]),
            Op::Load(pointer) => self.load(ty, pointer),
            Op::Atomic {
                op, pointer, scope, ..
            } => self.atomic(reg, op, pointer, scope),
            Op::Warp(op) => self.warp(op),
            Op::Tally(_) => unreachable!("only kernels for CUDA have one"),
            _ if self.form(reg.into()) == Form::Varying => return self.define_varying(reg, op),
            _ => {
                let firsts =
                    Vec::from_iter(operands(op).into_iter().map(|value| self.first(value)));
                let val = apply(&mut self.simd, ty, op, &firsts);
                // What comes from a float is mostly an index, and so belongs in a general register.
                match op {
                    Op::Cast(_) if ty.is_int() => self.simd.gathered(&val),
                    _ => val,
                }
            }
        };
        self.bind_first(reg, val);
        self.slots[reg.id as usize].is_narrow |= self.gives_narrow(ty, op);
    }

    fn gives_narrow(&self, ty: Type, op: Op) -> bool {
        ty == Type::U64
            && match op {
                Op::Cast(a) => a.ty().size() <= 4 && !a.ty().is_signed() && !a.ty().is_float(),
                Op::Binary(And | Min, a, b) => self.is_narrow(a) || self.is_narrow(b),
                Op::Binary(Shr | Div, a, _) if self.is_narrow(a) => true,
                Op::Binary(Shr, _, amount) => amount.known().is_some_and(|bits| bits % 64 >= 32),
                Op::Select(_, a, b) | Op::Binary(Or | Xor | Max, a, b) => {
                    self.is_narrow(a) && self.is_narrow(b)
                }
                _ => false,
            }
    }

    fn define_varying(&mut self, reg: Reg, op: Op) {
        let (ty, line) = (reg.ty, self.guess(reg.ty, op, None));
        let is_narrow = self.is_proved_narrow(reg.id, ty) || self.gives_narrow(ty, op);
        let pattern = self.patterns.get(reg.into());
        if let Some(pattern) = pattern.filter(|pattern| pattern.shared_bits == 0) {
            let val = self
                .simd
                .constants(if is_narrow { Type::U32 } else { plain(ty) }, &pattern.own);
            let first = self.simd.constant(ty, pattern.own[0]).regs[0];
            self.bind(reg, val);
            self.slots[reg.id as usize].first = Some(first);
            return;
        }
        let first = pattern.map(|_| {
            let first = |value: Value| Val::general(value.ty(), self.first_lane(value));
            let firsts = Vec::from_iter(operands(op).into_iter().map(first));
            apply(&mut self.simd, ty, op, &firsts).regs[0]
        });
        let mut pending = 1;
        op.operands(|value| pending += self.slot(value).map_or(0, |slot| slot.pending));
        let is_slow = matches!(op, Op::Binary(Div | Rem, _, Value::Reg(_)));
        let suits = match op {
            Op::Cast(a) if a.ty().is_int() && ty.is_int() && ty.size() == 8 => true,
            _ => ty == Type::Bool || ty.space().is_some() || line.is_some() || first.is_some(),
        };
        let is_lazy = suits && !is_slow && pending <= MOST_LAZY;
        let compute = |this: &mut Self| {
            Some(match is_narrow {
                true => this.low_half(op),
                false => this.compute(ty, op),
            })
        };
        let val = match line {
            _ if is_lazy => None,
            Some(line) if is_slow => {
                let ty = if is_narrow { Type::U32 } else { ty };
                let along =
                    |this: &mut Self| Some(this.simd.ramp(ty, line.first, line.stride as u64));
                Simd::either_way(self, line.holds, Some(ty), along, compute)
            }
            _ => compute(self),
        };
        self.slots[reg.id as usize] = Slot {
            val,
            line,
            first,
            pairs: None,
            pending: if is_lazy { pending } else { 0 },
            is_narrow,
        };
    }

    /// The first lane of a value of the form `Linear`.
    pub fn first(&mut self, value: Value) -> Val {
        match self.slot(value).and_then(|slot| slot.line) {
            Some(line) => Val::general(value.ty(), line.first),
            None => self.val(value),
        }
    }

    /// The same, for an integer or a `Bool`, in a general register.
    pub fn scalar(&mut self, value: Value) -> Register {
        let first = self.first(value);
        self.simd.first(&first)
    }

    /// The same, also for a value that has a pattern.
    pub fn first_lane(&mut self, value: Value) -> Register {
        let first = self.slot(value).and_then(|slot| slot.first);
        first.unwrap_or_else(|| self.scalar(value))
    }

    /// All the lanes of a value.
    pub fn val(&mut self, value: Value) -> Val {
        let ty = plain(value.ty());
        let Some(slot) = self.slot(value) else {
            return self.simd.constant(ty, value.known().unwrap_or(0));
        };
        match (slot.val.clone(), slot.line, self.definitions.get(value)) {
            (Some(val), ..) => self.simd.cast(&val, ty),
            (_, Some(line), _) if slot.pending == 0 => {
                self.simd.ramp(ty, line.first, line.stride as u64)
            }
            (.., Some(op)) if slot.is_narrow => {
                let low = self.low_half(op);
                self.simd.cast(&low, ty)
            }
            (.., Some(op)) => self.compute(ty, op),
            _ => unreachable!("{value} is not defined"),
        }
    }

    /// The low 32 bits of an integer or a pointer of 64, as a `U32`.
    pub fn low(&mut self, value: Value) -> Val {
        let slot = self.slot(value).cloned().unwrap_or_default();
        let val = match (slot.val, slot.line, self.definitions.get(value)) {
            (Some(val), ..) => val,
            (_, Some(line), _) if slot.pending == 0 => {
                return self.simd.ramp(Type::U32, line.first, line.stride as u64);
            }
            (.., Some(op)) => return self.low_half(op),
            _ => self.val(value),
        };
        self.simd.cast(&val, Type::U32)
    }

    /// The same for the result of an operation.
    fn low_half(&mut self, op: Op) -> Val {
        let is_short = |amount: Value| amount.known().is_some_and(|bits| bits < 32);
        let needs_only_low_halves = match op {
            Op::Binary(Add | Sub | Mul | And | Or | Xor, ..)
            | Op::Select(..)
            | Op::Offset { .. } => true,
            Op::Binary(Shl, _, amount) => is_short(amount),
            Op::Binary(Shr, a, amount) => self.is_narrow(a) && is_short(amount),
            Op::Binary(Div | Rem | Min | Max, a, b) => self.is_narrow(a) && self.is_narrow(b),
            Op::Cast(a) => !a.ty().is_float(),
            _ => false,
        };
        if !needs_only_low_halves {
            let whole = self.compute(Type::U64, op);
            return self.simd.cast(&whole, Type::U32);
        }
        let halves = operands(op)
            .into_iter()
            .map(|value| match value.ty().size() {
                8 => self.low(value),
                _ => self.val(value),
            });
        let halves = Vec::from_iter(halves);
        apply(&mut self.simd, Type::U32, op, &halves)
    }

    fn compute(&mut self, ty: Type, op: Op) -> Val {
        let vals = match op {
            Op::Unary(UnaryOp::Not, a) if ty == Type::Bool => return self.condition(a, false),
            Op::Compare(op, a, b) => return self.compare(op, a, b),
            Op::Cast(a) if self.is_narrow(a) => vec![self.low(a)],
            Op::Cast(a)
                if a.ty().is_int() && a.ty().size() == 8 && ty.is_int() && ty.size() <= 4 =>
            {
                vec![self.low(a)]
            }
            Op::Binary(Mul, a, b) if self.is_narrow(a) && self.is_narrow(b) => {
                let [a, b] = [a, b].map(|factor| self.val(factor));
                return self.simd.mul_wide(&a, &b);
            }
            _ => operands(op)
                .into_iter()
                .map(|value| self.val(value))
                .collect(),
        };
        apply(&mut self.simd, ty, op, &vals)
    }

    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Val {
        let are_narrow = self.is_narrow(a) && self.is_narrow(b);
        let [a, b] = [a, b].map(|value| match are_narrow {
            true => self.low(value),
            false => self.val(value),
        });
        self.simd.compare(op, &a, &b)
    }

    /// The lanes in which a `Bool` is `truth`.
    pub fn condition(&mut self, value: Value, truth: bool) -> Val {
        let op = self.definitions.get(value).filter(|_| self.is_lazy(value));
        match op {
            _ if truth => self.val(value),
            Some(Op::Unary(UnaryOp::Not, a)) => self.val(a),
            Some(Op::Compare(op, a, b)) if !a.ty().is_float() => match op {
                CompareOp::Eq => self.compare(CompareOp::Ne, a, b),
                CompareOp::Ne => self.compare(CompareOp::Eq, a, b),
                CompareOp::Lt => self.compare(CompareOp::Le, b, a),
                CompareOp::Le => self.compare(CompareOp::Lt, b, a),
            },
            _ => {
                let holds = self.val(value);
                self.simd.not(&holds)
            }
        }
    }

    /// The same, among the lanes that are on.
    pub fn active_where(&mut self, value: Value, truth: bool) -> Val {
        let Some(mask) = self.mask.clone() else {
            return self.condition(value, truth);
        };
        let (value, truth) = match self.definitions.get(value).filter(|_| self.is_lazy(value)) {
            Some(Op::Unary(UnaryOp::Not, inner)) => (inner, !truth),
            _ => (value, truth),
        };
        let holds = self.val(value);
        if truth {
            self.simd.and(&mask, &holds)
        } else {
            self.simd.without(&mask, &holds)
        }
    }

    pub fn variable(&mut self, var: Var) -> Variable {
        let is_linear = self.divergence.of_variable(var) != Form::Varying;
        let is_narrow = !is_linear && self.is_proved_narrow(var.id, var.ty);
        let ty = if is_narrow { Type::U32 } else { var.ty };
        let held = match ty {
            _ if is_linear && !ty.is_float() => Held::General,
            Type::Bool => self.survey.usual,
            _ => Held::of(ty),
        };
        let is_paired = self.is_paired(var);
        let variable = self
            .variables
            .entry(var)
            .or_insert_with(|| match is_paired {
                true => self.simd.variable_of_pairs(),
                false => self.simd.variable(ty, held, is_linear),
            });
        variable.clone()
    }

    pub fn read(&mut self, reg: Reg, var: Var) {
        let variable = self.variable(var);
        let val = self.simd.read(&variable);
        self.bind_first(reg, val);
        self.slots[reg.id as usize].is_narrow |= self.is_proved_narrow(var.id, var.ty);
    }

    /// `value`, as the variable holds it.
    pub fn fitted(&mut self, var: Var, value: Value) -> Val {
        match self.divergence.of_variable(var) {
            Form::Linear { .. } => self.first(value),
            Form::Varying if self.variable(var).ty() != plain(var.ty) => self.low(value),
            Form::Varying => self.val(value),
        }
    }

    pub fn assign(&mut self, var: Var, value: Value) {
        if self.is_paired(var) {
            return self.assign_pairs(var, value);
        }
        let (variable, mut val) = (self.variable(var), self.fitted(var, value));
        if let Some(mask) = self.mask.clone().filter(|_| self.is_protected(var)) {
            let old = self.simd.read(&variable);
            val = self.simd.select(&mask, &val, &old);
        }
        self.simd.write(&variable, &val);
    }
}
