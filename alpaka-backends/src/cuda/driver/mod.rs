//! The calls into NVIDIA's driver.

mod api;
mod context;
mod device;
mod event;
mod foreign;
mod graph;
mod memory;
mod module;
mod stack;
mod stream;

pub use device::devices;
