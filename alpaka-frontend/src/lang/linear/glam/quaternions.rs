//! glam's quaternions.

use super::super::arrays::{dot, length, normalised, scaled, zip};
use super::super::rotations::{
    about, about_nth, along_arc, along_chord, by_vector, compose, conjugate, imaginary, nearer,
    rotate,
};
use super::Parts;
use crate::lang::Float;
use crate::lang::ops::{
    DeviceAdd, DeviceAddAssign, DeviceDiv, DeviceDivAssign, DeviceMul, DeviceMulAssign, DeviceNeg,
    DeviceSub, DeviceSubAssign,
};
use alpaka_macros::device;
use glam::{DQuat, DVec3, Quat, Vec3, Vec3A};

#[device(builtin, operator)]
pub trait Quaternion<T: Float>: Parts<T, 4> {
    type Vector: Parts<T, 3>;

    fn from_xyzw(x: T, y: T, z: T, w: T) -> Self {
        Self::__from_parts([x, y, z, w])
    }

    fn from_array(components: [T; 4]) -> Self {
        Self::__from_parts(components)
    }

    fn to_array(self) -> [T; 4] {
        self.__parts()
    }

    fn from_axis_angle(axis: Self::Vector, angle: T) -> Self {
        Self::__from_parts(about(axis.__parts(), angle))
    }

    fn from_scaled_axis(vector: Self::Vector) -> Self {
        Self::__from_parts(by_vector(vector.__parts()))
    }

    fn from_rotation_x(angle: T) -> Self {
        Self::__from_parts(about_nth(0, angle))
    }

    fn from_rotation_y(angle: T) -> Self {
        Self::__from_parts(about_nth(1, angle))
    }

    fn from_rotation_z(angle: T) -> Self {
        Self::__from_parts(about_nth(2, angle))
    }

    fn to_axis_angle(self) -> (Self::Vector, T) {
        let axis = imaginary(self.__parts());
        let (sine, cosine) = (length(axis), self.__parts()[3]);
        // glam's limit for an axis that is lost in rounding.
        if sine >= 1e-8.cast() {
            (
                Self::Vector::__from_parts(axis.map(|value| value / sine)),
                sine.atan2(cosine) * 2.cast(),
            )
        } else {
            (
                Self::Vector::__from_parts([T::ONE, T::ZERO, T::ZERO]),
                T::ZERO,
            )
        }
    }

    fn xyz(self) -> Self::Vector {
        Self::Vector::__from_parts(imaginary(self.__parts()))
    }

    fn conjugate(self) -> Self {
        Self::__from_parts(conjugate(self.__parts()))
    }

    fn inverse(self) -> Self {
        self.conjugate()
    }

    fn dot(self, other: Self) -> T {
        dot(self.__parts(), other.__parts())
    }

    fn length(self) -> T {
        length(self.__parts())
    }

    fn length_squared(self) -> T {
        self.dot(self)
    }

    fn normalize(self) -> Self {
        Self::__from_parts(normalised(self.__parts()))
    }

    fn lerp(self, end: Self, share: T) -> Self {
        Self::__from_parts(along_chord(
            self.__parts(),
            nearer(self.__parts(), end.__parts()),
            share,
        ))
    }

    fn slerp(self, end: Self, share: T) -> Self {
        Self::__from_parts(along_arc(self.__parts(), end.__parts(), share))
    }

    fn mul_vec3(self, vector: Self::Vector) -> Self::Vector {
        Self::Vector::__from_parts(rotate(self.__parts(), vector.__parts()))
    }

    fn mul_quat(self, other: Self) -> Self {
        Self::__from_parts(compose(self.__parts(), other.__parts()))
    }
}

macro_rules! quaternions {
    ($($name:ident $ty:ident $vector:ident, rotates $($rotated:ident)*;)*) => {$(
        impl Quaternion<$ty> for $name {
            type Vector = $vector;
        }

        operators! { $name:
            DeviceAdd add DeviceAddAssign add_assign + $name, |a, b| $name::__from_parts(zip(a.__parts(), b.__parts(), |a, b| a + b));
            DeviceSub sub DeviceSubAssign sub_assign - $name, |a, b| $name::__from_parts(zip(a.__parts(), b.__parts(), |a, b| a - b));
            DeviceMul mul DeviceMulAssign mul_assign * $name, |a, b| a.mul_quat(b);
            DeviceMul mul DeviceMulAssign mul_assign * $ty, |a, b| $name::__from_parts(scaled(a.__parts(), b));
            DeviceDiv div DeviceDivAssign div_assign / $ty, |a, b| $name::__from_parts(a.__parts().map(|a| a / b));
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DeviceNeg for $name {
            fn neg(self) -> $name {
                self * -1.0
            }
        }

        $(
            #[device(builtin, operator)]
            #[diagnostic::do_not_recommend]
            impl DeviceMul<$rotated> for $name {
                fn mul(self, vector: $rotated) -> $rotated {
                    $rotated::__from_parts(rotate(self.__parts(), vector.__parts()))
                }
            }
        )*
    )*};
}

quaternions! {
    Quat f32 Vec3, rotates Vec3 Vec3A;
    DQuat f64 DVec3, rotates DVec3;
}
