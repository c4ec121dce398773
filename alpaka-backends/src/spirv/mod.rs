//! The IR as SPIR-V for OpenCL, with 64-bit addresses.
//!
//! SPIR-V leaves much undefined that the IR defines, such as oversized shifts, division by zero and
//! casts out of range. After [`Extensions::legalisations`], no instruction sees such an operand.

#![forbid(unsafe_code)]

mod arithmetic;
mod cast;
mod control;
mod halves;
mod instruction;
mod memory;
mod module;
mod sync;
mod types;
mod warp;
mod writer;

use alpaka_ir::backend::{FloatSums, Legalisations, RoundingGuard};
use alpaka_ir::{Program, Result};
use writer::Writer;

/// What a device takes beyond the core of SPIR-V 1.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extensions {
    /// The lanes of the sub-groups that serve as warps, or 1. A module that uses them is of version 1.3.
    pub warp_size: usize,
    /// Those of `SPV_EXT_shader_atomic_float_add`.
    pub float_sums: FloatSums,
}

impl Extensions {
    /// What every device takes.
    pub const NONE: Self = Self {
        warp_size: 1,
        float_sums: FloatSums::NONE,
    };

    /// What [`emit`] needs done to a program first.
    pub fn legalisations(self) -> Legalisations {
        Legalisations {
            mask_shifts: true,
            expand_bool_comparisons: true,
            guard_divisors: true,
            expand_min_max: true,
            saturate_casts: true,
            expand_bf16: true,
            guard_rounding: Some(RoundingGuard::Nan),
            expand_float_sums: Some(self.float_sums),
        }
    }
}

/// The words of a module whose one entry point is the program. Each pointer is a buffer and an
/// offset in bytes, and a dynamic region is the last parameter.
pub fn emit(program: &Program, extensions: Extensions) -> Result<Vec<u32>> {
    let function = program.function();
    let mut writer = Writer::new(function, extensions.warp_size);
    writer.declare_params(&function.params);
    writer.declare_regions(function)?;
    writer.body(&function.body)?;
    Ok(writer.finish(program))
}
