//! The CPU: each kernel's Rust form, on rayon's pool. Work is done by the time a call returns.

mod memory;
mod system;
mod workers;

pub use rayon::ThreadPool;
pub use workers::{in_pool, serial};

use alpaka_core::backend::{Driver, Engine, Memory, Stream};
use alpaka_core::native::Isa;
use alpaka_core::{ApiKind, DeviceKind, Properties, Result};

use std::sync::Arc;

/// A block's shared memory is ordinary memory here. More than this would not stay in the cache.
const SHARED_BYTES: usize = 16 << 20;

/// As on a GPU. In a kernel with barriers, each needs a stack on every worker.
const MOST_THREADS: usize = 1024;

/// The host, as one device.
pub fn devices() -> Result<Vec<Arc<dyn Driver>>> {
    let isa = Isa::choose()?;
    let mut properties = Properties::new(system::processor_name(), ApiKind::Cpu, DeviceKind::Cpu);
    properties.runtime = format!("rayon, {}", isa.name());
    properties.compute_units = std::thread::available_parallelism().map_or(1, usize::from);
    properties.total_memory = system::total_memory();
    properties.max_threads_per_block = MOST_THREADS;
    properties.shared_memory_per_block = SHARED_BYTES;
    Ok(vec![Arc::new(Cpu {
        properties,
        workers: workers::Rayon { isa, pool: None },
    })])
}

struct Cpu {
    properties: Properties,
    workers: workers::Rayon,
}

impl Driver for Cpu {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(memory::HostMemory::new(bytes)?))
    }

    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(memory::Copier))
    }

    fn engine(&self) -> Engine<'_> {
        Engine::Native(&self.workers)
    }
}
