//! Loading PTX.

use super::api::{self, Status};
use super::context::Context;
use super::stream::Queue;
use crate::cuda::ptx::arena::Arena;
use crate::symbol;
use alpaka_core::backend::{Argument, Module, Stream};
use alpaka_core::ir::Program;
use alpaka_core::{ApiKind, Error, Result};
use cust::sys::{CUfunction, CUfunction_attribute, CUjit_option, CUmodule};
use std::any::Any;
use std::ffi::CString;
use std::ptr;
use std::sync::Arc;

const LOG_BYTES: usize = 8192;

pub struct Kernel {
    module: CUmodule,
    function: CUfunction,
    threads: u32,
    arena: Option<Arena>,
    context: Arc<Context>,
}

// SAFETY: the handles belong to no thread, and a launch does not change them.
unsafe impl Send for Kernel {}
// SAFETY: as above.
unsafe impl Sync for Kernel {}

impl Kernel {
    pub fn load(
        context: Arc<Context>,
        program: &Program,
        ptx: &str,
        shared_limit: usize,
    ) -> Result<Self> {
        let name = c_string(&symbol::entry_point(&program.function().name))?;
        context.enter()?;
        let mut kernel = Self {
            module: load_module(ptx)?,
            function: ptr::null_mut(),
            threads: program.threads(),
            arena: Arena::of(program.function()),
            context,
        };
        // SAFETY: the module is loaded, the name is a C string, and the result is writable.
        unsafe { api::cuModuleGetFunction(&mut kernel.function, kernel.module, name.as_ptr()) }
            .check("cuModuleGetFunction")?;
        if kernel.arena.is_some() {
            // Allowed once and in full, as launches of different sizes may race. Each one takes only
            // what it asks for.
            let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function is loaded.
            unsafe { api::cuFuncSetAttribute(kernel.function, attribute, shared_limit as i32) }
                .check("cuFuncSetAttribute")?;
        }
        Ok(kernel)
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Internal("a NUL in emitted PTX".into()))
}

fn load_module(ptx: &str) -> Result<CUmodule> {
    let image = c_string(ptx)?;
    let mut log = [0_u8; LOG_BYTES];
    let mut options = [
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
    ];
    let mut values = [
        log.as_mut_ptr().cast(),
        ptr::without_provenance_mut(LOG_BYTES),
    ];
    let mut module = ptr::null_mut();
    // SAFETY: the image is a C string, each option has its value, and the log is as long as stated.
    let status = unsafe {
        api::cuModuleLoadDataEx(
            &mut module,
            image.as_ptr().cast(),
            options.len() as u32,
            options.as_mut_ptr(),
            values.as_mut_ptr(),
        )
    };
    if status == Status::SUCCESS {
        return Ok(module);
    }
    let reason = format!("{status}\n{}", crate::messages::text_of(&log));
    Err(Error::driver(
        ApiKind::Cuda,
        "cuModuleLoadDataEx",
        reason.trim_end(),
    ))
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
        let queue = queue.ok_or_else(crate::messages::foreign_object)?;
        let shared_bytes = self.arena.as_ref().map_or(0, |arena| {
            arena.fixed_bytes + if arena.is_dynamic { dynamic_shared } else { 0 }
        });
        // SAFETY: the function is loaded, and the caller vouches for the rest.
        unsafe {
            queue.launch(
                self.function,
                grid,
                self.threads,
                shared_bytes as u32,
                arguments,
            )
        }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        if self.context.enter().is_ok() {
            // SAFETY: the module is ours, and outlives its launches.
            unsafe { api::cuModuleUnload(self.module) }.ignore();
        }
    }
}
