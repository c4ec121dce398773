//! The hyperbolic functions and their inverses.

use super::bits::{at_most, odd_polynomial, polynomial, power_of_two, scale, times_sign};
use super::exponential::{exp_parts, quick_exp_parts};
use super::logarithm::ln_of_sum;
use super::pair::{add, divide, normalise, ordered_sum, product, root};
use super::{Real, select};
use alpaka_macros::device;

/// e^|x| / 2 and e^-|x| / 2.
#[device]
fn halves<T: Real>(x: T) -> (T, T) {
    let (factor, n) = exp_parts(at_most(x.abs(), T::EXP_LIMIT), T::ZERO);
    let half = scale(factor, n - T::ONE);
    (half, T::HALF * T::HALF / half)
}

#[device]
pub fn sinh<T: Real>(x: T) -> T {
    let (large, small) = halves(x);
    times_sign(
        select(
            x.abs() < T::ONE,
            odd_polynomial(T::SINH, x.abs()),
            large - small,
        ),
        x,
    )
}

#[device]
pub fn cosh<T: Real>(x: T) -> T {
    let (large, small) = halves(x);
    large + small
}

#[device]
pub fn tanh<T: Real>(x: T) -> T {
    let (factor, n) = quick_exp_parts(at_most(x.abs(), T::TANH_LIMIT) * -T::TWO);
    let decay = factor * power_of_two(n);
    let far = polynomial(T::TANH_FAR, decay).mul_add(decay, T::ONE);
    times_sign(
        select(
            x.abs() < T::TANH_SMALL,
            odd_polynomial(T::TANH, x.abs()),
            far,
        ),
        x,
    )
}

/// ln(x + √(x² + one)), for `one` of either sign.
#[device]
fn area<T: Real>(x: T, one: T) -> T {
    let (high, low) = add(root(normalise(add(product(x, x), one))), x);
    // There the root is `x`, and the square might overflow.
    let is_huge = x > T::ROOT_EPSILON.recip() * T::TWO;
    ln_of_sum(
        select(is_huge, x, high),
        select(is_huge, T::ZERO, low),
        select(is_huge, T::ONE, T::ZERO),
    )
}

#[device]
pub fn asinh<T: Real>(x: T) -> T {
    select(
        x.abs() < T::ROOT_EPSILON,
        x,
        times_sign(area(x.abs(), T::ONE), x),
    )
}

#[device]
pub fn acosh<T: Real>(x: T) -> T {
    select(
        x > T::ONE,
        area(x, -T::ONE),
        select(x == T::ONE, T::ZERO, T::NAN),
    )
}

#[device]
pub fn atanh<T: Real>(x: T) -> T {
    // Any size past 1 gives NaN. But the reciprocal of a huge one is subnormal, which some devices flush.
    let size = x.abs().min(T::ONE + T::ONE);
    let (high, low) = divide(ordered_sum(T::ONE, size), ordered_sum(T::ONE, -size));
    select(
        x.abs() < T::ROOT_EPSILON,
        x,
        times_sign(ln_of_sum(high, low, T::ZERO) * T::HALF, x),
    )
}
