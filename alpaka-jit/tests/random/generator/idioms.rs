//! The shapes of code that the compiler looks for, and near misses of them. Chance alone would rarely make them.

use super::{BYTES, Generator, NUMBERS};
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
        let (start, unroll, stays_rolled) = (Value::index(0), false, false);
        self.push(Stmt::High(High::For(For {
            index,
            start,
            end,
            step,
            unroll,
            stays_rolled,
            body,
        })));
    }

    /// One of two 16-bit numbers, by a comparison with `key`.
    fn chosen_by(&mut self, key: Value) -> Value {
        let (op, mut pair) = (
            self.pick(&[CompareOp::Eq, CompareOp::Lt]),
            [key, self.value(key.ty())],
        );
        self.rng.shuffle(&mut pair);
        let [a, b] = [(); 2].map(|()| self.value(Type::U16));
        let condition = self.op(Bool, Op::Compare(op, pair[0], pair[1]));
        self.op(Type::U16, Op::Select(condition, a, b))
    }

    /// Loads some fields of each thread's record at the end of the input, and stores them in a record of the
    /// output. Some are stored twice, and some are read back on the way.
    pub(super) fn records(&mut self) {
        let ty = self.pick(&[U32, I32, U64]);
        let size = ty.size() as u64;
        let [read, written] =
            [(); 2].map(|()| self.pick(&[2, 2, 3, 4, 5, 8, 12, 16]).min(64 / size));
        let (id, swapped) = (self.id, self.swapped_bits());
        let [from, to] = [(); 2].map(|()| self.pick(&[id, id, swapped]));
        let from = self.with(And, from, 63);
        let last = Value::of(U64, PAGE as u64 - 64 * read * size);
        let input = self.item(self.function.params[1].into(), last, 1);
        let output = self.item(
            self.function.params[0].into(),
            Value::index(self.rows),
            BYTES as u64,
        );
        self.rows += 3;
        let [from, to] = [(input, from, read), (output, to, written)]
            .map(|(base, index, fields)| self.item(base, index, fields * size));
        let is_whole = self.rng.bool();
        let fields = |this: &mut Self, record: Value, count: u64| {
            let mut fields = Vec::from_iter((0..count).map(|field| {
                if is_whole {
                    field
                } else {
                    this.rng.u64(..count)
                }
            }));
            this.rng.shuffle(&mut fields);
            Vec::from_iter(
                fields
                    .into_iter()
                    .map(|field| this.item(record, Value::of(U64, field), size)),
            )
        };
        let mut values = Vec::from_iter(
            fields(self, from, read)
                .into_iter()
                .map(|field| self.op(ty, Op::Load(field))),
        );
        let targets = fields(self, to, written);
        for &target in &targets {
            if self.rng.u8(..12) == 0 {
                let source = self.pick(&targets);
                values.push(self.op(ty, Op::Load(source)));
            }
            let value = self.pick(&values);
            self.push(Stmt::Store(target, value));
        }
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
                let loaded = this.pick(&[
                    ty,
                    if size == 1 {
                        Type::I8
                    } else if size == 2 {
                        Type::I16
                    } else {
                        ty
                    },
                ]);
                let (old, found) = (
                    this.op(ty, Op::Get(sum)),
                    this.op(loaded, Op::Load(pointer)),
                );
                let element = this.cast(found, ty);
                let spread = this.with(Mul, old, 3);
                let mut new = this.binary(Add, spread, element);
                if size <= 2 {
                    let chosen = this.chosen_by(found);
                    let chosen = this.cast(chosen, ty);
                    new = this.binary(Xor, new, chosen);
                }
                this.push(Stmt::Set(sum, new));
            });
        });
        self.show(sum);
    }
}
