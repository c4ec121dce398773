//! The error function and its complement.

use super::bits::{at_most, polynomial, scale, times_sign};
use super::exponential::exp_parts;
use super::pair::{divide, ordered_sum, product, rounded, sum};
use super::{Real, select};
use alpaka_macros::device;

/// erfc |x|, after Shepherd and Laframboise: without its decay, and on a bent axis, it is nearly flat.
#[device]
fn tail<T: Real>(x: T) -> T {
    let x = at_most(x.abs(), T::ERFC_LIMIT);
    let bent = rounded(divide(sum(x, -T::ERFC_PIVOT), sum(x, T::ERFC_PIVOT)));
    let (high, low) = divide(
        ordered_sum(T::ONE, polynomial(T::ERFC, bent)),
        sum(T::ONE, x + x),
    );
    let (exponent, rest) = product(-x, x);
    let (factor, n) = exp_parts(exponent, rest);
    scale(factor.mul_add(high, factor * low), n)
}

#[device]
pub fn erfc<T: Real>(x: T) -> T {
    let tail = tail(x);
    select(x < T::ZERO, T::TWO - tail, tail)
}

#[device]
pub fn erf<T: Real>(x: T) -> T {
    let near = polynomial(T::ERF, x * x).mul_add(x.abs(), x.abs());
    times_sign(select(x.abs() < T::ONE, near, T::ONE - tail(x)), x)
}
