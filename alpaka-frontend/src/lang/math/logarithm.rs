//! Logarithms. Each splits its argument into 2^n m, with m near one.

use super::bits::{decompose, is_scalar, long_polynomial, polynomial};
use super::pair::{divide, multiply, ordered_sum, product, sum};
use super::{Real, select};
use crate::lang::Scalar;
use alpaka_macros::device;

/// For a finite `x` above zero: n, the exact m - 1, and what ln m has beyond that.
#[device]
fn reduce<T: Real>(x: T) -> (T, T, T) {
    let (m, n) = decompose(x);
    let f = m - T::ONE;
    (n, f, f * f * long_polynomial(T::LN, f))
}

/// `usual` where `x` is finite and above zero, and else the logarithm that `x` has in any base.
#[device]
fn or_special<T: Real>(x: T, usual: T) -> T {
    if is_scalar() && x > T::ZERO && x <= <T as Scalar>::MAX {
        return usual;
    }
    let above_zero = select(x <= <T as Scalar>::MAX, usual, x);
    select(
        x < T::ZERO,
        T::NAN,
        select(x == T::ZERO, T::NEG_INFINITY, above_zero),
    )
}

/// ln x, from the parts that [`reduce`] gives.
#[device]
fn natural<T: Real>(x: T, n: T, f: T, tail: T) -> T {
    or_special(x, n.mul_add(T::LN_TWO.0, f + n.mul_add(T::LN_TWO.1, tail)))
}

/// ln(2^doublings (x + rest)), for a `rest` that is within a few ulp of `x`.
#[device]
pub fn ln_of_sum<T: Real>(x: T, rest: T, doublings: T) -> T {
    let (n, f, tail) = reduce(x);
    let (n, ratio) = (n + doublings, rest / x);
    let tail = tail + (ratio * -T::HALF).mul_add(ratio, ratio);
    natural(x, n, f, tail)
}

#[device]
pub fn ln<T: Real>(x: T) -> T {
    let (n, f, tail) = reduce(x);
    natural(x, n, f, tail)
}

#[device]
pub fn ln_1p<T: Real>(x: T) -> T {
    let (high, low) = ordered_sum(select(x > T::ONE, x, T::ONE), select(x > T::ONE, T::ONE, x));
    select(x == T::ZERO, x, ln_of_sum(high, low, T::ZERO))
}

#[device]
pub fn log2<T: Real>(x: T) -> T {
    let ((n, f, tail), (high, low)) = (reduce(x), T::LOG2_OF_E);
    or_special(x, n + f.mul_add(high, tail.mul_add(high, f * low)))
}

#[device]
pub fn log10<T: Real>(x: T) -> T {
    let ((n, f, tail), (high, low)) = (reduce(x), T::LOG10_OF_E);
    let fraction = f.mul_add(
        high,
        tail.mul_add(high, f.mul_add(low, n * T::LOG10_OF_TWO.1)),
    );
    or_special(x, n.mul_add(T::LOG10_OF_TWO.0, fraction))
}

/// ln x with a dozen more bits, as a power needs, from ln m = 2 atanh s for s = (m - 1) / (m + 1).
/// The rest is of no use unless `x` is finite and above zero.
#[device]
pub fn ln_pair<T: Real>(x: T) -> (T, T) {
    let (m, n) = decompose(x);
    let s = divide((m - T::ONE, T::ZERO), ordered_sum(T::ONE, m));
    let square = multiply(s, s);
    let whole_square = square.0 + square.1;
    let series = ordered_sum(
        T::THIRD.0,
        whole_square.mul_add(polynomial(T::LN_REST, whole_square), T::THIRD.1),
    );
    let cubic = multiply(multiply(square, s), series);
    let (atanh, rest) = ordered_sum(s.0, cubic.0);
    let (whole, whole_rest) = product(n, T::LN_TWO.0);
    let (high, low) = sum(whole, atanh + atanh);
    let low = (rest + s.1 + cubic.1).mul_add(T::TWO, low + n.mul_add(T::LN_TWO.1, whole_rest));
    let (high, low) = ordered_sum(high, low);
    (or_special(x, high), low)
}
