//! `Ord`, and the methods of `Ordering`.
//!
//! A kernel runs `partial_cmp` in place of `cmp`, for a type in which the two are known to agree.

#![allow(missing_docs, reason = "the methods mirror std's")]

use super::compare::DevicePartialOrd;
use crate::stage::{Tree, refuse};
use alpaka_macros::device;
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// `Ord::cmp(a, b).is_lt()`.
#[device]
pub(super) fn is_less<T: DevicePartialOrd + ?Sized>(a: &T, b: &T) -> bool {
    check_ord::<T>();
    *a < *b
}

#[device]
#[twin(|_, _, _| if T::__AGREES_WITH_ORD {
    Ok(Tree::unit())
} else {
    refuse(format!(
        "Rust would call the `Ord` of `{}` here, which kernels cannot; derive `PartialOrd` and `Ord` beside `Data` or `Element`, or put `#[device]` on both `impl`s",
        std::any::type_name::<T>()
    ))
})]
fn check_ord<T: DevicePartialOrd + ?Sized>() {}

/// `#[device] impl Ord` gives a type an inherent constant, which hides this one.
pub trait HasNoDeviceOrd {
    const __HAS_DEVICE_ORD: bool = false;
}

impl<T: ?Sized> HasNoDeviceOrd for T {}

#[device(builtin)]
pub trait Cmp: Ord + DevicePartialOrd {
    fn cmp(&self, other: &Self) -> Ordering {
        check_ord::<Self>();
        <Self as DevicePartialOrd>::partial_cmp(self, other).unwrap_or(Equal)
    }
}

#[device(builtin)]
impl<T: Ord + DevicePartialOrd + ?Sized> Cmp for T {}

/// A type whose `min`, `max` and `clamp` are those of `Ord`. The numbers have their own.
pub trait Ordered {}

macro_rules! ordered {
    ($([$($generics:tt)*] $ty:ty),*) => {$(impl<$($generics)*> Ordered for $ty {})*};
}

ordered! {
    [] bool, [] char, [] Ordering, [T: super::Scalar] &T, [T] Option<T>, [T, const N: usize] [T; N],
    [T] std::cmp::Reverse<T>, [T] std::num::Wrapping<T>,
    [A, B] (A, B), [A, B, C] (A, B, C), [A, B, C, D] (A, B, C, D)
}

macro_rules! ord_methods {
    ($($(#[$doc:meta])* $name:ident for $($bound:ident)?;)*) => {$(
        $(#[$doc])*
        #[device(builtin)]
        pub trait $name: Ord + DevicePartialOrd + Sized {
            fn min(self, other: Self) -> Self {
                if is_less(&other, &self) { other } else { self }
            }

            fn max(self, other: Self) -> Self {
                if is_less(&other, &self) { self } else { other }
            }

            #[track_caller]
            fn clamp(self, min: Self, max: Self) -> Self {
                assert!(!is_less(&max, &min), "`clamp` needs min <= max");
                if self < min { min } else if self > max { max } else { self }
            }
        }

        #[device(builtin)]
        impl<T: Ord + DevicePartialOrd $(+ $bound)?> $name for T {}
    )*};
}

ord_methods! {
    /// For concrete types.
    OrdMethods for Ordered;
    /// For a type parameter with the bound `Ord`. No body imports it.
    DeviceOrd for;
}

#[device(extension = OrderingMethods)]
impl Ordering {
    fn is_eq(self) -> bool {
        self == Equal
    }

    fn is_ne(self) -> bool {
        self != Equal
    }

    fn is_lt(self) -> bool {
        self == Less
    }

    fn is_gt(self) -> bool {
        self == Greater
    }

    fn is_le(self) -> bool {
        self != Greater
    }

    fn is_ge(self) -> bool {
        self != Less
    }

    fn reverse(self) -> Ordering {
        match self {
            Less => Greater,
            Equal => Equal,
            Greater => Less,
        }
    }

    fn then(self, other: Ordering) -> Ordering {
        if self == Equal { other } else { self }
    }

    fn then_with(self, other: impl FnOnce() -> Ordering) -> Ordering {
        if self == Equal { other() } else { self }
    }
}
