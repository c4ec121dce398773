//! A reduction of segments that offsets give.

use super::super::marks::Marks;
use super::offsets::{Segments, SegmentsArgs, count_segments, find_begun};
use super::tails::{TailBuffers, Tails};
use super::tile::{Tile, resident_threads, tile_len};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, Error, HostClosure, Result};

#[kernel(frame = [tile_len::<T>()], resident_threads = resident_threads::<T>())]
fn reduce_segments<T: Element, I: Int>(
    acc: &impl Acc<1>,
    from: View<T>,
    segments: Segments<I>,
    start: T,
    combine: impl Fn(T, T) -> T,
    mut tails: Tails<T>,
    mut to: ViewMut<T>,
) {
    let full = const { tile_len::<T>() };
    let (mut tile, mut heads) = (Tile::<T>::new(acc), Marks::new(acc, full));
    for frame in acc.frames() {
        let [number] = frame.index();
        let span = segments.span(from.len(), number, full);
        let (first, len) = (span.first, span.len);
        if len == 0 {
            if acc.get_idx_within(Block, Threads) == [0] {
                tails.is_continued[number] = false;
            }
            continue;
        }
        tile.load(acc, frame, from, (first, len), |element| element);
        segments.mark_heads(acc, span, &mut heads);
        if let Some(whole) = tile.add_up(acc, &heads, len, Some(start), &combine) {
            (tails.totals[number], tails.is_continued[number]) = (whole.total, !heads.has(0));
        }
        acc.sync_block_threads();
        tile.carry::<false>(acc, &heads, len, None, &combine);
        acc.sync_block_threads();
        segments.for_each_head(acc, span, |segment, at| {
            if at > 0 {
                to[segment - 1] = tile.elements[at - 1];
            }
        });
        acc.sync_block_threads();
    }
    for segment in acc.elements(to.len()) {
        if segments.offsets[segment] == segments.offsets[segment + 1] {
            to[segment] = start;
        }
    }
}

pub fn reduce<T: Element, I: Int, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T>,
    offsets: BufferRef<'_, I>,
    mut to: BufferMut<'_, T>,
    start: T,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    let count = count_segments(&offsets)?;
    if to.len() != count {
        return Err(Error::Invalid(format!(
            "{} offsets make {count} segments, and the output has {} elements; it needs one for each segment",
            offsets.len(),
            to.len()
        )));
    }
    // The launch must also be large enough to fill in the empty segments.
    let (work, full) = (from.len().max(count), tile_len::<T>());
    let tiles = work.div_ceil(full);
    let begun = &find_begun(queue, offsets, from.len(), (tiles, full))?;
    let (segments, mut tails) = (
        SegmentsArgs { offsets, begun },
        TailBuffers::new(queue, tiles)?,
    );
    queue.enqueue(
        FrameSpec::over(work).with_cpu_lanes(1),
        reduce_segments::<T, I>(from, segments, start, combine, tails.arg(), &mut to),
    )?;
    tails.join(queue, begun.into(), combine, to)
}
