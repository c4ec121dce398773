//! A context, and our one device in it.

use super::amd;
use super::api::Handle;
use super::discovery::DeviceId;
use super::downloads::Downloads;
use super::ffi::{self, cl_context, cl_context_properties};
use super::quirks::Quirks;
use alpaka_ir::{Error, Result};
use std::ptr;

/// What is made in it keeps it alive, by OpenCL's own counts.
pub struct Context {
    handle: Handle,
    pub device: DeviceId,
    pub amd: amd::Limits,
    pub quirks: Quirks,
    pub downloads: Downloads,
}

impl Context {
    pub fn new(device: DeviceId) -> Result<Self> {
        let properties = [
            ffi::CL_CONTEXT_PLATFORM,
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
        Ok(Self {
            handle,
            device,
            amd: amd::Limits::of(device)?,
            quirks: Quirks::of(device)?,
            downloads: Downloads::default(),
        })
    }

    /// # Safety
    ///
    /// `raw` is a context that has the device.
    pub unsafe fn adopt(device: DeviceId, raw: cl_context) -> Result<Self> {
        // SAFETY: the caller's promise.
        let handle = unsafe {
            Handle::retain(
                "clRetainContext",
                ffi::clRetainContext,
                ffi::clReleaseContext,
                raw,
            )
        }?;
        Ok(Self {
            handle,
            device,
            amd: amd::Limits::of(device)?,
            quirks: Quirks::of(device)?,
            downloads: Downloads::default(),
        })
    }

    /// Refuses a foreign object whose context is at another address.
    pub fn check_owns(&self, context: usize) -> Result<()> {
        if context == self.raw().addr() {
            return Ok(());
        }
        Err(Error::Invalid("a native object is of another OpenCL context; make it in that of `Device::native`, or take a device on its own from `OpenCl::device_from_native`".into()))
    }

    pub fn raw(&self) -> cl_context {
        self.handle.raw()
    }
}
