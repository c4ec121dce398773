//! The addresses behind every kind of view.

use super::view::bounds_in;
use super::{SliceRange, ViewIndex, Words};
use crate::native::{bad_range, out_of_bounds, raise_text};
use std::panic::Location;

/// The fault of a strided view that is used as a slice.
pub const NOT_A_SLICE: &str = "a view whose elements do not follow each other is no slice; index it, or use its `iter` or `slice`";

/// The elements and the shape of any view.
pub(super) struct Window<T, const D: usize> {
    pub(super) data: *mut T,
    pub(super) extents: [usize; D],
    /// In bytes.
    pub(super) strides: [usize; D],
}

impl<T, const D: usize> Clone for Window<T, D> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const D: usize> Copy for Window<T, D> {}

impl<T, const D: usize> Window<T, D> {
    #[inline]
    pub(super) fn read(words: &mut Words<'_>) -> Self {
        let data = std::ptr::with_exposed_provenance_mut(words.take() as usize);
        let (mut extents, mut strides) = ([0; D], [0; D]);
        read_all(words, &mut extents);
        read_all(words, &mut strides);
        Self {
            data,
            extents,
            strides,
        }
    }

    /// A window with no gaps.
    #[inline]
    pub(super) fn dense(data: *mut u8, extents: [usize; D]) -> Self {
        let mut strides = [size_of::<T>(); D];
        for d in (1..D).rev() {
            strides[d - 1] = strides[d].wrapping_mul(extents[d]);
        }
        Self {
            data: data.cast(),
            extents,
            strides,
        }
    }

    /// The address of an element.
    #[inline]
    #[track_caller]
    pub(super) fn element<I: ViewIndex<D>>(self, index: I) -> *mut T {
        let wide = index.__widen();
        #[allow(
            clippy::needless_range_loop,
            reason = "an iterator is slow in a debug build"
        )]
        for d in 0..D {
            if wide[d] >= self.extents[d] {
                out_of_bounds(index.__numbers(), self.extents, Location::caller())
            }
        }
        self.element_unchecked(wide)
    }

    #[inline]
    pub(super) fn element_unchecked(self, index: [usize; D]) -> *mut T {
        let mut element = self.data;
        #[allow(clippy::needless_range_loop, reason = "as in `element`")]
        for d in 0..D {
            element = element.wrapping_byte_add(index[d].wrapping_mul(self.strides[d]));
        }
        element
    }

    #[inline]
    #[track_caller]
    pub(super) fn slice(mut self, range: impl SliceRange) -> Self {
        let len = self.extents[0];
        let (start, end) = bounds_in(range, len);
        if start > end || end > len {
            bad_range(start, end, len, Location::caller())
        }
        self.data = self.data.wrapping_byte_add(start * self.strides[0]);
        self.extents[0] = end - start;
        self
    }

    #[inline]
    #[track_caller]
    pub(super) fn row<const LESS: usize>(self, index: usize) -> Window<T, LESS> {
        if index >= self.extents[0] {
            out_of_bounds([index as i128], [self.extents[0]], Location::caller())
        }
        Window {
            data: self.data.wrapping_byte_add(index * self.strides[0]),
            extents: std::array::from_fn(|d| self.extents[d + 1]),
            strides: std::array::from_fn(|d| self.strides[d + 1]),
        }
    }
}

impl<T> Window<T, 1> {
    /// Its elements. An empty buffer may have any address, which a slice may not.
    #[inline]
    #[track_caller]
    pub(super) fn items(self) -> *mut [T] {
        if self.strides[0] != size_of::<T>() && self.extents[0] > 1 {
            raise_text(NOT_A_SLICE, Location::caller())
        }
        let is_empty = self.extents[0] == 0 || size_of::<T>() == 0;
        let data = if is_empty {
            std::ptr::dangling_mut()
        } else {
            self.data
        };
        std::ptr::slice_from_raw_parts_mut(data, self.extents[0])
    }
}

#[inline]
fn read_all(words: &mut Words<'_>, numbers: &mut [usize]) {
    for number in numbers {
        *number = words.take() as usize;
    }
}
