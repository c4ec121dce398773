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

use crate::edit::{reopen, rewrite};
use crate::inspect::{Definitions, accessed};
use alpaka_ir::{
    AtomicOp, BinaryOp, Builder, CompareOp, Function, High, Op, Order, Reg, Scope, Space, Stmt,
    Type, Value, Var, walk,
};
use std::collections::{HashMap, HashSet};

/// Each takes a register for the length of the kernel.
const MOST_COUNTERS: usize = 16;

/// An atomic update that could be delayed.
#[derive(Clone, Copy, PartialEq)]
struct Update {
    op: BinaryOp,
    ty: Type,
    pointer: Value,
    scope: Scope,
}

impl Update {
    /// The update, with its result and its operand.
    fn of(stmt: &Stmt) -> Option<(Self, Reg, Value)> {
        let &Stmt::Let(
            result @ Reg { ty, .. },
            Op::Atomic {
                op: AtomicOp::Update(op, operand),
                pointer,
                order: Order::Relaxed,
                // The host may be watching one of `System`.
                scope: scope @ (Scope::Block | Scope::Device),
            },
        ) = stmt
        else {
            return None;
        };
        let update = Self {
            op,
            ty,
            pointer,
            scope,
        };
        ty.is_int().then_some((update, result, operand))
    }

    /// The operand that changes nothing.
    fn identity(self) -> Value {
        let least = u64::from(self.ty.is_signed()) << (self.ty.bits() - 1);
        let bits = match self.op {
            BinaryOp::Max => least,
            BinaryOp::Min => !least,
            BinaryOp::And => u64::MAX,
            _ => 0,
        };
        Value::of(self.ty, bits)
    }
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
        ir.push(Stmt::Set(own, update.identity()));
        (update, own)
    }));
    let (mut note, mut notes) = (None, HashMap::new());
    rewrite(&mut ir, body, &mut |ir, stmt| {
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

/// The parameters through which the kernel does nothing but one kind of [`Update`].
fn only_updated(function: &Function) -> HashSet<Value> {
    let (definitions, mut used) = (Definitions::of(&function.body), HashSet::new());
    walk(&function.body, &mut |stmt| {
        stmt.operands(|value| _ = used.insert(value))
    });
    let mut kinds = HashMap::new();
    walk(&function.body, &mut |stmt| {
        if let Some(pointer) = accessed(stmt).filter(|it| it.ty() == Type::Ptr(Space::Global)) {
            let kind = Update::of(stmt)
                .filter(|&(_, result, _)| !used.contains(&result.into()))
                .map(|(update, ..)| (update.op, update.ty));
            let common = kinds.entry(definitions.root(pointer)).or_insert(kind);
            common.take_if(|common| Some(*common) != kind);
        }
    });
    // Any other root is a view that a branch has selected, and so may be any buffer.
    let is_param = |root: &Value| function.params.iter().any(|&param| *root == param.into());
    if !kinds.keys().all(is_param) {
        return HashSet::new();
    }
    (kinds
        .into_iter()
        .filter_map(|(root, kind)| kind.and(Some(root))))
    .collect()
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
    let has_changed = ir.compare(CompareOp::Ne, share, update.identity());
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
