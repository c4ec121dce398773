//! Writes a random program whose threads do not race.

mod idioms;

use crate::guarded::PAGE;
use alpaka_ir::BinaryOp::{
    self, Add, And, Div, Max, Min, Mul, MulHigh, Or, Rem, Shl, Shr, Sub, Xor,
};
use alpaka_ir::Type::{self, Bool, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
use alpaka_ir::{
    Check, CompareOp, Const, For, Function, High, Label, MessageId, Op, Position, Reg, Space, Stmt,
    UnaryOp, Value, Var, eval,
};
use fastrand::Rng;

pub const BLOCKS: usize = 3;

/// The size of a row of the output. Each store has one, with room for several numbers of each thread.
pub const BYTES: usize = BLOCKS * 128 * 3 * 8;

const INDICES: [Type; 4] = [U64, U64, U32, I32];
const NUMBERS: [Type; 14] = [
    U64, U64, U32, U32, I32, I64, F32, F64, U8, I8, U16, U16, I16, I16,
];
const LOCAL_LEN: u64 = 5;

pub struct Generated {
    /// Its parameters are the output, the input and the numbers.
    pub function: Function,
    pub threads: usize,
    pub input: Vec<u8>,
    pub numbers: Vec<u64>,
    rows: usize,
}

impl Generated {
    pub fn blank_output(&self) -> Vec<u8> {
        vec![0x5A; self.rows * BYTES]
    }
}

struct Generator {
    rng: Rng,
    function: Function,
    /// The registers that are in scope.
    values: Vec<Value>,
    vars: Vec<Var>,
    labels: Vec<Label>,
    /// The thread in the whole launch.
    id: Value,
    local: (Value, Type),
    rows: usize,
    depth: usize,
}

pub fn generate(seed: u64) -> Generated {
    let (mut rng, mut function) = (Rng::with_seed(seed), Function::default());
    let threads = [64, 128, 32, 64, 16, 40, 100, 8][rng.usize(..8)];
    let numbers = vec![
        rng.u64(1..300),
        rng.u64(60..200),
        rng.u64(1..9),
        rng.u64(..),
    ];
    let types = [
        Type::Ptr(Space::Global),
        Type::Ptr(Space::ReadOnly),
        U64,
        U32,
        I32,
        U64,
    ];
    function.params = types.map(|ty| function.reg(ty)).into();
    let mut input = vec![0; PAGE];
    rng.fill(&mut input);
    let mut generator = Generator {
        values: function.params[2..]
            .iter()
            .map(|&param| param.into())
            .collect(),
        local: (Value::index(0), NUMBERS[rng.usize(..NUMBERS.len())]),
        rng,
        function,
        vars: Vec::new(),
        labels: Vec::new(),
        id: Value::index(0),
        rows: 0,
        depth: 0,
    };
    generator.start(threads);
    generator.statements(14);
    generator
        .vars
        .clone()
        .into_iter()
        .for_each(|var| generator.show(var));
    Generated {
        function: generator.function,
        threads,
        input,
        numbers,
        rows: generator.rows,
    }
}

impl Generator {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn push(&mut self, stmt: Stmt) {
        self.function.body.push(stmt);
    }

    fn op(&mut self, ty: Type, op: Op) -> Value {
        let reg = self.function.reg(ty);
        self.push(Stmt::Let(reg, op));
        self.values.push(reg.into());
        reg.into()
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.op(a.ty(), Op::Binary(op, a, b))
    }

    fn with(&mut self, op: BinaryOp, a: Value, bits: u64) -> Value {
        let ty = if matches!(op, Shl | Shr) { U32 } else { a.ty() };
        self.binary(op, a, Value::of(ty, bits))
    }

    fn cast(&mut self, a: Value, ty: Type) -> Value {
        if a.ty() == ty {
            a
        } else {
            self.op(ty, Op::Cast(a))
        }
    }

    fn item(&mut self, base: Value, index: Value, stride: u64) -> Value {
        let stride = Value::of(U64, stride);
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

    fn start(&mut self, threads: usize) {
        let [thread, block] = [Position::Thread, Position::Block(0)].map(|position| {
            let position = self.op(U32, Op::Position(position));
            self.cast(position, U64)
        });
        let before = self.with(Mul, block, threads as u64);
        self.id = self.binary(Add, before, thread);
        let ty = self.local.1;
        let region = self
            .function
            .region(Space::Local, LOCAL_LEN as usize * ty.size(), ty.size());
        self.local.0 = self.op(Type::Ptr(Space::Local), Op::Address(region));
        for index in 0..LOCAL_LEN {
            let (pointer, value) = (
                self.item(self.local.0, Value::of(U64, index), ty.size() as u64),
                self.value(ty),
            );
            self.push(Stmt::Store(pointer, value));
        }
        (0..3).for_each(|_| self.declare());
    }

    fn constant(&mut self, ty: Type) -> Value {
        let bits = self.pick(&[
            0,
            1,
            1,
            2,
            3,
            7,
            16,
            31,
            64,
            100,
            255,
            u64::MAX,
            1 << 31,
            (1 << 32) - 40,
        ]);
        match ty {
            F32 | F64 => eval::cast(Const::new(I64, bits), ty).into(),
            _ => Value::of(ty, bits),
        }
    }

    /// One that is in scope, most likely a recent one, or else a new one.
    fn value(&mut self, ty: Type) -> Value {
        let known = Vec::from_iter(self.values.iter().copied().filter(|value| value.ty() == ty));
        match self.rng.u8(..10) {
            0 if ty != Bool => self.constant(ty),
            1..4 if !known.is_empty() => self.pick(&known),
            4..8 if !known.is_empty() => self.pick(&known[known.len().saturating_sub(3)..]),
            _ if ty == Bool => self.condition(),
            _ => {
                let numbers = self
                    .values
                    .iter()
                    .copied()
                    .filter(|value| value.ty().space().is_none());
                let numbers =
                    Vec::from_iter(numbers.filter(|value| value.ty() != Bool || ty.is_int()));
                let source = self.pick(&numbers);
                self.cast(source, ty)
            }
        }
    }

    fn shared(&mut self, ty: Type) -> Value {
        let param = self.function.params[self.rng.usize(2..5)];
        if self.rng.bool() {
            self.cast(param.into(), ty)
        } else {
            self.constant(ty)
        }
    }

    /// An integer that is likely to rise from thread to thread, but for a few places.
    fn index(&mut self, ty: Type) -> Value {
        if self.rng.u8(..5) == 0 {
            return self.shuffled_bits(ty);
        }
        let mut index = if self.rng.u8(..4) == 0 {
            self.value(ty)
        } else {
            self.cast(self.id, ty)
        };
        for _ in 0..self.rng.u8(..4) {
            let other = self.shared(ty);
            index = match self.pick(&[Add, Add, Sub, Mul, Min, Max, And, Shr, Rem, Div, Xor]) {
                Shr => self.with(Shr, index, 6),
                op @ (Div | Rem) => {
                    let divisor = self.with(Max, other, 1);
                    self.binary(op, index, divisor)
                }
                Xor => {
                    let (condition, other) = (self.condition(), self.pick(&[other, index]));
                    let other = self.with(Add, other, 1);
                    self.op(ty, Op::Select(condition, index, other))
                }
                op => self.binary(op, index, other),
            };
        }
        index
    }

    fn condition(&mut self) -> Value {
        use CompareOp::{Eq, Le, Lt, Ne};
        let (op, ty, any) = (
            self.pick(&[Eq, Ne, Lt, Lt, Lt, Le]),
            self.pick(&INDICES),
            self.pick(&NUMBERS),
        );
        let mut operands = match self.rng.u8(..8) {
            0 => {
                let (op, terms) = (
                    self.pick(&[And, Or, Xor]),
                    [self.condition(), self.condition()],
                );
                return self.binary(op, terms[0], terms[1]);
            }
            1 => {
                let opposite = self.condition();
                return self.op(Bool, Op::Unary(UnaryOp::Not, opposite));
            }
            2 => [self.shared(ty), self.shared(ty)],
            3..5 => [self.value(any), self.value(any)],
            5 => [self.index(ty), self.shared(ty)],
            _ => [self.cast(self.id, ty), self.shared(ty)],
        };
        self.rng.shuffle(&mut operands);
        self.op(Bool, Op::Compare(op, operands[0], operands[1]))
    }

    fn arithmetic(&mut self, ty: Type) -> Value {
        if self.rng.u8(..3) == 0 {
            return self.idiom(ty);
        }
        let (a, mut b) = (self.value(ty), self.value(ty));
        let op = match self.rng.u8(..8) {
            0 => Op::Select(self.value(Bool), a, b),
            1 if ty.is_float() => Op::MulAdd(a, b, self.value(ty)),
            2 if ty.is_float() => {
                Op::Unary(self.pick(&[UnaryOp::Sqrt, UnaryOp::Floor, UnaryOp::Abs]), a)
            }
            _ if ty.is_float() => Op::Binary(self.pick(&[Add, Sub, Mul, Div, Min, Max]), a, b),
            1 => Op::Binary(self.pick(&[Shl, Shr]), a, self.value(U32)),
            2 => {
                b = self.with(Max, b, 1);
                Op::Binary(self.pick(&[Div, Rem]), a, b)
            }
            3 if ty.size() >= 4 => Op::Binary(MulHigh, a, b),
            _ => Op::Binary(self.pick(&[Add, Sub, Mul, And, Or, Xor, Min, Max]), a, b),
        };
        self.op(ty, op)
    }

    fn declare(&mut self) {
        let ty = if self.rng.u8(..6) == 0 {
            Bool
        } else {
            self.pick(&NUMBERS)
        };
        let (var, value) = (
            self.function.var(ty),
            if self.rng.bool() {
                self.constant(ty)
            } else {
                self.value(ty)
            },
        );
        self.push(Stmt::Set(var, value));
        self.vars.push(var);
    }

    fn show(&mut self, var: Var) {
        let value = self.op(var.ty, Op::Get(var));
        self.store(value);
    }

    /// Stores in a row of its own. The last rows end at the guard.
    fn store(&mut self, mut value: Value) {
        let ty = value.ty();
        if ty.is_float() {
            let is_number = self.op(Bool, Op::Compare(CompareOp::Eq, value, value));
            value = self.op(ty, Op::Select(is_number, value, Value::of(ty, 0)));
        }
        let (size, fields) = (ty.size() as u64, self.pick(&[1, 1, 1, 2, 3]));
        let row = self.item(
            self.function.params[0].into(),
            Value::index(self.rows),
            BYTES as u64,
        );
        self.rows += 1;
        let place = match self.rng.u8(..6) {
            0 => self.with(Xor, self.id, 5),
            2 => self.swapped_bits(),
            1 => self.binary(
                Sub,
                Value::index(BYTES / (size * fields) as usize - 1),
                self.id,
            ),
            _ => self.id,
        };
        let (record, field) = (self.item(row, place, size * fields), self.rng.u64(..fields));
        let pointer = self.item(record, Value::of(U64, field), size);
        if ty.is_int() && self.rng.bool() {
            let old = self.op(ty, Op::Load(pointer));
            value = self.binary(Add, old, value);
        }
        self.push(Stmt::Store(pointer, value));
    }

    /// Loads near one end of the input, with whatever keeps the index in range.
    fn load(&mut self) {
        let (ty, fields, index_type) = (
            self.pick(&NUMBERS),
            self.pick(&[1, 1, 1, 2, 3, 4, 6]),
            self.pick(&INDICES),
        );
        let (size, len) = (ty.size() as u64, self.pick(&[96, 256, 300]));
        let first = if self.rng.bool() {
            0
        } else {
            PAGE as u64 - len * size * fields
        };
        let (start, index) = (
            self.item(self.function.params[1].into(), Value::of(U64, first), 1),
            self.index(index_type),
        );
        let read = |this: &mut Self, index: Value| {
            let record = this.item(start, index, size * fields);
            for _ in 0..fields.min(2) {
                let field = this.rng.u64(..fields);
                let pointer = this.item(record, Value::of(U64, field), size);
                let value = this.op(ty, Op::Load(pointer));
                this.store(value);
            }
        };
        let index = self.cast(index, U64);
        let is_inside = self.op(Bool, Op::Compare(CompareOp::Lt, index, Value::of(U64, len)));
        let inside = match self.rng.u8(..40) {
            0 => {
                // As for a view of two dimensions, whose row may lie on a line.
                let row = self.cast(self.id, U64);
                let rows = Value::of(U64, self.rng.u64(1..=(BLOCKS * 256) as u64));
                let has_row = self.op(Bool, Op::Compare(CompareOp::Lt, row, rows));
                let has_both = self.op(Bool, Op::Binary(And, has_row, is_inside));
                let holds = self.pick(&[is_inside, has_both]);
                self.check(holds);
                index
            }
            1..10 => self.with(Rem, index, len),
            10..18 => self.with(Min, index, len - 1),
            18..24 => self.op(U64, Op::Select(is_inside, index, Value::index(0))),
            _ => {
                let then = self.nested(|this| read(this, index));
                return self.push(Stmt::If(is_inside, then, Vec::new()));
            }
        };
        read(self, inside);
    }

    fn check(&mut self, holds: Value) {
        let (message, ty) = (
            MessageId(self.function.ids),
            self.pick(&[U64, I8, U32, Bool]),
        );
        let values = vec![self.id, self.value(ty)];
        self.push(Stmt::High(High::Check(Check {
            holds,
            message,
            values,
        })));
    }

    fn use_local(&mut self) {
        let ((array, ty), index) = (self.local, self.value(U64));
        let index = self.with(Rem, index, LOCAL_LEN);
        let pointer = self.item(array, index, ty.size() as u64);
        let (old, new) = (self.op(ty, Op::Load(pointer)), self.arithmetic(ty));
        self.store(old);
        self.push(Stmt::Store(pointer, new));
    }

    fn nested(&mut self, fill: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let (outer, values, vars) = (
            std::mem::take(&mut self.function.body),
            self.values.len(),
            self.vars.len(),
        );
        self.depth += 1;
        fill(self);
        self.depth -= 1;
        self.values.truncate(values);
        self.vars.truncate(vars);
        std::mem::replace(&mut self.function.body, outer)
    }

    fn arm(&mut self) -> Vec<Stmt> {
        self.nested(|this| {
            let count = this.rng.usize(..4);
            this.statements(count);
            if !this.labels.is_empty() && this.rng.u8(..3) == 0 {
                let label = this.pick(&this.labels.clone());
                this.push(Stmt::Leave(label));
            }
        })
    }

    fn block(&mut self, fill: impl FnOnce(&mut Self, Label)) {
        let label = self.function.label();
        self.labels.push(label);
        let body = self.nested(|this| fill(this, label));
        self.labels.pop();
        self.push(Stmt::Block(label, body));
    }

    fn counted(&mut self) {
        let ty = self.pick(&INDICES);
        let (id, some) = (self.cast(self.id, ty), self.value(ty));
        let (few, param) = (
            self.with(And, some, 3),
            self.cast(self.function.params[2].into(), ty),
        );
        let [zero, one, three, hundred] = [0, 1, 3, 100].map(|bits| Value::of(ty, bits));
        let bounds = [
            [zero, three, one],
            [zero, few, one],
            [few, three, one],
            [id, param, hundred],
            [id, param, hundred],
        ];
        let ([start, end, step], index) = (self.pick(&bounds), self.function.reg(ty));
        let body = self.nested(|this| {
            this.values.push(Reg::into(index));
            this.statements(4);
        });
        self.push(Stmt::High(High::For(For {
            index,
            start,
            end,
            step,
            unroll: false,
            stays_rolled: false,
            body,
        })));
    }

    fn repeat(&mut self) {
        let (trips, limit) = (self.function.var(U32), self.value(U32));
        let limit = self.with(And, limit, 3);
        self.push(Stmt::Set(trips, Value::of(U32, 0)));
        self.block(|this, end| {
            let body = this.nested(|this| {
                let done = this.op(U32, Op::Get(trips));
                let (goes_on, next) = (
                    this.op(Bool, Op::Compare(CompareOp::Le, done, limit)),
                    this.with(Add, done, 1),
                );
                this.push(Stmt::If(goes_on, Vec::new(), vec![Stmt::Leave(end)]));
                this.push(Stmt::Set(trips, next));
                this.statements(4);
            });
            this.push(Stmt::Loop(body));
        });
    }

    fn statements(&mut self, count: usize) {
        for _ in 0..count {
            let (ty, var) = (self.pick(&NUMBERS), self.pick(&self.vars.clone()));
            match self.rng.u8(..if self.depth < 4 { 22 } else { 14 }) {
                0..2 => {
                    let value = self.arithmetic(ty);
                    self.store(value);
                }
                2..6 => {
                    let old = self.op(var.ty, Op::Get(var));
                    let new = match self.rng.u8(..4) {
                        _ if var.ty == Bool => self.value(Bool),
                        0 => self.constant(var.ty),
                        1 => self.with(Add, old, 1),
                        _ => self.arithmetic(var.ty),
                    };
                    self.push(Stmt::Set(var, new));
                }
                6..8 => self.show(var),
                8 if self.depth < 2 && self.rng.bool() => self.reread_rows(),
                9 if self.rng.bool() => self.records(),
                8..11 => self.load(),
                11 => self.declare(),
                12 => self.use_local(),
                13 if self.rng.u8(..8) == 0 => {
                    let holds = self.condition();
                    self.check(holds);
                }
                13 => _ = self.index(U64),
                14..18 => {
                    let (condition, then, otherwise) = (self.value(Bool), self.arm(), self.arm());
                    self.push(Stmt::If(condition, then, otherwise));
                }
                18 => self.block(|this, _| this.statements(5)),
                19 => self.block(|this, _| this.counted()),
                20 => self.counted(),
                _ => self.repeat(),
            }
        }
    }
}
