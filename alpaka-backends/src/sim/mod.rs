//! The simulator: an interpreter of the IR, with memory of its own and the shape of a GPU.
//!
//! What would be undefined on a real device is an error here: an access that is out of range or
//! misaligned, a write to read-only memory, a barrier that only some threads of a block reach,
//! threads that wait for each other for ever.
//! Whatever the IR leaves unspecified holds a poison pattern, so that relying on zeros shows.
//!
//! Work runs on the thread that hands it over. Blocks run in order; within a block, each
//! thread in turn runs until it has to wait, or until an atomic access changes nothing, which is
//! how a thread that spins gives way.

#![deny(unsafe_code)]

mod access;
mod code;
mod device;
mod machine;
mod progress;
mod storage;
#[allow(
    unsafe_code,
    reason = "the traits' methods are unsafe, and pass host pointers"
)]
mod stream;
mod thread;
mod warp;

use alpaka_core::{Result, backend::Driver};
use std::sync::Arc;

/// The one simulated device.
pub fn devices() -> Result<Vec<Arc<dyn Driver>>> {
    Ok(vec![Arc::new(device::Simulator::new())])
}
