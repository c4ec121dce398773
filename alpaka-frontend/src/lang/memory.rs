//! One trait for local, shared and global memory.

use super::{Element, Shared, View, ViewMut};
use crate::native::{At, Spot, out_of_bounds};
use alpaka_macros::device;
use std::ops::{Index, IndexMut};
use std::panic::Location;

/// Elements in a row, wherever they are: an array, a shared array, or a view of one dimension.
///
/// A device function that takes `&impl Memory<T>` can index it with a `usize`, and ask for its `len`.
///
/// It is sealed: no other crate can implement it.
pub trait Memory<T: Element>: Row<T> {}

/// [`Memory`] that can be written, for a parameter `&mut impl MemoryMut<T>`.
///
/// It is sealed: no other crate can implement it.
pub trait MemoryMut<T: Element>: Memory<T> + RowMut<T> {}

/// The first element, the length, the stride in bytes, and whether accesses must be atomic.
type RowParts<T> = (*mut T, usize, usize, bool);

/// The methods are on traits that nobody imports, so that they are found only through the bound.
#[device(builtin)]
pub trait Row<T: Element>: Index<At<usize, T>, Output = T> {
    #[host]
    fn __row(&self) -> RowParts<T>;

    #[twin(|stage, args, _| stage.len(&args[0]))]
    fn len(&self) -> usize {
        self.__row().1
    }

    #[host]
    #[inline(always)]
    #[track_caller]
    fn __at(&self, index: usize) -> Spot<'_, T, false> {
        // SAFETY: the parts are those of `self`, which the spot borrows.
        unsafe { spot(self.__row(), index) }
    }
}

pub trait RowMut<T: Element>: Row<T> + IndexMut<At<usize, T>> {
    #[inline(always)]
    fn __row_mut(&mut self) -> RowParts<T> {
        self.__row()
    }

    #[inline(always)]
    #[track_caller]
    fn __at_mut(&mut self, index: usize) -> Spot<'_, T, true> {
        // SAFETY: the parts are those of `self`, which is writable and which the spot borrows.
        unsafe { spot(self.__row_mut(), index) }
    }
}

/// # Safety
///
/// [`Spot::new`] would take each of the `len` elements.
#[inline(always)]
#[track_caller]
unsafe fn spot<'a, T, const WRITABLE: bool>(
    (data, len, stride, racy): RowParts<T>,
    index: usize,
) -> Spot<'a, T, WRITABLE> {
    if index >= len {
        out_of_bounds([index as i128], [len], Location::caller())
    }
    // SAFETY: the caller's promise, and the index is in range.
    unsafe { Spot::new(data.byte_add(index * stride), racy) }
}

macro_rules! rows {
    ($([$($generics:tt)*] $ty:ty, |$this:ident| $row:expr;)*) => {$(
        impl<T: Element, $($generics)*> Memory<T> for $ty {}

        #[device(builtin)]
        impl<T: Element, $($generics)*> Row<T> for $ty {
            #[host]
            #[inline(always)]
            fn __row(&self) -> RowParts<T> {
                let $this = self;
                $row
            }
        }
    )*};
}

rows! {
    [const N: usize] [T; N], |array| (array.as_ptr().cast_mut(), N, size_of::<T>(), false);
    [const N: usize] Shared<[T; N]>, |shared| (shared.pointer.cast(), N, size_of::<T>(), false);
    [] View<T>, |view| (view.window.data, view.window.extents[0], view.window.strides[0], false);
    [] ViewMut<T>, |view| (view.window.data, view.window.extents[0], view.window.strides[0], true);
}

impl<T: Element, const N: usize> RowMut<T> for [T; N] {
    #[inline(always)]
    fn __row_mut(&mut self) -> RowParts<T> {
        (self.as_mut_ptr(), N, size_of::<T>(), false)
    }
}

impl<T: Element, const N: usize> RowMut<T> for Shared<[T; N]> {}
impl<T: Element> RowMut<T> for ViewMut<T> {}
impl<T: Element, M: Memory<T> + RowMut<T>> MemoryMut<T> for M {}
