//! `half::f16` and `half::bf16`, as floats. Each method computes in `f32`, and rounds the result.

#![allow(missing_docs, reason = "each method mirrors the one of `half`")]

use super::compare::{DevicePartialEq, DevicePartialOrd};
use super::convert::DeviceFrom;
use super::math::Elementary;
use super::math::functions::with_unary_functions;
use super::ops::Operand;
use super::random::Philox;
use super::sealed::Sealed;
use super::{Data, Element, Float, FloatConstants, Literal, Primitive, Scalar, Words};
use crate::ir::{Const, Type, Value};
use crate::stage::halves::Format;
use crate::stage::{Kind, Layout, Number, Tree};
use crate::twin::Link;
use alpaka_macros::device;
use half::{bf16, f16};
use std::cmp::Ordering;

const SIGN: u16 = 0x8000;

#[device(builtin)]
pub trait Half: Float<Bits = u16> {
    fn from_f32(value: f32) -> Self {
        value.cast()
    }

    fn from_f64(value: f64) -> Self {
        value.cast()
    }

    fn to_f32(self) -> f32 {
        self.cast()
    }

    fn to_f64(self) -> f64 {
        self.cast()
    }
}

/// An `f32` next to `number`, whose last bit is set unless the two are equal. The twin is in `stage/halves.rs`.
#[inline(always)]
fn rounded_to_odd<T: Primitive>(number: T) -> f32 {
    let nearest = f32::__convert(number);
    let order = if T::__NUMBER.is_float() {
        f64::from(nearest)
            .abs()
            .partial_cmp(&f64::__convert(number).abs())
    } else {
        (nearest.abs() as i128).partial_cmp(&number.__to_const().int().abs())
    };
    f32::from_bits(match order {
        Some(Ordering::Greater) => (nearest.to_bits() - 1) | 1,
        Some(Ordering::Less) => nearest.to_bits() | 1,
        Some(Ordering::Equal) | None => nearest.to_bits(),
    })
}

/// An `impl` whose methods with these names and further parameters are those of `f32`.
macro_rules! through_f32 {
    (impl $name:ident for $half:ident { $($items:tt)* } $($method:ident($($other:ident),*))*) => {
        #[device(builtin)]
        impl $name for $half {
            $($items)*

            $(fn $method(self, $($other: Self),*) -> Self {
                self.to_f32().$method($($other.to_f32()),*).cast()
            })*
        }
    };
}

macro_rules! elementary {
    ($($name:ident in $module:ident $(or $fast:ident)? $doc:literal;)*) => {
        elementary!(@for f16: $($name)*);
        elementary!(@for bf16: $($name)*);
    };
    (@for $half:ident: $($name:ident)*) => {
        through_f32! {
            impl Elementary for $half {
                fn sin_cos(self) -> (Self, Self) {
                    let (sine, cosine) = self.to_f32().sin_cos();
                    (sine.cast(), cosine.cast())
                }

                fn ln_gamma(self) -> (Self, i32) {
                    let (logarithm, sign) = self.to_f32().ln_gamma();
                    (logarithm.cast(), sign)
                }

                fn powi(self, n: i32) -> Self {
                    self.to_f32().powi(n).cast()
                }
            }
            $($name())* powf(y) hypot(y) atan2(x) remainder(y)
        }
    };
}
with_unary_functions!(elementary);

macro_rules! halves {
    ($($half:ident $format:ident;)*) => {$(
        // SAFETY: it is one scalar.
        unsafe impl Data for $half {
            const __LEAVES: usize = 1;
            const __CLONE_IS_COPY: bool = true;

            fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
                Format::$format.tree(leaf(Type::U16))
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
                Layout::of::<Self>(Kind::Half(Format::$format), [("0", 0, u16::__layout())])
            }

            #[inline(always)]
            fn __leaves(base: usize, visit: &mut impl FnMut(usize, usize)) {
                u16::__leaves(base, visit);
            }
        }

        impl Sealed for $half {}
        impl FloatConstants for $half {}
        impl Half for $half {}

        impl Literal for $half {
            const __NUMBER: Number = Number::Half(Format::$format);

            fn __link(self) -> Link {
                unreachable!("no literal has this type")
            }
        }

        impl Operand for $half {
            #[inline(always)]
            fn __operand(&self) -> Const {
                f32::__convert(*self).__to_const()
            }
        }

        impl Primitive for $half {
            const __TYPE: Type = Type::U16;

            #[inline(always)]
            fn __to_const(self) -> Const {
                self.to_bits().__to_const()
            }

            #[inline(always)]
            fn __from_word(word: u64) -> Self {
                Self::from_bits(word as u16)
            }
        }

        through_f32! {
            impl Scalar for $half {
                const ZERO: Self = $half::ZERO;
                const ONE: Self = $half::ONE;
                const MIN: Self = $half::MIN;
                const MAX: Self = $half::MAX;
                const __EMPTY_SUM: Self = $half::NEG_ZERO;
                type __Total = f32;
                type __Sum = super::reduce::Binning<Self, f32>;

                #[inline(always)]
                #[host]
                fn __convert<S: Primitive>(source: S) -> Self {
                    match S::__NUMBER {
                        Number::Half(Format::$format) => Self::__from_word(source.__to_const().bits()),
                        _ => Self::from_bits(Format::$format.bits_of(rounded_to_odd(source))),
                    }
                }

                fn __digit(self, shift: u32) -> u32 {
                    let bits = self.to_bits().cast_signed();
                    (bits ^ (bits >> 15 & i16::MAX)).__digit(shift)
                }

                fn __precedes(self, other: Self) -> bool {
                    Float::total_cmp(&self, &other).is_lt()
                }

                fn abs(self) -> Self {
                    Self::from_bits(self.to_bits() & !SIGN)
                }
            }
            __plus(other) __times(other) min(other) max(other)
        }

        through_f32! {
            impl Float for $half {
                const EPSILON: Self = $half::EPSILON;
                const MIN_POSITIVE: Self = $half::MIN_POSITIVE;
                const INFINITY: Self = $half::INFINITY;
                const NEG_INFINITY: Self = $half::NEG_INFINITY;
                const NAN: Self = $half::NAN;
                const __PRECISION: u32 = $half::MANTISSA_DIGITS;
                type Bits = u16;

                fn __normal_pair(generator: &mut Philox) -> (Self, Self) {
                    let (first, second) = generator.normal_pair::<f32>();
                    (first.cast(), second.cast())
                }

                #[twin(|_, args, _| Ok(Format::$format.tree(args[0].scalar()?)))]
                fn from_bits(bits: u16) -> Self {
                    $half::from_bits(bits)
                }

                #[twin(|_, args, _| args[0].field("0").cloned())]
                fn to_bits(self) -> u16 {
                    $half::to_bits(self)
                }
            }
            sqrt() floor() ceil() trunc() round() round_ties_even() recip() to_degrees() to_radians()
            mul_add(factor, addend) log(base) midpoint(other) div_euclid(other) rem_euclid(other)
        }

        halves!(@from $half => f32, $half => f64, i8 => $half, u8 => $half);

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

            fn lt(&self, other: &Self) -> bool {
                self.to_f32() < other.to_f32()
            }

            fn le(&self, other: &Self) -> bool {
                self.to_f32() <= other.to_f32()
            }

            fn gt(&self, other: &Self) -> bool {
                self.to_f32() > other.to_f32()
            }

            fn ge(&self, other: &Self) -> bool {
                self.to_f32() >= other.to_f32()
            }
        }
    )*};
    (@from $($from:ty => $to:ty),*) => {$(
        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DeviceFrom<$from> for $to {
            fn from(value: $from) -> Self {
                value.cast()
            }
        }
    )*};
}

halves! {
    f16 F16;
    bf16 Bf16;
}
