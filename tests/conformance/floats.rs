//! Floats: the same bits as the host's IEEE arithmetic, on every device.

use crate::harness::{on_each_queue, pairs};
use alpaka::prelude::*;
use std::num::FpCategory;

#[test]
fn casts_to_integers_saturate() {
    gives!(|x: f32| (x as u8, x as i8, x as i32, x as u32);
        f32::NAN => (0, 0, 0, 0),
        f32::INFINITY => (255, 127, i32::MAX, u32::MAX),
        -1.5 => (0, -1, -1, 0),
        300.7 => (255, 127, 300, 300),
        3e9 => (255, 127, i32::MAX, 3000000000),
        -3e9 => (0, -128, i32::MIN, 0));
}

#[test]
fn an_integer_is_rounded_on_its_way_through_a_float() {
    same_as_rust!([0x4150_E2E3_5A43_66A7, (1 << 24) + 1, 5, -3], |x: i64| (
        x as f32 as usize & 7,
        x as f64 as i64,
        x as i32 as f32 as i32,
    ));
}

#[test]
fn a_cast_to_64_bits_does_not_saturate_at_32_if_only_those_are_used() {
    same_as_rust!([1.5, 3e9, 5e9, -5e9, 1e30], |x: f32| (
        x as u64 as u32,
        x as i64 as i32,
        x as f64 as u64 as u32,
        x as f64 as i64 as u8,
    ));
}

#[test]
fn division_is_exact() {
    let same: Vec<_> = (1..=4096).map(|n| (n as f32, n as f32)).collect();
    crate::harness::check(
        &same,
        &[1; 4096],
        alpaka::device_closure!(|(a, b): (f32, f32)| (a / b) as i32),
    );
}

#[test]
fn only_mul_add_fuses() {
    gives!(|(a, c): (f32, f32)| (a * a + c, a.mul_add(a, c)); (1.0 + 1.0 / 4096.0, -(1.0 + 1.0 / 2048.0)) => (0.0, 1.0 / 16777216.0));
}

#[test]
#[allow(
    clippy::eq_op,
    clippy::neg_cmp_op_on_partial_ord,
    reason = "that is what is tested"
)]
fn nan_loses_and_compares_unequal() {
    gives!(|n: f32| ([n.min(2.0), 2f32.min(n), n.max(2.0), 2f32.max(n), n.clamp(0.0, 1.0)], [n != n, n == n, !(n < 2.0), n >= 2.0]);
        f32::NAN => ([2.0, 2.0, 2.0, 2.0, f32::NAN], [true, false, true, false]));
    faults!(f64::NAN, |low: f64| 1f64.clamp(low, 2.0), "NaN and 2.0");
}

/// std leaves these open, so they show that our own `min` and `max` are the ones that run natively too.
#[test]
fn min_and_max_order_the_zeros() {
    gives!(|(a, b): (f32, f32)| [a.min(b), b.min(a), f32::max(a, b), f32::max(b, a)]; (0.0, -0.0) => [-0.0, -0.0, 0.0, 0.0]);
    gives!(|(a, b): (f64, f64)| [a.min(b), b.min(a), a.max(b), b.max(a)]; (0.0, -0.0) => [-0.0, -0.0, 0.0, 0.0]);
}

#[test]
fn literals_keep_their_bits() {
    gives!(|one: f64| { let k = 0.1; (one * k).to_bits() }; 1.0 => 0x3fb999999999999a);
    gives!(|_: u8| (f32::MIN, 1e-45f32); 0 => (f32::from_bits(0xff7fffff), f32::from_bits(1)));
    gives!(|x: f32| (2.0 * 3.0 * x).sqrt(); 1.5 => 3.0);
}

macro_rules! widths {
    ($($test:ident: $float:ident;)*) => {$(
        #[test]
        #[cfg_attr(all(windows, target_env = "gnu"), ignore = "std's `round` and `mul_add` are wrong with MinGW")]
        fn $test() {
            if let [device] = &crate::devices::all()[..] && device.properties().runtime.starts_with("rusticl") {
                return crate::devices::skip(device, "its division and roots are not exact");
            }
            let (tiny, below_half, big) = ($float::from_bits(3), (0.5 as $float).next_down(), 1.0 / $float::EPSILON);
            let positive = [0.0, tiny, $float::MIN_POSITIVE, 0.1, below_half, 0.5, 1.0, 1.5, 2.5, 3.0, 255.9, 65536.5, 4.3e9, big - 0.5, big + 1.0, 1.9e19, $float::MAX, $float::INFINITY];
            let values: Vec<_> = positive.iter().flat_map(|&x| [x, -x]).chain([$float::NAN]).collect();
            same_as_rust!(values, |x: $float| (
                [-x, x.abs(), x.sqrt(), x.floor(), x.ceil(), x.trunc(), x.round(), x.round_ties_even(), x.fract(), x.recip(), x.signum(), x.clamp(-1.0, 2.0)],
                [x.is_nan(), x.is_infinite(), x.is_finite(), x.is_normal(), x.is_subnormal(), x.is_sign_negative(), x.is_sign_positive()],
                (x.to_bits(), $float::from_bits(x.to_bits() ^ 1), x as f32, x as f64),
                (x as i8, x as u8, x as i16, x as u16, x as i32, x as u32, x as i64, x as u64),
                match x.classify() {
                    FpCategory::Nan => 0u8,
                    FpCategory::Infinite => 1,
                    FpCategory::Zero => 2,
                    FpCategory::Subnormal => 3,
                    FpCategory::Normal => 4,
                },
            ));
            same_as_rust!(pairs(&values), |(a, b): ($float, $float)| (
                [a + b, a - b, a * b, a / b, a % b, a.mul_add(b, 0.1), a.copysign(b), a.rem_euclid(b), a.div_euclid(b), a.min(b) + 0.0, a.max(b) + 0.0],
                [a == b, a != b, a < b, a <= b, a > b, a >= b, a.partial_cmp(&b).is_none()],
                a.total_cmp(&b) as i8,
            ));
        }
    )*};
}

widths! {
    all_of_f32: f32;
    all_of_f64: f64;
}

/// It has 64 calls of `powi`. If each were inlined whole, a release build would take minutes.
#[test]
fn nested_functions_may_be_full_of_powers() {
    #[device]
    fn misfit(v: [f64; 3]) -> f64 {
        ((v[0] - v[1]).powi(2) + (v[1] - v[2]).powi(2) + (v[0] - v[2]).powi(2) + 1.0).powi(2)
    }
    #[device]
    fn blend(a: f64, b: f64, c: f64) -> f64 {
        misfit([a, b, c])
            + misfit([b, c, 2.0 * a])
            + misfit([c, 3.0 * a, b])
            + misfit([a + b, c, b])
    }
    #[kernel]
    fn roughness(acc: &impl Acc<1>, x: View<f64>, mut y: ViewMut<f64>) {
        for i in acc.elements(y.len()) {
            let (a, b, c, d) = (x[i], x[i + 1], x[i + 2], x[i + 3]);
            y[i] = blend(a, b, c) + blend(b, c, d) + blend(c, d, a) + blend(d, a, b);
        }
    }
    on_each_queue(|queue| {
        let (x, mut y) = (queue.upload(&[0.0, 0.0, 0.0, 0.0, 1.0])?, queue.zeros(2)?);
        queue.enqueue(FrameSpec::over(2), roughness(&x, &mut y))?;
        assert_eq!(queue.download(&y)?, [16.0, 536.0]);
        Ok(())
    });
}
