//! The gamma function and its logarithm. Both come from ln |Γ| in two parts.

use super::bits::{polynomial, times_sign};
use super::exponential::exp_of_sum;
use super::logarithm::ln_pair;
use super::pair::{add, multiply, ordered_sum, sum};
use super::{Real, select};
use alpaka_macros::device;

#[device]
fn plus<T: Real>(a: (T, T), b: (T, T)) -> (T, T) {
    add((a.0, a.1 + b.1), b.0)
}

#[device]
fn minus<T: Real>(a: (T, T), b: (T, T)) -> (T, T) {
    plus(a, (-b.0, -b.1))
}

#[device]
fn ln<T: Real>(x: (T, T)) -> (T, T) {
    let (high, low) = ln_pair(x.0);
    (high, low + x.1 / x.0)
}

/// ln Γ(2 + t), for |t| ≤ 1/2.
#[device]
fn near_two<T: Real>(t: T) -> (T, T) {
    let bend = add(T::LN_GAMMA_BEND, t * polynomial(T::LN_GAMMA, t));
    let slope = plus(T::LN_GAMMA_SLOPE, multiply(bend, (t, T::ZERO)));
    multiply(slope, (t, T::ZERO))
}

/// ln Γ(x) for x ≥ 0. A small one is brought near 2 by Γ(x + 1) = x Γ(x), and a large one takes Stirling's series.
#[device]
fn of_positive<T: Real>(x: T) -> (T, T) {
    let (whole, mut steps) = (x.round_ties_even(), (x, T::ZERO));
    if whole == T::ZERO {
        steps = multiply(steps, ordered_sum(T::ONE, x));
    } else if (whole >= T::TWO) & (x < T::STIRLING_START) {
        steps.0 = T::ONE;
        #[unroll]
        for step in 1..6 {
            let factor = select(whole - step.cast() >= T::TWO, x - step.cast(), T::ONE);
            steps = multiply(steps, (factor, T::ZERO));
        }
    }
    let logarithm = ln(steps);
    if x >= T::STIRLING_START {
        let (inverse, leading) = (
            x.recip(),
            multiply(ordered_sum(x, -T::HALF), add(logarithm, -T::ONE)),
        );
        plus(
            leading,
            add(
                T::STIRLING_OFFSET,
                inverse * polynomial(T::STIRLING, inverse * inverse),
            ),
        )
    } else {
        let sign = select(whole < T::TWO, -T::ONE, T::ONE);
        plus(
            near_two(x - whole),
            (logarithm.0 * sign, logarithm.1 * sign),
        )
    }
}

/// ln |Γ(x)|. It is infinite at a pole.
#[device]
fn ln_of_magnitude<T: Real>(x: T) -> (T, T) {
    let mut logarithm = of_positive(x.abs());
    if x < T::ZERO {
        // |Γ(x) Γ(-x) x| is π / |sin πr|, which is Γ(2 + r) Γ(2 - r) / (|r| (1 - r²)).
        let r = (x - x.round_ties_even()).abs();
        let divisor = multiply(
            multiply(ordered_sum(T::ONE, r), ordered_sum(T::ONE, -r)),
            (r, T::ZERO),
        );
        let reflected = minus(
            plus(near_two(r), near_two(-r)),
            plus(ln(divisor), ln_pair(-x)),
        );
        logarithm = minus(reflected, logarithm);
        logarithm.0 = select(x == x.floor(), T::INFINITY, logarithm.0);
    }
    sum(
        logarithm.0,
        select(logarithm.0.is_finite(), logarithm.1, T::ZERO),
    )
}

/// Whether Γ(x) is negative: at -0, and between an odd negative integer and the next.
#[device]
fn is_negative<T: Real>(x: T) -> bool {
    let half = x.floor() * T::HALF;
    x.is_sign_negative() & ((x == T::ZERO) | (x != x.floor()) & (half > half.floor()))
}

#[device]
pub fn ln_gamma<T: Real>(x: T) -> (T, i32) {
    (ln_of_magnitude(x).0, select(is_negative(x), -1, 1))
}

#[device]
pub fn gamma<T: Real>(x: T) -> T {
    let (high, low) = ln_of_magnitude(x);
    let magnitude = exp_of_sum(high, select(high.abs() < T::EXP_LIMIT, low, T::ZERO));
    let signed = times_sign(magnitude, select(is_negative(x), -T::ONE, T::ONE));
    select((x < T::ZERO) & (x == x.floor()), T::NAN, signed)
}
