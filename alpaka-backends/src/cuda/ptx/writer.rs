//! The text of a kernel's body, and its registers.

use super::arena::Arena;
use super::maps::MapParam;
use super::operand::{Class, Operand, register_type};
use alpaka_ir::{Function, GroupSums, Label, Op, Position, Reg, Result, Stmt, Type, Value};
use std::collections::{HashMap, HashSet};

/// Appends one instruction, given as to `format!` and without its semicolon.
macro_rules! put {
    ($writer:expr, $($format:tt)*) => {{
        let instruction = format!($($format)*);
        $writer.instruction(&instruction)
    }};
}
pub(super) use put;

pub struct Writer<'a> {
    pub function: &'a Function,
    /// The source files, which PTX counts from one.
    files: Vec<String>,
    code: String,
    /// How many registers of each class are in use.
    counts: [u32; Class::ALL.len()],
    /// By the number of the IR's register or variable.
    registers: HashMap<u32, Operand>,
    jump_targets: u32,
    /// The 64-bit registers that only extend a narrower integer, with that integer.
    pub widened: HashMap<Reg, Reg>,
    /// The blocks after which the thread ends.
    pub final_blocks: HashSet<Label>,
    pub arena: Option<Arena>,
    /// The registers of groups' sums.
    pub group_sums: HashMap<GroupSums, Vec<Operand>>,
    pub maps: Vec<MapParam>,
    /// The least compute capability that has all the instructions so far.
    pub capability: (i32, i32),
}

impl<'a> Writer<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self {
            function,
            files: Vec::new(),
            code: String::new(),
            counts: Default::default(),
            registers: HashMap::new(),
            jump_targets: 0,
            widened: HashMap::new(),
            final_blocks: HashSet::new(),
            arena: Arena::of(function),
            group_sums: HashMap::new(),
            maps: Vec::new(),
            capability: super::MIN_COMPUTE_CAPABILITY,
        }
    }

    /// Puts the instructions that follow at the statement's place in the user's source.
    pub fn locate(&mut self, stmt: &Stmt) {
        if let Some(site) = self.function.site_of(stmt) {
            let file = crate::symbol::file_name(site);
            let earlier = position_in(&mut self.files, file);
            self.code += &format!("\t.loc {} {} {}\n", earlier + 1, site.line(), site.column());
        }
    }

    pub fn declare_files(&self) -> String {
        (1..)
            .zip(&self.files)
            .map(|(number, file)| format!(".file {number} \"{file}\"\n"))
            .collect()
    }

    pub fn instruction(&mut self, text: &str) {
        self.code.extend(["\t", text, ";\n"]);
    }

    /// Appends statements whose declarations end with them.
    pub fn scoped(&mut self, text: &str) {
        self.code.extend(["\t{ ", text, " }\n"]);
    }

    /// A new name to jump to.
    pub fn jump_target(&mut self) -> String {
        self.jump_targets += 1;
        format!("$L{}", self.jump_targets)
    }

    pub fn place(&mut self, target: &str) {
        self.code.extend([target, ":\n"]);
    }

    pub fn temporary(&mut self, class: Class) -> Operand {
        let count = &mut self.counts[class as usize];
        *count += 1;
        Operand::Register(class, *count - 1)
    }

    /// The register for the IR's register or variable `id`.
    pub fn register(&mut self, id: u32, ty: Type) -> Operand {
        if let Some(&register) = self.registers.get(&id) {
            return register;
        }
        let register = self.temporary(Class::of(ty));
        self.registers.insert(id, register);
        register
    }

    /// A register or, where PTX allows one, an immediate.
    pub fn operand(&mut self, value: Value) -> Operand {
        match value {
            Value::Const(constant) if constant.ty() != Type::Bool => Operand::Immediate(constant),
            Value::Const(_) | Value::Reg(_) => self.in_register(value),
        }
    }

    pub fn in_register(&mut self, value: Value) -> Operand {
        match value {
            Value::Reg(reg) => self.register(reg.id, reg.ty),
            Value::Const(constant) => {
                let class = Class::of(constant.ty());
                let register = self.temporary(class);
                put!(
                    self,
                    "mov.{class} {register}, {}",
                    Operand::Immediate(constant)
                );
                register
            }
        }
    }

    /// Extends a narrow integer again, after an operation that may have carried out of it.
    pub fn wrap(&mut self, register: Operand, ty: Type) {
        if ty.is_int() && ty.size() < 4 {
            let (wide, bits) = (register_type(ty), ty.bits());
            if ty.is_signed() {
                put!(self, "cvt.{wide}.s{bits} {register}, {register}");
            } else {
                put!(self, "and.b32 {register}, {register}, {}", (1 << bits) - 1);
            }
        }
    }

    pub fn define(&mut self, reg: Reg, op: Op) -> Result<()> {
        let (to, ty) = (self.in_register(reg.into()), reg.ty);
        match op {
            Op::Position(Position::Thread) => put!(self, "mov.u32 {to}, %tid.x"),
            Op::Position(Position::Block(axis)) => {
                put!(
                    self,
                    "mov.u32 {to}, %ctaid.{}",
                    ["x", "y", "z"][usize::from(axis)]
                );
            }
            Op::Unary(op, a) => self.unary(to, op, a),
            Op::Binary(op, a, b) => self.binary(to, op, a, b)?,
            Op::Compare(op, a, b) => self.compare(to, op, a, b),
            Op::Select(condition, a, b) => self.select(to, condition, a, b),
            Op::MulAdd(a, b, c) => {
                let [a, b, c] = [a, b, c].map(|value| self.operand(value));
                put!(self, "fma.rn.{} {to}, {a}, {b}, {c}", register_type(ty));
            }
            Op::Cast(a) => self.cast(reg, a),
            Op::Bitcast(a) => self.bitcast(reg, a),
            Op::Get(var) => {
                let from = self.register(var.id, var.ty);
                put!(self, "mov.{} {to}, {from}", Class::of(ty));
            }
            Op::Address(region) => self.address(reg, region),
            Op::Offset {
                base,
                index,
                stride,
                confined: _,
            } => self.offset(to, base, index, stride),
            Op::Load(pointer) => self.load(&[reg], pointer),
            Op::Atomic {
                op,
                pointer,
                order,
                scope,
            } => self.atomic(reg, op, pointer, order, scope)?,
            Op::Warp(op) => self.warp(to, op),
            Op::Tally(vote) => put!(self, "barrier.red.popc.u32 {to}, 0, {}", self.operand(vote)),
        }
        Ok(())
    }

    /// The declarations of the registers, then the code.
    pub fn finish(self) -> String {
        let used = Class::ALL
            .into_iter()
            .zip(self.counts)
            .filter(|&(_, count)| count > 0);
        let declarations: String = used
            .map(|(class, count)| format!("\t.reg .{class} {}<{count}>;\n", class.prefix()))
            .collect();
        declarations + "\n" + &self.code
    }
}

/// Where `item` is in `list`, to which it is added if it is new.
pub fn position_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    let earlier = list.iter().take_while(|&known| *known != item).count();
    list.extend((earlier == list.len()).then_some(item));
    earlier
}
