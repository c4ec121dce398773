//! Exponentials. Each splits its argument into n ln 2 + r, and takes 2^n e^r.

use super::bits::{
    at_least, at_most, is_off_the_cpu, is_scalar, nearest, polynomial, power_of_two, scale,
};
use super::pair::{ordered_sum, product};
use super::{Real, select};
use alpaka_macros::device;

/// e^r - 1 less `high`, for the small r that is `high + low`.
#[device]
fn beyond_linear<T: Real>(high: T, low: T) -> T {
    let r = high + low;
    (r * r).mul_add(polynomial(T::EXP, r), low)
}

/// e^r, for the same.
#[device]
fn near_one<T: Real>(high: T, low: T) -> T {
    let (sum, rest) = ordered_sum(T::ONE, high);
    sum + (rest + beyond_linear(high, low))
}

/// The n of `x + rest`, and its r in two parts. The first is exact.
#[device]
fn reduce<T: Real>(x: T, rest: T) -> (T, T, T) {
    let n = nearest(x, T::LOG2_OF_E.0);
    (n, n.mul_add(-T::LN_TWO.0, x), n.mul_add(-T::LN_TWO.1, rest))
}

/// e^(x + rest) as a factor near one and a power of two, for `x` within [`Real::EXP_LIMIT`].
#[device]
pub fn exp_parts<T: Real>(x: T, rest: T) -> (T, T) {
    let (n, high, low) = reduce(x, rest);
    (near_one(high, low), n)
}

/// Past the limit, e^x is 0 or infinite in any case.
#[device]
fn within_limit<T: Real>(x: T) -> T {
    at_least(at_most(x, T::EXP_LIMIT), -T::EXP_LIMIT)
}

/// e^(x + rest). Where that is 0 or infinite, `rest` must not be NaN.
#[device]
pub fn exp_of_sum<T: Real>(x: T, rest: T) -> T {
    let (factor, n) = exp_parts(within_limit(x), rest);
    scale(factor, n)
}

/// As [`exp_parts`], with fewer operations and a little more error.
#[device]
pub fn quick_exp_parts<T: Real>(x: T) -> (T, T) {
    let (n, high, _) = reduce(x, T::ZERO);
    let r = n.mul_add(-T::LN_TWO.1, high);
    (
        polynomial(T::EXP, r).mul_add(r, T::ONE).mul_add(r, T::ONE),
        n,
    )
}

#[device]
pub fn exp<T: Real>(x: T) -> T {
    if is_scalar() || (T::PRECISION > f32::MANTISSA_DIGITS && is_off_the_cpu()) {
        return exp_with_branch(x);
    }
    let (factor, n) = quick_exp_parts(within_limit(x));
    scale(factor, n)
}

/// The same bits, with no clamps and no product for a usual argument. For `f64`, those keep a GPU's few units busy.
#[device]
fn exp_with_branch<T: Real>(x: T) -> T {
    let (factor, n) = quick_exp_parts(x);
    if x.abs() < T::EXP_OVERFLOW - T::TWO * T::TWO {
        // The sum that gave `n` has it in its low bits.
        let whole = x.mul_add(T::LOG2_OF_E.0, T::ROUNDER).to_bits();
        let field = whole.wrapping_shl(const { T::PRECISION - 1 });
        T::from_bits(factor.to_bits().wrapping_add(field))
    } else {
        let beyond = select(x < T::ZERO, T::ZERO, x + T::INFINITY);
        select(x.abs() <= T::EXP_LIMIT, scale(factor, n), beyond)
    }
}

#[device]
pub fn exp2<T: Real>(x: T) -> T {
    let limit = T::BIAS + T::BIAS * T::HALF;
    let x = at_least(at_most(x, limit), -limit);
    let n = (x + T::ROUNDER) - T::ROUNDER;
    let (high, low) = product(x - n, T::LN_TWO.0);
    scale(near_one(high, (x - n).mul_add(T::LN_TWO.1, low)), n)
}

#[device]
pub fn exp_m1<T: Real>(x: T) -> T {
    let (n, high, low) = reduce(
        at_least(at_most(x, T::EXP_OVERFLOW), -T::EXP_OVERFLOW * T::HALF),
        T::ZERO,
    );
    // Half of it, since 2^n may overflow where the result does not.
    let power = power_of_two(n - T::ONE);
    let half = power.mul_add(
        beyond_linear(high, low),
        power.mul_add(high, power - T::HALF),
    );
    select(x.abs() < T::EPSILON * T::HALF, x, half + half)
}
