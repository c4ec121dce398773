//! The calls into OpenCL.

mod amd;
mod api;
mod context;
mod copy;
mod device;
mod discovery;
mod downloads;
mod events;
mod extensions;
mod ffi;
mod foreign;
mod grid_sizes;
mod intel;
mod memory;
mod module;
mod orders;
mod pairs;
mod pci;
mod pocl;
mod quirks;
mod route;
mod status;
mod stream;
mod tables;

pub use discovery::{adopt, devices, platforms};
pub use foreign::adopt_program;
