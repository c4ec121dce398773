//! Command queues.

use super::api::{Handle, check};
use super::context::Context;
use super::events::Events;
use super::memory::Buffer;
use alpaka_core::Result;
use alpaka_core::backend::{Memory, Stream};
use ocl::ffi::{self, cl_command_queue, cl_event, cl_int, cl_kernel};
use std::ptr;

/// The widest pattern that a fill takes. Runtimes fill a pattern at a time.
static ZEROS: [u8; 128] = [0; 128];

pub struct Queue {
    events: Events,
    handle: Handle,
}

impl Queue {
    pub fn new(context: &Context) -> Result<Self> {
        // SAFETY: the device is the context's, and the result is a queue.
        let handle = unsafe {
            Handle::create(
                "clCreateCommandQueue",
                ffi::clReleaseCommandQueue,
                |status| ffi::clCreateCommandQueue(context.raw(), context.device.raw(), 0, status),
            )
        }?;
        Ok(Self {
            events: Events::default(),
            handle,
        })
    }

    /// Queues a command, starts it, and keeps its event.
    ///
    /// # Safety
    ///
    /// `command` is a `clEnqueue…` call on the queue and with the event that it is given.
    unsafe fn enqueue(
        &mut self,
        call: &'static str,
        command: impl FnOnce(cl_command_queue, *mut cl_event) -> cl_int,
    ) -> Result<()> {
        let queue = self.handle.raw();
        // SAFETY: a command that is accepted gives a new event.
        let event = unsafe {
            Handle::create(call, ffi::clReleaseEvent, |status| {
                let mut event = ptr::null_mut();
                *status = command(queue, &mut event);
                event
            })
        }?;
        self.events.push(call, event);
        // SAFETY: the queue is alive.
        check("clFlush", unsafe { ffi::clFlush(queue) })
    }

    /// After this, the next command is queued without waiting for earlier ones.
    pub fn make_room(&mut self) {
        self.events.make_room();
    }

    /// Makes the runtime find room for a new buffer now. Most would wait for its first use.
    pub fn place(&mut self, buffer: &Buffer) -> Result<()> {
        let flags = ffi::CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
        // SAFETY: the list is one live buffer.
        unsafe {
            self.enqueue("clEnqueueMigrateMemObjects", |queue, event| {
                ffi::clEnqueueMigrateMemObjects(
                    queue,
                    1,
                    &buffer.raw(),
                    flags,
                    0,
                    ptr::null(),
                    event,
                )
            })
        }?;
        self.finish()
    }

    /// # Safety
    ///
    /// As for [`Module::launch`](alpaka_core::backend::Module::launch), with the kernel's arguments
    /// set and no other thread setting them.
    pub unsafe fn launch(
        &mut self,
        kernel: cl_kernel,
        grid: [u32; 3],
        threads: usize,
    ) -> Result<()> {
        let [x, y, z] = grid.map(|blocks| blocks as usize);
        let (global, local) = ([x * threads, y, z], [threads, 1, 1]);
        let (global, local, no_offset) = (global.as_ptr(), local.as_ptr(), ptr::null());
        // SAFETY: both sizes have three axes, and the caller vouches for the kernel.
        unsafe {
            self.enqueue("clEnqueueNDRangeKernel", |queue, event| {
                ffi::clEnqueueNDRangeKernel(
                    queue,
                    kernel,
                    3,
                    no_offset,
                    global,
                    local,
                    0,
                    ptr::null(),
                    event,
                )
            })
        }
    }
}

impl Stream for Queue {
    unsafe fn zero(&mut self, memory: &dyn Memory, bytes: usize) -> Result<()> {
        let (buffer, zeros) = (Buffer::of(memory)?.raw(), ZEROS.as_ptr().cast());
        let bulk = bytes - bytes % ZEROS.len();
        for (start, len, width) in [(0, bulk, ZEROS.len()), (bulk, bytes - bulk, 1)] {
            if len > 0 {
                // SAFETY: the pattern has `width` bytes, and the caller vouches for the memory.
                unsafe {
                    self.enqueue("clEnqueueFillBuffer", |queue, event| {
                        ffi::clEnqueueFillBuffer(
                            queue,
                            buffer,
                            zeros,
                            width,
                            start,
                            len,
                            0,
                            ptr::null(),
                            event,
                        )
                    })
                }?;
            }
        }
        Ok(())
    }

    unsafe fn upload(&mut self, memory: &dyn Memory, from: *const u8, bytes: usize) -> Result<()> {
        let (buffer, from, blocking) = (Buffer::of(memory)?.raw(), from.cast(), ffi::CL_TRUE);
        // SAFETY: the caller vouches for both sides until we return, and the copy blocks.
        unsafe {
            self.enqueue("clEnqueueWriteBuffer", |queue, event| {
                ffi::clEnqueueWriteBuffer(
                    queue,
                    buffer,
                    blocking,
                    0,
                    bytes,
                    from,
                    0,
                    ptr::null(),
                    event,
                )
            })
        }
    }

    unsafe fn download(&mut self, memory: &dyn Memory, to: *mut u8, bytes: usize) -> Result<()> {
        let (buffer, to, blocking) = (Buffer::of(memory)?.raw(), to.cast(), ffi::CL_TRUE);
        // SAFETY: the caller vouches for both sides until we return, and the copy blocks.
        let read = unsafe {
            self.enqueue("clEnqueueReadBuffer", |queue, event| {
                ffi::clEnqueueReadBuffer(
                    queue,
                    buffer,
                    blocking,
                    0,
                    bytes,
                    to,
                    0,
                    ptr::null(),
                    event,
                )
            })
        };
        // After a failed command, these are not the bytes that the caller is waiting for.
        self.events.wait().and(read)
    }

    fn finish(&mut self) -> Result<()> {
        // SAFETY: the queue is alive.
        let finished = check("clFinish", unsafe { ffi::clFinish(self.handle.raw()) });
        let outcome = self.events.wait();
        self.events.clear();
        outcome.and(finished)
    }
}
