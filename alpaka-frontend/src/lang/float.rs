//! The methods of the floats. Each gives the same bits on every device.

use super::math::{Elementary, Real, outlined};
use super::random::{Philox, box_muller};
use super::{Constant, FloatConstants, Int, NumCastMethods, Primitive, Scalar};
use crate::ir::{BinaryOp, Fused, Op, UnaryOp};
use crate::stage::arithmetic::{bitcast, operator, unary};
use alpaka_macros::device;
use num_traits::FloatConst;
use std::cmp::Ordering;
use std::num::FpCategory;

/// `f32`, `f64` or, with the feature `half`, `f16` or `bf16`: the bound for generic kernels.
///
/// Beyond [`Scalar`] it has negation, and the methods below, which mean what those of [`f64`] do. Each function of
/// `alpaka::math`, such as `sin` or `powf`, is a method too. `T::PI()` and its kin are those of [`FloatConst`].
/// Generic code without `#[device]` has only the methods of [`num_traits::Float`].
///
/// It is sealed: no other crate can implement it.
#[device(builtin)]
pub trait Float:
    Scalar + Elementary + NumCastMethods + FloatConstants + num_traits::Float + FloatConst
{
    /// The distance from one to the next larger value.
    const EPSILON: Self;
    /// The least positive normal value.
    const MIN_POSITIVE: Self;
    /// Infinity.
    const INFINITY: Self;
    /// Negative infinity.
    const NEG_INFINITY: Self;
    /// Not a number.
    const NAN: Self;
    /// The unsigned integer of this width.
    type Bits: Int;

    #[doc(hidden)]
    const __PRECISION: u32;

    // Only `f32` and `f64` have the library's constants, so generic code comes through here.
    fn __normal_pair(generator: &mut Philox) -> (Self, Self);

    #[twin(|stage, args, _| Ok(stage.square_root(args[0].scalar()?).into()))]
    fn sqrt(self) -> Self {
        num_traits::Float::sqrt(self)
    }

    #[twin(|stage, args, _| unary(stage, UnaryOp::Floor, args))]
    fn floor(self) -> Self {
        num_traits::Float::floor(self)
    }

    #[twin(|stage, args, _| unary(stage, UnaryOp::Ceil, args))]
    fn ceil(self) -> Self {
        num_traits::Float::ceil(self)
    }

    #[twin(|stage, args, _| unary(stage, UnaryOp::Trunc, args))]
    fn trunc(self) -> Self {
        num_traits::Float::trunc(self)
    }

    fn round_ties_even(self) -> Self;

    // Each type has its own, because `num-traits` does not force the inlining that a math function needs.
    fn mul_add(self, factor: Self, addend: Self) -> Self;

    #[twin(|stage, args, _| bitcast(stage, Self::__TYPE.unsigned(), args))]
    fn to_bits(self) -> Self::Bits {
        Primitive::__from_word(self.__to_const().bits())
    }

    #[twin(|stage, args, _| bitcast(stage, Self::__TYPE, args))]
    fn from_bits(bits: Self::Bits) -> Self {
        Self::__from_word(bits.__to_const().bits())
    }

    fn round(self) -> Self {
        // With a whole half, the value just below a half would round up in the sum.
        let nearly_half = (Self::ONE - Self::EPSILON * 0.5.cast()) * 0.5.cast();
        (self + nearly_half.copysign(self)).trunc()
    }

    fn fract(self) -> Self {
        self - self.trunc()
    }

    #[twin(|stage, args, site| operator(stage, BinaryOp::Div, false, [&Self::ONE.tree(), &args[0]], site))]
    fn recip(self) -> Self {
        Self::ONE / self
    }

    fn copysign(self, sign: Self) -> Self {
        Self::from_bits(self.abs().to_bits() | (sign.to_bits() & (-Self::ZERO).to_bits()))
    }

    fn signum(self) -> Self {
        if self.is_nan() {
            Self::NAN
        } else {
            Self::ONE.copysign(self)
        }
    }

    fn div_euclid(self, other: Self) -> Self {
        let quotient = (self / other).trunc();
        if self % other < Self::ZERO {
            quotient - other.signum()
        } else {
            quotient
        }
    }

    fn rem_euclid(self, other: Self) -> Self {
        let remainder = self % other;
        if remainder < Self::ZERO {
            remainder + other.abs()
        } else {
            remainder
        }
    }

    fn is_nan(self) -> bool {
        let same = self;
        self != same
    }

    fn is_infinite(self) -> bool {
        self.abs() == Self::INFINITY
    }

    fn is_finite(self) -> bool {
        self.abs() < Self::INFINITY
    }

    fn is_normal(self) -> bool {
        self.is_finite() & (self.abs() >= Self::MIN_POSITIVE)
    }

    fn is_subnormal(self) -> bool {
        (self != Self::ZERO) & (self.abs() < Self::MIN_POSITIVE)
    }

    fn is_sign_negative(self) -> bool {
        self.to_bits() >= (-Self::ZERO).to_bits()
    }

    fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }

    fn total_cmp(&self, other: &Self) -> Ordering {
        let sign = (-Self::ZERO).to_bits();
        let rank = |x: Self| {
            if x.is_sign_negative() {
                !x.to_bits()
            } else {
                x.to_bits() | sign
            }
        };
        rank(*self).cmp(&rank(*other))
    }

    fn classify(self) -> FpCategory {
        match self {
            _ if self.is_normal() => FpCategory::Normal,
            _ if self.is_subnormal() => FpCategory::Subnormal,
            _ if self.is_infinite() => FpCategory::Infinite,
            _ if self.is_nan() => FpCategory::Nan,
            _ => FpCategory::Zero,
        }
    }

    fn epsilon() -> Self {
        Self::EPSILON
    }

    fn infinity() -> Self {
        Self::INFINITY
    }

    fn neg_infinity() -> Self {
        Self::NEG_INFINITY
    }

    fn nan() -> Self {
        Self::NAN
    }

    fn neg_zero() -> Self {
        -Self::ZERO
    }

    fn min_positive_value() -> Self {
        Self::MIN_POSITIVE
    }

    fn to_degrees(self) -> Self {
        self * const { 180.0 / std::f64::consts::PI }.cast()
    }

    fn to_radians(self) -> Self {
        self * const { std::f64::consts::PI / 180.0 }.cast()
    }

    fn log(self, base: Self) -> Self {
        self.ln() / base.ln()
    }

    fn midpoint(self, other: Self) -> Self {
        let half: Self = 0.5.cast();
        if self.abs().max(other.abs()) <= Self::MAX * half {
            (self + other) * half
        } else {
            self * half + other * half
        }
    }

    fn next_up(self) -> Self {
        let (bits, one) = (self.to_bits(), 1.cast());
        match self {
            _ if self.is_nan() | (self == Self::INFINITY) => self,
            _ if self == Self::ZERO => Self::from_bits(one),
            _ if self > Self::ZERO => Self::from_bits(bits.wrapping_add(one)),
            _ => Self::from_bits(bits.wrapping_sub(one)),
        }
    }

    fn next_down(self) -> Self {
        -(-self).next_up()
    }
}

macro_rules! floats {
    ($($float:ident $bits:ident)*) => {$(
        #[device(builtin)]
        impl Float for $float {
            const EPSILON: Self = $float::EPSILON;
            const MIN_POSITIVE: Self = $float::MIN_POSITIVE;
            const INFINITY: Self = $float::INFINITY;
            const NEG_INFINITY: Self = $float::NEG_INFINITY;
            const NAN: Self = $float::NAN;
            const __PRECISION: u32 = <$float as Real>::PRECISION;
            type Bits = $bits;

            fn __normal_pair(generator: &mut Philox) -> (Self, Self) {
                let words = (generator.next_bits::<Self>(), generator.next_bits::<Self>());
                outlined(words, |(a, b)| box_muller::<Self>(a, b))
            }

            #[twin(|stage, args, _| unary(stage, UnaryOp::RoundEven, args))]
            fn round_ties_even(self) -> Self {
                $float::round_ties_even(self)
            }

            #[twin(|stage, args, _| {
                let op = Op::MulAdd(args[0].scalar()?, args[1].scalar()?, args[2].scalar()?);
                Ok(stage.ir.op(Self::__TYPE, op).into())
            })]
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                self.fused(factor, addend)
            }
        }
    )*};
}

floats!(f32 u32 f64 u64);
