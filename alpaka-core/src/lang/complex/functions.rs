//! The elementary functions, on their principal branches. On a cut, the sign of a zero picks the side.
//!
//! The inverses follow Kahan's "Branch Cuts for Complex Elementary Functions" (1987), which avoids the
//! cancellation in the textbook's logarithms.

#![allow(missing_docs, reason = "each method mirrors the one of `num-complex`")]

use crate::lang::Float;
use crate::lang::math::select;
use alpaka_macros::device;
use num_complex::Complex;
use std::f64::consts::{LN_2, LOG2_E, LOG10_E};

#[device(builtin)]
pub trait ComplexFunctions<T>: Sized {
    fn norm(self) -> T;
    fn arg(self) -> T;
    fn to_polar(self) -> (T, T);
    fn from_polar(radius: T, angle: T) -> Self;
    fn cis(angle: T) -> Self;
    fn finv(self) -> Self;
    fn fdiv(self, divisor: Self) -> Self;
    fn exp(self) -> Self;
    fn exp2(self) -> Self;
    fn ln(self) -> Self;
    fn log2(self) -> Self;
    fn log10(self) -> Self;
    fn sqrt(self) -> Self;
    fn cbrt(self) -> Self;
    fn powf(self, power: T) -> Self;
    fn powc(self, power: Self) -> Self;
    fn sin(self) -> Self;
    fn cos(self) -> Self;
    fn tan(self) -> Self;
    fn sinh(self) -> Self;
    fn cosh(self) -> Self;
    fn tanh(self) -> Self;
    fn asin(self) -> Self;
    fn acos(self) -> Self;
    fn atan(self) -> Self;
    fn asinh(self) -> Self;
    fn acosh(self) -> Self;
    fn atanh(self) -> Self;
}

/// For an odd function f that is real on the real axis, `-i f(iz)` is `swapped(f(swapped(z)))`.
#[device]
fn swapped<T: Float>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.im, z.re)
}

/// A product in which an exact zero wins over an overflow.
#[device]
fn times<T: Float>(large: T, factor: T) -> T {
    select(
        factor == T::ZERO,
        factor * T::ONE.copysign(large),
        large * factor,
    )
}

/// √(1 - z) and √(1 + z).
#[device]
fn roots_beside<T: Float>(z: Complex<T>) -> (Complex<T>, Complex<T>) {
    (
        Complex::new(T::ONE - z.re, -z.im).sqrt(),
        (z + T::ONE).sqrt(),
    )
}

#[device(builtin)]
impl<T: Float> ComplexFunctions<T> for Complex<T> {
    fn norm(self) -> T {
        self.re.hypot(self.im)
    }

    fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }

    fn from_polar(radius: T, angle: T) -> Self {
        let unit = Self::cis(angle);
        Self::new(times(radius, unit.re), times(radius, unit.im))
    }

    fn cis(angle: T) -> Self {
        let (sine, cosine) = angle.sin_cos();
        Self::new(cosine, sine)
    }

    fn finv(self) -> Self {
        let norm = self.norm();
        self.conj() / norm / norm
    }

    fn fdiv(self, divisor: Self) -> Self {
        self * divisor.finv()
    }

    fn exp(self) -> Self {
        Self::from_polar(self.re.exp(), self.im)
    }

    fn exp2(self) -> Self {
        Self::from_polar(self.re.exp2(), self.im * LN_2.cast())
    }

    fn ln(self) -> Self {
        let (large, small) = (
            self.re.abs().max(self.im.abs()),
            self.re.abs().min(self.im.abs()),
        );
        // Near the unit circle, the norm has lost what its logarithm consists of.
        let excess = small.mul_add(small, (large - T::ONE) * (large + T::ONE));
        let is_near = (excess.abs() < 0.5.cast()) & !self.is_nan();
        Self::new(
            select(is_near, excess.ln_1p() * 0.5.cast(), self.norm().ln()),
            self.arg(),
        )
    }

    fn log2(self) -> Self {
        self.ln() * LOG2_E.cast::<T>()
    }

    fn log10(self) -> Self {
        self.ln() * LOG10_E.cast::<T>()
    }

    fn sqrt(self) -> Self {
        // Scaled by an even power of two, so that the sum neither overflows nor is subnormal.
        let scale: T = select(self.l1_norm() < T::ONE, T::EPSILON.recip(), 0.5.cast());
        let scaled = self * (scale * scale);
        let large = ((scaled.norm() + scaled.re.abs()) * 0.5.cast()).sqrt() / scale;
        let small = select(large == T::ZERO, T::ZERO, self.im.abs() / (large + large));
        let (large, small) = if self.im.is_infinite() {
            (T::INFINITY, T::INFINITY)
        } else {
            (large, small)
        };
        let is_left = self.re < T::ZERO;
        Self::new(
            select(is_left, small, large),
            select(is_left, large, small).copysign(self.im),
        )
    }

    fn cbrt(self) -> Self {
        Self::from_polar(self.norm().cbrt(), self.arg() / 3.0.cast())
    }

    fn powf(self, power: T) -> Self {
        Self::from_polar(self.norm().powf(power), self.arg() * power)
    }

    fn powc(self, power: Self) -> Self {
        let (zero, one) = (Self::new(T::ZERO, T::ZERO), Self::new(T::ONE, T::ZERO));
        if power == zero {
            one
        } else if (self == zero) & (power.re > T::ZERO) {
            zero
        } else {
            (power * self.ln()).exp()
        }
    }

    fn sinh(self) -> Self {
        let (sine, cosine) = self.im.sin_cos();
        Self::new(self.re.sinh() * cosine, times(self.re.cosh(), sine))
    }

    fn cosh(self) -> Self {
        let (sine, cosine) = self.im.sin_cos();
        Self::new(self.re.cosh() * cosine, times(self.re.sinh(), sine))
    }

    fn tanh(self) -> Self {
        // The sum formula, whose terms cannot overflow.
        let (along, across, cosh) = (self.re.tanh(), self.im.tan(), self.re.cosh());
        let both = along * across;
        Self::new(along * across.mul_add(across, T::ONE), across / cosh / cosh)
            / both.mul_add(both, T::ONE)
    }

    fn sin(self) -> Self {
        swapped(swapped(self).sinh())
    }

    fn cos(self) -> Self {
        Self::new(-self.im, self.re).cosh()
    }

    fn tan(self) -> Self {
        swapped(swapped(self).tanh())
    }

    fn asin(self) -> Self {
        let (below, above) = roots_beside(self);
        Self::new(
            self.re.atan2((below * above).re),
            (below.conj() * above).im.asinh(),
        )
    }

    fn acos(self) -> Self {
        let (below, above) = roots_beside(self);
        Self::new(
            below.re.atan2(above.re) * 2.0.cast(),
            (above.conj() * below).im.asinh(),
        )
    }

    fn atanh(self) -> Self {
        let (x, y) = (self.re.abs(), self.im);
        let distance = (T::ONE - x).hypot(y);
        // Far out the squares would overflow, and near 1 their inverse would.
        let far = (x / distance / distance * 4.0.cast()).ln_1p() * 0.25.cast();
        let near = ((T::ONE + x).hypot(y).ln() - distance.ln()) * 0.5.cast();
        let angle = y.atan2(T::ONE + x) + y.atan2(T::ONE - x);
        Self::new(
            select(distance < T::EPSILON, near, far).copysign(self.re),
            angle * 0.5.cast(),
        )
    }

    fn atan(self) -> Self {
        swapped(swapped(self).atanh())
    }

    fn asinh(self) -> Self {
        swapped(swapped(self).asin())
    }

    fn acosh(self) -> Self {
        let acos = self.acos();
        Self::new(acos.im.abs(), acos.re.copysign(self.im))
    }
}
