//! Methods of std that kernels lack. They exist so that a call gets one message that helps.
//!
//! The macro has a general message for a missing method, but that cannot say what to write instead.

#![allow(missing_docs, reason = "none of it can be called")]

use super::{Atomic, AtomicView, Literal};
use crate::twin::{Call, Callee, Twin};

pub enum Absent {}

impl Twin for Absent {
    fn callee() -> Callee {
        unreachable!("no type has the bound")
    }
}

#[diagnostic::on_unimplemented(
    message = "kernels cannot allocate",
    label = "use an array, shared memory, or a buffer from the host"
)]
pub trait Allocates {}

#[diagnostic::on_unimplemented(
    message = "a kernel can only call functions that are marked `#[device]`",
    label = "this one is not",
    note = "of std's functions, kernels have a few in `array`, `cmp`, `iter` and `mem`",
    note = "for the constructor of a tuple struct, derive `Data` or `Element`"
)]
pub trait DeviceFunction {}

#[diagnostic::on_unimplemented(
    message = "an atomic element cannot be assigned",
    label = "write `view[i].fetch_add(value, Relaxed)` for `+=`, or another `fetch_` method, or `store`"
)]
pub trait Assignable {}

#[diagnostic::on_unimplemented(
    message = "an atomic element is no number",
    label = "read it with `.load(Relaxed)`"
)]
pub trait Readable {}

#[diagnostic::on_unimplemented(message = "`{Self}` is a number, and cannot be indexed")]
pub trait Indexable {}

impl<T, S> Atomic<T, S> {
    #[doc(hidden)]
    pub fn __load(&self) -> T
    where
        Self: Readable,
    {
        unreachable!("no type has the bound")
    }
}

impl<T, const D: usize> AtomicView<T, D> {
    #[doc(hidden)]
    #[allow(
        clippy::mut_from_ref,
        reason = "the mistake is the same for a view that is not `mut`"
    )]
    pub fn __at_mut<I>(&self, _: I) -> &mut T
    where
        Self: Assignable,
    {
        unreachable!("no type has the bound")
    }
}

pub trait Numbers {
    fn __at<I>(&self, _: I) -> &Self
    where
        Self: Indexable,
    {
        self
    }

    fn __at_mut<I>(&mut self, _: I) -> &mut Self
    where
        Self: Indexable,
    {
        self
    }
}

impl<T: Literal> Numbers for T {}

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
            pub use super::{Numbers as _, Unmarked as _, $($name as _),*};
        }
    };
}

lacking! {
    Collectors needs Allocates for [I: Iterator] I {
        __device_collect(self) __device_unzip(self) __device_partition(self, _: impl Sized)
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
