//! A scan is one pass where blocks may wait for each other. Elsewhere two launches before it find the
//! prefixes of the tiles, with the same bits.

use super::super::scratch;
use super::chain::{Chain, ChainBuffers};
use super::tile::{Tile, after, tile_len};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, HostClosure, Key, Result};

#[kernel(frame = [tile_len::<T>()])]
fn scan_tiles<T: Element, const IN_PLACE: bool, const EXCLUSIVE: bool, const ROUNDS: bool>(
    acc: &impl Acc<1>,
    from: View<T>,
    mut to: ViewMut<T>,
    start: Option<T>,
    combine: impl Fn(T, T) -> T,
    mut chain: Chain<T>,
) {
    let (full, mut tile) = (const { tile_len::<T>() }, Tile::<T>::new(acc));
    let is_chained = acc.has_key(Key::ForwardProgress);
    for frame in acc.frames() {
        let number = if is_chained {
            chain.next_tile(acc)
        } else {
            frame.index()[0]
        };
        let first = number * full;
        let len = full.min(to.len() - first);
        let mut load = |len: usize| {
            if IN_PLACE {
                let part = to.slice(first..first + len);
                tile.load(frame, len, |at| part[at]);
            } else {
                let part = from.slice(first..first + len);
                tile.load(frame, len, |at| part[at]);
            }
        };
        // A constant length takes the tests and the checks out of the loop.
        if len == full {
            load(full)
        } else {
            load(len)
        }

        // A thread that is alone has no copy, so the same goes for the loops that read the input.
        let is_whole = acc.get_extents_of(Block, Threads) == [1] && len == full;
        let mut add_up = |len: usize| {
            if IN_PLACE {
                let part = to.slice(first..first + len);
                tile.add_up(acc, len, |at| part[at], &combine)
            } else {
                let part = from.slice(first..first + len);
                tile.add_up(acc, len, |at| part[at], &combine)
            }
        };
        let total = if is_whole { add_up(full) } else { add_up(len) };
        let before = if is_chained {
            chain.link(acc, number, (total, false), start, &combine)
        } else {
            acc.sync_block_threads();
            if number > 0 {
                Some(chain.prefixes[number - 1])
            } else {
                start
            }
        };
        let mut scan = |len: usize| {
            let from = if IN_PLACE {
                from
            } else {
                from.slice(first..first + len)
            };
            let to = to.slice(first..first + len);
            tile.scan::<IN_PLACE, EXCLUSIVE, ROUNDS>(acc, frame, from, to, before, &combine);
        };
        if is_whole {
            scan(full)
        } else {
            scan(len)
        }
        if !is_chained {
            acc.sync_block_threads();
        }
    }
}

#[kernel(frame = [tile_len::<T>()])]
fn add_up_tiles<T: Element>(
    acc: &impl Acc<1>,
    from: View<T>,
    combine: impl Fn(T, T) -> T,
    mut totals: ViewMut<T>,
) {
    let (full, mut tile) = (const { tile_len::<T>() }, Tile::<T>::new(acc));
    for frame in acc.frames() {
        let [first] = frame.origin();
        let part = from.slice(first..from.len().min(first + full));
        tile.load(frame, part.len(), |at| part[at]);
        if let Some(total) = tile.add_up(acc, part.len(), |at| part[at], &combine) {
            totals[frame.index()] = total;
        }
    }
}

/// Turns the totals of the tiles into their prefixes. The order leaves work for one thread only.
#[kernel]
pub fn link_tiles<T: Element>(
    acc: &impl Acc<1>,
    mut totals: ViewMut<T>,
    start: Option<T>,
    combine: impl Fn(T, T) -> T,
) {
    for _ in acc.elements(1) {
        let mut before = start;
        for tile in 0..totals.len() {
            let prefix = after(before, totals[tile], &combine);
            (totals[tile], before) = (prefix, Some(prefix));
        }
    }
}

/// For each tile, the total from `start` to its end.
pub fn prefixes_of_tiles<T: Element, A>(
    queue: &Queue<A>,
    input: BufferRef<'_, T>,
    start: Option<T>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<Buffer<T, 1, A>> {
    let mut totals = scratch(queue, input.len().div_ceil(tile_len::<T>()))?;
    queue.enqueue(
        FrameSpec::over(input.len()).with_cpu_lanes(1),
        add_up_tiles::<T>(input, combine, &mut totals),
    )?;
    queue.enqueue(
        FrameSpec::new(1, 1),
        link_tiles::<T>(&mut totals, start, combine),
    )?;
    Ok(totals)
}

/// In place, `from` is not looked at. An exclusive scan has a `start`. Without `ROUNDS`, `combine` must be
/// exactly associative.
pub fn scan<T: Element, const IN_PLACE: bool, const EXCLUSIVE: bool, const ROUNDS: bool, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T>,
    to: BufferMut<'_, T>,
    start: Option<T>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    // Lanes would have to gather their runs.
    let (spec, tiles) = (
        FrameSpec::over(to.len()).with_cpu_lanes(1),
        to.len().div_ceil(tile_len::<T>()),
    );
    if tiles == 0 {
        return Ok(());
    }
    let mut chain = ChainBuffers::new(queue, tiles)?;
    if !queue.device().properties().has_forward_progress && tiles > 1 {
        let input = if IN_PLACE { (&to).into() } else { from };
        chain.prefixes = prefixes_of_tiles(queue, input, start, combine)?;
    }
    queue.enqueue(
        spec,
        scan_tiles::<T, IN_PLACE, EXCLUSIVE, ROUNDS>(from, to, start, combine, chain.arg()),
    )
}
