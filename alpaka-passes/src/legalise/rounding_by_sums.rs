//! Rounds a float to an integer by adding and subtracting a power of two, beside which it has no fraction.

use super::expansion::{expand, float};
use alpaka_ir::BinaryOp::{Add, Sub};
use alpaka_ir::UnaryOp::{Abs, Ceil, Floor, RoundEven, Trunc};
use alpaka_ir::{CompareOp, Function, Op, Type, Value};

pub fn to_sums(function: Function, types: &[Type]) -> Function {
    expand(function, |ir, ty, op| {
        let Op::Unary(rounding @ (Floor | Ceil | Trunc | RoundEven), x) = op else {
            return None;
        };
        if !types.contains(&ty) {
            return None;
        }
        let large = float(ty, (1_u64 << ty.fraction_bits()) as f64);
        let size = ir.op(ty, Op::Unary(Abs, x));
        let sum = ir.op(ty, Op::Binary(Add, size, large));
        let mut whole = ir.op(ty, Op::Binary(Sub, sum, large));
        if rounding != RoundEven {
            let [up, down] = [(whole, size, Add), (size, whole, Sub)].map(|(low, high, step)| {
                let is_off = ir.compare(CompareOp::Lt, low, high);
                let next = ir.op(ty, Op::Binary(step, whole, float(ty, 1.0)));
                ir.select(is_off, next, whole)
            });
            let grows = match rounding {
                Floor => ir.compare(CompareOp::Lt, x, float(ty, 0.0)),
                Ceil => ir.compare(CompareOp::Lt, float(ty, 0.0), x),
                _ => Value::bool(false),
            };
            whole = ir.select(grows, up, down);
        }
        let word = ty.unsigned();
        let [whole, bits] = [whole, x].map(|number| ir.op(word, Op::Bitcast(number)));
        let sign = ir.and(bits, Value::of(word, 1 << (word.bits() - 1)));
        let signed = ir.or(whole, sign);
        let is_small = ir.compare(CompareOp::Lt, size, large);
        Some(Op::Select(is_small, ir.op(ty, Op::Bitcast(signed)), x))
    })
}
