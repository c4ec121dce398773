//! Field-less enums. A kernel holds the discriminant.

use super::unknown::{asks_again, unknown};
use crate::ir::{BinaryOp, CompareOp, Type, Value};
use crate::stage::{Flow, Layout, Stage, Tree};
use crate::twin::{Call, Callee, Receiver, Twin};
use std::num::FpCategory;

/// What the derives implement for an enum. `Data` and the comparisons follow from it.
#[doc(hidden)]
pub trait Enum: Copy + 'static {
    /// The type of the discriminant.
    const TAG: Type;
    /// Every variant.
    const VARIANTS: &'static [Self];
    /// Whether its comparisons are known to give the same answer each time.
    const IS_BUILT_IN: bool = false;

    /// The discriminant, as `as u64` gives it.
    fn discriminant(self) -> u64;
}

fn tag<E: Enum>(variant: E) -> Value {
    Value::of(E::TAG, variant.discriminant())
}

/// The bits of the discriminant.
#[inline(always)]
pub fn encode<E: Enum>(variant: E) -> u64 {
    tag(variant).known().unwrap_or_default()
}

/// The variant with these bits, or else the first.
#[inline(always)]
pub fn decode<E: Enum>(word: u64) -> E {
    E::VARIANTS
        .iter()
        .copied()
        .find(|&variant| encode(variant) == word)
        .unwrap_or(E::VARIANTS[0])
}

/// The layout of an enum with a `repr`.
pub fn layout<E: Enum>() -> Layout {
    Layout::Enum(E::TAG, E::VARIANTS.iter().copied().map(encode).collect())
}

/// A comparison of two variants. The twin asks the host's own, so a derived and a written one both work.
#[inline(always)]
pub fn relation<E: Enum, F: Fn(E, E) -> bool + Copy>(
    a: E,
    b: E,
    holds: F,
) -> Call<bool, impl Twin> {
    Call::with(holds(a, b), || {
        Callee::Intrinsic(Receiver::Shared, |stage, args, _| {
            let answer = stage_relation::<E>(stage, args, &crate::twin::conjure::<F>())?;
            if E::IS_BUILT_IN || !asks_again(stage) {
                return Ok(answer.into());
            }
            let is_reversed = unknown(stage, Type::Bool);
            Ok(stage.ir.binary(BinaryOp::Xor, answer, is_reversed).into())
        })
    })
}

fn stage_relation<E: Enum>(
    stage: &mut Stage,
    args: &[Tree],
    holds: &dyn Fn(E, E) -> bool,
) -> Flow<Value> {
    let (a, b) = (stage.scalar(&args[0])?, stage.scalar(&args[1])?);
    let pairs = || {
        E::VARIANTS
            .iter()
            .flat_map(|&x| E::VARIANTS.iter().map(move |&y| (x, y)))
    };
    let ir = &mut stage.ir;
    for op in [CompareOp::Eq, CompareOp::Lt] {
        if pairs().all(|(x, y)| ir.compare(op, tag(x), tag(y)) == Value::bool(holds(x, y))) {
            return Ok(ir.compare(op, a, b));
        }
    }
    let any = pairs()
        .filter(|&(x, y)| holds(x, y))
        .fold(Value::bool(false), |any, (x, y)| {
            let (is_x, is_y) = (
                ir.compare(CompareOp::Eq, a, tag(x)),
                ir.compare(CompareOp::Eq, b, tag(y)),
            );
            let this = ir.and(is_x, is_y);
            ir.or(any, this)
        });
    Ok(any)
}

/// Implements `Data` and the comparisons for an [`Enum`].
#[doc(hidden)]
#[macro_export]
macro_rules! __enum_data {
    ($name:ty $(, $($constants:item)*)?) => {
        const _: () = {
            use $crate::__private::{
                Call, Data, DevicePartialEq, DevicePartialOrd, Enum, Tree, Twin, Type, Value,
                Words, enums,
            };

            // SAFETY: it is one scalar.
            unsafe impl Data for $name {
                const __LEAVES: usize = 1;
                $($($constants)*)?

                fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
                    leaf(<Self as Enum>::TAG).into()
                }

                fn __encode(&self, words: &mut ::std::vec::Vec<u64>) {
                    words.push(enums::encode(*self));
                }

                #[inline(always)]
                fn __decode(words: &mut Words<'_>) -> Self {
                    enums::decode(words.take())
                }
            }

            // The unused lifetime makes the bound a condition, where a plain one would be an error.
            impl DevicePartialEq for $name
            where
                for<'a> Self: PartialEq,
            {
                #[inline(always)]
                fn __device_eq(&self, other: &Self) -> Call<bool, impl Twin> {
                    enums::relation(*self, *other, |a, b| a == b)
                }
            }

            impl DevicePartialOrd for $name
            where
                for<'a> Self: PartialOrd,
            {
                #[inline(always)]
                fn __device_partial_cmp(
                    &self,
                    other: &Self,
                ) -> Call<::std::option::Option<::std::cmp::Ordering>, impl Twin> {
                    enums::order::__device_call(self, other)
                }

                #[inline(always)]
                fn __device_lt(&self, other: &Self) -> Call<bool, impl Twin> {
                    enums::relation(*self, *other, |a, b| a < b)
                }
            }
        };
    };
}

pub use super::compare::order;
pub use crate::__enum_data as data;

macro_rules! enums {
    ($($name:ty: $($variant:ident)*;)*) => {$(
        impl Enum for $name {
            const TAG: Type = Type::I32;
            const VARIANTS: &'static [Self] = &[$(Self::$variant),*];
            const IS_BUILT_IN: bool = true;

            #[inline(always)]
            fn discriminant(self) -> u64 {
                self as u64
            }
        }
    )*};
}

enums! {
    std::cmp::Ordering: Less Equal Greater;
    crate::ApiKind: Cpu Cuda OpenCl Sim;
    crate::DeviceKind: Gpu Accelerator Cpu Custom;
    crate::Executor: Rayon Serial Device;
    FpCategory: Nan Infinite Zero Subnormal Normal;
    std::sync::atomic::Ordering: Relaxed Release Acquire AcqRel SeqCst;
}

__enum_data!(std::cmp::Ordering);
__enum_data!(FpCategory);
__enum_data!(crate::ApiKind);
__enum_data!(crate::DeviceKind);
__enum_data!(crate::Executor);
__enum_data!(std::sync::atomic::Ordering);
