//! Programs with every operation, since the random ones leave many out. They are not fit to run.

use alpaka_ir::Type::{self, Bool, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
use alpaka_ir::{
    Approximation, AtomicOp, BinaryOp, CompareOp, Function, HalfConversion, High, MessageId, Op,
    Order, Position, Scope, Space, Stmt, UnaryOp, Value, WarpOp,
};

pub const TYPES: [Type; 11] = [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F32, F64];

const UNARY: [UnaryOp; 10] = {
    use UnaryOp::*;
    [
        Neg,
        Not,
        Abs,
        Sqrt,
        Floor,
        Ceil,
        Trunc,
        RoundEven,
        CountOnes,
        LeadingZeros,
    ]
};
const APPROXIMATIONS: [Approximation; 7] = {
    use Approximation::*;
    [Exp2, Log2, Sin, Cos, Sqrt, Rsqrt, Recip]
};
const BINARY: [BinaryOp; 14] = {
    use BinaryOp::*;
    [
        Add, Sub, Mul, MulHigh, Div, Rem, Min, Max, Scale, And, Or, Xor, Shl, Shr,
    ]
};
const COMPARISONS: [CompareOp; 4] = [CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le];

/// Its function's parameters are an output and an input.
struct Writer {
    function: Function,
    thread: Value,
    rows: usize,
}

impl Writer {
    fn new() -> Self {
        let mut function = Function::default();
        let spaces = [Space::Global, Space::ReadOnly];
        function.params = spaces.map(|space| function.reg(Type::Ptr(space))).into();
        let mut writer = Self {
            function,
            thread: Value::index(0),
            rows: 0,
        };
        let thread = writer.op(U32, Op::Position(Position::Thread));
        writer.thread = writer.op(U64, Op::Cast(thread));
        writer
    }

    fn op(&mut self, ty: Type, op: Op) -> Value {
        let reg = self.function.reg(ty);
        self.function.body.push(Stmt::Let(reg, op));
        reg.into()
    }

    /// An element of a new row of a parameter.
    fn element(&mut self, param: usize, ty: Type, index: Value) -> Value {
        self.rows += 1;
        let steps = [(Value::index(self.rows), 512), (index, ty.size())];
        let start = Value::from(self.function.params[param]);
        steps.into_iter().fold(start, |base, (index, stride)| {
            let offset = Op::Offset {
                base,
                index,
                stride: Value::index(stride),
                confined: true,
            };
            self.op(base.ty(), offset)
        })
    }

    fn load(&mut self, ty: Type, index: Value) -> Value {
        let pointer = self.element(1, ty, index);
        self.op(ty, Op::Load(pointer))
    }

    fn store(&mut self, value: Value, index: Value) {
        let pointer = self.element(0, value.ty(), index);
        self.function.body.push(Stmt::Store(pointer, value));
    }

    /// Stores the result, if the operation can give one of this type.
    fn try_op(&mut self, ty: Type, op: Op) {
        let mut alone = Function::default();
        let mut copy = op;
        copy.operands_mut(|operand| {
            let param = alone.reg(operand.ty());
            alone.params.push(param);
            *operand = param.into();
        });
        let result = alone.reg(ty);
        alone.body.push(Stmt::Let(result, copy));
        if alone.validate().is_ok() {
            let result = self.op(ty, op);
            self.store(result, self.thread);
        }
    }

    /// Writes the statements twice: for all the threads, and for some.
    fn with_and_without_mask(&mut self, write: impl Fn(&mut Self)) {
        write(self);
        let condition = self.load(Bool, self.thread);
        let start = self.function.body.len();
        write(self);
        let then = self.function.body.split_off(start);
        (self.function.body).push(Stmt::If(condition, then, Vec::new()));
    }

    fn arithmetic(&mut self, ty: Type, index: Value) {
        let [a, b, c, amount, condition] = [ty, ty, ty, U32, Bool].map(|ty| self.load(ty, index));
        let approximations = APPROXIMATIONS.map(UnaryOp::Approximate);
        for op in [
            &UNARY[..],
            &approximations,
            &HalfConversion::ALL.map(UnaryOp::Half),
        ]
        .concat()
        {
            self.try_op(ty, Op::Unary(op, a));
        }
        for op in BINARY {
            let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
            let b = if is_shift { amount } else { b };
            for b in [b, Value::of(b.ty(), 7)] {
                self.try_op(ty, Op::Binary(op, a, b));
            }
        }
        for op in COMPARISONS {
            self.try_op(Bool, Op::Compare(op, a, b));
        }
        for to in TYPES {
            self.try_op(to, Op::Cast(a));
            self.try_op(to, Op::Bitcast(a));
        }
        self.try_op(ty, Op::Select(condition, a, b));
        self.try_op(ty, Op::MulAdd(a, b, c));
    }

    fn accesses(&mut self, ty: Type) {
        let anywhere = self.load(U64, self.thread);
        for index in [Value::index(0), self.thread, anywhere] {
            let value = self.load(ty, index);
            self.store(value, index);
        }
    }

    fn atomics(&mut self, ty: Type) {
        use AtomicOp::{CompareExchange, Load, Swap, Update};
        let [a, b] = [ty; 2].map(|ty| self.load(ty, self.thread));
        let pointer = self.element(0, ty, self.thread);
        let updates = BINARY.map(|op| Update(op, a));
        for op in [Load, Swap(a), CompareExchange(a, b)]
            .into_iter()
            .chain(updates)
        {
            let atomic = Op::Atomic {
                op,
                pointer,
                order: Order::SeqCst,
                scope: Scope::Device,
            };
            self.try_op(ty, atomic);
        }
    }

    fn finish(self) -> Function {
        self.function.validate().unwrap();
        self.function
    }
}

/// All that takes a `ty`, on values that the threads share and on those that they do not.
pub fn on(ty: Type) -> Function {
    let mut writer = Writer::new();
    for index in [Value::index(0), writer.thread] {
        writer.arithmetic(ty, index);
    }
    writer.with_and_without_mask(|writer| writer.accesses(ty));
    writer.atomics(ty);
    writer.finish()
}

/// Warp operations, fences, and what returns to the host on the way: prints and barriers.
pub fn between_threads() -> Function {
    let mut writer = Writer::new();
    writer.with_and_without_mask(|writer| {
        let [value, lane, vote] = [U32, U32, Bool].map(|ty| writer.load(ty, writer.thread));
        let mask = writer.op(U32, Op::Warp(WarpOp::Active));
        writer.try_op(U32, Op::Warp(WarpOp::Ballot(mask, vote)));
        for lane in [lane, Value::of(U32, 3)] {
            writer.try_op(U32, Op::Warp(WarpOp::Shuffle(mask, value, lane)));
        }
        writer.function.body.extend([
            Stmt::WarpBarrier(mask),
            Stmt::Fence(Order::Release, Scope::Device),
            Stmt::Fence(Order::SeqCst, Scope::Device),
            Stmt::High(High::Print(MessageId(0), vec![value, vote])),
        ]);
    });
    let kept = TYPES.map(|ty| writer.load(ty, writer.thread));
    writer.function.body.push(Stmt::Barrier);
    for value in kept {
        writer.store(value, writer.thread);
    }
    writer.finish()
}
