//! What all numbers have in common.

use super::compare::DevicePartialOrd;
use super::ops::Operand;
use super::sealed::Sealed;
use super::{Data, Element, Words};
use crate::ir::{BinaryOp, Const, Type, UnaryOp, Value};
use crate::stage::{Layout, Tree, arithmetic};
use alpaka_macros::device;
use num_traits::{ConstOne, ConstZero, NumAssign, NumCast};
use std::fmt::{Debug, Display};

/// A number or a `bool`.
#[diagnostic::on_unimplemented(
    message = "kernels have no `{Self}`",
    note = "they have `bool`, `f32`, `f64`, and the integers up to 64 bits"
)]
pub trait Primitive: Sealed + Element + Operand + bytemuck::Zeroable {
    /// Its type in the IR.
    #[doc(hidden)]
    const TYPE: Type;

    /// The value in the IR.
    #[doc(hidden)]
    fn to_const(self) -> Const;

    /// The value with the low bits of `word`.
    #[doc(hidden)]
    fn from_word(word: u64) -> Self;
}

/// `as`, for generic code.
#[device]
pub trait Cast: Primitive {
    /// `self as U`. `0.5.cast::<T>()` is a literal of a generic type.
    #[twin(|stage, args, _| arithmetic::cast(stage, U::TYPE, args))]
    fn cast<U: Scalar>(self) -> U {
        U::__convert(self)
    }
}

#[device]
impl<T: Primitive> Cast for T {}

/// An integer or a float: the bound for a kernel that is generic over its numbers.
///
/// It has the arithmetic and comparison operators, `min`, `max`, `clamp`, `abs` and [`Cast::cast`],
/// and from `num-traits` `zero`, `one`, `ZERO`, `ONE`, `is_zero`, `min_value` and `max_value`.
#[device(builtin)]
pub trait Scalar:
    Cast
    + NumAssign
    + NumCast
    + ConstZero
    + ConstOne
    + DevicePartialOrd
    + bytemuck::Pod
    + Default
    + Debug
    + Display
{
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    #[doc(hidden)]
    #[host]
    fn __convert<S: Primitive>(source: S) -> Self;

    fn zero() -> Self {
        Self::ZERO
    }

    fn one() -> Self {
        Self::ONE
    }

    fn min_value() -> Self {
        Self::MIN
    }

    fn max_value() -> Self {
        Self::MAX
    }

    fn is_zero(self) -> bool {
        self == Self::ZERO
    }

    #[twin(|stage, args, _| arithmetic::binary(stage, BinaryOp::Min, args))]
    fn min(self, other: Self) -> Self {
        pick(self, other, self < other, |a, b| a | b)
    }

    #[twin(|stage, args, _| arithmetic::binary(stage, BinaryOp::Max, args))]
    fn max(self, other: Self) -> Self {
        pick(self, other, self > other, |a, b| a & b)
    }

    #[track_caller]
    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(
            min <= max,
            "`clamp` needs min <= max, and got {min:?} and {max:?}"
        );
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }

    #[track_caller]
    #[twin(|stage, args, site| {
        if Self::TYPE.is_float() {
            return arithmetic::unary(stage, UnaryOp::Abs, args);
        }
        let number = stage.scalar(&args[0])?;
        if !Self::TYPE.is_signed() {
            return Ok(number.into());
        }
        let negated = arithmetic::negate(stage, &args[0], site)?.scalar()?;
        Ok(stage.ir.binary(BinaryOp::Max, number, negated).into())
    })]
    fn abs(self) -> Self {
        let bits = self.to_const().bits();
        if Self::TYPE.is_float() {
            Self::from_word(bits & !(1 << (Self::TYPE.bits() - 1)))
        } else if self < Self::ZERO {
            super::ops::check_negation(self.to_const());
            Self::from_word(bits.wrapping_neg())
        } else {
            self
        }
    }
}

/// `min` or `max`. std leaves open which of two zeros wins, so `tie` merges their signs.
#[inline(always)]
#[allow(clippy::eq_op, reason = "a test for NaN that integers compile too")]
fn pick<T: Scalar>(a: T, b: T, a_wins: bool, tie: impl FnOnce(u64, u64) -> u64) -> T {
    let winner = if a_wins | (b != b) { a } else { b };
    if T::TYPE.is_float() && a == b {
        T::from_word(tie(a.to_const().bits(), b.to_const().bits()))
    } else {
        winner
    }
}

macro_rules! primitive {
    ($number:ty, $ty:ident, $to_word:expr, $from_word:expr) => {
        impl Sealed for $number {}

        impl Primitive for $number {
            const TYPE: Type = Type::$ty;

            #[inline(always)]
            fn to_const(self) -> Const {
                Const::new(Self::TYPE, $to_word(self))
            }

            #[inline(always)]
            fn from_word(word: u64) -> Self {
                $from_word(word)
            }
        }

        impl Operand for $number {
            #[inline(always)]
            fn __operand(&self) -> Const {
                self.to_const()
            }
        }

        // SAFETY: it is one scalar.
        unsafe impl Data for $number {
            const __LEAVES: usize = 1;

            fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
                leaf(Self::TYPE).into()
            }

            #[inline]
            fn __encode(&self, words: &mut Vec<u64>) {
                words.push(self.to_const().bits());
            }

            #[inline(always)]
            fn __decode(words: &mut Words<'_>) -> Self {
                Self::from_word(words.take())
            }
        }

        // SAFETY: it is one scalar, and zero is valid.
        unsafe impl Element for $number {
            fn __layout() -> Layout {
                Layout::Scalar(Self::TYPE)
            }

            #[inline(always)]
            fn __leaves(base: usize, visit: &mut impl FnMut(usize, usize)) {
                visit(base, size_of::<Self>());
            }
        }
    };
}

macro_rules! scalar {
    ($($number:ident)*) => {$(
        #[device(builtin)]
        impl Scalar for $number {
            const MIN: Self = $number::MIN;
            const MAX: Self = $number::MAX;

            #[inline(always)]
            #[host]
            fn __convert<S: Primitive>(source: S) -> Self {
                let bits = source.to_const().bits();
                match S::TYPE {
                    Type::I8 => bits as i8 as Self,
                    Type::I16 => bits as i16 as Self,
                    Type::I32 => bits as i32 as Self,
                    Type::I64 => bits as i64 as Self,
                    Type::F32 => f32::from_word(bits) as Self,
                    Type::F64 => f64::from_word(bits) as Self,
                    Type::Bool | Type::U8 | Type::U16 | Type::U32 | Type::U64 | Type::Ptr(_) => bits as Self,
                }
            }
        }
    )*};
}

macro_rules! integers {
    ($($number:ident $ty:ident)*) => {$(
        primitive!($number, $ty, |number: $number| number as u64, |word: u64| word as $number);
        scalar!($number);
    )*};
}

integers!(i8 I8 i16 I16 i32 I32 i64 I64 isize I64 u8 U8 u16 U16 u32 U32 u64 U64 usize U64);
primitive!(bool, Bool, |truth: bool| truth as u64, |word: u64| word
    != 0);
primitive!(
    f32,
    F32,
    |number: f32| number.to_bits() as u64,
    |word: u64| f32::from_bits(word as u32)
);
primitive!(f64, F64, f64::to_bits, f64::from_bits);
scalar!(f32 f64);
