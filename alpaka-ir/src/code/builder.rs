//! Appends statements to a function. It folds what is known, and computes no pure value twice.

use super::bounds::Span;
use super::{
    BinaryOp, CompareOp, Function, Label, Op, Reg, RegionId, Stmt, Type, UnaryOp, Value, Var,
};
use std::collections::HashMap;

/// A function under construction, with the lists of statements that are still open.
pub struct Builder {
    /// The source of new numbers and regions. Its body is filled by [`Builder::finish`].
    pub function: Function,
    list: List,
    outer: Vec<List>,
    definitions: HashMap<Reg, Op>,
    computed: HashMap<(Type, Op), Reg>,
    facts: HashMap<Reg, bool>,
    pub(super) maxima: HashMap<Reg, u64>,
    pub(super) spans: HashMap<Reg, Span>,
}

/// An open list, and what is known only until it closes.
#[derive(Default)]
struct List {
    stmts: Vec<Stmt>,
    computed: Vec<(Type, Op)>,
    facts: Vec<Reg>,
}

impl Builder {
    /// Starts a new body for `function`.
    pub fn new(function: Function) -> Self {
        Self {
            function,
            list: List::default(),
            outer: Vec::new(),
            definitions: HashMap::new(),
            computed: HashMap::new(),
            facts: HashMap::new(),
            maxima: HashMap::new(),
            spans: HashMap::new(),
        }
    }

    /// The function with the statements that were added.
    pub fn finish(mut self) -> Function {
        self.function.body = self.list.stmts;
        self.function
    }

    /// Adds a statement as it is.
    pub fn push(&mut self, stmt: Stmt) {
        self.list.stmts.push(stmt);
    }

    /// Adds statements as they are.
    pub fn extend(&mut self, stmts: impl IntoIterator<Item = Stmt>) {
        self.list.stmts.extend(stmts);
    }

    /// Starts a nested list.
    pub fn open(&mut self) {
        self.outer.push(std::mem::take(&mut self.list));
    }

    /// Ends the innermost list and gives its statements.
    pub fn close(&mut self) -> Vec<Stmt> {
        let list = std::mem::replace(&mut self.list, self.outer.pop().unwrap_or_default());
        for key in &list.computed {
            self.computed.remove(key);
        }
        for reg in &list.facts {
            self.facts.remove(reg);
        }
        list.stmts
    }

    /// The statements that `fill` adds, as a list of their own.
    pub fn nested(&mut self, fill: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        self.open();
        fill(self);
        self.close()
    }

    /// Runs what `fill` adds only if `condition` holds.
    pub fn when(&mut self, condition: Value, fill: impl FnOnce(&mut Self)) {
        let then = self.nested(fill);
        self.push(Stmt::If(condition, then, Vec::new()));
    }

    /// Gives what `compute` does if `condition` holds, and else `fallback`. Unlike a selection, it computes only then.
    pub fn guarded(
        &mut self,
        condition: Value,
        fallback: Value,
        compute: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        match condition.known() {
            Some(0) => fallback,
            Some(_) => compute(self),
            None => {
                let result = self.function.var(fallback.ty());
                self.push(Stmt::Set(result, fallback));
                self.when(condition, |ir| {
                    let value = compute(ir);
                    ir.push(Stmt::Set(result, value));
                });
                self.get(result)
            }
        }
    }

    /// Passes each statement of `body` to `replace`, which emits any number of statements in its place.
    /// A statement's nested lists are rewritten before the statement itself.
    pub fn rewrite(&mut self, body: Vec<Stmt>, replace: &mut dyn FnMut(&mut Self, Stmt)) {
        for mut stmt in body {
            for body in stmt.bodies_mut() {
                *body = self.nested(|ir| ir.rewrite(std::mem::take(body), replace));
            }
            replace(self, stmt);
        }
    }

    /// Adds a parameter to the function.
    pub fn param(&mut self, ty: Type) -> Value {
        let reg = self.function.reg(ty);
        self.function.params.push(reg);
        reg.into()
    }

    /// Leaves `label` unless `condition` holds.
    pub fn leave_unless(&mut self, condition: Value, label: Label) {
        self.push(Stmt::If(condition, Vec::new(), vec![Stmt::Leave(label)]));
    }

    /// Notes that a `Bool` is `truth` for the rest of the open list.
    pub fn assume(&mut self, condition: Value, truth: bool) {
        let Value::Reg(reg) = condition else { return };
        if self.facts.insert(reg, truth).is_none() {
            self.list.facts.push(reg);
        }
        match (self.definition(condition), truth) {
            (Some(Op::Unary(UnaryOp::Not, a)), _) => self.assume(a, !truth),
            (Some(Op::Binary(BinaryOp::And, a, b)), true)
            | (Some(Op::Binary(BinaryOp::Or, a, b)), false) => {
                self.assume(a, truth);
                self.assume(b, truth);
            }
            _ => {}
        }
    }

    /// Notes that a loop's index is below `end` in the open list, which must be the loop's body.
    pub fn assume_below(&mut self, index: Reg, end: Value) {
        let below = self.compare(CompareOp::Lt, index.into(), end);
        self.assume(below, true);
        if let Some(end) = self.maximum(end) {
            self.maxima.insert(index, end.saturating_sub(1));
        }
    }

    /// `value`, or the constant that it is known to be here.
    pub fn refine(&self, value: Value) -> Value {
        match value {
            Value::Reg(reg) if reg.ty == Type::Bool => self
                .facts
                .get(&reg)
                .map_or(value, |&truth| Value::bool(truth)),
            _ => value,
        }
    }

    /// The pure operation that gave `value`.
    pub fn definition(&self, value: Value) -> Option<Op> {
        match value {
            Value::Reg(reg) => self.definitions.get(&reg).copied(),
            Value::Const(_) => None,
        }
    }

    /// The result of `op`, of type `ty`.
    pub fn op(&mut self, ty: Type, mut op: Op) -> Value {
        op.operands_mut(|value| *value = self.refine(*value));
        if let Some(value) = self.fold(ty, op) {
            return value;
        }
        if let Some(&reg) = self.computed.get(&(ty, op)) {
            return self.refine(reg.into());
        }
        let reg = self.function.reg(ty);
        if op.is_pure() {
            self.computed.insert((ty, op), reg);
            self.list.computed.push((ty, op));
        }
        self.learn(reg, op);
        self.push(Stmt::Let(reg, op));
        reg.into()
    }

    /// Notes what is known of a register that has this one definition, without adding a statement.
    pub fn learn(&mut self, reg: Reg, op: Op) {
        if op.is_pure() {
            self.definitions.insert(reg, op);
            self.note_bounds(reg, op);
        }
    }

    /// Adds `op` as it is, for operands that a copied statement may have defined more than once.
    pub fn verbatim(&mut self, ty: Type, op: Op) -> Value {
        let reg = self.function.reg(ty);
        self.push(Stmt::Let(reg, op));
        reg.into()
    }

    /// [`Op::Unary`].
    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.op(a.ty(), Op::Unary(op, a))
    }

    /// [`Op::Binary`].
    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.op(a.ty(), Op::Binary(op, a, b))
    }

    /// [`Op::Compare`].
    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.op(Type::Bool, Op::Compare(op, a, b))
    }

    /// [`Op::Select`].
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.op(a.ty(), Op::Select(condition, a, b))
    }

    /// [`Op::Cast`].
    pub fn cast(&mut self, a: Value, to: Type) -> Value {
        self.op(to, Op::Cast(a))
    }

    /// `!a`.
    pub fn not(&mut self, a: Value) -> Value {
        self.unary(UnaryOp::Not, a)
    }

    /// `a & b`.
    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(BinaryOp::And, a, b)
    }

    /// `a | b`.
    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.binary(BinaryOp::Or, a, b)
    }

    /// `a + b`.
    pub fn add(&mut self, a: Value, b: Value) -> Value {
        self.binary(BinaryOp::Add, a, b)
    }

    /// `a - b`.
    pub fn sub(&mut self, a: Value, b: Value) -> Value {
        self.binary(BinaryOp::Sub, a, b)
    }

    /// `a * b`.
    pub fn mul(&mut self, a: Value, b: Value) -> Value {
        self.binary(BinaryOp::Mul, a, b)
    }

    /// A pointer to the `index`th object of `stride` bytes, which its accesses stay inside.
    pub fn item(&mut self, base: Value, index: Value, stride: Value) -> Value {
        self.op(
            base.ty(),
            Op::Offset {
                base,
                index,
                stride,
                confined: true,
            },
        )
    }

    /// [`Op::Offset`], with no promise.
    pub fn offset(&mut self, base: Value, index: Value, stride: Value) -> Value {
        self.op(
            base.ty(),
            Op::Offset {
                base,
                index,
                stride,
                confined: false,
            },
        )
    }

    /// [`Op::Address`].
    pub fn address(&mut self, region: RegionId) -> Value {
        self.op(
            Type::Ptr(self.function.regions[region.0].space),
            Op::Address(region),
        )
    }

    /// [`Op::Get`].
    pub fn get(&mut self, var: Var) -> Value {
        self.op(var.ty, Op::Get(var))
    }

    /// The bits of a number or a `Bool`, zero-extended to a `U64`.
    pub fn word(&mut self, value: Value) -> Value {
        let bits = if value.ty() == Type::Bool {
            value
        } else {
            self.op(value.ty().unsigned(), Op::Bitcast(value))
        };
        self.cast(bits, Type::U64)
    }

    /// How many integers `start..end` holds, as a `U64`.
    pub fn count(&mut self, start: Value, end: Value) -> Value {
        let end = self.binary(BinaryOp::Max, start, end);
        let distance = self.sub(end, start);
        self.word(distance)
    }
}
