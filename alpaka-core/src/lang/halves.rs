//! `half::f16` and `half::bf16`: elements to store, whose arithmetic goes through `f32`.

#![allow(missing_docs, reason = "each method mirrors the one of `half`")]

use super::compare::{DevicePartialEq, DevicePartialOrd};
use super::convert::DeviceFrom;
use super::math::select;
use super::ops::{
    DeviceAdd, DeviceAddAssign, DeviceDiv, DeviceDivAssign, DeviceMul, DeviceMulAssign, DeviceNeg,
    DeviceSub, DeviceSubAssign,
};
use super::{Data, Element, Words};
use crate::ir::{Type, Value};
use crate::stage::{Kind, Layout, Tree};
use alpaka_macros::device;
use half::{bf16, f16};
use std::cmp::Ordering;

const SIGN: u16 = 0x8000;

#[device(builtin)]
pub trait Half: Element {
    fn from_bits(bits: u16) -> Self;
    fn to_bits(self) -> u16;
    fn from_f32(value: f32) -> Self;
    fn to_f32(self) -> f32;

    fn from_f64(value: f64) -> Self {
        // Rounding to odd first keeps the second rounding from seeing a tie that was none.
        let nearest = value as f32;
        let towards_zero = nearest
            .to_bits()
            .wrapping_sub(u32::from((nearest as f64).abs() > value.abs()));
        Self::from_f32(f32::from_bits(
            towards_zero | u32::from(nearest as f64 != value),
        ))
    }

    fn to_f64(self) -> f64 {
        self.to_f32() as f64
    }

    fn is_nan(self) -> bool {
        self.to_f32().is_nan()
    }

    fn is_infinite(self) -> bool {
        self.to_f32().is_infinite()
    }

    fn is_finite(self) -> bool {
        self.to_f32().is_finite()
    }
}

/// The bits of the nearest `f16`, without the sign.
#[device]
fn narrow(magnitude: f32) -> u32 {
    const LEAST_NORMAL: u32 = 113 << 23;
    let magnitude = magnitude.min(65536.0);
    let exponent = (magnitude.to_bits() & (0xFF << 23)).max(LEAST_NORMAL);
    // A sum with 2^13 times as much rounds away just the bits that do not fit.
    let larger = exponent.wrapping_add(13 << 23);
    let significand = (magnitude + f32::from_bits(larger))
        .to_bits()
        .wrapping_sub(larger);
    significand.wrapping_add(exponent.wrapping_sub(LEAST_NORMAL) >> 13)
}

#[device]
fn f16_bits(value: f32) -> u16 {
    select(value.is_nan(), 0x7E00, narrow(value.abs()) as u16)
        | ((value.to_bits() >> 16) as u16 & SIGN)
}

#[device]
fn f16_value(bits: u16) -> f32 {
    const LEAST: f32 = 1.0 / (1 << 24) as f32;
    let magnitude = u32::from(bits & !SIGN);
    let normal = (magnitude << 13).wrapping_add(select(magnitude >= 0x7C00, 224 << 23, 112 << 23));
    let unsigned = select(
        magnitude < 0x400,
        (magnitude as i32 as f32 * LEAST).to_bits(),
        normal,
    );
    f32::from_bits(unsigned | (u32::from(bits & SIGN) << 16))
}

#[device]
fn bf16_bits(value: f32) -> u16 {
    let bits = value.to_bits();
    let rounded = bits.wrapping_add(0x7FFF).wrapping_add((bits >> 16) & 1);
    (select(value.is_nan(), bits | (1 << 22), rounded) >> 16) as u16
}

#[device]
fn bf16_value(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

macro_rules! halves {
    ($($half:ident $bits:ident $value:ident;)*) => {$(
        // SAFETY: it is one scalar.
        unsafe impl Data for $half {
            const __LEAVES: usize = 1;
            const __CLONE_IS_COPY: bool = true;

            fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
                Tree::structure([("0", u16::__build(leaf))])
            }

            fn __encode(&self, words: &mut Vec<u64>) {
                self.to_bits().__encode(words);
            }

            #[inline(always)]
            fn __decode(words: &mut Words<'_>) -> Self {
                Self::from_bits(u16::__decode(words))
            }
        }

        // SAFETY: it is a transparent `u16`, of which any value is valid.
        unsafe impl Element for $half {
            const __IS_NUMBERS: bool = true;

            fn __layout() -> Layout {
                Layout::of::<Self>(Kind::Struct, [("0", 0, u16::__layout())])
            }

            #[inline(always)]
            fn __leaves(base: usize, visit: &mut impl FnMut(usize, usize)) {
                u16::__leaves(base, visit);
            }
        }

        #[device(builtin)]
        impl Half for $half {
            #[twin(|_, args, _| Ok(Tree::structure([("0", args[0].clone())])))]
            fn from_bits(bits: u16) -> Self {
                $half::from_bits(bits)
            }

            #[twin(|_, args, _| args[0].field("0").cloned())]
            fn to_bits(self) -> u16 {
                $half::to_bits(self)
            }

            fn from_f32(value: f32) -> Self {
                Self::from_bits($bits(value))
            }

            fn to_f32(self) -> f32 {
                $value(self.to_bits())
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DeviceFrom<$half> for f32 {
            fn from(value: $half) -> Self {
                value.to_f32()
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DeviceFrom<$half> for f64 {
            fn from(value: $half) -> Self {
                value.to_f64()
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DeviceNeg for $half {
            fn neg(self) -> $half {
                Self::from_bits(self.to_bits() ^ SIGN)
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DevicePartialEq for $half {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DevicePartialOrd for $half {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        halves!(@operators $half: DeviceAdd add DeviceAddAssign add_assign +, DeviceSub sub DeviceSubAssign sub_assign -,
            DeviceMul mul DeviceMulAssign mul_assign *, DeviceDiv div DeviceDivAssign div_assign /);
    )*};
    (@operators $half:ident: $($operator:ident $method:ident $assign:ident $assign_method:ident $sign:tt),*) => {$(
        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl $operator for $half {
            fn $method(self, other: Self) -> $half {
                Self::from_f32(self.to_f32() $sign other.to_f32())
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl $assign for $half {
            fn $assign_method(&mut self, other: Self) {
                *self = *self $sign other;
            }
        }
    )*};
}

halves! {
    f16 f16_bits f16_value;
    bf16 bf16_bits bf16_value;
}
