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

/// The same for `count` things of several numbers each, which the host works out together. `numbers`
/// gives each as it was found, as it is expected, and its tolerance.
pub fn each_near<T: Float, I: IntoIterator<Item = (T, f64, f64)>>(
    noun: &str,
    count: usize,
    numbers: impl Fn(usize) -> I + Sync,
) -> Option<String> {
    (0..count).into_par_iter().find_map_first(|i| {
        let mut numbers = numbers(i).into_iter().enumerate();
        numbers.find_map(|(k, (found, expected, tolerance))| {
            let expected = near(found, expected, tolerance)?;
            Some(format!(
                "number {k} of {noun} {i} is {found}, not {expected}"
            ))
        })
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
