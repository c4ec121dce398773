//! Host memory as device memory.

use alpaka_ir::backend::{ALIGNMENT, Memory, Side, Stream, copy_on_host};
use alpaka_ir::handles::NativeQueue;
use alpaka_ir::{ApiKind, Error, Result};
use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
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
        Self::aligned(bytes, ALIGNMENT)
    }

    pub fn aligned(bytes: usize, alignment: usize) -> Result<Self> {
        let out_of_memory = || Error::driver(ApiKind::Cpu, "alloc", "out of memory");
        let layout =
            Layout::from_size_align(bytes.max(1), alignment).map_err(|_| out_of_memory())?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) }).ok_or_else(out_of_memory)?;
        #[cfg(target_os = "linux")]
        ask_for_huge_pages(start, bytes);
        Ok(Self { start, layout })
    }

    pub fn bytes(&mut self) -> &[MaybeUninit<u8>] {
        // SAFETY: it owns so many, and the borrow keeps work away from them.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr().cast(), self.layout.size()) }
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

/// The CPU's stream.
pub struct Copier;

impl Stream for Copier {
    fn is_immediate(&self) -> bool {
        true
    }

    unsafe fn fill(
        &mut self,
        memory: &dyn Memory,
        offset: usize,
        bytes: usize,
        value: u8,
    ) -> Result<()> {
        let start = memory
            .host_address()
            .ok_or_else(crate::messages::foreign_object)?;
        // SAFETY: the caller's promise.
        unsafe { start.add(offset).write_bytes(value, bytes) };
        Ok(())
    }

    unsafe fn copy(&mut self, from: Side<'_>, to: Side<'_>, extent: [usize; 3]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { copy_on_host(from, to, extent) }
    }

    fn native(&mut self) -> Option<NativeQueue> {
        Some(NativeQueue::Host)
    }
}
