//! The IR as OpenCL C 1.2, for devices that take no SPIR-V.
//!
//! C leaves much undefined that the IR defines. So integers wrap as unsigned ones, an address stays
//! a number until it is accessed, and memory is reached through types that may alias.

#![forbid(unsafe_code)]

mod amd;
mod arithmetic;
mod control;
mod dialect;
mod memory;
mod sync;
mod types;
mod writer;

use crate::symbol;
use alpaka_ir::{Program, Result};
use writer::Writer;

pub use amd::Amd;
pub use dialect::Dialect;

/// A source file whose one kernel is the program. Each pointer is a buffer and an offset in bytes.
///
/// The kernel takes the buffers, then one struct with the offsets and all other numbers in their order, and last a
/// dynamic region. A launch on NVIDIA's runtime takes about 50 ns more for each argument, whatever its size.
pub fn emit(program: &Program, dialect: Dialect) -> Result<String> {
    let function = program.function();
    let mut writer = Writer::new(function, dialect);
    let params = writer.declare_params(function);
    writer.declare_scratch(&function.regions);
    writer.body(&function.body)?;
    let size = match dialect.most_registers(program) {
        Some(_) => String::new(),
        None => format!(
            " __attribute__((reqd_work_group_size({}, 1, 1)))",
            program.threads()
        ),
    };
    Ok(format!(
        "{prelude}\n{tables}{numbers}__kernel{size}\n\
         void {name}({params})\n{{\n{code}}}\n",
        prelude = dialect.prelude(),
        tables = memory::declare_tables(&function.regions),
        numbers = memory::declare_numbers(&function.params),
        name = symbol::entry_point(&function.name),
        code = writer.finish(),
    ))
}
