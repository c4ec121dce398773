//! Writes a test program together with what each of its threads must compute.

use crate::case::{Case, Expectation, Input};
use alpaka_ir::{
    AtomicOp, BinaryOp, CompareOp, Const, Function, Label, Op, Order, Position, Program, Scope,
    Space, Stmt, Type, Value, Var,
};
use std::mem;

pub const NUMBERS: [Type; 10] = {
    use Type::*;
    [I8, I16, I32, I64, U8, U16, U32, U64, F32, F64]
};

pub fn index(value: usize) -> Const {
    Const::new(Type::U64, value as u64)
}

pub fn bytes_of(values: impl IntoIterator<Item = Const>) -> Vec<u8> {
    let bytes = |value: Const| {
        value
            .bits()
            .to_le_bytes()
            .into_iter()
            .take(value.ty().size())
    };
    values.into_iter().flat_map(bytes).collect()
}

pub struct Builder {
    pub function: Function,
    threads: u32,
    grid: [u32; 3],
    inputs: Vec<Input>,
    expectations: Vec<Expectation>,
    results: Value,
    /// The thread in its block, as a `U64`.
    pub thread: Value,
    /// The thread in the whole launch, as a `U64`.
    pub id: Value,
}

impl Builder {
    pub fn new(name: &str, threads: u32, grid: [u32; 3]) -> Self {
        let mut function = Function {
            name: name.into(),
            ..Function::default()
        };
        let results = function.reg(Type::Ptr(Space::Global));
        function.params.push(results);
        let mut k = Self {
            function,
            threads,
            grid,
            inputs: Vec::new(),
            expectations: Vec::new(),
            results: results.into(),
            thread: Value::index(0),
            id: Value::index(0),
        };
        for axis in (0..3).rev() {
            let block = k.position(Position::Block(axis));
            k.id = k.mul_add(k.id, grid[usize::from(axis)] as usize, block);
        }
        k.thread = k.position(Position::Thread);
        k.id = k.mul_add(k.id, threads as usize, k.thread);
        k
    }

    /// The threads in the whole launch.
    pub fn total(&self) -> usize {
        (self.threads * self.grid.iter().product::<u32>()) as usize
    }

    pub fn push(&mut self, stmt: Stmt) {
        self.function.body.push(stmt);
    }

    pub fn op(&mut self, ty: Type, op: Op) -> Value {
        let reg = self.function.reg(ty);
        self.push(Stmt::Let(reg, op));
        reg.into()
    }

    pub fn position(&mut self, position: Position) -> Value {
        let narrow = self.op(Type::U32, Op::Position(position));
        self.cast(narrow, Type::U64)
    }

    pub fn cast(&mut self, value: Value, to: Type) -> Value {
        self.op(to, Op::Cast(value))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.op(a.ty(), Op::Binary(op, a, b))
    }

    /// An operation on a `U64` and a constant.
    pub fn with(&mut self, op: BinaryOp, a: Value, b: usize) -> Value {
        self.binary(op, a, Value::index(b))
    }

    pub fn mul_add(&mut self, a: Value, factor: usize, addend: Value) -> Value {
        let product = self.with(BinaryOp::Mul, a, factor);
        self.binary(BinaryOp::Add, product, addend)
    }

    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.op(Type::Bool, Op::Compare(op, a, b))
    }

    pub fn is_multiple(&mut self, value: Value, of: usize) -> Value {
        let rest = self.with(BinaryOp::Rem, value, of);
        self.compare(CompareOp::Eq, rest, Value::index(0))
    }

    pub fn offset(&mut self, base: Value, index: Value, stride: Value) -> Value {
        let op = Op::Offset {
            base,
            index,
            stride,
            confined: false,
        };
        self.op(base.ty(), op)
    }

    pub fn load(&mut self, ty: Type, array: Value, index: Value) -> Value {
        let pointer = self.offset(array, index, Value::index(ty.size()));
        self.op(ty, Op::Load(pointer))
    }

    pub fn store(&mut self, array: Value, index: Value, value: Value) {
        let pointer = self.offset(array, index, Value::index(value.ty().size()));
        self.push(Stmt::Store(pointer, value));
    }

    pub fn atomic(&mut self, ty: Type, op: AtomicOp, pointer: Value, order: Order) -> Value {
        let scope = if pointer.ty() == Type::Ptr(Space::Shared) {
            Scope::Block
        } else {
            Scope::Device
        };
        self.op(
            ty,
            Op::Atomic {
                op,
                pointer,
                order,
                scope,
            },
        )
    }

    /// Repeats `attempt` until the `Bool` that it gives holds.
    pub fn until(&mut self, attempt: impl FnOnce(&mut Self) -> Value) {
        self.block(|k, done| {
            let body = k.nested(|k| {
                let succeeded = attempt(k);
                k.leave_if(succeeded, done);
            });
            k.push(Stmt::Loop(body));
        });
    }

    /// A shared `value` that the whole block sees.
    pub fn shared_cell(&mut self, value: Value) -> Value {
        let cell = self.memory(Space::Shared, vec![0; 8]);
        let is_first = self.compare(CompareOp::Eq, self.thread, Value::index(0));
        self.branch(is_first, |k| k.push(Stmt::Store(cell, value)), |_| {});
        self.push(Stmt::Barrier);
        cell
    }

    pub fn dynamic_region(&mut self, align: usize) -> Value {
        let region = self.function.region(Space::Shared, 1, align);
        self.function.regions[region.0].is_dynamic = true;
        self.op(Type::Ptr(Space::Shared), Op::Address(region))
    }

    pub fn var(&mut self, first: Value) -> Var {
        let var = self.function.var(first.ty());
        self.push(Stmt::Set(var, first));
        var
    }

    pub fn get(&mut self, var: Var) -> Value {
        self.op(var.ty, Op::Get(var))
    }

    pub fn add_to(&mut self, var: Var, addend: Value) {
        let old = self.get(var);
        let new = self.binary(BinaryOp::Add, old, addend);
        self.push(Stmt::Set(var, new));
    }

    fn nested(&mut self, build: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let outer = mem::take(&mut self.function.body);
        build(self);
        mem::replace(&mut self.function.body, outer)
    }

    pub fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let stmt = Stmt::If(condition, self.nested(then), self.nested(otherwise));
        self.push(stmt);
    }

    pub fn leave_if(&mut self, condition: Value, label: Label) {
        self.push(Stmt::If(condition, vec![Stmt::Leave(label)], Vec::new()));
    }

    pub fn block(&mut self, body: impl FnOnce(&mut Self, Label)) {
        let label = self.function.label();
        let body = self.nested(|k| body(k, label));
        self.push(Stmt::Block(label, body));
    }

    /// `for i in 0..end`. The body also gets the label that breaks.
    pub fn count_to(&mut self, end: Value, body: impl FnOnce(&mut Self, Value, Label)) {
        let counter = self.var(Value::index(0));
        self.block(|k, done| {
            let body = k.nested(|k| {
                let i = k.get(counter);
                let goes_on = k.compare(CompareOp::Lt, i, end);
                k.push(Stmt::If(goes_on, Vec::new(), vec![Stmt::Leave(done)]));
                k.add_to(counter, Value::index(1));
                body(k, i, done);
            });
            k.push(Stmt::Loop(body));
        });
    }

    fn param(&mut self, ty: Type, input: Input) -> Value {
        let reg = self.function.reg(ty);
        self.function.params.push(reg);
        self.inputs.push(input);
        reg.into()
    }

    pub fn scalar(&mut self, value: Const) -> Value {
        self.param(value.ty(), Input::Scalar(value))
    }

    /// A buffer that must hold `after` at the end.
    pub fn changed_buffer(&mut self, before: Vec<u8>, after: Vec<u8>) -> Value {
        self.param(
            Type::Ptr(Space::Global),
            Input::Buffer {
                before,
                after: Some(after),
            },
        )
    }

    /// A pointer to `bytes` in `space`. Shared and local memory get only their size.
    pub fn memory(&mut self, space: Space, bytes: Vec<u8>) -> Value {
        if matches!(space, Space::Global | Space::ReadOnly) {
            return self.param(
                Type::Ptr(space),
                Input::Buffer {
                    before: bytes,
                    after: None,
                },
            );
        }
        let region = self.function.region(space, bytes.len(), 8);
        if space == Space::Table {
            self.function.regions[region.0].bytes = bytes;
        }
        self.op(Type::Ptr(space), Op::Address(region))
    }

    /// Has each thread report `value`, which must be what `expected` gives for its id, if anything.
    ///
    /// Values are reported as 64 bits, so that a narrow one with stray high bits shows.
    pub fn expect<C: Into<Option<Const>>>(
        &mut self,
        what: impl Into<String>,
        value: Value,
        expected: impl Fn(usize) -> C,
    ) {
        let bits = if value.ty().is_float() {
            self.op(value.ty().unsigned(), Op::Bitcast(value))
        } else {
            value
        };
        let wide = self.cast(bits, Type::U64);
        let slot = self.with(
            BinaryOp::Add,
            self.id,
            self.expectations.len() * self.total(),
        );
        self.store(self.results, slot, wide);
        self.expectations.push(Expectation {
            what: what.into(),
            by_thread: (0..self.total()).map(|id| expected(id).into()).collect(),
            flushable: Vec::new(),
        });
    }

    /// Says that a device may flush the last result, and the `numbers` that it comes from. It may take the least normal
    /// number for a subnormal too, if that is rounded up.
    pub fn may_flush(&mut self, numbers: impl Fn(usize) -> Vec<Const>) {
        let is_tiny = |number: &Const| {
            let magnitude = number.bits() & (u64::MAX >> (65 - number.ty().bits()));
            number.ty().is_float() && (1..=1 << number.ty().fraction_bits()).contains(&magnitude)
        };
        let row = self.expectations.last_mut().unwrap();
        let has_tiny = |&id: &usize| numbers(id).iter().chain(&row.by_thread[id]).any(is_tiny);
        row.flushable = (0..row.by_thread.len()).filter(has_tiny).collect();
    }

    pub fn finish(self) -> Case {
        Case {
            program: Program::new(self.function, vec![self.threads as usize]).unwrap(),
            grid: self.grid,
            inputs: self.inputs,
            expectations: self.expectations,
            dynamic_shared: 0,
            needs_early_exit: false,
            needs_warps: false,
            needs_free_lanes: false,
        }
    }
}
