//! Turns `Min` and `Max` into selections. OpenCL's `fmin` and `fmax` leave the sign of a zero open.

use super::expansion::expand;
use alpaka_ir::{BinaryOp, CompareOp, Function, Op, Value, eval};

pub fn to_selects(function: Function) -> Function {
    expand(function, |ir, ty, op| {
        // The result is `a` if `low` comes before `high`, or if `b` is NaN.
        let (a, b, low, high) = match op {
            Op::Binary(BinaryOp::Min, a, b) => (a, b, a, b),
            Op::Binary(BinaryOp::Max, a, b) => (a, b, b, a),
            _ => return None,
        };
        let mut takes_a = ir.compare(CompareOp::Lt, low, high);
        if ty.is_float() {
            let may_be_zero =
                |value: Value| !matches!(value, Value::Const(known) if eval::float(known) != 0.0);
            if may_be_zero(a) && may_be_zero(b) {
                let bits = ir.op(ty.unsigned(), Op::Bitcast(low));
                let minus_zero = Value::of(ty.unsigned(), 1 << (ty.bits() - 1));
                let is_minus_zero = ir.compare(CompareOp::Eq, bits, minus_zero);
                let are_equal = ir.compare(CompareOp::Eq, low, high);
                let is_lower_zero = ir.and(is_minus_zero, are_equal);
                takes_a = ir.or(takes_a, is_lower_zero);
            }
            let b_is_nan = ir.compare(CompareOp::Ne, b, b);
            takes_a = ir.or(takes_a, b_is_nan);
        }
        Some(Op::Select(takes_a, a, b))
    })
}
