//! The tree of a reduction along an axis, which depends on the length of that axis alone.
//!
//! A pass takes each line as a table, and folds each column from the top. So neighbouring
//! threads read neighbouring elements, whether those are in one line or in several. The next pass takes the columns' totals.

use super::lines::{OnLines, along, scratch};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, HostClosure, Result};

/// A long line gets more rows, so that it needs fewer passes and less scratch memory. A warp still has a column for each thread.
fn columns(len: usize) -> usize {
    len.div_ceil((len / 32).clamp(32, 256))
}

/// There are so many whole `rows`, and a last one that has only `extra` columns.
#[kernel]
fn fold_columns<T: Element, U: Element, const AXIS: usize>(
    acc: &impl Acc<3>,
    from: View<T, 3>,
    [rows, extra]: [usize; 2],
    map: impl Fn(T) -> U,
    combine: impl Fn(U, U) -> U,
    start: Option<U>,
    mut totals: ViewMut<U, 3>,
) {
    let columns = totals.extents()[AXIS];
    for index in acc.elements(totals.extents()) {
        let value = |row: usize| map(from[along::<AXIS>(index, row * columns + index[AXIS])]);
        let mut total = value(0);
        for row in 1..rows {
            total = combine(total, value(row));
        }
        if index[AXIS] < extra {
            total = combine(total, value(rows));
        }
        totals[index] = start.map_or(total, |start| combine(start, total));
    }
}

/// A reduction of lines that are not empty.
pub struct Reduction<'a, U, M, C, A> {
    pub queue: &'a Queue<A>,
    pub map: M,
    pub combine: C,
    pub start: U,
}

impl<T: Element, U: Element, M: HostClosure<(T,), U>, C: HostClosure<(U, U), U>, A> OnLines<T, U>
    for Reduction<'_, U, M, C, A>
{
    fn run<const AXIS: usize>(
        self,
        from: BufferRef<'_, T, 3>,
        to: BufferMut<'_, U, 3>,
    ) -> Result<()> {
        let Self {
            queue,
            map,
            combine,
            start,
        } = self;
        let len = from.extents()[AXIS];
        let columns = columns(len);
        let fold = |start, totals: BufferMut<'_, U, 3>| {
            let (spec, table) = (
                FrameSpec::over(totals.extents()),
                [len / columns, len % columns],
            );
            queue.enqueue(
                spec,
                fold_columns::<T, U, AXIS>(from, table, map, combine, start, totals),
            )
        };
        if columns == 1 {
            return fold(Some(start), to);
        }
        let mut totals = scratch(queue, along::<AXIS>(from.extents(), columns))?;
        fold(None, (&mut totals).into())?;
        Reduction {
            queue,
            map: unchanged(),
            combine,
            start,
        }
        .run::<AXIS>((&totals).into(), to)
    }
}

pub fn unchanged<T: Data>() -> impl HostClosure<(T,), T> {
    device_closure!(|value: T| value)
}
