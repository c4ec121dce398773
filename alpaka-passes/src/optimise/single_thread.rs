//! Removes the synchronisation that a block of one thread does not need.

use crate::edit::reopen;
use alpaka_ir::{AtomicOp, Function, Op, Space, Stmt, Type, Value, WarpOp};

/// Drops the barriers and the warp operations, and turns each atomic update of shared memory into a load, an operation and a store.
pub fn unsynchronise(function: Function) -> Function {
    let (mut ir, body) = reopen(function);
    ir.rewrite(body, &mut |ir, stmt| match stmt {
        Stmt::Barrier | Stmt::WarpBarrier(_) => {}
        Stmt::Let(
            result,
            Op::Tally(own) | Op::Warp(WarpOp::Ballot(_, own) | WarpOp::Shuffle(_, own, _)),
        ) => ir.push(Stmt::Let(result, Op::Cast(own))),
        Stmt::Let(lanes, Op::Warp(WarpOp::Active)) => {
            ir.push(Stmt::Let(lanes, Op::Cast(Value::bool(true))))
        }
        Stmt::Let(
            old,
            Op::Atomic {
                op: AtomicOp::Update(op, operand),
                pointer,
                ..
            },
        ) if pointer.ty() == Type::Ptr(Space::Shared) => {
            ir.push(Stmt::Let(old, Op::Load(pointer)));
            let new = ir.verbatim(old.ty, Op::Binary(op, old.into(), operand));
            ir.push(Stmt::Store(pointer, new));
        }
        other => ir.push(other),
    });
    ir.finish()
}
