//! The inverses of sine, cosine and tangent.

use super::bits::{polynomial, times_sign};
use super::pair::{ordered_sum, rounded};
use super::{Real, select};
use alpaka_macros::device;

/// `quarters` π/2 + `angle`, for 0, 1 or 2 quarters and an angle below π/2.
#[device]
fn after_quarters<T: Real>(quarters: T, angle: (T, T)) -> T {
    let (high, low) = ordered_sum(quarters * T::HALF_PI.0, angle.0);
    rounded((high, quarters.mul_add(T::HALF_PI.1, low + angle.1)))
}

/// Whether |x| is above 1/2. If so, acos |x| in two parts, by its half angle; if not, asin |x|.
#[device]
fn small_arc<T: Real>(x: T) -> (bool, (T, T)) {
    let is_far = x.abs() > T::HALF;
    let square = select(is_far, x.abs().mul_add(-T::HALF, T::HALF), x * x);
    let high = select(is_far, square.sqrt() * T::TWO, x.abs());
    (is_far, (high, square * polynomial(T::ASIN, square) * high))
}

#[device]
fn negated_if<T: Real>(negates: bool, angle: (T, T)) -> (T, T) {
    (
        select(negates, -angle.0, angle.0),
        select(negates, -angle.1, angle.1),
    )
}

#[device]
pub fn asin<T: Real>(x: T) -> T {
    let (is_far, arc) = small_arc(x);
    times_sign(
        after_quarters(select(is_far, T::ONE, T::ZERO), negated_if(is_far, arc)),
        x,
    )
}

#[device]
pub fn acos<T: Real>(x: T) -> T {
    let ((is_far, arc), is_negative) = (small_arc(x), x < T::ZERO);
    let quarters = select(is_far, select(is_negative, T::TWO, T::ZERO), T::ONE);
    after_quarters(quarters, negated_if(is_far == is_negative, arc))
}

#[device]
pub fn atan2<T: Real>(y: T, x: T) -> T {
    let (is_steep, is_left) = (y.abs() > x.abs(), x.is_sign_negative());
    let (small, large) = (
        select(is_steep, x.abs(), y.abs()),
        select(is_steep, y.abs(), x.abs()),
    );
    // Scaling both keeps what the division loses among the normal floats.
    let scale = select(
        large < T::ONE,
        T::HYPOT_SCALE,
        select(large > T::HYPOT_LARGE, T::HALF, T::ONE),
    );
    let (small, large) = (small * scale, large * scale);
    // Two zeros and two infinities have no ratio, but an angle.
    let slope = select(
        small == large,
        select(small == T::ZERO, T::ZERO, T::ONE),
        small / large,
    );
    let square = slope * slope;
    // What the division lost, times the derivative. A tiny slope is its own angle, and its loss might be subnormal.
    let lost = (-slope).mul_add(large, small) / large.mul_add(square, large);
    let lost = select(
        (slope > T::HYPOT_LARGE.recip()) & (large < T::INFINITY),
        lost,
        T::ZERO,
    );
    let arc = (
        slope,
        (square * polynomial(T::ATAN, square)).mul_add(slope, lost),
    );
    let quarters = select(is_steep, T::ONE, select(is_left, T::TWO, T::ZERO));
    times_sign(
        after_quarters(quarters, negated_if(is_steep != is_left, arc)),
        y,
    )
}

#[device]
pub fn atan<T: Real>(x: T) -> T {
    let is_steep = x.abs() > T::ONE;
    let slope = select(is_steep, x.abs().recip(), x.abs());
    let arc = (
        slope,
        slope * slope * polynomial(T::ATAN, slope * slope) * slope,
    );
    times_sign(
        after_quarters(select(is_steep, T::ONE, T::ZERO), negated_if(is_steep, arc)),
        x,
    )
}
