//! Turns short branches that only compute into selections.
//!
//! `&&` and `||` are branches in the IR. As one condition each, they tell the ranges what guards an access.

use super::{reopen, rewrite};
use crate::ir::{BinaryOp, Builder, Function, Op, Stmt, UnaryOp, Value};

/// The most statements in both arms together.
const LONGEST: usize = 16;

pub fn flatten(function: Function) -> Function {
    let (mut ir, body) = reopen(function);
    rewrite(&mut ir, body, &mut |ir, stmt| match stmt {
        Stmt::If(condition, then, otherwise)
            if then.len() + otherwise.len() <= LONGEST
                && then.iter().chain(&otherwise).all(is_cheap) =>
        {
            add_arm(ir, then, |new, old| Op::Select(condition, new, old));
            add_arm(ir, otherwise, |new, old| Op::Select(condition, old, new));
        }
        other => ir.push(other),
    });
    ir.finish()
}

fn is_cheap(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Let(
            _,
            Op::Binary(BinaryOp::Div | BinaryOp::Rem, ..) | Op::Unary(UnaryOp::Sqrt, _),
        ) => false,
        Stmt::Let(_, op) => op.is_pure() || matches!(op, Op::Get(_)),
        Stmt::Set(..) => true,
        _ => false,
    }
}

fn add_arm(ir: &mut Builder, arm: Vec<Stmt>, select: impl Fn(Value, Value) -> Op) {
    for stmt in arm {
        let Stmt::Set(var, new) = stmt else {
            ir.push(stmt);
            continue;
        };
        let old = ir.get(var);
        let chosen = ir.op(var.ty, select(new, old));
        ir.push(Stmt::Set(var, chosen));
    }
}
