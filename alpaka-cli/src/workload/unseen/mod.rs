//! Six kernels from other fields, written without regard to the compiler. They test whether what made
//! the apps fast holds for code that it was not tuned on, so none may be rewritten to suit it.
//!
//! `benches/baselines/openmp/unseen` has the same, vectorised by hand.

#![allow(clippy::needless_range_loop)]

pub mod align;
pub mod asian;
pub mod bilateral;
pub mod fft;
pub mod kinetics;
pub mod sha256;
