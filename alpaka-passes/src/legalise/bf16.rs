//! Rounds to a `bf16` by integer arithmetic.

use super::expansion::{Expansion, expand};
use alpaka_ir::BinaryOp::{self, Add, And, Or, Shr};
use alpaka_ir::Type::U32;
use alpaka_ir::{CompareOp, Function, HalfConversion, Op, UnaryOp, Value};

pub fn to_integers(function: Function) -> Function {
    expand(function, |ir, _, op| {
        let Op::Unary(UnaryOp::Half(HalfConversion::ToBf16), bits) = op else {
            return None;
        };
        let magnitude = steps(ir, bits, &[(And, u32::MAX >> 1)]);
        let is_nan = ir.compare(CompareOp::Lt, word(f32::INFINITY.to_bits()), magnitude);
        // Just under half of the last bit that stays, or all of that half if the bit is odd.
        let nudge = steps(ir, bits, &[(Shr, 16), (And, 1), (Add, 0x7FFF)]);
        let (quiet, rounded) = (
            steps(ir, bits, &[(Or, 1 << 22)]),
            ir.op(U32, Op::Binary(Add, bits, nudge)),
        );
        Some(Op::Binary(Shr, ir.select(is_nan, quiet, rounded), word(16)))
    })
}

fn word(bits: u32) -> Value {
    Value::of(U32, bits.into())
}

/// Applies each operation to the result of the one before, with its constant.
fn steps(ir: &mut Expansion<'_>, start: Value, steps: &[(BinaryOp, u32)]) -> Value {
    (steps.iter()).fold(start, |a, &(op, b)| ir.op(U32, Op::Binary(op, a, word(b))))
}
