//! Where the elements of a buffer or a view lie.

use crate::host::volume;
use crate::{Error, Result};
use std::array::from_fn;
use std::cmp::Reverse;

/// All but the extents are in bytes. Only a view that is read may have elements that overlap.
#[derive(Clone, Copy)]
pub(super) struct Shape<const D: usize> {
    pub offset: usize,
    pub extents: [usize; D],
    /// That of a dimension with fewer than two elements means nothing.
    pub strides: [usize; D],
    /// That of an element.
    pub size: usize,
}

impl<const D: usize> Shape<D> {
    /// Rows that start at multiples of `pitch`, and the bytes that they take, if that fits an address.
    pub fn padded(extents: [usize; D], size: usize, pitch: usize) -> Option<(Self, usize)> {
        const { assert!(D > 0, "a buffer has at least one dimension") };
        // Nothing is ever reached through the strides of an empty buffer, and they might overflow.
        let counted = if volume(&extents)? == 0 {
            [0; D]
        } else {
            extents
        };
        let (mut strides, mut bytes) = ([0; D], size);
        for d in (0..D).rev() {
            strides[d] = bytes;
            bytes = bytes
                .checked_mul(counted[d])?
                .checked_next_multiple_of(if d > 0 { pitch } else { 1 })?;
        }
        isize::try_from(bytes).is_ok().then_some((
            Self {
                offset: 0,
                extents,
                strides,
                size,
            },
            bytes,
        ))
    }

    /// The shape of `len` elements without gaps.
    pub fn dense<T>(len: usize, extents: [usize; D]) -> Result<Self> {
        Self::dense_of(size_of::<T>(), len, extents)
    }

    pub fn dense_of(size: usize, len: usize, extents: [usize; D]) -> Result<Self> {
        let shape = Self::padded(extents, size, 1).filter(|_| volume(&extents) == Some(len));
        let mismatch = || {
            Error::Invalid(format!(
                "cannot take {len} elements as a buffer of extents {extents:?}"
            ))
        };
        shape.map(|(shape, _)| shape).ok_or_else(mismatch)
    }

    /// The shape with these strides, which count elements, if it is within the first `len`.
    pub fn strided(
        size: usize,
        len: usize,
        extents: [usize; D],
        strides: [usize; D],
    ) -> Result<Self> {
        let refusal = || {
            Error::Invalid(format!(
                "extents {extents:?} with strides {strides:?} reach past the end of {len} elements"
            ))
        };
        let (mut shape, _) = Self::padded(extents, size, 1).ok_or_else(refusal)?;
        let mut last = 0usize;
        if !extents.contains(&0) {
            for d in (0..D).filter(|&d| extents[d] > 1) {
                last = last.saturating_add(strides[d].saturating_mul(extents[d] - 1));
                shape.strides[d] = strides[d].saturating_mul(size);
            }
            (last < len).then_some(()).ok_or_else(refusal)?;
        }
        Ok(shape)
    }

    /// The same shape, if each dimension steps over all the faster ones. That proves that no element is reached twice.
    pub fn writable(self) -> Result<Self> {
        let Self {
            extents,
            strides,
            size,
            ..
        } = self.in_memory_order();
        let mut span = size;
        for d in (0..D)
            .rev()
            .filter(|&d| extents[d] > 1 && !extents.contains(&0))
        {
            if strides[d] < span {
                return Err(Error::Invalid(format!(
                    "cannot write to extents {:?} with strides {:?}, since their rows overlap or interleave",
                    self.extents,
                    self.strides.map(|stride| stride / size)
                )));
            }
            span += strides[d] * (extents[d] - 1);
        }
        Ok(self)
    }

    /// Whether its elements follow each other, the last index fastest.
    pub fn is_dense(&self) -> bool {
        let mut bytes = self.size;
        self.extents.contains(&0)
            || (0..D).rev().filter(|&d| self.extents[d] > 1).all(|d| {
                let follows = self.strides[d] == bytes;
                bytes *= self.extents[d];
                follows
            })
    }

    /// The same elements, with the dimensions of the greatest strides first.
    pub fn in_memory_order(self) -> Self {
        let mut axes: [usize; D] = from_fn(|d| d);
        if !self.strides.is_sorted_by_key(Reverse) {
            axes.sort_by_key(|&d| Reverse(self.strides[d]));
        }
        self.with_axes(axes)
    }

    fn with_axes(self, axes: [usize; D]) -> Self {
        Self {
            extents: axes.map(|d| self.extents[d]),
            strides: axes.map(|d| self.strides[d]),
            ..self
        }
    }

    pub fn transposed(self) -> Self {
        self.with_axes(from_fn(|d| D - 1 - d))
    }

    pub fn permuted(self, axes: [usize; D]) -> Result<Self> {
        if (0..D).all(|d| axes.contains(&d)) {
            return Ok(self.with_axes(axes));
        }
        Err(Error::Invalid(format!(
            "cannot permute by {axes:?}: the axes must name each of the dimensions 0..{D} once"
        )))
    }

    pub fn stepped(mut self, steps: [usize; D]) -> Result<Self> {
        if steps.contains(&0) {
            return Err(Error::Invalid(format!(
                "cannot take steps of {steps:?}: each must be at least 1"
            )));
        }
        for (d, step) in steps.into_iter().enumerate() {
            self.extents[d] = self.extents[d].div_ceil(step);
            if self.extents[d] > 1 {
                // Only the strides of an empty view can overflow.
                self.strides[d] = self.strides[d].checked_mul(step).unwrap_or(0);
            }
        }
        Ok(self)
    }

    pub fn reshaped<const E: usize>(self, extents: [usize; E]) -> Result<Shape<E>> {
        let len = volume(&self.extents).unwrap_or(usize::MAX);
        let mut shape = Shape {
            offset: self.offset,
            ..Shape::dense_of(self.size, len, extents)?
        };
        if len == 0 {
            return Ok(shape);
        }
        let mut own = (0..D).rev().filter(|&d| self.extents[d] > 1);
        // So many evenly spaced elements are left for the next dimensions.
        let (mut count, mut stride) = (1usize, self.size);
        for (e, &extent) in extents.iter().enumerate().rev() {
            while !count.is_multiple_of(extent) {
                let Some(d) = own
                    .next()
                    .filter(|&d| count == 1 || self.strides[d] == stride * count)
                else {
                    return Err(Error::Invalid(format!(
                        "cannot reshape extents {:?} with pitches {:?} to {extents:?} without a copy; make one with `Queue::duplicate`",
                        self.extents, self.strides
                    )));
                };
                stride = self.strides[d] / count;
                count *= self.extents[d];
            }
            shape.strides[e] = stride;
            (count, stride) = (count / extent, stride * extent);
        }
        Ok(shape)
    }

    pub fn broadcast<const E: usize>(self, extents: [usize; E]) -> Result<Shape<E>> {
        let refusal = |reason: &str| {
            Error::Invalid(format!(
                "cannot broadcast extents {:?} to {extents:?}: {reason}",
                self.extents
            ))
        };
        let fits =
            |first: &usize| (0..D).all(|d| [1, extents[first + d]].contains(&self.extents[d]));
        let first = (E.checked_sub(D).filter(fits)).ok_or_else(|| {
            refusal("each must be 1, or equal to its place among the last of those")
        })?;
        Shape::padded(extents, self.size, 1)
            .ok_or_else(|| refusal("the size does not fit in an address"))?;
        let stride = |e: usize| match e.checked_sub(first) {
            Some(d) if self.extents[d] == extents[e] => self.strides[d],
            _ => 0,
        };
        Ok(Shape {
            offset: self.offset,
            extents,
            strides: from_fn(stride),
            size: self.size,
        })
    }

    /// The same bytes as elements of this size and alignment, in memory that starts at `address`. The error is a reason.
    pub fn cast(mut self, size: usize, align: usize, address: usize) -> Result<Self, String> {
        let is_empty = self.extents.contains(&0);
        if size != self.size {
            let bytes = self.extents[D - 1].saturating_mul(self.size);
            if self.strides[D - 1] != self.size && self.extents[D - 1] > 1 && !is_empty {
                return Err("the sizes differ, and its last dimension has gaps".into());
            }
            if size == 0 || !bytes.is_multiple_of(size) {
                return Err(format!(
                    "a row of {bytes} bytes is no whole number of elements of {size}"
                ));
            }
            (self.extents[D - 1], self.strides[D - 1], self.size) = (bytes / size, size, size);
        }
        for d in (0..D).filter(|&d| is_empty || self.extents[d] == 1) {
            self.strides[d] = size;
        }
        let is_aligned = |bytes: &usize| bytes.is_multiple_of(align);
        if is_empty {
            self.offset = 0;
        } else if !self
            .strides
            .iter()
            .chain([&(address + self.offset)])
            .all(is_aligned)
        {
            return Err(format!(
                "its elements would not be aligned to {align} bytes"
            ));
        }
        Ok(self)
    }
}
