//! The module under construction, and the instructions of its one function.

use super::module::{Module, Section};
use crate::symbol;
use alpaka_ir::{
    Const, Function, Label, Op, Position, Program, Reg, Result, Stmt, Type, Value, Var,
};
use spirv::{
    BuiltIn, Capability, Decoration, FunctionControl, Op as Opcode, OpenclStd100Op, StorageClass,
    Word,
};
use std::collections::HashMap;

pub struct Writer<'a> {
    function: &'a Function,
    /// The name of each source file.
    files: HashMap<&'static str, Word>,
    pub module: Module,
    opencl_std: Word,
    /// The type and the id of each parameter.
    pub params: Vec<[Word; 2]>,
    /// The function's variables, which must come first in its first block.
    locals: Section,
    /// All its blocks, less the label of the first.
    blocks: Section,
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
        let mut module = Module::default();
        module.require(Capability::Addresses);
        module.require(Capability::Kernel);
        Self {
            function,
            files: HashMap::new(),
            opencl_std: module.import("OpenCL.std"),
            module,
            params: Vec::new(),
            locals: Section::default(),
            blocks: Section::default(),
            reachable: true,
            built_ins: Vec::new(),
            types: HashMap::new(),
            constants: HashMap::new(),
            registers: HashMap::new(),
            variables: HashMap::new(),
            regions: Vec::new(),
            exits: HashMap::new(),
        }
    }

    /// Puts the instructions that follow at the statement's place in the user's source.
    pub fn locate(&mut self, stmt: &Stmt) {
        if let Some(site) = self.function.site_of(stmt) {
            let file = *self
                .files
                .entry(site.file())
                .or_insert_with(|| self.module.string(site.file()));
            self.effect(Opcode::Line, &[file, site.line(), site.column()]);
        }
    }

    pub fn begin_block(&mut self, label: Word) {
        self.effect(Opcode::Label, &[label]);
        self.reachable = true;
    }

    /// Ends the block, unless it has ended already.
    pub fn terminate(&mut self, opcode: Opcode, operands: &[Word]) {
        if self.reachable {
            self.effect(opcode, operands);
            self.reachable = false;
        }
    }

    /// An instruction without a result.
    pub fn effect(&mut self, opcode: Opcode, operands: &[Word]) {
        self.blocks.push(opcode, &[operands]);
    }

    /// An instruction with a result, in full generality.
    pub fn instruction(&mut self, opcode: Opcode, ty: Word, operands: &[Word]) -> Word {
        let result = self.module.id();
        self.blocks.push(opcode, &[&[ty, result], operands]);
        result
    }

    /// An instruction from values to a value of one of the IR's types.
    pub fn op(&mut self, opcode: Opcode, ty: Type, operands: &[Word]) -> Word {
        let ty = self.type_of(ty);
        self.instruction(opcode, ty, operands)
    }

    /// A call of one of OpenCL's built-in functions.
    pub fn call(&mut self, function: OpenclStd100Op, ty: Type, arguments: &[Word]) -> Word {
        self.op(
            Opcode::ExtInst,
            ty,
            &[&[self.opencl_std, function as Word], arguments].concat(),
        )
    }

    pub fn value(&mut self, value: Value) -> Word {
        match value {
            Value::Const(constant) => self.constant(constant.ty(), constant.bits()),
            Value::Reg(reg) => self.registers[&reg],
        }
    }

    /// A pointer to new storage of the thread's own.
    pub fn local(&mut self, ty: Word) -> Word {
        let (class, id) = (StorageClass::Function, self.module.id());
        let pointer = self.module.pointer(class, ty);
        self.locals
            .push(Opcode::Variable, &[&[pointer, id, class as Word]]);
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
        let vector = self.pack_type(Type::U64, 3);
        let known = self.built_ins.iter().find(|(known, _)| *known == built_in);
        let variable = known.map(|&(_, variable)| variable).unwrap_or_else(|| {
            let variable = self.module.variable(StorageClass::Input, vector, None);
            self.module
                .decorate(variable, Decoration::BuiltIn, &[built_in as Word]);
            self.module.decorate(variable, Decoration::Constant, &[]);
            self.built_ins.push((built_in, variable));
            variable
        });
        let coordinates = self.instruction(Opcode::Load, vector, &[variable]);
        let coordinate = self.op(
            Opcode::CompositeExtract,
            Type::U64,
            &[coordinates, axis.into()],
        );
        self.op(Opcode::UConvert, Type::U32, &[coordinate])
    }

    pub fn finish(mut self, program: &Program) -> Vec<u32> {
        self.terminate(Opcode::Return, &[]);
        let (mut module, mut function) = (self.module, Section::default());
        let (id, void) = (module.id(), module.ty(Opcode::TypeVoid, &[]));
        let types = [void]
            .into_iter()
            .chain(self.params.iter().map(|&[ty, _]| ty));
        let signature = module.ty(Opcode::TypeFunction, &Vec::from_iter(types));
        function.push(
            Opcode::Function,
            &[&[void, id, FunctionControl::NONE.bits(), signature]],
        );
        for param in &self.params {
            function.push(Opcode::FunctionParameter, &[param]);
        }
        function.push(Opcode::Label, &[&[module.id()]]);
        function.append(self.locals);
        function.append(self.blocks);
        function.push(Opcode::FunctionEnd, &[]);

        let name = symbol::entry_point(&program.function().name);
        let inputs = Vec::from_iter(self.built_ins.iter().map(|&(_, variable)| variable));
        module.assemble(&name, id, &inputs, program.threads(), function)
    }
}
