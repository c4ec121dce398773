//! The IR as SPIR-V 1.0 for OpenCL, with 64-bit addresses.
//!
//! SPIR-V leaves much undefined that the IR defines, such as oversized shifts, division by zero and
//! casts out of range. After [`LEGALISATIONS`], no instruction sees such an operand.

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
mod writer;

use alpaka_ir::backend::{Legalisations, RoundingGuard};
use alpaka_ir::{Program, Result};
use writer::Writer;

/// What [`emit`] needs done to a program first.
pub const LEGALISATIONS: Legalisations = Legalisations {
    mask_shifts: true,
    expand_bool_comparisons: true,
    guard_divisors: true,
    expand_min_max: true,
    saturate_casts: true,
    expand_bf16: true,
    guard_rounding: Some(RoundingGuard::Nan),
};

/// The words of a module whose one entry point is the program. Each pointer is a buffer and an
/// offset in bytes, and a dynamic region is the last parameter.
pub fn emit(program: &Program) -> Result<Vec<u32>> {
    let function = program.function();
    let mut writer = Writer::new(function);
    writer.declare_params(&function.params);
    writer.declare_regions(function)?;
    writer.body(&function.body)?;
    Ok(writer.finish(program))
}
