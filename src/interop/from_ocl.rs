//! The types of `ocl` as ours, for our kernels in a program that is written with that crate.
//! [`to_ocl`] is the other way.
//!
//! Each result has a reference of its own to OpenCL's object, and so may outlive the argument.

#![allow(unsafe_code, reason = "it vouches for the handles in ocl's types")]

use super::to_ocl::{self, failed};
use super::{ForeignModule, NativeDevice, NativeMemory, NativeQueue};
use crate::{Buffer, Device, Element, Error, OpenCl, Queue, QueueOptions, Result};
use alpaka_backends::opencl::adopt_program;
use ocl::OclPrm;
use ocl::core::{DeviceInfo, DeviceInfoResult, ProgramInfo, ProgramInfoResult};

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
    // SAFETY: it is of the device's context, and the back end takes a reference of its own.
    unsafe {
        let library = adopt_program(program.as_ptr())?;
        Ok(ForeignModule::__adopt(device.to_any(), library))
    }
}
