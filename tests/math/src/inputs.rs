//! Arguments that reach every path of a function.

use crate::{Arguments, Function, Measured};
use alpaka::prelude::*;
use fastrand::Rng;
use std::f64::consts::{FRAC_PI_2, LN_2, SQRT_2};

/// So many ulp further from zero.
fn neighbour<T: Float>(x: T, steps: i64) -> T {
    if size_of::<T>() == 4 {
        f32::from_bits(x.cast::<f32>().to_bits().wrapping_add_signed(steps as i32)).cast()
    } else {
        f64::from_bits(x.cast::<f64>().to_bits().wrapping_add_signed(steps)).cast()
    }
}

/// The ends of the type, and the places where a function changes its method or its binade.
fn landmarks<T: Float>() -> Vec<T> {
    let (least, most, normal) = (neighbour(T::ZERO, 1), <T as Scalar>::MAX, T::MIN_POSITIVE);
    let mut marks = vec![
        T::ZERO,
        least,
        normal,
        T::EPSILON,
        T::EPSILON.recip(),
        most,
        T::INFINITY,
        T::NAN,
    ];
    marks.extend([0.5, 1.0, 2.0, 3.0, 0.1, 2.5, 10.0].map(|mark| mark.cast::<T>()));
    marks
}

/// Those for a function of one argument alone.
fn thresholds<T: Float>() -> Vec<T> {
    let ends =
        [<T as Scalar>::MAX, T::MIN_POSITIVE, neighbour(T::ZERO, 1)].map(|end| end.cast::<f64>());
    let exponents = ends.into_iter().flat_map(|end| {
        [
            end.ln(),
            end.ln() + LN_2,
            end.ln() - LN_2,
            end.log2(),
            end.sqrt(),
            (-end.ln()).abs().sqrt(),
        ]
    });
    let powers = (-60..60).flat_map(|n| {
        [
            2f64.powi(n),
            SQRT_2 * 2f64.powi(n),
            SQRT_2 * 2f64.powi(n) - 1.0,
            10f64.powi(n),
        ]
    });
    let quarters = (1..100)
        .chain((7..60).map(|shift| (1i64 << shift) + 1))
        .map(|q| q as f64 * FRAC_PI_2 / 2.0);
    // Of all `f64` and of all `f32`, these are the nearest to a multiple of π/2.
    let nearest = [
        6_381_956_970_095_103.0 * 2f64.powi(797),
        16_367_173.0 * 2f64.powi(72),
        45.553_093_477_052,
    ];
    exponents
        .chain(powers)
        .chain(quarters)
        .chain(nearest)
        // The poles of the gamma function, where its steps change, and where it overflows.
        .chain((0..400).map(|halves| f64::from(halves) / 2.0))
        .chain([35.04, 171.624, 4.085e36, 2.556e305])
        .chain([0.625, 10.5, 20.0, 28.0, LN_2 / 2.0])
        .map(|mark| mark.cast())
        .collect()
}

/// Special values and hard cases, with their neighbours and both signs. Two arguments get every pair.
pub fn hard_cases<T: Measured>(function: &Function<T>) -> Arguments<T> {
    let around = |marks: Vec<T>, reach: i64| {
        let near = marks
            .into_iter()
            .flat_map(|mark| (-reach..=reach).map(move |steps| neighbour(mark, steps)));
        // C's functions treat a signalling NaN apart, and Rust's do not.
        Vec::from_iter(
            near.map(|x| if x.is_nan() { T::NAN } else { x })
                .flat_map(|x| [x, -x]),
        )
    };
    let (firsts, seconds) = match function.name {
        "powi" => (
            around(landmarks(), 1),
            Vec::from_iter(
                (-66..=66)
                    .chain([i32::MIN, i32::MAX, (1 << 24) + 1, -(1 << 30) - 1])
                    .map(f64::from),
            ),
        ),
        _ if function.is_binary => (
            around(landmarks(), 1),
            around(landmarks(), 1)
                .into_iter()
                .map(|y| y.cast())
                .collect(),
        ),
        _ => (around([landmarks(), thresholds()].concat(), 1), vec![0.0]),
    };
    let (x, y) = firsts
        .iter()
        .flat_map(|&x| seconds.iter().map(move |&y| (x, y)))
        .unzip();
    Arguments { x, y }
}

fn signed(random: &mut Rng) -> f64 {
    2.0 * random.f64() - 1.0
}

fn any<T: Float>(random: &mut Rng) -> T {
    let x = neighbour(T::ZERO, random.i64(..));
    if x.is_nan() { T::NAN } else { x }
}

fn first<T: Float>(random: &mut Rng) -> T {
    let overflow = <T as Scalar>::MAX.cast::<f64>().ln() * 1.1;
    match random.u8(..10) {
        0 | 1 => any(random),
        2 | 3 => signed(random).cast(),
        4 => (4.0 * signed(random)).cast(),
        5 => (30.0 * signed(random)).cast(),
        6 => (overflow * signed(random)).cast(),
        7 => (signed(random) * 2f64.powi(random.i32(-60..60))).cast(),
        8 => (1.0 + signed(random) * 2f64.powi(random.i32(-54..0)))
            .copysign(signed(random))
            .cast(),
        _ => neighbour(
            ((random.u64(..) >> random.u32(10..64)) as f64 * FRAC_PI_2).cast::<T>()
                + T::MIN_POSITIVE,
            random.i64(-2..=2),
        ),
    }
}

/// Seeded arguments: from all bit patterns, from the ranges in common use, and from near the hard places.
pub fn sample<T: Measured>(function: &Function<T>, seed: u64, len: usize) -> Arguments<T> {
    let random = &mut Rng::with_seed(seed);
    let pair = |_: usize| {
        let x: T = first(random);
        // The logarithm of a power anywhere from underflow to overflow.
        let logarithm = <T as Scalar>::MAX.cast::<f64>().ln() * 1.2 * signed(random);
        let spanning = logarithm / x.abs().cast::<f64>().ln();
        match (function.name, random.u8(..4)) {
            _ if !function.is_binary => (x, 0.0),
            ("powi", 0) => (x, f64::from(spanning as i32)),
            ("powi", 1) => (x, f64::from(random.i32(-8..=8))),
            ("powi", _) => {
                let n = f64::from(random.i32(-70..=70));
                ((logarithm / n).exp().copysign(signed(random)).cast(), n)
            }
            ("powf", 0) => (x, spanning.round().cast::<T>().cast()),
            ("powf", 1 | 2) => (x.abs(), spanning.cast::<T>().cast()),
            (_, 1) => (x, (x * (4.0 * signed(random)).cast()).cast()),
            (_, 2) => (
                x,
                (x * (signed(random) * 2f64.powi(random.i32(-60..60))).cast()).cast(),
            ),
            _ => (x, first::<T>(random).cast()),
        }
    };
    let (x, y) = (0..len).map(pair).unzip();
    Arguments { x, y }
}
