//! A CPU device that is one NUMA node.

use super::system::Processor;
use super::workers::Rayon;
use super::{Cpu, HostMemory, properties};
use alpaka_ir::backend::Driver;
use alpaka_ir::fork::ParentOwned;
use alpaka_ir::{ApiKind, Error, Result};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// Memory is bound by the page, so no buffer may share one.
const PAGE: usize = 4096;

/// What keeps threads and memory on a node.
pub trait Binder: Send + Sync {
    /// Binds the calling thread.
    fn bind_thread(&self) -> Result<()>;

    /// Binds whole pages, from their next first touch on.
    fn bind_memory(&self, pages: &[MaybeUninit<u8>]) -> Result<()>;
}

/// A NUMA node that has CPUs.
pub struct Node {
    /// The system's number for it.
    pub number: usize,
    /// Its CPUs.
    pub cpus: Vec<usize>,
    /// The size of its memory, where known.
    pub bytes: Option<u64>,
    /// What binds to it.
    pub binder: Box<dyn Binder>,
}

impl Node {
    pub(super) fn allocate(&self, bytes: usize) -> Result<HostMemory> {
        let mut memory = HostMemory::aligned(bytes.max(1).next_multiple_of(PAGE), PAGE)?;
        self.binder.bind_memory(memory.bytes())?;
        Ok(memory)
    }
}

/// The device, with a worker for each of its CPUs.
pub fn on_node(node: Node) -> Result<Arc<dyn Driver>> {
    let (number, mut processor) = (node.number, Processor::find()?);
    let pool = rayon_core::ThreadPoolBuilder::new()
        .num_threads(node.cpus.len())
        .thread_name(move |_| format!("alpaka node {number}"))
        .build()
        .map_err(|error| {
            Error::driver(ApiKind::Cpu, "starting a node's workers", error.to_string())
        })?;
    pool.broadcast(|_| node.binder.bind_thread())
        .into_iter()
        .collect::<Result<()>>()?;
    let mut properties = properties(processor.isa);
    // It has the caches of its own CPUs only.
    processor.cache_bytes /= properties.compute_units.div_ceil(node.cpus.len());
    properties.name += &format!(", NUMA node {number}");
    (
        properties.numa_node,
        properties.compute_units,
        properties.total_memory,
    ) = (Some(number), node.cpus.len(), node.bytes);
    Ok(Arc::new(Cpu {
        properties,
        workers: Rayon {
            processor,
            pool: Some(ParentOwned::new(pool.into())),
        },
        node: Some(node),
    }))
}
