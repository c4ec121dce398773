//! Specialises a kernel for the [`Facts`] of a launch.
//!
//! A condition that is known becomes a constant, and its check or its branch goes. A loop with at most one
//! trip becomes a branch:
//!
//! ```text
//! for i in start..end by step { body }    =>    if start < end { i = start; body }
//! ```

use crate::analysis::ranges::{Fact, Facts};
use crate::edit::reopen;
use alpaka_ir::{CompareOp, Function, High, Op, Stmt, Type, Value};

/// The result is valid only for launches that have `facts`.
pub fn exploit(function: Function, facts: &Facts) -> Function {
    let truth = |condition: Value| match condition {
        Value::Reg(reg) if facts.has(reg.id, Fact::True) => Some(true),
        Value::Reg(reg) if facts.has(reg.id, Fact::False) => Some(false),
        _ => None,
    };
    let (mut ir, body) = reopen(function);
    ir.rewrite(body, &mut |ir, stmt| match stmt {
        Stmt::Let(reg, op) if reg.ty == Type::Bool && !op.has_effect() => {
            let op = truth(reg.into()).map_or(op, |truth| Op::Cast(Value::bool(truth)));
            ir.push(Stmt::Let(reg, op));
        }
        Stmt::High(High::Check(check)) if truth(check.holds) == Some(true) => {}
        // A jump must stay the last statement of its list.
        Stmt::If(condition, then, otherwise)
            if let Some(truth) = truth(condition)
                && !matches!(
                    [&otherwise, &then][usize::from(truth)].last(),
                    Some(Stmt::Leave(_))
                ) =>
        {
            ir.extend(if truth { then } else { otherwise });
        }
        Stmt::High(High::For(mut counted)) if facts.has(counted.index.id, Fact::Once) => {
            let runs = ir.function.reg(Type::Bool);
            let first = Stmt::Let(counted.index, Op::Cast(counted.start));
            counted.body.insert(0, first);
            ir.extend([
                Stmt::Let(runs, Op::Compare(CompareOp::Lt, counted.start, counted.end)),
                Stmt::If(runs.into(), counted.body, Vec::new()),
            ]);
        }
        other => ir.push(other),
    });
    ir.finish()
}
