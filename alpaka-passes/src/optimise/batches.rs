//! Runs the trips of a short inner loop in batches, with their read-only loads first.
//!
//! A GPU thread waits for a load where it first uses the value. Drivers rarely unroll a loop that has a
//! branch or a check, and move no load across one, so each trip would wait on its own.

use crate::edit::{reopen, rewrite};
use crate::inspect::{contains, leaves_early, size};
use alpaka_ir::{
    BinaryOp, Builder, CompareOp, For, Function, High, Op, Reg, Space, Stmt, Type, Value, Var, walk,
};
use std::collections::{HashMap, HashSet};

/// The most statements in a batch, and in a loop that is unrolled whole.
const LONGEST_BATCH: u64 = 384;
const LONGEST_WHOLE: u64 = 512;

/// Each load that is under way takes a register.
const MOST_LOADS: u64 = 32;

const MOST_TRIPS: u64 = 16;

/// A loop that keeps its checks has bounds from memory, as the rows of a sparse matrix do, and is often short.
const MOST_CHECKED_TRIPS: u64 = 4;

/// So that a batch's step fits any index of 32 bits.
const LARGEST_STEP: u64 = 1 << 24;

/// The function, and whether it has changed.
pub fn unroll(function: Function) -> (Function, bool) {
    let (mut ir, body) = reopen(function);
    let mut has_changed = false;
    rewrite(&mut ir, body, &mut |ir, stmt| match &stmt {
        Stmt::High(High::For(counted)) if let Some(batches) = Batches::of(ir, counted) => {
            has_changed = true;
            batches.emit(ir);
        }
        _ => ir.push(stmt),
    });
    (ir.finish(), has_changed)
}

fn is_early_load(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Let(_, Op::Load(pointer)) if pointer.ty() == Type::Ptr(Space::ReadOnly))
}

fn is_check(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::High(High::Check(_)))
}

struct Batches<'a> {
    counted: &'a For,
    step: u64,
    /// In one batch.
    trips: u64,
}

impl<'a> Batches<'a> {
    fn of(ir: &mut Builder, counted: &'a For) -> Option<Self> {
        let For { index, body, .. } = counted;
        let step = counted.step.known().filter(|&step| step <= LARGEST_STEP)?;
        let is_obstacle = |stmt: &Stmt| {
            stmt.is_loop()
                || matches!(
                    stmt,
                    Stmt::Barrier | Stmt::Note(_) | Stmt::High(High::Print(..))
                )
        };
        if counted.is_rare
            || index.ty.size() < 4
            || contains(body, is_obstacle)
            || leaves_early(body)
        {
            return None;
        }
        let (mut loads, len) = (0, size(body) as u64 + 1);
        walk(body, &mut |stmt| loads += u64::from(is_early_load(stmt)));
        let most = MOST_LOADS / loads.max(1);
        let longest = if contains(body, is_check) {
            MOST_CHECKED_TRIPS
        } else {
            MOST_TRIPS
        };
        let total = counted.start.known().and(counted.end.known());
        let total = total.and_then(|_| ir.count(counted.start, counted.end).known());
        let trips = match total.map(|total| total.div_ceil(step)) {
            Some(all) if all <= most && all * len <= LONGEST_WHOLE => all,
            _ => 1 << most.min(longest).min(LONGEST_BATCH / len).checked_ilog2()?,
        };
        (trips > 1).then_some(Self {
            counted,
            step,
            trips,
        })
    }

    fn emit(&self, ir: &mut Builder) {
        let For {
            index, start, end, ..
        } = *self.counted;
        let number = |bits: u64| Value::of(index.ty, bits);
        let (reach, stride) = (
            number((self.trips - 1) * self.step),
            number(self.trips * self.step),
        );
        // A batch that starts below `last` is whole. A distance may not fit a signed index.
        let (count, wide_reach) = (ir.count(start, end), ir.word(reach));
        let room = ir.binary(BinaryOp::Max, count, wide_reach);
        let room = ir.sub(room, wide_reach);
        let room = ir.cast(room, index.ty);
        let last = ir.add(start, room);

        let (next, first) = (ir.function.var(index.ty), ir.function.reg(index.ty));
        ir.push(Stmt::Set(next, start));
        let body = ir.nested(|ir| {
            self.batch(ir, first.into(), self.trips, None);
            let after = ir.add(first.into(), stride);
            ir.push(Stmt::Set(next, after));
        });
        ir.push(Stmt::High(High::For(For {
            index: first,
            start,
            end: last,
            step: stride,
            unroll: false,
            is_rare: false,
            body,
        })));
        if count
            .known()
            .is_none_or(|count| count.div_ceil(self.step) % self.trips != 0)
        {
            let first = ir.get(next);
            let is_left = ir.compare(CompareOp::Lt, first, end);
            ir.when(is_left, |ir| {
                self.batch(ir, first, self.trips - 1, Some(end))
            });
        }
    }

    /// Adds so many trips from the index `first`, each only if it and those before it are below `end`.
    fn batch(&self, ir: &mut Builder, first: Value, trips: u64, end: Option<Value>) {
        let (mut runs, mut rests) = (Value::bool(true), Vec::new());
        let mut all_pass = Some(Value::bool(true));
        for trip in 0..trips {
            let distance = trip * self.step;
            let index = ir.add(first, Value::of(first.ty(), distance));
            if let Some(end) = end {
                let is_below = ir.compare(CompareOp::Lt, index, end);
                runs = ir.and(runs, is_below);
            }
            // As a sum of 64 bits, the distance can move into the instruction that loads.
            let wide = (first.ty() == Type::U32).then(|| {
                let wide = ir.cast(first, Type::U64);
                ir.add(wide, Value::of(Type::U64, distance))
            });
            let mut body = vec![Stmt::Let(self.counted.index, Op::Cast(index))];
            body.extend(replaced(ir, self.counted.body.clone(), |reg, op| {
                let is_index = op == Op::Cast(self.counted.index.into()) && reg.ty == Type::U64;
                wide.filter(|_| is_index).map(Op::Cast)
            }));
            let mut early = Early::of(&body);
            let passes = early.body(ir, &body, Some(runs));
            all_pass = all_pass.zip(passes).map(|(earlier, passes)| {
                let is_skipped = ir.not(runs);
                let is_fine = ir.or(is_skipped, passes);
                ir.and(earlier, is_fine)
            });
            let rest = replaced(ir, body, |reg, _| {
                early.loaded.get(&reg).map(|&var| Op::Get(var))
            });
            rests.push(Stmt::If(runs, rest, Vec::new()));
        }
        let Some(all_pass) = all_pass.filter(|_| contains(&rests, is_check)) else {
            return ir.extend(rests);
        };
        // A driver would move each load back behind its own check.
        let unchecked = ir.nested(|ir| {
            rewrite(ir, rests, &mut |ir, stmt| {
                ir.extend(Some(stmt).filter(|stmt| !is_check(stmt)))
            })
        });
        let end = end.unwrap_or_else(|| ir.add(first, Value::of(first.ty(), trips * self.step)));
        let failing = For {
            start: first,
            end,
            is_rare: true,
            ..self.counted.clone()
        };
        ir.push(Stmt::If(
            all_pass,
            unchecked,
            vec![Stmt::High(High::For(failing))],
        ));
    }
}

fn replaced(ir: &mut Builder, body: Vec<Stmt>, other: impl Fn(Reg, Op) -> Option<Op>) -> Vec<Stmt> {
    ir.nested(|ir| {
        rewrite(ir, body, &mut |ir, stmt| match stmt {
            Stmt::Let(reg, op) => ir.push(Stmt::Let(reg, other(reg, op).unwrap_or(op))),
            _ => ir.push(stmt),
        })
    })
}

/// The part of one trip that depends on no earlier trip. Each load keeps the conditions and the checks
/// that were before it, as one guard. `None` stands for a guard that is not known so early.
struct Early {
    /// The registers and the variables that are not known so early.
    late: HashSet<u32>,
    loaded: HashMap<Reg, Var>,
}

impl Early {
    fn of(body: &[Stmt]) -> Self {
        let mut late = HashSet::new();
        walk(body, &mut |stmt| {
            late.extend(stmt.defines().iter().map(|reg| reg.id));
            if let Stmt::Set(var, _) = stmt {
                late.insert(var.id);
            }
        });
        Self {
            late,
            loaded: HashMap::new(),
        }
    }

    fn knows(&self, value: Value) -> bool {
        !matches!(value, Value::Reg(reg) if self.late.contains(&reg.id))
    }

    fn can_compute(&self, op: Op) -> bool {
        let mut knows_all = true;
        op.operands(|value| knows_all &= self.knows(value));
        match op {
            Op::Get(var) => !self.late.contains(&var.id),
            _ => knows_all && op.is_cheap(),
        }
    }

    fn under(
        &self,
        ir: &mut Builder,
        guard: Option<Value>,
        condition: Value,
        truth: bool,
    ) -> Option<Value> {
        let guard = guard.filter(|_| self.knows(condition))?;
        let holds = ir.verbatim(Type::Bool, Op::Cast(condition));
        let holds = if truth { holds } else { ir.not(holds) };
        Some(ir.and(guard, holds))
    }

    /// Adds the early part of `body`, and gives the guard of what follows it.
    fn body(&mut self, ir: &mut Builder, body: &[Stmt], mut guard: Option<Value>) -> Option<Value> {
        for stmt in body {
            match stmt {
                &Stmt::Let(reg, op) if self.can_compute(op) => {
                    self.late.remove(&reg.id);
                    ir.push(stmt.clone());
                }
                &Stmt::Let(reg, Op::Load(pointer))
                    if is_early_load(stmt) && self.knows(pointer) =>
                {
                    let Some(guard) = guard else { continue };
                    let var = ir.function.var(reg.ty);
                    ir.extend([
                        Stmt::Set(var, Value::of(reg.ty, 0)),
                        Stmt::If(
                            guard,
                            vec![stmt.clone(), Stmt::Set(var, reg.into())],
                            Vec::new(),
                        ),
                        Stmt::Let(reg, Op::Get(var)),
                    ]);
                    self.late.remove(&reg.id);
                    self.loaded.insert(reg, var);
                }
                Stmt::High(High::Check(check)) => guard = self.under(ir, guard, check.holds, true),
                Stmt::Leave(_) => guard = Some(Value::bool(false)),
                Stmt::If(condition, then, otherwise) => {
                    let [then, otherwise] =
                        [(true, then), (false, otherwise)].map(|(truth, arm)| {
                            let inside = self.under(ir, guard, *condition, truth);
                            self.body(ir, arm, inside)
                        });
                    if stmt.any(&|stmt| is_check(stmt) || matches!(stmt, Stmt::Leave(_))) {
                        guard = then.zip(otherwise).map(|(a, b)| ir.or(a, b));
                    }
                }
                Stmt::Block(_, inner) => {
                    self.body(ir, inner, guard);
                    guard = guard.filter(|_| {
                        !stmt.any(&is_check) && !leaves_early(std::slice::from_ref(stmt))
                    });
                }
                _ => {}
            }
        }
        guard
    }
}
