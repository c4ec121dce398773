//! Computes a fused multiply-add of `f32` in `f64`, on hardware whose own rounds twice.
//!
//! The product is exact there. The sum is *rounded to odd*: if it is inexact, it takes the neighbour whose last bit is set.
//! That bit then stands for all that was lost, so the rounding to `f32` gives what it would for the exact sum.

use super::expansion::{Expansion, expand, float};
use alpaka_ir::BinaryOp::{Add, Mul, Shr, Sub, Xor};
use alpaka_ir::Type::{F32, F64, U32, U64};
use alpaka_ir::{CompareOp, Function, Op, UnaryOp, Value};

pub fn widen(function: Function) -> Function {
    expand(function, |ir, ty, op| {
        let (F32, Op::MulAdd(a, b, c)) = (ty, op) else {
            return None;
        };
        let [a, b, c] = [a, b, c].map(|narrow| ir.op(F64, Op::Cast(narrow)));
        let product = ir.op(F64, Op::Binary(Mul, a, b));
        Some(Op::Cast(sum_to_odd(ir, product, c)))
    })
}

fn sum_to_odd(ir: &mut Expansion<'_>, a: Value, b: Value) -> Value {
    let mut binary = |op, x: Value, y: Value| ir.op(x.ty(), Op::Binary(op, x, y));
    // Knuth's two-sum gives exactly what the rounding has lost, or a NaN if the sum is not finite.
    let sum = binary(Add, a, b);
    let share_of_b = binary(Sub, sum, a);
    let share_of_a = binary(Sub, sum, share_of_b);
    let (rest_of_a, rest_of_b) = (binary(Sub, a, share_of_a), binary(Sub, b, share_of_b));
    let lost = binary(Add, rest_of_a, rest_of_b);

    let [bits, lost_bits] = [sum, lost].map(|number| ir.op(U64, Op::Bitcast(number)));
    let signs = ir.op(U64, Op::Binary(Xor, bits, lost_bits));
    let went_up = ir.op(U64, Op::Binary(Shr, signs, Value::of(U32, 63)));
    let truncated = ir.op(U64, Op::Binary(Sub, bits, went_up));
    let odd = ir.or(truncated, Value::of(U64, 1));
    let odd = ir.op(F64, Op::Bitcast(odd));
    let size = ir.op(F64, Op::Unary(UnaryOp::Abs, lost));
    let is_inexact = ir.compare(CompareOp::Lt, float(F64, 0.0), size);
    ir.select(is_inexact, odd, sum)
}
