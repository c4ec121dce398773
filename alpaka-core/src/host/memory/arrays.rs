//! Conversions to and from `ndarray`.

use super::shape::Shape;
use super::{Buffer, BufferMut, BufferRef};
use crate::host::Queue;
use crate::lang::Element;
use crate::{Error, Result};
use ndarray::{Array, ArrayRef, ArrayView, ArrayViewMut, Dim, Dimension};

fn extents<T, const D: usize>(array: &ArrayRef<T, Dim<[usize; D]>>) -> [usize; D]
where
    Dim<[usize; D]>: Dimension,
{
    std::array::from_fn(|d| array.shape()[d])
}

fn shape_of<T, const D: usize>(array: &ArrayRef<T, Dim<[usize; D]>>) -> Result<Shape<D>>
where
    Dim<[usize; D]>: Dimension,
{
    let (extents, strides) = (extents(array), array.strides());
    if !array.is_empty() && (0..D).any(|d| strides[d] < 0 && extents[d] > 1) {
        return Err(Error::Invalid(format!(
            "an array of shape {extents:?} and strides {strides:?} has a reversed axis; use `as_standard_layout` or `Queue::upload_array`"
        )));
    }
    let strides = std::array::from_fn(|d| strides[d].unsigned_abs());
    Shape::strided(size_of::<T>(), usize::MAX, extents, strides)
}

/// With no copy, for any order, steps and gaps. Only a reversed axis is an error.
impl<'a, T, const D: usize> TryFrom<ArrayView<'a, T, Dim<[usize; D]>>> for BufferRef<'a, T, D>
where
    Dim<[usize; D]>: Dimension,
{
    type Error = Error;

    fn try_from(array: ArrayView<'a, T, Dim<[usize; D]>>) -> Result<Self> {
        // SAFETY: the shape is the view's, and nothing writes through a `BufferRef`.
        shape_of(&array).map(|shape| unsafe { Self::from_raw(array.as_ptr().cast_mut(), shape) })
    }
}

/// As for a [`BufferRef`].
impl<'a, T, const D: usize> TryFrom<ArrayViewMut<'a, T, Dim<[usize; D]>>> for BufferMut<'a, T, D>
where
    Dim<[usize; D]>: Dimension,
{
    type Error = Error;

    fn try_from(mut array: ArrayViewMut<'a, T, Dim<[usize; D]>>) -> Result<Self> {
        // SAFETY: the shape is the view's, whose borrow is unique.
        shape_of(&array)
            .map(|shape| unsafe { BufferRef::from_raw(array.as_mut_ptr(), shape) }.into_mut())
    }
}

impl<A> Queue<A> {
    /// As [`upload`](Self::upload), for an array in any order. Index `[i, j]` stays `[i, j]`.
    pub fn upload_array<T: Element, const D: usize>(
        &self,
        array: &ArrayRef<T, Dim<[usize; D]>>,
    ) -> Result<Buffer<T, D, A>>
    where
        Dim<[usize; D]>: Dimension,
    {
        let ordered = array.as_standard_layout();
        self.upload_shaped(
            ordered.as_slice().expect("it is in standard layout"),
            extents(array),
        )
    }

    /// As [`download`](Self::download), as an array of the buffer's extents.
    pub fn download_array<'a, T: Element, const D: usize>(
        &self,
        buffer: impl Into<BufferRef<'a, T, D>>,
    ) -> Result<Array<T, Dim<[usize; D]>>>
    where
        Dim<[usize; D]>: Dimension,
    {
        let (buffer, mut shape) = (buffer.into(), Dim::<[usize; D]>::zeros(D));
        shape.slice_mut().copy_from_slice(&buffer.extents());
        Array::from_shape_vec(shape, self.download(buffer)?)
            .map_err(|error| Error::Invalid(format!("cannot make an array of {buffer:?}: {error}")))
    }
}
