//! Specialises a kernel for the [`Facts`] of a launch.
//!
//! A condition that is known becomes a constant, so that the next clean-up removes its check or its branch.
//! A loop with at most one trip becomes a branch:
//!
//! ```text
//! for i in start..end by step { body }    =>    if start < end { i = start; body }
//! ```

use crate::analysis::ranges::{Fact, Facts};
use crate::edit::{reopen, rewrite};
use alpaka_ir::{CompareOp, Function, High, Op, Stmt, Type, Value};

/// The result is valid only for launches that have `facts`.
pub fn exploit(function: Function, facts: &Facts) -> Function {
    let (mut ir, body) = reopen(function);
    rewrite(&mut ir, body, &mut |ir, stmt| match stmt {
        Stmt::Let(reg, op) if reg.ty == Type::Bool && !op.has_effect() => {
            let known = [(Fact::True, true), (Fact::False, false)]
                .into_iter()
                .find(|&(fact, _)| facts.has(reg.id, fact));
            let op = known.map_or(op, |(_, truth)| Op::Cast(Value::bool(truth)));
            ir.push(Stmt::Let(reg, op));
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
