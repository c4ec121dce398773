//! The functions of real numbers.

use crate::harness::check;
use alpaka::math;
use alpaka::prelude::*;
use alpaka_math_tests::{Arguments, Measured, inputs, is_same};

const SAMPLES: usize = if cfg!(debug_assertions) { 500 } else { 20_000 };

fn stays_within_its_bounds<T: Measured>() {
    let queues = Vec::from_iter(
        crate::devices::all()
            .iter()
            .map(|device| device.queue().unwrap()),
    );
    for function in T::functions() {
        for arguments in [
            inputs::hard_cases(&function),
            inputs::sample(&function, 6, SAMPLES),
        ] {
            let (error, at) = function.worst(&queues, &arguments).unwrap();
            assert!(
                error <= function.bound,
                "{}::{}({at}) is off by {error} ulp",
                T::NAME,
                function.name
            );
        }
    }
}

#[test]
fn f32_is_accurate_and_the_same_everywhere() {
    stays_within_its_bounds::<f32>();
}

#[test]
fn f64_is_accurate_and_the_same_everywhere() {
    stays_within_its_bounds::<f64>();
}

#[test]
fn the_reference_sees_errors() {
    let arguments = Arguments {
        x: vec![0.0, 0.0, -0.0, 1.0, f64::NAN],
        y: vec![0.0; 5],
    };
    let errors = f64::errors(
        "exp",
        &arguments,
        &[1.0 + 3.0 * f64::EPSILON, 1.0, 1.0, f64::NAN, 1.0],
    );
    assert_eq!(errors, [3.0, 0.0, 0.0, f64::INFINITY, f64::INFINITY]);
    assert_eq!(
        f64::errors("sin", &arguments, &[0.0; 5])[1..3],
        [0.0, f64::INFINITY]
    );
    assert_eq!(
        f32::errors(
            "sqrt",
            &Arguments {
                x: vec![4.0],
                y: vec![0.0]
            },
            &[2.0 + 4.0 * f32::EPSILON]
        ),
        [2.0]
    );
}

#[test]
fn results_that_a_float_can_hold_are_exact() {
    fn exact<T: Float>(largest_ten: i32) {
        let whole = |n: i64| n.cast::<T>();
        for n in -126..=127 {
            let power = 2f64.powi(n).cast::<T>();
            assert_eq!(
                (math::exp2(whole(n.into())), math::log2(power)),
                (power, whole(n.into()))
            );
        }
        for n in 0..=largest_ten {
            let power = 10f64.powi(n).cast::<T>();
            assert_eq!(
                (math::powf(whole(10), whole(n.into())), math::log10(power)),
                (power, whole(n.into()))
            );
        }
        for (base, n) in (-27..=27).flat_map(|base| (0..=5).map(move |n| (base, n))) {
            let power = whole(i64::pow(base, n));
            assert_eq!(
                [
                    math::powf(whole(base), n.cast()),
                    math::powi(whole(base), n as i32)
                ],
                [power; 2],
                "{base}^{n}"
            );
            assert_eq!(
                (
                    math::cbrt(whole(base.pow(3))),
                    math::hypot(whole(3 * base), whole(4 * base))
                ),
                (whole(base), whole(5 * base.abs()))
            );
        }
    }
    exact::<f32>(10);
    exact::<f64>(22);
}

#[device]
fn mixture<T: Float>(x: T) -> [T; 6] {
    let (sine, cosine) = x.sin_cos();
    [
        sine,
        cosine,
        T::exp(x).powi(2),
        x.powi(-6),
        math::erf(x),
        x.abs().ln().atan2(x),
    ]
}

#[test]
fn the_host_generic_code_and_literals_give_the_kernels_bits() {
    let on_host = |x: f32| {
        [
            math::sin(x),
            math::cos(x),
            math::powi(math::exp(x), 2),
            math::powi(x, -6),
            math::erf(x),
            math::atan2(math::ln(x.abs()), x),
        ]
    };
    gives!(|x: f32| mixture(x); 0.7 => on_host(0.7), -3e20 => on_host(-3e20), 1e-40 => on_host(1e-40));
    gives!(|x: f64| (2.0 * x).tan(); 1e300 => math::tan(2e300));
}

#[test]
fn vectors_give_what_their_lanes_do() {
    let (x, y) = (Simd([0.5f32, -2.0, 1e9]), Simd([3.0, -0.25, 7.0]));
    let lanes =
        |function: fn(f32, f32) -> f32| Simd::from_fn(|lane| function(x.0[lane], y.0[lane]));
    let expected = [
        lanes(|x, _| math::tanh(x)),
        lanes(|x, _| math::sin(x)),
        lanes(|x, _| math::cos(x)),
        lanes(|x, _| math::powi(x, 3)),
        lanes(math::powf),
        lanes(math::remainder),
        lanes(f32::copysign),
        lanes(|x, y| x % y),
    ];
    check(
        &[(x, y)],
        &[expected],
        device_closure!(|(x, y): (Simd<f32, 3>, Simd<f32, 3>)| {
            [
                x.tanh(),
                x.sin_cos().0,
                x.sin_cos().1,
                x.powi(3),
                x.powf(y),
                x.remainder(y),
                x.copysign(y),
                x % y,
            ]
        }),
    );
    assert!(is_same(x.tanh().0[0], expected[0].0[0]));
}

#[test]
fn the_usual_f32_functions_keep_wide_accesses_and_a_constant_power_is_its_products() {
    #[kernel]
    fn apply(acc: &impl Acc<1>, mut data: ViewMut<f32>, function: impl Fn(f32) -> f32) {
        for i in acc.elements(data.len()) {
            data[i] = function(data[i]);
        }
    }
    let kernels = [
        apply::kernel(&device_closure!(|x: f32| x.powi(2))),
        apply::kernel(&device_closure!(|x: f32| x.exp())),
        apply::kernel(&device_closure!(|x: f32| x.ln())),
        apply::kernel(&device_closure!(|x: f32| x.sin())),
        apply::kernel(&device_closure!(|x: f32| x.tanh())),
    ];
    let code = kernels.map(|kernel| alpaka::emit::ptx(kernel).unwrap());
    assert_eq!(
        code.each_ref().map(|ptx| ptx.contains("ld.global.v4.f32")),
        [true; 5]
    );
    assert!(!code[0].contains("fma") && !code[0].contains("div.rn"));
}

#[test]
fn gamma_gives_factorials_exactly() {
    let factorials = Vec::from_iter((0..23).map(|n| (1..=n).map(f64::from).product::<f64>()));
    let arguments = Vec::from_iter((1..24).map(f64::from));
    crate::harness::check(
        &arguments,
        &factorials,
        alpaka::device_closure!(|x: f64| x.gamma()),
    );
    for (x, factorial) in arguments.into_iter().zip(factorials).take(14) {
        assert_eq!(alpaka::math::gamma(x as f32), factorial as f32);
    }
}

#[test]
fn ln_gamma_gives_the_sign_of_gamma() {
    gives!(|x: f32| x.ln_gamma().1; 0.0 => 1, -0.0 => -1, 3.5 => 1, -0.5 => -1, -1.5 => 1, -2.5 => -1, -3.0 => 1, f32::NEG_INFINITY => 1);
}
