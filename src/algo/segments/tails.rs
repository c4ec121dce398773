//! Joins the parts of segments that cross the edges of tiles.
//!
//! A tile writes the total of each segment that ends before its last head, as far as it lies in the tile. The total
//! from that head on is its *tail*. Neighbouring tiles in which no further segment begins have tails of one segment.
//! Those are folded from the right within aligned groups, then the groups within larger ones, and so on. So no block
//! waits for another, and the tree depends only on where the segment lies.

use super::super::scratch;
use super::offsets::first_from;
use crate::prelude::*;
use crate::{Arg, BufferMut, BufferRef, HostClosure, Result};

/// The tails, or the smaller groups, in a group.
const GROUP: usize = 128;

#[derive(Views)]
pub struct Tails<T> {
    pub totals: ViewMut<T>,
    /// Whether a tile's first element belongs to a segment that began before it.
    pub is_continued: ViewMut<bool>,
}

/// Folds the groups of `step` tiles within the next larger one. The result goes to the segment's last tail there.
#[kernel]
fn join_tails<T: Element>(
    acc: &impl Acc<1>,
    mut tails: Tails<T>,
    begun: View<usize>,
    step: usize,
    combine: impl Fn(T, T) -> T,
    mut to: ViewMut<T>,
) {
    let (tiles, group) = (begun.len(), step * GROUP);
    for tile in acc.elements(tiles) {
        let (number, next) = (begun[tile], tile + 1);
        let is_last = next == tiles || begun[next] != number;
        if number == 0 || !(is_last || next % group == 0) {
            continue;
        }
        let (mut total, end) = (tails.totals[tile], tile - tile % step);
        let floor = tile - tile % group;
        if end > floor && begun[end - 1] == number {
            // With the number of steps known, their loads overlap.
            let first = first_from(begun, (floor, end), number);
            for back in 0..(end - first).div_ceil(step) {
                total = combine(tails.totals[end - 1 - back * step], total);
            }
        }
        if group < tiles {
            tails.totals[tile] = total;
        } else if next < tiles && tails.is_continued[next] {
            to[number - 1] = combine(total, to[number - 1]);
        } else {
            to[number - 1] = total;
        }
    }
}

pub struct TailBuffers<T: Element, A> {
    totals: Buffer<T, 1, A>,
    is_continued: Buffer<bool, 1, A>,
}

impl<T: Element, A> TailBuffers<T, A> {
    pub fn new(queue: &Queue<A>, tiles: usize) -> Result<Self> {
        Ok(Self {
            totals: scratch(queue, tiles)?,
            is_continued: scratch(queue, tiles)?,
        })
    }

    pub fn arg(&mut self) -> impl Arg<'_, Tails<T>> {
        TailsArgs {
            totals: &mut self.totals,
            is_continued: &mut self.is_continued,
        }
    }

    /// Completes `to`. `begun` has for each tile the segments that begin before its end, or zero if it is empty.
    pub fn join(
        mut self,
        queue: &Queue<A>,
        begun: BufferRef<'_, usize>,
        combine: impl HostClosure<(T, T), T>,
        mut to: BufferMut<'_, T>,
    ) -> Result<()> {
        let (spec, mut step) = (FrameSpec::over(begun.len()).with_cpu_lanes(1), 1);
        loop {
            queue.enqueue(
                spec,
                join_tails::<T>(self.arg(), begun, step, combine, &mut to),
            )?;
            step *= GROUP;
            if step >= begun.len() {
                return Ok(());
            }
        }
    }
}
