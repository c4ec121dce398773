//! The two forms in which a device can be given a kernel.

use super::api::Handle;
use super::context::Context;
use super::ffi;
use super::orders::Orders;
use crate::messages::not_loaded;
use crate::opencl::c;
use crate::spirv;
use alpaka_ir::backend::{Code, Legalisations};
use alpaka_ir::{Program, Result};
use std::fmt;

#[derive(Clone, Copy)]
pub enum Route {
    SpirV,
    C,
}

impl Route {
    /// From a device's `CL_DEVICE_IL_VERSION` and `CL_DEVICE_OPENCL_C_VERSION`, and its orders.
    pub fn choose(intermediate_languages: &str, c_version: &str, orders: Orders) -> Option<Self> {
        if takes_spirv(intermediate_languages) && orders.are_complete {
            return Some(Self::SpirV);
        }
        let version = c_version.split_whitespace().nth(2)?;
        (!matches!(version, "1.0" | "1.1")).then_some(Self::C)
    }

    pub fn legalisations(self) -> Legalisations {
        match self {
            Self::SpirV => spirv::LEGALISATIONS,
            Self::C => c::LEGALISATIONS,
        }
    }

    pub fn build_options(self) -> &'static str {
        match self {
            Self::SpirV => "",
            // Some runtimes print warnings, and a user can do nothing about those of emitted code.
            Self::C => "-cl-std=CL1.2 -w",
        }
    }

    /// Emits the program, shows it to `emitted`, and gives it to the runtime to be built.
    pub fn load(
        self,
        context: &Context,
        program: &Program,
        emitted: &mut dyn FnMut(Code),
    ) -> Result<Handle> {
        match self {
            Self::SpirV => {
                let words = spirv::emit(program)?;
                let bytes: &[u8] = bytemuck::cast_slice(&words);
                emitted(Code {
                    extension: "spv",
                    bytes: bytes.to_vec(),
                });
                program_from_il(context, bytes)
            }
            Self::C => {
                let text = c::emit(program)?;
                emitted(Code {
                    extension: "cl",
                    bytes: text.clone().into_bytes(),
                });
                program_from_source(context, &text)
            }
        }
    }
}

pub fn takes_spirv(intermediate_languages: &str) -> bool {
    intermediate_languages.contains("SPIR-V")
}

pub fn program_from_il(context: &Context, bytes: &[u8]) -> Result<Handle> {
    let create = ffi::clCreateProgramWithIL().ok_or_else(|| not_loaded("clCreateProgramWithIL"))?;
    // SAFETY: the length is the slice's, and the result is a program.
    unsafe {
        Handle::create("clCreateProgramWithIL", ffi::clReleaseProgram, |status| {
            create(context.raw(), bytes.as_ptr().cast(), bytes.len(), status)
        })
    }
}

/// The text must not be empty, which would ask the runtime to look for a NUL.
pub fn program_from_source(context: &Context, text: &str) -> Result<Handle> {
    assert!(!text.is_empty());
    // SAFETY: there is one string, with its length, and the result is a program.
    unsafe {
        Handle::create(
            "clCreateProgramWithSource",
            ffi::clReleaseProgram,
            |status| {
                ffi::clCreateProgramWithSource(
                    context.raw(),
                    1,
                    &text.as_ptr().cast(),
                    &text.len(),
                    status,
                )
            },
        )
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SpirV => "SPIR-V",
            Self::C => "OpenCL C",
        })
    }
}
