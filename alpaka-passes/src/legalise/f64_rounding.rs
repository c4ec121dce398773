//! Rounds an `f64` to an integer by adding and subtracting 2^52, beside which it has no fraction.

use super::expansion::{expand, float};
use alpaka_ir::BinaryOp::{Add, Sub};
use alpaka_ir::Type::{F64, U64};
use alpaka_ir::UnaryOp::{Abs, Ceil, Floor, RoundEven, Trunc};
use alpaka_ir::{CompareOp, Function, Op, Value};

pub fn to_sums(function: Function) -> Function {
    expand(function, |ir, ty, op| {
        let (F64, Op::Unary(rounding @ (Floor | Ceil | Trunc | RoundEven), x)) = (ty, op) else {
            return None;
        };
        let (large, size) = (float(F64, 2f64.powi(52)), ir.op(F64, Op::Unary(Abs, x)));
        let sum = ir.op(F64, Op::Binary(Add, size, large));
        let mut whole = ir.op(F64, Op::Binary(Sub, sum, large));
        if rounding != RoundEven {
            let [up, down] = [(whole, size, Add), (size, whole, Sub)].map(|(low, high, step)| {
                let is_off = ir.compare(CompareOp::Lt, low, high);
                let next = ir.op(F64, Op::Binary(step, whole, float(F64, 1.0)));
                ir.select(is_off, next, whole)
            });
            let grows = match rounding {
                Floor => ir.compare(CompareOp::Lt, x, float(F64, 0.0)),
                Ceil => ir.compare(CompareOp::Lt, float(F64, 0.0), x),
                _ => Value::bool(false),
            };
            whole = ir.select(grows, up, down);
        }
        let [whole, bits] = [whole, x].map(|number| ir.op(U64, Op::Bitcast(number)));
        let sign = ir.and(bits, Value::of(U64, 1 << 63));
        let signed = ir.or(whole, sign);
        let is_small = ir.compare(CompareOp::Lt, size, large);
        Some(Op::Select(is_small, ir.op(F64, Op::Bitcast(signed)), x))
    })
}
