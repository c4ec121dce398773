//! Gives a block of one thread a second, which does nothing.
//!
//! PoCL 7 puts barriers of its own into loops, and in a block of one may then run the code after them twice.

use crate::edit::reopen;
use alpaka_ir::{CompareOp, Function, Op, Position, Stmt, Type, Value};

pub fn add(function: Function) -> Function {
    let (mut ir, body) = reopen(function);
    let thread = ir.op(Type::U32, Op::Position(Position::Thread));
    let is_first = ir.compare(CompareOp::Eq, thread, Value::of(Type::U32, 0));
    ir.push(Stmt::If(is_first, body, Vec::new()));
    ir.finish()
}
