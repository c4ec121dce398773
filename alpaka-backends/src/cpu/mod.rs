//! The CPU: each kernel's Rust form, on rayon's pool. Work is done by the time a call returns.

mod memory;
mod system;

use alpaka_core::backend::{Driver, Engine, Memory, Stream, Workers};
use alpaka_core::native::Isa;
use alpaka_core::{ApiKind, DeviceKind, Properties, Result};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// A block's shared memory is ordinary memory here. More than this would not stay in the cache.
const SHARED_BYTES: usize = 16 << 20;

/// The host, as one device.
pub fn devices() -> Result<Vec<Arc<dyn Driver>>> {
    let isa = Isa::choose()?;
    let mut properties = Properties::new(system::processor_name(), ApiKind::Cpu, DeviceKind::Cpu);
    properties.runtime = format!("rayon, {}", isa.name());
    properties.compute_units = std::thread::available_parallelism().map_or(1, usize::from);
    properties.total_memory = system::total_memory();
    properties.shared_memory_per_block = SHARED_BYTES;
    Ok(vec![Arc::new(Cpu { properties, isa })])
}

struct Cpu {
    properties: Properties,
    isa: Isa,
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
        Engine::Native(self)
    }
}

impl Workers for Cpu {
    fn count(&self) -> usize {
        rayon::current_num_threads()
    }

    fn isa(&self) -> Isa {
        self.isa
    }

    fn run(&self, blocks: usize, task: &(dyn Fn(Range<usize>) + Sync)) {
        // Enough tasks to balance uneven work, and few enough that starting one costs nothing.
        const TASKS_PER_WORKER: usize = 16;
        let each = blocks.div_ceil(self.count() * TASKS_PER_WORKER);
        match blocks.div_ceil(each) {
            1 => task(0..blocks),
            tasks => (0..tasks)
                .into_par_iter()
                .with_max_len(1)
                .for_each(|number| task(number * each..blocks.min((number + 1) * each))),
        }
    }
}
