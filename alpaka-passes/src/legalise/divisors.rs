//! Divides by 1 where an integer division could trap: in `x / 0` and `MIN / -1`, whose results the IR
//! leaves open.

use super::expansion::expand;
use alpaka_ir::{BinaryOp, CompareOp, Function, Op, Value, eval};

pub fn guard(function: Function) -> Function {
    expand(function, |ir, ty, op| {
        let Op::Binary(division @ (BinaryOp::Div | BinaryOp::Rem), dividend, divisor) = op else {
            return None;
        };
        if ty.is_float() || matches!(divisor, Value::Const(known) if !matches!(known.int(), 0 | -1))
        {
            return None;
        }
        let int = |number: i128| Value::of(ty, number as u64);
        let mut traps = ir.compare(CompareOp::Eq, divisor, int(0));
        if ty.is_signed() {
            let is_least = ir.compare(CompareOp::Eq, dividend, int(eval::int_range(ty).0));
            let negates = ir.compare(CompareOp::Eq, divisor, int(-1));
            let overflows = ir.and(is_least, negates);
            traps = ir.or(traps, overflows);
        }
        Some(Op::Binary(
            division,
            dividend,
            ir.select(traps, int(1), divisor),
        ))
    })
}
