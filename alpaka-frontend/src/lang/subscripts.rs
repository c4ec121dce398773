//! Subscripts beyond a plain index: ranges, several integer types, and a user's own `Index`.

#![allow(missing_docs, reason = "only the macros' output names these")]

use super::view::bounds_in;
use super::{Element, Shared, SliceRange, View, ViewMut};
use crate::native::{At, Indexed, IndexedMut, Slot, Spot, bad_range};
use crate::twin::{Callee, Hole};
use alpaka_macros::device;
use std::marker::PhantomData;
use std::ops::{
    Index, IndexMut, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};
use std::panic::Location;

#[inline(always)]
#[track_caller]
fn checked(range: impl SliceRange, len: usize) -> Range<usize> {
    let (start, end) = bounds_in(range, len);
    if start > end || end > len {
        bad_range(start, end, len, Location::caller())
    }
    start..end
}

macro_rules! ranges {
    (@shared $range:ty: $([$($generics:tt)*] $items:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Indexed<$range> for $items {
            type Place<'a> = &'a [T] where T: 'a;

            #[inline(always)]
            #[track_caller]
            fn __at(&self, range: $range) -> &[T] {
                let items: &[T] = self;
                &items[checked(range, items.len())]
            }
        }

        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Index<At<$range, T>> for $items {
            type Output = [T];

            #[inline(always)]
            #[track_caller]
            fn index(&self, at: At<$range, T>) -> &[T] {
                self.__at(at.index)
            }
        }
    )*};
    (@unique $range:ty: $([$($generics:tt)*] $items:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IndexedMut<$range> for $items {
            type Place<'a> = &'a mut [T] where T: 'a;

            #[inline(always)]
            #[track_caller]
            fn __at_mut(&mut self, range: $range) -> &mut [T] {
                let items: &mut [T] = self;
                let range = checked(range, items.len());
                &mut items[range]
            }
        }

        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IndexMut<At<$range, T>> for $items {
            #[inline(always)]
            #[track_caller]
            fn index_mut(&mut self, at: At<$range, T>) -> &mut [T] {
                self.__at_mut(at.index)
            }
        }
    )*};
    ($($range:ty),*) => {$(
        ranges!(@shared $range: [T] [T], [T: Element] View<T>, [T: Element] ViewMut<T>, [T, const N: usize] Shared<[T; N]>);
        ranges!(@unique $range: [T] [T], [T: Element] ViewMut<T>, [T, const N: usize] Shared<[T; N]>);
    )*};
}

ranges!(
    Range<usize>,
    RangeInclusive<usize>,
    RangeFrom<usize>,
    RangeTo<usize>,
    RangeToInclusive<usize>,
    RangeFull
);

/// The numbers of `view[[y, x]]`, as a tuple.
///
/// Lookup prefers the inherent method, which makes them an array if they can have one type. Otherwise they stay a tuple.
pub struct Subscripts<T>(pub T);

pub trait Mixed<T> {
    fn __joined(self) -> T;
}

impl<T> Mixed<T> for Subscripts<T> {
    #[inline(always)]
    fn __joined(self) -> T {
        self.0
    }
}

macro_rules! of_one_type {
    ($($len:literal: $tuple:ty;)*) => {$(
        impl<T> Subscripts<$tuple> {
            #[inline(always)]
            pub fn __joined(self) -> [T; $len] {
                self.0.into()
            }
        }
    )*};
}

of_one_type! {
    2: (T, T);
    3: (T, T, T);
    4: (T, T, T, T);
}

#[device(builtin)]
pub trait DeviceIndex<I>: Index<I> {
    fn index(&self, index: I) -> &Self::Output;

    #[host]
    fn __index_mut_twin() -> Option<fn() -> Callee>;
}

#[device(builtin)]
pub trait DeviceIndexMut<I>: IndexMut<I> {
    fn index_mut(&mut self, index: I) -> &mut Self::Output;
}

/// Stands for the user's own `Index<I>` of `S`.
pub struct Own<S, I>(PhantomData<fn(&S, I)>);

/// The reference `P` that such an `Index` has given.
pub struct OwnPlace<P, S, I>(P, PhantomData<Own<S, I>>);

impl<P, S, I> OwnPlace<P, S, I> {
    #[inline(always)]
    pub fn new(place: P) -> Self {
        Self(place, PhantomData)
    }

    #[inline(always)]
    pub fn __linked(self, _: Hole<Slot<Own<S, I>>>) -> P {
        self.0
    }
}

/// A place that one of the library's subscripts has given.
pub trait Linked: Sized {
    #[inline(always)]
    fn __linked(self, _: Hole<Slot<()>>) -> Self {
        self
    }
}

impl<T: ?Sized> Linked for &T {}
impl<T: ?Sized> Linked for &mut T {}
impl<T, const WRITABLE: bool> Linked for Spot<'_, T, WRITABLE> {}
