//! The free functions of std that kernels have.

#![allow(missing_docs, reason = "the functions mirror std's")]

use super::convert::DeviceDefault;
pub use super::iter::free as iter;
use super::order::DeviceOrd;
use crate::ir::Value;
use crate::stage::{Flow, Stage, Tree, mismatch};
use alpaka_macros::device;
use std::mem::MaybeUninit;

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
pub fn take<T: DeviceDefault>(place: &mut T) -> T {
    replace(place, T::default())
}

pub(super) fn stage_exchange(stage: &mut Stage, args: &[Tree]) -> Flow<Tree> {
    let (Tree::Ref(a), Tree::Ref(b)) = (&args[0], &args[1]) else {
        return mismatch();
    };
    let (first, second) = (stage.read(a)?, stage.read(b)?);
    stage.assign(a, &second)?;
    stage.assign(b, &first).map(|()| Tree::unit())
}

#[device]
#[twin(|stage, args, _| stage_exchange(stage, args))]
fn exchange<T>(a: &mut T, b: &mut T) {
    std::mem::swap(a, b);
}

#[device]
#[twin(|stage, args, _| {
    let item = stage.bind(args[0].clone(), true)?;
    let items = (0..N).map(|index| stage.invoke(item.clone(), vec![Value::index(index).into()]));
    Ok(Tree::Array(items.collect::<Flow<_>>()?))
})]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(item: F) -> [T; N] {
    let mut item = item;
    // std's own is not always inlined, and inside a math function would then lose its target features.
    let mut array = [const { MaybeUninit::uninit() }; N];
    for (index, slot) in array.iter_mut().enumerate() {
        slot.write(item(index));
    }
    // SAFETY: every item was written.
    unsafe { array.as_ptr().cast::<[T; N]>().read() }
}

#[device]
pub fn min<T: DeviceOrd>(a: T, b: T) -> T {
    a.min(b)
}

#[device]
pub fn max<T: DeviceOrd>(a: T, b: T) -> T {
    a.max(b)
}

#[device]
pub fn size_of<T>() -> usize {
    const { std::mem::size_of::<T>() }
}

/// Compiles only if a path that is spelled like one of std's functions is that function.
pub fn same_function<F>(_users: F, _std: F) {}
