//! Streams: copies, launches and fences.

use super::api;
use super::context::Context;
use super::event::Event;
use super::memory::Allocation;
use super::types::{
    CU_STREAM_NON_BLOCKING, CUDA_KERNEL_NODE_PARAMS, CUDA_MEMCPY3D, CUmemorytype, CUstream,
};
use crate::messages::{foreign_object, not_loaded};
use alpaka_ir::backend::{Base, Fence, Memory, Side, Stream};
use alpaka_ir::handles::NativeQueue;
use alpaka_ir::{Error, Result};
use std::any::Any;
use std::ptr;
use std::sync::Arc;

pub struct Queue {
    raw: CUstream,
    context: Arc<Context>,
    is_timed: bool,
    owner: Owner,
}

/// Who destroys the stream.
enum Owner {
    We,
    User,
    /// Another crate's object, when its last reference is dropped.
    Object {
        _kept: Arc<dyn Send + Sync>,
    },
}

/// Keeps the object that owns an adopted stream for as long as the stream is used, which may be longer than its queue lives.
pub fn keep_owner(stream: &mut dyn Stream, object: Arc<dyn Send + Sync>) -> Result<()> {
    Queue::of(stream)?.owner = Owner::Object { _kept: object };
    Ok(())
}

// SAFETY: a stream belongs to no thread.
unsafe impl Send for Queue {}

impl Queue {
    pub fn new(context: Arc<Context>, is_timed: bool) -> Result<Self> {
        context.enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: `raw` is writable.
        unsafe { api::cuStreamCreate(&mut raw, CU_STREAM_NON_BLOCKING) }.check("cuStreamCreate")?;
        Ok(Self {
            raw,
            context,
            is_timed,
            owner: Owner::We,
        })
    }

    /// # Safety
    ///
    /// The stream outlives the result.
    pub unsafe fn adopt(context: Arc<Context>, raw: CUstream, is_timed: bool) -> Result<Self> {
        /// `CU_STREAM_PER_THREAD`.
        const PER_THREAD: usize = 2;
        context.enter()?;
        let mut owner = ptr::null_mut();
        // SAFETY: the caller's promise, and `owner` is writable.
        unsafe { api::cuStreamGetCtx(raw, &mut owner) }.check("cuStreamGetCtx")?;
        if owner != context.raw() || raw.addr() == PER_THREAD {
            return Err(Error::Invalid("a native stream must be of the device's primary context, and not the per-thread one".into()));
        }
        Ok(Self {
            raw,
            context,
            is_timed,
            owner: Owner::User,
        })
    }

    pub fn of(stream: &mut dyn Stream) -> Result<&mut Self> {
        (stream as &mut dyn Any)
            .downcast_mut()
            .ok_or_else(foreign_object)
    }

    /// Its handle, with its context made current.
    pub fn enter(&self) -> Result<CUstream> {
        self.context.enter().map(|()| self.raw)
    }

    /// # Safety
    ///
    /// The function is loaded, and there is a value for each of its parameters. The rules of
    /// [`Stream`] hold for what it does.
    pub unsafe fn launch(&self, launch: &CUDA_KERNEL_NODE_PARAMS) -> Result<()> {
        // SAFETY: the caller's promise. The driver copies the values before it returns.
        unsafe {
            api::cuLaunchKernel(
                launch.func,
                launch.gridDimX,
                launch.gridDimY,
                launch.gridDimZ,
                launch.blockDimX,
                launch.blockDimY,
                launch.blockDimZ,
                launch.sharedMemBytes,
                self.enter()?,
                launch.kernelParams,
                launch.extra,
            )
        }
        .check_launch("cuLaunchKernel")
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch). The driver refuses more blocks than run at once.
    pub unsafe fn launch_cooperatively(&self, launch: &CUDA_KERNEL_NODE_PARAMS) -> Result<()> {
        let start = api::cuLaunchCooperativeKernel()
            .ok_or_else(|| not_loaded("cuLaunchCooperativeKernel"))?;
        // SAFETY: as there.
        unsafe {
            start(
                launch.func,
                launch.gridDimX,
                launch.gridDimY,
                launch.gridDimZ,
                launch.blockDimX,
                launch.blockDimY,
                launch.blockDimZ,
                launch.sharedMemBytes,
                self.enter()?,
                launch.kernelParams,
            )
        }
        .check_launch("cuLaunchCooperativeKernel")
    }
}

impl Stream for Queue {
    fn is_immediate(&self) -> bool {
        false
    }

    unsafe fn fill(
        &mut self,
        memory: &dyn Memory,
        offset: usize,
        bytes: usize,
        value: u8,
    ) -> Result<()> {
        let to = Allocation::address_of(memory, offset)?;
        // SAFETY: the caller vouches for the memory.
        unsafe { api::cuMemsetD8Async(to, value, bytes, self.enter()?) }.check("cuMemsetD8Async")
    }

    unsafe fn copy(
        &mut self,
        from: Side<'_>,
        to: Side<'_>,
        [bytes, rows, planes]: [usize; 3],
    ) -> Result<()> {
        let source = Allocation::address_in(from.base, from.offset)?;
        let target = Allocation::address_in(to.base, to.offset)?;
        if rows * planes == 1 {
            // SAFETY: the caller vouches for both sides.
            return unsafe { api::cuMemcpyAsync(target, source, bytes, self.enter()?) }
                .check("cuMemcpyAsync");
        }
        let kind = |side: Side<'_>| match side.base {
            Base::Host(_) => CUmemorytype::Host,
            Base::Device(_) => CUmemorytype::Unified,
        };
        // The driver reads the address that goes with the kind.
        let copy = CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: kind(from),
            srcHost: ptr::with_exposed_provenance(source as usize),
            srcDevice: source,
            srcArray: ptr::null_mut(),
            reserved0: ptr::null_mut(),
            srcPitch: from.pitches[0],
            srcHeight: from.pitches[1] / from.pitches[0],
            dstXInBytes: 0,
            dstY: 0,
            dstZ: 0,
            dstLOD: 0,
            dstMemoryType: kind(to),
            dstHost: ptr::with_exposed_provenance_mut(target as usize),
            dstDevice: target,
            dstArray: ptr::null_mut(),
            reserved1: ptr::null_mut(),
            dstPitch: to.pitches[0],
            dstHeight: to.pitches[1] / to.pitches[0],
            WidthInBytes: bytes,
            Height: rows,
            Depth: planes,
        };
        // SAFETY: the caller vouches for both sides.
        unsafe { api::cuMemcpy3DAsync_v2(&copy, self.enter()?) }.check("cuMemcpy3DAsync")
    }

    fn fence(&mut self) -> Result<Arc<dyn Fence>> {
        // SAFETY: the stream is alive, and `enter` makes its context current.
        let event = unsafe { Event::record(&self.context, self.enter()?, self.is_timed) };
        Ok(Arc::new(event.inspect_err(|_| _ = self.finish())?))
    }

    fn wait_for(&mut self, fence: &dyn Fence) -> Result<()> {
        // SAFETY: the stream and the event are alive.
        unsafe { api::cuStreamWaitEvent(self.enter()?, Event::raw_of(fence)?, 0) }
            .check("cuStreamWaitEvent")
    }

    fn native(&mut self) -> Option<NativeQueue> {
        Some(NativeQueue::Cuda {
            stream: self.enter().ok()?,
        })
    }

    fn finish(&mut self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { api::cuStreamSynchronize(self.enter()?) }.check("cuStreamSynchronize")
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // Another crate's object needs the context too.
        if self.context.enter().is_ok() && matches!(self.owner, Owner::We) {
            // SAFETY: the stream is ours. The driver lets queued work finish.
            unsafe { api::cuStreamDestroy_v2(self.raw) }.ignore();
        }
    }
}
