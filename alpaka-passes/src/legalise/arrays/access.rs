//! An access of any size, as accesses to an array's elements.
//!
//! A wider one takes several elements. A narrower one takes a part of one. In shared memory other threads may be
//! using the rest, so there it is made of atomics.

use super::layout::Array;
use alpaka_ir::BinaryOp::{And, Shl, Shr};
use alpaka_ir::{
    AtomicOp, BinaryOp, Builder, CompareOp, Op, Order, Scope, Space, Stmt, Type, Value,
};

/// Where a pointer points.
#[derive(Clone, Copy)]
pub struct Place {
    array: Array,
    /// In the array's units.
    offset: Value,
}

fn word(bits: usize) -> Value {
    Value::of(Type::U32, bits as u64)
}

impl Place {
    pub fn new(array: Array, offset: Value) -> Self {
        Self { array, offset }
    }

    /// A pointer to the element that has the place, or to a later one.
    pub fn element(self, ir: &mut Builder, later: usize) -> Value {
        let Array { element, unit, .. } = self.array;
        let per_element = (element.size() / unit).ilog2() as usize;
        let first = ir.binary(Shr, self.offset, word(per_element));
        let index = ir.add(first, word(later));
        let subscript = Op::Offset {
            index: ir.cast(index, Type::U64),
            base: ir.address(self.array.region),
            stride: Value::index(element.size()),
            confined: true,
        };
        ir.op(Type::Ptr(self.array.space), subscript)
    }

    /// The bits before the place in its element.
    fn shift(self, ir: &mut Builder) -> Value {
        let bits = ir.mul(self.offset, word(self.array.unit * 8));
        ir.and(bits, word(self.array.element.size() * 8 - 1))
    }

    /// An element that has the bits of `part` at the place, and zeros around them.
    fn placed(self, ir: &mut Builder, part: Value) -> Value {
        let (bits, shift) = (ir.word(part), self.shift(ir));
        let bits = ir.cast(bits, self.array.element);
        ir.binary(Shl, bits, shift)
    }

    /// The mask of an element's bits around a `ty` at the place.
    fn others(self, ir: &mut Builder, ty: Type) -> Value {
        let own = self.placed(ir, Value::of(ty, u64::MAX));
        ir.not(own)
    }

    fn part_of(self, ir: &mut Builder, element: Value, ty: Type) -> Value {
        let shift = self.shift(ir);
        let bits = ir.binary(Shr, element, shift);
        ir.cast(bits, ty)
    }

    fn on_element(
        self,
        ir: &mut Builder,
        ty: Type,
        op: AtomicOp,
        order: Order,
        scope: Scope,
    ) -> Value {
        let pointer = self.element(ir, 0);
        let atomic = Op::Atomic {
            op,
            pointer,
            order,
            scope,
        };
        ir.op(ty, atomic)
    }

    fn relaxed(self, ir: &mut Builder, op: AtomicOp) -> Value {
        self.on_element(ir, self.array.element, op, Order::Relaxed, Scope::Block)
    }

    /// Reads an unsigned integer.
    pub fn load(self, ir: &mut Builder, ty: Type) -> Value {
        let element = self.array.element;
        if ty.size() < element.size() {
            let whole = match self.array.space {
                Space::Local => self.load(ir, element),
                _ => self.relaxed(ir, AtomicOp::Load),
            };
            return self.part_of(ir, whole, ty);
        }
        (0..ty.size() / element.size()).fold(Value::of(ty, 0), |lower, position| {
            let pointer = self.element(ir, position);
            let part = ir.op(element, Op::Load(pointer));
            let part = ir.cast(part, ty);
            let part = ir.binary(Shl, part, word(position * element.size() * 8));
            ir.or(lower, part)
        })
    }

    /// Writes an unsigned integer.
    pub fn store(self, ir: &mut Builder, bits: Value) {
        let (ty, element) = (bits.ty(), self.array.element);
        if ty.size() < element.size() {
            let (others, own) = (self.others(ir, ty), self.placed(ir, bits));
            if self.array.space == Space::Local {
                let old = self.load(ir, element);
                let kept = ir.and(old, others);
                let new = ir.or(kept, own);
                return self.store(ir, new);
            }
            self.relaxed(ir, AtomicOp::Update(And, others));
            self.relaxed(ir, AtomicOp::Update(BinaryOp::Or, own));
        }
        for position in 0..ty.size() / element.size() {
            let part = ir.binary(Shr, bits, word(position * element.size() * 8));
            let (pointer, part) = (self.element(ir, position), ir.cast(part, element));
            ir.push(Stmt::Store(pointer, part));
        }
    }

    /// Gives what an integer of type `ty` held before.
    pub fn atomic(
        self,
        ir: &mut Builder,
        ty: Type,
        op: AtomicOp,
        order: Order,
        scope: Scope,
    ) -> Value {
        let element = self.array.element;
        if ty.size() == element.size() {
            return self.on_element(ir, ty, op, order, scope);
        }
        if op == AtomicOp::Load {
            let whole = self.on_element(ir, element, op, order, scope);
            return self.part_of(ir, whole, ty);
        }
        let (before, done) = (ir.function.var(ty), ir.function.label());
        let attempt = ir.nested(|ir| {
            let whole = self.relaxed(ir, AtomicOp::Load);
            let old = self.part_of(ir, whole, ty);
            ir.push(Stmt::Set(before, old));
            let new = match op {
                AtomicOp::Load => old,
                AtomicOp::Swap(new) => new,
                AtomicOp::Update(op, operand) => ir.binary(op, old, operand),
                AtomicOp::CompareExchange(expected, new) => {
                    let is_expected = ir.compare(CompareOp::Eq, old, expected);
                    ir.select(is_expected, new, old)
                }
            };
            let (others, own) = (self.others(ir, ty), self.placed(ir, new));
            let others = ir.and(whole, others);
            let exchange = AtomicOp::CompareExchange(whole, ir.or(others, own));
            let found = self.on_element(ir, element, exchange, order, scope);
            let has_changed = ir.compare(CompareOp::Ne, found, whole);
            ir.leave_unless(has_changed, done);
        });
        ir.push(Stmt::Block(done, vec![Stmt::Loop(attempt)]));
        ir.get(before)
    }
}
