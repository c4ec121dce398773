//! The memory that the driver keeps for the arrays of kernels.
//!
//! A launch raises the context's stack size to what its kernel needs, for every thread that the GPU can
//! hold, and nothing lowers it again. On an H200, an array of 32 KiB takes 8 GiB that way.
//!
//! A graph keeps the size that it was made with, whatever its kernels need. Launched with a smaller one,
//! it can fault, and so lose the context (driver 580).

use super::api;
use super::types::CUlimit;
use alpaka_ir::Result;

/// The driver rounds a kernel's need up to this.
const GRANULE: usize = 16;

/// In bytes for each thread. Its methods need the context to be current.
#[derive(Default)]
pub struct Stack {
    /// The size that the driver or another library has chosen, which its kernels may rely on.
    others: usize,
    /// What the largest of our kernels needs.
    ours: usize,
}

impl Stack {
    /// Notes a kernel that needs so much, before its first launch.
    pub fn expect(&mut self, bytes: usize) -> Result<()> {
        self.observe()?;
        self.ours = self.ours.max(bytes.next_multiple_of(GRANULE));
        Ok(())
    }

    /// Undoes what our launches have added. That waits for the GPU, if there is anything to undo.
    pub fn shrink(&mut self) -> Result<()> {
        if self.observe()? <= self.others {
            return Ok(());
        }
        // SAFETY: a later launch raises the size again if its kernel needs that, and a replay makes its graph anew.
        unsafe { api::cuCtxSetLimit(CUlimit::StackSize, self.others) }.check("cuCtxSetLimit")
    }

    pub fn size(&self) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: `bytes` is writable.
        unsafe { api::cuCtxGetLimit(&mut bytes, CUlimit::StackSize) }.check("cuCtxGetLimit")?;
        Ok(bytes)
    }

    /// A size that our kernels do not explain is someone else's choice.
    fn observe(&mut self) -> Result<usize> {
        let bytes = self.size()?;
        if bytes > self.ours {
            self.others = bytes;
        }
        Ok(bytes)
    }
}
