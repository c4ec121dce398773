//! A scan is one pass where its tiles [can be chained](is_chained). Elsewhere two launches before it find the
//! prefixes of the tiles, with the same bits.

use super::super::scratch;
use super::chain::{Chain, ChainBuffers};
use super::ends::Ends;
use super::link::link_tiles;
use super::tile::{Tile, add_up_alone, spec, tile_len};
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

#[kernel]
fn scan_tiles<T: Element, const IN_PLACE: bool, const EXCLUSIVE: bool, const ROUNDS: bool>(
    acc: &impl Acc<1>,
    from: View<T>,
    to: ViewMut<T>,
    start: Option<T>,
    combine: impl Fn(T, T) -> T,
    mut chain: Chain<T>,
) {
    let (full, mut tile) = (const { tile_len::<T>() }, Tile::<T>::new(acc));
    let mut ends = Ends { from, to };
    let is_chained = is_chained::<T>(
        acc.has_key(Key::ForwardProgress),
        acc.has_key(Key::Atomics64),
        IN_PLACE,
    );
    let is_alone = acc.get_extents_of(Block, Threads) == [1];
    // Such a thread needs no tree, whose runs a compiler would gather into its vectors.
    let is_plain = is_alone && !ROUNDS;
    // A constant length gains only in the loops that touch the buffers.
    let (to_copy, direct) = (Some(tile.part_len()), is_alone.then_some(full));
    for frame in acc.frames() {
        let number = if is_chained {
            chain.next_tile(acc)
        } else {
            frame.index()[0]
        };
        let first = number * full;
        let len = full.min(ends.to.len() - first);
        let parts = tile.parts(len);
        let load = |tile: &mut Tile<T>, ends: &mut Ends<T>, part: usize| {
            ends.with_part::<IN_PLACE>(tile.span(part, first, len), to_copy, |ends, len| {
                tile.load(acc, len, |at| ends.input::<IN_PLACE>(at))
            })
        };
        let mut total = None;
        if is_plain {
            ends.with_part::<IN_PLACE>((first, len), direct, |ends, len| {
                let input = |at: usize| ends.input::<IN_PLACE>(at);
                total = Some((1..len).fold(input(0), |total, at| combine(total, input(at))));
            });
        } else {
            for part in 0..parts {
                load(&mut tile, &mut ends, part);
                ends.with_part::<IN_PLACE>(tile.span(part, first, len), direct, |ends, len| {
                    tile.add_up_runs(acc, (part, len), |at| ends.input::<IN_PLACE>(at), &combine)
                });
            }
            total = tile.add_up_groups(acc, len, &combine);
        }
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
        if is_plain {
            ends.with_part::<IN_PLACE>((first, len), direct, |mut ends, len| {
                ends.scan_plainly::<IN_PLACE, EXCLUSIVE>(len, before, &combine)
            });
        } else {
            for part in (0..parts).rev() {
                // The last is still in the copy.
                if part + 1 < parts {
                    load(&mut tile, &mut ends, part);
                    acc.sync_block_threads();
                }
                ends.with_part::<IN_PLACE>(tile.span(part, first, len), direct, |ends, _| {
                    tile.scan::<IN_PLACE, EXCLUSIVE, ROUNDS>(acc, part, ends, before, &combine)
                });
            }
        }
        if !is_chained {
            acc.sync_block_threads();
        }
    }
}

#[kernel]
fn add_up_tiles<T: Element>(
    acc: &impl Acc<1>,
    from: View<T>,
    combine: impl Fn(T, T) -> T,
    mut totals: ViewMut<T>,
) {
    let (full, mut tile) = (const { tile_len::<T>() }, Tile::<T>::new(acc));
    for frame in acc.frames() {
        let first = frame.index()[0] * full;
        let len = full.min(from.len() - first);
        for part in 0..tile.parts(len) {
            let (start, len) = tile.span(part, first, len);
            let input = from.slice(start..start + len);
            tile.load(acc, len, |at| input[at]);
            tile.add_up_runs(acc, (part, len), |at| input[at], &combine);
        }
        if let Some(total) = tile.add_up_groups(acc, len, &combine) {
            totals[frame.index()] = total;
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
        spec::<T>(queue.device().properties(), input.len()),
        add_up_tiles::<T>(input, combine, &mut totals),
    )?;
    link_tiles(queue, &mut totals, start, combine)?;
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
    let tiles = to.len().div_ceil(tile_len::<T>());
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
        spec::<T>(device, to.len()),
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
