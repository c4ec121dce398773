//! The IR as OpenCL C 1.2, for devices that take no SPIR-V.
//!
//! C leaves much undefined that the IR defines. So integers wrap as unsigned ones, an address stays
//! a number until it is accessed, and memory is reached through types that may alias.

#![forbid(unsafe_code)]

mod arithmetic;

mod control;
mod memory;
mod sync;
mod types;
mod writer;

use crate::symbol;
use alpaka_ir::backend::{Legalisations, RoundingGuard};
use alpaka_ir::{Program, Result};
use writer::Writer;

const PRELUDE: &str = include_str!("prelude.cl");

/// What [`emit`] needs done to a program first.
pub const LEGALISATIONS: Legalisations = Legalisations {
    mask_shifts: true,
    expand_bool_comparisons: false,
    guard_divisors: true,
    expand_min_max: true,
    saturate_casts: true,
    expand_bf16: true,
    guard_rounding: Some(RoundingGuard::NanAndLarge),
};

/// A source file whose one kernel is the program. Each pointer is a buffer and an offset in
/// bytes, and a dynamic region is the last parameter.
pub fn emit(program: &Program) -> Result<String> {
    let function = program.function();
    let mut writer = Writer::new(function);
    let params = writer.declare_params(function);
    writer.declare_scratch(&function.regions);
    writer.body(&function.body)?;
    Ok(format!(
        "{PRELUDE}\n{tables}__kernel __attribute__((reqd_work_group_size({threads}, 1, 1)))\n\
         void {name}({params})\n{{\n{code}}}\n",
        tables = memory::declare_tables(&function.regions),
        threads = program.threads(),
        name = symbol::entry_point(&function.name),
        code = writer.finish(),
    ))
}
