//! Errors for calls that would find another method than Rust does.
//!
//! A kernel's call `x.area()` looks among the hidden forms alone, so it passes over a method that has
//! none. No macro can ask rustc what a call would have found, so the two kinds are caught apart:
//!
//! - A type with one of the derives is checked where it gets a device method from a trait. An inherent
//!   method of that name, which Rust prefers, must then be a device method too.
//! - The inherent methods of std's types are known. For one that kernels lack, the macro puts a method
//!   in the way that cannot be called. It is implemented for the families below.

#![allow(missing_docs, reason = "only the macros' output names these")]

use std::marker::PhantomData;

/// A type with one of the derives.
pub trait Derived {}

/// What a path finds where a type has no inherent item of that name.
pub struct Absent;

/// The type of the constant that `#[device]` puts beside each inherent method.
pub struct Present;

impl Absent {
    pub const fn is_absent(self) -> bool {
        true
    }
}

impl Present {
    pub const fn is_absent(self) -> bool {
        false
    }
}

/// Its `IS_DERIVED` is the inherent constant if that applies, and the trait's if not.
pub struct Origin<T>(PhantomData<T>);

impl<T: Derived> Origin<T> {
    pub const IS_DERIVED: bool = true;
}

pub trait IsForeign {
    const IS_DERIVED: bool = false;
}

impl<T> IsForeign for Origin<T> {}

/// Gives the type itself if `IS_SUSPECT`, and otherwise one without methods.
pub trait Suspect<const IS_SUSPECT: bool> {
    type Type;
}

impl<T> Suspect<true> for T {
    type Type = T;
}

impl<T> Suspect<false> for T {
    type Type = ();
}

/// What `Type::name` finds, what it finds unless there is an inherent method, the constant beside such a
/// method, and the type. The order of method lookup picks the first `check` below that applies.
pub struct Lookup<Found, Meant, Mark, T>(PhantomData<(Found, Meant, Mark, T)>);

pub fn lookup<T, Found, Meant, Mark>(_: Found, _: Meant, _: Mark) -> Lookup<Found, Meant, Mark, T> {
    Lookup(PhantomData)
}

impl<Meant, Mark, T> Lookup<Meant, Meant, Mark, T> {
    pub fn check(self) {}
}

pub trait IsDeviceMethod: Sized {
    fn check(self) {}
}

impl<Found, Meant, T> IsDeviceMethod for Lookup<Found, Meant, Present, T> {}

#[diagnostic::on_unimplemented(
    message = "Rust would call `{Self}` where a kernel would call the trait's method of that name",
    label = "put `#[device]` on that method's `impl`, or rename it"
)]
pub trait KernelsCanCall {}

pub trait IsHostMethod<Found> {
    fn check(&self)
    where
        Found: KernelsCanCall,
    {
    }
}

impl<Found, Meant, Mark, T: Derived> IsHostMethod<Found> for Lookup<Found, Meant, Mark, T> {}

pub trait IsForeignMethod {
    fn check(&mut self) {}
}

impl<Found, Meant, Mark, T> IsForeignMethod for Lookup<Found, Meant, Mark, T> {}

/// Checks the methods that a type gets from a trait. Each comes with the name of its [`Present`] constant,
/// and the second list has the generic ones.
#[doc(hidden)]
#[macro_export]
macro_rules! __check_lookup {
    // In a module of its own no trait is in scope, so a path finds an inherent item or ours.
    ([$($method:ident $mark:ident)*] [$($generic:ident $generic_mark:ident)*] $ty:ty) => {{
        #[no_implicit_prelude]
        #[allow(non_upper_case_globals, deprecated, dead_code, unused_imports)]
        mod without_traits {
            use $crate::__private::lookup::{self, Absent, IsForeign as _, IsHostMethod as _};

            pub(super) trait Names {
                type Type;
            }
            pub(super) enum Checked {}
            type Type = <Checked as Names>::Type;

            $crate::__check_lookup!(@each $($method $mark)* $($generic $generic_mark)*);
        }

        impl without_traits::Names for without_traits::Checked {
            type Type = $ty;
        }
    }};
    (@each $($method:ident $mark:ident)*) => {
        trait Fallback {$(
            const $method: Absent = Absent;
            const $mark: Absent = Absent;
        )*}
        impl<T> Fallback for T {}

        // A path to a generic method does not compile, so it is taken only where any method is an error.
        fn check() {$({
            const IS_SUSPECT: bool = lookup::Origin::<Type>::IS_DERIVED && Type::$mark.is_absent();
            type Suspect = <Type as lookup::Suspect<IS_SUSPECT>>::Type;
            lookup::lookup::<Type, _, _, _>(Suspect::$method, Absent, Absent).check();
        })*}
    };
    // Such a module cannot name the parameters of a generic `impl`, so this form stands inside that.
    ([$($method:ident $mark:ident)*] $generic:tt as $trait:path) => {
        #[allow(non_upper_case_globals, deprecated, unused_imports)]
        let _ = || {
            use $crate::__private::lookup::{self, Absent, IsDeviceMethod as _, IsForeignMethod as _, IsHostMethod as _};

            trait Fallback {
                $(const $mark: Absent = Absent;)*
            }
            impl<T> Fallback for T {}

            $(lookup::lookup::<Self, _, _, _>(Self::$method, <Self as $trait>::$method, Self::$mark).check();)*
        };
    };
}

pub use crate::__check_lookup as check;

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
    Floats: [] f32, [] f64;
    #[cfg(feature = "half")]
    Halves: [] half::f16, [] half::bf16;
    Complexes: [T] num_complex::Complex<T>;
    Options: [T] Option<T>;
    Results: [T, E] Result<T, E>;
    Orderings: [] std::cmp::Ordering;
    Ranges: [T] std::ops::Range<T>, [T] std::ops::RangeInclusive<T>;
    Arrays: [T, const N: usize] [T; N];
    Slices: [T] [T];
}
