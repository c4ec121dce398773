//! SPIR-V's instructions as types, and their encoding. No other file lays out an instruction's words.
//!
//! rspirv could write these, but every user's build would pay for its tables. The tests read them with it.

use spirv::{
    AddressingModel, BuiltIn, Capability, CooperativeMatrixOperands, Decoration, ExecutionMode,
    ExecutionModel, FPEncoding, FunctionControl, FunctionParameterAttribute, GlslStd450Op,
    LoopControl, MemoryAccess, MemoryModel, Op as Opcode, OpenclStd100Op, SelectionControl,
    StorageClass, Word,
};
use std::slice::from_ref;

/// Names a value, a function, a string or an imported set of instructions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id(pub(super) Word);

/// Names a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(pub(super) Word);

/// Names a basic block.
#[derive(Clone, Copy)]
pub struct BlockId(pub(super) Word);

/// Declares a type for opcodes that take the same operands.
macro_rules! opcodes {
    ($(#[$doc:meta])* $name:ident: $($opcode:ident)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[allow(clippy::enum_variant_names, reason = "named as in the specification")]
        pub enum $name {
            $($opcode),*
        }

        impl From<$name> for Opcode {
            fn from(opcode: $name) -> Self {
                match opcode {
                    $($name::$opcode => Self::$opcode),*
                }
            }
        }
    };
}

opcodes! {
    /// The operations on one value.
    Unary: FNegate SNegate Not BitCount Bitcast ConvertPtrToU ConvertUToPtr
        FConvert SConvert UConvert ConvertSToF ConvertUToF ConvertFToS ConvertFToU
}

opcodes! {
    /// The operations on two values.
    Binary: FAdd FSub FMul FDiv IAdd ISub IMul SDiv UDiv SRem UMod SMulExtended UMulExtended
        BitwiseAnd BitwiseOr BitwiseXor ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic
        LogicalAnd LogicalOr LogicalNotEqual
        FOrdEqual FUnordNotEqual FOrdLessThan FOrdLessThanEqual
        IEqual INotEqual SLessThan SLessThanEqual ULessThan ULessThanEqual
}

opcodes! {
    /// The atomic operations that take one value.
    Update: AtomicExchange AtomicIAdd AtomicFAddEXT AtomicSMin AtomicUMin AtomicSMax AtomicUMax
        AtomicAnd AtomicOr AtomicXor
}

/// The definition of a type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum TypeDef {
    Void,
    Bool,
    Int {
        bits: u32,
    },
    Float {
        bits: u32,
    },
    BFloat16,
    /// With the constants for its scope, its rows, its columns and its use.
    CooperativeMatrix {
        element: TypeId,
        constants: [Id; 4],
    },
    Vector {
        element: TypeId,
        len: u32,
    },
    Array {
        element: TypeId,
        len: Id,
    },
    Struct(Vec<TypeId>),
    Pointer(StorageClass, TypeId),
    Function {
        result: TypeId,
        params: Vec<TypeId>,
    },
}

/// The operands that all atomic instructions have. The last two are constants.
#[derive(Clone, Copy)]
pub struct Atomic {
    pub pointer: Id,
    pub scope: Id,
    pub semantics: Id,
}

/// The last operands of a load or a store.
#[derive(Clone, Copy)]
pub struct Access {
    pub alignment: Option<u32>,
    /// Whether barriers and atomics order it against other threads, which Vulkan's memory model must be told.
    pub is_non_private: bool,
}

impl Access {
    /// That of a variable.
    pub const PLAIN: Self = Self {
        alignment: None,
        is_non_private: false,
    };

    fn words(self) -> Vec<Word> {
        let mut mask = MemoryAccess::empty();
        mask.set(MemoryAccess::ALIGNED, self.alignment.is_some());
        mask.set(MemoryAccess::NON_PRIVATE_POINTER, self.is_non_private);
        let mask = (!mask.is_empty()).then_some(mask.bits());
        mask.into_iter().chain(self.alignment).collect()
    }
}

/// Where a cooperative matrix lies in memory. The layout and the stride are constants.
#[derive(Clone, Copy)]
pub struct MatrixAccess {
    pub pointer: Id,
    pub layout: Id,
    pub stride: Id,
    pub access: Access,
}

/// An instruction whose result is a value.
#[derive(Clone, Copy)]
pub enum Expr<'a> {
    Bool(bool),
    /// A constant of at most 32 bits.
    Constant32(u32),
    Constant64(u64),
    /// A constant of 32 bits that a pipeline may change.
    SpecConstant(u32),
    ConstantComposite(&'a [Id]),
    /// The zeros of any type.
    ConstantNull,
    /// With its first contents, if any.
    Variable(StorageClass, Option<Id>),
    FunctionParameter,
    Unary(Unary, Id),
    Binary(Binary, [Id; 2]),
    /// The condition, the value if it holds, and the value if not.
    Select([Id; 3]),
    OpenclStd {
        set: Id,
        function: OpenclStd100Op,
        arguments: &'a [Id],
    },
    GlslStd {
        set: Id,
        function: GlslStd450Op,
        arguments: &'a [Id],
    },
    Load {
        pointer: Id,
        access: Access,
    },
    /// A pointer to a struct's member or an array's element.
    AccessChain {
        base: Id,
        index: Id,
    },
    PtrAccessChain {
        base: Id,
        element: Id,
    },
    CompositeExtract {
        composite: Id,
        index: u32,
    },
    /// The composite with `object` in place of one part.
    CompositeInsert {
        object: Id,
        composite: Id,
        index: u32,
    },
    AtomicLoad(Atomic),
    AtomicUpdate(Update, Atomic, Id),
    AtomicCompareExchange {
        access: Atomic,
        on_failure: Id,
        new: Id,
        expected: Id,
    },
    Ballot {
        scope: Id,
        vote: Id,
    },
    Shuffle {
        scope: Id,
        value: Id,
        lane: Id,
    },
    MatrixLoad(MatrixAccess),
    /// The left operand, the right and the sum.
    MatrixMulAdd {
        operands: [Id; 3],
        is_signed: bool,
    },
}

/// An instruction without a result, inside a block.
#[derive(Clone, Copy)]
pub enum Effect {
    Line {
        file: Id,
        line: u32,
        column: u32,
    },
    Store {
        pointer: Id,
        value: Id,
        access: Access,
    },
    MatrixStore(MatrixAccess, Id),
    /// Says where the arms of the branch that follows meet again.
    SelectionMerge(BlockId),
    /// Makes the block a loop's header.
    LoopMerge {
        end: BlockId,
        /// The block that jumps back.
        latch: BlockId,
        control: LoopControl,
    },
    MemoryBarrier {
        scope: Id,
        semantics: Id,
    },
    ControlBarrier {
        execution: Id,
        memory: Id,
        semantics: Id,
    },
}

/// The last instruction of a block.
#[derive(Clone, Copy)]
pub enum Terminator {
    Branch(BlockId),
    BranchConditional {
        condition: Id,
        then: BlockId,
        otherwise: BlockId,
    },
    Return,
    Unreachable,
}

/// A decoration, with its operand.
#[derive(Clone, Copy)]
pub enum Annotation {
    Alignment(u32),
    Block,
    BuiltIn(BuiltIn),
    Constant,
    NoContraction,
    NonWritable,
    Offset(u32),
    SpecId(u32),
    Parameter(FunctionParameterAttribute),
}

/// An execution mode, with its operands.
#[derive(Clone, Copy)]
pub enum Mode {
    ContractionOff,
    LocalSize([u32; 3]),
    SubgroupSize(u32),
    MaximallyReconverges,
    /// This and the next two are for floats of so many bits.
    DenormPreserve(u32),
    RoundingModeRte(u32),
    SignedZeroInfNanPreserve(u32),
}

/// Instructions in a row.
#[derive(Default)]
pub struct Section(Vec<Word>);

impl Section {
    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn words(&self) -> &[Word] {
        &self.0
    }

    pub fn capability(&mut self, capability: Capability) {
        self.push(Opcode::Capability, &[&[capability as Word]]);
    }

    pub fn extension(&mut self, name: &str) {
        self.push(Opcode::Extension, &[&text(name)]);
    }

    pub fn import(&mut self, id: Id, name: &str) {
        self.push(Opcode::ExtInstImport, &[&[id.0], &text(name)]);
    }

    pub fn memory_model(&mut self, addressing: AddressingModel, memory: MemoryModel) {
        self.push(
            Opcode::MemoryModel,
            &[&[addressing as Word, memory as Word]],
        );
    }

    pub fn entry_point(&mut self, model: ExecutionModel, function: Id, name: &str, inputs: &[Id]) {
        self.push(
            Opcode::EntryPoint,
            &[&[model as Word, function.0], &text(name), &ids(inputs)],
        );
    }

    pub fn execution_mode(&mut self, function: Id, mode: Mode) {
        let (mode, operands) = match &mode {
            Mode::ContractionOff => (ExecutionMode::ContractionOff, &[][..]),
            Mode::LocalSize(extent) => (ExecutionMode::LocalSize, &extent[..]),
            Mode::SubgroupSize(lanes) => (ExecutionMode::SubgroupSize, from_ref(lanes)),
            Mode::MaximallyReconverges => (ExecutionMode::MaximallyReconvergesKHR, &[][..]),
            Mode::DenormPreserve(bits) => (ExecutionMode::DenormPreserve, from_ref(bits)),
            Mode::RoundingModeRte(bits) => (ExecutionMode::RoundingModeRTE, from_ref(bits)),
            Mode::SignedZeroInfNanPreserve(bits) => {
                (ExecutionMode::SignedZeroInfNanPreserve, from_ref(bits))
            }
        };
        self.push(
            Opcode::ExecutionMode,
            &[&[function.0, mode as Word], operands],
        );
    }

    pub fn string(&mut self, id: Id, contents: &str) {
        self.push(Opcode::String, &[&[id.0], &text(contents)]);
    }

    pub fn decorate(&mut self, target: Id, annotation: Annotation) {
        self.push(Opcode::Decorate, &[&[target.0], &annotation.words()]);
    }

    pub fn decorate_member(&mut self, target: TypeId, member: u32, annotation: Annotation) {
        self.push(
            Opcode::MemberDecorate,
            &[&[target.0, member], &annotation.words()],
        );
    }

    pub fn ty(&mut self, id: TypeId, definition: &TypeDef) {
        let mut put = |opcode, operands: &[Word]| self.push(opcode, &[&[id.0], operands]);
        match *definition {
            TypeDef::Void => put(Opcode::TypeVoid, &[]),
            TypeDef::Bool => put(Opcode::TypeBool, &[]),
            TypeDef::Int { bits } => put(Opcode::TypeInt, &[bits, 0]),
            TypeDef::Float { bits } => put(Opcode::TypeFloat, &[bits]),
            TypeDef::BFloat16 => put(Opcode::TypeFloat, &[16, FPEncoding::BFloat16KHR as Word]),
            TypeDef::CooperativeMatrix { element, constants } => put(
                Opcode::TypeCooperativeMatrixKHR,
                &[&[element.0], &ids(&constants)[..]].concat(),
            ),
            TypeDef::Vector { element, len } => put(Opcode::TypeVector, &[element.0, len]),
            TypeDef::Array { element, len } => put(Opcode::TypeArray, &[element.0, len.0]),
            TypeDef::Struct(ref members) => put(
                Opcode::TypeStruct,
                &Vec::from_iter(members.iter().map(|ty| ty.0)),
            ),
            TypeDef::Pointer(class, pointee) => {
                put(Opcode::TypePointer, &[class as Word, pointee.0])
            }
            TypeDef::Function { result, ref params } => {
                let types = [&result].into_iter().chain(params).map(|ty| ty.0);
                put(Opcode::TypeFunction, &Vec::from_iter(types));
            }
        }
    }

    pub fn expr(&mut self, id: Id, ty: TypeId, expr: Expr<'_>) {
        let mut put = |opcode, first: &[Word], rest: &[Word]| {
            self.push(opcode, &[&[ty.0, id.0], first, rest]);
        };
        match expr {
            Expr::Bool(false) => put(Opcode::ConstantFalse, &[], &[]),
            Expr::Bool(true) => put(Opcode::ConstantTrue, &[], &[]),
            Expr::Constant32(bits) => put(Opcode::Constant, &[bits], &[]),
            Expr::Constant64(bits) => {
                put(Opcode::Constant, &[bits as Word, (bits >> 32) as Word], &[])
            }
            Expr::SpecConstant(bits) => put(Opcode::SpecConstant, &[bits], &[]),
            Expr::ConstantNull => put(Opcode::ConstantNull, &[], &[]),
            Expr::ConstantComposite(parts) => put(Opcode::ConstantComposite, &ids(parts), &[]),
            Expr::Variable(class, contents) => put(
                Opcode::Variable,
                &[class as Word],
                &ids(contents.as_slice()),
            ),
            Expr::FunctionParameter => put(Opcode::FunctionParameter, &[], &[]),
            Expr::Unary(opcode, a) => put(opcode.into(), &[a.0], &[]),
            Expr::Binary(opcode, [a, b]) => put(opcode.into(), &[a.0, b.0], &[]),
            Expr::Select([condition, a, b]) => put(Opcode::Select, &[condition.0, a.0, b.0], &[]),
            Expr::OpenclStd {
                set,
                function,
                arguments,
            } => put(Opcode::ExtInst, &[set.0, function as Word], &ids(arguments)),
            Expr::GlslStd {
                set,
                function,
                arguments,
            } => put(Opcode::ExtInst, &[set.0, function as Word], &ids(arguments)),
            Expr::Load { pointer, access } => put(Opcode::Load, &[pointer.0], &access.words()),
            Expr::AccessChain { base, index } => put(Opcode::AccessChain, &[base.0, index.0], &[]),
            Expr::PtrAccessChain { base, element } => {
                put(Opcode::PtrAccessChain, &[base.0, element.0], &[])
            }
            Expr::CompositeExtract { composite, index } => {
                put(Opcode::CompositeExtract, &[composite.0, index], &[])
            }
            Expr::CompositeInsert {
                object,
                composite,
                index,
            } => put(
                Opcode::CompositeInsert,
                &[object.0, composite.0, index],
                &[],
            ),
            Expr::AtomicLoad(access) => put(Opcode::AtomicLoad, &access.words(), &[]),
            Expr::AtomicUpdate(opcode, access, value) => {
                put(opcode.into(), &access.words(), &[value.0])
            }
            Expr::AtomicCompareExchange {
                access,
                on_failure,
                new,
                expected,
            } => {
                let rest = [on_failure.0, new.0, expected.0];
                put(Opcode::AtomicCompareExchange, &access.words(), &rest);
            }
            Expr::MatrixLoad(from) => put(
                Opcode::CooperativeMatrixLoadKHR,
                &[from.pointer.0, from.layout.0, from.stride.0],
                &from.access.words(),
            ),
            Expr::MatrixMulAdd {
                operands,
                is_signed,
            } => {
                let signs = CooperativeMatrixOperands::all()
                    - CooperativeMatrixOperands::SATURATING_ACCUMULATION_KHR;
                let signs = is_signed.then_some(signs.bits());
                put(
                    Opcode::CooperativeMatrixMulAddKHR,
                    &ids(&operands),
                    signs.as_slice(),
                )
            }
            Expr::Ballot { scope, vote } => {
                put(Opcode::GroupNonUniformBallot, &[scope.0, vote.0], &[])
            }
            Expr::Shuffle { scope, value, lane } => put(
                Opcode::GroupNonUniformShuffle,
                &[scope.0, value.0, lane.0],
                &[],
            ),
        }
    }

    pub fn effect(&mut self, effect: Effect) {
        match effect {
            Effect::Line { file, line, column } => {
                self.push(Opcode::Line, &[&[file.0, line, column]])
            }
            Effect::Store {
                pointer,
                value,
                access,
            } => self.push(Opcode::Store, &[&[pointer.0, value.0], &access.words()]),
            Effect::MatrixStore(to, value) => self.push(
                Opcode::CooperativeMatrixStoreKHR,
                &[
                    &[to.pointer.0, value.0, to.layout.0, to.stride.0],
                    &to.access.words(),
                ],
            ),
            Effect::SelectionMerge(end) => self.push(
                Opcode::SelectionMerge,
                &[&[end.0, SelectionControl::NONE.bits()]],
            ),
            Effect::LoopMerge {
                end,
                latch,
                control,
            } => self.push(Opcode::LoopMerge, &[&[end.0, latch.0, control.bits()]]),
            Effect::MemoryBarrier { scope, semantics } => {
                self.push(Opcode::MemoryBarrier, &[&[scope.0, semantics.0]])
            }
            Effect::ControlBarrier {
                execution,
                memory,
                semantics,
            } => self.push(
                Opcode::ControlBarrier,
                &[&[execution.0, memory.0, semantics.0]],
            ),
        }
    }

    pub fn label(&mut self, block: BlockId) {
        self.push(Opcode::Label, &[&[block.0]]);
    }

    pub fn terminator(&mut self, terminator: Terminator) {
        match terminator {
            Terminator::Branch(target) => self.push(Opcode::Branch, &[&[target.0]]),
            Terminator::BranchConditional {
                condition,
                then,
                otherwise,
            } => self.push(
                Opcode::BranchConditional,
                &[&[condition.0, then.0, otherwise.0]],
            ),
            Terminator::Return => self.push(Opcode::Return, &[]),
            Terminator::Unreachable => self.push(Opcode::Unreachable, &[]),
        }
    }

    pub fn begin_function(&mut self, id: Id, result: TypeId, signature: TypeId) {
        let control = FunctionControl::NONE.bits();
        self.push(Opcode::Function, &[&[result.0, id.0, control, signature.0]]);
    }

    pub fn end_function(&mut self) {
        self.push(Opcode::FunctionEnd, &[]);
    }

    fn push(&mut self, opcode: Opcode, operands: &[&[Word]]) {
        let len = 1 + operands.iter().map(|words| words.len()).sum::<usize>();
        self.0.push((len as Word) << 16 | opcode as Word);
        self.0.extend(operands.iter().copied().flatten());
    }
}

impl Annotation {
    fn words(self) -> Vec<Word> {
        let (decoration, operand) = match self {
            Self::Alignment(bytes) => (Decoration::Alignment, Some(bytes)),
            Self::Block => (Decoration::Block, None),
            Self::BuiltIn(built_in) => (Decoration::BuiltIn, Some(built_in as Word)),
            Self::Constant => (Decoration::Constant, None),
            Self::NoContraction => (Decoration::NoContraction, None),
            Self::NonWritable => (Decoration::NonWritable, None),
            Self::Offset(bytes) => (Decoration::Offset, Some(bytes)),
            Self::SpecId(number) => (Decoration::SpecId, Some(number)),
            Self::Parameter(attribute) => (Decoration::FuncParamAttr, Some(attribute as Word)),
        };
        [decoration as Word].into_iter().chain(operand).collect()
    }
}

impl Atomic {
    fn words(self) -> [Word; 3] {
        [self.pointer.0, self.scope.0, self.semantics.0]
    }
}

fn ids(ids: &[Id]) -> Vec<Word> {
    ids.iter().map(|id| id.0).collect()
}

/// With a zero at its end, and padded to whole words.
fn text(text: &str) -> Vec<Word> {
    let mut words = vec![0; text.len() / 4 + 1];
    for (position, byte) in text.bytes().enumerate() {
        words[position / 4] |= Word::from(byte) << (position % 4 * 8);
    }
    words
}
