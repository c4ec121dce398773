//! The workaround for [`Quirk::CrashesOnVectorCalls`](super::quirks::Quirk::CrashesOnVectorCalls).

use alpaka_ir::{BinaryOp, Op, Order, Scope, Stmt, UnaryOp};

/// Puts a fence into each innermost loop that calls a built-in function, which keeps the compiler from vectorising it.
/// It can still vectorise across the threads of a block.
pub fn fence_loops_with_calls(body: &mut [Stmt]) {
    for stmt in body {
        match stmt {
            Stmt::Loop(body) if !body.iter().any(|stmt| stmt.any(&Stmt::is_loop)) => {
                if body.iter().any(|stmt| stmt.any(&is_call)) {
                    body.insert(0, Stmt::Fence(Order::AcqRel, Scope::Block));
                }
            }
            _ => stmt
                .bodies_mut()
                .for_each(|body| fence_loops_with_calls(body)),
        }
    }
}

fn is_call(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Let(_, Op::Unary(op, _)) => !matches!(op, UnaryOp::Neg | UnaryOp::Not),
        // The compiler has functions of its own that divide vectors of integers.
        Stmt::Let(result, Op::Binary(BinaryOp::Div | BinaryOp::Rem, ..)) => result.ty.is_int(),
        other => matches!(
            other,
            Stmt::Let(_, Op::MulAdd(..) | Op::Binary(BinaryOp::MulHigh, ..))
        ),
    }
}
