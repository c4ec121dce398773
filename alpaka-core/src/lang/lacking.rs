//! Methods of std that kernels lack. They exist so that a call gets one message that helps.
//!
//! The macro has a general message for a missing method, but rustc does not use it for a type with a
//! lifetime or an open parameter, as most of these are.

#![allow(missing_docs, reason = "none of it can be called")]

use super::lookup::Derived;
use crate::twin::{Call, Callee, Twin};

pub enum Absent {}

impl Twin for Absent {
    fn callee() -> Callee {
        unreachable!("no type has the bound")
    }
}

#[diagnostic::on_unimplemented(
    message = "kernels do not have this iterator method",
    label = "write a `for` loop with this in its body",
    note = "they have `rev`, `step_by`, `enumerate`, `zip`, `take`, `skip` and `copied`; after those `map`; and last one such as `fold`, `sum`, `find` or `min_by`"
)]
pub trait HasAdaptor {}

#[diagnostic::on_unimplemented(
    message = "in a kernel, this adaptor cannot follow `map`",
    label = "put it before the `map`"
)]
pub trait FollowsMap {}

#[diagnostic::on_unimplemented(
    message = "kernels cannot allocate",
    label = "use an array, shared memory, or a buffer from the host"
)]
pub trait Allocates {}

#[diagnostic::on_unimplemented(
    message = "a kernel can only call functions that are marked `#[device]`",
    label = "this one is not",
    note = "std's `swap`, `replace`, `size_of`, `min`, `max` and `from_fn` need their module, as in `mem::swap`",
    note = "for the constructor of a tuple struct, derive `Data` or `Element`"
)]
pub trait DeviceFunction {}

#[diagnostic::on_unimplemented(
    message = "Rust would call this method of `Ord` on `{Self}`, and kernels do not have it",
    label = "compare with `<`; or give a device method of your own another name, or `self` by value"
)]
pub trait HasOrdMethods {}

/// What a call falls back to when the function's name has no struct beside it.
pub struct NoDeviceFunction;

pub trait Unmarked {
    fn __device_call() {}
}

impl<F: DeviceFunction> Unmarked for F {}

macro_rules! lacking {
    ($($name:ident needs $bound:ident for $([$($generics:tt)*] $ty:ty),* { $($method:ident($($params:tt)*))* })*) => {
        $(
            pub trait $name: Sized {$(
                fn $method<R>($($params)*) -> Call<R, Absent>
                where
                    Self: $bound,
                {
                    unreachable!("no type has the bound")
                }
            )*}

            $(impl<$($generics)*> $name for $ty {})*
        )*

        pub mod methods {
            pub use super::{Unmarked as _, $($name as _),*};
        }
    };
}

lacking! {
    OtherAdaptors needs HasAdaptor for [I: Iterator] I {
        __device_chain(self, _: impl Sized) __device_cloned(self) __device_collect(self) __device_cycle(self)
        __device_filter(self, _: impl Sized) __device_filter_map(self, _: impl Sized)
        __device_find_map(self, _: impl Sized) __device_flat_map(self, _: impl Sized) __device_flatten(self)
        __device_inspect(self, _: impl Sized) __device_next(self) __device_nth(self, _: usize)
        __device_peekable(self) __device_scan(self, _: impl Sized, _: impl Sized)
        __device_skip_while(self, _: impl Sized) __device_take_while(self, _: impl Sized)
    }
    AdaptorsAfterMap needs FollowsMap for [I, F] std::iter::Map<I, F> {
        __device_copied(self) __device_enumerate(self) __device_rev(self) __device_skip(self, _: usize)
        __device_step_by(self, _: usize) __device_take(self, _: usize) __device_zip(self, _: impl Sized)
    }
    OrdMethods needs HasOrdMethods for [T: Ord + Derived] T {
        __device_min(self, _: impl Sized) __device_max(self, _: impl Sized)
        __device_clamp(self, _: impl Sized, _: impl Sized)
    }
    Collections needs Allocates for [T] Vec<T>, [] String, [K, V] std::collections::HashMap<K, V> {
        __device_new() __device_with_capacity(_: usize)
    }
    Pointers needs Allocates for [T] Box<T>, [T] std::rc::Rc<T>, [T] std::sync::Arc<T> {
        __device_new(_: impl Sized)
    }
    Copies needs Allocates for [T, const N: usize] [T; N], [T] &[T] {
        __device_to_vec(self)
    }
}
