//! Numbers as arrays of bytes. Every device is little-endian, as the host must be.

#![allow(missing_docs, reason = "the methods mirror std's")]

use super::{Int, Scalar};
use crate::stage::arithmetic::bitcast;
use alpaka_macros::device;

#[device(builtin)]
pub trait Bytes<const N: usize>: Scalar {
    /// The unsigned integer of this width.
    type Word: Int;

    fn to_le_bytes(self) -> [u8; N] {
        let word: Self::Word = same_bits(self);
        std::array::from_fn(|position| word.wrapping_shr(8 * position as u32).cast())
    }

    fn to_be_bytes(self) -> [u8; N] {
        let bytes = self.to_le_bytes();
        std::array::from_fn(|position| bytes[N - 1 - position])
    }

    fn to_ne_bytes(self) -> [u8; N] {
        self.to_le_bytes()
    }

    fn from_le_bytes(bytes: [u8; N]) -> Self {
        let mut word: Self::Word = 0.cast();
        #[unroll]
        for position in 0..N {
            word |= bytes[position]
                .cast::<Self::Word>()
                .wrapping_shl(8 * position as u32);
        }
        same_bits(word)
    }

    fn from_be_bytes(bytes: [u8; N]) -> Self {
        Self::from_le_bytes(std::array::from_fn(|position| bytes[N - 1 - position]))
    }

    fn from_ne_bytes(bytes: [u8; N]) -> Self {
        Self::from_le_bytes(bytes)
    }
}

#[device]
#[twin(|stage, args, _| bitcast(stage, U::__TYPE, args))]
fn same_bits<T: Scalar, U: Scalar>(number: T) -> U {
    U::__from_word(number.__to_const().bits())
}

macro_rules! widths {
    ($($bytes:literal $word:ty: $($number:ty)*;)*) => {$($(
        impl Bytes<$bytes> for $number {
            type Word = $word;
        }
    )*)*};
}

widths! {
    1 u8: i8 u8;
    2 u16: i16 u16;
    4 u32: i32 u32 f32;
    8 u64: i64 u64 isize usize f64;
}
