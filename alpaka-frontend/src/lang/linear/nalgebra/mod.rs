//! The types of `nalgebra` that have a fixed size. Staging sees each as [a matrix](crate::stage::Kind::Matrix).

/// A binary operator, with each operand as a value and as a reference.
macro_rules! operator {
    ($generics:tt $operator:ident $method:ident($a:ident: $left:ty, $b:ident: $right:ty) -> $output:ty $body:block) => {
        operator!(@one $generics $operator $method($a: $left, $b: $right) -> $output $body);
        operator!(@one $generics $operator $method($a: $left, $b: &$right) -> $output $body);
        operator!(@one $generics $operator $method($a: &$left, $b: $right) -> $output $body);
        operator!(@references $generics $operator $method($a: $left, $b: $right) -> $output $body);
    };
    (@references [$($generics:tt)*] $operator:ident $method:ident($a:ident: $left:ty, $b:ident: $right:ty) -> $output:ty $body:block) => {
        operator!(@one ['a, 'b, $($generics)*] $operator $method($a: &'a $left, $b: &'b $right) -> $output $body);
    };
    (@one [$($generics:tt)*] $operator:ident $method:ident($a:ident: $left:ty, $b:ident: $right:ty) -> $output:ty $body:block) => {
        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $operator<$right> for $left {
            fn $method(self, $b: $right) -> $output {
                let $a = self;
                $body
            }
        }
    };
}

/// The assignments of operators whose result has the type of their left operand.
macro_rules! assignments {
    ($generics:tt $left:ty: $($assign:ident $method:ident $sign:tt $right:ty),*) => {
        $(assignments!(@one $generics $left: $assign $method $sign $right);)*
    };
    (@one [$($generics:tt)*] $left:ty: $assign:ident $method:ident $sign:tt $right:ty) => {
        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $assign<$right> for $left {
            fn $method(&mut self, other: $right) {
                *self = *self $sign other;
            }
        }
    };
}

mod geometry;
mod matrices;
mod operators;

use crate::ir::{Type, Value};
use crate::lang::{Data, Element, Scalar, Words};
use crate::stage::{Kind, Layout, Tree};
use alpaka_macros::device;
use nalgebra::{ArrayStorage, Point, Quaternion, Rotation, SMatrix, Unit, UnitQuaternion};

/// A type that is `C` columns of `R` numbers.
#[device(builtin)]
pub trait Columns<T: Scalar, const R: usize, const C: usize>: Element {
    fn __from_columns(columns: [[T; R]; C]) -> Self;
    fn __columns(&self) -> [[T; R]; C];

    fn __vector(&self) -> [T; R] {
        self.__columns()[0]
    }

    fn __from_vector(vector: [T; R]) -> Self {
        Self::__from_columns([vector; C])
    }
}

macro_rules! columns {
    ($([$($generics:tt)*] $ty:ty: $rows:tt $columns:tt, |$matrix:ident| $wrap:expr, |$this:ident| $unwrap:expr;)*) => {$(
        // SAFETY: each method is that of its columns.
        unsafe impl<T: Scalar, $($generics)*> Data for $ty {
            const __LEAVES: usize = $rows * $columns;
            const __CLONE_IS_COPY: bool = true;

            fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
                Tree::positional(Kind::Matrix, [<[[T; $rows]; $columns]>::__build(leaf)])
            }

            fn __encode(&self, words: &mut Vec<u64>) {
                self.__device___columns().value.__encode(words);
            }

            #[inline(always)]
            fn __decode(words: &mut Words<'_>) -> Self {
                Self::__device___from_columns(Data::__decode(words)).value
            }
        }

        // SAFETY: it holds its columns and has their size, so it has their layout. No length is an invariant of safety.
        unsafe impl<T: Scalar, $($generics)*> Element for $ty {
            const __IS_NUMBERS: bool = true;

            fn __layout() -> Layout {
                const { assert!(size_of::<Self>() == size_of::<[[T; $rows]; $columns]>()) };
                Layout::of::<Self>(Kind::Matrix, [("0", 0, <[[T; $rows]; $columns]>::__layout())])
            }

            #[inline(always)]
            fn __leaves(base: usize, visit: &mut impl FnMut(usize, usize)) {
                <[[T; $rows]; $columns]>::__leaves(base, visit);
            }
        }

        #[device(builtin)]
        impl<T: Scalar, $($generics)*> Columns<T, $rows, $columns> for $ty {
            #[twin(|_, args, _| Ok(Tree::positional(Kind::Matrix, [args[0].clone()])))]
            fn __from_columns(columns: [[T; $rows]; $columns]) -> Self {
                let $matrix = SMatrix::from_array_storage(ArrayStorage(columns));
                $wrap
            }

            #[twin(|stage, args, _| stage.value(&args[0])?.field("0").cloned())]
            fn __columns(&self) -> [[T; $rows]; $columns] {
                let $this = *self;
                $unwrap.data.0
            }
        }
    )*};
}

columns! {
    [const R: usize, const C: usize] SMatrix<T, R, C>: R C, |matrix| matrix, |matrix| matrix;
    [const R: usize] Point<T, R>: R 1, |coords| Point { coords }, |point| point.coords;
    [const R: usize] Unit<SMatrix<T, R, 1>>: R 1, |vector| Unit::new_unchecked(vector), |unit| unit.into_inner();
    [const R: usize] Rotation<T, R>: R R, |matrix| Rotation::from_matrix_unchecked(matrix), |rotation| rotation.into_inner();
    [] Quaternion<T>: 4 1, |coords| Quaternion { coords }, |quaternion| quaternion.coords;
    [] UnitQuaternion<T>: 4 1, |coords| Unit::new_unchecked(Quaternion { coords }), |unit| unit.into_inner().coords;
}

subscripts!([T: Scalar, const R: usize, const C: usize] SMatrix<T, R, C>: T, R, C);
subscripts!([T: Scalar, const R: usize] Point<T, R>: T, R, 1);

/// The traits that a body imports.
pub mod methods {
    pub use super::Columns as _;
    pub use super::geometry::methods::*;
    pub use super::matrices::methods::*;
}
