//! Marks the counted loops that are worth unrolling whole.
//!
//! The next clean-up unrolls them. That turns a local array into registers and a table into constants, and
//! lets what depends only on the index be computed now. A GPU's driver does this too late, or not at all.

use crate::inspect::contains;
use alpaka_ir::{For, Function, High, Op, Space, Stmt, Value};

/// The most trips of a loop, and its most statements after unrolling.
type Limit = (usize, usize);

/// The most statements that one pass may add to a kernel, which keeps it far from the limit on its size.
const MOST_GROWTH: usize = 50_000;

/// For every device.
pub fn mark(function: Function) -> Function {
    mark_within(function, |body| {
        if subscripts(body, Space::Local) || subscripts(body, Space::Table) {
            (80, 6000)
        } else {
            (16, 2048)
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

fn mark_within(mut function: Function, limit: fn(&[Stmt]) -> Limit) -> Function {
    mark_in(&mut function.body, limit, &mut 0);
    function
}

/// Marks the loops of `body`, the inner ones first, and gives its size once they are unrolled.
fn mark_in(body: &mut [Stmt], limit: fn(&[Stmt]) -> Limit, growth: &mut usize) -> usize {
    let sizes = body.iter_mut().map(|stmt| {
        let inner = stmt
            .bodies_mut()
            .map(|body| mark_in(body, limit, growth))
            .fold(1, usize::saturating_add);
        let Stmt::High(High::For(counted)) = stmt else {
            return inner;
        };
        let Some(trips) = constant_trips(counted) else {
            return inner;
        };
        let (size, (most_trips, most_size)) = (inner.saturating_mul(trips), limit(&counted.body));
        if trips <= most_trips && size <= most_size && *growth <= MOST_GROWTH {
            counted.unroll = true;
            *growth += size.saturating_sub(inner);
        }
        if counted.unroll { size } else { inner }
    });
    sizes.fold(0, usize::saturating_add)
}

/// The trips of a loop whose bounds and step are constants.
pub(super) fn constant_trips(counted: &For) -> Option<usize> {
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
