//! Converts half floats by integer arithmetic. The steps are those of [`HalfConversion::apply`].

use super::expansion::{Expansion, expand, float};
use alpaka_ir::BinaryOp::{self, Add, And, Mul, Or, Shl, Shr, Sub};
use alpaka_ir::CompareOp::Lt;
use alpaka_ir::Type::{F32, U32};
use alpaka_ir::{Function, HalfConversion, Op, UnaryOp, Value};

const INFINITY: u32 = 0xFF << 23;

pub fn expand_f16(function: Function) -> Function {
    expand(function, |ir, _, op| match op {
        Op::Unary(UnaryOp::Half(HalfConversion::FromF16), bits) => Some(from_f16(ir, bits)),
        Op::Unary(UnaryOp::Half(HalfConversion::ToF16), bits) => Some(to_f16(ir, bits)),
        _ => None,
    })
}

pub fn expand_bf16(function: Function) -> Function {
    expand(function, |ir, _, op| match op {
        Op::Unary(UnaryOp::Half(HalfConversion::ToBf16), bits) => Some(to_bf16(ir, bits)),
        _ => None,
    })
}

fn word(bits: u32) -> Value {
    Value::of(U32, bits.into())
}

/// Applies each operation to the result of the one before, with its constant.
fn steps(ir: &mut Expansion<'_>, start: Value, steps: &[(BinaryOp, u32)]) -> Value {
    (steps.iter()).fold(start, |a, &(op, b)| ir.op(U32, Op::Binary(op, a, word(b))))
}

fn from_f16(ir: &mut Expansion<'_>, bits: Value) -> Op {
    let magnitude = steps(ir, bits, &[(And, 0x7FFF)]);
    let (is_subnormal, is_finite) = (
        ir.compare(Lt, magnitude, word(0x400)),
        ir.compare(Lt, magnitude, word(0x7C00)),
    );
    let count = ir.op(F32, Op::Cast(magnitude));
    let subnormal = ir.op(
        F32,
        Op::Binary(Mul, count, float(F32, 1.0 / f64::from(1 << 24))),
    );
    let subnormal = ir.op(U32, Op::Bitcast(subnormal));
    let (shifted, bias) = (
        steps(ir, magnitude, &[(Shl, 13)]),
        ir.select(is_finite, word(112 << 23), word(224 << 23)),
    );
    let normal = ir.op(U32, Op::Binary(Add, shifted, bias));
    Op::Binary(
        Or,
        ir.select(is_subnormal, subnormal, normal),
        steps(ir, bits, &[(And, 0x8000), (Shl, 16)]),
    )
}

fn to_f16(ir: &mut Expansion<'_>, bits: Value) -> Op {
    const LEAST_NORMAL: u32 = 113 << 23;
    let (magnitude, most) = (
        steps(ir, bits, &[(And, u32::MAX >> 1)]),
        word(65536f32.to_bits()),
    );
    let (is_nan, fits) = (
        ir.compare(Lt, word(INFINITY), magnitude),
        ir.compare(Lt, magnitude, most),
    );
    let magnitude = ir.select(fits, magnitude, most);
    let exponent = steps(ir, magnitude, &[(And, INFINITY)]);
    let is_subnormal = ir.compare(Lt, exponent, word(LEAST_NORMAL));
    let exponent = ir.select(is_subnormal, word(LEAST_NORMAL), exponent);
    let larger = steps(ir, exponent, &[(Add, 13 << 23)]);
    let [a, b] = [magnitude, larger].map(|bits| ir.op(F32, Op::Bitcast(bits)));
    let sum = ir.op(F32, Op::Binary(Add, a, b));
    let sum = ir.op(U32, Op::Bitcast(sum));
    let (significand, field) = (
        ir.op(U32, Op::Binary(Sub, sum, larger)),
        steps(ir, exponent, &[(Sub, LEAST_NORMAL), (Shr, 13)]),
    );
    let rounded = ir.op(U32, Op::Binary(Add, significand, field));
    Op::Binary(
        Or,
        ir.select(is_nan, word(0x7E00), rounded),
        steps(ir, bits, &[(Shr, 16), (And, 0x8000)]),
    )
}

fn to_bf16(ir: &mut Expansion<'_>, bits: Value) -> Op {
    let magnitude = steps(ir, bits, &[(And, u32::MAX >> 1)]);
    let is_nan = ir.compare(Lt, word(INFINITY), magnitude);
    let (quiet, nudge) = (
        steps(ir, bits, &[(Or, 1 << 22)]),
        steps(ir, bits, &[(Shr, 16), (And, 1), (Add, 0x7FFF)]),
    );
    let rounded = ir.op(U32, Op::Binary(Add, bits, nudge));
    Op::Binary(Shr, ir.select(is_nan, quiet, rounded), word(16))
}
