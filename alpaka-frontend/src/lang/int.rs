//! The methods of the integers, once for all widths.

use super::Scalar;
use crate::ir::{BinaryOp, Op, Type, UnaryOp, Value};
use crate::stage::{Flow, Stage, Tree, arithmetic};
use alpaka_macros::device;
use num_traits::PrimInt;
use num_traits::ops::overflowing::{OverflowingAdd, OverflowingMul, OverflowingSub};
use std::ops::{BitAndAssign, BitOrAssign, BitXorAssign, ShlAssign, ShrAssign};

/// An integer of up to 64 bits: the bound for generic kernels.
///
/// Beyond [`Scalar`] it has the bit operators, shifts by a `usize`, and the methods below, which mean what those of
/// [`i32`] and [`u32`] do. Generic code without `#[device]` has only the methods of [`PrimInt`].
///
/// Device code also has these rarer ones: `midpoint`, `isqrt`, `ilog`, `ilog10`, the `checked_` forms of the roots, logarithms
/// and `next_` methods, `strict_add`, `strict_sub`, `strict_mul`, `unbounded_shl`, `unbounded_shr`, `carrying_add`, `borrowing_sub`,
/// `carrying_mul`, `carrying_mul_add`, `checked_signed_diff`, `to_le`, `to_be`, `from_le`, `from_be`, and the other
/// `_signed`, `_unsigned` and `_euclid` forms.
///
/// It is sealed: no other crate can implement it.
#[device(builtin)]
pub trait Int:
    Scalar
    + PrimInt
    + OverflowingAdd
    + OverflowingSub
    + OverflowingMul
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign<usize>
    + ShrAssign<usize>
{
    /// The width.
    const BITS: u32 = Self::__TYPE.bits();
    #[doc(hidden)]
    const __SIGNED: bool = Self::__TYPE.is_signed();
    /// The unsigned integer of this width.
    type Unsigned: Int;
    /// The signed integer of this width.
    type Signed: Int;

    #[twin(|stage, args, _| arithmetic::overflowing(stage, BinaryOp::Add, args))]
    fn overflowing_add(self, other: Self) -> (Self, bool) {
        OverflowingAdd::overflowing_add(&self, &other)
    }

    #[twin(|stage, args, _| arithmetic::overflowing(stage, BinaryOp::Sub, args))]
    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        OverflowingSub::overflowing_sub(&self, &other)
    }

    #[twin(|stage, args, _| arithmetic::overflowing(stage, BinaryOp::Mul, args))]
    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        OverflowingMul::overflowing_mul(&self, &other)
    }

    #[twin(|stage, args, _| arithmetic::binary(stage, BinaryOp::Add, args))]
    fn wrapping_add(self, other: Self) -> Self {
        Self::__from_word(
            self.__to_const()
                .bits()
                .wrapping_add(other.__to_const().bits()),
        )
    }

    #[twin(|stage, args, _| arithmetic::binary(stage, BinaryOp::Sub, args))]
    fn wrapping_sub(self, other: Self) -> Self {
        Self::__from_word(
            self.__to_const()
                .bits()
                .wrapping_sub(other.__to_const().bits()),
        )
    }

    #[twin(|stage, args, _| arithmetic::binary(stage, BinaryOp::Mul, args))]
    fn wrapping_mul(self, other: Self) -> Self {
        Self::__from_word(
            self.__to_const()
                .bits()
                .wrapping_mul(other.__to_const().bits()),
        )
    }

    #[twin(|stage, args, _| arithmetic::binary(stage, BinaryOp::Shl, args))]
    fn wrapping_shl(self, amount: u32) -> Self {
        self << (amount % Self::BITS) as usize
    }

    #[twin(|stage, args, _| arithmetic::binary(stage, BinaryOp::Shr, args))]
    fn wrapping_shr(self, amount: u32) -> Self {
        self >> (amount % Self::BITS) as usize
    }

    #[twin(|stage, args, _| count_bits(stage, UnaryOp::CountOnes, args))]
    fn count_ones(self) -> u32 {
        PrimInt::count_ones(self)
    }

    #[twin(|stage, args, _| count_bits(stage, UnaryOp::LeadingZeros, args))]
    fn leading_zeros(self) -> u32 {
        PrimInt::leading_zeros(self)
    }

    fn overflowing_neg(self) -> (Self, bool) {
        Self::ZERO.overflowing_sub(self)
    }

    fn overflowing_abs(self) -> (Self, bool) {
        if self < Self::ZERO {
            self.overflowing_neg()
        } else {
            (self, false)
        }
    }

    #[track_caller]
    fn overflowing_div(self, other: Self) -> (Self, bool) {
        assert!(other != Self::ZERO, "attempt to divide by zero");
        if quotient_overflows(self, other) {
            (self, true)
        } else {
            (self / other, false)
        }
    }

    #[track_caller]
    fn overflowing_rem(self, other: Self) -> (Self, bool) {
        assert!(
            other != Self::ZERO,
            "attempt to calculate the remainder with a divisor of zero"
        );
        if quotient_overflows(self, other) {
            (Self::ZERO, true)
        } else {
            (self % other, false)
        }
    }

    fn overflowing_shl(self, amount: u32) -> (Self, bool) {
        (self.wrapping_shl(amount), amount >= Self::BITS)
    }

    fn overflowing_shr(self, amount: u32) -> (Self, bool) {
        (self.wrapping_shr(amount), amount >= Self::BITS)
    }

    fn overflowing_pow(self, mut exponent: u32) -> (Self, bool) {
        let (mut base, mut power, mut overflowed) = (self, Self::ONE, false);
        while exponent > 0 {
            let mut wrapped = false;
            if exponent & 1 == 1 {
                (power, wrapped) = power.overflowing_mul(base);
            }
            exponent >>= 1;
            let (square, square_wrapped) = base.overflowing_mul(base);
            base = square;
            overflowed |= wrapped | (square_wrapped & (exponent > 0));
        }
        (power, overflowed)
    }

    fn wrapping_neg(self) -> Self {
        Self::ZERO.wrapping_sub(self)
    }

    fn wrapping_abs(self) -> Self {
        self.overflowing_abs().0
    }

    #[track_caller]
    fn wrapping_div(self, other: Self) -> Self {
        assert!(other != Self::ZERO, "attempt to divide by zero");
        self.overflowing_div(other).0
    }

    #[track_caller]
    fn wrapping_rem(self, other: Self) -> Self {
        assert!(
            other != Self::ZERO,
            "attempt to calculate the remainder with a divisor of zero"
        );
        self.overflowing_rem(other).0
    }

    fn wrapping_pow(self, exponent: u32) -> Self {
        self.overflowing_pow(exponent).0
    }

    fn wrapping_add_signed(self, other: Self::Signed) -> Self {
        self.wrapping_add(other.cast())
    }

    fn checked_add(self, other: Self) -> Option<Self> {
        checked(self.overflowing_add(other))
    }

    fn checked_sub(self, other: Self) -> Option<Self> {
        checked(self.overflowing_sub(other))
    }

    fn checked_mul(self, other: Self) -> Option<Self> {
        checked(self.overflowing_mul(other))
    }

    fn checked_div(self, other: Self) -> Option<Self> {
        can_divide(self, other).then(|| self / other)
    }

    fn checked_rem(self, other: Self) -> Option<Self> {
        can_divide(self, other).then(|| self % other)
    }

    fn checked_div_euclid(self, other: Self) -> Option<Self> {
        can_divide(self, other).then(|| self.div_euclid(other))
    }

    fn checked_rem_euclid(self, other: Self) -> Option<Self> {
        can_divide(self, other).then(|| self.rem_euclid(other))
    }

    fn checked_neg(self) -> Option<Self> {
        checked(self.overflowing_neg())
    }

    fn checked_abs(self) -> Option<Self> {
        checked(self.overflowing_abs())
    }

    fn checked_shl(self, amount: u32) -> Option<Self> {
        checked(self.overflowing_shl(amount))
    }

    fn checked_shr(self, amount: u32) -> Option<Self> {
        checked(self.overflowing_shr(amount))
    }

    fn checked_pow(self, exponent: u32) -> Option<Self> {
        checked(self.overflowing_pow(exponent))
    }

    fn checked_add_signed(self, other: Self::Signed) -> Option<Self> {
        let (sum, wrapped) = self.overflowing_add(other.cast());
        checked((sum, wrapped ^ (!Self::__SIGNED & other.is_negative())))
    }

    fn saturating_add(self, other: Self) -> Self {
        saturated(self.overflowing_add(other), other < Self::ZERO)
    }

    fn saturating_sub(self, other: Self) -> Self {
        saturated(self.overflowing_sub(other), other >= Self::ZERO)
    }

    fn saturating_mul(self, other: Self) -> Self {
        saturated(self.overflowing_mul(other), (self ^ other) < Self::ZERO)
    }

    #[track_caller]
    fn saturating_div(self, other: Self) -> Self {
        assert!(other != Self::ZERO, "attempt to divide by zero");
        saturated(self.overflowing_div(other), false)
    }

    fn saturating_neg(self) -> Self {
        Self::ZERO.saturating_sub(self)
    }

    fn saturating_abs(self) -> Self {
        saturated(self.overflowing_abs(), false)
    }

    fn saturating_pow(self, exponent: u32) -> Self {
        saturated(
            self.overflowing_pow(exponent),
            self < Self::ZERO && exponent & 1 == 1,
        )
    }

    fn saturating_add_signed(self, other: Self::Signed) -> Self {
        self.checked_add_signed(other)
            .unwrap_or(if other.is_negative() {
                Self::MIN
            } else {
                Self::MAX
            })
    }

    #[track_caller]
    fn pow(self, exponent: u32) -> Self {
        let (power, overflowed) = self.overflowing_pow(exponent);
        assert!(
            !(checks_overflow() && overflowed),
            "attempt to multiply with overflow"
        );
        power
    }

    #[track_caller]
    fn div_ceil(self, other: Self) -> Self {
        assert!(
            can_divide(self, other),
            "attempt to divide {self} by {other}"
        );
        let rounds_up = self % other != Self::ZERO && (self ^ other) >= Self::ZERO;
        self / other + rounds_up.cast()
    }

    #[track_caller]
    fn div_euclid(self, other: Self) -> Self {
        assert!(
            can_divide(self, other),
            "attempt to divide {self} by {other}"
        );
        if self % other < Self::ZERO {
            self / other - other.signum()
        } else {
            self / other
        }
    }

    #[track_caller]
    fn rem_euclid(self, other: Self) -> Self {
        assert!(
            can_divide(self, other),
            "attempt to calculate the remainder of {self} by {other}"
        );
        let remainder = self % other;
        if remainder < Self::ZERO {
            remainder.wrapping_add(other.wrapping_abs())
        } else {
            remainder
        }
    }

    fn is_multiple_of(self, other: Self) -> bool {
        if other == Self::ZERO {
            self == Self::ZERO
        } else {
            self.wrapping_rem(other) == Self::ZERO
        }
    }

    #[track_caller]
    fn next_multiple_of(self, other: Self) -> Self {
        assert!(
            other > Self::ZERO,
            "attempt to round to a multiple of {other}"
        );
        let (multiple, overflowed) = self.overflowing_add((other - self.rem_euclid(other)) % other);
        assert!(
            !(checks_overflow() && overflowed),
            "attempt to add with overflow"
        );
        multiple
    }

    fn is_power_of_two(self) -> bool {
        self > Self::ZERO && self.count_ones() == 1
    }

    #[track_caller]
    fn next_power_of_two(self) -> Self {
        let bits = if self <= Self::ONE {
            0
        } else {
            Self::BITS - (self - Self::ONE).leading_zeros()
        };
        assert!(
            !checks_overflow() || bits < Self::BITS,
            "attempt to add with overflow"
        );
        Self::ONE.checked_shl(bits).unwrap_or(Self::ZERO)
    }

    #[track_caller]
    fn ilog2(self) -> u32 {
        assert!(
            self > Self::ZERO,
            "argument of integer logarithm must be positive"
        );
        Self::BITS - 1 - self.leading_zeros()
    }

    fn signum(self) -> Self {
        self.is_positive().cast::<Self>() - self.is_negative().cast()
    }

    fn is_positive(self) -> bool {
        self > Self::ZERO
    }

    fn is_negative(self) -> bool {
        self < Self::ZERO
    }

    fn unsigned_abs(self) -> Self::Unsigned {
        self.wrapping_abs().cast()
    }

    fn abs_diff(self, other: Self) -> Self::Unsigned {
        self.max(other).wrapping_sub(self.min(other)).cast()
    }

    fn cast_signed(self) -> Self::Signed {
        self.cast()
    }

    fn cast_unsigned(self) -> Self::Unsigned {
        self.cast()
    }

    fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }

    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }

    fn trailing_zeros(self) -> u32 {
        (!self & self.wrapping_sub(Self::ONE)).count_ones()
    }

    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }

    fn rotate_left(self, amount: u32) -> Self {
        let bits = self.cast_unsigned();
        (bits.wrapping_shl(amount) | bits.wrapping_shr(amount.wrapping_neg())).cast()
    }

    fn rotate_right(self, amount: u32) -> Self {
        self.rotate_left(amount.wrapping_neg())
    }

    fn swap_bytes(self) -> Self {
        mirror(self.cast_unsigned(), 3).cast()
    }

    fn reverse_bits(self) -> Self {
        mirror(self.cast_unsigned(), 0).cast()
    }
}

fn count_bits(stage: &mut Stage, op: UnaryOp, args: &[Tree]) -> Flow<Tree> {
    let number = stage.scalar(&args[0])?;
    let (ir, ty) = (&mut stage.ir, number.ty());
    let wide = if ty.size() < 4 {
        Type::U32
    } else {
        ty.unsigned()
    };
    let bits = ir.op(ty.unsigned(), Op::Bitcast(number));
    let bits = ir.cast(bits, wide);
    let count = ir.unary(op, bits);
    let count = ir.cast(count, Type::U32);
    let padding = if op == UnaryOp::LeadingZeros {
        wide.bits() - ty.bits()
    } else {
        0
    };
    Ok(ir.sub(count, Value::of(Type::U32, padding.into())).into())
}

#[device]
pub(super) fn checked<T>((value, overflowed): (T, bool)) -> Option<T> {
    (!overflowed).then_some(value)
}

#[device]
pub(super) fn saturated<T: Int>((value, overflowed): (T, bool), downwards: bool) -> T {
    let limit = if downwards { T::MIN } else { T::MAX };
    if overflowed { limit } else { value }
}

#[device]
pub(super) fn quotient_overflows<T: Int>(a: T, b: T) -> bool {
    T::__SIGNED & (a == T::MIN) & (b == !T::ZERO)
}

#[device]
fn can_divide<T: Int>(a: T, b: T) -> bool {
    (b != T::ZERO) & !quotient_overflows(a, b)
}

/// Reverses the order of the groups of `2^level` bits of an unsigned integer.
#[device]
fn mirror<T: Int>(mut bits: T, level: u32) -> T {
    #[unroll]
    for level in level..T::BITS.ilog2() {
        let width = 1 << level;
        let low_groups = T::MAX / (T::ONE.wrapping_shl(width) + T::ONE);
        bits = (bits & low_groups).wrapping_shl(width) | (bits.wrapping_shr(width) & low_groups);
    }
    bits
}

macro_rules! pairs {
    ($($signed:ident $unsigned:ident)*) => {$(
        pairs!(@one $signed: $signed $unsigned);
        pairs!(@one $unsigned: $signed $unsigned);
    )*};
    (@one $int:ident: $signed:ident $unsigned:ident) => {
        #[device(builtin)]
        impl Int for $int {
            type Signed = $signed;
            type Unsigned = $unsigned;
        }
    };
}

pairs!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize);

/// Whether the calling crate takes overflow for a fault.
#[device]
#[twin(|stage, _, _| Ok(Value::bool(stage.caller_checks).into()))]
pub(super) fn checks_overflow() -> bool {
    crate::native::caller_checks()
}
