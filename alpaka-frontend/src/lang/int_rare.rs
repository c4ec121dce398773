//! The methods of the integers that follow from those of [`Int`].

#![allow(missing_docs, reason = "the methods mirror std's")]

use super::Int;
use super::int::{checked, quotient_overflows, saturated};
use super::math::multiply_high;
use alpaka_macros::device;

#[device(builtin)]
pub trait RareIntMethods: Int {
    #[track_caller]
    fn strict_add(self, other: Self) -> Self {
        self.checked_add(other)
            .expect("attempt to add with overflow")
    }

    #[track_caller]
    fn strict_sub(self, other: Self) -> Self {
        self.checked_sub(other)
            .expect("attempt to subtract with overflow")
    }

    #[track_caller]
    fn strict_mul(self, other: Self) -> Self {
        self.checked_mul(other)
            .expect("attempt to multiply with overflow")
    }

    #[track_caller]
    fn isqrt(self) -> Self {
        self.checked_isqrt()
            .expect("argument of integer square root cannot be negative")
    }

    fn checked_isqrt(self) -> Option<Self> {
        (self >= Self::ZERO).then_some(root(self.cast_unsigned()).cast())
    }

    #[track_caller]
    fn ilog(self, base: Self) -> u32 {
        assert!(
            base > Self::ONE,
            "base of integer logarithm must be at least 2"
        );
        self.checked_ilog(base)
            .expect("argument of integer logarithm must be positive")
    }

    #[track_caller]
    fn ilog10(self) -> u32 {
        self.ilog(10.cast())
    }

    fn checked_ilog(self, base: Self) -> Option<u32> {
        if self <= Self::ZERO || base <= Self::ONE {
            return None;
        }
        let (mut rest, mut log) = (self, 0);
        while rest >= base {
            (rest, log) = (rest / base, log + 1);
        }
        Some(log)
    }

    fn checked_ilog2(self) -> Option<u32> {
        (self > Self::ZERO).then_some((Self::BITS - 1).wrapping_sub(self.leading_zeros()))
    }

    fn checked_ilog10(self) -> Option<u32> {
        self.checked_ilog(10.cast())
    }

    fn midpoint(self, other: Self) -> Self {
        let floor = (self & other).wrapping_add((self ^ other).wrapping_shr(1));
        // It rounds towards zero.
        floor.wrapping_add((self ^ other) & floor.is_negative().cast())
    }

    fn checked_next_power_of_two(self) -> Option<Self> {
        Self::ONE.checked_shl(Self::BITS - self.saturating_sub(Self::ONE).leading_zeros())
    }

    fn checked_next_multiple_of(self, other: Self) -> Option<Self> {
        let excess = self.checked_rem(other)?;
        self.checked_add((other - excess) % other)
    }

    fn unbounded_shl(self, amount: u32) -> Self {
        self.checked_shl(amount).unwrap_or(Self::ZERO)
    }

    fn unbounded_shr(self, amount: u32) -> Self {
        self.checked_shr(amount)
            .unwrap_or(self.is_negative().cast::<Self>().wrapping_neg())
    }

    fn overflowing_add_signed(self, other: Self::Signed) -> (Self, bool) {
        let (sum, wrapped) = self.overflowing_add(other.cast());
        (sum, wrapped ^ other.is_negative())
    }

    fn overflowing_sub_signed(self, other: Self::Signed) -> (Self, bool) {
        let (difference, wrapped) = self.overflowing_sub(other.cast());
        (difference, wrapped ^ other.is_negative())
    }

    fn overflowing_add_unsigned(self, other: Self::Unsigned) -> (Self, bool) {
        self.overflowing_add_signed(other.cast())
    }

    fn overflowing_sub_unsigned(self, other: Self::Unsigned) -> (Self, bool) {
        self.overflowing_sub_signed(other.cast())
    }

    fn wrapping_sub_signed(self, other: Self::Signed) -> Self {
        self.wrapping_sub(other.cast())
    }

    fn wrapping_add_unsigned(self, other: Self::Unsigned) -> Self {
        self.wrapping_add(other.cast())
    }

    fn wrapping_sub_unsigned(self, other: Self::Unsigned) -> Self {
        self.wrapping_sub(other.cast())
    }

    fn checked_sub_signed(self, other: Self::Signed) -> Option<Self> {
        checked(self.overflowing_sub_signed(other))
    }

    fn checked_add_unsigned(self, other: Self::Unsigned) -> Option<Self> {
        checked(self.overflowing_add_unsigned(other))
    }

    fn checked_sub_unsigned(self, other: Self::Unsigned) -> Option<Self> {
        checked(self.overflowing_sub_unsigned(other))
    }

    fn saturating_sub_signed(self, other: Self::Signed) -> Self {
        saturated(self.overflowing_sub_signed(other), !other.is_negative())
    }

    fn saturating_add_unsigned(self, other: Self::Unsigned) -> Self {
        saturated(self.overflowing_add_unsigned(other), false)
    }

    fn saturating_sub_unsigned(self, other: Self::Unsigned) -> Self {
        saturated(self.overflowing_sub_unsigned(other), true)
    }

    fn checked_signed_diff(self, other: Self) -> Option<Self::Signed> {
        let difference = self.wrapping_sub(other).cast_signed();
        (difference.is_negative() == (self < other)).then_some(difference)
    }

    #[track_caller]
    fn overflowing_div_euclid(self, other: Self) -> (Self, bool) {
        if quotient_overflows(self, other) {
            (self, true)
        } else {
            (self.div_euclid(other), false)
        }
    }

    #[track_caller]
    fn overflowing_rem_euclid(self, other: Self) -> (Self, bool) {
        if quotient_overflows(self, other) {
            (Self::ZERO, true)
        } else {
            (self.rem_euclid(other), false)
        }
    }

    #[track_caller]
    fn wrapping_div_euclid(self, other: Self) -> Self {
        self.overflowing_div_euclid(other).0
    }

    #[track_caller]
    fn wrapping_rem_euclid(self, other: Self) -> Self {
        self.overflowing_rem_euclid(other).0
    }

    fn carrying_add(self, other: Self, carry: bool) -> (Self, bool) {
        let (sum, first) = self.overflowing_add(other);
        let (sum, second) = sum.overflowing_add(carry.cast());
        (sum, first | second)
    }

    fn borrowing_sub(self, other: Self, borrow: bool) -> (Self, bool) {
        let (difference, first) = self.overflowing_sub(other);
        let (difference, second) = difference.overflowing_sub(borrow.cast());
        (difference, first | second)
    }

    fn carrying_mul(self, other: Self, carry: Self) -> (Self, Self) {
        self.carrying_mul_add(other, carry, Self::ZERO)
    }

    fn carrying_mul_add(self, other: Self, carry: Self, addend: Self) -> (Self, Self) {
        let high = if Self::BITS < 32 {
            (self.cast::<u32>() * other.cast::<u32>())
                .wrapping_shr(Self::BITS)
                .cast()
        } else {
            multiply_high(self, other)
        };
        let (low, first) = self.wrapping_mul(other).overflowing_add(carry);
        let (low, second) = low.overflowing_add(addend);
        (
            low,
            high.wrapping_add(first.cast()).wrapping_add(second.cast()),
        )
    }

    // Every device is little-endian, as the host must be.
    fn to_le(self) -> Self {
        self
    }

    fn to_be(self) -> Self {
        self.swap_bytes()
    }

    fn from_le(value: Self) -> Self {
        value
    }

    fn from_be(value: Self) -> Self {
        value.swap_bytes()
    }
}

#[device(builtin)]
impl<T: Int> RareIntMethods for T {}

/// The square root of an unsigned integer, one binary digit at a time.
#[device]
fn root<T: Int>(mut rest: T) -> T {
    let mut root = T::ZERO;
    for digit in (0..T::BITS / 2).rev() {
        let bit = T::ONE.wrapping_shl(2 * digit);
        let trial = root | bit;
        root = root.wrapping_shr(1);
        if rest >= trial {
            (rest, root) = (rest.wrapping_sub(trial), root | bit);
        }
    }
    root
}
