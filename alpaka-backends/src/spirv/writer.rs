//! The module under construction, and the instructions of its one function.

use super::instruction::{
    Annotation, BlockId, Effect, Expr, Id, Section, Terminator, TypeDef, TypeId, Unary,
};
use super::module::Module;
use crate::symbol;
use alpaka_ir::{
    Const, Function, Label, Op, Position, Program, Reg, Result, Stmt, Type, Value, Var,
};
use spirv::{BuiltIn, Capability, OpenclStd100Op, StorageClass};
use std::collections::HashMap;

pub struct Writer<'a> {
    function: &'a Function,
    pub warp_size: usize,
    /// The name of each source file.
    files: HashMap<&'static str, Id>,
    pub module: Module,
    pub opencl_std: Id,
    /// The type and the id of each parameter.
    pub params: Vec<(TypeId, Id)>,
    /// The function's variables, which must come first in its first block.
    locals: Section,
    /// All its blocks, less the label of the first.
    blocks: Section,
    /// Whether the last block still lacks its terminator. If not, what follows cannot run.
    pub reachable: bool,
    built_ins: Vec<(BuiltIn, Id)>,
    pub types: HashMap<Type, TypeId>,
    pub constants: HashMap<Const, Id>,
    pub registers: HashMap<Reg, Id>,
    variables: HashMap<Var, Id>,
    /// The variable of each region.
    pub regions: Vec<Id>,
    /// For each open block that something leaves, the label after it.
    pub exits: HashMap<Label, BlockId>,
}

impl<'a> Writer<'a> {
    pub fn new(function: &'a Function, warp_size: usize) -> Self {
        let mut module = Module::default();
        module.require(Capability::Addresses);
        module.require(Capability::Kernel);
        Self {
            function,
            warp_size,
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
            let (line, column) = (site.line(), site.column());
            self.effect(Effect::Line { file, line, column });
        }
    }

    pub fn begin_block(&mut self, label: BlockId) {
        self.blocks.label(label);
        self.reachable = true;
    }

    /// Ends the block, unless it has ended already.
    pub fn terminate(&mut self, terminator: Terminator) {
        if self.reachable {
            self.blocks.terminator(terminator);
            self.reachable = false;
        }
    }

    pub fn effect(&mut self, effect: Effect) {
        self.blocks.effect(effect);
    }

    /// An instruction whose result has any type.
    pub fn instruction(&mut self, ty: TypeId, expr: Expr<'_>) -> Id {
        let result = self.module.id();
        self.blocks.expr(result, ty, expr);
        result
    }

    /// An instruction whose result has one of the IR's types.
    pub fn op(&mut self, ty: Type, expr: Expr<'_>) -> Id {
        let ty = self.type_of(ty);
        self.instruction(ty, expr)
    }

    /// A call of one of OpenCL's built-in functions.
    pub fn call(&mut self, function: OpenclStd100Op, ty: Type, arguments: &[Id]) -> Id {
        let set = self.opencl_std;
        self.op(
            ty,
            Expr::OpenclStd {
                set,
                function,
                arguments,
            },
        )
    }

    /// Reads a variable.
    pub fn get(&mut self, ty: TypeId, pointer: Id) -> Id {
        let alignment = None;
        self.instruction(ty, Expr::Load { pointer, alignment })
    }

    /// Assigns a variable.
    pub fn set(&mut self, pointer: Id, value: Id) {
        self.effect(Effect::Store {
            pointer,
            value,
            alignment: None,
        });
    }

    pub fn value(&mut self, value: Value) -> Id {
        match value {
            Value::Const(constant) => self.constant(constant.ty(), constant.bits()),
            Value::Reg(reg) => self.registers[&reg],
        }
    }

    /// A pointer to new storage of the thread's own.
    ///
    /// If it `is_read_unwritten`, it starts as zeros. LLVM would take such a value for undefined, and drop the code that computes with it.
    pub fn local(&mut self, ty: TypeId, is_read_unwritten: bool) -> Id {
        let (class, id) = (StorageClass::Function, self.module.id());
        let pointer = self.module.pointer(class, ty);
        let zeros = is_read_unwritten.then(|| self.module.declare(ty, Expr::ConstantNull));
        self.locals.expr(id, pointer, Expr::Variable(class, zeros));
        id
    }

    pub fn variable(&mut self, var: Var) -> Id {
        if let Some(&id) = self.variables.get(&var) {
            return id;
        }
        let ty = self.type_of(var.ty);
        let id = self.local(ty, true);
        self.variables.insert(var, id);
        id
    }

    pub fn evaluate(&mut self, op: Op, ty: Type) -> Result<Id> {
        Ok(match op {
            Op::Position(Position::Thread) => self.coordinate(BuiltIn::LocalInvocationId, 0),
            Op::Position(Position::Block(axis)) => self.coordinate(BuiltIn::WorkgroupId, axis),
            Op::Unary(op, a) => self.unary(op, a),
            Op::Binary(op, a, b) => self.binary(op, a, b)?,
            Op::Compare(op, a, b) => self.compare(op, a, b),
            Op::Select(condition, a, b) => {
                let operands = [condition, a, b].map(|value| self.value(value));
                self.op(ty, Expr::Select(operands))
            }
            Op::MulAdd(a, b, c) => {
                let operands = [a, b, c].map(|value| self.value(value));
                self.call(OpenclStd100Op::fma, ty, &operands)
            }
            Op::Cast(a) => self.cast(a, ty),
            Op::Bitcast(a) => self.bitcast(a, ty),
            Op::Get(var) => {
                let (variable, ty) = (self.variable(var), self.type_of(ty));
                self.get(ty, variable)
            }
            Op::Address(region) => self.op(ty, Expr::Unary(Unary::Bitcast, self.regions[region.0])),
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
            Op::Warp(op) => self.warp(op, ty)?,
            Op::Tally(_) => return Err(crate::messages::no_warps()),
        })
    }

    fn coordinate(&mut self, built_in: BuiltIn, axis: u8) -> Id {
        let vector = self.pack_type(Type::U64, 3);
        let known = self.built_ins.iter().find(|(known, _)| *known == built_in);
        let variable = known.map(|&(_, variable)| variable).unwrap_or_else(|| {
            let variable = self.module.variable(StorageClass::Input, vector, None);
            self.module
                .decorate(variable, Annotation::BuiltIn(built_in));
            self.module.decorate(variable, Annotation::Constant);
            self.built_ins.push((built_in, variable));
            variable
        });
        let (composite, index) = (self.get(vector, variable), axis.into());
        let coordinate = self.op(Type::U64, Expr::CompositeExtract { composite, index });
        self.op(Type::U32, Expr::Unary(Unary::UConvert, coordinate))
    }

    pub fn finish(mut self, program: &Program) -> Vec<u32> {
        self.terminate(Terminator::Return);
        let (mut module, mut function) = (self.module, Section::default());
        let (id, result) = (module.id(), module.ty(TypeDef::Void));
        let params = self.params.iter().map(|&(ty, _)| ty).collect();
        let signature = module.ty(TypeDef::Function { result, params });
        function.begin_function(id, result, signature);
        for &(ty, param) in &self.params {
            function.expr(param, ty, Expr::FunctionParameter);
        }
        function.label(module.block());
        function.append(self.locals);
        function.append(self.blocks);
        function.end_function();

        let name = symbol::entry_point(&program.function().name);
        let inputs = Vec::from_iter(self.built_ins.iter().map(|&(_, variable)| variable));
        module.assemble(&name, id, &inputs, program.threads(), function)
    }
}
