//! Uses what the arguments of a launch tell about its conditions and loops.

use crate::analysis::ranges::{Fact, Facts};
use crate::edit::{reopen, rewrite};
use alpaka_ir::{CompareOp, Function, High, Op, Stmt, Type, Value};

/// Puts constants in place of the conditions that are known, and branches in place of loops with one trip.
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
