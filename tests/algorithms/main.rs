//! The algorithms against plain Rust, on every device.

#[path = "../conformance/devices.rs"]
mod devices;

mod axes;
mod blocks;
mod collectives;
mod comparisons;
mod elementwise;
mod even_bins;
mod gathers;
mod reducers;
mod reducers_program;
mod reductions;
mod scans;
mod segments;
mod selections;
mod shapes;
mod shapes_program;
mod sharing;
mod small_devices;
mod sorts;

use alpaka::prelude::*;
use alpaka::{ApiKind, Result};
use devices::on_each_queue;
use std::fmt::Debug;

/// Lengths around each size of run, tile and segment. The last is for devices that are fast in this build.
fn lengths(queue: &Queue) -> Vec<usize> {
    let long = match queue.device().properties().api {
        ApiKind::Sim => 33_000,
        ApiKind::Cpu if cfg!(debug_assertions) => 70_001,
        _ => 5_000_011,
    };
    vec![0, 1, 2, 31, 33, 257, 1025, 4096, 8193, long]
}

fn random<T>(len: usize, mut one: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| one(&mut random)).collect()
}

/// Of both signs and many sizes, so that any other order of a sum changes its bits.
fn rough_floats(len: usize) -> Vec<f32> {
    random(len, |random| {
        (random.f32() - 0.5) * 2f32.powi(random.i32(-8..8))
    })
}

/// None is negative, half are zero, and the others have many sizes.
fn weights(len: usize) -> Vec<f32> {
    random(len, |random| {
        f32::from(random.bool()) * random.f32() * 2f32.powi(random.i32(-20..4))
    })
}

/// What sampling needs of the running sum of weights.
#[track_caller]
fn assert_monotone<T: Scalar>(sums: &[T], weights: &[T]) {
    assert_eq!(sums.len(), weights.len());
    for (at, (pair, &weight)) in sums.windows(2).zip(&weights[1..]).enumerate() {
        assert!(
            pair[0] == pair[1] || (pair[0] < pair[1] && weight > T::ZERO),
            "{weight} after {at} makes {pair:?}"
        );
    }
}

#[track_caller]
fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len());
    if let Some(at) = (0..found.len()).find(|&at| found[at] != expected[at]) {
        panic!(
            "at {at} of {}: {:?}, and not {:?}",
            found.len(),
            found[at],
            expected[at]
        );
    }
}

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, part: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(part), "{message:?} lacks {part:?}");
}

/// `x -> x * scale + shift`, wrapping. Composing two is associative, and does not commute.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Affine {
    scale: u32,
    shift: u32,
}

#[device]
impl std::ops::Mul for Affine {
    type Output = Self;

    fn mul(self, next: Self) -> Self {
        Self {
            shift: self.shift.wrapping_mul(next.scale).wrapping_add(next.shift),
            scale: self.scale.wrapping_mul(next.scale),
        }
    }
}

fn affine_maps(len: usize) -> Vec<Affine> {
    random(len, |random| Affine {
        scale: random.u32(..) | 1,
        shift: random.u32(..),
    })
}

/// The inclusive scan from `start`, if there is one.
fn scanned<T: Copy>(values: &[T], mut total: Option<T>, combine: impl Fn(T, T) -> T) -> Vec<T> {
    values
        .iter()
        .map(|&value| *total.insert(total.map_or(value, |total| combine(total, value))))
        .collect()
}
