//! The operators, comparisons and conversions of nalgebra's types.

#![allow(
    clippy::needless_borrow,
    reason = "one body serves values and references"
)]

use super::super::arrays::{product, scaled, times_vector, zip};
use super::super::rotations::compose;
use super::Columns;
use crate::lang::compare::DevicePartialEq;
use crate::lang::convert::DeviceFrom;
use crate::lang::iter::{DeviceIterator, DeviceSum, Term};
use crate::lang::ops::{
    DeviceAdd, DeviceAddAssign, DeviceDiv, DeviceDivAssign, DeviceMul, DeviceMulAssign, DeviceNeg,
    DeviceSub, DeviceSubAssign,
};
use crate::lang::{Float, Scalar};
use alpaka_macros::device;
use nalgebra::{Point, Quaternion, Rotation, SMatrix, SVector, UnitQuaternion};

operator!([T: Scalar, const R: usize, const C: usize] DeviceAdd add(a: SMatrix<T, R, C>, b: SMatrix<T, R, C>) -> SMatrix<T, R, C> {
    a.zip_map(&b, |a, b| a + b)
});
operator!([T: Scalar, const R: usize, const C: usize] DeviceSub sub(a: SMatrix<T, R, C>, b: SMatrix<T, R, C>) -> SMatrix<T, R, C> {
    a.zip_map(&b, |a, b| a - b)
});
operator!([T: Scalar, const R: usize, const K: usize, const C: usize] DeviceMul mul(a: SMatrix<T, R, K>, b: SMatrix<T, K, C>) -> SMatrix<T, R, C> {
    Columns::__from_columns(product(a.__columns(), b.__columns()))
});
operator!([T: Scalar, const N: usize] DeviceMul mul(a: SMatrix<T, N, N>, b: Point<T, N>) -> Point<T, N> {
    Columns::__from_vector(times_vector(a.__columns(), b.__vector()))
});
operator!([T: Scalar, const N: usize] DeviceSub sub(a: Point<T, N>, b: Point<T, N>) -> SVector<T, N> {
    a.coords - b.coords
});
operator!([T: Scalar, const N: usize] DeviceAdd add(a: Point<T, N>, b: SVector<T, N>) -> Point<T, N> {
    Columns::__from_vector((a.coords + b).__vector())
});
operator!([T: Scalar, const N: usize] DeviceSub sub(a: Point<T, N>, b: SVector<T, N>) -> Point<T, N> {
    Columns::__from_vector((a.coords - b).__vector())
});

assignments!([T: Scalar, const R: usize, const C: usize] SMatrix<T, R, C>:
    DeviceAddAssign add_assign + SMatrix<T, R, C>, DeviceAddAssign add_assign + &SMatrix<T, R, C>,
    DeviceSubAssign sub_assign - SMatrix<T, R, C>, DeviceSubAssign sub_assign - &SMatrix<T, R, C>,
    DeviceMulAssign mul_assign * SMatrix<T, C, C>, DeviceMulAssign mul_assign * T, DeviceDivAssign div_assign / T);
assignments!([T: Scalar, const N: usize] Point<T, N>: DeviceAddAssign add_assign + SVector<T, N>, DeviceSubAssign sub_assign - SVector<T, N>);

/// What a matrix takes both as a value and as a reference.
macro_rules! with_numbers {
    ($($matrix:ty),*) => {$(
        operator!(@one [T: Scalar, const R: usize, const C: usize] DeviceMul mul(a: $matrix, b: T) -> SMatrix<T, R, C> { a.scale(b) });
        operator!(@one [T: Scalar, const R: usize, const C: usize] DeviceDiv div(a: $matrix, b: T) -> SMatrix<T, R, C> { a.unscale(b) });

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<T: Scalar + std::ops::Neg<Output = T>, const R: usize, const C: usize> DeviceNeg for $matrix {
            fn neg(self) -> SMatrix<T, R, C> {
                self.map(|item| -item)
            }
        }
    )*};
}
with_numbers!(SMatrix<T, R, C>, &SMatrix<T, R, C>);

macro_rules! from_the_left {
    ($($number:ident)*) => {$(
        operator!(@one [const R: usize, const C: usize] DeviceMul mul(a: $number, b: SMatrix<$number, R, C>) -> SMatrix<$number, R, C> { b.scale(a) });
        operator!(@one [const R: usize, const C: usize] DeviceMul mul(a: $number, b: &SMatrix<$number, R, C>) -> SMatrix<$number, R, C> { b.scale(a) });
    )*};
}
from_the_left!(f32 f64 i32 i64 u32 u64 usize);

// nalgebra has these only for its own bound on floats.
operator!([T: Float + nalgebra::RealField] DeviceMul mul(a: Quaternion<T>, b: Quaternion<T>) -> Quaternion<T> {
    Columns::__from_vector(compose(a.__vector(), b.__vector()))
});
operator!([T: Float + nalgebra::RealField] DeviceAdd add(a: Quaternion<T>, b: Quaternion<T>) -> Quaternion<T> {
    Columns::__from_vector(zip(a.__vector(), b.__vector(), |a, b| a + b))
});
operator!([T: Float + nalgebra::RealField] DeviceSub sub(a: Quaternion<T>, b: Quaternion<T>) -> Quaternion<T> {
    Columns::__from_vector(zip(a.__vector(), b.__vector(), |a, b| a - b))
});
operator!(@one [T: Float + nalgebra::RealField] DeviceMul mul(a: Quaternion<T>, b: T) -> Quaternion<T> {
    Columns::__from_vector(scaled(a.__vector(), b))
});
operator!([T: Float + nalgebra::RealField] DeviceMul mul(a: UnitQuaternion<T>, b: UnitQuaternion<T>) -> UnitQuaternion<T> {
    Columns::__from_vector(compose(a.__vector(), b.__vector()))
});
operator!([T: Float + nalgebra::RealField] DeviceMul mul(a: UnitQuaternion<T>, b: SVector<T, 3>) -> SVector<T, 3> {
    a.transform_vector(&b)
});
operator!([T: Float + nalgebra::RealField] DeviceMul mul(a: UnitQuaternion<T>, b: Point<T, 3>) -> Point<T, 3> {
    a.transform_point(&b)
});
operator!([T: Float, const N: usize] DeviceMul mul(a: Rotation<T, N>, b: Rotation<T, N>) -> Rotation<T, N> {
    Columns::__from_columns(product(a.__columns(), b.__columns()))
});
operator!([T: Float, const N: usize, const C: usize] DeviceMul mul(a: Rotation<T, N>, b: SMatrix<T, N, C>) -> SMatrix<T, N, C> {
    a.matrix() * b
});
operator!([T: Float, const N: usize] DeviceMul mul(a: Rotation<T, N>, b: Point<T, N>) -> Point<T, N> {
    a.matrix() * b
});

assignments!([T: Float + nalgebra::RealField] Quaternion<T>: DeviceAddAssign add_assign + Quaternion<T>);
assignments!([T: Float + nalgebra::RealField] UnitQuaternion<T>: DeviceMulAssign mul_assign * UnitQuaternion<T>);

macro_rules! comparisons {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<T: Scalar, $($generics)*> DevicePartialEq for $ty {
            fn eq(&self, other: &Self) -> bool {
                self.__columns() == other.__columns()
            }
        }
    )*};
}

comparisons! {
    [const R: usize, const C: usize] SMatrix<T, R, C>;
    [const N: usize] Point<T, N>;
}

macro_rules! conversions {
    ($([$($generics:tt)*] $from:ty => $to:ty, |$value:ident| $result:expr;)*) => {$(
        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<T: Scalar, $($generics)*> DeviceFrom<$from> for $to {
            fn from($value: $from) -> Self {
                $result
            }
        }
    )*};
}

conversions! {
    [const N: usize] [T; N] => SVector<T, N>, |items| Columns::__from_vector(items);
    [const N: usize] SVector<T, N> => [T; N], |vector| vector.__vector();
    [const R: usize, const C: usize] [[T; R]; C] => SMatrix<T, R, C>, |columns| Columns::__from_columns(columns);
    [const R: usize, const C: usize] SMatrix<T, R, C> => [[T; R]; C], |matrix| matrix.__columns();
    [const N: usize] [T; N] => Point<T, N>, |items| Columns::__from_vector(items);
    [const N: usize] SVector<T, N> => Point<T, N>, |vector| Columns::__from_vector(vector.__vector());
}

#[device(builtin, operator)]
#[diagnostic::do_not_recommend]
impl<A: Term<SMatrix<T, R, C>>, T: Scalar, const R: usize, const C: usize> DeviceSum<A>
    for SMatrix<T, R, C>
{
    fn sum<I: DeviceIterator<Item = A>>(items: I) -> Self {
        items.fold(Self::zeros(), |total, item| total + item.__value())
    }
}
