//! Comparing an output with the host's. A judge gives what was expected, where that is not what it found.

use alpaka::prelude::*;
use rayon::prelude::*;

/// Describes the first element that `judge` objects to. `noun` says what an index counts.
pub fn each<T: Scalar>(
    noun: &str,
    output: &[T],
    judge: impl Fn(usize, T) -> Option<String> + Sync,
) -> Option<String> {
    output.par_iter().enumerate().find_map_first(|(i, &found)| {
        judge(i, found).map(|expected| format!("{noun} {i} is {found}, not {expected}"))
    })
}

pub fn equal<T: Scalar>(found: T, expected: T) -> Option<String> {
    (found != expected).then(|| expected.to_string())
}

/// A NaN is near nothing.
pub fn near<T: Float>(found: T, expected: f64, tolerance: f64) -> Option<String> {
    let is_near = (found.cast::<f64>() - expected).abs() <= tolerance;
    (!is_near).then(|| format!("{expected} ± {tolerance:.1e}"))
}

/// A relative error in `f32`.
pub fn epsilons(count: f64) -> f64 {
    count * f64::from(f32::EPSILON)
}

/// Picks about `count` of `len` indices at random, and both ends.
pub fn is_sampled(index: usize, len: usize, count: usize) -> bool {
    let is_drawn = super::input::bits(0xffff, index) % (len as u64) < count as u64;
    is_drawn || index == 0 || index == len - 1
}
