//! Powers and roots.

use super::bits::{
    decompose, flushes_subnormals, is_scalar, nearest, polynomial, power_of_two, times_sign,
};
use super::exponential::exp_of_sum;
use super::logarithm::ln_pair;
use super::pair::{multiply, normalise, product};
use super::{Real, outlined, select};
use crate::lang::Scalar;
use alpaka_macros::device;

/// |x| to a power in two parts.
#[device]
fn magnitude<T: Real>(x: T, y: (T, T)) -> T {
    let (high, low) = multiply(ln_pair(x.abs()), y);
    let power = exp_of_sum(high, select(high.abs() < T::EXP_LIMIT, low, T::ZERO));
    select((x.abs() == T::ONE) | (y.0 == T::ZERO), T::ONE, power)
}

#[device]
pub fn powf<T: Real>(x: T, y: T) -> T {
    let (power, half) = (magnitude(x, (y, T::ZERO)), y * T::HALF);
    if is_scalar() && x > T::ZERO {
        return power;
    }
    let is_whole = y.trunc() == y;
    let signed = select(
        is_whole & (half.trunc() != half),
        times_sign(power, x),
        power,
    );
    select(!is_whole & (x < T::ZERO) & x.is_finite(), T::NAN, signed)
}

/// With a constant `n`, only the multiplications that it needs are left.
#[device]
pub fn powi<T: Real>(x: T, n: i32) -> T {
    let base = select(n < 0, x.recip(), x);
    let square = base * base;
    // Up to here plain products stay within 2 ulp.
    match n {
        0 => T::ONE,
        -1 | 1 => base,
        -2 | 2 => square,
        3 => square * base,
        4 => square * square,
        _ if is_scalar()
            && let Some(power) = from_double(x, n) =>
        {
            power
        }
        _ => outlined((x, n), |(x, n)| large_power(x, n)),
    }
}

/// The Rust form's short way to the bits of [`by_squaring`], for an `f32`.
///
/// That is within 2⁻³⁹ of the power before it rounds, unless its rests underflow. So it rounds as a
/// power in `f64` does, if that is not as near to a tie.
#[device]
#[twin(|_, _, _| Ok(crate::stage::Tree::none()))]
fn from_double<T: Real>(x: T, n: i32) -> Option<T> {
    const SPARE_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    let power = f64::__convert(x).powi(n);
    let from_tie = (power.to_bits() % (1 << SPARE_BITS)).abs_diff(1 << (SPARE_BITS - 1));
    let applies = T::PRECISION == f32::MANTISSA_DIGITS && n.unsigned_abs() < 64;
    (applies && from_tie > 1 << 15 && (1e-27..1e36).contains(&power.abs()))
        .then(|| T::__convert(power))
}

#[device]
fn large_power<T: Real>(x: T, n: i32) -> T {
    let sign = select(n & 1 == 1, x, T::ONE);
    if n.unsigned_abs() >= 64 {
        // An `f32` cannot hold every `i32`.
        let (high, low) = ((n & !0xFF).cast::<T>(), (n & 0xFF).cast::<T>());
        return times_sign(magnitude(x, normalise((high, low))), sign);
    }
    if flushes_subnormals() {
        return times_sign(clear_of_subnormals(x.abs(), n), sign);
    }
    times_sign(by_squaring(x.abs(), n), sign)
}

/// As [`by_squaring`], with a power below 1 scaled up on the way, so that its rests stay normal.
#[device]
fn clear_of_subnormals<T: Real>(x: T, n: i32) -> T {
    let count = n.unsigned_abs().cast::<T>();
    let shift = ((2 * T::PRECISION).cast::<T>() / count).ceil();
    let is_small = (x < T::ONE) == (n > 0);
    let up = power_of_two(select(n > 0, shift, -shift));
    let down = power_of_two(-shift * count);
    by_squaring(x * select(is_small, up, T::ONE), n) * select(is_small, down, T::ONE)
}

/// A magnitude to a power from 1 to 63, of either sign.
#[device]
fn by_squaring<T: Real>(x: T, n: i32) -> T {
    let base = if n < 0 {
        let inverse = x.recip();
        let rest = (-inverse).mul_add(x, T::ONE) * inverse;
        (inverse, select(inverse == T::ZERO, T::ZERO, rest))
    } else {
        (x, T::ZERO)
    };
    let mut power = base;
    #[unroll]
    for bit in (0..5u32).rev() {
        let leading = n.unsigned_abs().wrapping_shr(bit);
        if leading > 1 {
            power = normalise(multiply(power, power));
            if leading & 1 == 1 {
                power = normalise(multiply(power, base));
            }
        }
    }
    // The rest of a product that overflows is NaN.
    select(power.0.is_nan() & !x.is_nan(), T::INFINITY, power.0)
}

#[device]
pub fn rsqrt<T: Real>(x: T) -> T {
    x.sqrt().recip()
}

#[device]
pub fn cbrt<T: Real>(x: T) -> T {
    let (factor, exponent) = decompose(x.abs());
    let third = nearest(exponent, T::THIRD.0);
    let cube = factor * power_of_two(exponent - (third + third + third));
    // Newton's steps towards the inverse root need no division.
    let refine = |inverse: T| {
        (-cube * inverse)
            .mul_add(inverse * inverse, T::ONE)
            .mul_add(inverse * T::THIRD.0, inverse)
    };
    let inverse = refine(refine(polynomial(T::INVERSE_CBRT, cube)));
    let root = cube * (inverse * inverse);
    let (square, rest) = product(root, root);
    let excess = rest.mul_add(root, square.mul_add(root, -cube));
    let root = excess.mul_add(inverse * inverse * -T::THIRD.0, root);
    select(
        (x != T::ZERO) & x.is_finite(),
        times_sign(root * power_of_two(third), x),
        x,
    )
}

#[device]
pub fn hypot<T: Real>(x: T, y: T) -> T {
    let (x, y) = (x.abs(), y.abs());
    let (large, small) = (select(x < y, y, x), select(x < y, x, y));
    let (is_huge, is_tiny) = (large > T::HYPOT_LARGE, large < T::HYPOT_LARGE.recip());
    let (up, down) = (T::HYPOT_SCALE, T::HYPOT_SCALE.recip());
    let scale = select(is_huge, down, select(is_tiny, up, T::ONE));
    let (large, small) = (large * scale, small * scale);
    let length = large.mul_add(large, small * small).sqrt()
        * select(is_huge, up, select(is_tiny, down, T::ONE));
    select((x == T::INFINITY) | (y == T::INFINITY), T::INFINITY, length)
}
