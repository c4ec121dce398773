//! Unrolls short inner loops into batches of trips, and hoists a batch's read-only loads to its start.
//!
//! ```text
//! for k in 0..n {          =>    for each whole batch, from k {
//!     sum += x[k];                   a = x[k]; b = x[k + 1]; c = x[k + 2]; d = x[k + 3];
//! }                                  sum += a; sum += b; sum += c; sum += d;
//!                                }
//!                                the remaining trips
//! ```
//!
//! A GPU thread stalls where it first uses a loaded value, so loads that are issued together overlap their
//! latencies. Drivers rarely unroll a loop that has a branch or a check, and move no load across one, so
//! without this pass each trip would stall on its own.
//!
//! A batch's checks are hoisted too, and share one branch. If one fails, the original loop takes over from the
//! start of that batch, and reports the fault. The same goes for a test that the index is within the data.

mod bounds;
mod hoisting;

use crate::edit::reopen;
use crate::inspect::{contains, is_barrier, is_check, leaves_early, read_only_load, size};
use alpaka_ir::{
    BinaryOp, Builder, CompareOp, For, Function, High, Label, Op, Stmt, Type, Value, loop_depth,
    walk,
};

/// The most statements in a batch, and in a loop that is unrolled whole.
const LONGEST_BATCH: u64 = 384;
const LONGEST_WHOLE: u64 = 512;

/// The most values that a batch loads. Each takes a register while it is in flight.
const MOST_LOADS: u64 = 32;

const MOST_TRIPS: u64 = 16;

/// The most trips in a batch that has checks. If the range analysis could not remove them, the loop's bounds
/// probably come from memory, as for the rows of a sparse matrix. Such loops are often short.
const MOST_CHECKED_TRIPS: u64 = 4;

/// The largest step of a batched loop, so that the step of a whole batch fits a 32-bit index.
const LARGEST_STEP: u64 = 1 << 24;

/// With more statements than this for each load, a trip spends its time computing. The trips that remain
/// after the last whole batch are then not worth a second copy of the code.
const BUSY_LOAD: u64 = 8;

/// How long a chain of checks and loads is hoisted, each of which needs the one before.
const MOST_ROUNDS: usize = 4;

/// The most statements that the batches of a kernel's outer loops may bring it to. The driver's time to compile
/// grows with them, and the deepest loops take most of the time to run.
const LARGEST_KERNEL: u64 = 1024;

/// Returns the function, and whether any loop was batched.
pub fn unroll(function: Function) -> (Function, bool) {
    let (mut ir, mut body) = reopen(function);
    let mut has_changed = false;
    for depth in (0..loop_depth(&body)).rev() {
        if has_changed && instructions(&body) > LARGEST_KERNEL {
            break;
        }
        body = ir.nested(|ir| has_changed |= unroll_at(ir, body, depth));
    }
    ir.extend(body);
    (ir.finish(), has_changed)
}

/// Batches the loops that have `depth` others around them, and says whether there were any.
fn unroll_at(ir: &mut Builder, body: Vec<Stmt>, depth: usize) -> bool {
    let mut has_changed = false;
    for mut stmt in body {
        if let (0, Stmt::High(High::For(counted))) = (depth, &stmt)
            && let Some(batches) = Batches::of(ir, counted)
        {
            batches.emit(ir);
            has_changed = true;
            continue;
        }
        if let Some(depth) = depth.checked_sub(usize::from(stmt.is_loop())) {
            for body in stmt.bodies_mut() {
                *body = ir.nested(|ir| has_changed |= unroll_at(ir, std::mem::take(body), depth));
            }
        }
        ir.push(stmt);
    }
    has_changed
}

/// The statements, without those that only give a value's bits another type.
fn instructions(body: &[Stmt]) -> u64 {
    let mut free = 0;
    walk(body, &mut |stmt| {
        free += usize::from(matches!(stmt, Stmt::Let(_, Op::Bitcast(_))))
    });
    (size(body) - free) as u64
}

struct Batches<'a> {
    counted: &'a For,
    step: u64,
    /// The number of trips in one batch.
    trips: u64,
    /// The number of all trips, if that is constant.
    total: Option<u64>,
    is_busy: bool,
    /// See [`bounds::of`].
    bounds: Vec<Value>,
    /// The block that the original loop follows.
    batched: Label,
}

impl<'a> Batches<'a> {
    fn of(ir: &mut Builder, counted: &'a For) -> Option<Self> {
        let For { index, body, .. } = counted;
        let step = counted.step.known().filter(|&step| step <= LARGEST_STEP)?;
        let is_obstacle = |stmt: &Stmt| {
            stmt.is_loop()
                || is_barrier(stmt)
                || matches!(stmt, Stmt::Note(_) | Stmt::High(High::Print(..)))
        };
        if counted.stays_rolled
            || index.ty.size() < 4
            || contains(body, is_obstacle)
            || leaves_early(body)
        {
            return None;
        }
        let (mut loads, mut values, len) = (0, 0, instructions(body) + 1);
        walk(body, &mut |stmt| {
            if read_only_load(stmt).is_some() {
                (loads, values) = (loads + 1, values + stmt.defines().len() as u64);
            }
        });
        let most = MOST_LOADS / values.max(1);
        let longest = if contains(body, is_check) {
            MOST_CHECKED_TRIPS
        } else {
            MOST_TRIPS
        };
        let total = counted.start.known().and(counted.end.known());
        let total = total.and_then(|_| ir.count(counted.start, counted.end).known());
        let total = total.map(|count| count.div_ceil(step));
        let trips = match total {
            Some(all) if all <= most && all * len <= LONGEST_WHOLE => all,
            _ => 1 << most.min(longest).min(LONGEST_BATCH / len).checked_ilog2()?,
        };
        (trips > 1).then(|| Self {
            counted,
            step,
            trips,
            total,
            is_busy: len > BUSY_LOAD * loads,
            bounds: bounds::of(counted),
            batched: ir.function.label(),
        })
    }

    fn emit(&self, ir: &mut Builder) {
        let For {
            index, start, end, ..
        } = *self.counted;
        let next = ir.function.var(index.ty);
        let is_all_done = self.total.is_some_and(|total| total % self.trips == 0);
        // Where the original loop has to stay in any case, it takes the rest faster than a batch of guarded checks.
        let has_checks = contains(&self.counted.body, is_check);
        let batches_rest = !is_all_done && !self.is_busy && !has_checks;
        ir.push(Stmt::Set(next, start));
        let batched = ir.nested(|ir| {
            let (first, last) = (ir.function.reg(index.ty), self.end_of_whole_batches(ir));
            let stride = Value::of(index.ty, self.trips * self.step);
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
                stays_rolled: false,
                body,
            })));
            if batches_rest {
                let first = ir.get(next);
                let is_left = ir.compare(CompareOp::Lt, first, end);
                ir.when(is_left, |ir| {
                    self.batch(ir, first, self.trips - 1, Some(end));
                    ir.push(Stmt::Set(next, end));
                });
            }
        });
        ir.push(Stmt::Block(self.batched, batched));
        let may_stop = !self.bounds.is_empty() || has_checks;
        if may_stop || !(is_all_done || batches_rest) {
            let start = ir.get(next);
            ir.push(Stmt::High(High::For(For {
                start,
                stays_rolled: true,
                ..self.counted.clone()
            })));
        }
    }

    /// The index below which a batch has all its trips.
    fn end_of_whole_batches(&self, ir: &mut Builder) -> Value {
        let For { start, end, .. } = *self.counted;
        // Unsigned, because `end - start` may overflow a signed index.
        let (ty, count) = (start.ty().unsigned(), ir.count(start, end));
        let (count, reach) = (
            ir.cast(count, ty),
            Value::of(ty, (self.trips - 1) * self.step),
        );
        let room = ir.binary(BinaryOp::Max, count, reach);
        let room = ir.sub(room, reach);
        let room = ir.cast(room, start.ty());
        ir.add(start, room)
    }

    /// Emits `trips` trips from the index `first`: first all that is hoisted, then the rest of each.
    /// With an `end`, a trip runs only if its index and all earlier ones are below that.
    fn batch(&self, ir: &mut Builder, first: Value, trips: u64, end: Option<Value>) {
        let mut runs = Value::bool(true);
        let mut rests = Vec::from_iter((0..trips).map(|trip| {
            let distance = trip * self.step;
            let index = ir.add(first, Value::of(first.ty(), distance));
            if let Some(end) = end.filter(|_| trip > 0) {
                let is_below = ir.compare(CompareOp::Lt, index, end);
                runs = ir.and(runs, is_below);
            }
            vec![Stmt::If(
                runs,
                self.trip(ir, first, distance, index),
                Vec::new(),
            )]
        }));
        // Only the last round of checks branches. A driver would sink a plain load below a later branch, where
        // it waits for the loads before; one with a guard stays.
        let (mut trial, mut rounds) = (rests.clone(), 0);
        ir.nested(|ir| {
            while rounds < MOST_ROUNDS && self.hoist(ir, &mut trial, Value::bool(true)).is_some() {
                rounds += 1;
            }
        });
        let all_pass = (0..rounds).fold(Value::bool(true), |passed, _| {
            self.hoist(ir, &mut rests, passed).unwrap_or(passed)
        });
        ir.leave_unless(all_pass, self.batched);
        if rounds < MOST_ROUNDS
            && let Some(all_pass) = self.hoist(ir, &mut rests, Value::bool(true))
        {
            ir.leave_unless(all_pass, self.batched);
        }
        ir.extend(rests.into_iter().flatten());
    }

    /// One round of hoisting from all `trips`. If it finds checks, gives whether they pass and `passed` holds.
    fn hoist(&self, ir: &mut Builder, trips: &mut [Vec<Stmt>], passed: Value) -> Option<Value> {
        trips.iter_mut().fold(None, |earlier, trip| {
            match hoisting::hoist(ir, trip, &self.bounds, passed) {
                Some(passes) => Some(ir.and(earlier.unwrap_or(passed), passes)),
                None => earlier,
            }
        })
    }

    /// The body for `index`, which is `distance` past `first`.
    fn trip(&self, ir: &mut Builder, first: Value, distance: u64, index: Value) -> Vec<Stmt> {
        // Extend the index to 64 bits before adding the distance, so that `addresses` can move the distance
        // into the load's immediate offset.
        let wide = (first.ty() == Type::U32).then(|| {
            let wide = ir.cast(first, Type::U64);
            ir.add(wide, Value::of(Type::U64, distance))
        });
        let extension = Op::Cast(self.counted.index.into());
        ir.nested(|ir| {
            ir.push(Stmt::Let(self.counted.index, Op::Cast(index)));
            ir.rewrite(
                self.counted.body.clone(),
                &mut |ir, stmt| match (stmt, wide) {
                    (Stmt::Let(reg, op), Some(wide)) if op == extension && reg.ty == Type::U64 => {
                        ir.push(Stmt::Let(reg, Op::Cast(wide)))
                    }
                    (other, _) => ir.push(other),
                },
            )
        })
    }
}
