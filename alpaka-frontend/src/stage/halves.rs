//! `f16` and `bf16`, as their bits. Each operation widens them to `f32`, and rounds its result.

use super::{Kind, Tree};
use crate::ir::{BinaryOp, Builder, CompareOp, HalfConversion, Op, Type, UnaryOp, Value};

/// A float of 16 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// IEEE 754's binary16.
    F16,
    /// The upper half of an `f32`.
    Bf16,
}

impl Format {
    /// The float with these bits, which are a `U16`.
    pub fn tree(self, bits: Value) -> Tree {
        Tree::positional(Kind::Half(self), [bits.into()])
    }

    const fn rounding(self) -> HalfConversion {
        match self {
            Self::F16 => HalfConversion::ToF16,
            Self::Bf16 => HalfConversion::ToBf16,
        }
    }

    /// The number that these bits stand for.
    #[inline(always)]
    pub fn value_of(self, bits: u16) -> f32 {
        f32::from_bits(match self {
            Self::F16 => HalfConversion::FromF16.apply(bits.into()),
            Self::Bf16 => u32::from(bits) << 16,
        })
    }

    /// The bits of the float that is nearest to `value`.
    #[inline(always)]
    pub fn bits_of(self, value: f32) -> u16 {
        self.rounding().apply(value.to_bits()) as u16
    }

    /// [`Self::value_of`], in the IR.
    pub(super) fn widen(self, ir: &mut Builder, bits: Value) -> Value {
        let word = ir.cast(bits, Type::U32);
        let wide = match self {
            Self::F16 => ir.unary(UnaryOp::Half(HalfConversion::FromF16), word),
            Self::Bf16 => ir.binary(BinaryOp::Shl, word, Value::of(Type::U32, 16)),
        };
        ir.op(Type::F32, Op::Bitcast(wide))
    }

    /// The float that is nearest to any number of the IR.
    pub(super) fn nearest(self, ir: &mut Builder, number: Value) -> Tree {
        let word = rounded_to_odd(ir, number);
        let bits = ir.unary(UnaryOp::Half(self.rounding()), word);
        self.tree(ir.cast(bits, Type::U16))
    }
}

/// The format and the bits of `tree`, if it is such a float.
pub fn parts(tree: &Tree) -> Option<(Format, Value)> {
    match tree {
        Tree::Record(Kind::Half(format), _) => Some((*format, *tree.leaves().first()?)),
        _ => None,
    }
}

/// The bits of an `F32` next to `number`, of which the last is set unless the two are equal. So rounding
/// that once more does not see a tie that was none.
fn rounded_to_odd(ir: &mut Builder, number: Value) -> Value {
    let ty = number.ty();
    let nearest = ir.cast(number, Type::F32);
    let bits = ir.op(Type::U32, Op::Bitcast(nearest));
    if ty == Type::F32 || ty.size() < 4 {
        return bits;
    }
    let back = ir.cast(nearest, ty);
    let is_negative = ir.compare(CompareOp::Lt, number, Value::of(ty, 0));
    let (is_above, is_below) = (
        ir.compare(CompareOp::Lt, number, back),
        ir.compare(CompareOp::Lt, back, number),
    );
    let (is_beyond, is_inexact) = (
        ir.select(is_negative, is_below, is_above),
        ir.binary(BinaryOp::Or, is_above, is_below),
    );
    let [step, last] = [is_beyond, is_inexact].map(|flag| ir.cast(flag, Type::U32));
    let towards_zero = ir.binary(BinaryOp::Sub, bits, step);
    ir.binary(BinaryOp::Or, towards_zero, last)
}
