//! The shapes of code that the compiler looks for, and near misses of them. Chance alone would rarely make them.

use super::{Generator, NUMBERS};
use crate::guarded::PAGE;
use alpaka_ir::BinaryOp::{Add, And, Max, Min, Mul, Or, Rem, Scale, Shl, Shr, Sub, Xor};
use alpaka_ir::Type::{self, Bool, F64, I32, U8, U32, U64};
use alpaka_ir::{CompareOp, Const, For, High, Op, Stmt, UnaryOp, Value, eval};

impl Generator {
    pub(super) fn idiom(&mut self, ty: Type) -> Value {
        let operands = [(); 3].map(|()| self.value(ty));
        let ([a, b, c], known) = (operands, self.values.len());
        let result = match (ty.is_float(), self.rng.u8(..4)) {
            (true, 0) => {
                let op = self.pick(&[CompareOp::Lt, CompareOp::Lt, CompareOp::Le]);
                let ((x, y), is_less) = (
                    self.pick(&[(a, b), (b, a), (a, c)]),
                    self.op(Bool, Op::Compare(op, a, b)),
                );
                self.op(ty, Op::Select(is_less, x, y))
            }
            (true, 1) => {
                let sign = self.pick(&[UnaryOp::Neg, UnaryOp::Neg, UnaryOp::Abs]);
                let addend = self.op(ty, Op::Unary(sign, c));
                self.op(ty, Op::MulAdd(a, b, addend))
            }
            (true, 2) => self.scaled(a),
            (false, 0) => {
                let left = self.rng.u64(1..ty.bits().into());
                let right = u64::from(ty.bits()) - left + u64::from(self.rng.u8(..6) == 0);
                let other = self.pick(&[a, a, a, b]);
                let (op, [upper, lower]) = (
                    self.pick(&[Or, Xor, Add]),
                    [self.with(Shl, a, left), self.with(Shr, other, right)],
                );
                self.binary(op, upper, lower)
            }
            (false, 1..3) => (0..self.rng.u8(2..6)).fold(a, |bits, _| {
                let (op, mut pair) = (self.pick(&[And, Or, Xor]), [bits, self.pick(&operands)]);
                if self.rng.u8(..4) == 0 {
                    pair[1] = self.op(ty, Op::Unary(UnaryOp::Not, pair[1]));
                }
                self.rng.shuffle(&mut pair);
                self.binary(op, pair[0], pair[1])
            }),
            _ => {
                let (op, condition) = (self.pick(&[Add, Sub, Mul, Min, Max]), self.condition());
                let (then, otherwise) = (self.binary(op, a, b), self.pick(&operands));
                self.op(ty, Op::Select(condition, then, otherwise))
            }
        };
        // An instruction is merged only into its sole user.
        self.values.truncate(known);
        self.values.push(result);
        result
    }

    /// A number near one, scaled as far as overflow and the subnormal numbers.
    fn scaled(&mut self, a: Value) -> Value {
        let (ty, most) = (a.ty(), if a.ty() == F64 { 1200 } else { 180 });
        let [low, high] =
            [0.7f64, 1.5].map(|end| eval::cast(Const::new(F64, end.to_bits()), ty).into());
        let (above, bits) = (self.binary(Max, a, low), self.value(U32));
        let (near_one, natural) = (
            self.binary(Min, above, high),
            self.with(Rem, bits, 2 * most),
        );
        let wrapped = self.with(Sub, natural, most);
        let whole = self.cast(wrapped, I32);
        let exponent = self.cast(whole, ty);
        self.binary(Scale, near_one, exponent)
    }

    /// An integer made of a few fields of the thread's number.
    pub(super) fn shuffled_bits(&mut self, ty: Type) -> Value {
        let within = self.pick(&[ty, ty, U8, Type::I8, U32]);
        let id = self.cast(self.id, within);
        let mixed = (0..self.rng.u8(1..4)).fold(id, |sum, _| {
            let (source, kept) = (
                self.pick(&[id, id, sum]),
                self.pick(&[1, 3, 7, 15, 6, 0x55, 0x7F, !1, !3, !31]),
            );
            let (field, shift, amount) = (
                self.with(And, source, kept),
                self.pick(&[Shl, Shr]),
                self.rng.u64(..4),
            );
            let (moved, op) = (
                self.with(shift, field, amount),
                self.pick(&[Add, Add, Sub, Or, Xor, And]),
            );
            if self.rng.u8(..3) == 0 {
                moved
            } else {
                self.binary(op, sum, moved)
            }
        });
        self.cast(mixed, ty)
    }

    /// The thread's number with two of its bits exchanged, which no other thread has.
    pub(super) fn swapped_bits(&mut self) -> Value {
        let (low, apart) = (self.rng.u64(..3), self.rng.u64(1..5));
        let [lower, upper, rest] = [
            1 << low,
            1 << (low + apart),
            !(1 << low | 1 << (low + apart)),
        ]
        .map(|bits| self.with(And, self.id, bits));
        let (up, down) = (self.with(Shl, lower, apart), self.with(Shr, upper, apart));
        let both = self.binary(Or, up, down);
        self.binary(Add, rest, both)
    }

    fn count_to(&mut self, end: Value, fill: impl FnOnce(&mut Self, Value)) {
        let (index, step) = (
            self.function.reg(U64),
            Value::index(self.pick(&[1, 1, 1, 2])),
        );
        let body = self.nested(|this| fill(this, index.into()));
        let (start, unroll, is_rare) = (Value::index(0), false, false);
        self.push(Stmt::High(High::For(For {
            index,
            start,
            end,
            step,
            unroll,
            is_rare,
            body,
        })));
    }

    /// Mixes a row of the input several times. The row may change from one time to the next.
    pub(super) fn reread_rows(&mut self) {
        let ty = self.pick(&NUMBERS).unsigned();
        let (size, len) = (ty.size() as u64, self.pick(&[5, 5, 9, 9, 9, 9, 9, 260]));
        let (sum, some) = (self.function.var(ty), self.index(U64));
        self.push(Stmt::Set(sum, Value::of(ty, 0)));
        self.count_to(Value::index(3), |this, time| {
            let moved = this.binary(Add, some, time);
            let (first, longer) = (
                this.pick(&[some, some, moved]),
                this.with(Add, time, len - 3),
            );
            let first = this.with(Rem, first, PAGE as u64 / size - len);
            let (row, end) = (
                this.item(this.function.params[1].into(), first, size),
                this.pick(&[Value::of(U64, len), longer]),
            );
            this.count_to(end, |this, index| {
                let pointer = this.item(row, index, size);
                let (old, element) = (this.op(ty, Op::Get(sum)), this.op(ty, Op::Load(pointer)));
                let spread = this.with(Mul, old, 3);
                let new = this.binary(Add, spread, element);
                this.push(Stmt::Set(sum, new));
            });
        });
        self.show(sum);
    }
}
