//! The simulator: an interpreter of the IR, with memory of its own and the shape of a GPU.
//!
//! It finds two kinds of mistake. The user's, such as races, are in [`check`], and come back as faults.
//! The compiler's are whatever else would be undefined on a real device: an access that is out of range
//! or misaligned, a write to read-only memory, a barrier that only some threads of a block reach.
//! Whatever the IR leaves unspecified holds a poison pattern, so that relying on zeros shows.
//!
//! Work runs on the thread that hands it over, one block after another. Within a block, each thread in
//! turn runs until it has to wait, until an atomic access changes nothing, or until it has looped for long.

#![deny(unsafe_code)]

mod access;
mod check;
mod code;
mod device;
mod finding;
mod flatten;
mod machine;
mod progress;
mod storage;
#[allow(
    unsafe_code,
    reason = "the traits' methods are unsafe, and pass host pointers"
)]
mod stream;
mod thread;
mod variation;
mod warp;

use alpaka_ir::Result;
use alpaka_ir::backend::Driver;
use std::sync::Arc;
use variation::Variation;

/// One simulated device for each seed in `ALPAKA_SIM_SEED`, or else one without a seed.
pub fn devices() -> Result<Vec<Arc<dyn Driver>>> {
    Ok(match variation::seeds_from_environment()? {
        Some(seeds) => seeds.map(with_seed).collect(),
        None => vec![Arc::new(device::Simulator::new(Variation::NONE))],
    })
}

/// A device that runs launches as `seed` says.
pub fn with_seed(seed: u64) -> Arc<dyn Driver> {
    Arc::new(device::Simulator::new(Variation::of(seed)))
}

/// As [`with_seed`], with `bytes` of shared memory in a block.
pub fn with_shared_memory(seed: u64, bytes: usize) -> Arc<dyn Driver> {
    Arc::new(device::Simulator::new(Variation::of(seed)).with_shared_memory(bytes))
}
