//! The module under construction, and the instructions of its one function.

use crate::symbol;
use alpaka_core::Result;
use alpaka_core::ir::{Const, Function, Label, Op, Position, Program, Reg, Stmt, Type, Value, Var};
use rspirv::binary::Assemble;
use rspirv::dr::{self, Builder, Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, MemoryModel, Op as Opcode, OpenclStd100Op, StorageClass, Word,
};
use std::collections::HashMap;

pub struct Writer<'a> {
    function: &'a Function,
    /// The name of each source file.
    files: HashMap<&'static str, Word>,
    /// Holds everything outside the function.
    pub module: Builder,
    opencl_std: Word,
    pub params: Vec<Instruction>,
    /// The function's variables, which must come first in its first block.
    locals: Vec<Instruction>,
    blocks: Vec<dr::Block>,
    /// Whether the last block still lacks its terminator. If not, what follows cannot run.
    pub reachable: bool,
    built_ins: Vec<(BuiltIn, Word)>,
    pub types: HashMap<Type, Word>,
    pub constants: HashMap<Const, Word>,
    pub registers: HashMap<Reg, Word>,
    variables: HashMap<Var, Word>,
    /// The variable of each region.
    pub regions: Vec<Word>,
    /// For each open block that something leaves, the label after it.
    pub exits: HashMap<Label, Word>,
}

impl<'a> Writer<'a> {
    pub fn new(function: &'a Function) -> Self {
        let mut module = Builder::new();
        module.set_version(1, 0);
        module.capability(Capability::Addresses);
        module.capability(Capability::Kernel);
        module.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
        let entry = module.id();
        let mut writer = Self {
            function,
            files: HashMap::new(),
            opencl_std: module.ext_inst_import("OpenCL.std"),
            module,
            params: Vec::new(),
            locals: Vec::new(),
            blocks: Vec::new(),
            reachable: false,
            built_ins: Vec::new(),
            types: HashMap::new(),
            constants: HashMap::new(),
            registers: HashMap::new(),
            variables: HashMap::new(),
            regions: Vec::new(),
            exits: HashMap::new(),
        };
        writer.begin_block(entry);
        writer
    }

    /// Puts the instructions that follow at the statement's place in the user's source.
    pub fn locate(&mut self, stmt: &Stmt) {
        if let Some(site) = self.function.site_of(stmt) {
            let file = *self
                .files
                .entry(site.file())
                .or_insert_with(|| self.module.string(site.file()));
            let place = [site.line(), site.column()].map(Operand::LiteralBit32);
            self.effect(
                Opcode::Line,
                [Operand::IdRef(file)].into_iter().chain(place).collect(),
            );
        }
    }

    pub fn require(&mut self, capability: Capability) {
        let wanted = [Operand::Capability(capability)];
        let declared = &self.module.module_ref().capabilities;
        if !declared.iter().any(|declared| declared.operands == wanted) {
            self.module.capability(capability);
        }
    }

    pub fn begin_block(&mut self, label: Word) {
        self.blocks.push(dr::Block {
            label: Some(Instruction::new(
                Opcode::Label,
                None,
                Some(label),
                Vec::new(),
            )),
            instructions: Vec::new(),
        });
        self.reachable = true;
    }

    /// Ends the block, unless it has ended already.
    pub fn terminate(&mut self, opcode: Opcode, operands: &[Word]) {
        if self.reachable {
            self.effect(opcode, ids(operands));
            self.reachable = false;
        }
    }

    fn push(&mut self, instruction: Instruction) {
        let block = self.blocks.last_mut().expect("`new` begins a block");
        block.instructions.push(instruction);
    }

    /// An instruction without a result.
    pub fn effect(&mut self, opcode: Opcode, operands: Vec<Operand>) {
        self.push(Instruction::new(opcode, None, None, operands));
    }

    /// An instruction with a result, in full generality.
    pub fn instruction(&mut self, opcode: Opcode, ty: Word, operands: Vec<Operand>) -> Word {
        let result = self.module.id();
        self.push(Instruction::new(opcode, Some(ty), Some(result), operands));
        result
    }

    /// An instruction from values to a value of one of the IR's types.
    pub fn op(&mut self, opcode: Opcode, ty: Type, operands: &[Word]) -> Word {
        let ty = self.type_of(ty);
        self.instruction(opcode, ty, ids(operands))
    }

    /// A call of one of OpenCL's built-in functions.
    pub fn call(&mut self, function: OpenclStd100Op, ty: Type, arguments: &[Word]) -> Word {
        let mut operands = vec![
            Operand::IdRef(self.opencl_std),
            Operand::LiteralExtInstInteger(function as u32),
        ];
        operands.extend(ids(arguments));
        let ty = self.type_of(ty);
        self.instruction(Opcode::ExtInst, ty, operands)
    }

    pub fn value(&mut self, value: Value) -> Word {
        match value {
            Value::Const(constant) => self.constant(constant.ty(), constant.bits()),
            Value::Reg(reg) => self.registers[&reg],
        }
    }

    /// A pointer to new storage of the thread's own.
    pub fn local(&mut self, ty: Word) -> Word {
        let pointer = self.module.type_pointer(None, StorageClass::Function, ty);
        let id = self.module.id();
        let class = vec![Operand::StorageClass(StorageClass::Function)];
        self.locals.push(Instruction::new(
            Opcode::Variable,
            Some(pointer),
            Some(id),
            class,
        ));
        id
    }

    pub fn variable(&mut self, var: Var) -> Word {
        if let Some(&id) = self.variables.get(&var) {
            return id;
        }
        let ty = self.type_of(var.ty);
        let id = self.local(ty);
        self.variables.insert(var, id);
        id
    }

    pub fn evaluate(&mut self, op: Op, ty: Type) -> Result<Word> {
        Ok(match op {
            Op::Position(Position::Thread) => self.coordinate(BuiltIn::LocalInvocationId, 0),
            Op::Position(Position::Block(axis)) => self.coordinate(BuiltIn::WorkgroupId, axis),
            Op::Unary(op, a) => self.unary(op, a),
            Op::Binary(op, a, b) => self.binary(op, a, b),
            Op::Compare(op, a, b) => {
                let operands = [a, b].map(|value| self.value(value));
                self.compare(op, a.ty(), operands)
            }
            Op::Select(condition, a, b) => {
                let operands = [condition, a, b].map(|value| self.value(value));
                self.op(Opcode::Select, ty, &operands)
            }
            Op::MulAdd(a, b, c) => {
                let operands = [a, b, c].map(|value| self.value(value));
                self.call(OpenclStd100Op::fma, ty, &operands)
            }
            Op::Cast(a) => self.cast(a, ty),
            Op::Bitcast(a) => self.bitcast(a, ty),
            Op::Get(var) => {
                let variable = self.variable(var);
                self.op(Opcode::Load, ty, &[variable])
            }
            Op::Address(region) => self.op(Opcode::Bitcast, ty, &[self.regions[region.0]]),
            Op::Offset {
                base,
                index,
                stride,
                confined: _,
            } => self.offset(base, index, stride),
            Op::Load(pointer) => self.load(pointer, ty, 1),
            Op::Atomic {
                op,
                pointer,
                order,
                scope,
            } => self.atomic(ty, op, pointer, order, scope)?,
            Op::Warp(_) => return Err(crate::messages::no_warps()),
        })
    }

    fn coordinate(&mut self, built_in: BuiltIn, axis: u8) -> Word {
        let size = self.type_of(Type::U64);
        let vector = self.module.type_vector(size, 3);
        let known = self.built_ins.iter().find(|(known, _)| *known == built_in);
        let variable = known.map(|&(_, variable)| variable).unwrap_or_else(|| {
            let pointer = self.module.type_pointer(None, StorageClass::Input, vector);
            let variable = self
                .module
                .variable(pointer, None, StorageClass::Input, None);
            self.module
                .decorate(variable, Decoration::BuiltIn, [Operand::BuiltIn(built_in)]);
            self.module.decorate(variable, Decoration::Constant, []);
            self.built_ins.push((built_in, variable));
            variable
        });
        let coordinates = self.instruction(Opcode::Load, vector, ids(&[variable]));
        let coordinate = self.lane(coordinates, Type::U64, axis.into());
        self.op(Opcode::UConvert, Type::U32, &[coordinate])
    }

    pub fn lane(&mut self, vector: Word, ty: Type, lane: u32) -> Word {
        let operands = vec![Operand::IdRef(vector), Operand::LiteralBit32(lane)];
        let ty = self.type_of(ty);
        self.instruction(Opcode::CompositeExtract, ty, operands)
    }

    pub fn finish(mut self, program: &Program) -> Vec<u32> {
        self.terminate(Opcode::Return, &[]);
        self.blocks[0].instructions.splice(..0, self.locals);

        let mut module = self.module;
        let (id, void) = (module.id(), module.type_void());
        let param_types = self.params.iter().filter_map(|param| param.result_type);
        let signature = vec![
            Operand::FunctionControl(FunctionControl::NONE),
            Operand::IdRef(module.type_function(void, param_types)),
        ];
        module.module_mut().functions.push(dr::Function {
            def: Some(Instruction::new(
                Opcode::Function,
                Some(void),
                Some(id),
                signature,
            )),
            parameters: self.params,
            blocks: self.blocks,
            end: Some(Instruction::new(
                Opcode::FunctionEnd,
                None,
                None,
                Vec::new(),
            )),
        });

        let name = symbol::entry_point(&program.function().name);
        let inputs: Vec<_> = self
            .built_ins
            .iter()
            .map(|&(_, variable)| variable)
            .collect();
        module.entry_point(ExecutionModel::Kernel, id, name, inputs);
        module.execution_mode(id, ExecutionMode::ContractionOff, []);
        module.execution_mode(id, ExecutionMode::LocalSize, [program.threads(), 1, 1]);
        module.module().assemble()
    }
}

pub fn ids(words: &[Word]) -> Vec<Operand> {
    words.iter().copied().map(Operand::IdRef).collect()
}
