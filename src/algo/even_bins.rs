//! Which of a number of equal bins a value is in. Each closure gives `usize::MAX` outside `start..end`.

use crate::HostClosure;
use crate::prelude::*;
use alpaka_frontend::lang::math::multiply_high;

/// Multiplies by `bins / width` in fixed point, rounded up, with twice as many bits after the point as `T` has.
///
/// The product is then too large by less than `1 / width`, and the true one is at least that far below the
/// next integer. So the bin is exact, with no division.
pub fn of_integers<T: Scalar>(start: T, end: T, bins: usize) -> impl HostClosure<(T,), usize> {
    let width = u128::from(end.cast::<u64>().wrapping_sub(start.cast()));
    let (whole, rest) = ((bins as u128 / width) as u64, (bins as u128 % width) << 64);
    let (high, low) = if size_of::<T>() <= 4 {
        let fraction = rest.div_ceil(width) as u64;
        (fraction >> 32, fraction & 0xFFFF_FFFF)
    } else {
        let low = ((rest % width) << 64).div_ceil(width);
        ((rest / width) as u64, low as u64)
    };
    device_closure!(|value: T| {
        let offset = value.cast::<u64>().wrapping_sub(start.cast());
        let of_fraction = if std::mem::size_of::<T>() <= 4 {
            // Factors that plainly have 32 bits take one instruction, in vectors too.
            let times = |factor: u64| u64::from(offset as u32) * u64::from(factor as u32);
            (times(high) + (times(low) >> 32)) >> 32
        } else {
            let (_, carry) =
                (offset.wrapping_mul(high)).overflowing_add(multiply_high(offset, low));
            multiply_high(offset, high) + u64::from(carry)
        };
        if (start <= value) & (value < end) {
            offset.wrapping_mul(whole).wrapping_add(of_fraction) as usize
        } else {
            usize::MAX
        }
    })
}

/// Finds the nearest edge, and then the side of it that the value is on.
pub fn of_floats<T: Scalar>(start: T, end: T, bins: usize) -> impl HostClosure<(T,), usize> {
    let (count, low, high) = (bins as f64, start.cast::<f64>(), end.cast::<f64>());
    // A power of two that keeps the width, its inverse and its multiples among the normal floats.
    let scale = match f64::max(-low, high) {
        1e200.. => 2f64.powi(-200),
        ..1e-200 => 2f64.powi(200),
        _ => 1.0,
    };
    let (low, width) = (low * scale, high * scale - low * scale);
    let per_width = width.recip();
    // Subtracting the start would lose a small value. So if zero is an edge, distances count from there.
    let place_of_zero = -low * count / width;
    let edge = place_of_zero.round();
    let is_edge =
        (1.0..=count).contains(&edge) && (place_of_zero - edge).abs() <= 2.0 * f64::EPSILON * edge;
    let (origin, first) = if is_edge {
        (T::ZERO, edge)
    } else {
        (start, 0.0)
    };
    device_closure!(|value: T| {
        let distance = (value.cast::<f64>() * scale - origin.cast::<f64>() * scale) * count;
        let edge = (distance * per_width).round_ties_even();
        // Equal products round alike, so a value on an edge is not below it. A quotient could be.
        let is_below = (distance < edge * width) | ((edge == 0.0) & (value < origin));
        let bin = (first + edge - if is_below { 1.0 } else { 0.0 }) as usize;
        if (start <= value) & (value < end) {
            // Rounding may take a value just below the end past the last bin.
            bin.min(bins.wrapping_sub(1))
        } else {
            usize::MAX
        }
    })
}
