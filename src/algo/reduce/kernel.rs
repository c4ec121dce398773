//! The tree of a reduction, which depends on the length and on the size of the result alone.
//!
//! A tile is a table of rows. Each column is folded from the top, so neighbouring threads, or the lanes of
//! a vector, read neighbouring elements. Then the columns are folded, and then the tiles in the same way.

use super::super::operands::{Dense, HostRow, OnRow, Row};
use super::super::{fitting, scratch, up_to};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, HostClosure, Result};

/// The rows that a thread reads at once, so that enough of its loads are under way.
const ROWS_AT_ONCE: usize = 4;

/// The columns are folded in this many groups first.
const GROUPS: usize = 32;

const fn columns<T>() -> usize {
    fitting::<T>(16 << 10, GROUPS, 1024)
}

/// Short inputs get short tiles, so that there are enough for a GPU.
fn tile_len<T>(len: usize) -> usize {
    let step = ROWS_AT_ONCE * columns::<T>();
    if len <= 4 * step {
        4 * step
    } else {
        (len / step / 1024).clamp(1, 8) * step
    }
}

#[kernel(frame = [columns::<T>()])]
fn reduce_tiles<R: Row, T: Element>(
    acc: &impl Acc<1>,
    inputs: R,
    [len, tile_len]: [usize; 2],
    map: impl Fn(usize, R::Item) -> T,
    combine: impl Fn(T, T) -> T,
    start: Option<T>,
    mut totals: ViewMut<T>,
) {
    let columns = const { columns::<T>() };
    let mut shared = acc.shared_view::<T, 1>(columns);
    for frame in acc.frames() {
        let [tile] = frame.index();
        let first = tile * tile_len;
        let end = len.min(first + tile_len);
        let mut sums = acc.per_element(T::zeroed());
        let mut done = first;
        while end - done >= ROWS_AT_ONCE * columns {
            let rows = inputs.part(done, ROWS_AT_ONCE * columns);
            #[unroll]
            for [column] in frame.elements() {
                let value = |row: usize| {
                    map(
                        done + row * columns + column,
                        rows.get([row * columns + column]),
                    )
                };
                let mut sum = if done == first {
                    value(0)
                } else {
                    combine(sums[[column]], value(0))
                };
                #[unroll]
                for row in 1..ROWS_AT_ONCE {
                    sum = combine(sum, value(row));
                }
                sums[[column]] = sum;
            }
            done += ROWS_AT_ONCE * columns;
        }
        let used = columns.min(end - first);
        if done == end {
            // A loop of its own, so that the usual case has no branch.
            #[unroll]
            for [column] in frame.elements() {
                shared[column] = sums[[column]];
            }
        } else {
            #[unroll]
            for [column] in frame.elements() {
                let (mut sum, mut at) = (sums[[column]], done + column);
                while at < end {
                    let value = map(at, inputs.get([at]));
                    sum = if at < first + columns {
                        value
                    } else {
                        combine(sum, value)
                    };
                    at += columns;
                }
                shared[column] = sum;
            }
        }
        acc.sync_block_threads();
        for [group] in acc.idx_map((Block, Threads), IdxRange::new([used.min(GROUPS)])) {
            let (mut sum, len) = (shared[group], (used - group).div_ceil(GROUPS));
            up_to(1, columns / GROUPS, len, |at| {
                sum = combine(sum, shared[group + at * GROUPS])
            });
            shared[group] = sum;
        }
        acc.sync_block_threads();
        if acc.get_idx_within(Block, Threads) == [0] {
            let mut total = shared[0];
            up_to(1, GROUPS, used, |group| {
                total = combine(total, shared[group])
            });
            totals[tile] = start.map_or(total, |start| combine(start, total));
        }
        acc.sync_block_threads();
    }
}

/// A reduction of at least one element.
pub struct Reduction<'a, T, M, C, A> {
    pub queue: &'a Queue<A>,
    pub map: M,
    pub combine: C,
    pub start: Option<T>,
    pub result: BufferMut<'a, T>,
}

impl<I: Data, T: Element, M: HostClosure<(usize, I), T>, C: HostClosure<(T, T), T>, A> OnRow<I>
    for Reduction<'_, T, M, C, A>
{
    fn run<H: HostRow<Row: Row<Item = I>>>(self, row: H, len: usize) -> Result<()> {
        let Self {
            queue,
            map,
            combine,
            start,
            result,
        } = self;
        let tile_len = tile_len::<T>(len);
        let (tiles, lens) = (len.div_ceil(tile_len), [len, tile_len]);
        let spec = FrameSpec::new(tiles, columns::<T>());
        if tiles == 1 {
            return queue.enqueue(
                spec,
                reduce_tiles::<H::Row, T>(row.arg(), lens, map, combine, start, result),
            );
        }
        let mut totals = scratch(queue, tiles)?;
        queue.enqueue(
            spec,
            reduce_tiles::<H::Row, T>(row.arg(), lens, map, combine, None, &mut totals),
        )?;
        Reduction {
            queue,
            map: unchanged(),
            combine,
            start,
            result,
        }
        .run(Dense(&BufferRef::from(&totals)), tiles)
    }
}

pub fn unchanged<T: Data>() -> impl HostClosure<(usize, T), T> {
    device_closure!(|_: usize, value: T| value)
}
