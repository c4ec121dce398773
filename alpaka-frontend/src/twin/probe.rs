//! Questions about a type that may have either answer.
//!
//! Each has two traits with one method. The macro calls it on a reference, where lookup comes to the first trait
//! if the type has its bound, and otherwise goes on to the second.

#![allow(missing_docs, reason = "only the macros' output names these")]

use super::{Call, Callee, Hole, Link, conjure, never};
use crate::lang::subscripts::{DeviceIndex, DeviceIndexMut, Own};
use crate::lang::tables::Entry;
use crate::lang::{Constant, Data, zeros};
use crate::native::Slot;
use crate::stage::Tree;

/// Gives a tree for a value, if its type has one.
pub struct Probe<'a, T>(pub &'a T);

pub trait IsConstant {
    fn __probe(&self) -> Option<Tree>;
}

impl<T: Data> IsConstant for Probe<'_, T> {
    fn __probe(&self) -> Option<Tree> {
        Some(self.0.tree())
    }
}

pub trait IsNoConstant {
    fn __probe(&self) -> Option<Tree> {
        None
    }
}

impl<T> IsNoConstant for &Probe<'_, T> {}

/// Gives the zeros of a type, which show the fields of all an enum's variants.
pub trait IsData {
    fn __zeros(&self) -> Option<fn() -> Tree>;
}

impl<T: Data> IsData for Hole<T> {
    fn __zeros(&self) -> Option<fn() -> Tree> {
        Some(zeros::<T>)
    }
}

pub trait IsNoData {
    fn __zeros(&self) -> Option<fn() -> Tree> {
        None
    }
}

impl<T> IsNoData for &Hole<T> {}

/// Links a closure that gives a constant, or `None`.
pub trait GivesConstant {
    fn __constant(&self) -> Link;

    fn __none(&self) -> Link {
        self.__constant()
    }
}

impl<F: Fn() -> C + Copy, C: Constant> GivesConstant for Hole<F> {
    fn __constant(&self) -> Link {
        self.constant()
    }
}

pub trait GivesTable<C> {
    fn __constant(&self) -> Link
    where
        C: Entry;
}

impl<F: Fn() -> C + Copy, C> GivesTable<C> for &Hole<F> {
    fn __constant(&self) -> Link
    where
        C: Entry,
    {
        Link::Constant(|| C::entry(Some(&conjure::<F>()())))
    }
}

pub trait GivesOtherOption {
    fn __none(&self) -> Link {
        Link::Constant(Tree::none)
    }
}

impl<F: Fn() -> Option<T>, T> GivesOtherOption for &Hole<F> {}

/// Links what a subscript calls.
pub trait IsOwnSubscript {
    fn __subscript(&self) -> Link;
}

impl<S: DeviceIndex<I>, I> IsOwnSubscript for Hole<Slot<Own<S, I>>> {
    fn __subscript(&self) -> Link {
        let index = || Call::callee_of(|| S::__device_index(never(), never()));
        Link::Subscript(Some((index, S::__index_mut_twin())))
    }
}

pub trait IsOtherSubscript {
    fn __subscript(&self) -> Link {
        Link::Subscript(None)
    }
}

impl<T> IsOtherSubscript for &Hole<Slot<T>> {}

/// Gives the twin of a type's `index_mut`.
pub trait HasIndexMut {
    fn __index_mut(&self) -> Option<fn() -> Callee>;
}

impl<S: DeviceIndexMut<I>, I> HasIndexMut for Hole<Own<S, I>> {
    fn __index_mut(&self) -> Option<fn() -> Callee> {
        Some(|| Call::callee_of(|| S::__device_index_mut(never(), never())))
    }
}

pub trait HasNoIndexMut {
    fn __index_mut(&self) -> Option<fn() -> Callee> {
        None
    }
}

impl<T> HasNoIndexMut for &Hole<T> {}
