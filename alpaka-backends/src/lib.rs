//! The back ends of `alpaka`: one folder each, with the emitter apart from the driver calls.
//!
//! Folders import one way: `sim` and `opencl` take host memory from `cpu`, and `opencl` takes the
//! `spirv` emitter and the occupancy of `cuda`'s. A driver imports its emitter, and never the other way round.

pub mod cpu;
pub mod cuda;
#[cfg(any(feature = "cuda", feature = "opencl"))]
mod lazy;
#[cfg(any(feature = "cuda", feature = "opencl"))]
mod loader;
mod messages;
pub mod opencl;
pub mod sim;
pub mod spirv;
mod symbol;
mod tables;
