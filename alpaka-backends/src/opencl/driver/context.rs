//! A context with one device.

use super::api::Handle;
use super::discovery::DeviceId;
use alpaka_core::Result;
use ocl::ffi::{self, cl_context, cl_context_properties};
use std::ptr;

/// What is made in it keeps it alive, by OpenCL's own counts.
pub struct Context {
    handle: Handle,
    pub device: DeviceId,
}

impl Context {
    pub fn new(device: DeviceId) -> Result<Self> {
        let properties = [
            ffi::CL_CONTEXT_PLATFORM as cl_context_properties,
            device.platform() as cl_context_properties,
            0,
        ];
        // SAFETY: the properties end in 0, there is one device, and the result is a context.
        let handle = unsafe {
            Handle::create("clCreateContext", ffi::clReleaseContext, |status| {
                ffi::clCreateContext(
                    properties.as_ptr(),
                    1,
                    &device.raw(),
                    None,
                    ptr::null_mut(),
                    status,
                )
            })
        }?;
        Ok(Self { handle, device })
    }

    pub fn raw(&self) -> cl_context {
        self.handle.raw()
    }
}
