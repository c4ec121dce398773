//! The IR as PTX, which the driver compiles for the GPU at hand.
//!
//! Every float operation names its rounding, which keeps the driver from fusing any.

#![forbid(unsafe_code)]

pub(super) mod arena;
mod arithmetic;
mod cast;
mod control;
mod division;
mod float_sum;
pub mod maps;
mod matrix;
mod memory;
pub(crate) mod occupancy;
mod operand;
mod sync;
mod writer;

use crate::symbol;
use alpaka_ir::backend::Legalisations;
use alpaka_ir::kernel::MatrixUnit;
use alpaka_ir::{Program, Result};
use arena::Arena;
use maps::MapParam;
use writer::Writer;

/// The oldest compute capability that runs the output. It is the first where the threads of a warp
/// may reach a barrier apart, and where atomics take an ordering.
pub const MIN_COMPUTE_CAPABILITY: (i32, i32) = (7, 0);

/// The first that rounds to a `bf16`, and that has the tensor cores and the copies of a warp's product.
const AMPERE: (i32, i32) = (8, 0);

/// The only one that has a group's product.
const HOPPER: (i32, i32) = (9, 0);

/// What [`emit`] needs done to a program first, for a device of this compute capability. PTX's division does not trap,
/// its `min` and `max` are the IR's, and its `cvt` saturates.
pub fn legalisations_for(capability: (i32, i32)) -> Legalisations {
    Legalisations {
        mask_shifts: true,
        expand_bool_comparisons: true,
        expand_bf16: capability < AMPERE,
        ..Legalisations::NONE
    }
}

/// What a device of this compute capability multiplies tiles with.
pub fn matrix_unit_for(capability: (i32, i32)) -> MatrixUnit {
    match capability {
        HOPPER => MatrixUnit::Groups,
        _ if capability >= AMPERE => MatrixUnit::Warps,
        _ => MatrixUnit::None,
    }
}

/// A module whose one entry point is a program.
pub struct Ptx {
    /// The module.
    pub text: String,
    /// What it takes after the program's own parameters.
    pub maps: Vec<MapParam>,
}

/// The module for a program, in the oldest version of PTX that has all its instructions.
pub fn emit(program: &Program) -> Result<Ptx> {
    let function = program.function();
    let mut writer = Writer::new(function);
    let params = writer.load_params(&function.params);
    writer.kernel_body(&function.body)?;

    let (version, target) = match writer.capability {
        HOPPER => ("8.0", "90a".into()),
        (major, minor) => ("7.0", format!("{major}{minor}")),
    };
    let maps = std::mem::take(&mut writer.maps);
    let params = params + &maps::declare(maps.len());
    let text = format!(
        ".version {version}\n.target sm_{target}\n.address_size 64\n\n{files}{tables}{arena}\
         .visible .entry {name}({params}\n)\n.reqntid {threads}, 1, 1\n{residents}{{\n{regions}{code}}}\n",
        files = writer.declare_files(),
        tables = memory::declare_tables(&function.regions),
        arena = writer
            .arena
            .as_ref()
            .map(Arena::declaration)
            .unwrap_or_default(),
        name = symbol::entry_point(&function.name),
        threads = program.threads(),
        residents = occupancy::directive(program),
        regions = memory::declare_scratch(&function.regions, writer.arena.is_some()),
        code = writer.finish(),
    );
    Ok(Ptx { text, maps })
}
