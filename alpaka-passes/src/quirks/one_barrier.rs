//! Rewrites a kernel so that it has one barrier, at the end of one loop.
//!
//! PoCL 3 and 7 miscompile barriers that a block may skip: a branch on the thread after one can send
//! all threads the first thread's way. PoCL 3 also crashes on nested loops with barriers.
//!
//! Each trip of the loop runs a thread from one of its old barriers to the next. To get back there, it
//! passes over the code before, and takes the branches that it took last time.

use crate::edit::reopen;
use crate::inspect::is_barrier;
use alpaka_ir::{Builder, CompareOp, Function, Label, Op, Reg, Stmt, Type, Value, Var, walk};
use std::collections::HashMap;

/// The function, which has no counted loops left, in that form.
pub fn lower(function: Function) -> Function {
    let (mut ir, body) = reopen(function);
    let (exit, pause, seeking) = (
        ir.function.label(),
        ir.function.label(),
        ir.function.var(Type::U32),
    );
    let mut pass = Resumable {
        pause,
        seeking,
        barriers: 0,
        kept: HashMap::new(),
    };
    ir.push(Stmt::Set(seeking, number(RUNNING)));
    let trip = ir.nested(|ir| {
        let run = ir.nested(|ir| pass.body(ir, body));
        ir.extend([Stmt::Block(pause, run), Stmt::Barrier]);
        let seeking = ir.get(seeking);
        let has_paused = ir.compare(CompareOp::Ne, seeking, number(RUNNING));
        ir.leave_unless(has_paused, exit);
    });
    ir.push(Stmt::Block(exit, vec![Stmt::Loop(trip)]));
    ir.finish()
}

/// Barriers are numbered from one, in the order of the source.
const RUNNING: u32 = 0;

fn number(barrier: u32) -> Value {
    Value::of(Type::U32, barrier.into())
}

struct Resumable {
    pause: Label,
    /// The barrier that the thread is on its way back to.
    seeking: Var,
    barriers: u32,
    /// Where the registers are kept that a later trip may need.
    kept: HashMap<Reg, Var>,
}

impl Resumable {
    fn body(&mut self, ir: &mut Builder, body: Vec<Stmt>) {
        let mut plain = Vec::new();
        for stmt in body {
            if stmt.any(&is_barrier) {
                self.segment(ir, std::mem::take(&mut plain));
                self.holder(ir, stmt);
            } else {
                plain.push(stmt);
            }
        }
        self.segment(ir, plain);
    }

    /// Statements without a barrier, which a seeking thread passes over.
    fn segment(&mut self, ir: &mut Builder, stmts: Vec<Stmt>) {
        let is_running = self.is_at(ir, RUNNING);
        ir.when(is_running, |ir| {
            let mut needed = Vec::new();
            walk(&stmts, &mut |stmt| {
                stmt.operands(|value| needed.push(value))
            });
            needed.into_iter().for_each(|value| self.restore(ir, value));
            for stmt in stmts {
                let defined = stmt.defines().to_vec();
                ir.push(stmt);
                for reg in defined {
                    let var = ir.function.var(reg.ty);
                    self.kept.insert(reg, var);
                    ir.push(Stmt::Set(var, reg.into()));
                }
            }
        });
    }

    /// A barrier, or a statement that holds some.
    fn holder(&mut self, ir: &mut Builder, mut stmt: Stmt) {
        let (first, is_running) = (self.barriers + 1, self.is_at(ir, RUNNING));
        if is_barrier(&stmt) {
            self.barriers = first;
            ir.when(is_running, |ir| {
                ir.extend([
                    Stmt::Set(self.seeking, number(first)),
                    Stmt::Leave(self.pause),
                ])
            });
            let has_arrived = self.is_at(ir, first);
            return ir.when(has_arrived, |ir| {
                ir.push(Stmt::Set(self.seeking, number(RUNNING)))
            });
        }
        for body in stmt.bodies_mut() {
            *body = ir.nested(|ir| self.body(ir, std::mem::take(body)));
        }
        let seeking = ir.get(self.seeking);
        let past_first = ir.sub(seeking, number(first));
        let is_inside = ir.compare(CompareOp::Le, past_first, number(self.barriers - first));
        let enters = ir.or(is_running, is_inside);
        ir.when(enters, |ir| {
            stmt.operands(|condition| self.restore(ir, condition));
            ir.push(stmt);
        });
    }

    fn is_at(&self, ir: &mut Builder, barrier: u32) -> Value {
        let seeking = ir.get(self.seeking);
        ir.compare(CompareOp::Eq, seeking, number(barrier))
    }

    /// Defines a register of an earlier segment again.
    fn restore(&self, ir: &mut Builder, value: Value) {
        if let Value::Reg(reg) = value
            && let Some(&var) = self.kept.get(&reg)
        {
            ir.push(Stmt::Let(reg, Op::Get(var)));
        }
    }
}
