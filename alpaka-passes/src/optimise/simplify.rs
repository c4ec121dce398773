//! Constant folding, value forwarding and loop unrolling, in one walk.
//!
//! The function is rebuilt through the [`Builder`], which folds each operation as it is added. On the way, a
//! read of a variable is replaced by the value last assigned to it, where that is known. Branches on constants
//! and checks that always pass are removed, and the loops that [`unroll`] picks are unrolled.
//!
//! ```text
//! $2 = 3u32                 =>    %2: u32 = add %1, 6u32
//! %3: u32 = $2
//! %4: u32 = mul %3, 2u32
//! %5: u32 = add %1, %4
//! ```

use super::unroll;
use crate::inspect::size;
use alpaka_ir::kernel::SIZE_LIMIT;
use alpaka_ir::{
    Builder, Check, For, Function, High, Label, Note, Op, ParallelFor, Reg, Stmt, UnaryOp, Value,
    Var, walk,
};
use std::collections::HashMap;

/// What variables are known to hold.
type Known = HashMap<Var, Value>;

/// The simplified function, with all its ids renumbered. `None` if unrolling takes it past [`SIZE_LIMIT`].
pub fn run(old: &Function) -> Option<Function> {
    let function = Function {
        name: old.name.clone(),
        resident_threads: old.resident_threads,
        regions: old.regions.clone(),
        ..Function::default()
    };
    let mut pass = Simplifier {
        old,
        ir: Builder::new(function),
        values: HashMap::new(),
        vars: HashMap::new(),
        labels: HashMap::new(),
        known: Known::new(),
        exits: HashMap::new(),
        unrolled: 0,
        room: unroll::room(old),
    };
    pass.ir.function.params = old.params.iter().map(|&param| pass.define(param)).collect();
    pass.body(&old.body);
    pass.ir.function.here = None;
    (pass.unrolled <= SIZE_LIMIT as usize).then(|| pass.ir.finish())
}

struct Simplifier<'a> {
    old: &'a Function,
    ir: Builder,
    values: HashMap<Reg, Value>,
    vars: HashMap<Var, Var>,
    labels: HashMap<Label, Label>,
    known: Known,
    /// For each enclosing block, the variables' values on which all jumps to its end agree so far.
    exits: HashMap<Label, Known>,
    /// The statements that unrolling has copied.
    unrolled: usize,
    /// The most of those up to which `while` loops are unrolled.
    room: usize,
}

/// What is known where two paths join. `None` is a path that is never taken.
fn meet(a: Option<Known>, b: Option<Known>) -> Option<Known> {
    match (a, b) {
        (Some(mut a), Some(b)) => {
            a.retain(|var, value| b.get(var) == Some(value));
            Some(a)
        }
        (a, b) => a.or(b),
    }
}

fn leaves(body: &[Stmt]) -> bool {
    matches!(body.last(), Some(Stmt::Leave(_)))
}

impl Simplifier<'_> {
    fn define(&mut self, old: Reg) -> Reg {
        let new = self.ir.function.reg(old.ty);
        self.values.insert(old, new.into());
        new
    }

    fn value(&self, old: Value) -> Value {
        match old {
            Value::Reg(reg) => self
                .ir
                .refine(self.values.get(&reg).copied().unwrap_or(old)),
            Value::Const(_) => old,
        }
    }

    fn var(&mut self, old: Var) -> Var {
        *self
            .vars
            .entry(old)
            .or_insert_with(|| self.ir.function.var(old.ty))
    }

    /// Emits `body` into the current list, and returns whether its end is reachable.
    fn body(&mut self, body: &[Stmt]) -> bool {
        (0..body.len()).all(|at| match &body[at..] {
            [place @ Stmt::Note(Note::At(..)), Stmt::Loop(trip), ..] => {
                self.endless(trip, Some(place))
            }
            _ => self.stmt(&body[at]),
        })
    }

    /// Builds a nested list, and gives what is known at its end. What was known before is restored.
    fn nested(
        &mut self,
        body: &[Stmt],
        enter: impl FnOnce(&mut Builder),
    ) -> (Vec<Stmt>, Option<Known>) {
        let before = self.known.clone();
        self.ir.open();
        enter(&mut self.ir);
        let is_reached = self.body(body);
        let after = std::mem::replace(&mut self.known, before);
        (self.ir.close(), is_reached.then_some(after))
    }

    /// Continues after an `If` or a `Block` with what is `known` at its end, and returns whether that is reachable.
    /// The registers defined inside it, those from `first_id` on, are out of scope and so are forgotten.
    fn resume(&mut self, known: Option<Known>, first_id: u32) -> bool {
        let Some(known) = known else { return false };
        self.known = known;
        self.known
            .retain(|_, value| !matches!(value, Value::Reg(reg) if reg.id >= first_id));
        true
    }

    fn loop_body(&mut self, body: &[Stmt], enter: impl FnOnce(&mut Builder)) -> Vec<Stmt> {
        walk(body, &mut |stmt| {
            if let Stmt::Set(var, _) = stmt {
                self.known.remove(var);
            }
        });
        self.nested(body, enter).0
    }

    fn stmt(&mut self, stmt: &Stmt) -> bool {
        let first_id = self.ir.function.ids;
        self.ir.function.here = self.old.site_of(stmt);
        match stmt {
            Stmt::Let(reg, Op::Get(old)) => {
                let var = self.var(*old);
                let value = *self.known.entry(*old).or_insert_with(|| self.ir.get(var));
                self.values.insert(*reg, value);
            }
            &Stmt::Let(reg, mut op) => {
                op.operands_mut(|value| *value = self.value(*value));
                self.values.insert(reg, self.ir.op(reg.ty, op));
            }
            &Stmt::Set(old, value) => {
                let (var, value) = (self.var(old), self.value(value));
                self.known.insert(old, value);
                self.ir.push(Stmt::Set(var, value));
            }
            Stmt::LoadPack(regs, pointer) => {
                let stmt = Stmt::LoadPack(
                    regs.iter().map(|&reg| self.define(reg)).collect(),
                    self.value(*pointer),
                );
                self.ir.push(stmt);
            }
            Stmt::Matrix(old) => {
                let mut matrix = old.clone();
                matrix
                    .operands
                    .iter_mut()
                    .for_each(|value| *value = self.value(*value));
                matrix
                    .results
                    .iter_mut()
                    .for_each(|reg| *reg = self.define(*reg));
                self.ir.push(Stmt::Matrix(matrix));
            }
            Stmt::High(High::Tile(old)) if old.op.lambda().is_some() => {
                let mut tile = old.clone();
                if let Some(lambda) = tile.op.lambda_mut() {
                    lambda
                        .params
                        .iter_mut()
                        .for_each(|reg| *reg = self.define(*reg));
                    lambda.body = self.loop_body(&lambda.body, |_| {});
                }
                self.ir.push(Stmt::High(High::Tile(tile)));
            }
            Stmt::Store(..)
            | Stmt::StorePack(..)
            | Stmt::Barrier
            | Stmt::WarpBarrier(_)
            | Stmt::Fence(..)
            | Stmt::Note(_)
            | Stmt::High(
                High::Print(..)
                | High::GridBarrier
                | High::Rare
                | High::Prefetch(_)
                | High::Tile(_)
                | High::Yield(_),
            ) => self.copy(stmt),
            Stmt::High(High::Check(Check { holds, .. })) => {
                let holds = self.value(*holds);
                if holds.known() != Some(1) {
                    self.copy(stmt);
                    self.ir.assume(holds, true);
                }
            }
            Stmt::If(condition, then, otherwise) => {
                return self.branch(self.value(*condition), then, otherwise);
            }
            Stmt::Block(old, body) => {
                let label = self.ir.function.label();
                self.labels.insert(*old, label);
                let (body, at_end) = self.nested(body, |_| {});
                self.ir.push(Stmt::Block(label, body));
                let at_exits = self.exits.remove(&label);
                return self.resume(meet(at_end, at_exits), first_id);
            }
            Stmt::Leave(old) => {
                let label = self.labels[old];
                let known = meet(self.exits.remove(&label), Some(self.known.clone()));
                self.exits.extend(known.map(|known| (label, known)));
                self.ir.push(Stmt::Leave(label));
                return false;
            }
            Stmt::Loop(body) => return self.endless(body, None),
            Stmt::High(High::For(counted)) => return self.counted(counted),
            Stmt::High(High::ParallelFor(parallel_for)) => {
                let [start, end]: [Vec<_>; 2] = [&parallel_for.start, &parallel_for.end]
                    .map(|corner| corner.iter().map(|&value| self.value(value)).collect());
                let index: Vec<_> = parallel_for
                    .index
                    .iter()
                    .map(|&reg| self.define(reg))
                    .collect();
                let body = self.loop_body(&parallel_for.body, |ir| {
                    index
                        .iter()
                        .zip(&end)
                        .for_each(|(&index, &end)| ir.assume_below(index, end))
                });
                self.ir.push(Stmt::High(High::ParallelFor(ParallelFor {
                    workers: parallel_for.workers,
                    unroll: parallel_for.unroll,
                    index,
                    start,
                    end,
                    body,
                })));
            }
        }
        true
    }

    /// A `Loop`, whose end is never reached. Its `place` goes after the unrolled trips, or it would describe their first access.
    fn endless(&mut self, trip: &[Stmt], place: Option<&Stmt>) -> bool {
        let room = self.room.saturating_sub(self.unrolled);
        let at_entry = |var| self.known.get(&var).copied();
        let starts = unroll::starts(trip, at_entry, |value| self.value(value), room).unwrap_or(0);
        self.unrolled += starts * size(trip);
        if (0..starts).all(|_| self.body(trip)) {
            let trip = self.loop_body(trip, |_| {});
            self.ir.extend(place.cloned());
            self.ir.push(Stmt::Loop(trip));
        }
        false
    }

    fn copy(&mut self, stmt: &Stmt) {
        let mut stmt = stmt.clone();
        stmt.operands_mut(|value| *value = self.value(*value));
        self.ir.push(stmt);
    }

    fn branch(&mut self, condition: Value, then: &[Stmt], otherwise: &[Stmt]) -> bool {
        if let Some(truth) = condition.known() {
            return self.body(if truth == 1 { then } else { otherwise });
        }
        if let Some(Op::Unary(UnaryOp::Not, inner)) = self.ir.definition(condition) {
            return self.branch(inner, otherwise, then);
        }
        // If one arm ends in a jump, the code after the `If` runs only after the other arm. So that arm is
        // emitted after the `If` and not inside it, and its registers and its condition stay known.
        if leaves(then) || leaves(otherwise) {
            let leaves_if = leaves(then);
            let (exit, rest) = if leaves_if {
                (then, otherwise)
            } else {
                (otherwise, then)
            };
            let exit = self.nested(exit, |ir| ir.assume(condition, leaves_if)).0;
            self.ir.push(if leaves_if {
                Stmt::If(condition, exit, Vec::new())
            } else {
                Stmt::If(condition, Vec::new(), exit)
            });
            self.ir.assume(condition, !leaves_if);
            return self.body(rest);
        }
        let first_id = self.ir.function.ids;
        let (then, after_then) = self.nested(then, |ir| ir.assume(condition, true));
        let (otherwise, after_otherwise) = self.nested(otherwise, |ir| ir.assume(condition, false));
        self.ir.push(Stmt::If(condition, then, otherwise));
        self.resume(meet(after_then, after_otherwise), first_id)
    }

    fn counted(&mut self, old: &For) -> bool {
        let [start, end, step] = [old.start, old.end, old.step].map(|value| self.value(value));
        if let (Some(first), Some(count), Some(step)) = (
            start.known(),
            self.ir.count(start, end).known(),
            step.known(),
        ) {
            let trips = count.div_ceil(step) as usize;
            if unroll::is_due(old, trips) {
                if trips > 1 {
                    let copied = trips.saturating_mul(size(&old.body) + 1);
                    self.unrolled = self.unrolled.saturating_add(copied);
                }
                return self.unrolled <= SIZE_LIMIT as usize
                    && (0..trips as u64).all(|trip| {
                        self.values.insert(
                            old.index,
                            Value::of(old.index.ty, first.wrapping_add(trip * step)),
                        );
                        self.body(&old.body)
                    });
            }
        }
        let index = self.define(old.index);
        let body = self.loop_body(&old.body, |ir| ir.assume_below(index, end));
        self.ir.push(Stmt::High(High::For(For {
            index,
            start,
            end,
            step,
            unroll: old.unroll,
            stays_rolled: old.stays_rolled,
            body,
        })));
        true
    }
}
