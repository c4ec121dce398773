//! What the derives need for enums. [`crate::stage::enums`] tells how a kernel holds them.

use super::unknown::{ask_host, asks_again, unknown};
use crate::ir::{BinaryOp, Builder, CompareOp, Type, Value};
use crate::stage::enums::{TAG, Variant, Variants};
use crate::stage::{Flow, Kind, Layout, Stage, Tag, Tree};
use crate::twin::{Call, Callee, Receiver, Twin, conjure};
use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::num::FpCategory;

/// What the derives implement for an enum without fields. `Data` and the comparisons follow from it.
#[doc(hidden)]
pub trait Enum: Copy + 'static {
    /// The type of the discriminant.
    const TAG: Type;
    /// The names and the discriminants of the variants.
    const NAMES: Variants;
    /// Every variant.
    const VARIANTS: &'static [Self];
    /// Whether its comparisons are known to give the same answer each time.
    const IS_BUILT_IN: bool = false;
    /// Whether `Clone` is derived.
    const DERIVES_CLONE: bool = Self::IS_BUILT_IN;
    /// Whether both `PartialOrd` and `Ord` are.
    const DERIVES_ORDER: bool = Self::IS_BUILT_IN;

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

/// The layout of an enum with a `repr`, and without fields.
pub fn layout<E: Enum>() -> Layout {
    layout_with::<E>(E::NAMES, E::TAG, size_of::<E>(), Vec::new())
}

/// The layout of `E`, whose tag is read as `ty` and written as so many `bytes`.
pub fn layout_with<E>(
    variants: Variants,
    ty: Type,
    bytes: usize,
    fields: Vec<(&'static str, usize, Layout)>,
) -> Layout {
    let tag = (
        TAG,
        0,
        Layout::Tag(Tag {
            ty,
            bytes,
            variants,
        }),
    );
    Layout::of::<E>(Kind::Enum(variants), [vec![tag], fields].concat())
}

/// The offset of `field` in `whole`, and its size.
///
/// # Safety
///
/// It is a part of that.
pub const unsafe fn place_in<E, F>(whole: &E, field: &F) -> (usize, usize) {
    // SAFETY: the caller's promise.
    (
        unsafe { std::ptr::from_ref(field).byte_offset_from_unsigned(whole) },
        size_of::<F>(),
    )
}

/// The bytes before the fields of `E`, which have these offsets and sizes. They hold the tag, and then zeros or padding.
///
/// Without a `repr`, rustc is free to put the tag elsewhere. So `samples` has a value of each variant, and the compiler
/// fails if the first byte of one is not its position.
///
/// # Safety
///
/// It is called only in a constant.
pub const unsafe fn tag_bytes<E>(samples: &[E], fields: &[(usize, usize)]) -> usize {
    let (mut bytes, mut position) = (align_of::<E>(), 0);
    while position < fields.len() {
        let (offset, size) = fields[position];
        assert!(
            offset > 0 || size == 0,
            "in a buffer, this enum needs a tag of its own; add `#[repr(u8)]`"
        );
        while size > 0 && bytes > offset {
            bytes /= 2;
        }
        position += 1;
    }
    position = 0;
    while position < samples.len() {
        // SAFETY: the compiler refuses to read a byte that is not set.
        let first = unsafe { std::ptr::from_ref(&samples[position]).cast::<u8>().read() };
        assert!(
            first as usize == position,
            "in a buffer, an enum with fields has at most 256 variants, and no discriminants of its own"
        );
        position += 1;
    }
    bytes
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
            stage_relation::<E>(stage, args, &conjure::<F>()).map(Tree::from)
        })
    })
}

/// The same for `partial_cmp`.
#[inline(always)]
pub fn order<E: Enum, F: Fn(E, E) -> Option<Ordering> + Copy>(
    a: E,
    b: E,
    compare: F,
) -> Call<Option<Ordering>, impl Twin> {
    Call::with(compare(a, b), || {
        Callee::Intrinsic(Receiver::Shared, |stage, args, _| {
            let mut is =
                |wanted| stage_relation::<E>(stage, args, &|x, y| conjure::<F>()(x, y) == wanted);
            let (is_none, is_less, is_equal) = (is(None)?, is(Some(Less))?, is(Some(Equal))?);
            let order = stage.ir.select(is_equal, tag(Equal), tag(Greater));
            let order = stage.ir.select(is_less, tag(Less), order);
            let order = Tree::enumeration(Ordering::NAMES, order, Vec::new());
            Ok(Tree::option(stage.ir.not(is_none), order))
        })
    })
}

fn stage_relation<E: Enum>(
    stage: &mut Stage,
    args: &[Tree],
    holds: &dyn Fn(E, E) -> bool,
) -> Flow<Value> {
    let (a, b) = (stage.scalar(&args[0])?, stage.scalar(&args[1])?);
    let answer = ask_host::<E, _>("a comparison", || tabulate(&mut stage.ir, a, b, holds))?;
    if E::IS_BUILT_IN || !asks_again(stage) {
        return Ok(answer);
    }
    let is_reversed = unknown(stage, Type::Bool);
    Ok(stage.ir.binary(BinaryOp::Xor, answer, is_reversed))
}

/// `holds(a, b)`: one comparison of the discriminants if that will do, and else a test for each pair.
fn tabulate<E: Enum>(ir: &mut Builder, a: Value, b: Value, holds: &dyn Fn(E, E) -> bool) -> Value {
    let pairs = || {
        E::VARIANTS
            .iter()
            .flat_map(|&x| E::VARIANTS.iter().map(move |&y| (x, y)))
    };
    for op in [CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le] {
        if pairs().all(|(x, y)| ir.compare(op, tag(x), tag(y)) == Value::bool(holds(x, y))) {
            return ir.compare(op, a, b);
        }
        if pairs().all(|(x, y)| ir.compare(op, tag(y), tag(x)) == Value::bool(holds(x, y))) {
            return ir.compare(op, b, a);
        }
    }
    pairs()
        .filter(|&(x, y)| holds(x, y))
        .fold(Value::bool(false), |any, (x, y)| {
            let (is_x, is_y) = (
                ir.compare(CompareOp::Eq, a, tag(x)),
                ir.compare(CompareOp::Eq, b, tag(y)),
            );
            let this = ir.and(is_x, is_y);
            ir.or(any, this)
        })
}

/// Implements `Data` and the comparisons for an [`Enum`].
#[doc(hidden)]
#[macro_export]
macro_rules! __enum_data {
    ($name:ty) => {
        $crate::__enum_data!($name, [], [], []);
    };
    ($name:ty, [$($of_data:item)?], [$($of_equality:item)?], [$($of_order:item)?]) => {
        const _: () = {
            use $crate::__private::{
                Call, Data, DevicePartialEq, DevicePartialOrd, Enum, Tree, Twin, Type, Value,
                Words, enums,
            };

            // SAFETY: it is one scalar.
            unsafe impl Data for $name {
                const __LEAVES: usize = 1;
                const __CLONE_IS_COPY: bool = <Self as Enum>::DERIVES_CLONE;
                $($of_data)?

                fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
                    Tree::enumeration(<Self as Enum>::NAMES, leaf(<Self as Enum>::TAG), ::std::vec::Vec::new())
                }

                fn __encode(&self, words: &mut ::std::vec::Vec<u64>) {
                    words.push(enums::encode(*self));
                }

                #[inline(always)]
                fn __decode(words: &mut Words<'_>) -> Self {
                    enums::decode(words.take())
                }
            }

            impl $crate::__private::tables::Entry for $name {
                fn entry(value: ::core::option::Option<&Self>) -> Tree {
                    $crate::__private::tables::data_entry(value)
                }
            }

            // The unused lifetime makes the bound a condition, where a plain one would be an error.
            impl DevicePartialEq for $name
            where
                for<'a> Self: PartialEq,
            {
                $($of_equality)?

                #[inline(always)]
                fn __device_eq(&self, other: &Self) -> Call<bool, impl Twin> {
                    enums::relation(*self, *other, |a, b| a == b).named(|| ("eq", <Self as DevicePartialEq>::__HOST_METHODS))
                }

                #[inline(always)]
                fn __device_ne(&self, other: &Self) -> Call<bool, impl Twin> {
                    enums::relation(*self, *other, |a, b| a != b).named(|| ("ne", <Self as DevicePartialEq>::__HOST_METHODS))
                }
            }

            impl DevicePartialOrd for $name
            where
                for<'a> Self: PartialOrd,
            {
                const __AGREES_WITH_ORD: bool = <Self as Enum>::DERIVES_ORDER;
                $($of_order)?

                #[inline(always)]
                fn __device_partial_cmp(
                    &self,
                    other: &Self,
                ) -> Call<::std::option::Option<::std::cmp::Ordering>, impl Twin> {
                    enums::order(*self, *other, |a, b| PartialOrd::partial_cmp(&a, &b)).named(|| ("partial_cmp", <Self as DevicePartialOrd>::__HOST_METHODS))
                }

                #[inline(always)]
                fn __device_lt(&self, other: &Self) -> Call<bool, impl Twin> {
                    enums::relation(*self, *other, |a, b| a < b).named(|| ("lt", <Self as DevicePartialOrd>::__HOST_METHODS))
                }

                #[inline(always)]
                fn __device_le(&self, other: &Self) -> Call<bool, impl Twin> {
                    enums::relation(*self, *other, |a, b| a <= b).named(|| ("le", <Self as DevicePartialOrd>::__HOST_METHODS))
                }

                #[inline(always)]
                fn __device_gt(&self, other: &Self) -> Call<bool, impl Twin> {
                    enums::relation(*self, *other, |a, b| a > b).named(|| ("gt", <Self as DevicePartialOrd>::__HOST_METHODS))
                }

                #[inline(always)]
                fn __device_ge(&self, other: &Self) -> Call<bool, impl Twin> {
                    enums::relation(*self, *other, |a, b| a >= b).named(|| ("ge", <Self as DevicePartialOrd>::__HOST_METHODS))
                }
            }
        };
    };
}

pub use crate::__enum_data as data;

macro_rules! enums {
    ($($name:ty: $($variant:ident)*;)*) => {$(
        impl Enum for $name {
            const TAG: Type = Type::I32;
            const NAMES: Variants = &[$(Variant::new(stringify!($variant), Type::I32, Self::$variant as u64, &[])),*];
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
    crate::ApiKind: Cpu Cuda OpenCl Vulkan Sim;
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
