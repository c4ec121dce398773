//! Building programs, and passing arguments.

use super::api::{Handle, check, query_list, query_value, status_name};
use super::context::Context;
use super::memory::Buffer;
use super::nvidia;
use super::stream::Queue;
use crate::messages::{foreign_object, text_of};
use crate::symbol;
use alpaka_core::backend::{Argument, Module, Stream};
use alpaka_core::ir::Program;
use alpaka_core::{ApiKind, Error, Result};
use ocl::ffi::{self, cl_uint};
use std::any::Any;
use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::{Mutex, PoisonError};

pub struct Kernel {
    /// Arguments are state of the kernel object, so setting them and queueing take one lock.
    /// The object keeps its program alive.
    handle: Mutex<Handle>,
    threads: usize,
    has_dynamic_region: bool,
}

impl Kernel {
    pub fn build(
        context: &Context,
        program: &Program,
        loaded: Handle,
        options: &CStr,
    ) -> Result<Self> {
        let (name, threads) = (&program.function().name, program.threads() as usize);
        let symbol = CString::new(symbol::entry_point(name))
            .map_err(|_| Error::Internal("a NUL in a kernel's symbol".into()))?;
        let built = build_program(context, loaded, options)?;
        // SAFETY: the program is built, the name is a C string, and the result is a kernel.
        let handle = unsafe {
            Handle::create("clCreateKernel", ffi::clReleaseKernel, |status| {
                ffi::clCreateKernel(built.raw(), symbol.as_ptr(), status)
            })
        }?;

        let (device, what) = (context.device.raw(), ffi::CL_KERNEL_WORK_GROUP_SIZE);
        let most: usize = query_value("clGetKernelWorkGroupInfo", |room, value, size| {
            // SAFETY: the kernel is the device's, and `query_value` gives the room that it states.
            unsafe { ffi::clGetKernelWorkGroupInfo(handle.raw(), device, what, room, value, size) }
        })?;
        if threads > most && !nvidia::understates_block_size(context.device)? {
            let reason = format!(
                "the device runs it with at most {most} threads a block, not {threads}; \
                 use smaller blocks"
            );
            return Err(Error::unsupported(name, reason));
        }
        Ok(Self {
            handle: Mutex::new(handle),
            threads,
            has_dynamic_region: program
                .function()
                .regions
                .iter()
                .any(|region| region.is_dynamic),
        })
    }
}

fn build_program(context: &Context, program: Handle, options: &CStr) -> Result<Handle> {
    let (raw, device) = (program.raw(), context.device.raw());
    // SAFETY: the list is the context's one device, and the options are a C string.
    let status =
        unsafe { ffi::clBuildProgram(raw, 1, &device, options.as_ptr(), None, ptr::null_mut()) };
    if status == ffi::CL_SUCCESS {
        return Ok(program);
    }
    let log = query_list("clGetProgramBuildInfo", |room, value, size| {
        // SAFETY: the program is alive, and `query_list` gives the room that it states.
        unsafe {
            ffi::clGetProgramBuildInfo(raw, device, ffi::CL_PROGRAM_BUILD_LOG, room, value, size)
        }
    });
    let reason = format!(
        "{}\n{}",
        status_name(status),
        text_of(&log.unwrap_or_default())
    );
    Err(Error::driver(
        ApiKind::OpenCl,
        "clBuildProgram",
        reason.trim_end(),
    ))
}

/// # Safety
///
/// No other thread uses the kernel, and the argument is of its parameter's kind.
unsafe fn set_argument(kernel: &Handle, index: cl_uint, argument: Argument<'_>) -> Result<()> {
    let (bits, buffer);
    let (size, value) = match argument {
        Argument::Scalar(scalar) => {
            bits = scalar.bits().to_le();
            (scalar.ty().size(), (&raw const bits).cast())
        }
        Argument::Memory(memory) => {
            buffer = Buffer::of(memory)?.raw();
            (size_of_val(&buffer), (&raw const buffer).cast())
        }
    };
    // SAFETY: `value` holds `size` bytes, which the runtime copies.
    check("clSetKernelArg", unsafe {
        ffi::clSetKernelArg(kernel.raw(), index, size, value)
    })
}

impl Module for Kernel {
    unsafe fn launch(
        &self,
        stream: &mut dyn Stream,
        grid: [u32; 3],
        dynamic_shared: usize,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let queue = (stream as &mut dyn Any).downcast_mut::<Queue>();
        let queue = queue.ok_or_else(foreign_object)?;
        // Waiting with the lock held would hold up other queues' launches.
        queue.make_room();
        let kernel = self.handle.lock().unwrap_or_else(PoisonError::into_inner);
        for (index, &argument) in (0..).zip(arguments) {
            // SAFETY: we hold the lock, and the caller vouches for the arguments.
            unsafe { set_argument(&kernel, index, argument) }?;
        }
        if self.has_dynamic_region {
            // OpenCL refuses a size of zero.
            let (index, bytes) = (arguments.len() as cl_uint, dynamic_shared.max(1));
            // SAFETY: we hold the lock, and the last parameter is local memory, which takes no value.
            check("clSetKernelArg", unsafe {
                ffi::clSetKernelArg(kernel.raw(), index, bytes, ptr::null())
            })?;
        }
        // SAFETY: we hold the lock, and the caller vouches for what the kernel does.
        unsafe { queue.launch(kernel.raw(), grid, self.threads) }
    }
}
