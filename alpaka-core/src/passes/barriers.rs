//! Keeps a fault from hanging a block that has barriers.
//!
//! The thread that fails raises an [`Alarm`], and the whole block ends at its next barrier, before
//! anyone reads what that thread did not write. On OpenCL the thread must itself reach that barrier,
//! so there it goes on without touching memory, and never steers by a value that it was refused.

use super::{accessed, is_barrier, rewrite};
use crate::ir::{
    Builder, CompareOp, High, Label, Op, Position, Reg, Space, Stmt, Type, Value, Var, walk,
};
use std::collections::HashSet;

/// A shared word with the number of the barrier at which the block ends.
///
/// A plain flag would not do: a fast thread could raise it while a slow one is still looking after
/// the barrier before, and they would end at different barriers.
#[derive(Clone, Copy)]
pub struct Alarm {
    word: Value,
    barriers_passed: Var,
}

impl Alarm {
    pub fn new(ir: &mut Builder) -> Self {
        let region = ir
            .function
            .region(Space::Shared, size_of::<u64>(), align_of::<u64>());
        let alarm = Self {
            word: ir.address(region),
            barriers_passed: ir.function.var(Type::U64),
        };
        let thread = ir.op(Type::U32, Op::Position(Position::Thread));
        let is_first = ir.compare(CompareOp::Eq, thread, Value::of(Type::U32, 0));
        ir.when(is_first, |ir| {
            ir.push(Stmt::Store(alarm.word, Value::index(usize::MAX)))
        });
        ir.extend([
            Stmt::Barrier,
            Stmt::Set(alarm.barriers_passed, Value::index(0)),
        ]);
        alarm
    }

    fn next_barrier(self, ir: &mut Builder) -> Value {
        let passed = ir.get(self.barriers_passed);
        ir.add(passed, Value::index(1))
    }

    pub fn raise(self, ir: &mut Builder) {
        let next = self.next_barrier(ir);
        ir.push(Stmt::Store(self.word, next));
    }

    /// Adds a barrier, after which all leave `end` if the alarm was raised before it.
    pub fn barrier(self, ir: &mut Builder, end: Label) {
        let this = self.next_barrier(ir);
        ir.extend([Stmt::Barrier, Stmt::Set(self.barriers_passed, this)]);
        let last = ir.op(Type::U64, Op::Load(self.word));
        let goes_on = ir.compare(CompareOp::Lt, this, last);
        ir.leave_unless(goes_on, end);
    }
}

/// Adds `body` so that a thread for which `is_sound` has become false still reaches the next barrier.
pub fn go_on_safely(ir: &mut Builder, mut body: Vec<Stmt>, is_sound: Var) {
    let mut steering = Steering {
        suspect: suspect_values(&body),
        labels: Vec::new(),
        is_sound,
    };
    steering.protect(ir, &mut body, 0);
    rewrite(ir, body, &mut |ir, stmt| {
        if accessed(&stmt).is_none()
            && !matches!(stmt, Stmt::High(High::Check(_) | High::Print(..)))
        {
            return ir.push(stmt);
        }
        let results: Vec<(Reg, Var)> = stmt
            .defines()
            .iter()
            .map(|&reg| (reg, ir.function.var(reg.ty)))
            .collect();
        ir.extend(
            results
                .iter()
                .filter(|(reg, _)| reg.ty.space().is_none())
                .map(|&(reg, var)| Stmt::Set(var, Value::of(reg.ty, 0))),
        );
        let is_sound = ir.get(is_sound);
        ir.when(is_sound, |ir| {
            ir.push(stmt);
            ir.extend(results.iter().map(|&(reg, var)| Stmt::Set(var, reg.into())));
        });
        ir.extend(
            results
                .iter()
                .map(|&(reg, var)| Stmt::Let(reg, Op::Get(var))),
        );
    });
}

/// The registers that may differ in a thread that has failed: those that come from memory or variables.
fn suspect_values(body: &[Stmt]) -> HashSet<Reg> {
    let mut suspect = HashSet::new();
    walk(body, &mut |stmt| {
        if uses(stmt, &suspect)
            || matches!(stmt, Stmt::LoadPack(..))
            || matches!(stmt, Stmt::Let(_, op) if !op.is_pure())
        {
            suspect.extend(stmt.defines());
        }
    });
    suspect
}

fn uses(stmt: &Stmt, regs: &HashSet<Reg>) -> bool {
    let mut found = false;
    stmt.operands(|value| found |= matches!(value, Value::Reg(reg) if regs.contains(&reg)));
    found
}

struct Steering {
    suspect: HashSet<Reg>,
    /// The open blocks, outermost first.
    labels: Vec<Label>,
    is_sound: Var,
}

impl Steering {
    /// Puts a barrier, with its look at the alarm, before each suspect decision about barriers, and
    /// an exit into every other loop that a suspect value could keep going.
    ///
    /// Leaving one of the first `skipping` open blocks from the end of `body` skips a barrier.
    fn protect(&mut self, ir: &mut Builder, body: &mut Vec<Stmt>, mut skipping: usize) {
        for mut stmt in std::mem::take(body).into_iter().rev() {
            let has_barrier = stmt.any(&is_barrier);
            let steers = has_barrier || stmt.any(&|inner| matches!(inner, Stmt::Leave(label) if self.labels[..skipping].contains(label)));
            let is_endless = matches!(stmt, Stmt::Loop(_));
            let is_suspect = uses(&stmt, &self.suspect) && stmt.bodies().next().is_some();

            let outer = self.labels.len();
            let inner_skipping = if has_barrier && stmt.is_loop() {
                outer
            } else {
                skipping
            };
            if let Stmt::Block(label, _) = stmt {
                self.labels.push(label);
            }
            stmt.bodies_mut()
                .for_each(|body| self.protect(ir, body, inner_skipping));
            self.labels.truncate(outer);

            if steers && is_endless {
                stmt.bodies_mut()
                    .for_each(|body| body.insert(0, Stmt::Barrier));
            } else if !steers && stmt.is_loop() && (is_endless || is_suspect) {
                stmt = self.with_exit(ir, stmt);
            }
            body.push(stmt);
            body.extend((steers && is_suspect).then_some(Stmt::Barrier));
            if has_barrier {
                skipping = outer;
            }
        }
        body.reverse();
    }

    fn with_exit(&self, ir: &mut Builder, mut repeated: Stmt) -> Stmt {
        let exit = ir.function.label();
        for body in repeated.bodies_mut() {
            let poll = ir.nested(|ir| {
                let is_sound = ir.get(self.is_sound);
                ir.leave_unless(is_sound, exit);
            });
            body.splice(0..0, poll);
        }
        Stmt::Block(exit, vec![repeated])
    }
}
