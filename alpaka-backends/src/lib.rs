//! The back ends of `alpaka`: one folder each, with the emitter apart from the driver calls.
//!
//! Folders import one way: `sim` and `opencl` take host memory from `cpu`, `opencl` and `vulkan` take the
//! `spirv` emitters, and `opencl` also the occupancy of `cuda`'s. A driver imports its emitter, and never the other way round.

pub mod cpu;
pub mod cuda;
#[cfg(any(feature = "cuda", feature = "opencl", feature = "vulkan"))]
mod lazy;
#[cfg(any(feature = "cuda", feature = "opencl", feature = "vulkan"))]
mod loader;
mod messages;
pub mod opencl;
pub mod sim;
pub mod spirv;
mod symbol;
mod tables;
pub mod vulkan;
