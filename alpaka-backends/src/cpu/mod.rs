//! The CPU, with its work on rayon's pool. Every kind of memory is the host's own.

mod crew;
mod memory;
mod node;
mod shares;
mod system;
mod workers;

pub(crate) use memory::HostMemory;
pub use node::{Binder, Node, on_node};
pub use rayon_core::ThreadPool;
pub use workers::{in_pool, serial};

use alpaka_ir::backend::{Driver, Engine, HostSpan, Memory, Stream};
use alpaka_ir::handles::NativeMemory;
use alpaka_ir::isa::Isa;
use alpaka_ir::kernel::{BlockShape, CPU_SHARED_BYTES, MOST_CPU_THREADS, MatrixUnit};
use alpaka_ir::{ApiKind, DeviceKind, MemoryKind, Properties, Result};

use std::sync::Arc;

/// The host, as one device.
pub fn devices() -> Result<Vec<Arc<dyn Driver>>> {
    let workers = workers::Rayon {
        processor: system::Processor::find()?,
        pool: None,
    };
    Ok(vec![Arc::new(Cpu {
        properties: properties(workers.processor.isa),
        workers,
        node: None,
    })])
}

fn properties(isa: Isa) -> Properties {
    let mut properties = Properties::new(system::processor_name(), ApiKind::Cpu, DeviceKind::Cpu);
    properties.runtime = format!("rayon, {}", isa.name());
    properties.compute_units = std::thread::available_parallelism().map_or(1, usize::from);
    properties.total_memory = system::total_memory();
    properties.shares_host_memory = true;
    properties.has_forward_progress = true;
    properties.max_block_extents = [MOST_CPU_THREADS; 3];
    properties.max_grid_extents = [BlockShape::MOST_FRAMES; 3];
    properties.max_threads_per_block = MOST_CPU_THREADS;
    properties.shared_memory_per_block = CPU_SHARED_BYTES;
    properties.matrix_unit = MatrixUnit::of_cpu(isa.level());
    if isa != Isa::BASELINE {
        properties.has_grid_barrier = true;
        properties.warp_size = alpaka_jit::WARP_SIZE;
        properties.max_grid_extents = [u32::MAX as usize; 3];
    }
    properties
}

struct Cpu {
    properties: Properties,
    workers: workers::Rayon,
    /// The part of the host that it is, unless it is all.
    node: Option<Node>,
}

impl Driver for Cpu {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn free_memory(&self) -> Option<u64> {
        system::free_memory().filter(|_| self.node.is_none())
    }

    fn cpus(&self) -> Option<Vec<usize>> {
        self.node.as_ref().map(|node| node.cpus.clone())
    }

    fn allocate(&self, _kind: MemoryKind, bytes: usize) -> Result<Box<dyn Memory>> {
        let memory = match &self.node {
            Some(node) => node.allocate(bytes),
            None => HostMemory::new(bytes),
        };
        Ok(Box::new(memory?))
    }

    fn stream(&self, _timed: bool) -> Result<Box<dyn Stream>> {
        Ok(Box::new(memory::Copier))
    }

    unsafe fn adopt_memory(
        &self,
        memory: NativeMemory,
        _bytes: usize,
    ) -> Result<(Box<dyn Memory>, usize)> {
        match memory {
            NativeMemory::Host { pointer } => Ok((Box::new(HostSpan(pointer.cast())), 0)),
            _ => Err(crate::messages::wrong_api(ApiKind::Cpu, memory)),
        }
    }

    fn engine(&self) -> Engine<'_> {
        Engine::Native(&self.workers)
    }
}
