//! Numbers with twice the precision, as a float and the much smaller rest.

use super::Real;
use alpaka_macros::device;

/// `a + b`, exactly, if `a` is zero or has an exponent no less than that of `b`.
#[device]
pub fn ordered_sum<T: Real>(a: T, b: T) -> (T, T) {
    let sum = a + b;
    (sum, (a - sum) + b)
}

/// `a + b`, exactly.
#[device]
pub fn sum<T: Real>(a: T, b: T) -> (T, T) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// `a * b`, exactly.
#[device]
pub fn product<T: Real>(a: T, b: T) -> (T, T) {
    let product = a * b;
    (product, a.mul_add(b, -product))
}

/// `a + b`. The rest is not small where they cancel.
#[device]
pub fn add<T: Real>(a: (T, T), b: T) -> (T, T) {
    let (high, low) = sum(a.0, b);
    (high, low + a.1)
}

#[device]
pub fn multiply<T: Real>(a: (T, T), b: (T, T)) -> (T, T) {
    let (high, low) = product(a.0, b.0);
    (high, a.0.mul_add(b.1, a.1.mul_add(b.0, low)))
}

/// It takes one division.
#[device]
pub fn divide<T: Real>(a: (T, T), b: (T, T)) -> (T, T) {
    let inverse = b.0.recip();
    let high = a.0 * inverse;
    (
        high,
        (-high).mul_add(b.1, (-high).mul_add(b.0, a.0) + a.1) * inverse,
    )
}

/// For `a` above zero.
#[device]
pub fn root<T: Real>(a: (T, T)) -> (T, T) {
    let high = a.0.sqrt();
    (high, ((-high).mul_add(high, a.0) + a.1) / (high + high))
}

/// With the rest made as small as it can be.
#[device]
pub fn normalise<T: Real>(a: (T, T)) -> (T, T) {
    ordered_sum(a.0, a.1)
}

#[device]
pub fn rounded<T: Real>(a: (T, T)) -> T {
    a.0 + a.1
}
