//! `glam`'s float vectors that have plain fields. Each method rounds in the order of glam's, and so gives its bits.

#![allow(missing_docs, reason = "each method mirrors the one of `glam`")]

use super::compare::DevicePartialEq;
use super::convert::DeviceFrom;
use super::ops::{
    DeviceAdd, DeviceAddAssign, DeviceDiv, DeviceDivAssign, DeviceMul, DeviceMulAssign, DeviceNeg,
    DeviceSub, DeviceSubAssign,
};
use super::{Data, Element, Float, Struct, Words};
use crate::ir::{Type, Value};
use crate::stage::{Kind, Layout, Tree};
use alpaka_macros::device;
use glam::{DVec2, DVec3, DVec4, Vec2, Vec3};
use std::mem::offset_of;

#[device]
#[hidden]
fn lesser<T: Float>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

#[device]
#[hidden]
fn greater<T: Float>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// The methods of a vector of `N` numbers of the type `T`.
#[device(builtin, operator)]
pub trait Vector<T: Float, const N: usize>: Element {
    fn from_array(components: [T; N]) -> Self;
    fn to_array(&self) -> [T; N];

    fn splat(value: T) -> Self {
        Self::from_array([value; N])
    }

    fn map(self, mut function: impl FnMut(T) -> T) -> Self {
        let mut components = self.to_array();
        #[unroll]
        for axis in 0..N {
            components[axis] = function(components[axis]);
        }
        Self::from_array(components)
    }

    fn __pairwise(self, other: Self, function: impl Fn(T, T) -> T) -> Self {
        let (mut components, others) = (self.to_array(), other.to_array());
        #[unroll]
        for axis in 0..N {
            components[axis] = function(components[axis], others[axis]);
        }
        Self::from_array(components)
    }

    fn __reduce(self, function: impl Fn(T, T) -> T) -> T {
        let components = self.to_array();
        let mut result = components[0];
        #[unroll]
        for axis in 1..N {
            result = function(result, components[axis]);
        }
        result
    }

    fn element_sum(self) -> T {
        self.__reduce(|a, b| a + b)
    }

    fn element_product(self) -> T {
        self.__reduce(|a, b| a * b)
    }

    fn min_element(self) -> T {
        self.__reduce(|a, b| lesser(a, b))
    }

    fn max_element(self) -> T {
        self.__reduce(|a, b| greater(a, b))
    }

    fn min(self, other: Self) -> Self {
        self.__pairwise(other, |a, b| lesser(a, b))
    }

    fn max(self, other: Self) -> Self {
        self.__pairwise(other, |a, b| greater(a, b))
    }

    fn clamp(self, least: Self, most: Self) -> Self {
        self.max(least).min(most)
    }

    fn abs(self) -> Self {
        self.map(|value| value.abs())
    }

    fn signum(self) -> Self {
        self.map(|value| value.signum())
    }

    fn floor(self) -> Self {
        self.map(|value| value.floor())
    }

    fn ceil(self) -> Self {
        self.map(|value| value.ceil())
    }

    fn round(self) -> Self {
        self.map(|value| value.round())
    }

    fn trunc(self) -> Self {
        self.map(|value| value.trunc())
    }

    fn fract(self) -> Self {
        self.map(|value| value - value.trunc())
    }

    fn recip(self) -> Self {
        self.map(|value| T::ONE / value)
    }

    fn is_finite(self) -> bool {
        self.to_array()
            .into_iter()
            .fold(true, |all, value| all & value.is_finite())
    }

    fn dot(self, other: Self) -> T {
        self.__pairwise(other, |a, b| a * b).element_sum()
    }

    fn length_squared(self) -> T {
        self.dot(self)
    }

    fn length(self) -> T {
        self.length_squared().sqrt()
    }

    fn length_recip(self) -> T {
        T::ONE / self.length()
    }

    fn distance_squared(self, other: Self) -> T {
        self.__pairwise(other, |a, b| a - b).length_squared()
    }

    fn distance(self, other: Self) -> T {
        self.distance_squared(other).sqrt()
    }

    fn normalize(self) -> Self {
        let scale = self.length_recip();
        self.map(|value| value * scale)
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

    fn lerp(self, other: Self, share: T) -> Self {
        self.__pairwise(other, |a, b| a * (T::ONE - share) + b * share)
    }

    fn reflect(self, normal: Self) -> Self {
        let twice = (T::ONE + T::ONE) * self.dot(normal);
        self.__pairwise(normal, |value, across| value - twice * across)
    }
}

macro_rules! vectors {
    ($($name:ident $methods:ident: [$ty:ident; $len:literal] $($field:ident)* { $($own:tt)* })*) => {$(
        impl Struct for $name {
            const __FIELDS: &'static [&'static str] = &[$(stringify!($field)),*];
        }

        // SAFETY: each method takes the components in order.
        unsafe impl Data for $name {
            const __LEAVES: usize = $len;
            const __CLONE_IS_COPY: bool = true;

            fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
                Tree::structure([$((stringify!($field), $ty::__build(leaf))),*])
            }

            fn __encode(&self, words: &mut Vec<u64>) {
                [$(self.$field),*].__encode(words);
            }

            #[inline(always)]
            fn __decode(words: &mut Words<'_>) -> Self {
                Self { $($field: $ty::__decode(words)),* }
            }
        }

        // SAFETY: the offsets are rustc's, and each field is a number.
        unsafe impl Element for $name {
            const __IS_NUMBERS: bool = true;

            fn __layout() -> Layout {
                Layout::of::<Self>(Kind::Struct, [$((stringify!($field), offset_of!(Self, $field), $ty::__layout())),*])
            }

            #[inline(always)]
            fn __leaves(base: usize, visit: &mut impl FnMut(usize, usize)) {
                $($ty::__leaves(base + offset_of!(Self, $field), visit);)*
            }
        }

        #[device(builtin)]
        impl Vector<$ty, $len> for $name {
            fn from_array(components: [$ty; $len]) -> Self {
                let [$($field),*] = components;
                Self { $($field),* }
            }

            fn to_array(&self) -> [$ty; $len] {
                [$(self.$field),*]
            }
        }

        #[device(extension = $methods, operator)]
        impl $name {
            fn new($($field: $ty),*) -> $name {
                $name { $($field),* }
            }

            $($own)*
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DeviceFrom<[$ty; $len]> for $name {
            fn from(components: [$ty; $len]) -> Self {
                Self::from_array(components)
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DevicePartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                true $(& (self.$field == other.$field))*
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DeviceNeg for $name {
            fn neg(self) -> $name {
                self.map(|value| -value)
            }
        }

        vectors!(@operators $name $ty: DeviceAdd add DeviceAddAssign add_assign +, DeviceSub sub DeviceSubAssign sub_assign -,
            DeviceMul mul DeviceMulAssign mul_assign *, DeviceDiv div DeviceDivAssign div_assign /);
    )*};
    (@operators $name:ident $ty:ident: $($operator:ident $method:ident $assign:ident $assign_method:ident $sign:tt),*) => {$(
        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl $operator for $name {
            fn $method(self, other: Self) -> $name {
                self.__pairwise(other, |a, b| a $sign b)
            }
        }

        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl $operator<$ty> for $name {
            fn $method(self, other: $ty) -> $name {
                self.map(|value| value $sign other)
            }
        }

        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl $operator<$name> for $ty {
            fn $method(self, other: $name) -> $name {
                other.map(|value| self $sign value)
            }
        }

        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl $assign for $name {
            fn $assign_method(&mut self, other: Self) {
                *self = *self $sign other;
            }
        }

        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl $assign<$ty> for $name {
            fn $assign_method(&mut self, other: $ty) {
                *self = *self $sign other;
            }
        }
    )*};
}

macro_rules! precisions {
    ($($ty:ident: $two:ident $two_methods:ident, $three:ident $three_methods:ident;)*) => {$(
        vectors! {
            $two $two_methods: [$ty; 2] x y {
                fn perp_dot(self, other: Self) -> $ty {
                    self.x * other.y - self.y * other.x
                }

                fn extend(self, z: $ty) -> $three {
                    $three { x: self.x, y: self.y, z }
                }
            }
            $three $three_methods: [$ty; 3] x y z {
                fn cross(self, other: Self) -> Self {
                    let (a, b) = (self, other);
                    Self { x: a.y * b.z - a.z * b.y, y: a.z * b.x - a.x * b.z, z: a.x * b.y - a.y * b.x }
                }

                fn truncate(self) -> $two {
                    $two { x: self.x, y: self.y }
                }
            }
        }
    )*};
}

precisions! {
    f32: Vec2 Vec2Methods, Vec3 Vec3Methods;
    f64: DVec2 DVec2Methods, DVec3 DVec3Methods;
}

vectors!(DVec4 DVec4Methods: [f64; 4] x y z w {});

/// The traits that a body imports.
pub mod methods {
    pub use super::{
        DVec2Methods as _, DVec3Methods as _, DVec4Methods as _, Vec2Methods as _,
        Vec3Methods as _, Vector as _,
    };
}
