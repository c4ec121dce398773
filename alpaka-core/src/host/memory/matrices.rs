//! Conversions from nalgebra's matrices. Index `(row, column)` becomes `[row, column]`.

use super::shape::Shape;
use super::{BufferMut, BufferRef};
use crate::{Error, Result};
use nalgebra::{Dim, Matrix, Scalar, Storage, StorageMut};

fn shape_of<T: Scalar, R: Dim, C: Dim, S: Storage<T, R, C>>(
    matrix: &Matrix<T, R, C, S>,
) -> Result<Shape<2>> {
    Shape::strided(
        size_of::<T>(),
        usize::MAX,
        matrix.shape().into(),
        matrix.strides().into(),
    )
}

/// With no copy, for a matrix of any size, or a view of one.
impl<'a, T: Scalar, R: Dim, C: Dim, S: Storage<T, R, C>> TryFrom<&'a Matrix<T, R, C, S>>
    for BufferRef<'a, T, 2>
{
    type Error = Error;

    fn try_from(matrix: &'a Matrix<T, R, C, S>) -> Result<Self> {
        // SAFETY: the shape is the matrix's, and nothing writes through a `BufferRef`.
        shape_of(matrix).map(|shape| unsafe { Self::from_raw(matrix.as_ptr().cast_mut(), shape) })
    }
}

/// As for a [`BufferRef`].
impl<'a, T: Scalar, R: Dim, C: Dim, S: StorageMut<T, R, C>> TryFrom<&'a mut Matrix<T, R, C, S>>
    for BufferMut<'a, T, 2>
{
    type Error = Error;

    fn try_from(matrix: &'a mut Matrix<T, R, C, S>) -> Result<Self> {
        let shape = shape_of(matrix)?.writable()?;
        // SAFETY: the shape is the matrix's, whose borrow is unique.
        Ok(unsafe { BufferRef::from_raw(matrix.as_mut_ptr(), shape) }.into_mut())
    }
}
