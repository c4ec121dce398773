//! `Sum` and `Product`.

use super::DeviceIterator;
use crate::lang::ops::{DeviceAddAssign, DeviceMulAssign};
use crate::lang::{Float, Int, Scalar};
use alpaka_macros::device;
use num_complex::Complex;
use std::num::Wrapping;

macro_rules! totals {
    ($($total:ident $method:ident $assign:ident $op:tt $note:literal { $([$($generics:tt)*] $ty:ty = $start:expr;)* })*) => {$(
        #[device(builtin)]
        #[diagnostic::on_unimplemented(message = "kernels cannot make a `{Self}` of items of the type `{A}`", note = $note)]
        #[doc(hidden)]
        pub trait $total<A = Self>: Sized {
            #[track_caller]
            fn $method<I: DeviceIterator<Item = A>>(items: I) -> Self;
        }

        $(
            #[device(builtin)]
            #[diagnostic::do_not_recommend]
            impl<A, $($generics)*> $total<A> for $ty
            where
                Self: $assign<A>,
            {
                #[track_caller]
                fn $method<I: DeviceIterator<Item = A>>(items: I) -> Self {
                    let mut total: Self = $start;
                    for item in items {
                        total $op item;
                    }
                    total
                }
            }
        )*
    )*};
}

totals! {
    DeviceSum sum DeviceAddAssign += "for a type of your own, put `#[device]` on its `impl Sum`" {
        [T: Scalar] T = T::__EMPTY_SUM;
        [T: Float] Complex<T> = Complex { re: T::ZERO, im: T::ZERO };
        [T: Int] Wrapping<T> = Wrapping(T::ZERO);
        [] u128 = 0;
        [] i128 = 0;
    }
    DeviceProduct product DeviceMulAssign *= "for a type of your own, put `#[device]` on its `impl Product`" {
        [T: Scalar] T = T::ONE;
        [T: Float] Complex<T> = Complex { re: T::ONE, im: T::ZERO };
        [T: Int] Wrapping<T> = Wrapping(T::ONE);
        [] u128 = 1;
        [] i128 = 1;
    }
}
