//! Converts from and to an `f16` without the hardware's conversions, whose rounding and subnormals Vulkan leaves open.
//! The steps are those of [`HalfConversion::apply`], and no `f32` subnormal affects a result.

use super::expansion::replace_ops;
use alpaka_ir::BinaryOp::{Max, Min, Shl, Shr};
use alpaka_ir::Type::{F32, U32};
use alpaka_ir::{Builder, CompareOp, Const, Function, HalfConversion, Op, UnaryOp, Value};

pub fn to_arithmetic(function: Function) -> Function {
    replace_ops(function, |ir, _, op| match op {
        Op::Unary(UnaryOp::Half(HalfConversion::FromF16), x) => Some(Op::Bitcast(widen(ir, x))),
        Op::Unary(UnaryOp::Half(HalfConversion::ToF16), x) => Some(Op::Bitcast(narrow(ir, x))),
        _ => None,
    })
}

fn word(bits: u32) -> Value {
    Value::of(U32, bits.into())
}

fn widen(ir: &mut Builder, bits: Value) -> Value {
    let (magnitude, sign) = (ir.and(bits, word(0x7FFF)), ir.and(bits, word(0x8000)));
    let [is_subnormal, is_finite] =
        [0x400, 0x7C00].map(|bound| ir.compare(CompareOp::Lt, magnitude, word(bound)));
    let whole = ir.cast(magnitude, F32);
    let subnormal = ir.mul(whole, Const::float(F32, 0.5f64.powi(24)).into());
    let subnormal = ir.op(U32, Op::Bitcast(subnormal));
    let shifted = ir.binary(Shl, magnitude, word(13));
    let rebias = ir.select(is_finite, word(112 << 23), word(224 << 23));
    let larger = ir.add(shifted, rebias);
    let magnitude = ir.select(is_subnormal, subnormal, larger);
    let sign = ir.binary(Shl, sign, word(16));
    ir.or(magnitude, sign)
}

fn narrow(ir: &mut Builder, bits: Value) -> Value {
    const LEAST_NORMAL: u32 = 113 << 23;
    let magnitude = ir.and(bits, word(u32::MAX >> 1));
    let is_nan = ir.compare(CompareOp::Lt, word(f32::INFINITY.to_bits()), magnitude);
    let magnitude = ir.binary(Min, magnitude, word(65536f32.to_bits()));
    let exponent = ir.and(magnitude, word(0xFF << 23));
    let exponent = ir.binary(Max, exponent, word(LEAST_NORMAL));
    // A sum with 2^13 times as much rounds away just the bits that do not fit.
    let larger = ir.add(exponent, word(13 << 23));
    let [a, b] = [magnitude, larger].map(|term| ir.op(F32, Op::Bitcast(term)));
    let sum = ir.add(a, b);
    let sum = ir.op(U32, Op::Bitcast(sum));
    let (significand, binades) = (ir.sub(sum, larger), ir.sub(exponent, word(LEAST_NORMAL)));
    let binades = ir.binary(Shr, binades, word(13));
    let number = ir.add(significand, binades);
    let magnitude = ir.select(is_nan, word(0x7E00), number);
    let sign = ir.binary(Shr, bits, word(16));
    let sign = ir.and(sign, word(0x8000));
    ir.or(magnitude, sign)
}
