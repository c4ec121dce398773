//! Comparisons.
//!
//! A type may override `ne` or `lt` with another meaning, so each container calls the very methods of its
//! parts that std's calls.

#![allow(missing_docs, reason = "each trait mirrors the std trait in its name")]

use super::lookup::HostMethods;
use crate::ir::CompareOp;
use crate::stage::arithmetic::compare;
use alpaka_macros::device;
use std::cmp::Ordering::{self, Equal, Greater, Less};

#[device(builtin)]
#[diagnostic::on_unimplemented(
    message = "kernels cannot compare `{Self}` with `{Rhs}`",
    note = "for a type of your own, derive `PartialEq` beside `Data` or `Element`, or put `#[device]` on its `impl`"
)]
#[doc(hidden)]
pub trait DevicePartialEq<Rhs: ?Sized = Self>: PartialEq<Rhs> {
    const __HOST_METHODS: HostMethods = &[];

    fn eq(&self, other: &Rhs) -> bool;

    #[host_methods(<Self as DevicePartialEq<Rhs>>::__HOST_METHODS)]
    fn ne(&self, other: &Rhs) -> bool {
        !<Self as DevicePartialEq<Rhs>>::eq(self, other)
    }
}

#[device(builtin)]
#[diagnostic::on_unimplemented(
    message = "kernels cannot order `{Self}` and `{Rhs}`",
    note = "for a type of your own, derive `PartialOrd` beside `Data` or `Element`, or put `#[device]` on its `impl`"
)]
#[doc(hidden)]
pub trait DevicePartialOrd<Rhs: ?Sized = Self>: PartialOrd<Rhs> + DevicePartialEq<Rhs> {
    const __HOST_METHODS: HostMethods = &[];
    /// Whether its `Ord` is known to agree with this, so that `partial_cmp` can stand for `cmp`.
    const __AGREES_WITH_ORD: bool = false;

    fn partial_cmp(&self, other: &Rhs) -> Option<Ordering>;

    #[host_methods(<Self as DevicePartialOrd<Rhs>>::__HOST_METHODS)]
    fn lt(&self, other: &Rhs) -> bool {
        matches!(
            <Self as DevicePartialOrd<Rhs>>::partial_cmp(self, other),
            Some(Less)
        )
    }

    #[host_methods(<Self as DevicePartialOrd<Rhs>>::__HOST_METHODS)]
    fn le(&self, other: &Rhs) -> bool {
        matches!(
            <Self as DevicePartialOrd<Rhs>>::partial_cmp(self, other),
            Some(Less | Equal)
        )
    }

    #[host_methods(<Self as DevicePartialOrd<Rhs>>::__HOST_METHODS)]
    fn gt(&self, other: &Rhs) -> bool {
        matches!(
            <Self as DevicePartialOrd<Rhs>>::partial_cmp(self, other),
            Some(Greater)
        )
    }

    #[host_methods(<Self as DevicePartialOrd<Rhs>>::__HOST_METHODS)]
    fn ge(&self, other: &Rhs) -> bool {
        matches!(
            <Self as DevicePartialOrd<Rhs>>::partial_cmp(self, other),
            Some(Greater | Equal)
        )
    }
}

/// `partial_cmp` from `<` and `==`.
#[device]
fn order<T: DevicePartialOrd>(a: &T, b: &T) -> Option<Ordering> {
    if *a < *b {
        Some(Less)
    } else if *b < *a {
        Some(Greater)
    } else {
        (*a == *b).then_some(Equal)
    }
}

macro_rules! primitives {
    ($($primitive:ty)*) => {$(
        #[device(builtin)]
        impl DevicePartialEq for $primitive {
            #[twin(|stage, args, _| compare(stage, CompareOp::Eq, &args[0], &args[1]))]
            fn eq(&self, other: &Self) -> bool {
                *self == *other
            }

            #[twin(|stage, args, _| compare(stage, CompareOp::Ne, &args[0], &args[1]))]
            fn ne(&self, other: &Self) -> bool {
                *self != *other
            }
        }

        #[device(builtin)]
        impl DevicePartialOrd for $primitive {
            const __AGREES_WITH_ORD: bool = true;

            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                order(self, other)
            }

            #[twin(|stage, args, _| compare(stage, CompareOp::Lt, &args[0], &args[1]))]
            fn lt(&self, other: &Self) -> bool {
                self < other
            }

            #[twin(|stage, args, _| compare(stage, CompareOp::Le, &args[0], &args[1]))]
            fn le(&self, other: &Self) -> bool {
                self <= other
            }

            #[twin(|stage, args, _| compare(stage, CompareOp::Lt, &args[1], &args[0]))]
            fn gt(&self, other: &Self) -> bool {
                self > other
            }

            #[twin(|stage, args, _| compare(stage, CompareOp::Le, &args[1], &args[0]))]
            fn ge(&self, other: &Self) -> bool {
                self >= other
            }
        }
    )*};
}

primitives!(bool char i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);

#[device(builtin)]
impl<'b, A: DevicePartialEq<B> + ?Sized, B: ?Sized> DevicePartialEq<&'b B> for &A {
    fn eq(&self, other: &&'b B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&'b B) -> bool {
        **self != **other
    }
}

#[device(builtin)]
impl<'b, A: DevicePartialOrd<B> + ?Sized, B: ?Sized> DevicePartialOrd<&'b B> for &A {
    const __AGREES_WITH_ORD: bool = <A as DevicePartialOrd<B>>::__AGREES_WITH_ORD;

    fn partial_cmp(&self, other: &&'b B) -> Option<Ordering> {
        <A as DevicePartialOrd<B>>::partial_cmp(*self, *other)
    }

    fn lt(&self, other: &&'b B) -> bool {
        **self < **other
    }

    fn le(&self, other: &&'b B) -> bool {
        **self <= **other
    }

    fn gt(&self, other: &&'b B) -> bool {
        **self > **other
    }

    fn ge(&self, other: &&'b B) -> bool {
        **self >= **other
    }
}

#[device(builtin)]
impl<'b, A: DevicePartialEq<B> + ?Sized, B: ?Sized> DevicePartialEq<&'b mut B> for &mut A {
    fn eq(&self, other: &&'b mut B) -> bool {
        **self == **other
    }

    fn ne(&self, other: &&'b mut B) -> bool {
        **self != **other
    }
}

#[device]
fn are_equal<T: DevicePartialEq>(a: &[T], b: &[T]) -> bool {
    a.len() == b.len() && !a.iter().zip(b).any(|(a, b)| *a != *b)
}

macro_rules! sequences {
    ($([$($generics:tt)*] $left:ty, $right:ty;)*) => {$(
        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<T: DevicePartialEq, $($generics)*> DevicePartialEq<$right> for $left {
            fn eq(&self, other: &$right) -> bool {
                are_equal(self, other)
            }
        }
    )*};
}

sequences! {
    [] [T], [T];
    [const N: usize] [T; N], [T; N];
    [const N: usize] [T], [T; N];
    [const N: usize] [T; N], [T];
    [const N: usize] &[T], [T; N];
    [const N: usize] [T; N], &[T];
}

#[device(builtin)]
impl<T: DevicePartialOrd> DevicePartialOrd for [T] {
    const __AGREES_WITH_ORD: bool = T::__AGREES_WITH_ORD;

    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.iter().partial_cmp(other)
    }
}

#[device(builtin)]
impl<T: DevicePartialOrd, const N: usize> DevicePartialOrd for [T; N] {
    const __AGREES_WITH_ORD: bool = T::__AGREES_WITH_ORD;

    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.iter().partial_cmp(other)
    }
}

#[device(builtin)]
impl DevicePartialEq for () {
    fn eq(&self, _other: &Self) -> bool {
        true
    }
}

#[device(builtin)]
impl<T: DevicePartialEq, E: DevicePartialEq> DevicePartialEq for Result<T, E> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Ok(a), Ok(b)) => *a == *b,
            (Err(a), Err(b)) => *a == *b,
            _ => false,
        }
    }
}

#[device(builtin)]
impl<T: DevicePartialOrd> DevicePartialOrd for Option<T> {
    const __AGREES_WITH_ORD: bool = T::__AGREES_WITH_ORD;

    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Some(a), Some(b)) => <T as DevicePartialOrd>::partial_cmp(a, b),
            _ => self.is_some().partial_cmp(&other.is_some()),
        }
    }
}

#[device(builtin)]
impl<T: DevicePartialEq> DevicePartialEq for Option<T> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Some(a), Some(b)) => *a == *b,
            (None, None) => true,
            _ => false,
        }
    }
}

// In `<` and its kin, the first parts are ordered by `partial_cmp`, and the last by that operator.
macro_rules! tuples {
    ($(($($part:ident $position:tt)*; $last:ident $end:tt))*) => {$(
        #[device(builtin)]
        impl<$($part: DevicePartialEq,)* $last: DevicePartialEq> DevicePartialEq for ($($part,)* $last) {
            fn eq(&self, other: &Self) -> bool {
                $(self.$position == other.$position &&)* self.$end == other.$end
            }

            fn ne(&self, other: &Self) -> bool {
                $(self.$position != other.$position ||)* self.$end != other.$end
            }
        }

        #[device(builtin)]
        impl<$($part: DevicePartialOrd,)* $last: DevicePartialOrd> FirstParts for ($($part,)* $last) {
            fn first_parts_cmp(&self, other: &Self) -> Option<Ordering> {
                $(match <$part as DevicePartialOrd>::partial_cmp(&self.$position, &other.$position) {
                    Some(Equal) => {}
                    decided => return decided,
                })*
                Some(Equal)
            }
        }

        #[device(builtin)]
        impl<$($part: DevicePartialOrd,)* $last: DevicePartialOrd> DevicePartialOrd for ($($part,)* $last) {
            const __AGREES_WITH_ORD: bool = $($part::__AGREES_WITH_ORD &&)* $last::__AGREES_WITH_ORD;

            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                match self.first_parts_cmp(other) {
                    Some(Equal) => <$last as DevicePartialOrd>::partial_cmp(&self.$end, &other.$end),
                    decided => decided,
                }
            }

            fn lt(&self, other: &Self) -> bool {
                match self.first_parts_cmp(other) {
                    Some(Equal) => self.$end < other.$end,
                    decided => matches!(decided, Some(Less)),
                }
            }

            fn le(&self, other: &Self) -> bool {
                match self.first_parts_cmp(other) {
                    Some(Equal) => self.$end <= other.$end,
                    decided => matches!(decided, Some(Less)),
                }
            }

            fn gt(&self, other: &Self) -> bool {
                match self.first_parts_cmp(other) {
                    Some(Equal) => self.$end > other.$end,
                    decided => matches!(decided, Some(Greater)),
                }
            }

            fn ge(&self, other: &Self) -> bool {
                match self.first_parts_cmp(other) {
                    Some(Equal) => self.$end >= other.$end,
                    decided => matches!(decided, Some(Greater)),
                }
            }
        }
    )*};
}

#[device(builtin)]
trait FirstParts {
    /// The order of two tuples by all their parts but the last.
    fn first_parts_cmp(&self, other: &Self) -> Option<Ordering>;
}

tuples! {
    (A 0; B 1)
    (A 0 B 1; C 2)
    (A 0 B 1 C 2; D 3)
}
