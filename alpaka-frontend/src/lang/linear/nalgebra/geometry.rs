//! The methods of nalgebra's points, unit vectors, quaternions and rotations.

use super::super::arrays::{
    dot, from_diagonal, length, normalised, resized, scaled, times_vector, transposed,
};
use super::super::rotations::{
    about, about_nth, along_arc, along_chord, by_vector, compose, conjugate, imaginary, rotate,
    to_matrix,
};
use super::Columns;
use crate::lang::{Float, Scalar};
use alpaka_macros::device;
use nalgebra::{Point, Quaternion, Rotation, SMatrix, SVector, Unit, UnitQuaternion};

#[device(extension = PointMethods, operator)]
impl<T: Scalar, const N: usize> Point<T, N> {
    fn origin() -> Point<T, N> {
        Self::__from_vector([T::ZERO; N])
    }

    fn lerp(&self, other: &Point<T, N>, share: T) -> Point<T, N> {
        Self::__from_vector(self.coords.lerp(&other.coords, share).__vector())
    }
}

/// A `Unit` of a vector or a quaternion of the type `V`.
#[device(builtin, operator)]
pub trait UnitMethods<T: Float, V: Columns<T, N, 1>, const N: usize>: Columns<T, N, 1> {
    fn new_unchecked(value: V) -> Self {
        Self::__from_vector(value.__vector())
    }

    fn new_normalize(value: V) -> Self {
        let norm = length(value.__vector());
        Self::__from_vector(value.__vector().map(|item| item / norm))
    }

    fn try_new(value: V, least: T) -> Option<Self> {
        (dot(value.__vector(), value.__vector()) > least * least)
            .then_some(Self::new_normalize(value))
    }

    fn into_inner(self) -> V {
        V::__from_vector(self.__vector())
    }

    fn renormalize(&mut self) -> T {
        let norm = length(self.__vector());
        *self = Self::new_normalize(self.into_inner());
        norm
    }
}

impl<T: Float, const N: usize> UnitMethods<T, SVector<T, N>, N> for Unit<SVector<T, N>> {}
impl<T: Float> UnitMethods<T, Quaternion<T>, 4> for UnitQuaternion<T> {}

// A `UnitQuaternion` reaches these through `Deref`. So each must mean the same there, or be among its own.
#[device(extension = QuaternionMethods, operator)]
impl<T: Float> Quaternion<T> {
    fn new(w: T, i: T, j: T, k: T) -> Quaternion<T> {
        Self::__from_vector([i, j, k, w])
    }

    fn from_parts(scalar: T, vector: SVector<T, 3>) -> Quaternion<T> {
        Self::__from_vector(resized(vector.__vector(), scalar))
    }

    fn from_imag(vector: SVector<T, 3>) -> Quaternion<T> {
        Self::from_parts(T::ZERO, vector)
    }

    fn identity() -> Quaternion<T> {
        Self::new(T::ONE, T::ZERO, T::ZERO, T::ZERO)
    }

    fn scalar(&self) -> T {
        self.coords.w
    }

    fn imag(&self) -> SVector<T, 3> {
        self.coords.xyz()
    }

    fn conjugate(&self) -> Quaternion<T> {
        Self::__from_vector(conjugate(self.__vector()))
    }

    fn dot(&self, other: &Quaternion<T>) -> T {
        self.coords.dot(&other.coords)
    }

    fn norm(&self) -> T {
        self.coords.norm()
    }

    fn normalize(&self) -> Quaternion<T> {
        Self::__from_vector(normalised(self.__vector()))
    }
}

#[device(extension = UnitQuaternionMethods, operator)]
impl<T: Float> UnitQuaternion<T> {
    fn identity() -> UnitQuaternion<T> {
        Self::new_unchecked(Quaternion::identity())
    }

    fn from_quaternion(quaternion: Quaternion<T>) -> UnitQuaternion<T> {
        Self::new_normalize(quaternion)
    }

    fn from_axis_angle(axis: &Unit<SVector<T, 3>>, angle: T) -> UnitQuaternion<T> {
        Self::__from_vector(about(axis.__vector(), angle))
    }

    fn from_scaled_axis(vector: SVector<T, 3>) -> UnitQuaternion<T> {
        Self::__from_vector(by_vector(vector.__vector()))
    }

    fn from_euler_angles(roll: T, pitch: T, yaw: T) -> UnitQuaternion<T> {
        Self::__from_vector(compose(
            about_nth(2, yaw),
            compose(about_nth(1, pitch), about_nth(0, roll)),
        ))
    }

    fn quaternion(&self) -> &Quaternion<T> {
        self
    }

    fn conjugate(&self) -> UnitQuaternion<T> {
        Self::__from_vector(conjugate(self.__vector()))
    }

    fn inverse(&self) -> UnitQuaternion<T> {
        self.conjugate()
    }

    fn angle(&self) -> T {
        length(imaginary(self.__vector())).atan2(self.coords.w.abs()) * 2.cast()
    }

    fn scaled_axis(&self) -> SVector<T, 3> {
        let (axis, sign) = (
            imaginary(self.__vector()),
            if self.coords.w < T::ZERO {
                -T::ONE
            } else {
                T::ONE
            },
        );
        let factor = if length(axis) > T::ZERO {
            sign * self.angle() / length(axis)
        } else {
            T::ZERO
        };
        Columns::__from_vector(scaled(axis, factor))
    }

    fn nlerp(&self, end: &UnitQuaternion<T>, share: T) -> UnitQuaternion<T> {
        Self::__from_vector(along_chord(self.__vector(), end.__vector(), share))
    }

    fn slerp(&self, end: &UnitQuaternion<T>, share: T) -> UnitQuaternion<T> {
        Self::__from_vector(along_arc(self.__vector(), end.__vector(), share))
    }

    fn transform_vector(&self, vector: &SVector<T, 3>) -> SVector<T, 3> {
        Columns::__from_vector(rotate(self.__vector(), vector.__vector()))
    }

    fn transform_point(&self, point: &Point<T, 3>) -> Point<T, 3> {
        Columns::__from_vector(rotate(self.__vector(), point.__vector()))
    }

    fn inverse_transform_vector(&self, vector: &SVector<T, 3>) -> SVector<T, 3> {
        self.inverse().transform_vector(vector)
    }

    fn to_rotation_matrix(self) -> Rotation<T, 3> {
        Columns::__from_columns(to_matrix(self.__vector()))
    }
}

#[device(extension = RotationMethods, operator)]
impl<T: Float, const N: usize> Rotation<T, N> {
    fn identity() -> Rotation<T, N> {
        Self::__from_columns(from_diagonal([T::ONE; N]))
    }

    #[twin(|_, args, _| Ok(args[0].clone()))]
    fn matrix(&self) -> &SMatrix<T, N, N> {
        Rotation::matrix(self)
    }

    fn into_inner(self) -> SMatrix<T, N, N> {
        *self.matrix()
    }

    fn transpose(&self) -> Rotation<T, N> {
        Self::__from_columns(transposed(self.__columns()))
    }

    fn inverse(&self) -> Rotation<T, N> {
        self.transpose()
    }

    fn transform_vector(&self, vector: &SVector<T, N>) -> SVector<T, N> {
        Columns::__from_vector(times_vector(self.__columns(), vector.__vector()))
    }
}

#[device(extension = PlaneRotationMethods, operator)]
impl<T: Float> Rotation<T, 2> {
    fn new(angle: T) -> Rotation<T, 2> {
        let (sine, cosine) = angle.sin_cos();
        Self::__from_columns([[cosine, sine], [-sine, cosine]])
    }
}

#[device(extension = SpaceRotationMethods, operator)]
impl<T: Float> Rotation<T, 3> {
    fn from_axis_angle(axis: &Unit<SVector<T, 3>>, angle: T) -> Rotation<T, 3> {
        UnitQuaternion::from_axis_angle(axis, angle).to_rotation_matrix()
    }
}

/// The traits that a body imports.
pub mod methods {
    pub use super::{
        PlaneRotationMethods as _, PointMethods as _, QuaternionMethods as _, RotationMethods as _,
        SpaceRotationMethods as _, UnitMethods as _, UnitQuaternionMethods as _,
    };
}
