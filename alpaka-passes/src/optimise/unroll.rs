//! Decides which loops are worth unrolling whole.
//!
//! The passes here mark them, and the next clean-up unrolls them. That turns a local array into registers and a table
//! into constants, and lets what depends only on the index be computed now. A GPU's driver does this too late, or not at all.

use crate::inspect::{contains, is_tile_operation, size};
use alpaka_ir::{Builder, For, Function, High, Op, Reg, Space, Stmt, Value, Var, walk};
use std::collections::HashMap;

/// The most trips of a loop, and its most statements after unrolling.
type Limit = (usize, usize);

/// The most statements that one pass may add to a kernel, which keeps it far from the limit on its size.
const MOST_GROWTH: usize = 50_000;

/// The most trips of a loop that is unrolled without a mark.
const SMALL_TRIPS: usize = 32;

/// For a loop that has nothing else to gain.
const SHORT: Limit = (16, 2048);

/// For every device.
pub fn mark(function: Function) -> Function {
    mark_within(function, |body| {
        if subscripts(body, Space::Local) || subscripts(body, Space::Table) {
            (80, 6000)
        } else {
            SHORT
        }
    })
}

/// For a GPU, whose threads have some 250 registers each. Their arrays together are far larger than its caches,
/// so even one that spills in part is faster than one in memory.
pub fn mark_long_arrays(function: Function) -> Function {
    mark_within(function, |body| {
        if subscripts(body, Space::Local) {
            (256, 8192)
        } else {
            (0, 0)
        }
    })
}

/// Whether a clean-up unrolls this loop, now that it knows the trips. Besides the marked loops it takes small ones,
/// whose bounds may have become constants only in this clean-up.
pub(super) fn is_due(counted: &For, trips: usize) -> bool {
    let body = &counted.body;
    let copied = || trips.saturating_mul(size(body) + 1);
    // Drivers unroll by themselves, but may then leave a local array in memory.
    let is_small = || {
        (trips <= 8 && copied() <= 128)
            || (trips <= SMALL_TRIPS && copied() <= 1024 && subscripts(body, Space::Local))
    };
    // Each copy of an inner loop may be unrolled in its turn, and drivers need minutes for a huge kernel.
    let at_worst = || unrolled_size(body, |inner, trips| inner.unroll || trips <= SMALL_TRIPS);
    counted.unroll
        || trips <= 1
        || (is_small()
            && !contains(body, is_tile_operation)
            && trips.saturating_mul(at_worst()) <= 4096)
}

/// The statements that a function may gain from its `while` loops. Those have no mark, so each clean-up could add more.
pub(super) fn room(function: &Function) -> usize {
    const MOST_SIZE: usize = 16_000;
    MOST_SIZE.saturating_sub(size(&function.body))
}

/// How often a short `while` loop starts, if constants decide that, as in `while half > 0 { ..; half /= 2 }`.
///
/// `at_entry` gives the variables' values before the loop, and `outer` those of the registers outside it.
pub(super) fn starts(
    body: &[Stmt],
    at_entry: impl Fn(Var) -> Option<Value>,
    outer: impl Fn(Value) -> Value,
    room: usize,
) -> Option<usize> {
    let (most_trips, most_size) = SHORT;
    let trip = unrolled_size(body, |inner, trips| inner.unroll || trips <= SMALL_TRIPS).max(1);
    let most_starts = (most_size.min(room) / trip).min(most_trips + 1);
    if contains(body, is_tile_operation) {
        return None;
    }
    // It folds an operation on constants, and gives a register for any other.
    let mut folder = Builder::new(Function::default());
    let is_constant = |value: &Value| matches!(value, Value::Const(_));
    let mut vars: HashMap<Var, Option<Value>> = HashMap::new();
    for start in 1..=most_starts {
        let mut regs: HashMap<Reg, Option<Value>> = HashMap::new();
        let mut is_tested = false;
        for stmt in body {
            let constant = |value: Value| match value {
                Value::Reg(reg) if regs.contains_key(&reg) => regs[&reg],
                _ => Some(outer(value)).filter(is_constant),
            };
            let result = match *stmt {
                Stmt::Let(_, Op::Get(var)) => *vars.entry(var).or_insert_with(|| at_entry(var)),
                Stmt::Let(reg, mut op) if op.is_pure() => {
                    let mut is_foldable = true;
                    op.operands_mut(|value| match constant(*value) {
                        Some(known) => *value = known,
                        None => is_foldable = false,
                    });
                    is_foldable.then(|| folder.op(reg.ty, op))
                }
                Stmt::Set(var, value) => {
                    vars.insert(var, constant(value));
                    None
                }
                _ => {
                    if let Stmt::If(condition, then, otherwise) = stmt
                        && let Some(truth) = constant(*condition)
                    {
                        let taken = if truth.known() == Some(1) {
                            then
                        } else {
                            otherwise
                        };
                        if matches!(taken.last(), Some(Stmt::Leave(_))) {
                            return Some(start);
                        }
                        is_tested = true;
                    }
                    walk(std::slice::from_ref(stmt), &mut |inner| {
                        if let Stmt::Set(var, _) = *inner {
                            vars.insert(var, None);
                        }
                    });
                    None
                }
            };
            regs.extend((stmt.defines().iter()).map(|&reg| (reg, result.filter(is_constant))));
        }
        if !is_tested {
            return None;
        }
    }
    None
}

fn mark_within(mut function: Function, limit: fn(&[Stmt]) -> Limit) -> Function {
    mark_in(&mut function.body, limit, &mut 0);
    function
}

/// Marks the loops of `body`, the inner ones first.
fn mark_in(body: &mut [Stmt], limit: fn(&[Stmt]) -> Limit, growth: &mut usize) {
    for stmt in body {
        stmt.bodies_mut()
            .for_each(|body| mark_in(body, limit, growth));
        if let Stmt::High(High::For(counted)) = stmt
            && !counted.stays_rolled
            && !contains(&counted.body, is_tile_operation)
            && let Some(trips) = constant_trips(counted)
        {
            let trip = unrolled_size(&counted.body, |inner, _| inner.unroll).saturating_add(1);
            let (size, (most_trips, most_size)) =
                (trip.saturating_mul(trips), limit(&counted.body));
            if trips <= most_trips && size <= most_size && *growth <= MOST_GROWTH {
                counted.unroll = true;
                *growth += size.saturating_sub(trip);
            }
        }
    }
}

/// The statements of `body`, once the loops are unrolled that `is_unrolled` picks, given their trips.
fn unrolled_size(body: &[Stmt], is_unrolled: fn(&For, usize) -> bool) -> usize {
    let sizes = body.iter().map(|stmt| {
        let copies = match stmt {
            Stmt::High(High::For(counted)) => {
                constant_trips(counted).filter(|&trips| is_unrolled(counted, trips))
            }
            _ => None,
        };
        stmt.bodies()
            .map(|body| unrolled_size(body, is_unrolled))
            .fold(1, usize::saturating_add)
            .saturating_mul(copies.unwrap_or(1))
    });
    sizes.fold(0, usize::saturating_add)
}

/// The trips of a loop whose bounds and step are constants.
fn constant_trips(counted: &For) -> Option<usize> {
    let (Value::Const(start), Value::Const(end)) = (counted.start, counted.end) else {
        return None;
    };
    let span = (end.int() - start.int()).max(0) as u64;
    Some(span.div_ceil(counted.step.known()?) as usize)
}

/// Whether `body` subscripts memory of this space by a value that is not constant.
fn subscripts(body: &[Stmt], space: Space) -> bool {
    contains(
        body,
        |stmt| matches!(stmt, Stmt::Let(pointer, Op::Offset { index: Value::Reg(_), .. }) if pointer.ty.space() == Some(space)),
    )
}
