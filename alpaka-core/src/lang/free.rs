//! The free functions of std that kernels have, and the error for those that they lack.

#![allow(missing_docs, reason = "the functions mirror std's")]

use super::Int;
use crate::stage::{Tree, mismatch};
use crate::twin::Call;
use alpaka_macros::device;
use std::marker::PhantomData;

#[device]
pub fn swap<T>(a: &mut T, b: &mut T) {
    exchange(a, b);
}

#[device]
pub fn replace<T>(place: &mut T, mut value: T) -> T {
    exchange(place, &mut value);
    value
}

#[device]
#[twin(|stage, args, _| {
    let (Tree::Ref(a), Tree::Ref(b)) = (&args[0], &args[1]) else { return mismatch() };
    let (first, second) = (stage.read(a)?, stage.read(b)?);
    stage.assign(a, &second)?;
    stage.assign(b, &first).map(|()| Tree::unit())
})]
fn exchange<T>(a: &mut T, b: &mut T) {
    std::mem::swap(a, b);
}

#[device]
pub fn min<T: Int>(a: T, b: T) -> T {
    a.min(b)
}

#[device]
pub fn max<T: Int>(a: T, b: T) -> T {
    a.max(b)
}

#[device]
pub fn size_of<T>() -> usize {
    const { std::mem::size_of::<T>() }
}

/// Compiles only if a path that is spelled like one of std's functions is that function.
pub fn same_function<F>(_users: F, _std: F) {}

/// What a call falls back to when the function's name has no struct beside it.
pub struct NoDeviceFunction<F = Missing>(PhantomData<F>);

pub struct Missing;

#[diagnostic::on_unimplemented(
    message = "a kernel can only call functions that are marked `#[device]`",
    label = "this one is not"
)]
pub trait DeviceFunction {}

impl<F: DeviceFunction> NoDeviceFunction<F> {
    pub fn __device_call() -> Call<(), ()> {
        unreachable!("no type has the bound")
    }
}

/// No type has it. It exists for its message.
#[diagnostic::on_unimplemented(
    message = "kernels cannot allocate",
    label = "use an array, shared memory, or a buffer from the host"
)]
pub trait Allocates {}

#[device(builtin)]
pub trait NewCollection: Sized {
    fn new() -> Self
    where
        Self: Allocates,
    {
        unreachable!()
    }

    fn with_capacity(_capacity: usize) -> Self
    where
        Self: Allocates,
    {
        unreachable!()
    }
}

impl<T> NewCollection for Vec<T> {}
impl<K, V> NewCollection for std::collections::HashMap<K, V> {}
impl NewCollection for String {}

#[device(builtin)]
pub trait NewBox<T>: Sized {
    fn new(_value: T) -> Self
    where
        Self: Allocates,
    {
        unreachable!()
    }
}

impl<T> NewBox<T> for Box<T> {}
