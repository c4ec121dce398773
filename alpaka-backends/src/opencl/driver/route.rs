//! The two forms in which a device can be given a kernel.

use super::api::Handle;
use super::context::Context;
use super::discovery::DeviceId;
use super::orders::Orders;
use super::quirks::{Quirk, Quirks};
use super::{extensions, ffi};
use crate::messages::not_loaded;
use crate::opencl::c;
use crate::spirv::kernel;
use alpaka_ir::backend::{Code, Legalisations};
use alpaka_ir::{Program, Result};
use std::fmt;

#[derive(Clone, Copy)]
pub enum Route {
    SpirV(kernel::Extensions),
    C(c::Dialect),
}

impl Route {
    /// `None` if the device takes neither form. `warp_size` is the one that is wanted, where there is a choice.
    pub fn choose(device: DeviceId, orders: Orders, warp_size: usize) -> Result<Option<Self>> {
        let quirks = Quirks::of(device)?;
        if takes_spirv(&device.intermediate_languages())
            && orders.are_complete
            && !quirks.has(Quirk::MiscompilesSpirV)
        {
            return Ok(Some(Self::SpirV(extensions::of_spirv(
                device, quirks, warp_size,
            )?)));
        }
        let c_version = device
            .text(ffi::CL_DEVICE_OPENCL_C_VERSION)
            .unwrap_or_default();
        Ok(match c_version.split_whitespace().nth(2) {
            None | Some("1.0" | "1.1") => None,
            Some(_) => Some(Self::C(extensions::dialect(device, quirks, warp_size)?)),
        })
    }

    pub fn warp_size(self) -> usize {
        match self {
            Self::SpirV(extensions) => extensions.warp_size,
            Self::C(dialect) => dialect.warp_size(),
        }
    }

    /// Whether kernels have PTX's barriers and arithmetic.
    pub fn has_inline_ptx(self) -> bool {
        matches!(self, Self::C(c::Dialect::Nvidia))
    }

    pub fn legalisations(self) -> Legalisations {
        match self {
            Self::SpirV(extensions) => extensions.legalisations(),
            Self::C(dialect) => dialect.legalisations(),
        }
    }

    pub fn build_options(self) -> &'static str {
        match self {
            Self::SpirV(_) => "",
            // Some runtimes print warnings, and a user can do nothing about those of emitted code.
            Self::C(_) => "-cl-std=CL1.2 -w",
        }
    }

    /// The build option that bounds a kernel's registers, or nothing.
    pub fn register_option(self, program: &Program) -> String {
        let most = match self {
            Self::SpirV(_) => None,
            Self::C(dialect) => dialect.most_registers(program),
        };
        most.map_or(String::new(), |most| format!(" -cl-nv-maxrregcount={most}"))
    }

    /// Emits the program, shows it to `emitted`, and gives it to the runtime to be built.
    pub fn load(
        self,
        context: &Context,
        program: &Program,
        emitted: &mut dyn FnMut(Code),
    ) -> Result<Handle> {
        match self {
            Self::SpirV(extensions) => {
                let words = kernel::emit(program, extensions)?;
                let bytes: &[u8] = bytemuck::cast_slice(&words);
                emitted(Code {
                    extension: "spv",
                    bytes: bytes.to_vec(),
                });
                program_from_il(context, bytes)
            }
            Self::C(dialect) => {
                let text = c::emit(program, dialect)?;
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
            Self::SpirV(_) => "SPIR-V",
            Self::C(_) => "OpenCL C",
        })
    }
}
