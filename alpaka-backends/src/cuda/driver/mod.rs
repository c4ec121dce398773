//! The calls into NVIDIA's driver.

mod api;
mod context;
mod device;
mod memory;
mod module;
mod stream;

pub use device::devices;
