//! `u128` and `i128`. [`crate::stage::wide`] has their operators in the IR.

#![allow(missing_docs, reason = "the methods mirror std's")]

use super::compare::DevicePartialOrd;
use super::convert::{DeviceTryFrom, or_empty_error};
use super::int::{checked, checks_overflow};
use super::ops::{Operand, failures};
use super::{Data, Element, Float, Int, Literal, Words};
use crate::ir::{BinaryOp, Const, Type, Value};
use crate::native::raise_text;
use crate::stage::{Kind, Layout, Number, Tree, arithmetic, wide};
use crate::twin::{Call, Callee, Link, never};
use alpaka_macros::device;
use std::panic::Location;

/// The quotient and the remainder, for a divisor that is not zero.
#[device]
fn divide(mut rest: u128, divisor: u128) -> (u128, u128) {
    if (rest | divisor) >> 64 == 0 {
        return (
            (rest as u64 / divisor as u64) as u128,
            (rest as u64 % divisor as u64) as u128,
        );
    }
    let mut quotient = 0;
    for digit in (0..(divisor.leading_zeros() + 1).saturating_sub(rest.leading_zeros())).rev() {
        let fits = rest >= divisor << digit;
        quotient = quotient << 1 | fits as u128;
        if fits {
            rest -= divisor << digit;
        }
    }
    (quotient, rest)
}

#[device]
fn with_sign(size: u128, is_negative: bool) -> i128 {
    (if is_negative {
        size.wrapping_neg()
    } else {
        size
    }) as i128
}

#[device]
fn divide_signed(a: i128, b: i128) -> (i128, i128) {
    let (quotient, rest) = divide(a.unsigned_abs(), b.unsigned_abs());
    (with_sign(quotient, (a ^ b) < 0), with_sign(rest, a < 0))
}

#[device]
fn to_float<F: Float>(number: u128) -> F {
    let excess = 64 - ((number >> 64) as u64).leading_zeros();
    let leading = number >> excess;
    // The last bit stands for all those that were dropped, so that there is only one rounding.
    let rounded: F = (leading as u64 | u64::from(leading << excess != number)).cast();
    rounded * (1u64 << (excess / 2)).cast() * (1u64 << (excess - excess / 2)).cast()
}

#[device]
fn signed_to_float<F: Float>(number: i128) -> F {
    let size: F = to_float(number.unsigned_abs());
    if number < 0 { -size } else { size }
}

#[device]
fn from_float<F: Float>(number: F) -> u128 {
    let unit: F = const { (1u128 << 64) as f64 }.cast();
    let high = (number / unit).trunc();
    let halves = (high.cast::<u64>() as u128) << 64 | (number - high * unit).cast::<u64>() as u128;
    if high >= unit { u128::MAX } else { halves }
}

#[device]
fn signed_from_float<F: Float>(number: F) -> i128 {
    let is_negative = number < F::ZERO;
    with_sign(
        from_float(number.abs()).min(i128::MAX as u128 + is_negative as u128),
        is_negative,
    )
}

/// The twin that gives a quotient and a remainder, for integers whose high half has this type.
pub fn divide_twin(high: Type) -> Callee {
    match high.is_signed() {
        true => Call::callee_of(|| divide_signed::__device_call(0, 1)),
        false => Call::callee_of(|| divide::__device_call(0, 1)),
    }
}

macro_rules! cast_twin {
    ($high:ident, $float:ident, $signed:ident, $unsigned:ident) => {
        match ($high.is_signed(), $float == Type::F32) {
            (true, true) => Call::callee_of(|| $signed::__device_call::<f32>(never())),
            (true, false) => Call::callee_of(|| $signed::__device_call::<f64>(never())),
            (false, true) => Call::callee_of(|| $unsigned::__device_call::<f32>(never())),
            (false, false) => Call::callee_of(|| $unsigned::__device_call::<f64>(never())),
        }
    };
}

pub fn to_float_twin(high: Type, float: Type) -> Callee {
    cast_twin!(high, float, signed_to_float, to_float)
}

pub fn from_float_twin(float: Type, high: Type) -> Callee {
    cast_twin!(high, float, signed_from_float, from_float)
}

/// `number as U`, from an integer to a wide one.
#[device]
#[twin(|stage, args, _| arithmetic::convert(stage, U::__NUMBER, &args[0]))]
fn widened<T: Operand, U: Literal>(number: T) -> U {
    U::__operate_wide(BinaryOp::Or, false, number.__wide(), 0)
}

/// The methods take `&self`. So lookup comes to those of [`Int`] first, where an integer's type is still open.
#[device(builtin)]
pub trait WideMethods: num_traits::PrimInt + Literal + Operand + Data + DevicePartialOrd {
    const __ZERO: Self;
    const __ONE: Self;
    const __LIMITS: (Self, Self);

    fn overflowing_add(&self, other: Self) -> (Self, bool);
    fn overflowing_sub(&self, other: Self) -> (Self, bool);
    fn overflowing_mul(&self, other: Self) -> (Self, bool);

    fn wrapping_add(&self, other: Self) -> Self {
        self.overflowing_add(other).0
    }

    fn wrapping_sub(&self, other: Self) -> Self {
        self.overflowing_sub(other).0
    }

    fn wrapping_mul(&self, other: Self) -> Self {
        self.overflowing_mul(other).0
    }

    fn wrapping_neg(&self) -> Self {
        Self::__ZERO.wrapping_sub(*self)
    }

    fn checked_add(&self, other: Self) -> Option<Self> {
        checked(self.overflowing_add(other))
    }

    fn checked_sub(&self, other: Self) -> Option<Self> {
        checked(self.overflowing_sub(other))
    }

    fn checked_mul(&self, other: Self) -> Option<Self> {
        checked(self.overflowing_mul(other))
    }

    fn saturating_add(&self, other: Self) -> Self {
        self.checked_add(other)
            .unwrap_or(limit(other < Self::__ZERO))
    }

    fn saturating_sub(&self, other: Self) -> Self {
        self.checked_sub(other)
            .unwrap_or(limit(other >= Self::__ZERO))
    }

    fn saturating_mul(&self, other: Self) -> Self {
        self.checked_mul(other)
            .unwrap_or(limit((*self ^ other) < Self::__ZERO))
    }

    #[track_caller]
    fn pow(&self, exponent: u32) -> Self {
        let mut power = Self::__ONE;
        for bit in (0..32 - exponent.leading_zeros()).rev() {
            power = power
                * if exponent >> bit & 1 == 1 {
                    power * *self
                } else {
                    power
                };
        }
        power
    }

    #[track_caller]
    fn abs(&self) -> Self {
        let (negated, wrapped) = Self::__ZERO.overflowing_sub(*self);
        assert!(
            !(checks_overflow() && wrapped),
            "attempt to negate with overflow"
        );
        if *self < Self::__ZERO { negated } else { *self }
    }

    fn unsigned_abs(&self) -> u128 {
        self.abs_diff(Self::__ZERO)
    }

    fn abs_diff(&self, other: Self) -> u128 {
        widened(self.max(other).wrapping_sub(self.min(other)))
    }

    #[track_caller]
    fn rem_euclid(&self, other: Self) -> Self {
        let rest = *self % other;
        if rest < Self::__ZERO {
            rest.wrapping_add(widened(other.unsigned_abs()))
        } else {
            rest
        }
    }

    #[track_caller]
    fn div_euclid(&self, other: Self) -> Self {
        let quotient = *self / other;
        if *self % other < Self::__ZERO {
            quotient.wrapping_sub(other.signum())
        } else {
            quotient
        }
    }

    #[track_caller]
    fn div_ceil(&self, other: Self) -> Self {
        (*self / other).wrapping_add(widened(u8::from(*self % other != Self::__ZERO)))
    }

    fn checked_div(&self, other: Self) -> Option<Self> {
        can_divide(*self, other).then(|| *self / other)
    }

    fn checked_rem(&self, other: Self) -> Option<Self> {
        can_divide(*self, other).then(|| *self % other)
    }

    fn checked_neg(&self) -> Option<Self> {
        Self::__ZERO.checked_sub(*self)
    }

    fn checked_pow(&self, exponent: u32) -> Option<Self> {
        let mut power = Self::__ONE;
        for bit in (0..32 - exponent.leading_zeros()).rev() {
            power = power.checked_mul(if exponent >> bit & 1 == 1 {
                power.checked_mul(*self)?
            } else {
                power
            })?;
        }
        Some(power)
    }

    fn wrapping_shl(&self, amount: u32) -> Self {
        *self << (amount % 128) as usize
    }

    fn wrapping_shr(&self, amount: u32) -> Self {
        *self >> (amount % 128) as usize
    }

    fn signum(&self) -> Self {
        widened(i8::from(self.is_positive()) - i8::from(self.is_negative()))
    }

    fn is_negative(&self) -> bool {
        *self < Self::__ZERO
    }

    fn is_positive(&self) -> bool {
        *self > Self::__ZERO
    }

    fn is_power_of_two(&self) -> bool {
        self.count_ones() == 1
    }

    #[track_caller]
    fn ilog2(&self) -> u32 {
        assert!(
            self.is_positive(),
            "argument of integer logarithm must be positive"
        );
        127 - self.leading_zeros()
    }

    #[track_caller]
    fn isqrt(&self) -> Self {
        assert!(
            !self.is_negative(),
            "argument of integer square root cannot be negative"
        );
        let (square, mut root): (u128, u64) = (widened(*self), 0);
        for bit in (0..64u32).rev() {
            let larger = root | 1 << bit;
            if u128::from(larger).wrapping_mul(larger.into()) <= square {
                root = larger;
            }
        }
        widened(root)
    }

    fn swap_bytes(&self) -> Self {
        exchanged(*self, |half| half.swap_bytes())
    }

    fn reverse_bits(&self) -> Self {
        exchanged(*self, |half| half.reverse_bits())
    }

    fn to_le_bytes(&self) -> [u8; 16] {
        std::array::from_fn(|nth| (widened::<Self, u128>(*self) >> (8 * nth)) as u8)
    }

    fn from_le_bytes(bytes: [u8; 16]) -> Self {
        widened(
            bytes
                .into_iter()
                .rfold(0u128, |bits, byte| bits << 8 | u128::from(byte)),
        )
    }

    fn min(&self, other: Self) -> Self {
        if other < *self { other } else { *self }
    }

    fn max(&self, other: Self) -> Self {
        if other < *self { *self } else { other }
    }

    fn count_ones(&self) -> u32 {
        let bits: u128 = widened(*self);
        (bits as u64).count_ones() + ((bits >> 64) as u64).count_ones()
    }

    fn leading_zeros(&self) -> u32 {
        let bits: u128 = widened(*self);
        let high = ((bits >> 64) as u64).leading_zeros();
        if high == 64 {
            64 + (bits as u64).leading_zeros()
        } else {
            high
        }
    }

    fn trailing_zeros(&self) -> u32 {
        (!*self & self.wrapping_sub(Self::__ONE)).count_ones()
    }

    fn rotate_left(&self, amount: u32) -> Self {
        let bits: u128 = widened(*self);
        widened(bits << (amount % 128) | bits >> (amount.wrapping_neg() % 128))
    }

    fn rotate_right(&self, amount: u32) -> Self {
        self.rotate_left(amount.wrapping_neg())
    }
}

#[device]
fn can_divide<T: WideMethods>(a: T, b: T) -> bool {
    let overflows = (a == T::__LIMITS.0) & a.is_negative() & (b == !T::__ZERO);
    (b != T::__ZERO) & !overflows
}

/// `number` with each half put through `change`, and in the other's place.
#[device]
fn exchanged<T: WideMethods>(number: T, change: impl Fn(u64) -> u64) -> T {
    let bits: u128 = widened(number);
    widened(u128::from(change(bits as u64)) << 64 | u128::from(change((bits >> 64) as u64)))
}

#[device]
fn limit<T: WideMethods>(downwards: bool) -> T {
    if downwards {
        T::__LIMITS.0
    } else {
        T::__LIMITS.1
    }
}

#[device]
fn narrowed<T: WideMethods, U: Int>(number: T) -> Option<U> {
    let narrow: U = (widened::<T, u128>(number) as u64).cast();
    ((widened::<U, T>(narrow) == number) & (narrow.is_negative() == (number < T::__ZERO)))
        .then_some(narrow)
}

macro_rules! wide_integers {
    ($($wide:ident $high:ident $ty:ident),*) => {$(
        impl Literal for $wide {
            const __NUMBER: Number = Number::Wide(Type::$ty);

            fn __link(self) -> Link {
                Link::Wide([Const::new(Type::U64, self as u64), Const::new(Type::$ty, (self >> 64) as u64)])
            }

            #[inline]
            fn __operate_wide(op: BinaryOp, checks_overflow: bool, a: u128, right: u128) -> Self {
                let ((by_zero, overflow), a, b) = (failures(op, checks_overflow), a as Self, right as Self);
                if let (Some(text), 0) = (by_zero, b) {
                    raise_text(text, Location::caller())
                }
                let (result, overflowed) = match op {
                    BinaryOp::Add => a.overflowing_add(b),
                    BinaryOp::Sub => a.overflowing_sub(b),
                    BinaryOp::Mul => a.overflowing_mul(b),
                    BinaryOp::Div => a.overflowing_div(b),
                    BinaryOp::Rem => a.overflowing_rem(b),
                    BinaryOp::Shl => (a.wrapping_shl(right as u32), right >= 128),
                    BinaryOp::Shr => (a.wrapping_shr(right as u32), right >= 128),
                    BinaryOp::And => (a & b, false),
                    BinaryOp::Or => (a | b, false),
                    _ => (a ^ b, false),
                };
                if let (Some(text), true) = (overflow, overflowed) {
                    raise_text(text, Location::caller())
                }
                result
            }
        }

        impl Operand for $wide {
            /// As the amount of a shift, which stays out of range if it is.
            #[inline]
            fn __operand(&self) -> Const {
                Const::new(Type::U64, *self as u64 | u64::from(*self >> 64 != 0) << 63)
            }

            #[inline]
            fn __wide(&self) -> u128 {
                *self as u128
            }
        }

        // SAFETY: each method takes the low half and then the high one.
        unsafe impl Data for $wide {
            const __LEAVES: usize = 2;
            const __CLONE_IS_COPY: bool = true;

            fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
                wide::tree([leaf(Type::U64), leaf(Type::$ty)])
            }

            fn __encode(&self, words: &mut Vec<u64>) {
                words.extend([*self as u64, (*self >> 64) as u64]);
            }

            fn __decode(words: &mut Words<'_>) -> Self {
                words.take() as Self | (words.take() as Self) << 64
            }
        }

        // SAFETY: the host is little-endian, and any bits are valid.
        unsafe impl Element for $wide {
            const __IS_NUMBERS: bool = true;

            fn __layout() -> Layout {
                Layout::of::<Self>(Kind::Wide, [("0", 0, u64::__layout()), ("1", 8, $high::__layout())])
            }

            #[inline(always)]
            fn __leaves(base: usize, visit: &mut impl FnMut(usize, usize)) {
                <[u64; 2]>::__leaves(base, visit);
            }
        }

        #[device(builtin)]
        impl WideMethods for $wide {
            const __ZERO: Self = 0;
            const __ONE: Self = 1;
            const __LIMITS: (Self, Self) = (Self::MIN, Self::MAX);

            #[twin(|stage, args, _| arithmetic::overflowing(stage, BinaryOp::Add, args))]
            fn overflowing_add(&self, other: Self) -> (Self, bool) {
                (*self).overflowing_add(other)
            }

            #[twin(|stage, args, _| arithmetic::overflowing(stage, BinaryOp::Sub, args))]
            fn overflowing_sub(&self, other: Self) -> (Self, bool) {
                (*self).overflowing_sub(other)
            }

            #[twin(|stage, args, _| arithmetic::overflowing(stage, BinaryOp::Mul, args))]
            fn overflowing_mul(&self, other: Self) -> (Self, bool) {
                (*self).overflowing_mul(other)
            }
        }

        #[device(builtin)]
        impl<U: Int + TryFrom<$wide>> DeviceTryFrom<$wide> for U {
            #[twin(|stage, args, site| {
                let callee = Call::callee_of(|| narrowed::__device_call::<$wide, U>(0));
                or_empty_error(&stage.call(callee, args.to_vec(), site)?)
            })]
            fn try_from(value: $wide) -> Result<Self, Self::Error> {
                value.try_into()
            }
        }
    )*};
}

wide_integers!(u128 u64 U64, i128 i64 I64);
