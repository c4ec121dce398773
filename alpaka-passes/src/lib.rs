//! From a staged kernel to a [`Program`](alpaka_ir::Program). Depend on `alpaka-rs` instead.
//!
//! `pipeline.rs` lists the passes in their order, and the folders sort them by kind. Each folder imports
//! only from those before it: `analysis`, `optimise`, `tiles`, `lower`, `legalise`, `quirks`. `docs/architecture.md`
//! defines the terms, and shows one kernel at each stage.
//!
//! A pass may duplicate statements without renaming their registers, variables and labels, because
//! `simplify` runs after it and renumbers everything.

#![forbid(unsafe_code)]

mod analysis;
mod edit;
mod hints;
mod inspect;
mod legalise;
mod lower;
mod optimise;
mod pipeline;
mod quirks;
mod runner;
#[cfg(test)]
mod tests;
mod tiles;

pub use analysis::ranges::{Facts, Ranges};
pub use hints::LaunchHints;
pub use lower::wide_accesses::Pack;
pub use pipeline::{
    Lowered, Prepared, Shaped, legalise, lower, lower_for_cpu, prepare, shape, shape_for_cpu,
    tile_threads,
};
pub use runner::Runner;
