//! glam's vectors. Each method rounds in the order of glam's for a vector with plain fields, and so gives its bits.

use super::super::arrays::{
    angle, cross, dot, length, mixed, normalised, reduce, resized, scaled, zip,
};
use super::Parts;
use crate::lang::convert::DeviceFrom;
use crate::lang::iter::{DeviceIterator, DeviceSum, Term};
use crate::lang::ops::{
    DeviceAdd, DeviceAddAssign, DeviceDiv, DeviceDivAssign, DeviceMul, DeviceMulAssign, DeviceNeg,
    DeviceRem, DeviceRemAssign, DeviceSub, DeviceSubAssign,
};
use crate::lang::{Float, Scalar};
use alpaka_macros::device;
use glam::{
    BVec2, BVec3, BVec4, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3,
    Vec3A, Vec4,
};

/// The vector with the first components of `vector`, and then `filler`.
#[device]
#[hidden]
pub(super) fn resize<T: Scalar, const N: usize, const M: usize, V: Parts<T, M>>(
    vector: impl Parts<T, N>,
    filler: T,
) -> V {
    V::__from_parts(resized(vector.__parts(), filler))
}

#[device]
#[hidden]
fn convert<T: Scalar, U: Scalar, const N: usize, V: Parts<U, N>>(vector: impl Parts<T, N>) -> V {
    V::__from_parts(vector.__parts().map(|value| value.cast()))
}

#[device(builtin, operator)]
pub trait Vector<T: Scalar, const N: usize>: Parts<T, N> {
    fn from_array(components: [T; N]) -> Self {
        Self::__from_parts(components)
    }

    fn to_array(&self) -> [T; N] {
        self.__parts()
    }

    fn from_slice(components: &[T]) -> Self {
        Self::__from_parts(std::array::from_fn(|axis| components[axis]))
    }

    fn splat(value: T) -> Self {
        Self::__from_parts([value; N])
    }

    fn map(self, function: impl FnMut(T) -> T) -> Self {
        Self::__from_parts(self.__parts().map(function))
    }

    fn __zip(self, other: Self, function: impl FnMut(T, T) -> T) -> Self {
        Self::__from_parts(zip(self.__parts(), other.__parts(), function))
    }

    fn __with(self, axis: usize, value: T) -> Self {
        let mut components = self.__parts();
        components[axis] = value;
        Self::__from_parts(components)
    }

    fn with_x(self, x: T) -> Self {
        self.__with(0, x)
    }

    fn with_y(self, y: T) -> Self {
        self.__with(1, y)
    }

    fn element_sum(self) -> T {
        reduce(self.__parts(), |a, b| a + b)
    }

    fn element_product(self) -> T {
        reduce(self.__parts(), |a, b| a * b)
    }

    fn min_element(self) -> T {
        reduce(self.__parts(), |a, b| if a < b { a } else { b })
    }

    fn max_element(self) -> T {
        reduce(self.__parts(), |a, b| if a > b { a } else { b })
    }

    fn min(self, other: Self) -> Self {
        self.__zip(other, |a, b| if a < b { a } else { b })
    }

    fn max(self, other: Self) -> Self {
        self.__zip(other, |a, b| if a > b { a } else { b })
    }

    fn clamp(self, least: Self, most: Self) -> Self {
        self.max(least).min(most)
    }

    fn abs(self) -> Self {
        self.map(|value| value.abs())
    }

    fn dot(self, other: Self) -> T {
        dot(self.__parts(), other.__parts())
    }

    fn length_squared(self) -> T {
        self.dot(self)
    }

    fn distance_squared(self, other: Self) -> T {
        self.__zip(other, |a, b| a - b).length_squared()
    }
}

macro_rules! float_vector {
    ($($each:ident)*) => {
        #[device(builtin, operator)]
        pub trait FloatVector<T: Float, const N: usize>: Vector<T, N> {
            $(fn $each(self) -> Self {
                self.map(|value| value.$each())
            })*

            fn fract_gl(self) -> Self {
                self.map(|value| value - value.floor())
            }

            fn powf(self, power: T) -> Self {
                self.map(|value| value.powf(power))
            }

            fn copysign(self, signs: Self) -> Self {
                self.__zip(signs, |value, sign| value.copysign(sign))
            }

            fn rem_euclid(self, divisors: Self) -> Self {
                self.__zip(divisors, |value, divisor| value.rem_euclid(divisor))
            }

            fn mul_add(self, factor: Self, addend: Self) -> Self {
                let (a, b, c) = (self.__parts(), factor.__parts(), addend.__parts());
                Self::__from_parts(std::array::from_fn(|axis| a[axis].mul_add(b[axis], c[axis])))
            }

            fn is_finite(self) -> bool {
                reduce(self.__parts().map(|value| value.is_finite()), |a, b| a & b)
            }

            fn is_nan(self) -> bool {
                reduce(self.__parts().map(|value| value.is_nan()), |a, b| a | b)
            }

            fn abs_diff_eq(self, other: Self, most: T) -> bool {
                reduce(zip(self.__parts(), other.__parts(), |a, b| (a - b).abs() <= most), |a, b| a & b)
            }

            fn length(self) -> T {
                length(self.__parts())
            }

            fn length_recip(self) -> T {
                T::ONE / self.length()
            }

            fn distance(self, other: Self) -> T {
                self.distance_squared(other).sqrt()
            }

            fn normalize(self) -> Self {
                Self::__from_parts(normalised(self.__parts()))
            }

            fn try_normalize(self) -> Option<Self> {
                let scale = self.length_recip();
                (scale.is_finite() & (scale > T::ZERO)).then_some(self.normalize())
            }

            fn normalize_or(self, fallback: Self) -> Self {
                self.try_normalize().unwrap_or(fallback)
            }

            fn normalize_or_zero(self) -> Self {
                self.normalize_or(Self::splat(T::ZERO))
            }

            fn clamp_length_max(self, most: T) -> Self {
                let length = self.length();
                if self.length_squared() > most * most { self.map(|value| most * (value / length)) } else { self }
            }

            fn lerp(self, other: Self, share: T) -> Self {
                Self::__from_parts(mixed(self.__parts(), T::ONE - share, other.__parts(), share))
            }

            fn midpoint(self, other: Self) -> Self {
                self.__zip(other, |a, b| (a + b) * 0.5.cast())
            }

            fn project_onto(self, other: Self) -> Self {
                Self::__from_parts(scaled(other.__parts(), self.dot(other) / other.length_squared()))
            }

            fn reject_from(self, other: Self) -> Self {
                self.__zip(self.project_onto(other), |a, b| a - b)
            }

            fn reflect(self, normal: Self) -> Self {
                let twice = (T::ONE + T::ONE) * self.dot(normal);
                self.__zip(normal, |value, across| value - twice * across)
            }

            fn refract(self, normal: Self, ratio: T) -> Self {
                let cosine = normal.dot(self);
                let square = T::ONE - ratio * ratio * (T::ONE - cosine * cosine);
                let bent = mixed(self.__parts(), ratio, normal.__parts(), -(ratio * cosine + square.sqrt()));
                Self::__from_parts(if square >= T::ZERO { bent } else { [T::ZERO; N] })
            }
        }
    };
}
float_vector!(signum floor ceil round trunc fract recip sqrt exp ln sin cos);

#[device(builtin, operator)]
pub trait Vector2<T: Scalar>: Vector<T, 2> {
    type Longer: Parts<T, 3>;

    fn new(x: T, y: T) -> Self {
        Self::__from_parts([x, y])
    }

    fn extend(self, z: T) -> Self::Longer {
        resize(self, z)
    }

    fn perp(self) -> Self {
        let [x, y] = self.__parts();
        Self::new(T::__EMPTY_SUM - y, x)
    }

    fn perp_dot(self, other: Self) -> T {
        let (a, b) = (self.__parts(), other.__parts());
        a[0] * b[1] - a[1] * b[0]
    }

    fn rotate(self, other: Self) -> Self {
        let (a, b) = (self.__parts(), other.__parts());
        Self::new(a[0] * b[0] - a[1] * b[1], a[1] * b[0] + a[0] * b[1])
    }

    fn from_angle(angle: T) -> Self
    where
        T: Float,
    {
        let (sine, cosine) = angle.sin_cos();
        Self::new(cosine, sine)
    }

    fn to_angle(self) -> T
    where
        T: Float,
    {
        let [x, y] = self.__parts();
        y.atan2(x)
    }

    fn as_vec2(&self) -> Vec2 {
        convert(*self)
    }

    fn as_dvec2(&self) -> DVec2 {
        convert(*self)
    }

    fn as_ivec2(&self) -> IVec2 {
        convert(*self)
    }

    fn as_uvec2(&self) -> UVec2 {
        convert(*self)
    }
}

#[device(builtin, operator)]
pub trait Vector3<T: Scalar>: Vector<T, 3> {
    type Shorter: Parts<T, 2>;
    type Longer: Parts<T, 4>;

    fn new(x: T, y: T, z: T) -> Self {
        Self::__from_parts([x, y, z])
    }

    fn with_z(self, z: T) -> Self {
        self.__with(2, z)
    }

    fn extend(self, w: T) -> Self::Longer {
        resize(self, w)
    }

    fn truncate(self) -> Self::Shorter {
        resize(self, T::ZERO)
    }

    fn xy(self) -> Self::Shorter {
        self.truncate()
    }

    fn xz(self) -> Self::Shorter {
        self.with_y(self.__parts()[2]).truncate()
    }

    fn yz(self) -> Self::Shorter {
        self.yzx().truncate()
    }

    fn __swizzle(self, axes: [usize; 3]) -> Self {
        let components = self.__parts();
        Self::__from_parts(axes.map(|axis| components[axis]))
    }

    fn xzy(self) -> Self {
        self.__swizzle([0, 2, 1])
    }

    fn yxz(self) -> Self {
        self.__swizzle([1, 0, 2])
    }

    fn yzx(self) -> Self {
        self.__swizzle([1, 2, 0])
    }

    fn zxy(self) -> Self {
        self.__swizzle([2, 0, 1])
    }

    fn zyx(self) -> Self {
        self.__swizzle([2, 1, 0])
    }

    /// The basis of Duff and others, "Building an Orthonormal Basis, Revisited", which glam also gives.
    fn any_orthonormal_pair(self) -> (Self, Self)
    where
        T: Float,
    {
        let [x, y, z] = self.__parts();
        let side = z.signum();
        let scale = -T::ONE / (side + z);
        let mixed = x * y * scale;
        let tangent = [T::ONE + side * x * x * scale, side * mixed, -side * x];
        let bitangent = [mixed, side + y * y * scale, -y];
        (Self::__from_parts(tangent), Self::__from_parts(bitangent))
    }

    fn any_orthonormal_vector(self) -> Self
    where
        T: Float,
    {
        self.any_orthonormal_pair().1
    }

    fn cross(self, other: Self) -> Self {
        Self::__from_parts(cross(self.__parts(), other.__parts()))
    }

    fn angle_between(self, other: Self) -> T
    where
        T: Float,
    {
        angle(self.__parts(), other.__parts())
    }

    fn as_vec3(&self) -> Vec3 {
        convert(*self)
    }

    fn as_dvec3(&self) -> DVec3 {
        convert(*self)
    }

    fn as_ivec3(&self) -> IVec3 {
        convert(*self)
    }

    fn as_uvec3(&self) -> UVec3 {
        convert(*self)
    }
}

#[device(builtin, operator)]
pub trait Vector4<T: Scalar>: Vector<T, 4> {
    type Shorter: Parts<T, 3>;

    fn new(x: T, y: T, z: T, w: T) -> Self {
        Self::__from_parts([x, y, z, w])
    }

    fn with_z(self, z: T) -> Self {
        self.__with(2, z)
    }

    fn with_w(self, w: T) -> Self {
        self.__with(3, w)
    }

    fn truncate(self) -> Self::Shorter {
        resize(self, T::ZERO)
    }

    fn xyz(self) -> Self::Shorter {
        self.truncate()
    }

    fn as_vec4(&self) -> Vec4 {
        convert(*self)
    }

    fn as_dvec4(&self) -> DVec4 {
        convert(*self)
    }

    fn as_ivec4(&self) -> IVec4 {
        convert(*self)
    }

    fn as_uvec4(&self) -> UVec4 {
        convert(*self)
    }
}

macro_rules! comparisons {
    ($($method:ident $sign:tt)*) => {
        /// `Vec3A` and `Vec4` lack these, since their masks are opaque registers.
        #[device(builtin)]
        pub trait Comparisons<T: Scalar, const N: usize>: Vector<T, N> {
            type Mask: Truths<N>;

            $(fn $method(self, other: Self) -> Self::Mask {
                Self::Mask::__from_parts(zip(self.__parts(), other.__parts(), |a, b| a $sign b))
            })*

            fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self {
                let (mask, a, b) = (mask.__parts(), if_true.__parts(), if_false.__parts());
                Self::__from_parts(std::array::from_fn(|axis| if mask[axis] { a[axis] } else { b[axis] }))
            }
        }
    };
}
comparisons!(cmpeq == cmpne != cmplt < cmple <= cmpgt > cmpge >=);

#[device(builtin)]
pub trait Truths<const N: usize>: Parts<bool, N> {
    fn any(self) -> bool {
        reduce(self.__parts(), |a, b| a | b)
    }

    fn all(self) -> bool {
        reduce(self.__parts(), |a, b| a & b)
    }
}

impl Truths<2> for BVec2 {}
impl Truths<3> for BVec3 {}
impl Truths<4> for BVec4 {}

macro_rules! conversions {
    ($($from:ty => $to:ty, |$value:ident| $result:expr;)*) => {$(
        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DeviceFrom<$from> for $to {
            fn from($value: $from) -> Self {
                $result
            }
        }
    )*};
}

macro_rules! vector {
    ($name:ident: [$ty:ident; $len:literal] $($mask:ident)?) => {
        impl Vector<$ty, $len> for $name {}
        subscripts!([] $name: $ty, $len, 1);

        $(impl Comparisons<$ty, $len> for $name {
            type Mask = $mask;
        })?

        conversions! {
            [$ty; $len] => $name, |components| $name::__from_parts(components);
            $name => [$ty; $len], |vector| vector.__parts();
        }

        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl<A: Term<$name>> DeviceSum<A> for $name {
            fn sum<I: DeviceIterator<Item = A>>(items: I) -> Self {
                items.fold($name::ZERO, |total, item| total + item.__value())
            }
        }

        vector!(@operators $name $ty: DeviceAdd add DeviceAddAssign add_assign +, DeviceSub sub DeviceSubAssign sub_assign -,
            DeviceMul mul DeviceMulAssign mul_assign *, DeviceDiv div DeviceDivAssign div_assign /, DeviceRem rem DeviceRemAssign rem_assign %);
    };
    (@operators $name:ident $ty:ident: $($operator:ident $method:ident $assign:ident $assign_method:ident $sign:tt),*) => {$(
        operators! { $name:
            $operator $method $assign $assign_method $sign $name, |a, b| a.__zip(b, |a, b| a $sign b);
            $operator $method $assign $assign_method $sign $ty, |a, b| a.map(|a| a $sign b);
        }

        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl $operator<$name> for $ty {
            fn $method(self, other: $name) -> $name {
                other.map(|value| self $sign value)
            }
        }
    )*};
}

macro_rules! families {
    ($($ty:ident: $two:ident $three:ident $four:ident $($four_mask:ident)?;)*) => {$(
        vector!($two: [$ty; 2] BVec2);
        vector!($three: [$ty; 3] BVec3);
        vector!($four: [$ty; 4] $($four_mask)?);

        impl Vector2<$ty> for $two {
            type Longer = $three;
        }

        impl Vector3<$ty> for $three {
            type Shorter = $two;
            type Longer = $four;
        }

        impl Vector4<$ty> for $four {
            type Shorter = $three;
        }
    )*};
}

families! {
    f32: Vec2 Vec3 Vec4;
    f64: DVec2 DVec3 DVec4 BVec4;
    i32: IVec2 IVec3 IVec4 BVec4;
    u32: UVec2 UVec3 UVec4 BVec4;
}

vector!(Vec3A: [f32; 3]);

impl Vector3<f32> for Vec3A {
    type Shorter = Vec2;
    type Longer = Vec4;
}

conversions! {
    Vec3 => Vec3A, |vector| convert(vector);
    Vec3A => Vec3, |vector| convert(vector);
}

macro_rules! signed {
    ($($name:ident $(: $float:ident $len:literal)?),*) => {$(
        $(impl FloatVector<$float, $len> for $name {})?

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DeviceNeg for $name {
            fn neg(self) -> $name {
                self.map(|value| -value)
            }
        }
    )*};
}

signed!(Vec2: f32 2, Vec3: f32 3, Vec3A: f32 3, Vec4: f32 4, DVec2: f64 2, DVec3: f64 3, DVec4: f64 4, IVec2, IVec3, IVec4);
