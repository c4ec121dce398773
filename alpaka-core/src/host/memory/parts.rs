//! Parts of buffers.

use super::shape::Shape;
use super::{Buffer, BufferMut, BufferRef};
use crate::{Error, Result};
use std::ops::{Bound, Range, RangeBounds};

/// What selects a part of a buffer: one range, for the first dimension, or an array with one for each.
///
/// It is sealed: no other crate can implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot select a part of a buffer of {D} dimensions",
    note = "use a range such as `2..5`, or an array of {D} ranges"
)]
pub trait Ranges<const D: usize>: sealed::Sealed {
    /// The bounds in dimension `d`.
    #[doc(hidden)]
    fn __bounds(&self, d: usize) -> (Bound<&usize>, Bound<&usize>);
}

mod sealed {
    pub trait Sealed {}
}

impl<R, const D: usize> sealed::Sealed for [R; D] {}

impl<R: RangeBounds<usize>, const D: usize> Ranges<D> for [R; D] {
    fn __bounds(&self, d: usize) -> (Bound<&usize>, Bound<&usize>) {
        (self[d].start_bound(), self[d].end_bound())
    }
}

macro_rules! ranges {
    ($($range:ident $(<$index:ty>)?),*) => {$(
        impl sealed::Sealed for std::ops::$range $(<$index>)? {}

        impl<const D: usize> Ranges<D> for std::ops::$range $(<$index>)? {
            fn __bounds(&self, d: usize) -> (Bound<&usize>, Bound<&usize>) {
                if d == 0 { (self.start_bound(), self.end_bound()) } else { (Bound::Unbounded, Bound::Unbounded) }
            }
        }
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

impl<const D: usize> Shape<D> {
    pub fn narrow(mut self, d: usize, range: Range<usize>) -> Result<Self> {
        if self
            .extents
            .get(d)
            .is_none_or(|&extent| range.start > range.end || range.end > extent)
        {
            return Err(Error::Invalid(format!(
                "{range:?} in dimension {d} is not within a buffer of extents {:?}",
                self.extents
            )));
        }
        // The start of an empty part may be past the end of the memory.
        if !range.is_empty() && !self.extents.contains(&0) {
            self.offset += range.start * self.strides[d];
        }
        self.extents[d] = range.len();
        Ok(self)
    }

    fn select(self, ranges: &impl Ranges<D>) -> Result<Self> {
        (0..D).try_fold(self, |shape, d| {
            let (start, end) = ranges.__bounds(d);
            let start = match start {
                Bound::Included(&start) => start,
                Bound::Excluded(&before) => before.saturating_add(1),
                Bound::Unbounded => 0,
            };
            let end = match end {
                Bound::Included(&last) => last.saturating_add(1),
                Bound::Excluded(&end) => end,
                Bound::Unbounded => self.extents[d],
            };
            let part = self.narrow(d, start..end)?;
            let mut extents = shape.extents;
            extents[d] = part.extents[d];
            Ok(Self {
                offset: shape.offset + part.offset - self.offset,
                extents,
                ..self
            })
        })
    }
}

impl<T, const D: usize, A> Buffer<T, D, A> {
    /// A part of it, to read. A range that is not within it is an error.
    pub fn view(&self, ranges: impl Ranges<D>) -> Result<BufferRef<'_, T, D>> {
        BufferRef::from(self).view(ranges)
    }

    /// A part of it, to write. Work on parts that share no element does not wait for each other.
    pub fn view_mut(&mut self, ranges: impl Ranges<D>) -> Result<BufferMut<'_, T, D>> {
        BufferMut::from(self).view_mut(ranges)
    }

    /// The part before `index` along `axis`, and the rest.
    pub fn split_at_mut(
        &mut self,
        axis: usize,
        index: usize,
    ) -> Result<(BufferMut<'_, T, D>, BufferMut<'_, T, D>)> {
        BufferMut::from(self).split_at_mut(axis, index)
    }
}

impl<'a, T, const D: usize> BufferRef<'a, T, D> {
    /// Its elements in one dimension, the last index fastest, unless it has several and they do not lie so, without gaps.
    pub fn flattened(self) -> Option<BufferRef<'a, T>> {
        let is_flat = D == 1 || self.shape.is_dense();
        is_flat.then(|| self.reshaped(self.len()).ok())?
    }

    /// A part of it. A range that is not within it is an error.
    pub fn view(self, ranges: impl Ranges<D>) -> Result<Self> {
        Ok(Self {
            shape: self.shape.select(&ranges)?,
            ..self
        })
    }
}

impl<'a, T, const D: usize> BufferMut<'a, T, D> {
    /// See [`BufferRef::flattened`].
    pub fn flattened(self) -> Option<BufferMut<'a, T>> {
        self.0.flattened().map(BufferRef::into_mut)
    }

    /// A part of it, to read.
    pub fn view(&self, ranges: impl Ranges<D>) -> Result<BufferRef<'_, T, D>> {
        self.0.view(ranges)
    }

    /// A part of it, to write. [`reborrow`](Self::reborrow) first to keep the whole.
    pub fn view_mut(self, ranges: impl Ranges<D>) -> Result<Self> {
        Ok(self.0.view(ranges)?.into_mut())
    }

    /// The part before `index` along `axis`, and the rest.
    pub fn split_at_mut(self, axis: usize, index: usize) -> Result<(Self, Self)> {
        let part = |range: Range<usize>| {
            Ok::<_, Error>(
                BufferRef {
                    shape: self.0.shape.narrow(axis, range)?,
                    ..self.0
                }
                .into_mut(),
            )
        };
        Ok((part(0..index)?, part(index..self.extents()[axis])?))
    }
}

macro_rules! rows {
    ($($rank:literal $less:literal),*) => {$(
        impl<T, A> Buffer<T, $rank, A> {
            /// The part at `index` in the first dimension, to read. It has one dimension less.
            pub fn row(&self, index: usize) -> Result<BufferRef<'_, T, $less>> {
                BufferRef::from(self).row(index)
            }

            /// The same, to write.
            pub fn row_mut(&mut self, index: usize) -> Result<BufferMut<'_, T, $less>> {
                BufferMut::from(self).row_mut(index)
            }
        }

        impl<'a, T> BufferRef<'a, T, $rank> {
            /// The part at `index` in the first dimension. It has one dimension less.
            pub fn row(self, index: usize) -> Result<BufferRef<'a, T, $less>> {
                let Shape { offset, extents: [_, extents @ ..], strides: [_, strides @ ..], size } = self.shape.select(&(index..=index))?;
                Ok(self.with_shape(Shape { offset, extents, strides, size }))
            }
        }

        impl<'a, T> BufferMut<'a, T, $rank> {
            /// The part at `index` in the first dimension. It has one dimension less.
            pub fn row_mut(self, index: usize) -> Result<BufferMut<'a, T, $less>> {
                Ok(self.0.row(index)?.into_mut())
            }
        }
    )*};
}

rows!(2 1, 3 2, 4 3, 5 4, 6 5);
