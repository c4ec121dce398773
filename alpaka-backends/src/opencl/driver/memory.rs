//! Device memory.

use super::api::Handle;
use super::context::Context;
use crate::messages::foreign_object;
use alpaka_core::Result;
use alpaka_core::backend::Memory;
use ocl::ffi::{self, cl_mem};
use std::any::Any;
use std::ptr;

pub struct Buffer(Handle);

impl Memory for Buffer {}

impl Buffer {
    pub fn new(context: &Context, bytes: usize) -> Result<Self> {
        // SAFETY: the context is alive, no host memory is lent, and the result is a memory object.
        let handle = unsafe {
            Handle::create("clCreateBuffer", ffi::clReleaseMemObject, |status| {
                ffi::clCreateBuffer(
                    context.raw(),
                    ffi::CL_MEM_READ_WRITE,
                    bytes,
                    ptr::null_mut(),
                    status,
                )
            })
        }?;
        Ok(Self(handle))
    }

    pub fn of(memory: &dyn Memory) -> Result<&Self> {
        (memory as &dyn Any)
            .downcast_ref()
            .ok_or_else(foreign_object)
    }

    pub fn raw(&self) -> cl_mem {
        self.0.raw()
    }
}
