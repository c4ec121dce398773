//! Ten kernels of simulation codes, written the plain way. `benches/baselines/apps` has the same by hand.
//!
//! They show what the compiler makes of ordinary code, so none may be rewritten to suit it.

// Nor to suit a lint.
#![allow(clippy::needless_range_loop, clippy::too_many_arguments)]

pub mod advect;
pub mod ax;
pub mod bude;
pub mod cg;
pub mod layernorm;
pub mod lbm;
pub mod lj;
pub mod pic;
pub mod raymarch;
pub mod xs;

use super::input::Array;
use alpaka::prelude::*;

#[device]
fn hash(i: u32, seed: u32) -> u32 {
    let mut x = i
        .wrapping_mul(0x9E37_79B1)
        .wrapping_add(seed.wrapping_mul(0x85EB_CA77));
    x = (x ^ (x >> 16)).wrapping_mul(0x7FEB_352D);
    x = (x ^ (x >> 15)).wrapping_mul(0x846C_A68B);
    x ^ (x >> 16)
}

/// In [0, 1), with 24 bits.
#[device]
fn unit(i: usize, seed: u32) -> f64 {
    (hash(i as u32, seed) >> 8) as f64 * (1.0 / 16_777_216.0)
}

fn between(i: usize, seed: u32, low: f64, high: f64) -> f64 {
    low + (high - low) * unit(i, seed)
}

fn numbers<T: Float>(len: usize, seed: u32, low: f64, high: f64) -> Array<T> {
    Array::new(len, move |i| between(i, seed, low, high).cast())
}
