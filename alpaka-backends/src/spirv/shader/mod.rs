//! The IR as a compute shader for Vulkan 1.3, under Vulkan's memory model.
//!
//! A pointer into a buffer or a table is a device address in a 64-bit integer. Shared and local memory
//! are arrays, and control flow is structured, by [`Features::legalisations`].

mod arguments;
mod control;
mod cooperative;
mod functions;
mod memory;

pub use arguments::{Arguments, Slot};
pub use memory::DynamicArray;

use super::environment::Environment;
use super::instruction::{Access, Atomic, Binary, Expr, Id, Mode, TypeId, Update};
use super::module::{Header, Module};
use crate::symbol;
use alpaka_ir::backend::{FloatSums, Inverse, Legalisations};
use alpaka_ir::{
    BinaryOp, Definitions, Error, Fragment, Label, MatrixOp, MatrixStmt, Op, Order, Position,
    Program, RegionId, Result, Scope, Space, Stmt, Type, UnaryOp, Value,
};
use spirv::{
    AddressingModel, BuiltIn, Capability, ExecutionModel, GlslStd450Op, MemoryModel,
    MemorySemantics,
};
use std::collections::HashMap;

type Writer<'a> = super::writer::Writer<'a, Vulkan>;

/// What a device offers beyond what the back end requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    /// The lanes of the subgroups that serve as warps, or 1.
    pub warp_size: usize,
    /// The size of its push constants: at least 128.
    pub push_bytes: usize,
    /// Whether `VK_EXT_shader_atomic_float` adds an `f32` in a buffer.
    pub adds_f32: bool,
    /// The same for an `f64`.
    pub adds_f64: bool,
    /// Whether `NMin` and `NMax` are known to put `-0.0` before `0.0`.
    pub orders_zeros: bool,
    /// Whether its `OpFDiv` of `f32` takes much longer than its inverse square root.
    pub divides_slowly: bool,
    /// The floats that it rounds to wrong integers.
    pub misrounds: &'static [Type],
    /// Whether it has `VK_KHR_shader_maximal_reconvergence`.
    pub reconverges: bool,
    /// What it can be asked of `f32`.
    pub f32: FloatControls,
    /// The same of `f64`.
    pub f64: FloatControls,
}

/// The execution modes that a device takes for floats of one width, besides that which keeps zeros' signs, infinities and NaNs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatControls {
    /// `DenormPreserve`.
    pub keeps_subnormals: bool,
    /// `RoundingModeRTE`.
    pub rounds_to_even: bool,
}

impl Features {
    /// What every device takes.
    pub const NONE: Self = {
        let floats = FloatControls {
            keeps_subnormals: false,
            rounds_to_even: false,
        };
        Self {
            warp_size: 1,
            push_bytes: 128,
            adds_f32: false,
            adds_f64: false,
            orders_zeros: false,
            divides_slowly: false,
            misrounds: &[],
            reconverges: false,
            f32: floats,
            f64: floats,
        }
    };

    /// What [`emit`] needs done to a program first.
    pub fn legalisations(self) -> Legalisations {
        Legalisations {
            mask_shifts: true,
            expand_bool_comparisons: true,
            guard_divisors: true,
            expand_min_max: !self.orders_zeros,
            saturate_casts: true,
            expand_bf16: true,
            expand_f16: true,
            refine_quotients: Some(match self.divides_slowly {
                true => Inverse::SquaredRsqrt,
                false => Inverse::Recip,
            }),
            widen_mul_add: false,
            type_arrays: true,
            structure_exits: true,
            guard_rounding: None,
            expand_rounding: self.misrounds,
            expand_float_sums: Some(FloatSums {
                global_f32: self.adds_f32,
                global_f64: self.adds_f64,
                ..FloatSums::NONE
            }),
        }
    }
}

/// A module, and what its pipeline and its launches must give it.
pub struct Shader {
    /// The SPIR-V.
    pub words: Vec<u32>,
    /// The name of its entry point.
    pub entry_point: String,
    /// The threads of a block.
    pub threads: u32,
    /// Where it reads its parameters.
    pub arguments: Arguments,
    /// The first contents of the shader's own memory, if it has any: a word that it writes, and its tables.
    pub data: Vec<u8>,
    /// The array that has the dynamic shared memory, if there is one.
    pub dynamic_array: Option<DynamicArray>,
    /// Whether its subgroups must have the size of a warp.
    pub uses_warps: bool,
    /// Whether they must also all be full.
    pub needs_full_warps: bool,
}

/// A shader whose one entry point is the program.
pub fn emit(program: &Program, features: Features) -> Result<Shader> {
    let function = program.function();
    let is_warp_operation = |stmt: &Stmt| {
        matches!(
            stmt,
            Stmt::WarpBarrier(_) | Stmt::Let(_, Op::Warp(_)) | Stmt::Matrix(_)
        )
    };
    let uses_warps = (function.body.iter()).any(|stmt| stmt.any(&is_warp_operation));
    let mut module = Module::default();
    for capability in [
        Capability::Shader,
        Capability::PhysicalStorageBufferAddresses,
        Capability::VulkanMemoryModel,
        Capability::VulkanMemoryModelDeviceScope,
        Capability::SignedZeroInfNanPreserve,
    ] {
        module.require(capability);
    }
    let own = Vulkan {
        functions: module.import("GLSL.std.450"),
        definitions: Definitions::of(&function.body),
        regions: Vec::new(),
        data: None,
        cells: HashMap::new(),
        fragments: HashMap::new(),
        globals: Vec::new(),
        has_full_warps: uses_warps
            && (program.threads() as usize).is_multiple_of(features.warp_size),
    };
    let mut writer = Writer::new(function, module, own, features.warp_size);
    let (data, dynamic_array) = writer.declare_regions()?;
    let arguments = Arguments::of(function, !data.is_empty(), features.push_bytes);
    writer.read_arguments(&arguments);
    writer.body(&function.body)?;

    let modes = writer.modes(program, features, uses_warps);
    let (entry_point, needs_full_warps) = (
        symbol::entry_point(&function.name),
        writer.own.has_full_warps,
    );
    let inputs = writer.built_ins.iter().map(|&(_, variable)| variable);
    let header = Header {
        minor_version: 5,
        addressing: AddressingModel::PhysicalStorageBuffer64,
        memory: MemoryModel::Vulkan,
        execution: ExecutionModel::GLCompute,
        name: &entry_point,
        interface: &Vec::from_iter(inputs.chain(writer.own.globals.iter().copied())),
        modes: &modes,
    };
    let (module, id, code) = writer.finish(&[]);
    Ok(Shader {
        words: module.assemble(header, id, code),
        entry_point,
        threads: program.threads(),
        arguments,
        data,
        dynamic_array,
        uses_warps,
        needs_full_warps,
    })
}

impl Writer<'_> {
    fn modes(&mut self, program: &Program, features: Features, uses_warps: bool) -> Vec<Mode> {
        let mut modes = vec![Mode::LocalSize([program.threads(), 1, 1])];
        for (ty, controls) in [(Type::F32, features.f32), (Type::F64, features.f64)] {
            if !self.types.contains_key(&ty) {
                continue;
            }
            modes.push(Mode::SignedZeroInfNanPreserve(ty.bits()));
            if controls.keeps_subnormals {
                self.module.require(Capability::DenormPreserve);
                modes.push(Mode::DenormPreserve(ty.bits()));
            }
            if controls.rounds_to_even {
                self.module.require(Capability::RoundingModeRTE);
                modes.push(Mode::RoundingModeRte(ty.bits()));
            }
        }
        if uses_warps && features.reconverges {
            (self.module).require_extension("SPV_KHR_maximal_reconvergence");
            modes.push(Mode::MaximallyReconverges);
        }
        modes
    }
}

struct Vulkan {
    /// The imported set of its built-in functions.
    functions: Id,
    definitions: Definitions,
    regions: Vec<memory::Home>,
    /// The address of the shader's own memory.
    data: Option<Id>,
    /// For so many values of a type, in memory that is read-only or not, a pointer to the struct that has just them.
    cells: HashMap<(TypeId, bool), TypeId>,
    /// The type and the variable of each cooperative matrix.
    fragments: HashMap<Fragment, (TypeId, Id)>,
    /// Its variables outside the function, but for the built-in ones.
    globals: Vec<Id>,
    has_full_warps: bool,
}

impl Environment for Vulkan {
    const MARKS_EXACT_FLOATS: bool = true;

    fn pointer_type(writer: &mut Writer<'_>, _: Space) -> TypeId {
        writer.type_of(Type::U64)
    }

    fn position(writer: &mut Writer<'_>, position: Position) -> Id {
        match position {
            // Vulkan does not promise that a subgroup's threads have consecutive numbers, so these are our own.
            Position::Thread if writer.own.has_full_warps => {
                writer.module.require(Capability::GroupNonUniform);
                let word = writer.type_of(Type::U32);
                let [warp, lane] = [BuiltIn::SubgroupId, BuiltIn::SubgroupLocalInvocationId]
                    .map(|built_in| writer.built_in(built_in, word));
                let lanes = writer.constant(Type::U32, writer.warp_size as u64);
                let first = writer.instruction(word, Expr::Binary(Binary::IMul, [warp, lanes]));
                writer.instruction(word, Expr::Binary(Binary::IAdd, [first, lane]))
            }
            Position::Thread => writer.coordinate(BuiltIn::LocalInvocationId, Type::U32, 0),
            Position::Block(axis) => writer.coordinate(BuiltIn::WorkgroupId, Type::U32, axis),
        }
    }

    fn address(writer: &mut Writer<'_>, region: RegionId) -> Id {
        writer.region_address(region)
    }

    fn offset(writer: &mut Writer<'_>, base: Value, index: Value, stride: Value) -> Id {
        writer.step(base, index, stride)
    }

    fn typed(writer: &mut Writer<'_>, pointer: Value, ty: Type, count: usize) -> Id {
        writer.cell(pointer, ty, count)
    }

    fn access(space: Space, bytes: usize) -> Access {
        Access {
            alignment: (!matches!(space, Space::Shared | Space::Local)).then_some(bytes as u32),
            is_non_private: matches!(space, Space::Global | Space::Shared),
        }
    }

    fn unary(writer: &mut Writer<'_>, op: UnaryOp, ty: Type, a: Id) -> Result<Id> {
        writer.glsl_unary(op, ty, a)
    }

    fn binary(writer: &mut Writer<'_>, op: BinaryOp, ty: Type, ids: [Id; 2]) -> Result<Id> {
        writer.glsl_binary(op, ty, ids)
    }

    fn mul_add(writer: &mut Writer<'_>, ty: Type, operands: [Id; 3]) -> Id {
        writer.glsl(GlslStd450Op::Fma, ty, &operands)
    }

    fn semantics(order: Order) -> MemorySemantics {
        let memory = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::UNIFORM_MEMORY;
        let (visible, available) = (
            MemorySemantics::MAKE_VISIBLE,
            MemorySemantics::MAKE_AVAILABLE,
        );
        match order {
            Order::Relaxed => MemorySemantics::empty(),
            Order::Acquire => MemorySemantics::ACQUIRE | visible | memory,
            Order::Release => MemorySemantics::RELEASE | available | memory,
            Order::AcqRel | Order::SeqCst => {
                MemorySemantics::ACQUIRE_RELEASE | visible | available | memory
            }
        }
    }

    /// Vulkan has no `SeqCst`. But updates of one word have a total order, and each of these happens before the next.
    fn order_totally(writer: &mut Writer<'_>) {
        let address = writer.own.data.expect("a shader with `SeqCst` has memory");
        let access = Atomic {
            pointer: writer.cell_at(address, Type::U32, 1, false),
            scope: writer.scope(Scope::Device),
            semantics: writer.semantics(Order::AcqRel),
        };
        let one = writer.constant(Type::U32, 1);
        writer.op(
            Type::U32,
            Expr::AtomicUpdate(Update::AtomicIAdd, access, one),
        );
    }

    fn matrix(writer: &mut Writer<'_>, stmt: &MatrixStmt) -> Result<()> {
        let MatrixOp::Cooperative(op) = stmt.op else {
            return Err(crate::messages::no_matrix_unit());
        };
        writer.cooperative(op, &stmt.operands);
        Ok(())
    }

    fn branch(writer: &mut Writer<'_>, condition: Id, arms: [&[Stmt]; 2]) -> Result<()> {
        writer.selection(condition, arms)
    }

    fn block(writer: &mut Writer<'_>, label: Label, body: &[Stmt]) -> Result<()> {
        writer.construct(label, body)
    }

    fn repeat(_: &mut Writer<'_>, _: &[Stmt]) -> Result<()> {
        Err(Error::Internal(
            "a shader's loop has no block of its own".into(),
        ))
    }
}
