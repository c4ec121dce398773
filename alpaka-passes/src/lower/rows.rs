//! Gives each thread of an element loop in several dimensions a few neighbouring rows.
//!
//! Its loads are then under way together, a stencil's rows share theirs, and it finds its place once.

use super::wide_accesses::is_plain;
use crate::inspect::{accessed, size};
use alpaka_ir::{ParallelFor, Space, Type, walk};

/// The accesses to buffers that one thread should have at most. More only take registers.
const MOST_ACCESSES: usize = 64;

const MOST_ROWS: usize = 8;

/// The most statements that the rows may have together.
const LONGEST: usize = 1600;

/// The rows for this loop, unless it would not gain from more than one.
pub fn count(parallel: &ParallelFor) -> Option<usize> {
    let mut accesses = 0;
    walk(&parallel.body, &mut |stmt| {
        let space = accessed(stmt).map(|pointer| pointer.ty());
        accesses += usize::from(matches!(
            space,
            Some(Type::Ptr(Space::Global | Space::ReadOnly))
        ));
    });
    let most = MOST_ACCESSES
        .checked_div(accesses)?
        .min(LONGEST / size(&parallel.body));
    (most > 1 && is_plain(&parallel.body)).then(|| 1 << most.min(MOST_ROWS).ilog2())
}
