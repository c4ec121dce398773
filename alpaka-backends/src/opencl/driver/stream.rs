//! Command queues.

use super::api::{Handle, check, query_value};
use super::context::Context;
use super::copy;
use super::events::{Batch, Command};
use super::ffi::{self, cl_command_queue, cl_event, cl_int, cl_kernel};
use super::memory::Buffer;
use super::quirks::Quirk;
use alpaka_ir::backend::{Fence, Memory, Side, Stream};
use alpaka_ir::handles::NativeQueue;
use alpaka_ir::{Error, Result};
use std::any::Any;
use std::ptr;
use std::sync::Arc;

/// The widest pattern that a fill takes. Runtimes fill a pattern at a time.
const PATTERN_BYTES: usize = 128;

pub struct Queue {
    /// Those since the last fence.
    commands: Vec<Command>,
    /// Whether a launch without an event has followed them.
    ends_without_event: bool,
    /// Whether our last command will not do as a fence: it must tell the time, or others queue here too.
    needs_markers: bool,
    handle: Handle,
    pub context: Arc<Context>,
}

impl Queue {
    pub fn new(context: Arc<Context>, timed: bool) -> Result<Self> {
        let properties = if timed {
            ffi::CL_QUEUE_PROFILING_ENABLE
        } else {
            0
        };
        // SAFETY: the device is the context's, and the result is a queue.
        let handle = unsafe {
            Handle::create(
                "clCreateCommandQueue",
                ffi::clReleaseCommandQueue,
                |status| {
                    ffi::clCreateCommandQueue(
                        context.raw(),
                        context.device.raw(),
                        properties,
                        status,
                    )
                },
            )
        }?;
        Ok(Self {
            commands: Vec::new(),
            ends_without_event: false,
            needs_markers: timed,
            handle,
            context,
        })
    }

    /// # Safety
    ///
    /// `raw` is a command queue.
    pub unsafe fn adopt(context: Arc<Context>, raw: cl_command_queue, timed: bool) -> Result<Self> {
        // SAFETY: the caller's promise.
        let handle = unsafe {
            Handle::retain(
                "clRetainCommandQueue",
                ffi::clRetainCommandQueue,
                ffi::clReleaseCommandQueue,
                raw,
            )
        }?;
        let value = |what: ffi::cl_command_queue_info| {
            query_value::<usize>("clGetCommandQueueInfo", |room, value, size| {
                // SAFETY: the queue is alive, and `query_value` gives the room that it states.
                unsafe { ffi::clGetCommandQueueInfo(raw, what, room, value, size) }
            })
        };
        context.check_owns(value(ffi::CL_QUEUE_CONTEXT)?)?;
        let properties = value(ffi::CL_QUEUE_PROPERTIES)? as u64;
        let objection = if value(ffi::CL_QUEUE_DEVICE)? != context.device.raw().addr() {
            "is of another device"
        } else if properties & ffi::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            "must run in order"
        } else if timed && properties & ffi::CL_QUEUE_PROFILING_ENABLE == 0 {
            "needs CL_QUEUE_PROFILING_ENABLE to be timed"
        } else {
            return Ok(Self {
                commands: Vec::new(),
                ends_without_event: false,
                needs_markers: true,
                handle,
                context,
            });
        };
        Err(Error::Invalid(format!("the native queue {objection}")))
    }

    pub fn of(stream: &mut dyn Stream) -> Result<&mut Self> {
        (stream as &mut dyn Any)
            .downcast_mut()
            .ok_or_else(crate::messages::foreign_object)
    }

    pub fn raw(&self) -> cl_command_queue {
        self.handle.raw()
    }

    /// Queues a command, starts it, and keeps its event.
    ///
    /// # Safety
    ///
    /// `command` is a `clEnqueue…` call on the queue and with the event that it is given.
    pub unsafe fn enqueue(
        &mut self,
        call: &'static str,
        command: impl FnOnce(cl_command_queue, *mut cl_event) -> cl_int,
    ) -> Result<()> {
        let queue = self.raw();
        // SAFETY: a command that is accepted gives a new event.
        let event = unsafe {
            Handle::create(call, ffi::clReleaseEvent, |status| {
                let mut event = ptr::null_mut();
                *status = command(queue, &mut event);
                event
            })
        }?;
        self.commands.push(Command { call, event });
        self.ends_without_event = false;
        // SAFETY: the queue is alive.
        check("clFlush", unsafe { ffi::clFlush(queue) })
    }

    /// Another reference to the last command since the last fence.
    pub fn latest_command(&self) -> Option<Result<Command>> {
        self.commands.last().map(Command::retained)
    }

    /// Makes later commands wait for one of any queue of this context.
    pub fn wait_for_command(&mut self, awaited: &Command) -> Result<()> {
        // SAFETY: the list is one live event of this context.
        unsafe {
            self.enqueue("clEnqueueBarrierWithWaitList", |queue, event| {
                ffi::clEnqueueBarrierWithWaitList(queue, 1, &awaited.event.raw(), event)
            })
        }
    }

    /// Makes the runtime find room for a new buffer now, by using it. Migrating it would do too, but
    /// that crashes NVIDIA's runtime.
    pub fn place(&mut self, buffer: &Buffer) -> Result<()> {
        // SAFETY: the buffer has a byte, which nothing else uses yet.
        unsafe { self.fill(buffer, 0, 1, 0) }.and(self.finish())
    }

    /// # Safety
    ///
    /// As for [`Module::launch`](alpaka_ir::backend::Module::launch), with the kernel's arguments
    /// set and no other thread setting them.
    pub unsafe fn launch(
        &mut self,
        kernel: cl_kernel,
        grid: [u32; 3],
        block: [u32; 3],
    ) -> Result<()> {
        let local = block.map(|threads| threads as usize);
        let global = [0, 1, 2].map(|axis| grid[axis] as usize * local[axis]);
        let most = self.context.amd.threads_along_axis;
        if global.iter().any(|&threads| threads > most) {
            return Err(Error::Invalid(format!(
                "a grid of {global:?} threads is too large; the limit is {most} along each axis"
            )));
        }
        let (global, local, no_offset) = (global.as_ptr(), local.as_ptr(), ptr::null());
        // SAFETY: both sizes have three axes, and the caller vouches for the kernel.
        let launch = |queue: cl_command_queue, event: *mut cl_event| unsafe {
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
        };
        const CALL: &str = "clEnqueueNDRangeKernel";
        if self.context.quirks.has(Quirk::HasSlowEvents) {
            check(CALL, launch(self.raw(), ptr::null_mut()))?;
            self.ends_without_event = true;
            return Ok(());
        }
        // SAFETY: it is such a call.
        unsafe { self.enqueue(CALL, launch) }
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
        let (buffer, pattern) = (Buffer::of(memory)?, [value; PATTERN_BYTES]);
        let head = bytes.min(offset.next_multiple_of(PATTERN_BYTES) - offset);
        let tail = (bytes - head) % PATTERN_BYTES;
        for (start, len, width) in [
            (offset, head, 1),
            (offset + head, bytes - head - tail, PATTERN_BYTES),
            (offset + bytes - tail, tail, 1),
        ] {
            if len > 0 {
                let window = buffer.window(&self.context, start)?;
                // SAFETY: the runtime copies `width` bytes of the pattern, and the caller vouches for the memory.
                unsafe {
                    self.enqueue("clEnqueueFillBuffer", |queue, event| {
                        ffi::clEnqueueFillBuffer(
                            queue,
                            window.buffer,
                            pattern.as_ptr().cast(),
                            width,
                            window.offset,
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

    unsafe fn copy(&mut self, from: Side<'_>, to: Side<'_>, extent: [usize; 3]) -> Result<()> {
        if let Some(source) = copy::host_addresses(from, extent) {
            self.context.downloads.wait_for_those_into(&source);
        }
        // SAFETY: the caller's promise.
        unsafe { copy::enqueue(self, from, to, extent) }?;
        if let Some(target) = copy::host_addresses(to, extent)
            && let Some(command) = self.latest_command()
        {
            self.context.downloads.add(target, command?);
        }
        Ok(())
    }

    fn fence(&mut self) -> Result<Arc<dyn Fence>> {
        if self.needs_markers || self.ends_without_event || self.commands.is_empty() {
            // SAFETY: the list is empty.
            let marked = unsafe {
                self.enqueue("clEnqueueMarkerWithWaitList", |queue, event| {
                    ffi::clEnqueueMarkerWithWaitList(queue, 0, ptr::null(), event)
                })
            };
            // SAFETY: the queue is alive.
            marked.inspect_err(|_| _ = unsafe { ffi::clFinish(self.raw()) })?;
        }
        let mut earlier = std::mem::take(&mut self.commands);
        let last = earlier.pop().expect("there is a command or a marker");
        Ok(Arc::new(Batch { earlier, last }))
    }

    fn wait_for(&mut self, fence: &dyn Fence) -> Result<()> {
        self.wait_for_command(Batch::last_of(fence)?)
    }

    fn native(&mut self) -> Option<NativeQueue> {
        self.needs_markers = true;
        Some(NativeQueue::OpenCl { queue: self.raw() })
    }
}
