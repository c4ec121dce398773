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

/// Parts of every size, most of them near an end of the range or where an exponential reaches one.
fn extreme_points<T: Float>(count: usize) -> Vec<Complex<T>> {
    let [max, normal, epsilon] =
        [<T as Scalar>::MAX, T::MIN_POSITIVE, T::EPSILON].map(|x| x.cast::<f64>());
    let least = normal * epsilon;
    let mut random = fastrand::Rng::with_seed(7);
    let mut part = |kind: u8| {
        let mut between = |low: f64, high: f64| low + (high - low) * random.f64();
        let size = match kind {
            0 => max * between(0.0, 1.0),
            1 => max * epsilon.powf(between(0.0, 2.0)),
            2 => least * between(0.0, 8.0),
            3 => least / epsilon.powf(between(0.0, 3.0)),
            4 => max.ln() + between(-1.0, 1.5),
            5 => max.log2() + between(-1.0, 1.0),
            6 => between(-normal.ln(), -least.ln()),
            7 => between(least.ln(), max.ln()).exp(),
            8 => between(0.0, 4.0),
            _ => [0.0, 1.0, max, normal, max.sqrt(), normal.sqrt()][random.usize(..6)],
        };
        (if random.bool() { size } else { -size }).cast::<T>()
    };
    let points =
        (0..count).map(|at| Complex::new(part((at % 10) as u8), part((at / 10 % 10) as u8)));
    points.filter(|z| wide(*z) != Complex::ZERO).collect()
}

const EXTREME_POINTS: usize = if cfg!(debug_assertions) {
    2000
} else {
    200_000
};

fn wide<T: Float>(z: Complex<T>) -> Complex64 {
    Complex64::new(z.re.cast(), z.im.cast())
}

/// Whether the result is finite in `T`. If so, `got` must be within `bound` epsilon of its norm, or of the least
/// normal float.
#[track_caller]
fn is_checked<T: Float>(name: &str, [z, w]: [Complex<T>; 2], got: Complex<T>, bound: f64) -> bool {
    let [re, im] = exact_complex(name, [wide(z).re, wide(z).im], [wide(w).re, wide(w).im]);
    let epsilon = T::EPSILON.cast::<f64>();
    // Within its error of the largest float, a result may overflow.
    let max = <T as Scalar>::MAX.cast::<f64>() * (1.0 - 2.0 * bound * epsilon);
    let is_finite = re.abs() <= max && im.abs() <= max;
    if is_finite {
        let half_norm = (re / 2.0)
            .hypot(im / 2.0)
            .max(T::MIN_POSITIVE.cast::<f64>() / 2.0);
        let error = (wide(got) - Complex::new(re, im)).norm() / half_norm / 2.0 / epsilon;
        assert!(
            error <= bound,
            "{name} of {z:?} and {w:?} is {got:?}, off by {error} epsilon from {re:e}, {im:e}"
        );
    }
    is_finite
}

fn is_accurate<T: Float>() {
    let usual = points()
        .into_iter()
        .map(|z| Complex::new(z.re.cast::<T>(), z.im.cast()));
    let (mut checked, points) = (
        [0; NAMES.len()],
        Vec::from_iter(usual.chain(extreme_points(EXTREME_POINTS))),
    );
    for &z in &points {
        for ((name, got), checked) in NAMES.into_iter().zip(all(z)).zip(&mut checked) {
            // There the angle is a product, whose rounding grows with it.
            let angle = if name == "exp2" {
                wide(z).im.abs()
            } else {
                0.0
            };
            *checked += usize::from(is_checked(name, [z, z], got, 4.0 + angle));
        }
    }
    assert!(
        checked.iter().all(|&count| count > points.len() / 3),
        "{checked:?}"
    );
}

#[device]
fn of_two<T: Float>(z: Complex<T>, w: Complex<T>) -> [Complex<T>; 3] {
    [z.fdiv(w), z.powc(w), z.powf(w.re)]
}

fn quotients_and_powers_are_accurate<T: Float>() {
    let (points, mut random) = (
        extreme_points::<T>(EXTREME_POINTS),
        fastrand::Rng::with_seed(8),
    );
    let mut checked = 0;
    for &z in &points {
        let mut part = |most: f64| (most * (2.0 * random.f64() - 1.0)).cast::<T>();
        let (near_one, power) = (
            Complex::new(part(1.5), part(1.5)),
            Complex::new(part(1.2), part(0.01)),
        );
        for w in [z, near_one, points[random.usize(..points.len())]] {
            checked += usize::from(is_checked("fdiv", [z, w], of_two(z, w)[0], 4.0));
        }
        let [ln, _] = exact_complex("ln", [wide(z).re, wide(z).im], [0.0; 2]);
        // This power takes the result's norm just past the largest float.
        let to_the_end = ((<T as Scalar>::MAX.cast::<f64>().ln() + 0.2) / ln).clamp(-1e3, 1e3);
        for w in [
            power,
            Complex::from(power.re),
            Complex::from(T::ONE),
            Complex::from(to_the_end.cast::<T>()),
        ] {
            let [_, powc, powf] = of_two(z, w);
            let bound = 4.0 + 8.0 * wide(w).norm() + 2.0 * (wide(w).im * ln).abs();
            checked += usize::from(is_checked("powc", [z, w], powc, bound));
            if w.im == T::ZERO {
                is_checked("powc", [z, w], powf, bound);
            }
        }
    }
    assert!(checked > 5 * points.len(), "{checked}");
}

#[test]
fn quotients_and_powers_are_accurate_over_the_whole_range() {
    quotients_and_powers_are_accurate::<f32>();
    quotients_and_powers_are_accurate::<f64>();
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
            .map(|z| Complex32::new(z.re as f32, z.im as f32))
            .chain(extreme_points(100)),
    );
    check(
        &points,
        &Vec::from_iter(
            points
                .iter()
                .map(|&z| (all(z), of_two(z, Complex::new(1.01, 0.5)))),
        ),
        device_closure!(|z: Complex32| (all(z), of_two(z, Complex::new(1.01, 0.5)))),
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
        ("asin", 5e-324, 5e-324),
        ("acos", f64::MAX, f64::MAX),
        ("atanh", f64::MAX, f64::MAX),
    ] {
        let [exact_re, exact_im] = exact_complex(name, [re, im], [0.0; 2]);
        let got = at(name, re, im);
        assert!(
            (got.re / exact_re - 1.0).abs() < 1e-15 && (got.im / exact_im - 1.0).abs() < 1e-15,
            "{name}: {got}"
        );
    }
}
