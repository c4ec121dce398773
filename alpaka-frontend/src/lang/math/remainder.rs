//! Remainders. They are exact, so every way to compute them gives the same bits.

use super::bits::{flushes_subnormals, times_sign};
use super::{Real, select};
use crate::ir::Type;
use crate::twin::{Call, Callee};
use alpaka_macros::device;

/// `a % b`.
#[device]
fn truncated<T: Real>(a: T, b: T) -> T {
    if !a.is_finite() || b.is_nan() || b == T::ZERO {
        return T::NAN;
    }
    let (dividend, divisor, scale) = (a.abs(), b.abs(), T::EPSILON.recip());
    // What is left on the way is a multiple of the divisor's last place, so that must not be subnormal.
    let rest = if flushes_subnormals() && divisor < T::MIN_POSITIVE * scale {
        let rest = long_division(dividend, divisor * scale);
        long_division(rest * scale, divisor * scale) * T::EPSILON
    } else {
        long_division(dividend, divisor)
    };
    rest.copysign(a)
}

/// What is left of a finite number, by digits of nearly a significand. The usual quotient is one digit.
#[device]
fn long_division<T: Real>(mut rest: T, divisor: T) -> T {
    let base = T::HALF / T::EPSILON;
    let mut multiple = divisor;
    while multiple * base <= rest {
        multiple *= base;
    }
    while rest >= divisor {
        // The digit may have been rounded up, and then one multiple goes back.
        let left = (-(rest / multiple).trunc()).mul_add(multiple, rest);
        rest = select(left < T::ZERO, left + multiple, left);
        multiple *= base.recip();
    }
    rest
}

/// The twin of `%` on a float type.
pub fn twin(ty: Type) -> Callee {
    if ty == Type::F32 {
        Call::callee_of(|| truncated::__device_call(0f32, 0.0))
    } else {
        Call::callee_of(|| truncated::__device_call(0f64, 0.0))
    }
}

/// IEEE's: the quotient is rounded to the nearest integer, ties to even.
#[device]
pub fn remainder<T: Real>(a: T, b: T) -> T {
    // This takes an even number of divisors away, which leaves up to two to decide on.
    let (divisor, rest) = (b.abs(), a.abs() % (b + b));
    let once = rest - divisor;
    let reduced = select(once + once >= divisor, once - divisor, once);
    times_sign(select(rest + rest > divisor, reduced, rest), a)
}
