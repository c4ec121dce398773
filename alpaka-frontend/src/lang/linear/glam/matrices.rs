//! glam's square matrices.

use super::super::arrays::{
    corner, determinant, from_diagonal, inverse, matrix, product, reduce, resized, scaled,
    times_vector, transposed, zip,
};
use super::super::rotations::{about, about_nth, to_matrix};
use super::Parts;
use super::vectors::resize;
use crate::lang::Float;
use crate::lang::ops::{
    DeviceAdd, DeviceAddAssign, DeviceDiv, DeviceDivAssign, DeviceMul, DeviceMulAssign, DeviceNeg,
    DeviceSub, DeviceSubAssign,
};
use alpaka_macros::device;
use glam::{
    DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, Mat2, Mat3, Mat3A, Mat4, Quat, Vec2, Vec3,
    Vec3A, Vec4,
};

/// A matrix of `N` columns of the type `V`, and so of `LEN` numbers.
#[device(builtin, operator)]
pub trait Matrix<T: Float, V: Parts<T, N>, const N: usize, const LEN: usize>: Parts<V, N> {
    /// The vector that glam's methods take where they do not take a column.
    type Plain: Parts<T, N>;

    fn __new(columns: [[T; N]; N]) -> Self {
        Self::__from_parts(columns.map(|column| V::__from_parts(column)))
    }

    fn to_cols_array_2d(&self) -> [[T; N]; N] {
        self.__parts().map(|column| column.__parts())
    }

    fn __zip(self, other: Self, function: impl Fn(T, T) -> T) -> Self {
        Self::__new(zip(
            self.to_cols_array_2d(),
            other.to_cols_array_2d(),
            |a, b| zip(a, b, |a, b| function(a, b)),
        ))
    }

    fn __times<W: Parts<T, N>>(&self, vector: W) -> W {
        W::__from_parts(times_vector(self.to_cols_array_2d(), vector.__parts()))
    }

    fn from_cols_array_2d(columns: &[[T; N]; N]) -> Self {
        Self::__new(*columns)
    }

    fn from_cols_array(items: &[T; LEN]) -> Self {
        Self::__new(matrix(|row, column| items[column * N + row]))
    }

    fn to_cols_array(&self) -> [T; LEN] {
        let columns = self.to_cols_array_2d();
        std::array::from_fn(|nth| columns[nth / N][nth % N])
    }

    fn from_diagonal(diagonal: Self::Plain) -> Self {
        Self::__new(from_diagonal(diagonal.__parts()))
    }

    fn col(&self, column: usize) -> V {
        self.__parts()[column]
    }

    fn row(&self, row: usize) -> V {
        self.transpose().col(row)
    }

    fn transpose(&self) -> Self {
        Self::__new(transposed(self.to_cols_array_2d()))
    }

    fn determinant(&self) -> T {
        determinant(self.to_cols_array_2d())
    }

    fn inverse(&self) -> Self {
        Self::__new(inverse(self.to_cols_array_2d()).0)
    }

    fn try_inverse(&self) -> Option<Self> {
        let inverse = self.inverse();
        inverse.is_finite().then_some(inverse)
    }

    fn is_finite(&self) -> bool {
        reduce(self.to_cols_array().map(|item| item.is_finite()), |a, b| {
            a & b
        })
    }

    fn mul_scalar(&self, factor: T) -> Self {
        Self::__new(self.to_cols_array_2d().map(|column| scaled(column, factor)))
    }
}

#[device(builtin, operator)]
pub trait Matrix2<T: Float, V: Parts<T, 2>>: Matrix<T, V, 2, 4> {
    fn from_cols(x_axis: V, y_axis: V) -> Self {
        Self::__from_parts([x_axis, y_axis])
    }

    fn from_angle(angle: T) -> Self {
        let (sine, cosine) = angle.sin_cos();
        Self::__new([[cosine, sine], [-sine, cosine]])
    }

    fn mul_vec2(&self, vector: V) -> V {
        self.__times(vector)
    }
}

/// The matrices that can rotate space.
#[device(builtin, operator)]
pub trait Rotation<T: Float, V: Parts<T, N>, const N: usize, const LEN: usize>:
    Matrix<T, V, N, LEN>
{
    type Quaternion: Parts<T, 4>;
    type Vector: Parts<T, 3>;

    fn __of_rotation(rotation: [T; 4]) -> Self {
        Self::__new(corner(to_matrix(rotation)))
    }

    fn from_quat(rotation: Self::Quaternion) -> Self {
        Self::__of_rotation(rotation.__parts())
    }

    fn from_axis_angle(axis: Self::Vector, angle: T) -> Self {
        Self::__of_rotation(about(axis.__parts(), angle))
    }

    fn from_rotation_x(angle: T) -> Self {
        Self::__of_rotation(about_nth(0, angle))
    }

    fn from_rotation_y(angle: T) -> Self {
        Self::__of_rotation(about_nth(1, angle))
    }

    fn from_rotation_z(angle: T) -> Self {
        Self::__of_rotation(about_nth(2, angle))
    }
}

#[device(builtin, operator)]
pub trait Matrix3<T: Float, V: Parts<T, 3>>: Rotation<T, V, 3, 9> {
    type Larger: Parts<Self::Longer, 4>;
    type Longer: Parts<T, 4>;

    fn from_cols(x_axis: V, y_axis: V, z_axis: V) -> Self {
        Self::__from_parts([x_axis, y_axis, z_axis])
    }

    fn from_mat4(larger: Self::Larger) -> Self {
        Self::__new(corner(larger.__parts().map(|column| column.__parts())))
    }

    fn mul_vec3(&self, vector: Self::Plain) -> Self::Plain {
        self.__times(vector)
    }
}

#[device(builtin, operator)]
pub trait Matrix4<T: Float, V: Parts<T, 4>>: Rotation<T, V, 4, 16> {
    fn from_cols(x_axis: V, y_axis: V, z_axis: V, w_axis: V) -> Self {
        Self::__from_parts([x_axis, y_axis, z_axis, w_axis])
    }

    fn __affine(linear: [[T; 3]; 3], translation: Self::Vector) -> Self {
        let mut columns: [[T; 4]; 4] = corner(linear);
        columns[3] = resized(translation.__parts(), T::ONE);
        Self::__new(columns)
    }

    fn from_translation(translation: Self::Vector) -> Self {
        Self::__affine(from_diagonal([T::ONE; 3]), translation)
    }

    fn from_scale(scale: Self::Vector) -> Self {
        Self::__new(from_diagonal(resized(scale.__parts(), T::ONE)))
    }

    fn from_rotation_translation(rotation: Self::Quaternion, translation: Self::Vector) -> Self {
        Self::__affine(to_matrix(rotation.__parts()), translation)
    }

    fn from_scale_rotation_translation(
        scale: Self::Vector,
        rotation: Self::Quaternion,
        translation: Self::Vector,
    ) -> Self {
        let (axes, scale) = (to_matrix(rotation.__parts()), scale.__parts());
        Self::__affine(
            matrix(|row, column| axes[column][row] * scale[column]),
            translation,
        )
    }

    fn mul_vec4(&self, vector: V) -> V {
        self.__times(vector)
    }

    fn transform_point3(&self, point: Self::Vector) -> Self::Vector {
        resize(self.mul_vec4(resize(point, T::ONE)), T::ZERO)
    }

    fn transform_vector3(&self, vector: Self::Vector) -> Self::Vector {
        Self::Vector::__from_parts(times_vector(
            corner::<T, 4, 3>(self.to_cols_array_2d()),
            vector.__parts(),
        ))
    }

    fn project_point3(&self, point: Self::Vector) -> Self::Vector {
        let [x, y, z, w] = self.mul_vec4(resize(point, T::ONE)).__parts();
        Self::Vector::__from_parts([x / w, y / w, z / w])
    }
}

macro_rules! matrices {
    ($($name:ident: [$column:ident; $n:literal] $len:literal $ty:ident, $plain:ident $(, also $other:ident)?;)*) => {$(
        impl Matrix<$ty, $column, $n, $len> for $name {
            type Plain = $plain;
        }

        operators! { $name:
            DeviceAdd add DeviceAddAssign add_assign + $name, |a, b| a.__zip(b, |a, b| a + b);
            DeviceSub sub DeviceSubAssign sub_assign - $name, |a, b| a.__zip(b, |a, b| a - b);
            DeviceMul mul DeviceMulAssign mul_assign * $name, |a, b| $name::__new(product(a.to_cols_array_2d(), b.to_cols_array_2d()));
            DeviceMul mul DeviceMulAssign mul_assign * $ty, |a, b| a.mul_scalar(b);
            DeviceDiv div DeviceDivAssign div_assign / $ty, |a, b| a.__zip(a, |a, _| a / b);
        }

        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl DeviceMul<$name> for $ty {
            fn mul(self, other: $name) -> $name {
                other * self
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DeviceNeg for $name {
            fn neg(self) -> $name {
                self * -1.0
            }
        }

        matrices!(@transform $name: $column $($other)?);
    )*};
    (@transform $name:ident: $($vector:ident)*) => {$(
        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl DeviceMul<$vector> for $name {
            fn mul(self, vector: $vector) -> $vector {
                self.__times(vector)
            }
        }
    )*};
}

matrices! {
    Mat2: [Vec2; 2] 4 f32, Vec2;
    Mat3: [Vec3; 3] 9 f32, Vec3, also Vec3A;
    Mat3A: [Vec3A; 3] 9 f32, Vec3, also Vec3;
    Mat4: [Vec4; 4] 16 f32, Vec4;
    DMat2: [DVec2; 2] 4 f64, DVec2;
    DMat3: [DVec3; 3] 9 f64, DVec3;
    DMat4: [DVec4; 4] 16 f64, DVec4;
}

macro_rules! precisions {
    ($($ty:ident $quaternion:ident $vector:ident: $two:ident $short:ident, $four:ident $long:ident, $($three:ident $column:ident),*;)*) => {$(
        impl Matrix2<$ty, $short> for $two {}
        impl Matrix4<$ty, $long> for $four {}

        impl Rotation<$ty, $long, 4, 16> for $four {
            type Quaternion = $quaternion;
            type Vector = $vector;
        }

        $(
            impl Matrix3<$ty, $column> for $three {
                type Larger = $four;
                type Longer = $long;
            }

            impl Rotation<$ty, $column, 3, 9> for $three {
                type Quaternion = $quaternion;
                type Vector = $vector;
            }
        )*
    )*};
}

precisions! {
    f32 Quat Vec3: Mat2 Vec2, Mat4 Vec4, Mat3 Vec3, Mat3A Vec3A;
    f64 DQuat DVec3: DMat2 DVec2, DMat4 DVec4, DMat3 DVec3;
}
