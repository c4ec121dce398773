//! The calls into OpenCL.
//!
//! They go through `ocl::ffi`, because the layers above it wait ten seconds when there is no
//! platform, panic on unknown codes, and take a failed build with an empty log for a success.

mod amd;
mod api;
mod context;
mod copy;
mod device;
mod discovery;
mod downloads;
mod events;
mod foreign;
mod grid_sizes;
mod memory;
mod module;
mod orders;
mod pairs;
mod pci;
mod pocl;
mod quirks;
mod route;
mod stream;
mod tables;

pub use discovery::{adopt, devices, platforms};
