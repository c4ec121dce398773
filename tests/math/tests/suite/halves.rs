//! `f16` and `bf16`.

use crate::harness::check;
use alpaka::prelude::*;
use half::{bf16, f16};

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
                    ([sum, a - b, a * b, a / b], [a == b, a < b, a >= b])
                });
            }
        }
    )*};
}

tests!(ieee f16 brain bf16);

#[test]
fn both_are_fields_of_elements() {
    gives!(|(a, b): (f16, bf16)| bf16::from_f32(a.to_f32() + f32::from(b)); (f16::ONE, bf16::ONE) => bf16::from_bits(0x4000));
}
