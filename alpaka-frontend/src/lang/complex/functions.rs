//! The elementary functions, on their principal branches. On a cut, the sign of a zero picks the side.
//!
//! The inverses follow Kahan's "Branch Cuts for Complex Elementary Functions" (1987), which avoids the
//! cancellation in the textbook's logarithms.

#![allow(missing_docs, reason = "each method mirrors the one of `num-complex`")]

use super::range::{
    is_huge, is_tiny, largest_part, max_exponent, moderated, nearest_exponent, power_of_two,
    times_power_of_two,
};
use crate::lang::math::select;
use crate::lang::{Float, Scalar};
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

/// `z * factor`, in the same way.
#[device]
fn stretched<T: Float>(z: Complex<T>, factor: T) -> Complex<T> {
    Complex::new(times(factor, z.re), times(factor, z.im))
}

/// `exp(x) cis(angle)` for an exponential that overflows above `limit`, where the product need not.
#[device]
fn spiral<T: Float>(x: T, limit: T, exp: impl Fn(T) -> T, angle: T) -> Complex<T> {
    let is_halved = x > limit;
    let radius = exp(select(is_halved, x * 0.5.cast(), x));
    stretched(
        Complex::from_polar(radius, angle),
        select(is_halved, radius, T::ONE),
    )
}

/// `sinh x` and `cosh x`, both over the third result, so that they are finite where their products are.
#[device]
fn sinh_cosh<T: Float>(x: T) -> (T, T, T) {
    let is_halved = x.abs() > max_exponent::<T>() * LN_2.cast();
    let x = select(is_halved, x * 0.5.cast(), x);
    let cosh = x.cosh();
    (x.sinh(), cosh, select(is_halved, cosh + cosh, T::ONE))
}

/// `from_polar` for a power. One that underflows is zero, even if its angle overflows.
#[device]
fn power_from_polar<T: Float>(radius: T, angle: T) -> Complex<T> {
    let has_no_angle = (radius == T::ZERO) & angle.is_infinite();
    Complex::from_polar(radius, select(has_no_angle, T::ZERO, angle))
}

/// `1 / z`, for a `z` that is neither huge nor tiny.
#[device]
fn inverse<T: Float>(z: Complex<T>) -> Complex<T> {
    let norm = z.norm();
    z.conj() / norm / norm
}

/// `z`, or a quarter of it if it is huge, and the factor.
#[device]
fn quartered_if_huge<T: Float>(z: Complex<T>) -> (Complex<T>, T) {
    let factor = select(is_huge(z), 0.25.cast(), T::ONE);
    (z * factor, factor)
}

/// The imaginary part of `asin z`, from its `sinh` for the `z` that [`quartered_if_huge`] gives.
#[device]
fn height_of_asin<T: Float>(z: Complex<T>, sinh: T) -> T {
    // Far out it is ln 2|z|. Near zero it is `z.im`, of which the roots lose the last bit.
    let lost = select(is_huge(z), (2.0 * LN_2).cast(), T::ZERO);
    select(is_tiny(z), z.im, sinh.asinh() + lost.copysign(sinh))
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
        stretched(Self::cis(angle), radius)
    }

    fn cis(angle: T) -> Self {
        let (sine, cosine) = angle.sin_cos();
        Self::new(cosine, sine)
    }

    fn finv(self) -> Self {
        let (z, exponent) = moderated(self, 64.0.cast());
        inverse(z) * power_of_two(-exponent)
    }

    fn fdiv(self, divisor: Self) -> Self {
        let (divisor, exponent) = moderated(divisor, 64.0.cast());
        let inverse = inverse(divisor);
        // A term of the product may overflow where the sum of two does not.
        let is_large = largest_part(self) * largest_part(inverse) > <T as Scalar>::MAX;
        let headroom: T = select(is_large, 2.0.cast(), T::ZERO);
        self * power_of_two(-headroom) * inverse * power_of_two(headroom - exponent)
    }

    fn exp(self) -> Self {
        let limit = max_exponent::<T>() * LN_2.cast();
        spiral(self.re, limit, |x: T| x.exp(), self.im)
    }

    fn exp2(self) -> Self {
        let angle = self.im * LN_2.cast();
        spiral(self.re, max_exponent(), |x: T| x.exp2(), angle)
    }

    fn ln(self) -> Self {
        let (large, small) = (
            self.re.abs().max(self.im.abs()),
            self.re.abs().min(self.im.abs()),
        );
        // Near the unit circle, the norm has lost what its logarithm consists of.
        let excess = small.mul_add(small, (large - T::ONE) * (large + T::ONE));
        let is_near = (excess.abs() < 0.5.cast()) & !self.is_nan();
        let (z, exponent) = moderated(self, 64.0.cast());
        let far = exponent.mul_add(LN_2.cast(), z.norm().ln());
        Self::new(
            select(is_near, excess.ln_1p() * 0.5.cast(), far),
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
        const { super::range::require_range::<T>() };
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
        let (z, exponent) = moderated(self, 63.0.cast());
        let third = (exponent / 3.0.cast()).round_ties_even();
        Self::from_polar(
            z.norm().cbrt() * power_of_two(third),
            self.arg() / 3.0.cast(),
        )
    }

    fn powf(self, power: T) -> Self {
        let (z, exponent) = moderated(self, 64.0.cast());
        // The radius is the product of these two, which are on the same side of one.
        let (mut first, mut second) = (z.norm().powf(power), (exponent * power).exp2());
        if first.is_infinite() {
            first = z.norm().powf(power * 0.5.cast());
            second *= first;
        }
        stretched(power_from_polar(first, self.arg() * power), second)
    }

    fn powc(self, power: Self) -> Self {
        let (zero, one) = (Self::new(T::ZERO, T::ZERO), Self::new(T::ONE, T::ZERO));
        if power == zero {
            one
        } else if (self == zero) & (power.re > T::ZERO) {
            zero
        } else {
            // `self` is 2^n e^ln. Rounding `power.re * n` would cost as many bits as it has before its point.
            let n = nearest_exponent(largest_part(self).log2());
            let (ln, whole) = (times_power_of_two(self, -n).ln(), power.re * n);
            let lost = select(whole.is_finite(), power.re.mul_add(n, -whole), T::ZERO);
            let rest = (power * ln).re.mul_add(LOG2_E.cast(), lost);
            let exponent = nearest_exponent(whole + rest);
            let angle = (power.im).mul_add(n.mul_add(LN_2.cast(), ln.re), power.re * ln.im);
            let radius = (whole - exponent + rest).exp2();
            times_power_of_two(power_from_polar(radius, angle), exponent)
        }
    }

    fn sinh(self) -> Self {
        let (sine, cosine) = self.im.sin_cos();
        let (sinh, cosh, factor) = sinh_cosh(self.re);
        stretched(Self::new(sinh * cosine, times(cosh, sine)), factor)
    }

    fn cosh(self) -> Self {
        let (sine, cosine) = self.im.sin_cos();
        let (sinh, cosh, factor) = sinh_cosh(self.re);
        stretched(Self::new(cosh * cosine, times(sinh, sine)), factor)
    }

    fn tanh(self) -> Self {
        const { super::range::require_range::<T>() };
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
        let (z, _) = quartered_if_huge(self);
        let (below, above) = roots_beside(z);
        Self::new(
            z.re.atan2((below * above).re),
            height_of_asin(self, (below.conj() * above).im),
        )
    }

    fn acos(self) -> Self {
        let (below, above) = roots_beside(quartered_if_huge(self).0);
        Self::new(
            below.re.atan2(above.re) * 2.0.cast(),
            height_of_asin(self.conj(), (above.conj() * below).im),
        )
    }

    fn atanh(self) -> Self {
        let (x, y) = (self.re.abs(), self.im);
        let (from_one, factor) = quartered_if_huge(Self::new(T::ONE - x, y));
        let distance = from_one.norm();
        // Far out the squares would overflow, and near 1 their inverse would.
        let far = (x * factor / distance * (factor * 4.0.cast()) / distance).ln_1p() * 0.25.cast();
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
