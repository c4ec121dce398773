//! The simulated device and its limits.

use super::flatten::flatten;
use super::storage::{Allocation, Budget, TOTAL_MEMORY};
use super::stream::ImmediateStream;
use super::variation::Variation;
use crate::cpu::HostMemory;
use alpaka_ir::backend::{
    Code, Compiler, Driver, Engine, Legalisations, Limits, Memory, Module, Stream,
};
use alpaka_ir::{ApiKind, DeviceKind, Error, MemoryKind, Program, Properties, Result, Space};
use std::sync::Arc;

/// As on CUDA.
const LOCAL_BYTES_PER_THREAD: usize = 512 << 10;

/// As on an H100.
const SHARED_BYTES_PER_BLOCK: usize = 227 << 10;

/// As on CUDA, along x, y and z.
const GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

pub struct Simulator {
    properties: Properties,
    variation: Variation,
    budget: Arc<Budget>,
}

impl Simulator {
    pub fn new(variation: Variation) -> Self {
        let mut properties = Properties::new(variation.name(), ApiKind::Sim, DeviceKind::Custom);
        properties.runtime = concat!("IR interpreter ", env!("CARGO_PKG_VERSION")).into();
        properties.total_memory = Some(TOTAL_MEMORY);
        properties.shared_memory_per_block = SHARED_BYTES_PER_BLOCK;
        properties.has_forward_progress = variation.has_forward_progress;
        // It runs one block at a time, so such a launch gets one.
        properties.has_grid_barrier = true;
        properties.warp_size = variation.lanes;
        properties.max_threads_per_block = 1024;
        properties.max_block_extents = [1024; 3];
        properties.max_grid_extents = [2, 1, 0].map(|axis| GRID[axis] as usize);
        Self {
            properties,
            variation,
            budget: Arc::default(),
        }
    }

    pub fn with_shared_memory(mut self, bytes: usize) -> Self {
        self.properties.shared_memory_per_block = bytes;
        self
    }
}

impl Driver for Simulator {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn free_memory(&self) -> Option<u64> {
        Some(self.budget.free())
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Box<dyn Memory>> {
        Ok(match kind {
            MemoryKind::Pinned => Box::new(HostMemory::new(bytes)?),
            _ => Box::new(Allocation::new(&self.budget, bytes.max(1))?),
        })
    }

    fn stream(&self, _timed: bool) -> Result<Box<dyn Stream>> {
        Ok(Box::new(ImmediateStream))
    }

    fn engine(&self) -> Engine<'_> {
        Engine::Compiled(self)
    }
}

impl Compiler for Simulator {
    fn limits(&self) -> Limits {
        Limits {
            grid: GRID,
            param_bytes: 4096,
            pointer_bytes: size_of::<u64>(),
            early_exit: false,
            one_barrier: false,
            idle_thread: false,
            gangs: false,
            shallow_branches: false,
            // As on a GPU, so that its tests cover that code.
            narrow_registers: true,
            newton_steps: false,
            reads_words: false,
            legalisations: Legalisations::NONE,
        }
    }

    fn frame_limits(&self) -> (usize, u32) {
        (self.variation.frame_threads, self.variation.frame_blocks)
    }

    fn compile(&self, program: &Program, _: &mut dyn FnMut(Code)) -> Result<Box<dyn Module>> {
        let function = program.function();
        let local_bytes = function.bytes_in(Space::Local);
        if local_bytes > LOCAL_BYTES_PER_THREAD {
            let reason = format!(
                "each thread needs {local_bytes} bytes of local memory, and the simulator has \
                 {LOCAL_BYTES_PER_THREAD}; keep large arrays in a buffer"
            );
            return Err(Error::unsupported(&function.name, reason));
        }
        Ok(Box::new(flatten(program, self.variation)?))
    }
}
