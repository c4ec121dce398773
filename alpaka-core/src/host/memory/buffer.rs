//! Buffers.

use super::shape::Shape;
use crate::MemoryKind;
use crate::fork::ParentOwned;
use crate::host::schedule::Storage;
use crate::host::{Any, Device};
use std::marker::PhantomData;
use std::sync::Arc;

/// An array of `D` dimensions in a device's memory, with the last index fastest.
///
/// A [`Queue`](crate::host::Queue) makes it, and any queue may use it: work that conflicts waits for
/// the work before it. Dropping it does not wait, since queued work keeps the memory alive.
pub struct Buffer<T, const D: usize = 1, A = Any> {
    pub(super) owner: ParentOwned<Owner>,
    pub(super) shape: Shape<D>,
    marker: PhantomData<fn() -> (T, A)>,
}

/// Gives the memory back when the user is done with it.
pub(super) struct Owner(pub Arc<Storage>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

impl<T, const D: usize, A> Buffer<T, D, A> {
    pub(super) fn new(owner: Owner, shape: Shape<D>) -> Self {
        Self {
            owner: ParentOwned::new(owner),
            shape,
            marker: PhantomData,
        }
    }

    /// The device whose queue made it.
    pub fn device(&self) -> Device<A> {
        Device::of(
            self.owner
                .0
                .device
                .as_ref()
                .expect("only a slice has no device"),
        )
    }

    /// Where it lies.
    pub fn kind(&self) -> MemoryKind {
        self.owner.0.options.kind
    }

    /// The same buffer, with its back end no longer in the type.
    pub fn into_any(self) -> Buffer<T, D> {
        self.__retyped()
    }

    #[doc(hidden)]
    pub fn __retyped<B>(self) -> Buffer<T, D, B> {
        Buffer {
            owner: self.owner,
            shape: self.shape,
            marker: PhantomData,
        }
    }
}
