//! The types of `ocl` as ours, for our kernels in a program that is written with that crate.
//! [`to_ocl`] is the other way.
//!
//! Each result has a reference of its own to OpenCL's object, and so may outlive the argument.

#![allow(unsafe_code, reason = "it vouches for the handles in ocl's types")]

use super::to_ocl::{self, failed, tail};
use super::{ForeignModule, NativeDevice, NativeMemory, NativeQueue};
use crate::{Buffer, Device, Element, Error, OpenCl, Queue, QueueOptions, Result};
use alpaka_core::backend::{ForeignArgument, ForeignEntry, ForeignLibrary, Stream};
use ocl::OclPrm;
use ocl::core::{
    self, ArgVal, DeviceInfo, DeviceInfoResult, KernelInfo, KernelInfoResult, ProgramInfo,
    ProgramInfoResult,
};
use std::ffi::CStr;
use std::sync::{Mutex, PoisonError};

/// A device that works in this context, and so takes its queues, buffers and programs.
///
/// Each call makes a new device, with its own kernels and pool. No list of devices has it.
pub fn device(context: &ocl::Context, device: ocl::Device) -> Result<Device<OpenCl>> {
    let platform = device
        .info(DeviceInfo::Platform)
        .map_err(failed("clGetDeviceInfo"))?;
    let (DeviceInfoResult::Platform(platform), true) =
        (platform, context.devices().contains(&device))
    else {
        return Err(Error::Invalid(
            "this context of ocl does not have the device".into(),
        ));
    };
    let native = NativeDevice::OpenCl {
        platform: platform.as_ptr(),
        device: device.as_raw(),
        context: context.as_ptr(),
    };
    // SAFETY: ocl's handles are valid, and the context has the device.
    unsafe { OpenCl::device_from_native(native) }
}

/// A queue on the same command queue, which must be of this device and its context, and run in order.
pub fn queue<A>(device: &Device<A>, queue: &ocl::Queue, options: QueueOptions) -> Result<Queue<A>> {
    let queue = queue.as_ptr();
    // SAFETY: it is valid, and the back end takes a reference of its own.
    unsafe { device.queue_from_native(NativeQueue::OpenCl { queue }, options) }
}

/// A buffer on the same memory, which must be of the device's context. Nothing is copied.
///
/// This waits for the buffer's default queue, and dropping the result waits for the work on it.
///
/// # Safety
///
/// While work on the result is queued, ocl does not use the memory, except in that work's order: on the same
/// command queue, after [`Queue::flush`]. Kernels may read the memory, and write it if the result is written.
pub unsafe fn buffer<T: Element + OclPrm, A>(
    device: &Device<A>,
    buffer: &ocl::Buffer<T>,
) -> Result<Buffer<T, 1, A>> {
    if let Some(queue) = buffer.default_queue() {
        queue.finish().map_err(failed("clFinish"))?;
    }
    let memory = NativeMemory::OpenCl {
        buffer: buffer.as_ptr(),
        offset: 0,
    };
    // SAFETY: any bytes are valid numbers, the back end takes a reference of its own, and the caller's promise.
    unsafe { device.buffer_from_native(memory, buffer.len()) }
}

/// A program that was built for the device, in its context.
pub fn program<A>(device: &Device<A>, program: &ocl::Program) -> Result<ForeignModule> {
    let (context, _) = to_ocl::context(device)?;
    let owner = program
        .info(ProgramInfo::Context)
        .map_err(failed("clGetProgramInfo"))?;
    if !matches!(owner, ProgramInfoResult::Context(owner) if owner.as_ptr() == context.as_ptr()) {
        return Err(Error::Invalid(format!(
            "this program of ocl is of another OpenCL context than {}",
            device.id()
        )));
    }
    // SAFETY: it is of the device's context.
    Ok(unsafe { ForeignModule::__adopt(device.to_any(), Box::new(Library(program.clone()))) })
}

struct Library(ocl::Program);

impl ForeignLibrary for Library {
    fn entry(&self, name: &CStr) -> Result<Box<dyn ForeignEntry>> {
        let kernel = core::create_kernel(&self.0, name.to_string_lossy())
            .map_err(failed("clCreateKernel"))?;
        let params = core::get_kernel_info(&kernel, KernelInfo::NumArgs)
            .map_err(failed("clGetKernelInfo"))?;
        let KernelInfoResult::NumArgs(params) = params else {
            return Err(Error::Internal("ocl answered another question".into()));
        };
        Ok(Box::new(Entry {
            kernel: Mutex::new(kernel),
            params: params as usize,
        }))
    }
}

struct Entry {
    /// Locked from the first argument to the launch, since the kernel holds the arguments.
    kernel: Mutex<core::Kernel>,
    params: usize,
}

impl ForeignEntry for Entry {
    unsafe fn launch(
        &self,
        stream: &mut dyn Stream,
        grid: [u32; 3],
        block: [u32; 3],
        arguments: &[ForeignArgument<'_>],
    ) -> Result<()> {
        let not_opencls =
            || Error::Internal("a program of ocl met a handle that is not OpenCL's".into());
        // The kernel would keep the last launch's arguments for those that are missing.
        if arguments.len() != self.params {
            return Err(Error::Invalid(format!(
                "a foreign kernel has {} parameters, and was given {} arguments",
                self.params,
                arguments.len()
            )));
        }
        let kernel = self.kernel.lock().unwrap_or_else(PoisonError::into_inner);
        // Setting an argument does not keep it alive, and queueing the launch does.
        let mut buffers = Vec::new();
        for (index, argument) in (0..).zip(arguments) {
            let value = match *argument {
                // SAFETY: the size is the slice's.
                ForeignArgument::Bytes(bytes) => unsafe {
                    ArgVal::from_raw(bytes.len(), bytes.as_ptr().cast(), false)
                },
                ForeignArgument::Shared(bytes) => ArgVal::local::<u8>(&bytes.max(1)),
                ForeignArgument::Memory(memory, offset) => {
                    let Some(NativeMemory::OpenCl { buffer, offset }) = memory.native(offset)
                    else {
                        return Err(not_opencls());
                    };
                    // SAFETY: it is the memory of one of our buffers.
                    ArgVal::mem(buffers.push_mut(unsafe { tail(buffer, offset) }?))
                }
            };
            core::set_kernel_arg(&kernel, index, value).map_err(failed("clSetKernelArg"))?;
        }
        let Some(NativeQueue::OpenCl { queue }) = stream.native() else {
            return Err(not_opencls());
        };
        let local = block.map(|threads| threads as usize);
        let global = [0, 1, 2].map(|axis| grid[axis] as usize * local[axis]);
        // SAFETY: the queue is alive and gets a reference of its own, and the caller vouches for the kernel.
        unsafe {
            let queue = core::CommandQueue::from_raw_copied_ptr(queue);
            core::enqueue_kernel(
                &queue,
                &kernel,
                3,
                None,
                &global,
                Some(local),
                None::<&core::Event>,
                None::<&mut core::Event>,
            )
            .and_then(|()| core::flush(&queue))
        }
        .map_err(failed("clEnqueueNDRangeKernel"))
    }
}
