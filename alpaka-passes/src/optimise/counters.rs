//! Lets each thread keep its own share of an atomic counter, and add that once, at its end.
//!
//! ```text
//! for i in acc.elements(n) {          =>    for i in acc.elements(n) {
//!     total[0].fetch_add(x[i]);                 own += x[i];
//! }                                         }
//!                                           if own != 0 { total[0].fetch_add(own); }
//! ```
//!
//! Updates of one address take turns, and on a GPU they hold up the loads that pass the same part of the cache.
//! No thread can tell the delay, if the kernel only ever updates that buffer: relaxed, by one commutative
//! operation on integers, and without using a result.

use crate::analysis::updates::{Update, only_updated};
use crate::edit::reopen;
use crate::inspect::Definitions;
use alpaka_ir::{
    AtomicOp, BinaryOp, Builder, CompareOp, Function, High, Op, Order, Reg, Stmt, Value, Var,
};
use std::collections::{HashMap, HashSet};

/// Each takes a register for the length of the kernel.
const MOST_COUNTERS: usize = 16;

/// The operand that changes nothing.
fn identity(Update { op, ty, .. }: Update) -> Value {
    let least = u64::from(ty.is_signed()) << (ty.bits() - 1);
    let bits = match op {
        BinaryOp::Max => least,
        BinaryOp::Min => !least,
        BinaryOp::And => u64::MAX,
        _ => 0,
    };
    Value::of(ty, bits)
}

/// Returns the function, and whether a counter is updated in every trip of its loops. Each register must have
/// one definition, as after a clean-up.
pub fn privatise(function: Function) -> (Function, bool) {
    let mut search = Search {
        buffers: only_updated(&function),
        definitions: Definitions::of(&function.body),
        fixed: HashSet::from_iter(function.params.iter().map(|&param| param.into())),
        recipe: Vec::new(),
        counters: Vec::new(),
        is_busy: false,
    };
    if !search.buffers.is_empty() {
        search.look(&function.body, false, false);
    }
    if search.counters.is_empty() {
        return (function, false);
    }
    let (mut ir, body) = reopen(function);
    let counters = Vec::from_iter(search.counters.iter().map(|&update| {
        let own = ir.function.var(update.ty);
        ir.push(Stmt::Set(own, identity(update)));
        (update, own)
    }));
    let (mut note, mut notes) = (None, HashMap::new());
    ir.rewrite(body, &mut |ir, stmt| {
        if let Some((update, _, operand)) = Update::of(&stmt)
            && let Some(&(_, own)) = counters.iter().find(|(other, _)| *other == update)
        {
            let before = ir.get(own);
            let after = ir.binary(update.op, before, operand);
            ir.push(Stmt::Set(own, after));
            notes.insert(own, note.take());
        } else {
            note = matches!(stmt, Stmt::Note(_)).then(|| stmt.clone());
            ir.push(stmt);
        }
    });
    let copies = repeat(&mut ir, &search.recipe);
    for (update, own) in counters {
        let pointer = *copies.get(&update.pointer).unwrap_or(&update.pointer);
        let note = notes.remove(&own).flatten();
        flush(&mut ir, Update { pointer, ..update }, own, note);
    }
    (ir.finish(), search.is_busy)
}

struct Search {
    buffers: HashSet<Value>,
    definitions: Definitions,
    /// The registers that have one value for the whole life of a thread.
    fixed: HashSet<Value>,
    /// Their definitions, in order.
    recipe: Vec<(Reg, Op)>,
    counters: Vec<Update>,
    is_busy: bool,
}

impl Search {
    fn look(&mut self, body: &[Stmt], is_in_loop: bool, is_conditional: bool) {
        for stmt in body {
            match stmt {
                &Stmt::Let(reg, op) if op.is_pure() => self.define(reg, op),
                // A block's threads share an array that has at most one item for each.
                Stmt::High(High::For(counted))
                    if !counted.index.ty.is_signed()
                        && (counted.end.known().zip(counted.step.known()))
                            .is_some_and(|(end, step)| end <= step) =>
                {
                    self.define(counted.index, Op::Cast(counted.start))
                }
                _ => {}
            }
            if let Some((update, ..)) = Update::of(stmt)
                && update.ty.is_int()
                && is_in_loop
                && self.fixed.contains(&update.pointer)
                && (self.buffers).contains(&self.definitions.root(update.pointer))
                && self.counters.len() < MOST_COUNTERS
                && !self.counters.contains(&update)
            {
                self.counters.push(update);
                self.is_busy |= !is_conditional;
            }
            let is_counted = matches!(stmt, Stmt::High(_));
            for body in stmt.bodies() {
                self.look(
                    body,
                    is_in_loop || stmt.is_loop(),
                    is_conditional || !is_counted,
                );
            }
        }
    }

    fn define(&mut self, reg: Reg, op: Op) {
        let mut is_fixed = true;
        op.operands(|value| is_fixed &= value.known().is_some() || self.fixed.contains(&value));
        if is_fixed {
            self.fixed.insert(reg.into());
            self.recipe.push((reg, op));
        }
    }
}

/// Computes the registers of `recipe` again, since they may be out of scope. The clean-up drops the unused.
fn repeat(ir: &mut Builder, recipe: &[(Reg, Op)]) -> HashMap<Value, Value> {
    let mut copies = HashMap::new();
    for &(reg, mut op) in recipe {
        op.operands_mut(|value| *value = *copies.get(value).unwrap_or(value));
        copies.insert(reg.into(), ir.verbatim(reg.ty, op));
    }
    copies
}

/// A share that has changed shows that the thread has passed the bounds check of its pointer.
fn flush(ir: &mut Builder, update: Update, own: Var, note: Option<Stmt>) {
    let share = ir.get(own);
    let has_changed = ir.compare(CompareOp::Ne, share, identity(update));
    let atomic = Op::Atomic {
        op: AtomicOp::Update(update.op, share),
        pointer: update.pointer,
        order: Order::Relaxed,
        scope: update.scope,
    };
    ir.when(has_changed, |ir| {
        ir.extend(note);
        ir.verbatim(update.ty, atomic);
    });
}
