//! Unrolls short inner loops into batches of trips, and hoists a batch's read-only loads to its start.
//!
//! ```text
//! for k in 0..n {          =>    for each whole batch, from k {
//!     sum += x[k];                   a = x[k]; b = x[k + 1]; c = x[k + 2]; d = x[k + 3];
//! }                                  sum += a; sum += b; sum += c; sum += d;
//!                                }
//!                                the remaining trips, as one batch with a guard on each
//! ```
//!
//! A GPU thread stalls where it first uses a loaded value, so loads that are issued together overlap their
//! latencies. Drivers rarely unroll a loop that has a branch or a check, and move no load across one, so
//! without this pass each trip would stall on its own.

use crate::edit::{reopen, rewrite};
use crate::inspect::{contains, leaves_early, size};
use alpaka_ir::{
    BinaryOp, Builder, CompareOp, For, Function, High, Op, Reg, Space, Stmt, Type, Value, Var, walk,
};
use std::collections::{HashMap, HashSet};

/// The most statements in a batch, and in a loop that is unrolled whole.
const LONGEST_BATCH: u64 = 384;
const LONGEST_WHOLE: u64 = 512;

/// The most loads in a batch. Each load in flight takes a register.
const MOST_LOADS: u64 = 32;

const MOST_TRIPS: u64 = 16;

/// The most trips in a batch that has checks. If the range analysis could not remove them, the loop's bounds
/// probably come from memory, as for the rows of a sparse matrix. Such loops are often short.
const MOST_CHECKED_TRIPS: u64 = 4;

/// The largest step of a batched loop, so that the step of a whole batch fits a 32-bit index.
const LARGEST_STEP: u64 = 1 << 24;

/// Returns the function, and whether any loop was batched.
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
    /// The number of trips in one batch.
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
        // A batch that starts below `last` has all its trips. This is computed in `U64`, because `end - start`
        // may overflow a signed index.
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

    /// Emits `trips` trips from the index `first`: first all their hoisted loads, then the rest of each.
    /// With an `end`, a trip runs only if its index and all earlier ones are below that.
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
            // Extend the index to 64 bits before adding the distance, so that `addresses` can move the distance
            // into the load's immediate offset.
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
        // With a check in each trip, the driver would sink each load back below its check. So test all the checks
        // at once. If they pass, run the batch without them. If not, run the original loop, which reports the fault.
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

/// `body`, with the operation of each `Let` replaced where `other` gives a new one.
fn replaced(ir: &mut Builder, body: Vec<Stmt>, other: impl Fn(Reg, Op) -> Option<Op>) -> Vec<Stmt> {
    ir.nested(|ir| {
        rewrite(ir, body, &mut |ir, stmt| match stmt {
            Stmt::Let(reg, op) => ir.push(Stmt::Let(reg, other(reg, op).unwrap_or(op))),
            _ => ir.push(stmt),
        })
    })
}

/// Hoists the part of one trip that depends on no earlier trip.
///
/// A hoisted load must not run unless the original would have. So it gets a *guard*: the conjunction of the
/// branch conditions and the checks before it. A guard of `None` cannot be computed at the start of the batch,
/// and a load under it stays where it is.
struct Early {
    /// The registers and the variables whose values are not available at the start of the batch.
    late: HashSet<u32>,
    /// For each hoisted load, the variable that holds its result.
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

    /// The guard of code that runs under `guard`, and only if `condition` is `truth`.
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

    /// Emits the hoisted part of `body`, and returns the guard of the code after it.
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
