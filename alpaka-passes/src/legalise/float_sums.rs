//! Spells an atomic sum of floats with the atomics of integers, where the device has no instruction that is right for it.
//!
//! The usual way is to repeat a compare-exchange until it succeeds. But each success makes all other attempts fail,
//! so a thousand threads that add to one number take a thousand times as long for each addend.
//!
//! If nothing reads the buffer, a thread whose first attempt fails *carries* its addend instead. It takes the number out,
//! adds to it, and swaps it back in. Whatever others have left there meanwhile is its next addend. Threads that meet
//! so merge their addends, and about every other swap ends a thread's work.

use crate::analysis::updates::only_updated;
use crate::edit::reopen;
use crate::inspect::Definitions;
use alpaka_ir::backend::FloatSums;
use alpaka_ir::{
    AtomicOp, BinaryOp, Builder, CompareOp, Function, Label, Op, Order, Scope, Space, Stmt, Type,
    Value, Var,
};

pub fn expand(function: Function, hardware: FloatSums) -> Function {
    let (unread, definitions) = (only_updated(&function), Definitions::of(&function.body));
    let (mut ir, body) = reopen(function);
    ir.rewrite(body, &mut |ir, stmt| {
        let Stmt::Let(
            result,
            native @ Op::Atomic {
                op: AtomicOp::Update(_, addend),
                pointer,
                order,
                scope,
            },
        ) = stmt
        else {
            return ir.push(stmt);
        };
        let is_shared = pointer.ty() == Type::Ptr(Space::Shared);
        let has_instruction = match (result.ty, is_shared) {
            (Type::F32, false) => hardware.global_f32,
            (Type::F32, true) => hardware.shared_f32,
            (Type::F64, false) if !hardware.global_f64 => false,
            (Type::F64, true) if !hardware.shared_f64 => false,
            _ => return ir.push(stmt),
        };
        ir.function.here = ir.function.site_of(&stmt);
        let sum = Sum {
            pointer,
            addend,
            order,
            scope,
            may_carry: unread.contains(&definitions.root(pointer)),
            old: ir.function.var(result.ty.unsigned()),
        };
        if has_instruction {
            let is_small = is_small(ir, addend);
            let by_exchanges = ir.nested(|ir| sum.by_exchanges(ir));
            let by_hardware = ir.nested(|ir| {
                let old = ir.op(result.ty, native);
                let old = bits(ir, old);
                ir.push(Stmt::Set(sum.old, old));
            });
            ir.push(Stmt::If(is_small, by_exchanges, by_hardware));
        } else {
            sum.by_exchanges(ir);
        }
        let old = ir.get(sum.old);
        ir.push(Stmt::Let(result, Op::Bitcast(old)));
    });
    ir.function.here = None;
    ir.finish()
}

fn bits(ir: &mut Builder, float: Value) -> Value {
    ir.op(float.ty().unsigned(), Op::Bitcast(float))
}

/// Whether an `f32` sum with it could depend on subnormals, which GPUs flush in their atomics.
fn is_small(ir: &mut Builder, addend: Value) -> Value {
    let addend = bits(ir, addend);
    let size = ir.and(addend, Value::of(Type::U32, i32::MAX as u64));
    let least = Value::of(Type::U32, FloatSums::LEAST_EXACT_ADDEND.bits());
    ir.compare(CompareOp::Lt, size, least)
}

/// Compares bits, not floats, or a NaN would never let a loop end.
fn leave_if_same(ir: &mut Builder, a: Value, b: Value, label: Label) {
    let differ = ir.compare(CompareOp::Ne, a, b);
    ir.leave_unless(differ, label);
}

#[derive(Clone, Copy)]
struct Sum {
    pointer: Value,
    addend: Value,
    order: Order,
    scope: Scope,
    may_carry: bool,
    /// Gets the bits of the number before the sum, unless that was carried.
    old: Var,
}

impl Sum {
    fn atomic(self, ir: &mut Builder, op: AtomicOp, order: Order) -> Value {
        let Self { pointer, scope, .. } = self;
        let atomic = Op::Atomic {
            op,
            pointer,
            order,
            scope,
        };
        ir.op(self.old.ty, atomic)
    }

    /// The sum of two floats, all as their bits.
    fn add(self, ir: &mut Builder, terms: [Value; 2]) -> Value {
        let [a, b] = terms.map(|term| ir.op(self.addend.ty(), Op::Bitcast(term)));
        let sum = ir.binary(BinaryOp::Add, a, b);
        bits(ir, sum)
    }

    fn by_exchanges(self, ir: &mut Builder) {
        let (done, addend) = (ir.function.label(), bits(ir, self.addend));
        let first = self.atomic(ir, AtomicOp::Load, Order::Relaxed);
        ir.push(Stmt::Set(self.old, first));
        let mut attempt = ir.nested(|ir| {
            let old = ir.get(self.old);
            let new = self.add(ir, [old, addend]);
            // Mostly a zero. With an ordering, the store is needed all the same.
            if self.order == Order::Relaxed {
                leave_if_same(ir, new, old, done);
            }
            let found = self.atomic(ir, AtomicOp::CompareExchange(old, new), self.order);
            leave_if_same(ir, found, old, done);
            ir.push(Stmt::Set(self.old, found));
        });
        let body = if self.may_carry {
            attempt.extend(ir.nested(|ir| self.carry(ir, addend, done)));
            attempt
        } else {
            vec![Stmt::Loop(attempt)]
        };
        ir.push(Stmt::Block(done, body));
    }

    fn carry(self, ir: &mut Builder, addend: Value, done: Label) {
        // -0.0, which changes no sum.
        let nothing = Value::of(addend.ty(), 1 << (addend.ty().bits() - 1));
        let carried = ir.function.var(addend.ty());
        ir.push(Stmt::Set(carried, addend));
        let trip = ir.nested(|ir| {
            let taken = self.atomic(ir, AtomicOp::Swap(nothing), Order::Relaxed);
            let own = ir.get(carried);
            let sum = self.add(ir, [taken, own]);
            let left_by_others = self.atomic(ir, AtomicOp::Swap(sum), Order::Relaxed);
            leave_if_same(ir, left_by_others, nothing, done);
            ir.push(Stmt::Set(carried, left_by_others));
        });
        ir.push(Stmt::Loop(trip));
    }
}
