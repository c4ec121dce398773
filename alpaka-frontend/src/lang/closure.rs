//! Closures that are made on the host and run in a kernel.

use super::{Data, Words};
use crate::ir::{Type, Value};
use crate::stage::Tree;
use crate::twin::{Call, Twin, conjure};
use std::marker::PhantomData;

/// What a kernel's `impl Fn(A..) -> R` parameter takes: the result of `device_closure!`.
///
/// It is [`Data`], so another such closure can capture it. There, `function.call((a, b))` calls it.
///
/// It is sealed: no other crate can implement it.
#[diagnostic::on_unimplemented(
    message = "a kernel's `impl Fn` parameter takes a closure from `device_closure!`",
    label = "write `device_closure!(|x| ...)`"
)]
pub trait HostClosure<Args, R>: Data + sealed::Signature<Args, R> {
    /// Calls it. The tree of `self` is that of the captured values, which the body's twin takes first.
    #[doc(hidden)]
    fn __device_call(self, args: Args) -> Call<R, impl Twin>;
}

/// By signature, since another crate could otherwise give a closure one with a type of its own.
mod sealed {
    pub trait Signature<Args, R> {}
}

/// What a closure captured, with the type of its body.
pub struct Captures<C, F>(C, PhantomData<fn() -> F>);

impl<C: Copy, F> Clone for Captures<C, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: Copy, F> Copy for Captures<C, F> {}

/// Pairs the captured values with a body that takes them as its first parameter.
pub fn host_closure<C: Data, Args, R, W, F: Fn(C, Args) -> Call<R, W> + Copy>(
    captures: C,
    _body: F,
) -> Captures<C, F> {
    const {
        assert!(
            size_of::<F>() == 0,
            "a device closure can capture only by the names in its body"
        )
    };
    Captures(captures, PhantomData)
}

impl<C, Args, R, W, F: Fn(C, Args) -> Call<R, W>> sealed::Signature<Args, R> for Captures<C, F> {}

impl<C: Data, Args, R, W: Twin, F: Fn(C, Args) -> Call<R, W> + Copy + 'static> HostClosure<Args, R>
    for Captures<C, F>
{
    #[inline(always)]
    fn __device_call(self, args: Args) -> Call<R, impl Twin> {
        conjure::<F>()(self.0, args)
    }
}

// SAFETY: it is its captured values, and nothing else.
unsafe impl<C: Data, F: 'static> Data for Captures<C, F> {
    const __LEAVES: usize = C::__LEAVES;
    const __CLONE_IS_COPY: bool = true;

    fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
        C::__build(leaf)
    }

    fn __encode(&self, words: &mut Vec<u64>) {
        self.0.__encode(words);
    }

    #[inline(always)]
    fn __decode(words: &mut Words<'_>) -> Self {
        Self(C::__decode(words), PhantomData)
    }
}
