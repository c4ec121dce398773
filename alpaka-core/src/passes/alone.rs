//! Blocks of one thread.

use super::{reopen, rewrite};
use crate::ir::{AtomicOp, CompareOp, Function, Op, Position, Space, Stmt, Type, Value};

/// Drops the barriers, and makes plain the atomic updates of memory that no other thread has.
pub fn unsynchronise(function: Function) -> Function {
    let (mut ir, body) = reopen(function);
    rewrite(&mut ir, body, &mut |ir, stmt| match stmt {
        Stmt::Barrier => {}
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

/// The function for blocks of two threads, of which the second does nothing.
///
/// PoCL 7 puts barriers of its own into loops, and in a block of one may then run the code after them twice.
pub fn with_idle_thread(function: Function) -> Function {
    let (mut ir, body) = reopen(function);
    let thread = ir.op(Type::U32, Op::Position(Position::Thread));
    let is_first = ir.compare(CompareOp::Eq, thread, Value::of(Type::U32, 0));
    ir.push(Stmt::If(is_first, body, Vec::new()));
    ir.finish()
}
