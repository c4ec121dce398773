//! Makes `-x` and `x.abs()` integer operations where the bits of the result can be seen.
//!
//! Rust changes only the sign bit, also of a NaN. NVIDIA's float instructions may give any NaN, but
//! cost nothing inside a sum, a product or a comparison. So they stay wherever the bits of a NaN cannot matter.

use crate::edit::reopen;
use crate::inspect::Definitions;
use alpaka_ir::{BinaryOp, Function, Op, Reg, Stmt, UnaryOp, Value, walk};
use std::collections::HashMap;

pub fn lower(function: Function) -> Function {
    let (definitions, readers) = (Definitions::of(&function.body), bit_readers(&function.body));
    let mut depths = HashMap::new();
    note_loop_depths(&function.body, 0, &mut depths);
    let readers_of = |reg: Reg| readers.get(&reg.id).map_or(&[][..], Vec::as_slice);
    // A computed NaN may have either sign. Only seeing it beside its negation would show a wrong one.
    let negates_any_nan = |result: Reg, operand: Value| {
        let Value::Reg(source) = operand else {
            return false;
        };
        let is_harmless = |reader: &Reader| match *reader {
            Reader::Register(reg) if reg == result => true,
            // `if c { -x } else { x }` shows one of the two, unless a loop repeats it for one `x`.
            Reader::Register(reg) => {
                matches!(definitions.get(reg.into()), Some(Op::Select(..)))
                    && readers_of(result) == [*reader]
                    && depths[&reg] == depths[&source]
            }
            Reader::Other => false,
        };
        definitions.get(operand).is_some_and(is_arithmetic)
            && readers_of(source).iter().all(is_harmless)
    };
    let (mut ir, body) = reopen(function);
    ir.rewrite(body, &mut |ir, stmt| match stmt {
        Stmt::Let(result, Op::Unary(op @ (UnaryOp::Neg | UnaryOp::Abs), operand))
            if result.ty.is_float()
                && !readers_of(result).is_empty()
                && !(op == UnaryOp::Neg && negates_any_nan(result, operand)) =>
        {
            let (ty, sign) = (result.ty.unsigned(), 1 << (result.ty.bits() - 1));
            let (op, mask) = match op {
                UnaryOp::Neg => (BinaryOp::Xor, sign),
                _ => (BinaryOp::And, !sign),
            };
            let bits = ir.verbatim(ty, Op::Bitcast(operand));
            let bits = ir.verbatim(ty, Op::Binary(op, bits, Value::of(ty, mask)));
            ir.push(Stmt::Let(result, Op::Bitcast(bits)));
        }
        other => ir.push(other),
    });
    ir.finish()
}

fn is_arithmetic(op: Op) -> bool {
    use BinaryOp::{Add, Div, Mul, Sub};
    matches!(op, Op::MulAdd(..) | Op::Binary(Add | Sub | Mul | Div, ..))
}

fn note_loop_depths(body: &[Stmt], depth: usize, depths: &mut HashMap<Reg, usize>) {
    for stmt in body {
        depths.extend(stmt.defines().iter().map(|&reg| (reg, depth)));
        let inner = depth + usize::from(stmt.is_loop());
        stmt.bodies()
            .for_each(|body| note_loop_depths(body, inner, depths));
    }
}

/// What passes on a float's bits.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    /// The operation that defines this register.
    Register(Reg),
    /// A store or a variable.
    Other,
}

/// For each float register or variable whose bits can reach memory or an integer, the next steps on the way.
fn bit_readers(body: &[Stmt]) -> HashMap<u32, Vec<Reader>> {
    let id = |value: &Value| match value {
        Value::Reg(reg) if reg.ty.is_float() => Some(reg.id),
        _ => None,
    };
    let (mut sources, mut pending) = (HashMap::<u32, Vec<(u32, Reader)>>::new(), Vec::new());
    let stored = |id| (id, Reader::Other);
    walk(body, &mut |stmt| {
        let (to, from, reader) = match stmt {
            Stmt::Store(_, value) | Stmt::Let(_, Op::Bitcast(value)) => {
                return pending.extend(id(value).map(stored));
            }
            Stmt::StorePack(_, values) => {
                return pending.extend(values.iter().filter_map(id).map(stored));
            }
            Stmt::Set(var, value) => (var.id, [id(value), None], Reader::Other),
            Stmt::Let(reg, op) if reg.ty.is_float() => {
                let from = match op {
                    Op::Get(var) => [Some(var.id), None],
                    Op::Select(_, a, b) => [id(a), id(b)],
                    Op::Unary(UnaryOp::Neg | UnaryOp::Abs, a) => [id(a), None],
                    // The others compute a new number, or load one.
                    _ => return,
                };
                (reg.id, from, Reader::Register(*reg))
            }
            _ => return,
        };
        let steps = from.into_iter().flatten().map(|from| (from, reader));
        sources.entry(to).or_default().extend(steps);
    });
    let mut readers = HashMap::<u32, Vec<Reader>>::new();
    while let Some((id, reader)) = pending.pop() {
        readers.entry(id).or_default().push(reader);
        pending.extend(sources.remove(&id).unwrap_or_default());
    }
    readers
}
