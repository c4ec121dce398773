//! Marks the counted loops that are worth unrolling where no driver's compiler comes after ours.
//!
//! The next clean-up unrolls them. That turns a local array into registers and a table into constants, and
//! lets what depends only on the index be computed now.

use crate::inspect::contains;
use alpaka_ir::{Function, High, Op, Space, Stmt, Value};

/// The most trips, and the most statements after unrolling, for a loop that subscripts an array.
const WITH_ARRAYS: (u64, usize) = (80, 6000);

/// The same for any other.
const WITHOUT: (u64, usize) = (16, 2048);

pub fn mark(mut function: Function) -> Function {
    mark_in(&mut function.body);
    function
}

/// Marks the loops of `body`, the inner ones first, and gives its size once they are unrolled.
fn mark_in(body: &mut [Stmt]) -> usize {
    let sizes = body.iter_mut().map(|stmt| {
        let inner = stmt
            .bodies_mut()
            .map(|body| mark_in(body))
            .fold(1, usize::saturating_add);
        let Stmt::High(High::For(counted)) = stmt else {
            return inner;
        };
        let (Value::Const(start), Value::Const(end), Some(step)) =
            (counted.start, counted.end, counted.step.known())
        else {
            return inner;
        };
        let trips = ((end.int() - start.int()).max(0) as u64).div_ceil(step);
        let size = inner.saturating_mul(trips as usize);
        let (most_trips, most_size) = if contains(&counted.body, subscripts_array) {
            WITH_ARRAYS
        } else {
            WITHOUT
        };
        counted.unroll |= trips <= most_trips && size <= most_size;
        if counted.unroll { size } else { inner }
    });
    sizes.fold(0, usize::saturating_add)
}

fn subscripts_array(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Let(pointer, Op::Offset { index: Value::Reg(_), .. })
        if matches!(pointer.ty.space(), Some(Space::Local | Space::Table)))
}
