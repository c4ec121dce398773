//! The module under construction, and the instructions of its one function.

use super::environment::Environment;
use super::instruction::{
    Access, Annotation, BlockId, Effect, Expr, Id, Section, Terminator, TypeDef, TypeId,
};
use super::module::Module;
use alpaka_ir::{Const, Function, Label, Reg, Stmt, Type, Value, Var};
use spirv::{BuiltIn, StorageClass};
use std::collections::HashMap;

pub struct Writer<'a, E> {
    pub function: &'a Function,
    /// What only its environment needs.
    pub own: E,
    pub warp_size: usize,
    pub uses_warps: bool,
    /// The name of each source file.
    files: HashMap<&'static str, Id>,
    pub module: Module,
    /// The function's variables, which must come first in its first block.
    locals: Section,
    /// All its blocks, less the label of the first.
    blocks: Section,
    /// Whether the last block still lacks its terminator. If not, what follows cannot run.
    pub reachable: bool,
    pub built_ins: Vec<(BuiltIn, Id)>,
    pub types: HashMap<Type, TypeId>,
    pub constants: HashMap<Const, Id>,
    pub registers: HashMap<Reg, Id>,
    variables: HashMap<Var, Id>,
    /// Those of the IR's blocks that are open.
    pub exits: HashMap<Label, Exit>,
}

/// Where a jump out of one of the IR's blocks goes.
pub struct Exit {
    pub target: BlockId,
    pub is_taken: bool,
}

impl<'a, E: Environment> Writer<'a, E> {
    pub fn new(function: &'a Function, module: Module, own: E, warp_size: usize) -> Self {
        Self {
            function,
            own,
            warp_size,
            uses_warps: false,
            files: HashMap::new(),
            module,
            locals: Section::default(),
            blocks: Section::default(),
            reachable: true,
            built_ins: Vec::new(),
            types: HashMap::new(),
            constants: HashMap::new(),
            registers: HashMap::new(),
            variables: HashMap::new(),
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

    /// Reads a variable.
    pub fn get(&mut self, ty: TypeId, pointer: Id) -> Id {
        let access = Access::PLAIN;
        self.instruction(ty, Expr::Load { pointer, access })
    }

    /// Assigns a variable.
    pub fn set(&mut self, pointer: Id, value: Id) {
        self.effect(Effect::Store {
            pointer,
            value,
            access: Access::PLAIN,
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

    /// The value of a built-in variable of type `ty`.
    pub fn built_in(&mut self, built_in: BuiltIn, ty: TypeId) -> Id {
        let known = self.built_ins.iter().find(|(known, _)| *known == built_in);
        let variable = known.map(|&(_, variable)| variable).unwrap_or_else(|| {
            let variable = self.module.variable(StorageClass::Input, ty, None);
            self.module
                .decorate(variable, Annotation::BuiltIn(built_in));
            self.built_ins.push((built_in, variable));
            variable
        });
        self.get(ty, variable)
    }

    /// One axis of a built-in vector of three `ty`.
    pub fn coordinate(&mut self, built_in: BuiltIn, ty: Type, axis: u8) -> Id {
        let vector = self.pack_type(ty, 3);
        let (composite, index) = (self.built_in(built_in, vector), axis.into());
        self.op(ty, Expr::CompositeExtract { composite, index })
    }

    /// The module, and the id and the instructions of its function, which takes `params`.
    pub fn finish(mut self, params: &[(TypeId, Id)]) -> (Module, Id, Section) {
        self.terminate(Terminator::Return);
        let (mut module, mut function) = (self.module, Section::default());
        let (id, result) = (module.id(), module.ty(TypeDef::Void));
        let signature = module.ty(TypeDef::Function {
            result,
            params: params.iter().map(|&(ty, _)| ty).collect(),
        });
        function.begin_function(id, result, signature);
        for &(ty, param) in params {
            function.expr(param, ty, Expr::FunctionParameter);
        }
        function.label(module.block());
        function.append(self.locals);
        function.append(self.blocks);
        function.end_function();
        (module, id, function)
    }
}
