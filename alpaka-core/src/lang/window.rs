//! The addresses behind every kind of view.

use super::view::bounds_in;
use super::{SliceRange, ViewIndex, Words};
use crate::native::{bad_range, out_of_bounds};
use std::panic::Location;

/// The elements and the shape of any view.
pub(super) struct Window<T, const D: usize> {
    pub(super) data: *mut T,
    pub(super) extents: [usize; D],
    /// In bytes. The last is not used: there, elements follow each other.
    strides: [usize; D],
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
        read_all(words, &mut strides[..D - 1]);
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

    #[inline]
    fn stride(self, d: usize) -> usize {
        if d + 1 < D {
            self.strides[d]
        } else {
            size_of::<T>()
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
        let mut row = self.data;
        for d in 1..D {
            row = row.wrapping_byte_add(index[d - 1].wrapping_mul(self.strides[d - 1]));
        }
        row.wrapping_add(index[D - 1])
    }

    #[inline]
    #[track_caller]
    pub(super) fn slice(mut self, range: impl SliceRange) -> Self {
        let len = self.extents[0];
        let (start, end) = bounds_in(range, len);
        if start > end || end > len {
            bad_range(start, end, len, Location::caller())
        }
        self.data = self.data.wrapping_byte_add(start * self.stride(0));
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
            data: self.data.wrapping_byte_add(index * self.stride(0)),
            extents: std::array::from_fn(|d| self.extents[d + 1]),
            strides: std::array::from_fn(|d| self.strides[d + 1]),
        }
    }
}

impl<T> Window<T, 1> {
    /// Its elements. An empty buffer may have any address, which a slice may not.
    #[inline]
    pub(super) fn items(self) -> *mut [T] {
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
