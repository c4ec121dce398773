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
        #[cfg(target_os = "linux")]
        ask_for_huge_pages(start, bytes);
        Ok(Self { start, layout })
    }
}

/// Huge pages spare a large buffer most of its page faults and TLB misses. Many distributions give
/// them only on request. A refusal costs nothing but that gain.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(start: NonNull<u8>, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = start.addr().get().wrapping_neg() % HUGE_PAGE;
    let whole = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if whole > 0 {
        // SAFETY: the range lies within the allocation, and this advice leaves its contents alone.
        unsafe {
            libc::madvise(
                start.as_ptr().add(skipped).cast(),
                whole,
                libc::MADV_HUGEPAGE,
            )
        };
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
