//! The IR as a kernel for OpenCL, with 64-bit addresses.

mod control;
mod functions;
mod halves;
mod memory;

use super::environment::Environment;
use super::instruction::{Access, Annotation, Expr, Id, Mode, TypeId, Unary};
use super::module::{Header, Module};
use crate::symbol;
use alpaka_ir::backend::{FloatSums, Legalisations, RoundingGuard};
use alpaka_ir::{
    BinaryOp, Label, Order, Position, Program, RegionId, Result, Space, Stmt, Type, UnaryOp, Value,
};
use spirv::{
    AddressingModel, BuiltIn, Capability, ExecutionModel, MemoryModel, MemorySemantics,
    OpenclStd100Op,
};

type Writer<'a> = super::writer::Writer<'a, OpenCl>;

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
            ..Legalisations::NONE
        }
    }
}

/// The words of a module whose one entry point is the program. Each pointer is a buffer and an
/// offset in bytes, and a dynamic region is the last parameter.
pub fn emit(program: &Program, extensions: Extensions) -> Result<Vec<u32>> {
    let function = program.function();
    let mut module = Module::default();
    module.require(Capability::Addresses);
    module.require(Capability::Kernel);
    let own = OpenCl {
        functions: module.import("OpenCL.std"),
        params: Vec::new(),
        regions: Vec::new(),
    };
    let mut writer = Writer::new(function, module, own, extensions.warp_size);
    writer.declare_params(&function.params);
    writer.declare_regions(function)?;
    writer.body(&function.body)?;

    let mut modes = vec![
        Mode::ContractionOff,
        Mode::LocalSize([program.threads(), 1, 1]),
    ];
    if writer.uses_warps {
        // Without this, the runtime chooses the width that suits the kernel.
        writer.module.require(Capability::SubgroupDispatch);
        modes.push(Mode::SubgroupSize(extensions.warp_size as u32));
    }
    let inputs = Vec::from_iter(writer.built_ins.iter().map(|&(_, variable)| variable));
    for &input in &inputs {
        writer.module.decorate(input, Annotation::Constant);
    }
    let header = Header {
        minor_version: if writer.uses_warps { 3 } else { 0 },
        addressing: AddressingModel::Physical64,
        memory: MemoryModel::OpenCL,
        execution: ExecutionModel::Kernel,
        name: &symbol::entry_point(&function.name),
        interface: &inputs,
        modes: &modes,
    };
    let params = std::mem::take(&mut writer.own.params);
    let (module, id, code) = writer.finish(&params);
    Ok(module.assemble(header, id, code))
}

struct OpenCl {
    /// The imported set of its built-in functions.
    functions: Id,
    /// The type and the id of each parameter.
    params: Vec<(TypeId, Id)>,
    /// The variable of each region.
    regions: Vec<Id>,
}

impl Environment for OpenCl {
    const MARKS_EXACT_FLOATS: bool = false;

    fn pointer_type(writer: &mut Writer<'_>, space: Space) -> TypeId {
        let byte = writer.type_of(Type::U8);
        writer.module.pointer(memory::storage_class(space), byte)
    }

    fn position(writer: &mut Writer<'_>, position: Position) -> Id {
        let (built_in, axis) = match position {
            Position::Thread => (BuiltIn::LocalInvocationId, 0),
            Position::Block(axis) => (BuiltIn::WorkgroupId, axis),
        };
        let coordinate = writer.coordinate(built_in, Type::U64, axis);
        writer.op(Type::U32, Expr::Unary(Unary::UConvert, coordinate))
    }

    fn address(writer: &mut Writer<'_>, region: RegionId) -> Id {
        let ty = Type::Ptr(writer.function.regions[region.0].space);
        writer.op(
            ty,
            Expr::Unary(Unary::Bitcast, writer.own.regions[region.0]),
        )
    }

    fn offset(writer: &mut Writer<'_>, base: Value, index: Value, stride: Value) -> Id {
        writer.byte_offset(base, index, stride)
    }

    fn typed(writer: &mut Writer<'_>, pointer: Value, ty: Type, count: usize) -> Id {
        let pointee = writer.pack_type(ty, count);
        writer.cast_pointer(pointer, pointee)
    }

    fn access(_: Space, bytes: usize) -> Access {
        Access {
            alignment: Some(bytes as u32),
            is_non_private: false,
        }
    }

    fn unary(writer: &mut Writer<'_>, op: UnaryOp, ty: Type, a: Id) -> Result<Id> {
        writer.unary_function(op, ty, a)
    }

    fn binary(writer: &mut Writer<'_>, op: BinaryOp, ty: Type, ids: [Id; 2]) -> Result<Id> {
        writer.binary_function(op, ty, ids)
    }

    fn mul_add(writer: &mut Writer<'_>, ty: Type, operands: [Id; 3]) -> Id {
        writer.call(OpenclStd100Op::fma, ty, &operands)
    }

    fn semantics(order: Order) -> MemorySemantics {
        let memory = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
        match order {
            Order::Relaxed => MemorySemantics::empty(),
            Order::Acquire => MemorySemantics::ACQUIRE | memory,
            Order::Release => MemorySemantics::RELEASE | memory,
            Order::AcqRel => MemorySemantics::ACQUIRE_RELEASE | memory,
            Order::SeqCst => MemorySemantics::SEQUENTIALLY_CONSISTENT | memory,
        }
    }

    fn branch(writer: &mut Writer<'_>, condition: Id, arms: [&[Stmt]; 2]) -> Result<()> {
        writer.free_branch(condition, arms)
    }

    fn block(writer: &mut Writer<'_>, label: Label, body: &[Stmt]) -> Result<()> {
        writer.free_block(label, body)
    }

    fn repeat(writer: &mut Writer<'_>, body: &[Stmt]) -> Result<()> {
        writer.free_loop(body)
    }
}
