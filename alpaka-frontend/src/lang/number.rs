//! What all numbers have in common.

use super::compare::DevicePartialOrd;
use super::ops::Operand;
use super::reduce::{Adding, Binning, Reduction};
use super::sealed::Sealed;
use super::{Data, Element, Words};
use crate::ir::{BinaryOp, Const, Type, UnaryOp, Value};
use crate::stage::{Layout, Number, Tree, arithmetic};
use crate::twin::Link;
use alpaka_macros::device;
use num_traits::{NumAssign, NumCast};
use std::fmt::{Debug, Display, LowerExp};

/// A type that has literals, and that `as` can give.
#[diagnostic::on_unimplemented(
    message = "kernels cannot cast to `{Self}`",
    note = "they cast to the integers, the floats, `bool` and `char`"
)]
#[doc(hidden)]
pub trait Literal: Copy {
    #[doc(hidden)]
    const __NUMBER: Number;

    #[doc(hidden)]
    fn __link(self) -> Link;

    /// The wrapped result of `+`, `-`, `*`, `<<` or `>>` on integers of up to 64 bits.
    #[doc(hidden)]
    fn __wrapping(_op: BinaryOp, _a: Const, _b: Const) -> Self {
        unreachable!("only integers wrap")
    }

    /// An operator on integers of 128 bits, with its checks.
    #[doc(hidden)]
    #[track_caller]
    fn __operate_wide(_op: BinaryOp, _checks_overflow: bool, _a: u128, _b: u128) -> Self {
        unreachable!("it is not that wide")
    }
}

/// A number of up to 64 bits, or a `bool`.
#[diagnostic::on_unimplemented(message = "`{Self}` is no `bool` and no number of up to 64 bits")]
#[doc(hidden)]
pub trait Primitive: Sealed + Literal + Element + Operand + bytemuck::Zeroable {
    /// Its type in the IR. That of a half float is that of its bits.
    #[doc(hidden)]
    const __TYPE: Type;

    /// The value in the IR.
    #[doc(hidden)]
    fn __to_const(self) -> Const;

    /// The value with the low bits of `word`.
    #[doc(hidden)]
    fn __from_word(word: u64) -> Self;
}

/// `as`, for generic code.
///
/// It is sealed: no other crate can implement it.
#[device]
pub trait Cast: Primitive {
    /// `self as U`. `0.5.cast::<T>()` is a literal of a generic type.
    #[twin(|stage, args, _| arithmetic::convert(stage, U::__NUMBER, &args[0]))]
    fn cast<U: Scalar>(self) -> U {
        U::__convert(self)
    }
}

#[device]
impl<T: Primitive> Cast for T {}

/// An integer or a float: the bound for a kernel that is generic over its numbers.
///
/// It has the arithmetic and comparison operators, [`Cast::cast`], and the methods below.
/// Those mean what they do for [`f64`] and [`i32`], and in [`num_traits::Zero`], [`num_traits::One`] and [`num_traits::Bounded`].
///
/// It is sealed: no other crate can implement it.
#[device(builtin)]
pub trait Scalar:
    Cast + NumAssign + NumCast + DevicePartialOrd + bytemuck::Pod + Default + Debug + Display + LowerExp
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    /// The type in which the library sums and multiplies many of these: `f32` for a half float, and else itself.
    #[doc(hidden)]
    type __Total: Scalar;

    /// How a reducer sums these.
    #[doc(hidden)]
    type __Sum: Reduction<Term = Self, Output = Self>;

    /// The sum of nothing. For floats that is `-0.0`, as in std.
    #[doc(hidden)]
    const __EMPTY_SUM: Self;

    #[doc(hidden)]
    #[host]
    fn __convert<S: Primitive>(source: S) -> Self;

    /// The algorithms' sum. Integers wrap, in every build: the order of the terms is ours, so whether a
    /// partial result overflows would mean nothing.
    #[doc(hidden)]
    fn __plus(self, other: Self) -> Self;

    /// Their product, which wraps too.
    #[doc(hidden)]
    fn __times(self, other: Self) -> Self;

    /// Eight bits, from `shift` on, of an unsigned integer that is in the same order.
    #[doc(hidden)]
    fn __digit(self, shift: u32) -> u32;

    /// `<` in that order, which for floats is that of `total_cmp`.
    #[doc(hidden)]
    fn __precedes(self, other: Self) -> bool;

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
        if Self::__TYPE.is_float() {
            return arithmetic::unary(stage, UnaryOp::Abs, args);
        }
        let number = stage.scalar(&args[0])?;
        if !Self::__TYPE.is_signed() {
            return Ok(number.into());
        }
        let negated = arithmetic::negate(stage, stage.caller_checks, &args[0], site)?.scalar()?;
        Ok(stage.ir.binary(BinaryOp::Max, number, negated).into())
    })]
    fn abs(self) -> Self {
        let bits = self.__to_const().bits();
        if Self::__TYPE.is_float() {
            Self::__from_word(bits & !(1 << (Self::__TYPE.bits() - 1)))
        } else if self < Self::ZERO {
            super::ops::check_negation(crate::native::caller_checks(), self.__to_const());
            Self::__from_word(bits.wrapping_neg())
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
    if T::__TYPE.is_float() && a == b {
        T::__from_word(tie(a.__to_const().bits(), b.__to_const().bits()))
    } else {
        winner
    }
}

macro_rules! primitive {
    ($number:ty, $ty:ident, $to_word:expr, $from_word:expr $(, $wrapping:item)?) => {
        impl Sealed for $number {}

        impl Primitive for $number {
            const __TYPE: Type = Type::$ty;

            #[inline(always)]
            fn __to_const(self) -> Const {
                Const::new(Self::__TYPE, $to_word(self))
            }

            #[inline(always)]
            fn __from_word(word: u64) -> Self {
                $from_word(word)
            }
        }

        impl Literal for $number {
            const __NUMBER: Number = Number::Scalar(Type::$ty);

            #[inline(always)]
            fn __link(self) -> Link {
                Link::Scalar(self.__to_const())
            }

            $($wrapping)?
        }

        impl Operand for $number {
            #[inline(always)]
            fn __operand(&self) -> Const {
                self.__to_const()
            }
        }

        // SAFETY: it is one scalar.
        unsafe impl Data for $number {
            const __LEAVES: usize = 1;
            const __CLONE_IS_COPY: bool = true;

            fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
                leaf(Self::__TYPE).into()
            }

            #[inline]
            fn __encode(&self, words: &mut Vec<u64>) {
                words.push(self.__to_const().bits());
            }

            #[inline(always)]
            fn __decode(words: &mut Words<'_>) -> Self {
                Self::__from_word(words.take())
            }
        }

        // SAFETY: it is one scalar, and zero is valid.
        unsafe impl Element for $number {
            const __IS_NUMBERS: bool = !matches!(Type::$ty, Type::Bool);

            fn __layout() -> Layout {
                Layout::Scalar(Self::__TYPE)
            }

            #[inline(always)]
            fn __leaves(base: usize, visit: &mut impl FnMut(usize, usize)) {
                visit(base, size_of::<Self>());
            }
        }
    };
}

macro_rules! scalar {
    ($number:ident { $($items:tt)* }) => {
        #[device(builtin)]
        impl Scalar for $number {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const MIN: Self = $number::MIN;
            const MAX: Self = $number::MAX;
            type __Total = Self;

            $($items)*

            #[inline(always)]
            #[host]
            fn __convert<S: Primitive>(source: S) -> Self {
                let bits = source.__to_const().bits();
                if let Number::Half(format) = S::__NUMBER {
                    return format.value_of(bits as u16) as Self;
                }
                match S::__TYPE {
                    Type::I8 => bits as i8 as Self,
                    Type::I16 => bits as i16 as Self,
                    Type::I32 => bits as i32 as Self,
                    Type::I64 => bits as i64 as Self,
                    Type::F32 => f32::__from_word(bits) as Self,
                    Type::F64 => f64::__from_word(bits) as Self,
                    Type::Bool | Type::U8 | Type::U16 | Type::U32 | Type::U64 | Type::Ptr(_) => bits as Self,
                }
            }
        }
    };
}

macro_rules! integers {
    ($($number:ident $ty:ident $unsigned:ident),*) => {$(
        primitive!($number, $ty, |number: $number| number as u64, |word: u64| word as $number,
            #[inline(always)]
            fn __wrapping(op: BinaryOp, a: Const, b: Const) -> Self {
                let (a, b) = (a.bits() as Self, b.bits());
                match op {
                    BinaryOp::Add => a.wrapping_add(b as Self),
                    BinaryOp::Sub => a.wrapping_sub(b as Self),
                    BinaryOp::Mul => a.wrapping_mul(b as Self),
                    BinaryOp::Shl => a.wrapping_shl(b as u32),
                    _ => a.wrapping_shr(b as u32),
                }
            }
        );
        scalar!($number {
            const __EMPTY_SUM: Self = 0;
            type __Sum = Adding<Self>;

            fn __plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn __times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            fn __digit(self, shift: u32) -> u32 {
                ((self ^ $number::MIN) as $unsigned).wrapping_shr(shift) as u32 & 0xFF
            }

            fn __precedes(self, other: Self) -> bool {
                self < other
            }
        });
    )*};
}

macro_rules! floats {
    ($($number:ident $int:ident),*) => {$(
        scalar!($number {
            const __EMPTY_SUM: Self = -0.0;
            type __Sum = Binning<Self, Self>;

            fn __plus(self, other: Self) -> Self {
                self + other
            }

            fn __times(self, other: Self) -> Self {
                self * other
            }

            fn __digit(self, shift: u32) -> u32 {
                // Negative numbers have their magnitudes in the opposite order.
                let bits = self.to_bits().cast_signed();
                (bits ^ (bits >> ($int::BITS - 1) & $int::MAX)).__digit(shift)
            }

            fn __precedes(self, other: Self) -> bool {
                self.total_cmp(&other).is_lt()
            }
        });
    )*};
}

integers! {
    i8 I8 u8, i16 I16 u16, i32 I32 u32, i64 I64 u64, isize I64 usize,
    u8 U8 u8, u16 U16 u16, u32 U32 u32, u64 U64 u64, usize U64 usize
}
primitive!(bool, Bool, |truth: bool| truth as u64, |word: u64| word
    != 0);
primitive!(
    f32,
    F32,
    |number: f32| number.to_bits() as u64,
    |word: u64| f32::from_bits(word as u32)
);
primitive!(f64, F64, f64::to_bits, f64::from_bits);
floats!(f32 i32, f64 i64);
