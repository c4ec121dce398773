//! The IR as SPIR-V 1.0 for OpenCL, with 64-bit addresses.
//!
//! SPIR-V leaves much undefined that the IR defines, such as oversized shifts, division by zero and
//! casts out of range. The emitter never lets an instruction see such an operand.

#![forbid(unsafe_code)]

mod arithmetic;
mod cast;
mod control;
mod instruction;
mod memory;
mod module;
mod sync;
mod types;
mod writer;

use alpaka_ir::{Program, Result};
use writer::Writer;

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
