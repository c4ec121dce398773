//! The tree of a reduction along an axis, which depends on the length of that axis alone.
//!
//! A pass takes each line as a table, and folds each column from the top. So neighbouring
//! threads read neighbouring elements, whether those are in one line or in several. The next pass takes the columns' totals.

use super::lines::{OnLines, along, scratch};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, DeviceKind, HostClosure, Result};

/// The most columns whose totals one thread folds.
const FEW: usize = 32;

/// The columns that a block of [`fold_rows`] takes.
const BLOCK: usize = 256;

/// A long line gets more rows, so that it needs fewer passes and less scratch memory. A warp still has a column for each thread.
fn columns(len: usize) -> usize {
    len.div_ceil(len.div_ceil(FEW).clamp(FEW, 256))
}

/// The shape of a line's table: so many whole `rows`, and a last one that has only `extra` columns.
#[derive(Clone, Copy, Data)]
struct Table {
    rows: usize,
    columns: usize,
    extra: usize,
}

#[device]
impl Table {
    /// `element` takes a position in the line.
    fn fold<U: Element>(
        self,
        column: usize,
        element: impl Fn(usize) -> U,
        combine: impl Fn(U, U) -> U,
    ) -> U {
        let mut total = element(column);
        for row in 1..self.rows {
            total = combine(total, element(row * self.columns + column));
        }
        if column < self.extra {
            total = combine(total, element(self.rows * self.columns + column));
        }
        total
    }
}

#[kernel]
fn fold_columns<T: Element, U: Element, const AXIS: usize>(
    acc: &impl Acc<3>,
    from: View<T, 3>,
    table: Table,
    map: impl Fn(T) -> U,
    combine: impl Fn(U, U) -> U,
    start: Option<U>,
    mut totals: ViewMut<U, 3>,
) {
    for index in acc.elements(totals.extents()) {
        let element = |position: usize| map(from[along::<AXIS>(index, position)]);
        let total = table.fold(index[AXIS], element, &combine);
        totals[index] = start.map_or(total, |start| combine(start, total));
    }
}

/// The last two passes at once, along the last axis. Each line of a frame has `1 << shift` places for its columns.
#[kernel(frame = [1, 1, BLOCK])]
fn fold_rows<T: Element, U: Element>(
    acc: &impl Acc<3>,
    from: View<T, 3>,
    (table, shift): (Table, u32),
    map: impl Fn(T) -> U,
    combine: impl Fn(U, U) -> U,
    start: U,
    mut to: ViewMut<U, 3>,
) {
    let (mut totals, height) = (acc.shared_view::<U, 1>(BLOCK), BLOCK >> shift);
    for frame in acc.frames() {
        let [plane, down, _] = frame.index();
        let lines = height.min(to.extents()[1] - down * height);
        for [_, _, at] in frame.elements() {
            let (line, column) = (at >> shift, at & ((1 << shift) - 1));
            if line < lines && column < table.columns {
                let element = |position: usize| map(from[[plane, down * height + line, position]]);
                totals[at] = table.fold(column, element, &combine);
            }
        }
        acc.sync_block_threads();
        for [_, _, line] in acc.idx_map((Block, Threads), IdxRange::new([1, 1, lines])) {
            let own = |column: usize| totals[(line << shift) + column];
            let total = (1..table.columns).fold(own(0), |total, at| combine(total, own(at)));
            to[[plane, down * height + line, 0]] = combine(start, total);
        }
        acc.sync_block_threads();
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
        let table = Table {
            rows: len / columns,
            columns,
            extra: len % columns,
        };
        let fold = |start, totals: BufferMut<'_, U, 3>| {
            queue.enqueue(
                FrameSpec::over(totals.extents()),
                fold_columns::<T, U, AXIS>(from, table, map, combine, start, totals),
            )
        };
        if columns == 1 {
            return fold(Some(start), to);
        }
        let is_gpu = queue.device().properties().kind != DeviceKind::Cpu;
        if is_gpu && AXIS == 2 && columns <= FEW && size_of::<U>() <= 64 {
            let ([planes, lines, _], width) = (from.extents(), columns.next_power_of_two());
            return queue.enqueue(
                FrameSpec::new([planes, lines.div_ceil(BLOCK / width), 1], [1, 1, BLOCK]),
                fold_rows::<T, U>(from, (table, width.ilog2()), map, combine, start, to),
            );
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
