//! The methods of nalgebra's matrices and vectors. Where nalgebra gives a view of a part, these give a copy.

use super::super::arrays::{
    angle, cross, determinant, dot, from_diagonal, inverse, matrix, mixed, reduce, resized,
    transposed,
};
use super::Columns;
use crate::lang::{Float, Scalar};
use alpaka_macros::device;
use nalgebra::{Point, SMatrix, SVector, Unit};

#[device(extension = MatrixMethods, operator)]
impl<T: Scalar, const R: usize, const C: usize> SMatrix<T, R, C> {
    fn from_fn(item: impl FnMut(usize, usize) -> T) -> SMatrix<T, R, C> {
        Self::__from_columns(matrix(item))
    }

    fn repeat(item: T) -> SMatrix<T, R, C> {
        Self::__from_columns([[item; R]; C])
    }

    fn from_element(item: T) -> SMatrix<T, R, C> {
        Self::repeat(item)
    }

    fn zeros() -> SMatrix<T, R, C> {
        Self::repeat(T::ZERO)
    }

    fn identity() -> SMatrix<T, R, C> {
        Self::__from_columns(from_diagonal([T::ONE; R]))
    }

    #[track_caller]
    fn from_column_slice(items: &[T]) -> SMatrix<T, R, C> {
        assert!(
            items.len() == R * C,
            "the slice is not as long as the matrix"
        );
        Self::from_fn(|row, column| items[column * R + row])
    }

    #[track_caller]
    fn from_row_slice(items: &[T]) -> SMatrix<T, R, C> {
        SMatrix::<T, C, R>::from_column_slice(items).transpose()
    }

    #[track_caller]
    fn from_columns(columns: &[SVector<T, R>]) -> SMatrix<T, R, C> {
        assert!(
            columns.len() == C,
            "the matrix has another number of columns"
        );
        Self::__from_columns(std::array::from_fn(|column| columns[column].__vector()))
    }

    fn nrows(&self) -> usize {
        R
    }

    fn ncols(&self) -> usize {
        C
    }

    fn len(&self) -> usize {
        R * C
    }

    fn as_slice(&self) -> &[T] {
        self.data.0.as_flattened()
    }

    fn iter(&self) -> std::slice::Iter<'_, T> {
        self.as_slice().iter()
    }

    fn into_owned(self) -> SMatrix<T, R, C> {
        self
    }

    fn clone_owned(&self) -> SMatrix<T, R, C> {
        *self
    }

    fn column(&self, column: usize) -> SVector<T, R> {
        Columns::__from_vector(self.data.0[column])
    }

    fn row(&self, row: usize) -> SMatrix<T, 1, C> {
        self.transpose().column(row).transpose()
    }

    fn set_column(&mut self, column: usize, items: &SVector<T, R>) {
        self.data.0[column] = items.__vector();
    }

    fn fill(&mut self, item: T) {
        *self = Self::repeat(item);
    }

    fn transpose(&self) -> SMatrix<T, C, R> {
        Columns::__from_columns(transposed(self.__columns()))
    }

    fn map<U: Scalar>(&self, function: impl FnMut(T) -> U) -> SMatrix<U, R, C> {
        let (mut function, columns) = (function, self.__columns());
        Columns::__from_columns(matrix(|row, column| function(columns[column][row])))
    }

    fn zip_map<U: Scalar, V: Scalar>(
        &self,
        other: &SMatrix<U, R, C>,
        function: impl FnMut(T, U) -> V,
    ) -> SMatrix<V, R, C> {
        let (mut function, a, b) = (function, self.__columns(), other.__columns());
        Columns::__from_columns(matrix(|row, column| {
            function(a[column][row], b[column][row])
        }))
    }

    fn __reduce(&self, function: impl Fn(T, T) -> T) -> T {
        reduce(
            self.__columns()
                .map(|column| reduce(column, |a, b| function(a, b))),
            |a, b| function(a, b),
        )
    }

    fn cast<U: Scalar>(self) -> SMatrix<U, R, C> {
        self.map(|item| item.cast())
    }

    fn abs(&self) -> SMatrix<T, R, C> {
        self.map(|item| item.abs())
    }

    fn add_scalar(&self, term: T) -> SMatrix<T, R, C> {
        self.map(|item| item + term)
    }

    fn scale(&self, factor: T) -> SMatrix<T, R, C> {
        self.map(|item| item * factor)
    }

    fn unscale(&self, divisor: T) -> SMatrix<T, R, C> {
        self.map(|item| item / divisor)
    }

    fn component_mul(&self, other: &SMatrix<T, R, C>) -> SMatrix<T, R, C> {
        self.zip_map(other, |a, b| a * b)
    }

    fn component_div(&self, other: &SMatrix<T, R, C>) -> SMatrix<T, R, C> {
        self.zip_map(other, |a, b| a / b)
    }

    fn inf(&self, other: &SMatrix<T, R, C>) -> SMatrix<T, R, C> {
        self.zip_map(other, |a, b| if a <= b { a } else { b })
    }

    fn sup(&self, other: &SMatrix<T, R, C>) -> SMatrix<T, R, C> {
        self.zip_map(other, |a, b| if a >= b { a } else { b })
    }

    fn min(&self) -> T {
        self.__reduce(|a, b| if a <= b { a } else { b })
    }

    fn max(&self) -> T {
        self.__reduce(|a, b| if a >= b { a } else { b })
    }

    fn amax(&self) -> T {
        self.abs().max()
    }

    fn sum(&self) -> T {
        self.__reduce(|a, b| a + b)
    }

    fn product(&self) -> T {
        self.__reduce(|a, b| a * b)
    }

    fn dot(&self, other: &SMatrix<T, R, C>) -> T {
        self.component_mul(other).sum()
    }
}

#[device(extension = FloatMatrixMethods, operator)]
impl<T: Float, const R: usize, const C: usize> SMatrix<T, R, C> {
    fn mean(&self) -> T {
        self.sum() / (R * C).cast()
    }

    fn norm_squared(&self) -> T {
        self.dot(self)
    }

    fn norm(&self) -> T {
        self.norm_squared().sqrt()
    }

    fn magnitude_squared(&self) -> T {
        self.norm_squared()
    }

    fn magnitude(&self) -> T {
        self.norm()
    }

    fn metric_distance(&self, other: &SMatrix<T, R, C>) -> T {
        self.zip_map(other, |a, b| a - b).norm()
    }

    fn normalize(&self) -> SMatrix<T, R, C> {
        self.unscale(self.norm())
    }

    fn normalize_mut(&mut self) -> T {
        let norm = self.norm();
        *self = self.unscale(norm);
        norm
    }

    fn try_normalize(&self, least: T) -> Option<SMatrix<T, R, C>> {
        if self.norm() <= least {
            None
        } else {
            Some(self.normalize())
        }
    }

    fn cap_magnitude(&self, most: T) -> SMatrix<T, R, C> {
        let norm = self.norm();
        if norm > most {
            self.scale(most / norm)
        } else {
            *self
        }
    }
}

#[device(extension = SquareMethods, operator)]
impl<T: Scalar, const N: usize> SMatrix<T, N, N> {
    fn from_diagonal(diagonal: &SVector<T, N>) -> SMatrix<T, N, N> {
        Self::__from_columns(from_diagonal(diagonal.__vector()))
    }

    fn diagonal(&self) -> SVector<T, N> {
        let columns = self.__columns();
        Columns::__from_vector(std::array::from_fn(|nth| columns[nth][nth]))
    }

    fn trace(&self) -> T {
        self.diagonal().sum()
    }

    fn determinant(&self) -> T
    where
        T: Float,
    {
        determinant(self.__columns())
    }

    fn try_inverse(self) -> Option<SMatrix<T, N, N>>
    where
        T: Float,
    {
        let (inverse, exists) = inverse(self.__columns());
        exists.then_some(Self::__from_columns(inverse))
    }
}

#[device(extension = VectorMethods, operator)]
impl<T: Scalar, const N: usize> SVector<T, N> {
    fn ith(axis: usize, length: T) -> SVector<T, N> {
        let mut vector = [T::ZERO; N];
        vector[axis] = length;
        Self::__from_vector(vector)
    }

    fn x() -> SVector<T, N> {
        Self::ith(0, T::ONE)
    }

    fn y() -> SVector<T, N> {
        Self::ith(1, T::ONE)
    }

    fn z() -> SVector<T, N> {
        Self::ith(2, T::ONE)
    }

    fn x_axis() -> Unit<SVector<T, N>> {
        Columns::__from_vector(Self::x().__vector())
    }

    fn y_axis() -> Unit<SVector<T, N>> {
        Columns::__from_vector(Self::y().__vector())
    }

    fn z_axis() -> Unit<SVector<T, N>> {
        Columns::__from_vector(Self::z().__vector())
    }

    fn xy(&self) -> SVector<T, 2> {
        Columns::__from_vector(std::array::from_fn(|axis| self.__vector()[axis]))
    }

    fn xyz(&self) -> SVector<T, 3> {
        Columns::__from_vector(std::array::from_fn(|axis| self.__vector()[axis]))
    }

    fn lerp(&self, other: &SVector<T, N>, share: T) -> SVector<T, N> {
        Self::__from_vector(mixed(
            self.__vector(),
            T::ONE - share,
            other.__vector(),
            share,
        ))
    }

    fn angle(&self, other: &SVector<T, N>) -> T
    where
        T: Float,
    {
        let has_direction = (self.norm() != T::ZERO) & (other.norm() != T::ZERO);
        if has_direction {
            angle(self.__vector(), other.__vector())
        } else {
            T::ZERO
        }
    }
}

#[device(extension = PlaneMethods, operator)]
impl<T: Scalar> SVector<T, 2> {
    fn perp(&self, other: &SVector<T, 2>) -> T {
        self.x * other.y - self.y * other.x
    }

    fn push(&self, last: T) -> SVector<T, 3> {
        Columns::__from_vector(resized(self.__vector(), last))
    }
}

#[device(extension = SpaceMethods, operator)]
impl<T: Scalar> SVector<T, 3> {
    fn cross(&self, other: &SVector<T, 3>) -> SVector<T, 3> {
        Self::__from_vector(cross(self.__vector(), other.__vector()))
    }

    fn push(&self, last: T) -> SVector<T, 4> {
        Columns::__from_vector(resized(self.__vector(), last))
    }
}

#[device(extension = ProjectiveMethods, operator)]
impl<T: Float> SMatrix<T, 4, 4> {
    fn transform_point(&self, point: &Point<T, 3>) -> Point<T, 3> {
        let [x, y, z, w] =
            transposed(self.__columns()).map(|row| dot(row, resized(point.__vector(), T::ONE)));
        Columns::__from_vector([x, y, z].map(|item| if w == T::ZERO { item } else { item / w }))
    }
}

/// `new` takes the items row by row.
macro_rules! constructors {
    ($($name:ident $ty:ty: $([$($item:ident)*])*;)*) => {
        $(
            #[device(extension = $name)]
            impl<T: Scalar> $ty {
                fn new($($($item: T),*),*) -> $ty {
                    Columns::__from_columns(transposed([$([$($item),*]),*]))
                }
            }
        )*

        /// The traits that a body imports.
        pub mod methods {
            pub use super::{
                FloatMatrixMethods as _, MatrixMethods as _, PlaneMethods as _, ProjectiveMethods as _, SpaceMethods as _, SquareMethods as _,
                VectorMethods as _, $($name as _),*
            };
        }
    };
}

constructors! {
    NewVector2 SVector<T, 2>: [x] [y];
    NewVector3 SVector<T, 3>: [x] [y] [z];
    NewVector4 SVector<T, 4>: [x] [y] [z] [w];
    NewVector5 SVector<T, 5>: [x] [y] [z] [w] [a];
    NewVector6 SVector<T, 6>: [x] [y] [z] [w] [a] [b];
    NewPoint2 Point<T, 2>: [x] [y];
    NewPoint3 Point<T, 3>: [x] [y] [z];
    NewMatrix2 SMatrix<T, 2, 2>: [m11 m12] [m21 m22];
    NewMatrix3 SMatrix<T, 3, 3>: [m11 m12 m13] [m21 m22 m23] [m31 m32 m33];
    NewMatrix4 SMatrix<T, 4, 4>: [m11 m12 m13 m14] [m21 m22 m23 m24] [m31 m32 m33 m34] [m41 m42 m43 m44];
}
