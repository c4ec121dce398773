//! Lowers a barrier for the grid to a counter of the blocks that have arrived.
//!
//! ```text
//! grid barrier    =>    if thread == 0 {
//!                           wanted += blocks
//!                           counter.fetch_add(1, Release)
//!                           while counter.load(Acquire) < wanted {}
//!                       }
//! ```
//!
//! The block's barriers on both sides extend that order to its other threads. The host zeroes the counter, and
//! starts no more blocks than run at once.

use crate::edit::reopen;
use alpaka_ir::{
    AtomicOp, BinaryOp, Builder, CompareOp, Function, High, Op, Order, Position, Scope, Space,
    Stmt, Type, Value,
};

fn word(bits: u64) -> Value {
    Value::of(Type::U32, bits)
}

/// Appends the counter to the parameters. The first `rank` of those are the extent of the grid.
pub fn lower(function: Function, rank: usize) -> Function {
    let (mut ir, body) = reopen(function);
    let counter = ir.function.reg(Type::Ptr(Space::Global));
    ir.function.params.push(counter);
    let extents = ir.function.params[..rank].to_vec();
    let blocks = extents.into_iter().fold(word(1), |blocks, extent| {
        let extent = ir.cast(extent.into(), Type::U32);
        ir.mul(blocks, extent)
    });
    let arrivals = ir.function.var(Type::U32);
    ir.push(Stmt::Set(arrivals, word(0)));
    ir.rewrite(body, &mut |ir, stmt| {
        if stmt != Stmt::High(High::GridBarrier) {
            return ir.push(stmt);
        }
        let before = ir.get(arrivals);
        let wanted = ir.add(before, blocks);
        ir.push(Stmt::Set(arrivals, wanted));
        let thread = ir.op(Type::U32, Op::Position(Position::Thread));
        let is_first = ir.compare(CompareOp::Eq, thread, word(0));
        ir.when(is_first, |ir| arrive_and_wait(ir, counter.into(), wanted));
    });
    ir.finish()
}

fn arrive_and_wait(ir: &mut Builder, pointer: Value, wanted: Value) {
    let atomic = |op, order| Op::Atomic {
        op,
        pointer,
        order,
        scope: Scope::Device,
    };
    let arrival = AtomicOp::Update(BinaryOp::Add, word(1));
    ir.verbatim(Type::U32, atomic(arrival, Order::Release));
    let all_here = ir.function.label();
    let poll = ir.nested(|ir| {
        let arrived = ir.verbatim(Type::U32, atomic(AtomicOp::Load, Order::Acquire));
        // By the sign of the difference, since both wrap.
        let surplus = ir.sub(arrived, wanted);
        let surplus = ir.cast(surplus, Type::I32);
        let must_wait = ir.compare(CompareOp::Lt, surplus, Value::of(Type::I32, 0));
        ir.leave_unless(must_wait, all_here);
    });
    ir.push(Stmt::Block(all_here, vec![Stmt::Loop(poll)]));
}
