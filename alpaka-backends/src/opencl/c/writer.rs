//! The text of a kernel's body, and its names.

use super::types::{literal, name};
use super::{Dialect, arithmetic};
use alpaka_ir::{Function, Op, Position, Reg, Result, Site, Stmt, Type, Value, Var};
use std::collections::{BTreeSet, HashMap};

/// Appends one line, given as to `format!`.
macro_rules! put {
    ($writer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $writer.line(&line)
    }};
}
pub(super) use put;

pub struct Writer<'a> {
    function: &'a Function,
    pub dialect: Dialect,
    site: Option<Site>,
    declarations: String,
    code: String,
    /// How many braces are open within the kernel's own.
    pub depth: usize,
    pub jump_targets: u32,
    variables: BTreeSet<Var>,
    /// The types through which memory is accessed.
    pub accessed: BTreeSet<String>,
    /// For a pointer that is known to come from one parameter or region, the name of that. Such a
    /// register holds only its distance from there, so the compiler sees what each access touches.
    /// Any other pointer holds its whole address.
    pub roots: HashMap<Reg, String>,
}

/// The name of what a register holds.
pub fn register(reg: Reg) -> String {
    format!("r{}", reg.id)
}

impl<'a> Writer<'a> {
    pub fn new(function: &'a Function, dialect: Dialect) -> Self {
        Self {
            function,
            dialect,
            site: None,
            declarations: String::new(),
            code: String::new(),
            depth: 0,
            jump_targets: 0,
            variables: BTreeSet::new(),
            accessed: BTreeSet::new(),
            roots: HashMap::new(),
        }
    }

    /// Puts the lines that follow at the statement's place in the user's source.
    pub fn locate(&mut self, stmt: &Stmt) {
        self.site = self.function.site_of(stmt).or(self.site);
    }

    pub fn line(&mut self, text: &str) {
        if let Some(site) = self.site {
            self.code += &format!(
                "#line {} \"{}\"\n",
                site.line(),
                crate::symbol::file_name(site)
            );
        }
        self.code.extend([&"\t".repeat(self.depth + 1), text, "\n"]);
    }

    /// An expression that binds as tightly as a cast. For a pointer, its whole address.
    pub fn value(&self, value: Value) -> String {
        match value {
            Value::Const(constant) => literal(constant),
            Value::Reg(reg) => match self.roots.get(&reg) {
                Some(root) => format!("((ulong){root} + {})", register(reg)),
                None => register(reg),
            },
        }
    }

    pub fn variable(&mut self, var: Var) -> String {
        self.variables.insert(var);
        format!("v{}", var.id)
    }

    pub fn bind(&mut self, reg: Reg, expression: &str) {
        self.assign_new(name(reg.ty), &register(reg), expression);
    }

    /// Declares a name at the kernel's start, and assigns it here. If it were declared here, clang would route each `goto`
    /// out of this scope through a switch that ends its lifetime, which NVIDIA's compiler does not undo.
    pub fn assign_new(&mut self, ty: &str, name: &str, expression: &str) {
        self.declarations += &format!("\t{ty} {name};\n");
        put!(self, "{name} = {expression};");
    }

    pub fn define(&mut self, reg: Reg, op: Op) -> Result<()> {
        let ty = reg.ty;
        let expression = match op {
            Op::Position(Position::Thread) => "(uint)get_local_id(0)".into(),
            Op::Position(Position::Block(axis)) => format!("(uint)get_group_id({axis})"),
            Op::Unary(op, a) => arithmetic::unary(op, ty, &self.value(a)),
            Op::Binary(op, a, b) => arithmetic::binary(op, ty, &self.value(a), &self.value(b))?,
            Op::Compare(op, a, b) => {
                arithmetic::compare(op, a.ty(), &self.value(a), &self.value(b))
            }
            Op::Select(condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|value| self.value(value));
                arithmetic::select(ty, &condition, &a, &b)
            }
            Op::MulAdd(a, b, c) => format!(
                "fma({})",
                [a, b, c].map(|value| self.value(value)).join(", ")
            ),
            Op::Cast(a) => arithmetic::cast(&self.value(a), a.ty(), ty),
            Op::Bitcast(a) => format!("as_{}({})", name(ty), self.value(a)),
            // NVIDIA's compiler would send the lanes that set a flag in a loop straight to the code that the flag guards.
            // Those that leave the loop in different trips then run that code apart.
            Op::Get(var) if ty == Type::Bool => format!("keep_wide({}) != 0", self.variable(var)),
            Op::Get(var) => self.variable(var),
            Op::Address(region) => self.start_of(reg, format!("region{}", region.0)),
            Op::Offset {
                base,
                index,
                stride,
                confined: _,
            } => self.offset(reg, base, index, stride),
            Op::Load(pointer) => self.place(pointer, ty, 1),
            Op::Atomic {
                op,
                pointer,
                order,
                scope,
            } => return self.atomic(reg, op, pointer, order, scope),
            Op::Warp(op) => self.warp(op)?,
            Op::Tally(_) => return Err(crate::messages::no_warps()),
        };
        self.bind(reg, &expression);
        Ok(())
    }

    /// The declarations, then the code. Variables start at zero, as reading an unset one is undefined.
    pub fn finish(self) -> String {
        let aliases = self
            .accessed
            .iter()
            .map(|ty| format!("\ttypedef {ty} __attribute__((may_alias)) any_{ty};\n"));
        let variables = self
            .variables
            .iter()
            .map(|var| format!("\t{} v{} = 0;\n", name(var.ty), var.id));
        aliases
            .chain(variables)
            .chain([self.declarations, self.code])
            .collect()
    }
}
