//! The numbers that the algorithms add up and sort.

use crate::{Scalar, device};

/// An integer or a float. Sums and products of integers wrap, in every build: the order of the terms is
/// ours, so whether a partial result overflows would mean nothing.
#[device]
pub trait Number: Scalar {
    /// The sum of nothing. For floats that is `-0.0`, as in std.
    #[doc(hidden)]
    const __EMPTY_SUM: Self;

    #[doc(hidden)]
    fn __plus(self, other: Self) -> Self;

    #[doc(hidden)]
    fn __times(self, other: Self) -> Self;

    /// Eight bits, from `shift` on, of an unsigned integer that is in the same order.
    #[doc(hidden)]
    fn __digit(self, shift: u32) -> u32;
}

macro_rules! integers {
    ($($int:ident $unsigned:ident)*) => {$(
        #[device]
        impl Number for $int {
            const __EMPTY_SUM: Self = 0;

            fn __plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn __times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            fn __digit(self, shift: u32) -> u32 {
                ((self ^ $int::MIN) as $unsigned).wrapping_shr(shift) as u32 & 0xFF
            }
        }
    )*};
}

integers!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize u8 u8 u16 u16 u32 u32 u64 u64 usize usize);

macro_rules! floats {
    ($($float:ident $int:ident)*) => {$(
        #[device]
        impl Number for $float {
            const __EMPTY_SUM: Self = -0.0;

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
        }
    )*};
}

floats!(f32 i32 f64 i64);
