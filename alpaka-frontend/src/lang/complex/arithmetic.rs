//! The operators and the algebraic methods. They take the textbook's steps, as `num-complex` does, so the
//! host's own operators give the same bits.

#![allow(missing_docs, reason = "each method mirrors the one of `num-complex`")]

use crate::lang::Float;
use crate::lang::compare::DevicePartialEq;
use crate::lang::convert::DeviceFrom;
use crate::lang::ops::{
    DeviceAdd, DeviceAddAssign, DeviceDiv, DeviceDivAssign, DeviceMul, DeviceMulAssign, DeviceNeg,
    DeviceSub, DeviceSubAssign,
};
use alpaka_macros::device;
use num_complex::Complex;

macro_rules! operators {
    ($($operator:ident $method:ident $assign:ident $assign_method:ident, |$a:ident, $b:ident| $with_complex:expr, $with_real:expr, $of_real:expr;)*) => {$(
        operators!(@right $operator $method $assign $assign_method Complex<T>, |$a, $b| $with_complex);
        operators!(@right $operator $method $assign $assign_method T, |$a, $b| $with_real);
        operators!(@left $operator $method f32, |$a, $b| $of_real);
        operators!(@left $operator $method f64, |$a, $b| $of_real);
    )*};
    (@right $operator:ident $method:ident $assign:ident $assign_method:ident $right:ty, |$a:ident, $b:ident| $parts:expr) => {
        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl<T: Float> $operator<$right> for Complex<T> {
            fn $method(self, $b: $right) -> Complex<T> {
                let $a = self;
                let (re, im) = $parts;
                Complex { re, im }
            }
        }

        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl<T: Float> $assign<$right> for Complex<T> {
            fn $assign_method(&mut self, other: $right) {
                *self = <Self as $operator<$right>>::$method(*self, other);
            }
        }
    };
    (@left $operator:ident $method:ident $real:ty, |$a:ident, $b:ident| $parts:expr) => {
        #[device(builtin, operator)]
        #[diagnostic::do_not_recommend]
        impl $operator<Complex<$real>> for $real {
            fn $method(self, $b: Complex<$real>) -> Complex<$real> {
                let $a = self;
                let (re, im) = $parts;
                Complex { re, im }
            }
        }
    };
}

operators! {
    DeviceAdd add DeviceAddAssign add_assign, |a, b| (a.re + b.re, a.im + b.im), (a.re + b, a.im), (a + b.re, b.im);
    DeviceSub sub DeviceSubAssign sub_assign, |a, b| (a.re - b.re, a.im - b.im), (a.re - b, a.im), (a - b.re, 0.0 - b.im);
    DeviceMul mul DeviceMulAssign mul_assign, |a, b| (a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re), (a.re * b, a.im * b), (a * b.re, a * b.im);
    DeviceDiv div DeviceDivAssign div_assign, |a, b|
        ((a.re * b.re + a.im * b.im) / b.norm_sqr(), (a.im * b.re - a.re * b.im) / b.norm_sqr()),
        (a.re / b, a.im / b),
        (a * b.re / b.norm_sqr(), 0.0 - a * b.im / b.norm_sqr());
}

#[device(builtin, operator)]
#[diagnostic::do_not_recommend]
impl<T: Float> DeviceNeg for Complex<T> {
    fn neg(self) -> Complex<T> {
        Complex {
            re: -self.re,
            im: -self.im,
        }
    }
}

#[device(builtin, operator)]
#[diagnostic::do_not_recommend]
impl<T: DevicePartialEq> DevicePartialEq for Complex<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.re == other.re) & (self.im == other.im)
    }
}

#[device(builtin, operator)]
#[diagnostic::do_not_recommend]
impl<T: Float> DeviceFrom<T> for Complex<T> {
    fn from(re: T) -> Self {
        Complex { re, im: T::ZERO }
    }
}

#[device(builtin, operator)]
pub trait ComplexArithmetic<T>: Sized {
    fn new(re: T, im: T) -> Self;
    fn i() -> Self;
    fn norm_sqr(&self) -> T;
    fn l1_norm(&self) -> T;
    fn scale(&self, factor: T) -> Self;
    fn unscale(&self, divisor: T) -> Self;
    fn conj(&self) -> Self;
    fn inv(&self) -> Self;
    fn powu(&self, n: u32) -> Self;
    fn powi(&self, n: i32) -> Self;
    fn is_nan(self) -> bool;
    fn is_infinite(self) -> bool;
    fn is_finite(self) -> bool;
}

#[device(builtin, operator)]
impl<T: Float> ComplexArithmetic<T> for Complex<T> {
    fn new(re: T, im: T) -> Self {
        Complex { re, im }
    }

    fn i() -> Self {
        Self::new(T::ZERO, T::ONE)
    }

    fn norm_sqr(&self) -> T {
        self.re * self.re + self.im * self.im
    }

    fn l1_norm(&self) -> T {
        self.re.abs() + self.im.abs()
    }

    fn scale(&self, factor: T) -> Self {
        *self * factor
    }

    fn unscale(&self, divisor: T) -> Self {
        *self / divisor
    }

    fn conj(&self) -> Self {
        Self::new(self.re, -self.im)
    }

    fn inv(&self) -> Self {
        self.conj() / self.norm_sqr()
    }

    fn powu(&self, n: u32) -> Self {
        let (mut power, mut square, mut rest) = (Self::new(T::ONE, T::ZERO), *self, n);
        while rest != 0 {
            if rest & 1 == 1 {
                // A product with one would lose the sign of a zero.
                power = if rest == n >> n.trailing_zeros() {
                    square
                } else {
                    power * square
                };
            }
            square *= square;
            rest >>= 1;
        }
        power
    }

    fn powi(&self, n: i32) -> Self {
        let base = if n < 0 { self.inv() } else { *self };
        base.powu(n.unsigned_abs())
    }

    fn is_nan(self) -> bool {
        self.re.is_nan() | self.im.is_nan()
    }

    fn is_infinite(self) -> bool {
        !self.is_nan() & !self.is_finite()
    }

    fn is_finite(self) -> bool {
        self.re.is_finite() & self.im.is_finite()
    }
}
