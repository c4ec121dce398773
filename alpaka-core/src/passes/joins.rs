//! Works around a miscompile in PoCL 3 and 7.
//!
//! Where a branch on the thread runs into the point at which the ways around a skippable barrier
//! join again, PoCL sends all threads the way that the first takes: `if thread == 0` then holds for
//! all of them. One more barrier just before the join prevents that.

use super::{is_barrier, reopen, rewrite};
use crate::ir::{Builder, Function, Label, Stmt, Type, Value, Var, walk};

/// Ends each way through a branch or block that holds a barrier with another.
pub fn close_with_barriers(function: Function) -> Function {
    let (mut ir, body) = reopen(function);
    rewrite(&mut ir, body, &mut |ir, mut stmt| {
        let mut exits = Vec::new();
        if stmt.any(&is_barrier) && !stmt.is_loop() {
            stmt.bodies_mut()
                .for_each(|body| close(ir, body, &mut exits));
        }
        ir.extend(
            exits
                .iter()
                .map(|&(_, is_taken)| Stmt::Set(is_taken, Value::bool(false))),
        );
        let own = if let Stmt::Block(label, _) = stmt {
            Some(label)
        } else {
            None
        };
        ir.push(stmt);
        for (label, is_taken) in exits.into_iter().filter(|exit| Some(exit.0) != own) {
            let is_taken = ir.get(is_taken);
            ir.when(is_taken, |ir| ir.push(Stmt::Leave(label)));
        }
    });
    ir.finish()
}

/// After the last barrier, threads may leave on their own. They note where to, and go there after the join.
fn close(ir: &mut Builder, body: &mut Vec<Stmt>, exits: &mut Vec<(Label, Var)>) {
    let mut tail = body.split_off(
        body.iter()
            .rposition(|stmt| stmt.any(&is_barrier))
            .map_or(0, |last| last + 1),
    );
    if tail.is_empty() {
        return;
    }
    let (tail_label, mut inner) = (ir.function.label(), Vec::new());
    walk(&tail, &mut |stmt| {
        if let Stmt::Block(label, _) = stmt {
            inner.push(*label);
        }
    });
    tail = ir.nested(|ir| {
        rewrite(ir, tail, &mut |ir, stmt| match stmt {
            Stmt::Leave(label) if !inner.contains(&label) => {
                let is_taken = ir.function.var(Type::Bool);
                exits.push((label, is_taken));
                ir.extend([
                    Stmt::Set(is_taken, Value::bool(true)),
                    Stmt::Leave(tail_label),
                ]);
            }
            other => ir.push(other),
        });
    });
    body.extend([Stmt::Block(tail_label, tail), Stmt::Barrier]);
}
