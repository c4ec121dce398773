//! The types of `glam`. Staging sees each as a struct with the fields that Rust code can name, also
//! where those lie in a SIMD register behind `Deref`.

/// `Data`, `Element` and [`Parts`] for a type whose fields follow each other as an array's items do.
macro_rules! record {
    ($name:ident: [$part:ident; $len:literal] $($field:ident)*, $new:ident) => {
        impl Struct for $name {
            const __FIELDS: &'static [&'static str] = &[$(stringify!($field)),*];
        }

        // SAFETY: each method takes the fields in order.
        unsafe impl Data for $name {
            const __LEAVES: usize = $len * $part::__LEAVES;
            const __CLONE_IS_COPY: bool = true;

            fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
                Tree::structure([$((stringify!($field), $part::__build(leaf))),*])
            }

            fn __encode(&self, words: &mut Vec<u64>) {
                [$(self.$field),*].__encode(words);
            }

            #[inline(always)]
            fn __decode(words: &mut Words<'_>) -> Self {
                let [$($field),*] = Data::__decode(words);
                Self::$new($($field),*)
            }
        }

        // SAFETY: glam lays the fields out as an array, and they are elements. The leaves cover a register's spare lane.
        unsafe impl Element for $name {
            const __IS_NUMBERS: bool = $part::__IS_NUMBERS;

            fn __layout() -> Layout {
                let field = |nth: usize| (Self::__FIELDS[nth], nth * size_of::<$part>(), $part::__layout());
                Layout::of::<Self>(Kind::Struct, std::array::from_fn::<_, $len, _>(field))
            }

            #[inline(always)]
            fn __leaves(base: usize, visit: &mut impl FnMut(usize, usize)) {
                const LANES: usize = if Storage::<$name>::IS_REGISTER { size_of::<$name>() / size_of::<$part>() } else { $len };
                <[$part; LANES]>::__leaves(base, visit);
            }
        }

        #[device(builtin)]
        impl Parts<$part, $len> for $name {
            #[twin(|_, args, _| Ok(Tree::record(Kind::Struct, Self::__FIELDS.iter().copied().zip(args[0].parts().cloned()))))]
            fn __from_parts(parts: [$part; $len]) -> Self {
                match parts {
                    [$($field),*] => $name::$new($($field),*),
                }
            }

            fn __parts(&self) -> [$part; $len] {
                [$(self.$field),*]
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DevicePartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                true $(& (self.$field == other.$field))*
            }
        }
    };
}

/// Operators whose result has the type `$name`, each with its assignment.
macro_rules! operators {
    ($name:ident: $($operator:ident $method:ident $assign:ident $assign_method:ident $sign:tt $right:ty, |$a:ident, $b:ident| $result:expr;)*) => {$(
        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl $operator<$right> for $name {
            fn $method(self, $b: $right) -> $name {
                let $a = self;
                $result
            }
        }

        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl $assign<$right> for $name {
            fn $assign_method(&mut self, other: $right) {
                *self = *self $sign other;
            }
        }
    )*};
}

mod matrices;
mod quaternions;
mod vectors;

use crate::ir::{Type, Value};
use crate::lang::compare::DevicePartialEq;
use crate::lang::{Data, Element, Struct, Words};
use crate::stage::{Kind, Layout, Tree};
use alpaka_macros::device;
use glam::{
    BVec2, BVec3, BVec4, DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4,
    Mat2, Mat3, Mat3A, Mat4, Quat, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};
use std::marker::PhantomData;
use std::ops::Deref;

/// A type whose `N` fields have the type `P`.
#[device(builtin)]
pub trait Parts<P, const N: usize>: Element {
    fn __from_parts(parts: [P; N]) -> Self;
    fn __parts(&self) -> [P; N];
}

/// Tells whether this build of glam keeps a `T` in a SIMD register, all of whose lanes must then be copied.
struct Storage<T>(PhantomData<T>);

impl<T: Deref> Storage<T> {
    #[allow(dead_code, reason = "no type is a register with glam's `scalar-math`")]
    const IS_REGISTER: bool = true;
}

trait Fields {
    const IS_REGISTER: bool = false;
}

impl<T> Fields for Storage<T> {}

macro_rules! records {
    ($($part:ident: $($two:ident)*, $($three:ident)*, $($four:ident)*;)*) => {$(
        $(record!($two: [$part; 2] x y, new);)*
        $(record!($three: [$part; 3] x y z, new);)*
        $(record!($four: [$part; 4] x y z w, new);)*
    )*};
}

records! {
    f32: Vec2, Vec3 Vec3A, Vec4;
    f64: DVec2, DVec3, DVec4;
    i32: IVec2, IVec3, IVec4;
    u32: UVec2, UVec3, UVec4;
    bool: BVec2, BVec3, BVec4;
}
record!(Quat: [f32; 4] x y z w, from_xyzw);
record!(DQuat: [f64; 4] x y z w, from_xyzw);
record!(Mat2: [Vec2; 2] x_axis y_axis, from_cols);
record!(DMat2: [DVec2; 2] x_axis y_axis, from_cols);
record!(Mat3: [Vec3; 3] x_axis y_axis z_axis, from_cols);
record!(Mat3A: [Vec3A; 3] x_axis y_axis z_axis, from_cols);
record!(DMat3: [DVec3; 3] x_axis y_axis z_axis, from_cols);
record!(Mat4: [Vec4; 4] x_axis y_axis z_axis w_axis, from_cols);
record!(DMat4: [DVec4; 4] x_axis y_axis z_axis w_axis, from_cols);

/// The traits that a body imports.
pub mod methods {
    pub use super::Parts as _;
    pub use super::matrices::{
        Matrix as _, Matrix2 as _, Matrix3 as _, Matrix4 as _, Rotation as _,
    };
    pub use super::quaternions::Quaternion as _;
    pub use super::vectors::{
        Comparisons as _, FloatVector as _, Truths as _, Vector as _, Vector2 as _, Vector3 as _,
        Vector4 as _,
    };
}
