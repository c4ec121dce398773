//! Streams: copies, launches and waiting.

use super::api;
use super::context::Context;
use super::memory::Allocation;
use alpaka_core::Result;
use alpaka_core::backend::{Argument, Memory, Stream};
use cust::stream::StreamFlags;
use cust::sys::{CUfunction, CUstream};
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

pub struct Queue {
    raw: CUstream,
    context: Arc<Context>,
    /// The arguments of the launch at hand and their addresses, kept so that a launch does not
    /// allocate. CUDA's hosts are little-endian, so a 32-bit argument starts where its word does.
    words: Vec<u64>,
    word_addresses: Vec<*mut c_void>,
}

// SAFETY: a stream belongs to no thread, and the addresses are used only within one call.
unsafe impl Send for Queue {}

impl Queue {
    pub fn new(context: Arc<Context>) -> Result<Self> {
        context.enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: `raw` is writable.
        unsafe { api::cuStreamCreate(&mut raw, StreamFlags::NON_BLOCKING.bits()) }
            .check("cuStreamCreate")?;
        Ok(Self {
            raw,
            context,
            words: Vec::new(),
            word_addresses: Vec::new(),
        })
    }

    /// # Safety
    ///
    /// As for [`Module::launch`](alpaka_core::backend::Module::launch), with `function` loaded.
    pub unsafe fn launch(
        &mut self,
        function: CUfunction,
        [x, y, z]: [u32; 3],
        threads: u32,
        shared_bytes: u32,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        self.words.clear();
        for argument in arguments {
            self.words.push(match *argument {
                Argument::Scalar(value) => value.bits(),
                Argument::Memory(memory) => Allocation::address_of(memory)?,
            });
        }
        self.word_addresses.clear();
        let addresses = self.words.iter_mut().map(|word| ptr::from_mut(word).cast());
        self.word_addresses.extend(addresses);

        self.context.enter()?;
        let (params, extra) = (self.word_addresses.as_mut_ptr(), ptr::null_mut());
        // SAFETY: there is one word for each parameter, which the driver copies before it returns.
        // The caller vouches for what the kernel does.
        unsafe {
            api::cuLaunchKernel(
                function,
                x,
                y,
                z,
                threads,
                1,
                1,
                shared_bytes,
                self.raw,
                params,
                extra,
            )
        }
        .check("cuLaunchKernel")
    }

    /// The context must be current.
    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { api::cuStreamSynchronize(self.raw) }.check("cuStreamSynchronize")
    }
}

impl Stream for Queue {
    unsafe fn zero(&mut self, memory: &dyn Memory, bytes: usize) -> Result<()> {
        let to = Allocation::address_of(memory)?;
        self.context.enter()?;
        // SAFETY: the caller vouches for the memory.
        unsafe { api::cuMemsetD8Async(to, 0, bytes, self.raw) }.check("cuMemsetD8Async")
    }

    unsafe fn upload(&mut self, memory: &dyn Memory, from: *const u8, bytes: usize) -> Result<()> {
        let to = Allocation::address_of(memory)?;
        self.context.enter()?;
        // SAFETY: the caller vouches for both sides until we return, and we wait for the copy.
        unsafe { api::cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, self.raw) }
            .check("cuMemcpyHtoDAsync")?;
        // The driver usually stages the bytes before it returns, but not those of pinned memory.
        self.synchronize()
    }

    unsafe fn download(&mut self, memory: &dyn Memory, to: *mut u8, bytes: usize) -> Result<()> {
        let from = Allocation::address_of(memory)?;
        self.context.enter()?;
        // SAFETY: the caller vouches for both sides until we return, and we wait for the copy.
        unsafe { api::cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, self.raw) }
            .check("cuMemcpyDtoHAsync")?;
        self.synchronize()
    }

    fn finish(&mut self) -> Result<()> {
        self.context.enter()?;
        self.synchronize()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.context.enter().is_ok() {
            // SAFETY: the stream is ours. The driver lets queued work finish.
            unsafe { api::cuStreamDestroy_v2(self.raw) }.ignore();
        }
    }
}
