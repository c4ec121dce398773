//! A scan of segments that offsets give. As with a plain scan, it is one pass where blocks may wait for each other,
//! and elsewhere two launches before it find the prefixes of the tiles.

use super::super::check_extents;
use super::super::marks::Marks;
use super::super::scan::{Chain, ChainBuffers, link_spec, link_totals};
use super::super::search::partition_point;
use super::offsets::{Segments, SegmentsArgs, count_segments, find_begun};
use super::tile::{Tile, resident_threads, tile_len};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, HostClosure, Key, Result};

/// With `TOTALS_ONLY`, it leaves the total of each tile in place of its prefix, and does not write `to`.
#[kernel(frame = [tile_len::<T>()], resident_threads = resident_threads::<T>())]
fn scan_segments<T: Element, I: Int, const EXCLUSIVE: bool, const TOTALS_ONLY: bool>(
    acc: &impl Acc<1>,
    from: View<T>,
    segments: Segments<I>,
    start: Option<T>,
    combine: impl Fn(T, T) -> T,
    mut chain: Chain<T>,
    mut to: ViewMut<T>,
) {
    let full = const { tile_len::<T>() };
    let (mut tile, mut heads) = (Tile::<T>::new(acc), Marks::new(acc, full));
    let is_chained = acc.has_key(Key::ForwardProgress);
    // Whether there is one is a constant, so the loops do not test it.
    let start = EXCLUSIVE.then(|| start.unwrap());
    for frame in acc.frames() {
        let number = if is_chained {
            chain.next_tile(acc)
        } else {
            frame.index()[0]
        };
        let span = segments.span(from.len(), number, full);
        let (first, len) = (span.first, span.len);
        if len == 0 {
            acc.sync_block_threads();
            continue;
        }
        tile.load(acc, frame, from, (first, len), |element| element);
        segments.mark_heads(acc, span, &mut heads);
        let whole = tile.add_up(acc, &heads, len, start, &combine);
        if TOTALS_ONLY {
            if let Some(whole) = whole {
                chain.prefixes[number] = whole.total;
            }
            continue;
        }
        let before = if is_chained {
            let (total, has_head) = (
                whole.map(|whole| whole.total),
                whole.is_some_and(|whole| whole.has_head),
            );
            chain.link(acc, number, (total, has_head), None, &combine)
        } else {
            acc.sync_block_threads();
            (number > 0).then(|| chain.prefixes[number - 1])
        };
        tile.carry::<true>(acc, &heads, len, before, &combine);
        acc.sync_block_threads();
        let result = |at: usize| match start {
            None => tile.elements[at],
            Some(start) => {
                let previous = if at > 0 {
                    tile.elements[at - 1]
                } else {
                    before.unwrap_or(start)
                };
                if heads.has(at) { start } else { previous }
            }
        };
        if len == full {
            let mut part = to.slice(first..first + full);
            #[unroll]
            for [at] in frame.elements() {
                part[at] = result(at);
            }
        } else {
            for [at] in acc.idx_map((Block, Threads), IdxRange::new([len])) {
                to[first + at] = result(at);
            }
        }
        acc.sync_block_threads();
    }
}

/// Turns the totals of the tiles into their prefixes.
#[kernel]
fn link_segments<T: Element>(
    acc: &impl Acc<1>,
    mut totals: ViewMut<T>,
    begun: View<usize>,
    combine: impl Fn(T, T) -> T,
) {
    // The tiles past the last offset have no totals.
    let filled = partition_point(0, begun.len(), |tile| begun[tile] > 0);
    let has_head = |tile: usize| tile == 0 || begun[tile] != begun[tile - 1];
    link_totals::<T, true>(acc, totals.slice(0..filled), None, &combine, has_head);
}

/// An exclusive scan has a `start`.
pub fn scan<T: Element, I: Int, const EXCLUSIVE: bool, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T>,
    offsets: BufferRef<'_, I>,
    mut to: BufferMut<'_, T>,
    start: Option<T>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    count_segments(&offsets)?;
    check_extents(
        "the input and the output of a scan",
        from.extents(),
        to.extents(),
    )?;
    let (spec, full) = (
        FrameSpec::over(from.len()).with_cpu_lanes(1),
        tile_len::<T>(),
    );
    let tiles = from.len().div_ceil(full);
    let begun = &find_begun(queue, offsets, from.len(), (tiles, full))?;
    let (segments, mut chain) = (
        || SegmentsArgs { offsets, begun },
        ChainBuffers::new(queue, tiles)?,
    );
    if !queue.device().properties().has_forward_progress && tiles > 1 {
        queue.enqueue(
            spec,
            scan_segments::<T, I, EXCLUSIVE, true>(
                from,
                segments(),
                start,
                combine,
                chain.arg(),
                &mut to,
            ),
        )?;
        queue.enqueue(
            link_spec(),
            link_segments::<T>(&mut chain.prefixes, begun, combine),
        )?;
    }
    queue.enqueue(
        spec,
        scan_segments::<T, I, EXCLUSIVE, false>(from, segments(), start, combine, chain.arg(), to),
    )
}
