//! Allocations.

use crate::handles::NativeMemory;
use std::any::Any;

/// The alignment of every allocation, and so the most that an element type may ask for.
pub const ALIGNMENT: usize = 128;

/// An allocation, freed on drop. Its back end downcasts it.
pub trait Memory: Any + Send + Sync {
    /// Where the host can reach it, whenever no queued work is in the way.
    fn host_address(&self) -> Option<*mut u8> {
        None
    }

    /// A power of two that is known to divide the address at which kernels see it.
    fn alignment(&self) -> usize {
        1
    }

    /// Tells a device that reports reads of unwritten memory that this is now such. No work is using it.
    fn discard(&self) -> crate::Result<()> {
        Ok(())
    }

    /// The handle of the byte at `offset`.
    fn native(&self, offset: usize) -> Option<NativeMemory> {
        let pointer = self.host_address()?.wrapping_add(offset).cast();
        Some(NativeMemory::Host { pointer })
    }
}

/// Host memory that someone else owns.
#[derive(Clone, Copy)]
pub struct HostSpan(pub *mut u8);

// SAFETY: it is only an address. Whoever goes through it answers for the access.
unsafe impl Send for HostSpan {}
// SAFETY: as above.
unsafe impl Sync for HostSpan {}

impl Memory for HostSpan {
    fn host_address(&self) -> Option<*mut u8> {
        Some(self.0)
    }
}

/// Makes the compiler assume that the allocation behind `bytes` was overwritten, as by a device's
/// copy engine. Padding and new memory are uninitialised, and a kernel may load them as numbers.
pub fn freeze(bytes: *mut u8) {
    cfg_select! {
        all(not(miri), any(target_arch = "x86_64", target_arch = "aarch64")) => {
            // SAFETY: the block is empty.
            unsafe { std::arch::asm!("/* {0} */", in(reg) bytes.expose_provenance(), options(nostack, preserves_flags)) }
        }
        _ => {
            std::hint::black_box(bytes);
        }
    }
}
