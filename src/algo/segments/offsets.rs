//! Checks the offsets of segments, and finds those that begin in each tile.
//!
//! The tiles start at the first offset, so no element outside the segments is looked at.

use super::super::marks::Marks;
use super::super::scratch;
use super::super::search::partition_point;
use crate::prelude::*;
use crate::{BufferRef, Error, Result};

#[derive(Views)]
pub struct Segments<I> {
    pub offsets: View<I>,
    /// For each tile, the segments that begin before its end. It is zero for a tile past the last offset.
    pub begun: View<usize>,
}

/// A tile's place among the elements and the segments.
#[derive(Clone, Copy, Data)]
pub struct Span {
    pub first: usize,
    /// Its elements before the last offset.
    pub len: usize,
    /// The segments `low..high` begin in it.
    low: usize,
    high: usize,
}

/// The first element of a tile of `full` elements, and the end of those that lie in segments.
#[device]
fn bounds<I: Int>(offsets: View<I>, len: usize, tile: usize, full: usize) -> (usize, usize) {
    let offset = |at: usize| offsets[at].cast::<usize>().min(len);
    let first = offset(0) + tile * full;
    (first, offset(offsets.len() - 1).min(first + full))
}

/// The first of `low..high` whose offset is `place` or more, or else `high`.
#[device]
pub fn first_from<I: Int>(offsets: View<I>, (low, high): (usize, usize), place: usize) -> usize {
    partition_point(low, high, |at| offsets[at].cast::<usize>() < place)
}

#[device]
impl<I: Int> Segments<I> {
    /// The input has `len` elements.
    pub fn span(&self, len: usize, tile: usize, full: usize) -> Span {
        let (first, end) = bounds(self.offsets, len, tile, full);
        // The bounds let the compiler compute indices in 32 bits.
        let begun = |tile: usize| self.begun[tile].min(self.offsets.len());
        Span {
            first,
            len: end.saturating_sub(first).min(full),
            low: if tile > 0 { begun(tile - 1) } else { 0 },
            high: begun(tile),
        }
    }

    /// Shares out a tile's heads. `visit` gets the first segment that begins at each, which may be empty, and the
    /// place in the tile.
    pub fn for_each_head(
        &self,
        acc: &impl Acc<1>,
        span: Span,
        mut visit: impl FnMut(usize, usize),
    ) {
        let (
            offsets,
            Span {
                first,
                len,
                low,
                high,
            },
        ) = (self.offsets, span);
        if high - low <= 4 * len {
            let own = offsets.slice(low..high);
            for [step] in acc.idx_map((Block, Threads), IdxRange::new([own.len()])) {
                let (previous, offset) = (own[step.saturating_sub(1)], own[step]);
                if step == 0 || previous != offset {
                    visit(
                        low + step,
                        (offset.cast::<usize>() - first).min(len.saturating_sub(1)),
                    );
                }
            }
            return;
        }
        // Any number of empty segments may lie in one tile. A search for each place then bounds its work.
        for [at] in acc.idx_map((Block, Threads), IdxRange::new([len])) {
            let segment = first_from(offsets, (low, high), first + at);
            if offsets[segment].cast::<usize>() == first + at {
                visit(segment, at);
            }
        }
    }

    /// It holds a barrier, and ends with one.
    pub fn mark_heads(&self, acc: &impl Acc<1>, span: Span, heads: &mut Marks) {
        heads.clear(acc);
        acc.sync_block_threads();
        self.for_each_head(acc, span, |_, at| heads.set(at));
        acc.sync_block_threads();
    }
}

#[kernel]
fn find_segments<I: Int>(
    acc: &impl Acc<1>,
    offsets: View<I>,
    len: usize,
    full: usize,
    mut begun: ViewMut<usize>,
) {
    for tile in acc.elements(begun.len()) {
        let (first, end) = bounds(offsets, len, tile, full);
        begun[tile] = if first < end {
            first_from(offsets, (0, offsets.len() - 1), end)
        } else {
            0
        };
    }
    check_offsets(acc, offsets, len, || {});
}

/// Faults where the offsets fall or pass `len`, once `on_fault` has run.
#[device]
pub fn check_offsets<I: Int>(acc: &impl Acc<1>, offsets: View<I>, len: usize, on_fault: impl Fn()) {
    for at in acc.elements(offsets.len()) {
        let (previous, offset) = (offsets[at.saturating_sub(1)], offsets[at]);
        let is_inside = offset >= I::ZERO && offset.cast::<usize>() <= len;
        if !is_inside || offset < previous {
            on_fault();
            assert!(
                is_inside,
                "the offsets of segments must lie within the input's {len} elements, and offset {at} is {offset}"
            );
            panic!(
                "the offsets of segments must not fall, and offset {at} is {offset} after {previous}"
            );
        }
    }
}

pub fn count_segments<I>(offsets: &BufferRef<'_, I>) -> Result<usize> {
    offsets.len().checked_sub(1).ok_or_else(|| {
        Error::Invalid(
            "n segments need n + 1 offsets, and there are none; pass `[0]` for no segments".into(),
        )
    })
}

/// [`Segments::begun`] for `tiles` of `full` elements. Offsets that fall or pass `len` are a fault.
pub fn find_begun<I: Int, A>(
    queue: &Queue<A>,
    offsets: BufferRef<'_, I>,
    len: usize,
    (tiles, full): (usize, usize),
) -> Result<Buffer<usize, 1, A>> {
    let mut begun = scratch(queue, tiles)?;
    queue.enqueue(
        FrameSpec::over(tiles.max(offsets.len())),
        find_segments::<I>(offsets, len, full, &mut begun),
    )?;
    Ok(begun)
}
