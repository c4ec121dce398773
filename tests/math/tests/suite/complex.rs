//! Complex numbers.

use crate::harness::{check, pairs};
use alpaka::prelude::*;
use alpaka_math_tests::exact_complex;
use num_complex::{Complex, Complex32, Complex64};

#[test]
fn arithmetic_gives_the_bits_of_the_crate() {
    let some = [
        (0.0, -0.0),
        (0.3, -1.7),
        (-2.5, 0.0),
        (1e20, 3.0),
        (f32::INFINITY, 1.0),
    ]
    .map(|(re, im)| Complex::new(re, im));
    same_as_rust!(pairs(&some), |(a, b): (Complex32, Complex32)| {
        let (mut sum, Complex { re, im }) = (Complex::from(2.0f32), b);
        sum += a;
        sum *= im;
        (
            [a + b, a - b, a * b, a / b, -a, sum, Complex32::i() * a],
            [
                a + re,
                a - re,
                a * re,
                a / re,
                re + a,
                re - a,
                re * a,
                re / a,
            ],
            [
                a.conj(),
                a.inv(),
                a.scale(re),
                a.unscale(re),
                a.powu(0),
                a.powu(6),
                a.powi(-3),
            ],
            [a.norm_sqr(), a.l1_norm()],
            [a == b, a.is_nan(), a.is_infinite(), a.is_finite()],
        )
    });
}

macro_rules! functions {
    ($($name:ident)*) => {
        const NAMES: [&str; 20] = [$(stringify!($name)),*];

        #[device]
        fn all<T: Float>(z: Complex<T>) -> [Complex<T>; 20] {
            [$(z.$name()),*]
        }
    };
}
functions!(exp exp2 ln log2 log10 sqrt cbrt finv sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh);

/// All four quadrants of a few sizes, both sides of each cut, and places near the branch points.
fn points() -> Vec<Complex64> {
    let mut random = fastrand::Rng::with_seed(6);
    let parts = [0.0, 1e-9, 0.3, 0.8, 1.0, 1.001, 2.0, 30.0]
        .into_iter()
        .flat_map(|part| [part, -part]);
    let grid = pairs(&Vec::from_iter(parts))
        .into_iter()
        .map(|(re, im)| Complex::new(re, im));
    let count = if cfg!(debug_assertions) { 20 } else { 2000 };
    let mut part = || (2.0 * random.f64() - 1.0) * 4f64.powi(random.i32(-6..3));
    grid.chain((0..count).map(|_| Complex::new(part(), part())))
        .filter(|z| z.norm() != 0.0 && z.norm() != 1.0)
        .collect()
}

fn is_accurate<T: Float>() {
    let wide = |z: Complex<T>| Complex64::new(z.re.cast(), z.im.cast());
    for z in points()
        .into_iter()
        .map(|z| Complex::new(z.re.cast::<T>(), z.im.cast()))
    {
        for (name, got) in NAMES.into_iter().zip(all(z)) {
            let [re, im] = exact_complex(name, [z.re.cast(), z.im.cast()]);
            let error =
                (wide(got) - Complex::new(re, im)).norm() / re.hypot(im) / T::EPSILON.cast::<f64>();
            // There the angle is a product, whose rounding grows with it.
            let bound = if name == "exp2" {
                4.0 + wide(z).im.abs()
            } else {
                4.0
            };
            assert!(
                error <= bound || wide(got) == Complex::new(re, im),
                "{name}({z:?}) is {got:?}, off by {error} epsilon"
            );
        }
    }
}

#[test]
fn functions_are_accurate_on_their_principal_branches() {
    is_accurate::<f32>();
    is_accurate::<f64>();
}

#[test]
fn functions_give_the_same_bits_everywhere() {
    let points = Vec::from_iter(
        points()
            .into_iter()
            .step_by(7)
            .map(|z| Complex32::new(z.re as f32, z.im as f32)),
    );
    check(
        &points,
        &Vec::from_iter(points.iter().map(|&z| all(z))),
        device_closure!(|z: Complex32| all(z)),
    );
}

#[device]
fn others(z: Complex64) -> [Complex64; 5] {
    let (radius, angle) = z.to_polar();
    [
        Complex::from_polar(radius, angle),
        Complex::cis(z.arg()) * z.norm(),
        z.powf(0.5).powc(Complex::new(2.0, 0.0)),
        (z * z).fdiv(z),
        z.sqrt() * z.sqrt(),
    ]
}

#[test]
fn inverse_operations_lead_back_and_extremes_do_not_overflow() {
    for z in [Complex::new(-3.0, 4.0), Complex::new(0.1, -1e-3)] {
        assert!(
            others(z)
                .iter()
                .all(|back| (back - z).norm() < 1e-15 * z.norm()),
            "{:?}",
            others(z)
        );
    }
    let at = |name: &str, re: f64, im: f64| {
        all(Complex::new(re, im))[NAMES.iter().position(|&known| known == name).unwrap()]
    };
    assert_eq!(
        [
            at("tanh", 1e3, 1.0),
            at("exp", 1e3, 0.0),
            at("sqrt", 0.0, 0.0)
        ],
        [1.0, f64::INFINITY, 0.0].map(Complex::from)
    );
    for (name, re, im) in [
        ("sqrt", f64::MAX, f64::MAX),
        ("sqrt", -5e-324, 5e-324),
        ("ln", 1e300, 1e300),
        ("atanh", 1e200, 1e200),
        ("atanh", 1.0, 1e-200),
        ("asinh", 1e150, -1e150),
    ] {
        let [exact_re, exact_im] = exact_complex(name, [re, im]);
        let got = at(name, re, im);
        assert!(
            (got.re / exact_re - 1.0).abs() < 1e-15 && (got.im / exact_im - 1.0).abs() < 1e-15,
            "{name}: {got}"
        );
    }
}
