//! `contract` and `fast_math`.

use crate::harness::{is_portable, on_each_queue};
use alpaka::math;
use alpaka::prelude::*;
use alpaka::random::Philox;
use num_complex::Complex;

#[device]
fn square_less(a: f32, c: f32) -> f32 {
    a * a - c
}

/// Five sums that come to 2^-24 if fused, and to zero if not; then two results that must not change.
#[device]
fn sums(a: f32, c: f32) -> [f32; 7] {
    let mut sum = -c;
    sum += a * a;
    let (vector, complex) = (Simd([a; 2]), Complex::new(c, a) * Complex::new(1.0, a));
    [
        square_less(a, c),
        sum,
        -(c - a * a),
        (vector * vector - c).0[1],
        -complex.re,
        (a * a * 1e4).sin(),
        (a * a * 1e6).fract(),
    ]
}

#[test]
fn a_kernel_that_allows_it_fuses_its_own_products_and_leaves_the_library_alone() {
    #[kernel]
    fn exact(_acc: &impl Acc<1>, mut out: ViewMut<[f32; 7]>, a: f32, c: f32) {
        out[0] = sums(a, c);
    }
    #[kernel(contract)]
    fn fused(_acc: &impl Acc<1>, mut out: ViewMut<[f32; 7]>, a: f32, c: f32) {
        out[0] = sums(a, c);
    }
    let (a, c) = (1.0 + 2f32.powi(-12), 1.0 + 2f32.powi(-11));
    on_each_queue(|queue| {
        let mut out = queue.zeros(2)?;
        queue.enqueue(ThreadSpec::new(1, 1), exact(out.view_mut(..1)?, a, c))?;
        queue.enqueue(ThreadSpec::new(1, 1), fused(out.view_mut(1..)?, a, c))?;
        // The portable executor runs the Rust form, which never fuses.
        let rest = if is_portable(queue) {
            0.0
        } else {
            2f32.powi(-24)
        };
        let with = |sum: f32| {
            [
                sum,
                sum,
                sum,
                sum,
                sum,
                math::sin(a * a * 1e4),
                (a * a * 1e6).fract(),
            ]
        };
        assert_eq!(queue.download(&out)?, [with(0.0), with(rest)]);
        Ok(())
    });
}

#[kernel(fast_math)]
fn approximate<T: Element>(acc: &impl Acc<1>, mut data: ViewMut<T>, function: impl Fn(T) -> T) {
    for i in acc.elements(data.len()) {
        data[i] = function(data[i]);
    }
}

/// The bounds of `docs/math.md`, as an absolute error and a relative one that add up.
#[test]
fn approximations_stay_within_their_bounds() {
    const STEPS: usize = if cfg!(debug_assertions) {
        1000
    } else {
        100_000
    };
    macro_rules! within {
        ($queue:ident: $(|$x:ident| $function:expr, $exact:expr, $range:expr, $absolute:expr, $relative:expr;)*) => {$(
            let range: std::ops::Range<f64> = $range;
            let inputs = Vec::from_iter((0..STEPS).map(|step| (range.start + (range.end - range.start) * (step as f64 + 0.37) / STEPS as f64) as f32));
            let mut data = $queue.upload(&inputs)?;
            $queue.enqueue(FrameSpec::over(STEPS), approximate::<f32>(&mut data, device_closure!(|$x: f32| $function)))?;
            let share = |(input, got): (&f32, f32)| {
                let $x = f64::from(*input);
                (f64::from(got) - $exact).abs() / ($absolute + $relative * f64::abs($exact))
            };
            let worst = inputs.iter().zip($queue.download(&data)?).map(share).max_by(f64::total_cmp).unwrap();
            println!("{} over {range:?}: {worst:.2} of its bound", stringify!($function));
            let is_lavapipe = $queue.device().properties().name.starts_with("llvmpipe");
            assert!(worst <= if is_lavapipe { 1.1 } else { 1.0 });
        )*};
    }
    let pi = std::f64::consts::PI;
    on_each_queue(|queue| {
        within! { queue:
            |x| 3.0 / x, 3.0 / x, 0.001..1000.0, 0.0, 2.4e-7;
            |x| x.sqrt(), x.sqrt(), 0.001..1000.0, 0.0, 2.4e-7;
            |x| x.rsqrt(), 1.0 / x.sqrt(), 0.001..1000.0, 0.0, 2.4e-7;
            |x| x.exp2(), x.exp2(), -120.0..120.0, 0.0, 2.4e-7;
            |x| x.exp(), x.exp(), -80.0..80.0, 0.0, 2.4e-7 + 1e-7 * x.abs();
            |x| x.log2(), x.log2(), 0.001..30.0, 2.4e-7, 2.4e-7;
            |x| x.ln(), x.ln(), 0.001..30.0, 2.4e-7, 2.4e-7;
            |x| x.log10(), x.log10(), 0.001..30.0, 2.4e-7, 2.4e-7;
            |x| x.sin(), x.sin(), -pi..pi, 5e-7, 0.0;
            |x| x.sin_cos().1, x.cos(), -pi..pi, 5e-7, 0.0;
            |x| x.tan(), x.tan(), -pi..pi, 1e-6 / x.cos().powi(2), 0.0;
            |x| x.tanh(), x.tanh(), -50.0..50.0, 5e-7, 0.0;
        }
        Ok(())
    });
}

#[test]
fn only_the_listed_f32_functions_are_approximated() {
    // An exact quotient or root may start from an approximation too. It then has the exact instruction to fall back on.
    let is_fast = |kernel: alpaka::Kernel<1>| {
        let ptx = alpaka::emit::ptx(kernel).unwrap();
        let has_any = |names: &[&str]| names.iter().any(|name| ptx.contains(name));
        has_any(&["ex2.", "lg2.", "sin.", "cos.", "\tsqrt.approx"])
            || (has_any(&["rcp.approx"]) && !has_any(&["rcp.rn.f32", "div.rn.f32"]))
            || (has_any(&["rsqrt.approx"]) && !has_any(&["sqrt.rn.f32"]))
    };
    assert!(is_fast(approximate::kernel::<f32>(&device_closure!(
        |x: f32| x.exp()
    ))));
    assert!(is_fast(approximate::kernel::<f32>(&device_closure!(
        |x: f32| x.recip()
    ))));
    assert!(!is_fast(approximate::kernel::<f64>(&device_closure!(
        |x: f64| x.exp().sqrt() / x
    ))));
    let others = device_closure!(
        |x: f32| x.asinh().erfc().powf(x).acos() + Philox::new(1, x as u64).normal::<f32>()
    );
    assert!(!is_fast(approximate::kernel::<f32>(&others)));
}
