//! A scan is one pass where its tiles [can be chained](is_chained). Elsewhere two launches before it find the
//! prefixes of the tiles, with the same bits.

use super::super::scratch;
use super::chain::{Chain, ChainBuffers};
use super::tile::{Tile, add_up_alone, after, tile_len};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, HostClosure, Key, Result};
use alpaka_frontend::lang::word::is_word;

/// Without forward progress, a block may have to read an earlier tile, which a scan in place may be overwriting. And an
/// element must travel in the word of its state, since such a device need not have a fence between blocks.
#[device]
fn is_chained<T: Element>(
    has_forward_progress: bool,
    has_atomics_64: bool,
    in_place: bool,
) -> bool {
    has_forward_progress || has_atomics_64 && !in_place && const { is_word::<T>() }
}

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
    let is_chained = is_chained::<T>(
        acc.has_key(Key::ForwardProgress),
        acc.has_key(Key::Atomics64),
        IN_PLACE,
    );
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
            let total_of =
                |other: usize| add_up_alone(from.slice(other * full..(other + 1) * full), &combine);
            chain.link_or_add_up(acc, number, (total, false), start, &combine, total_of)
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
    let device = queue.device().properties();
    let is_chained = is_chained::<T>(device.has_forward_progress, device.has_atomics_64, IN_PLACE);
    let mut chain = ChainBuffers::chained_if(queue, tiles, is_chained)?;
    if !is_chained && tiles > 1 {
        let input = if IN_PLACE { (&to).into() } else { from };
        chain.prefixes = prefixes_of_tiles(queue, input, start, combine)?;
    }
    queue.enqueue(
        spec,
        scan_tiles::<T, IN_PLACE, EXCLUSIVE, ROUNDS>(from, to, start, combine, chain.arg()),
    )
}

#[cfg(test)]
mod tests {
    use super::super::{exclusive_scan_in_place, plus};
    use super::*;
    use crate::Sim;

    /// The first tickets are taken by blocks that never run.
    #[test]
    fn a_scan_adds_up_the_tiles_whose_blocks_stand_still() -> Result<()> {
        const STUCK: usize = 2;
        let (queue, full) = (Sim::with_seed(1).queue()?, tile_len::<f32>());
        assert!(!queue.device().properties().has_forward_progress);
        let mut random = fastrand::Rng::with_seed(1);
        let (tiles, len) = (STUCK + 2, (STUCK + 1) * full + 5);
        let terms = Vec::from_iter((0..len).map(|_| random.f32()));
        let (from, mut to) = (queue.upload(&terms)?, queue.zeros::<f32, 1>(len)?);
        let mut chain = ChainBuffers::chained_if(&queue, tiles, true)?;
        chain.states = queue.upload(&[0, 0, 0, 0, STUCK as u64])?;
        queue.enqueue(
            FrameSpec::new(tiles - STUCK, full),
            scan_tiles::<f32, false, true, true>(&from, &mut to, Some(0.3), plus(), chain.arg()),
        )?;

        let mut in_three_launches = queue.upload(&terms)?;
        exclusive_scan_in_place(&queue, &mut in_three_launches, 0.3, plus())?;
        let mut expected = queue.download(&in_three_launches)?;
        expected[..STUCK * full].fill(0.0);
        assert!(queue.download(&to)? == expected);
        Ok(())
    }
}
