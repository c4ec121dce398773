//! The calls into NVIDIA's driver.

mod api;
mod context;
mod device;
mod event;
mod foreign;
mod graph;
mod memory;
mod module;
mod query;
mod stack;
mod stream;
mod tensor_map;
mod types;

pub use device::devices;
pub use stream::keep_owner;
