//! OpenCL C and SPIR-V from other compilers.

use super::api::{Handle, query_value};
use super::context::Context;
use super::ffi::{self, cl_program, cl_uint};
use super::memory::Buffer;
use super::module::{build_program, create_kernel, set_bytes, set_shared};
use super::route::{program_from_il, program_from_source, takes_spirv};
use super::stream::Queue;
use alpaka_ir::backend::{ForeignArgument, ForeignEntry, ForeignLibrary, Stream};
use alpaka_ir::handles::ForeignCode;
use alpaka_ir::{Error, Result};
use std::ffi::{CStr, CString};
use std::sync::{Mutex, PoisonError};

const SPIRV_MAGIC: u32 = 0x0723_0203;

pub struct Library(Handle);

impl Library {
    pub fn build(context: &Context, code: ForeignCode<'_>) -> Result<Self> {
        let refuse = |reason: &str| {
            Err(Error::Invalid(format!(
                "cannot load foreign code: {reason}"
            )))
        };
        let (program, options) = match code {
            ForeignCode::OpenClC { source: "", .. } => return refuse("the source is empty"),
            ForeignCode::OpenClC { source, options } => {
                (program_from_source(context, source)?, options)
            }
            ForeignCode::SpirV(_) if !takes_spirv(&context.device.intermediate_languages()) => {
                return refuse("this OpenCL runtime takes no SPIR-V");
            }
            // Runtimes crash on what is not SPIR-V at all.
            ForeignCode::SpirV(bytes)
                if !bytes.starts_with(&SPIRV_MAGIC.to_le_bytes())
                    || !bytes.len().is_multiple_of(4) =>
            {
                return refuse("these bytes are no little-endian SPIR-V module");
            }
            ForeignCode::SpirV(bytes) => (program_from_il(context, bytes)?, ""),
            _ => return refuse("OpenCL takes OpenCL C or SPIR-V"),
        };
        let Ok(options) = CString::new(options) else {
            return refuse("its options have a NUL");
        };
        build_program(context, program, &options).map(Self)
    }
}

/// A program that someone else has built.
///
/// # Safety
///
/// `raw` is a program of a device that this back end has opened.
pub unsafe fn adopt_program(raw: cl_program) -> Result<Box<dyn ForeignLibrary>> {
    // SAFETY: the caller's promise.
    let program = unsafe {
        Handle::retain(
            "clRetainProgram",
            ffi::clRetainProgram,
            ffi::clReleaseProgram,
            raw,
        )
    }?;
    Ok(Box::new(Library(program)))
}

impl ForeignLibrary for Library {
    fn entry(&self, name: &CStr) -> Result<Box<dyn ForeignEntry>> {
        let kernel = create_kernel(&self.0, name)?;
        let params: cl_uint = query_value("clGetKernelInfo", |room, value, size| {
            // SAFETY: the kernel is alive, and `query_value` gives the room that it states.
            unsafe {
                ffi::clGetKernelInfo(kernel.raw(), ffi::CL_KERNEL_NUM_ARGS, room, value, size)
            }
        })?;
        Ok(Box::new(Entry {
            kernel: Mutex::new(kernel),
            params: params as usize,
        }))
    }
}

struct Entry {
    /// Locked as for our own kernels.
    kernel: Mutex<Handle>,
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
        let mut tails = Vec::new();
        // SAFETY: we hold the lock, and the caller vouches for the arguments and the kernel.
        unsafe {
            for (index, argument) in (0..).zip(arguments) {
                match *argument {
                    ForeignArgument::Bytes(bytes) => set_bytes(&kernel, index, bytes),
                    ForeignArgument::Shared(bytes) => set_shared(&kernel, index, bytes),
                    ForeignArgument::Memory(memory, offset) => {
                        let buffer = Buffer::of(memory)?;
                        let raw = if offset == 0 {
                            buffer.raw()
                        } else {
                            tails.push_mut(buffer.tail(offset)?).raw()
                        };
                        set_bytes(&kernel, index, &raw.expose_provenance().to_ne_bytes())
                    }
                }?;
            }
            Queue::of(stream)?.launch(kernel.raw(), grid, block)
        }
    }
}
