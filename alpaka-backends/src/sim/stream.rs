//! Copies and launches, each done before the call returns.

use super::code::Kernel;
use super::machine;
use super::storage::Allocation;
use alpaka_core::backend::{Argument, Memory, Module, Stream};
use alpaka_core::{Error, Result};
use std::ptr;

pub struct ImmediateStream;

fn with_prefix(memory: &dyn Memory, bytes: usize, work: impl FnOnce(&mut [u8])) -> Result<()> {
    let mut contents = Allocation::of(memory)?.lock();
    let len = contents.len();
    contents
        .get_mut(..bytes)
        .map(work)
        .ok_or_else(|| Error::Internal(format!("a copy of {bytes} bytes, in a buffer of {len}")))
}

impl Stream for ImmediateStream {
    unsafe fn zero(&mut self, memory: &dyn Memory, bytes: usize) -> Result<()> {
        with_prefix(memory, bytes, |to| to.fill(0))
    }

    unsafe fn upload(&mut self, memory: &dyn Memory, from: *const u8, bytes: usize) -> Result<()> {
        with_prefix(memory, bytes, |to| {
            // SAFETY: the caller lends `bytes` bytes at `from`, and cannot point into `to`.
            unsafe { ptr::copy_nonoverlapping(from, to.as_mut_ptr(), bytes) };
            freeze(to.as_mut_ptr());
        })
    }

    unsafe fn download(&mut self, memory: &dyn Memory, to: *mut u8, bytes: usize) -> Result<()> {
        with_prefix(memory, bytes, |from| {
            // SAFETY: the caller lends `bytes` bytes at `to`, and cannot point into `from`.
            unsafe { ptr::copy_nonoverlapping(from.as_ptr(), to, bytes) };
        })
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Makes the compiler assume that the allocation behind `bytes` was overwritten, as by a real
/// device's copy engine. Uploaded padding is uninitialised, and a kernel may load it as a number.
fn freeze(bytes: *mut u8) {
    cfg_select! {
        all(not(miri), any(target_arch = "x86_64", target_arch = "aarch64")) => {
            // SAFETY: the block is empty.
            unsafe { std::arch::asm!("/* {0} */", in(reg) bytes, options(nostack, preserves_flags)) }
        }
        _ => {
            std::hint::black_box(bytes);
        }
    }
}

impl Module for Kernel {
    unsafe fn launch(
        &self,
        _: &mut dyn Stream,
        grid: [u32; 3],
        dynamic_shared: usize,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        machine::run(self, grid, dynamic_shared, arguments)
    }
}
