//! Comparisons.
//!
//! A type may override `ne` or `lt` with another meaning, so each container calls the very methods of its
//! parts that std's calls.

#![allow(missing_docs, reason = "each trait mirrors the std trait in its name")]

use super::lookup::HostMethods;
use crate::ir::CompareOp;
use crate::stage::arithmetic::compare;
use crate::stage::{Tree, refuse};
use alpaka_macros::device;
use std::cmp::Ordering::{self, Equal, Greater, Less};

#[device(builtin)]
#[diagnostic::on_unimplemented(
    message = "kernels cannot compare `{Self}` with `{Rhs}`",
    note = "for a struct, write `#[device] impl PartialEq` in place of the derive"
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
    note = "for a struct, write `#[device] impl PartialOrd` in place of the derive"
)]
#[doc(hidden)]
pub trait DevicePartialOrd<Rhs: ?Sized = Self>: PartialOrd<Rhs> + DevicePartialEq<Rhs> {
    const __HOST_METHODS: HostMethods = &[];
    /// Whether its `Ord`, which kernels cannot run, is known to agree with this.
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

/// `Ord::cmp(a, b).is_lt()`.
#[device]
pub(super) fn is_less<T: DevicePartialOrd>(a: &T, b: &T) -> bool {
    check_ord::<T>();
    *a < *b
}

#[device]
#[twin(|_, _, _| if T::__AGREES_WITH_ORD {
    Ok(Tree::unit())
} else {
    refuse(format!(
        "Rust would call the `Ord` of `{}` here, which kernels cannot; use `min_by` or `max_by` with `partial_cmp`",
        std::any::type_name::<T>()
    ))
})]
fn check_ord<T: DevicePartialOrd>() {}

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

primitives!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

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
impl<T: DevicePartialEq, const N: usize> DevicePartialEq for [T; N] {
    fn eq(&self, other: &Self) -> bool {
        !(0..N).any(|index| self[index] != other[index])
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
