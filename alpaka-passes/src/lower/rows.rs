//! Chooses how many neighbouring rows a GPU thread takes, in an element loop of several dimensions.
//!
//! With several rows, the thread's loads are in flight together, the rows of a stencil reuse each other's
//! loads, and the thread computes its coordinates once for all of them.

use super::wide_accesses::is_plain;
use crate::inspect::{accessed, size};
use alpaka_ir::{ParallelFor, Space, Type, walk};

/// The most accesses to buffers in all of a thread's rows. More would use up registers and hide no more latency.
const MOST_ACCESSES: usize = 32;

const MOST_ROWS: usize = 8;

/// The most statements that the rows may have together.
const LONGEST: usize = 1600;

/// The rows for each thread, a power of two. `None` if the loop would not gain from more than one.
pub fn count(parallel_for: &ParallelFor) -> Option<usize> {
    let mut accesses = 0;
    walk(&parallel_for.body, &mut |stmt| {
        let space = accessed(stmt).map(|pointer| pointer.ty());
        accesses += usize::from(matches!(
            space,
            Some(Type::Ptr(Space::Global | Space::ReadOnly))
        ));
    });
    let most = MOST_ACCESSES
        .checked_div(accesses)?
        .min(LONGEST / size(&parallel_for.body));
    (most > 1 && is_plain(&parallel_for.body)).then(|| 1 << most.min(MOST_ROWS).ilog2())
}
