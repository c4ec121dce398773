//! `f16` and `bf16`.

use crate::harness::{check, on_each_queue};
use alpaka::algo;
use alpaka::prelude::*;
use alpaka::random::Philox;
use half::{bf16, f16};
use num_complex::Complex;

#[kernel]
fn axpy<T: Float>(acc: &impl Acc<1>, a: T, x: View<T>, mut y: ViewMut<T>) {
    for i in acc.elements(y.len()) {
        y[i] += a * x[i];
    }
}

#[device]
fn methods<T: Float>(x: T) -> [T; 12] {
    let two = 2.cast();
    [
        x.sqrt(),
        x.exp(),
        x.sin_cos().1,
        x.powf(two),
        x.powi(5),
        x.ln_gamma().0,
        x.round(),
        x.abs(),
        x.max(two),
        x.mul_add(x, two),
        x.signum(),
        T::PI().copysign(x),
    ]
}

#[device]
fn draw<T: Float>(stream: u64) -> (T, T) {
    let mut random = Philox::new(7, stream);
    (random.normal(), random.uniform())
}

#[device]
fn fits<T: Float>(x: T) -> bool {
    x.to_i32().is_some()
}

#[device]
fn complex_functions<T: Float>(z: Complex<T>) -> [Complex<T>; 12] {
    [
        z.exp(),
        z.ln(),
        z.sqrt(),
        z.cbrt(),
        z.finv(),
        z.sin(),
        z.tan(),
        z.tanh(),
        z.asin(),
        z.acos(),
        z.atan(),
        z.acosh(),
    ]
}

macro_rules! tests {
    ($($module:ident $half:ident)*) => {$(
        mod $module {
            use super::*;

            /// Every value, or in a debug build a spread of them.
            fn values() -> Vec<$half> {
                let ends = [0, 1, $half::MIN_POSITIVE.to_bits() - 1, $half::MAX.to_bits(), $half::INFINITY.to_bits(), 0x8000];
                let step = if cfg!(debug_assertions) { 97 } else { 1 };
                (0..=u16::MAX).step_by(step).chain(ends).map($half::from_bits).collect()
            }

            #[test]
            fn widens_and_rounds_as_the_crate_does() {
                same_as_rust!(values(), |x: $half| (x.to_f32(), f64::from(x), x.is_nan(), x.is_infinite(), (-x).to_f32()));
                // Each value, the tie after it, and the floats on both sides of those.
                let marks = values().into_iter().flat_map(|x| {
                    let next = $half::from_bits(x.to_bits().wrapping_add(1)).to_f32();
                    let before = $half::from_bits(x.to_bits().wrapping_sub(1)).to_f32();
                    [x.to_f32(), x.to_f32() + if next.is_finite() { next - x.to_f32() } else { x.to_f32() - before } / 2.0]
                });
                let floats = Vec::from_iter(marks.chain([f32::MAX, 1e-30]).flat_map(|x| [x.next_down(), x, x.next_up()]));
                same_as_rust!(floats, |x: f32| $half::from_f32(x));
            }

            #[test]
            fn an_f64_is_rounded_once() {
                let (one, next) = ($half::ONE, $half::from_bits($half::ONE.to_bits() + 1));
                let tie = (one.to_f64() + next.to_f64()) / 2.0;
                let inputs = [tie.next_down(), tie, tie.next_up(), -tie.next_up(), 1e300, -1e-300, f64::INFINITY, f64::NAN];
                let expected = [one, one, next, -next, $half::INFINITY, $half::NEG_ZERO, $half::INFINITY, $half::NAN];
                check(&inputs, &expected, device_closure!(|x: f64| $half::from_f64(x)));
            }

            #[test]
            fn operators_go_through_f32() {
                let some = [0.0, -0.0, 0.3, -7.5, 60000.0, f32::NAN].map($half::from_f32);
                same_as_rust!(crate::harness::pairs(&some), |(a, b): ($half, $half)| {
                    let mut sum = $half::ONE;
                    sum += a;
                    ([sum, a - b, a * b, a / b, a % b], [a == b, a < b, a >= b])
                });
            }

            #[test]
            fn methods_go_through_f32() {
                let inputs = [0.3, -7.5, 2.5, 0.0, 900.0, f32::INFINITY].map($half::from_f32);
                let expected = inputs.map(|x| methods(x.to_f32()).map($half::from_f32));
                check(&inputs, &expected, device_closure!(|x: $half| methods(x)));
            }

            #[test]
            fn an_integer_is_rounded_once() {
                let shift = if $half::MANTISSA_DIGITS == 8 { 40 } else { 13 };
                let (low, step) = (1i64 << shift, 1 << (shift + 1 - $half::MANTISSA_DIGITS));
                let inputs = [low + step / 2, low + step / 2 + 1, -low - step / 2 - 1, low + step / 2 - 1, 3];
                let expected = [low, low + step, -low - step, low, 3];
                assert_eq!(inputs.map(|n| n.cast::<$half>().cast::<i64>()), expected);
                check(&inputs, &expected, device_closure!(|n: i64| n.cast::<$half>().cast::<i64>()));
                gives!(|x: $half| fits(x); $half::NEG_INFINITY => false, $half::ONE => true);
            }

            #[test]
            fn sums_do_not_stall() {
                let ones = [$half::ONE; 5000];
                let count = |n: usize| $half::from_f32(n as f32);
                let lanes = Simd([count(2048), $half::ONE, $half::ONE, $half::ONE]);
                gives!(|x: $half| (0..5000).map(|_| x).sum::<$half>(); $half::ONE => count(5000));
                check(&[lanes], &[count(2051)], device_closure!(|x: Simd<$half, 4>| x.reduce_sum()));
                on_each_queue(|queue| {
                    let mut data = queue.upload(&ones)?;
                    assert_eq!(algo::sum(queue, &data)?, count(5000));
                    algo::exclusive_sum_in_place(queue, &mut data)?;
                    assert_eq!(queue.download(&data)?, Vec::from_iter((0..5000).map(count)));
                    Ok(())
                });
            }

            #[test]
            fn generic_kernels_and_algorithms_take_them() {
                on_each_queue(|queue| {
                    let (mut x, mut y) = (queue.zeros(100)?, queue.upload(&[$half::ONE; 100])?);
                    algo::iota(queue, &mut x, $half::from_f32(-50.0))?;
                    queue.enqueue(FrameSpec::over(100), axpy($half::from_f32(-0.5), &x, &mut y))?;
                    algo::sort(queue, &mut y)?;
                    let expected = (0..100).map(|n| $half::from_f32(0.5 * n as f32 - 23.5));
                    assert_eq!(queue.download(&y)?, Vec::from_iter(expected));
                    assert_eq!(algo::max(queue, &y)?, Some($half::from_f32(26.0)));
                    Ok(())
                });
            }

            #[test]
            fn draws_are_in_range() {
                let streams = Vec::from_iter(0..2000);
                let draws = Vec::from_iter(streams.iter().map(|&stream| draw::<$half>(stream)));
                assert_eq!(draws[5].0, $half::from_f32(Philox::new(7, 5).normal()));
                assert!(draws.iter().all(|draw| ($half::ZERO..$half::ONE).contains(&draw.1)));
                assert!((draws.iter().map(|draw| draw.1.to_f32()).sum::<f32>() / 2000.0 - 0.5).abs() < 0.02);
                check(&streams, &draws, device_closure!(|stream: u64| draw::<$half>(stream)));
            }
        }
    )*};
}

tests!(ieee f16 brain bf16);

#[test]
fn both_are_fields_of_elements() {
    gives!(|(a, b): (f16, bf16)| bf16::from_f32(a.to_f32() + f32::from(b)); (f16::ONE, bf16::ONE) => bf16::from_bits(0x4000));
}

#[test]
fn complex_functions_of_bf16_keep_their_error() {
    let parts = [
        0.0, 1e-30, 1e-4, 0.02, -0.6, 1.0, 3.5, -9.0, 70.0, 3e4, 1e30,
    ]
    .map(bf16::from_f32);
    for (re, im) in crate::harness::pairs(&parts) {
        let exact = complex_functions(Complex::new(re.to_f32(), im.to_f32()));
        for (nth, (got, exact)) in complex_functions(Complex::new(re, im))
            .into_iter()
            .zip(exact)
            .enumerate()
        {
            let error = (Complex::new(got.re.to_f32(), got.im.to_f32()) - exact).norm();
            let bound = 4.0 * bf16::EPSILON.to_f32() * exact.norm().max(f32::MIN_POSITIVE);
            assert!(
                error <= bound || !exact.is_finite(),
                "function {nth} of {re} + {im}i is {got}, against {exact}"
            );
        }
    }
}
