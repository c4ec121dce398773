//! Memory.

use super::api::{Handle, check, query_value};
use super::context::Context;
use super::ffi::{self, cl_mem, cl_mem_flags};
use super::quirks::Quirk;
use super::stream::Queue;
use crate::messages::{foreign_object, not_loaded};
use alpaka_ir::backend::{ALIGNMENT, HostSpan, Memory, Stream};
use alpaka_ir::handles::NativeMemory;
use alpaka_ir::{ApiKind, Error, Result};
use bytemuck::Pod;
use std::any::Any;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};

pub struct Buffer {
    handle: Handle,
    /// Freed after the handle.
    shared: Option<SharedMemory>,
    alignment: usize,
}

/// Fine-grained shared virtual memory, which the host uses with no mapping.
struct SharedMemory {
    start: HostSpan,
    context: Arc<Context>,
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        if let Some(free) = ffi::clSVMFree() {
            // SAFETY: it is ours, and outlives the work that uses it.
            unsafe { free(self.context.raw(), self.start.0.cast()) }
        }
    }
}

impl Memory for Buffer {
    fn host_address(&self) -> Option<*mut u8> {
        self.shared.as_ref().map(|shared| shared.start.0)
    }

    fn alignment(&self) -> usize {
        self.alignment
    }

    fn native(&self, offset: usize) -> Option<NativeMemory> {
        Some(NativeMemory::OpenCl {
            buffer: self.raw(),
            offset,
        })
    }
}

impl Buffer {
    pub fn new(context: &Context, flags: cl_mem_flags, bytes: usize) -> Result<Self> {
        // SAFETY: no host memory is lent.
        unsafe { Self::over(context, flags, bytes, ptr::null_mut()) }
    }

    /// One that holds a copy of the bytes, which are not none.
    pub fn holding(context: &Context, bytes: &[u8]) -> Result<Self> {
        let host = bytes.as_ptr().cast_mut().cast();
        // SAFETY: the runtime only reads the bytes, and before it returns.
        unsafe { Self::over(context, ffi::CL_MEM_COPY_HOST_PTR, bytes.len(), host) }
    }

    /// # Safety
    ///
    /// `host` is what the flags ask for. If it is lent, it outlives the result.
    unsafe fn over(
        context: &Context,
        flags: cl_mem_flags,
        bytes: usize,
        host: *mut c_void,
    ) -> Result<Self> {
        let flags = flags | ffi::CL_MEM_READ_WRITE;
        // SAFETY: the context is alive, the result is a memory object, and the caller's promise.
        let handle = unsafe {
            Handle::create("clCreateBuffer", ffi::clReleaseMemObject, |status| {
                ffi::clCreateBuffer(context.raw(), flags, bytes, host, status)
            })
        }?;
        Ok(Self {
            handle,
            shared: None,
            alignment: ALIGNMENT,
        })
    }

    /// For a device with fine-grained shared virtual memory.
    pub fn shared(context: Arc<Context>, bytes: usize) -> Result<Self> {
        let flags = ffi::CL_MEM_READ_WRITE | ffi::CL_MEM_SVM_FINE_GRAIN_BUFFER;
        let allocate = ffi::clSVMAlloc().ok_or_else(|| not_loaded("clSVMAlloc"))?;
        // SAFETY: the context is alive.
        let start = unsafe { allocate(context.raw(), flags, bytes, ALIGNMENT as u32) };
        if start.is_null() {
            return Err(Error::driver(
                ApiKind::OpenCl,
                "clSVMAlloc",
                "out of memory",
            ));
        }
        let shared = SharedMemory {
            start: HostSpan(start.cast()),
            context,
        };
        // SAFETY: the memory has that size, and the buffer keeps it.
        let Self { handle, .. } =
            unsafe { Self::over(&shared.context, ffi::CL_MEM_USE_HOST_PTR, bytes, start) }?;
        Ok(Self {
            handle,
            shared: Some(shared),
            alignment: ALIGNMENT,
        })
    }

    /// # Safety
    ///
    /// `raw` is a memory object.
    pub unsafe fn adopt(context: &Context, raw: cl_mem, least_bytes: usize) -> Result<Self> {
        // SAFETY: the caller's promise.
        let handle = unsafe {
            Handle::retain(
                "clRetainMemObject",
                ffi::clRetainMemObject,
                ffi::clReleaseMemObject,
                raw,
            )
        }?;
        let buffer = Self {
            handle,
            shared: None,
            // It may lie over any memory of the host.
            alignment: 1,
        };
        context.check_owns(buffer.value(ffi::CL_MEM_CONTEXT)?)?;
        match buffer.bytes()? {
            bytes if bytes < least_bytes => Err(Error::Invalid(format!(
                "a native buffer has {bytes} bytes, and its offset and extents take {least_bytes}"
            ))),
            _ => Ok(buffer),
        }
    }

    /// What follows `offset`, as a buffer of its own. That is the only way to pass it to a foreign kernel.
    pub fn tail(&self, offset: usize) -> Result<Handle> {
        // An adopted buffer may be a sub-buffer, of which there can be no other.
        let parent = match self.value(ffi::CL_MEM_ASSOCIATED_MEMOBJECT)? {
            0 => self.raw(),
            address => ptr::with_exposed_provenance_mut(address),
        };
        let region = [
            self.value::<usize>(ffi::CL_MEM_OFFSET)? + offset,
            self.bytes()? - offset,
        ];
        // SAFETY: a region is an origin and a size, and the result is a memory object.
        unsafe {
            Handle::create("clCreateSubBuffer", ffi::clReleaseMemObject, |status| {
                ffi::clCreateSubBuffer(
                    parent,
                    0,
                    ffi::CL_BUFFER_CREATE_TYPE_REGION,
                    region.as_ptr().cast(),
                    status,
                )
            })
        }
    }

    /// The byte at `offset`, for a fill or for the origin of a box.
    pub fn window(&self, context: &Context, offset: usize) -> Result<Window> {
        // A multiple of any alignment that a sub-buffer needs.
        const STEP: usize = 1 << 30;
        if !needs_window(context, offset) {
            return Ok(Window {
                buffer: self.raw(),
                offset,
                _part: None,
            });
        }
        let part = self.tail(offset - offset % STEP)?;
        Ok(Window {
            buffer: part.raw(),
            offset: offset % STEP,
            _part: Some(part),
        })
    }

    pub fn of(memory: &dyn Memory) -> Result<&Self> {
        (memory as &dyn Any)
            .downcast_ref()
            .ok_or_else(foreign_object)
    }

    pub fn bytes(&self) -> Result<usize> {
        self.value(ffi::CL_MEM_SIZE)
    }

    pub fn raw(&self) -> cl_mem {
        self.handle.raw()
    }

    fn value<T: Pod>(&self, what: ffi::cl_mem_info) -> Result<T> {
        query_value("clGetMemObjectInfo", |room, value, size| {
            // SAFETY: the buffer is alive, and `query_value` gives the room that it states.
            unsafe { ffi::clGetMemObjectInfo(self.raw(), what, room, value, size) }
        })
    }
}

/// Whether the runtime may get this offset wrong.
pub fn needs_window(context: &Context, offset: usize) -> bool {
    offset > i32::MAX as usize && context.quirks.has(Quirk::TruncatesTo32Bits)
}

/// A place in a buffer, with an offset that the runtime gets right.
pub struct Window {
    pub buffer: cl_mem,
    pub offset: usize,
    /// Once it is released, it lives on for the commands that use it.
    _part: Option<Handle>,
}

/// Host memory that a discrete device copies at full speed: a buffer that stays mapped, and that no
/// command ever names.
pub struct Pinned {
    mapping: HostSpan,
    buffer: Buffer,
    queue: Arc<Mutex<Queue>>,
}

impl Pinned {
    /// Oclgrind's mappings are not aligned as its buffers are. They then get room for padding.
    pub fn new(context: &Context, queue: Arc<Mutex<Queue>>, bytes: usize) -> Result<Self> {
        let exact = Self::map(context, queue.clone(), bytes)?;
        if exact.mapping.0.addr().is_multiple_of(ALIGNMENT) {
            return Ok(exact);
        }
        drop(exact);
        Self::map(context, queue, bytes + ALIGNMENT - 1)
    }

    fn map(context: &Context, queue: Arc<Mutex<Queue>>, bytes: usize) -> Result<Self> {
        let buffer = Buffer::new(context, ffi::CL_MEM_ALLOC_HOST_PTR, bytes)?;
        let (flags, mut status) = (ffi::CL_MAP_READ | ffi::CL_MAP_WRITE, ffi::CL_SUCCESS);
        let raw = queue.lock().unwrap_or_else(PoisonError::into_inner).raw();
        // SAFETY: the queue is alive, the range is the buffer's, and the call blocks.
        let start = unsafe {
            ffi::clEnqueueMapBuffer(
                raw,
                buffer.raw(),
                ffi::CL_TRUE,
                flags,
                0,
                bytes,
                0,
                ptr::null(),
                ptr::null_mut(),
                &mut status,
            )
        };
        check("clEnqueueMapBuffer", status)?;
        Ok(Self {
            mapping: HostSpan(start.cast()),
            buffer,
            queue,
        })
    }
}

impl Memory for Pinned {
    fn host_address(&self) -> Option<*mut u8> {
        Some(
            self.mapping
                .0
                .map_addr(|start| start.next_multiple_of(ALIGNMENT)),
        )
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        let mut queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: this undoes our own mapping, which nothing uses any more.
        let unmapped = unsafe {
            queue.enqueue("clEnqueueUnmapMemObject", |queue, event| {
                ffi::clEnqueueUnmapMemObject(
                    queue,
                    self.buffer.raw(),
                    self.mapping.0.cast(),
                    0,
                    ptr::null(),
                    event,
                )
            })
        };
        // `Drop` cannot report, and releasing the buffer frees it in any case.
        _ = unmapped.and_then(|()| queue.finish());
    }
}
