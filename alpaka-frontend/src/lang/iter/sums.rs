//! `Sum` and `Product`.

use super::DeviceIterator;
use crate::lang::ops::{DeviceAddAssign, DeviceMulAssign};
use crate::lang::{Float, Int, Scalar};
use alpaka_macros::device;
use num_complex::Complex;
use std::num::Wrapping;

/// A `T`, or a reference to one.
#[device(builtin)]
#[doc(hidden)]
pub trait Term<T> {
    fn __value(self) -> T;
}

#[device(builtin)]
impl<T: Copy> Term<T> for T {
    #[twin(|_, args, _| Ok(args[0].clone()))]
    fn __value(self) -> T {
        self
    }
}

#[device(builtin)]
impl<T: Copy> Term<T> for &T {
    fn __value(self) -> T {
        *self
    }
}

macro_rules! totals {
    ($($total:ident $method:ident $assign:ident $op:tt $identity:ident $note:literal { $([$($generics:tt)*] $ty:ty = $start:expr;)* })*) => {$(
        #[device(builtin)]
        #[diagnostic::on_unimplemented(message = "kernels cannot make a `{Self}` of items of the type `{A}`", note = $note)]
        #[doc(hidden)]
        pub trait $total<A = Self>: Sized {
            #[track_caller]
            fn $method<I: DeviceIterator<Item = A>>(items: I) -> Self;
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<A: Term<T>, T: Scalar> $total<A> for T {
            #[track_caller]
            fn $method<I: DeviceIterator<Item = A>>(items: I) -> Self {
                let mut total = <T::__Total as Scalar>::$identity;
                for item in items {
                    total $op item.__value().cast::<T::__Total>();
                }
                total.cast()
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<A, T: $total<A>> $total<Option<A>> for Option<T> {
            #[track_caller]
            fn $method<I: DeviceIterator<Item = Option<A>>>(items: I) -> Self {
                <Result<T, ()> as $total<_>>::$method(items.map(|item| item.ok_or(()))).ok()
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<A, E, T: $total<A>> $total<Result<A, E>> for Result<T, E> {
            #[track_caller]
            fn $method<I: DeviceIterator<Item = Result<A, E>>>(items: I) -> Self {
                let mut failure = None;
                let total = T::$method(items.map_while(|item| item.map_err(|error| failure = Some(error)).ok()));
                failure.map_or(Ok(total), |error| Err(error))
            }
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
    DeviceSum sum DeviceAddAssign += __EMPTY_SUM "for a type of your own, put `#[device]` on its `impl Sum`" {
        [T: Float] Complex<T> = Complex { re: T::ZERO, im: T::ZERO };
        [T: Int] Wrapping<T> = Wrapping(T::ZERO);
        [] u128 = 0;
        [] i128 = 0;
    }
    DeviceProduct product DeviceMulAssign *= ONE "for a type of your own, put `#[device]` on its `impl Product`" {
        [T: Float] Complex<T> = Complex { re: T::ONE, im: T::ZERO };
        [T: Int] Wrapping<T> = Wrapping(T::ONE);
        [] u128 = 1;
        [] i128 = 1;
    }
}
