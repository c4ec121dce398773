//! Sine, cosine and tangent. Each splits its argument into q π/2 + r, with |r| ≤ π/4.

use super::bits::{odd_polynomial, polynomial, times_sign};
use super::pair::{divide, multiply, normalise, ordered_sum, product, rounded};
use super::{Real, multiply_high, select};
use crate::lang::Int;
use crate::lang::Scalar;
use alpaka_macros::device;

/// The q of a magnitude below [`Real::HUGE_ANGLE`]: in the low bits of a word, and negated.
#[device]
fn quarter_turns<T: Real>(angle: T) -> (T::Bits, T) {
    let shifted = angle.mul_add(T::TWO_OVER_PI, T::ROUNDER);
    (shifted.to_bits(), T::ROUNDER - shifted)
}

/// The q of a magnitude in the low bits of a word, and its r.
#[device]
fn reduce<T: Real>(angle: T) -> (T::Bits, T) {
    if angle >= T::HUGE_ANGLE {
        let (quadrant, r) = reduce_huge(angle);
        return (quadrant, rounded(r));
    }
    let ((quadrant, minus_q), (first, second, third)) = (quarter_turns(angle), T::HALF_PI);
    (
        quadrant,
        minus_q.mul_add(
            third,
            minus_q.mul_add(second, minus_q.mul_add(first, angle)),
        ),
    )
}

/// The same, with r in two parts.
#[device]
fn reduce_to_pair<T: Real>(angle: T) -> (T::Bits, (T, T)) {
    if angle >= T::HUGE_ANGLE {
        return reduce_huge(angle);
    }
    let ((quadrant, minus_q), (first, second, third)) = (quarter_turns(angle), T::HALF_PI);
    let (part, part_rest) = product(minus_q, second);
    // The first step is exact, and its result has no bits below those of `part`.
    let (high, low) = ordered_sum(minus_q.mul_add(first, angle), part);
    (quadrant, (high, minus_q.mul_add(third, low + part_rest)))
}

/// Payne and Hanek's reduction: of the bits of 2/π, only a window matters for each exponent. Those
/// before it add whole turns, and those after it too little. It has no loop, so the lanes that
/// take it stay in step.
#[device]
fn reduce_huge<T: Real>(angle: T) -> (T::Bits, (T, T)) {
    let (width, shift) = (const { <T::Bits as Int>::BITS }, const { T::PRECISION - 1 });
    let field = angle.to_bits().wrapping_shr(shift);
    let significand = angle.to_bits().wrapping_sub(
        field
            .wrapping_sub(<T::Bits as Scalar>::ONE)
            .wrapping_shl(shift),
    );
    let start = field
        .cast::<u32>()
        .wrapping_add(T::LEADING_ZEROS)
        .wrapping_sub(T::BIAS.cast::<u32>() + T::PRECISION + 1);
    let (words, offset) = (four_words::<T>(start / width), start % width);
    let window = |word: usize| {
        words[word].wrapping_shl(offset)
            | words[word + 1]
                .wrapping_shr(1)
                .wrapping_shr(offset ^ (width - 1))
    };

    // The angle in turns, as a fraction of two words.
    let carried = multiply_high(significand, window(2));
    let low = significand.wrapping_mul(window(1)).wrapping_add(carried);
    let high = significand
        .wrapping_mul(window(0))
        .wrapping_add(multiply_high(significand, window(1)))
        .wrapping_add((low < carried).cast());
    let quadrant = high
        .wrapping_shr(width - 3)
        .wrapping_add(<T::Bits as Scalar>::ONE)
        .wrapping_shr(1);
    let (high, low) = (
        high.wrapping_shl(2) | low.wrapping_shr(width - 2),
        low.wrapping_shl(2),
    );

    // What is left of a quadrant is signed, and goes into floats in three pieces that fit.
    let spare = width - T::PRECISION;
    let float = |word: T::Bits| word.cast_signed().cast::<T>();
    let first = float(high.wrapping_shr(spare).wrapping_shl(spare));
    let second =
        float((high.wrapping_shl(T::PRECISION) | low.wrapping_shr(spare)).wrapping_shr(spare));
    let third = float(
        low.wrapping_shl(T::PRECISION - spare)
            .wrapping_shr(T::PRECISION - spare),
    );
    let unit = (1u64 << (T::PRECISION - spare)).cast::<T>().recip();
    let (high, low) = ordered_sum(first, second * unit);
    let left = normalise((high, third.mul_add(T::WORD_UNIT, low)));
    let (high, low) = multiply(
        left,
        (T::HALF_PI.0 * T::WORD_UNIT, T::HALF_PI.1 * T::WORD_UNIT),
    );
    // That makes a NaN of infinity.
    (quadrant, (angle.mul_add(T::ZERO, high), low))
}

/// Of the bits of 2/π.
#[device]
fn four_words<T: Real>(first: u32) -> [T::Bits; 4] {
    let table = T::TWO_OVER_PI_BITS;
    if const { T::TWO_OVER_PI_BITS.len() > 7 } {
        let first = first.min(const { T::TWO_OVER_PI_BITS.len() as u32 - 4 }) as usize;
        return std::array::from_fn(|word| table[first.wrapping_add(word)]);
    }
    // A vector selects far faster than it gathers.
    let [a, b, c, d, e, f, g] = [
        table[0], table[1], table[2], table[3], table[4], table[5], table[6],
    ];
    let (by_two, by_one) = (first & 2 != 0, first & 1 != 0);
    let [a, b, c, d, e] = [
        select(by_two, c, a),
        select(by_two, d, b),
        select(by_two, e, c),
        select(by_two, f, d),
        select(by_two, g, e),
    ];
    [
        select(by_one, b, a),
        select(by_one, c, b),
        select(by_one, d, c),
        select(by_one, e, d),
    ]
}

#[device]
fn is_odd<W: Int>(quadrant: W) -> bool {
    quadrant & W::ONE == W::ONE
}

/// The sine and cosine of q π/2 + r.
#[device]
pub fn on_circle<T: Real>(quadrant: T::Bits, r: T) -> (T, T) {
    let (sine, square) = (odd_polynomial(T::SIN, r), r * r);
    let cosine = polynomial(T::COS, square)
        .mul_add(square, -T::HALF)
        .mul_add(square, T::ONE);
    let sign = |quadrant: T::Bits| {
        T::from_bits(quadrant.wrapping_shl(const { <T::Bits as Int>::BITS - 2 }))
    };
    (
        times_sign(select(is_odd(quadrant), cosine, sine), sign(quadrant)),
        times_sign(
            select(is_odd(quadrant), sine, cosine),
            sign(quadrant.wrapping_add(<T::Bits as Scalar>::ONE)),
        ),
    )
}

#[device]
pub fn sin_cos<T: Real>(x: T) -> (T, T) {
    let (quadrant, r) = reduce(x.abs());
    let (sine, cosine) = on_circle::<T>(quadrant, r);
    (times_sign(sine, x), cosine)
}

#[device]
pub fn sin<T: Real>(x: T) -> T {
    sin_cos(x).0
}

#[device]
pub fn cos<T: Real>(x: T) -> T {
    sin_cos(x).1
}

#[device]
pub fn tan<T: Real>(x: T) -> T {
    let (quadrant, (high, low)) = reduce_to_pair(x.abs());
    let (square, is_odd) = (high * high, is_odd(quadrant));
    let sine =
        (square * polynomial(T::SIN, square)).mul_add(high, (square * -T::HALF).mul_add(low, low));
    let cosine = (high * -T::HALF).mul_add(
        high,
        (square * square).mul_add(polynomial(T::COS, square), -high * low),
    );
    let (sine, cosine) = (ordered_sum(high, sine), ordered_sum(T::ONE, cosine));
    let above = (
        select(is_odd, -cosine.0, sine.0),
        select(is_odd, -cosine.1, sine.1),
    );
    let below = (
        select(is_odd, sine.0, cosine.0),
        select(is_odd, sine.1, cosine.1),
    );
    times_sign(rounded(divide(above, below)), x)
}
