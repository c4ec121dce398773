//! Keeps a fault from hanging a block that has barriers.
//!
//! A thread that fails a check cannot just stop: the others would read what it did not write, or wait for
//! it for ever. So it raises an [`Alarm`] in shared memory. Every thread tests the alarm after each
//! barrier, and the whole block ends there together.
//!
//! On CUDA the failed thread ends at once, since a barrier does not wait for threads that have ended. On
//! OpenCL and Vulkan it must still reach the next barrier. [`go_on_safely`] lets it run on, with its accesses switched off.

use super::waits::hears_from_others;
use crate::inspect::{accessed, is_barrier};
use alpaka_ir::{
    AtomicOp, BinaryOp, Builder, CompareOp, High, Label, Op, Order, Position, Reg, Scope, Space,
    Stmt, Type, Value, Var, WarpOp, walk,
};
use std::collections::HashSet;

/// Two flags in shared memory, which successive barriers test in turn. A raised flag ends the block.
///
/// One flag would race. A fast thread could pass a barrier, fail and raise the flag, while a slow thread
/// has yet to test it for that same barrier. The threads would then end at different barriers.
#[derive(Clone, Copy)]
pub struct Alarm {
    flags: Value,
    /// The byte offset of the flag that the next barrier tests.
    next: Var,
}

const FLAG_BYTES: u64 = size_of::<u32>() as u64;

fn word(bits: u64) -> Value {
    Value::of(Type::U32, bits)
}

impl Alarm {
    pub fn new(ir: &mut Builder) -> Self {
        let region =
            ir.function
                .region(Space::Shared, 2 * FLAG_BYTES as usize, FLAG_BYTES as usize);
        let alarm = Self {
            flags: ir.address(region),
            next: ir.function.var(Type::U32),
        };
        let thread = ir.op(Type::U32, Op::Position(Position::Thread));
        let is_first = ir.compare(CompareOp::Eq, thread, word(0));
        ir.when(is_first, |ir| {
            for offset in [0, FLAG_BYTES] {
                let flag = alarm.flag(ir, word(offset));
                ir.push(Stmt::Store(flag, word(0)));
            }
        });
        ir.extend([Stmt::Barrier, Stmt::Set(alarm.next, word(0))]);
        alarm
    }

    fn flag(self, ir: &mut Builder, offset: Value) -> Value {
        let offset = ir.cast(offset, Type::U64);
        ir.offset(self.flags, offset, Value::index(1))
    }

    /// Raises the flag of the next barrier. The write is atomic, because several threads may fail at once.
    pub fn raise(self, ir: &mut Builder) {
        let next = ir.get(self.next);
        let pointer = self.flag(ir, next);
        ir.op(
            Type::U32,
            Op::Atomic {
                op: AtomicOp::Swap(word(1)),
                pointer,
                order: Order::Relaxed,
                scope: Scope::Block,
            },
        );
    }

    /// Emits `barrier`, after which all threads jump to `end` if the alarm was raised before it.
    pub fn barrier(self, ir: &mut Builder, barrier: Stmt, end: Label) {
        let this = ir.get(self.next);
        let (flag, next) = (
            self.flag(ir, this),
            ir.binary(BinaryOp::Xor, this, word(FLAG_BYTES)),
        );
        ir.extend([barrier, Stmt::Set(self.next, next)]);
        let raised = ir.op(Type::U32, Op::Load(flag));
        let goes_on = ir.compare(CompareOp::Eq, raised, word(0));
        ir.leave_unless(goes_on, end);
    }
}

/// Emits `body` so that a failed thread, whose `is_sound` is false, still reaches the next barrier.
///
/// If it `may_jump`, it skips each branch and loop in which it cannot meet other threads. Elsewhere each access, check
/// and print runs only if `is_sound`, and a load that is skipped gives zero.
/// [`Steering`] keeps those made-up values from deciding which barrier the thread reaches.
pub fn go_on_safely(ir: &mut Builder, mut body: Vec<Stmt>, is_sound: Var, may_jump: bool) {
    let mut steering = Steering {
        suspect: suspect_values(&body),
        labels: Vec::new(),
        is_sound,
        lane_set: lane_set_type(&body),
        skipped: may_jump.then(HashSet::new),
    };
    steering.protect(ir, &mut body, 0);
    guard(ir, body, is_sound, &steering.skipped.unwrap_or_default());
}

fn needs_guard(stmt: &Stmt) -> bool {
    accessed(stmt).is_some() || matches!(stmt, Stmt::High(High::Check(_) | High::Print(..)))
}

/// Emits `body` with its guards. The `skipped` blocks need none.
fn guard(ir: &mut Builder, body: Vec<Stmt>, is_sound: Var, skipped: &HashSet<Label>) {
    for mut stmt in body {
        if !matches!(stmt, Stmt::Block(label, _) if skipped.contains(&label)) {
            for body in stmt.bodies_mut() {
                *body = ir.nested(|ir| guard(ir, std::mem::take(body), is_sound, skipped));
            }
        }
        if !needs_guard(&stmt) {
            ir.push(stmt);
            continue;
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
    }
}

fn lane_set_type(body: &[Stmt]) -> Option<Type> {
    let mut found = None;
    walk(body, &mut |stmt| match *stmt {
        Stmt::WarpBarrier(mask)
        | Stmt::Let(_, Op::Warp(WarpOp::Ballot(mask, _) | WarpOp::Shuffle(mask, ..))) => {
            found = Some(mask.ty())
        }
        _ => {}
    });
    found
}

/// The *suspect* registers, which may be wrong in a failed thread: those that depend on memory or on variables.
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

/// `stmt` in a block that a thread leaves if it has failed, or as soon as it fails.
fn skippable(ir: &mut Builder, stmt: Stmt, is_sound: Var, exit: Label) -> Stmt {
    let body = ir.nested(|ir| {
        let is_sound = ir.get(is_sound);
        ir.leave_unless(is_sound, exit);
        ir.rewrite(vec![stmt], &mut |ir, stmt| match stmt {
            Stmt::High(High::Check(mut check)) => {
                let holds = std::mem::replace(&mut check.holds, Value::bool(false));
                let fail = vec![Stmt::High(High::Check(check)), Stmt::Leave(exit)];
                ir.push(Stmt::If(holds, Vec::new(), fail));
            }
            other => ir.push(other),
        });
    });
    Stmt::Block(exit, body)
}

/// Protects the control flow of a failed thread from suspect values.
struct Steering {
    suspect: HashSet<Reg>,
    /// The open blocks, outermost first.
    labels: Vec<Label>,
    is_sound: Var,
    /// The type of the masks of warp operations, if there are any.
    lane_set: Option<Type>,
    /// The blocks that a failed thread leaves at once, unless it may not jump.
    skipped: Option<HashSet<Label>>,
}

impl Steering {
    /// Inserts a barrier before each branch or loop in which a suspect value decides whether a barrier is reached.
    /// The alarm is tested there, so the block ends before a failed thread can take another path than the rest.
    /// Any other loop that a suspect value could keep running gets an exit for failed threads.
    ///
    /// `skipping` counts the outermost [`labels`](Self::labels) for which a jump from the end of `body` would skip a barrier.
    fn protect(&mut self, ir: &mut Builder, body: &mut Vec<Stmt>, mut skipping: usize) {
        for mut stmt in std::mem::take(body).into_iter().rev() {
            let has_barrier = stmt.any(&is_barrier);
            let steers = has_barrier || stmt.any(&|inner| matches!(inner, Stmt::Leave(label) if self.labels[..skipping].contains(label)));
            let is_private =
                !steers && stmt.bodies().next().is_some() && !stmt.any(&hears_from_others);
            if is_private
                && stmt.any(&needs_guard)
                && let Some(skipped) = &mut self.skipped
            {
                let exit = ir.function.label();
                skipped.insert(exit);
                body.push(skippable(ir, stmt, self.is_sound, exit));
                continue;
            }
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

    /// Wraps the loop `repeated` so that a failed thread leaves it at the start of its next trip.
    fn with_exit(&self, ir: &mut Builder, mut repeated: Stmt) -> Stmt {
        let exit = ir.function.label();
        let may_wait = repeated.any(&hears_from_others);
        for body in repeated.bodies_mut() {
            let poll = ir.nested(|ir| {
                // A compiler could else move a failed lane's report behind the loop, where the others wait for it.
                if let Some(ty) = self.lane_set.filter(|_| may_wait) {
                    let present = ir.op(ty, Op::Warp(WarpOp::Active));
                    ir.push(Stmt::WarpBarrier(present));
                }
                let is_sound = ir.get(self.is_sound);
                ir.leave_unless(is_sound, exit);
            });
            body.splice(0..0, poll);
        }
        Stmt::Block(exit, vec![repeated])
    }
}
