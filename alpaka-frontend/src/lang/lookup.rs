//! What the macros need to make a call find the method that Rust finds, or fail.
//!
//! A kernel's call `x.area()` looks among the hidden forms alone, so it passes over a method that has
//! none. Only a path in a module without traits tells an inherent method from a trait's, and a call does
//! not name its receiver's type. So the kinds are caught apart, where a type is named:
//!
//! - A type with one of the derives is checked where it gets a device method from a trait. An inherent
//!   method of that name, which Rust prefers, must then be a device method too. For the methods of std's
//!   traits the result is a [`HostMethods`], and staging refuses only a call by name.
//! - The inherent methods of std's types are known. For one that kernels lack, the macro puts a method
//!   in the way that cannot be called. It is implemented for the families below.
//! - An operator's method is offered only where its trait is in scope.

#![allow(missing_docs, reason = "only the macros' output names these")]

use std::num::NonZero;

use std::marker::PhantomData;
use std::ops;

/// A type with one of the derives.
pub trait Derived {}

/// Names of methods, each with whether a type has an inherent host method of that name.
pub type HostMethods = &'static [(&'static str, bool)];

/// What a path finds where a type has no inherent item of that name. Unlike a function, it has a size.
pub struct Absent(pub u8);

pub const fn is_absent<T>(_found: &T) -> bool {
    size_of::<T>() > 0
}

#[diagnostic::on_unimplemented(
    message = "Rust would call `{Self}` where a kernel would call the trait's method of that name",
    label = "put `#[device]` on that method's `impl`, or rename it"
)]
pub trait IsAbsent {}

impl IsAbsent for Absent {}

pub const fn require_absent(_found: &impl IsAbsent) {}

/// Names the type of an `impl` for a module that cannot see it, given the `impl`'s parameters.
pub trait Names<Parameters> {
    type Type;
}

/// `EXISTS` tells whether the parameters meet the `impl`'s bounds and give a type with one of the derives.
/// It is the inherent constant if that applies, and the trait's if not.
pub struct Instance<Key, Parameters>(PhantomData<(Key, Parameters)>);

impl<Key: Names<Parameters, Type: Derived>, Parameters> Instance<Key, Parameters> {
    pub const EXISTS: bool = true;
}

pub trait NoInstance {
    const EXISTS: bool = false;
}

impl<Key, Parameters> NoInstance for Instance<Key, Parameters> {}

/// The named type if `IS_WANTED`, and otherwise one without methods.
pub trait NamesIf<Parameters, const IS_WANTED: bool> {
    type Type;
}

impl<Key: Names<Parameters>, Parameters> NamesIf<Parameters, true> for Key {
    type Type = <Key as Names<Parameters>>::Type;
}

impl<Key, Parameters> NamesIf<Parameters, false> for Key {
    type Type = ();
}

/// Makes the module `without_traits` from these items. The user's path to this crate may not hold inside it.
#[doc(hidden)]
#[macro_export]
macro_rules! __without_traits {
    ($($items:tt)*) => {
        #[no_implicit_prelude]
        #[allow(non_upper_case_globals, deprecated, dead_code, unused_imports, clippy::all)]
        mod without_traits {
            use $crate::__private::lookup::{self, Absent, NoInstance as _};

            $($items)*
        }
    };
}

pub use crate::__without_traits as without_traits;

/// Holds for each type, or for none.
pub trait When<const HOLDS: bool> {}

impl<T> When<true> for T {}

/// An operator's method on it gives `()` where the operator's trait is in scope, and [`Absent`] elsewhere.
pub struct ScopeProbe;

pub const fn is_in_scope<R>(_call: &impl FnOnce() -> R) -> bool {
    size_of::<R>() == 0
}

macro_rules! scope_probes {
    ($($operator:ident $method:ident $($rhs:ty)?,)*) => {
        $(impl ops::$operator$(<$rhs>)? for ScopeProbe {
            type Output = ();

            fn $method(self $(, _: $rhs)?) {}
        })*

        pub trait OutOfScope {$(
            fn $method(&self $(, _: $rhs)?) -> Absent {
                Absent(0)
            }
        )*}
    };
}

scope_probes! {
    Add add (), Sub sub (), Mul mul (), Div div (), Rem rem (),
    BitAnd bitand (), BitOr bitor (), BitXor bitxor (), Shl shl (), Shr shr (), Neg neg, Not not,
}

impl OutOfScope for ScopeProbe {}

macro_rules! families {
    ($($(#[$attribute:meta])* $family:ident: $([$($generics:tt)*] $ty:ty),*;)*) => {$(
        pub trait $family {}

        $(#[$attribute])*
        const _: () = {$(
            impl<$($generics)*> $family for $ty {}
            impl<$($generics)*> $family for &$ty {}
            impl<$($generics)*> $family for &mut $ty {}
        )*};
    )*};
}

families! {
    Integers: [] i8, [] i16, [] i32, [] i64, [] isize, [] u8, [] u16, [] u32, [] u64, [] usize;
    WideIntegers: [] i128, [] u128;
    NonZeros: [] NonZero<i8>, [] NonZero<i16>, [] NonZero<i32>, [] NonZero<i64>, [] NonZero<isize>,
        [] NonZero<u8>, [] NonZero<u16>, [] NonZero<u32>, [] NonZero<u64>, [] NonZero<usize>;
    Characters: [] char;
    Texts: [] str;
    Floats: [] f32, [] f64;
    #[cfg(feature = "half")]
    Halves: [] half::f16, [] half::bf16;
    Complexes: [T] num_complex::Complex<T>;
    Options: [T] Option<T>;
    Results: [T, E] Result<T, E>;
    Orderings: [] std::cmp::Ordering;
    Ranges: [T] std::ops::Range<T>, [T] std::ops::RangeInclusive<T>;
    InclusiveRanges: [T] std::ops::RangeInclusive<T>;
    Arrays: [T, const N: usize] [T; N];
    Slices: [T] [T];
}
