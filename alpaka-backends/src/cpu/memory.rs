//! Host memory as device memory.

use alpaka_core::backend::{ALIGNMENT, Memory, Stream};
use alpaka_core::{ApiKind, Error, Result};
use std::alloc::{self, Layout};
use std::ptr::NonNull;

pub struct HostMemory {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns plain bytes, and the host model orders all access to them.
unsafe impl Send for HostMemory {}
// SAFETY: as above.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    pub fn new(bytes: usize) -> Result<Self> {
        let out_of_memory = || Error::driver(ApiKind::Cpu, "alloc", "out of memory");
        let layout =
            Layout::from_size_align(bytes.max(1), ALIGNMENT).map_err(|_| out_of_memory())?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) }).ok_or_else(out_of_memory)?;
        Ok(Self { start, layout })
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: it came from `alloc` with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

impl Memory for HostMemory {
    fn host_address(&self) -> Option<*mut u8> {
        Some(self.start.as_ptr())
    }
}

/// The CPU's stream. It never enters rayon's pool: the caller holds its queue's lock, and a waiting
/// worker may pick up another task that wants that lock.
pub struct Copier;

fn address(memory: &dyn Memory) -> Result<*mut u8> {
    memory
        .host_address()
        .ok_or_else(|| Error::Internal("the CPU was given another device's memory".into()))
}

impl Stream for Copier {
    unsafe fn zero(&mut self, memory: &dyn Memory, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        address(memory).map(|start| unsafe { start.write_bytes(0, bytes) })
    }

    unsafe fn upload(&mut self, memory: &dyn Memory, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        address(memory).map(|start| unsafe { start.copy_from_nonoverlapping(from, bytes) })
    }

    unsafe fn download(&mut self, memory: &dyn Memory, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        address(memory).map(|start| unsafe { start.copy_to_nonoverlapping(to, bytes) })
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}
