//! Moves the elements of one pass to their places.
//!
//! A block sorts a tile in shared memory, and writes it out in runs. Where tiles are [chained](super::chain), a
//! frame is one tile. Elsewhere it is a segment of many, whose starts were counted before.

use super::chain::{Chain, is_chained};
use super::tile::{BITS, DIGITS, Fit, Pass, fitted, in_steps, longest_tile, of_batch};
use crate::prelude::*;
use crate::{Key, LaneMask};
use alpaka_frontend::lang::shared_memory_limit;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// The digits whose counts one thread adds up.
const GROUP: usize = 16;

/// The buffers of a pass. Without values, `V` has no size.
#[derive(Views)]
pub struct Moves<T, V> {
    pub from: View<T>,
    pub to: ViewMut<T>,
    pub values_from: View<V>,
    pub values_to: ViewMut<V>,
}

/// Takes either a `chain`, or `starts`: the exclusive sum of the segments' counts. The other is empty.
///
/// Each warp takes a slab of the tile, and has a counter of its own for each digit: that keeps the sort stable.
#[kernel(frame = [longest_tile::<T>()])]
pub fn scatter<T: Element, K: Scalar, V: Element>(
    acc: &impl Acc<1>,
    mut moves: Moves<T, V>,
    key: impl Fn(T) -> K,
    pass: Pass,
    starts: View<usize>,
    chain: Chain,
) {
    let Fit {
        tile_len,
        most_warps,
        holds_values,
    } = fitted::<T, V>(shared_memory_limit(), acc.get_warp_size());
    let is_chained = is_chained(acc.has_key(Key::ForwardProgress), acc.get_api());
    let has_values = std::mem::size_of::<V>() > 0;
    let [threads] = acc.get_extents_of(Block, Threads);
    let ([warp], [warps]) = (
        acc.get_idx_within(Block, Warps),
        acc.get_extents_of(Block, Warps),
    );
    let ([lane], lanes) = (acc.get_idx_within(Warp, Threads), threads / warps);
    let warps = warps.min(most_warps);
    let ([segments], digits) = (acc.get_extents_of(Grid, Frames), IdxRange::new([DIGITS]));
    let digit_of = |element: T| pass.digit(key(element));

    let mut counters = acc.shared_view::<u32, 2>([warps, DIGITS]);
    let mut sorted = acc.shared_view::<T, 1>(tile_len);
    let has_origins = has_values && !holds_values;
    let mut origins = acc.shared_view::<u16, 1>(if has_origins { tile_len } else { 1 });
    let mut values = acc.shared_view::<V, 1>(if holds_values { tile_len } else { 0 });
    // Where each digit's next element goes, and what takes a place in `sorted` to one in the output. In a chain,
    // the first holds the digit's count until the tile knows its starts.
    let (mut next, mut moved_by) = (
        acc.shared::<[usize; DIGITS]>(),
        acc.shared::<[usize; DIGITS]>(),
    );
    let (mut totals, mut group_totals) = (
        acc.shared::<[u32; DIGITS]>(),
        acc.shared::<[u32; DIGITS / GROUP]>(),
    );
    for frame in acc.frames() {
        let (segment, segment_len) = if is_chained {
            (chain.next_tile(acc, pass), tile_len)
        } else {
            (frame.index()[0], pass.segment_len)
        };
        for [digit] in acc.idx_map((Block, Threads), digits) {
            next[digit] = if is_chained {
                0
            } else {
                starts[digit * segments + segment]
            };
        }
        let end = moves.from.len().min((segment + 1) * segment_len);
        // A thread that is alone needs no ranks, and has no neighbours with which to share a store.
        if threads == 1 && !is_chained {
            for at in segment * segment_len..end {
                let element = moves.from[at];
                let target = next[digit_of(element)];
                next[digit_of(element)] = target + 1;
                moves.to[target] = element;
                if has_values {
                    moves.values_to[target] = moves.values_from[at];
                }
            }
            continue;
        }
        let tiles = if is_chained {
            1
        } else {
            (end - segment * segment_len).div_ceil(tile_len)
        };
        for number in 0..tiles {
            let first = segment * segment_len + number * tile_len;
            let len = end.saturating_sub(first).min(tile_len);
            let slab_start = warp * (tile_len / warps);
            let slab_len = len.saturating_sub(slab_start).min(tile_len / warps);
            let of_slab = |batch: Range<usize>, at: usize| {
                of_batch(moves.from, first + slab_start, batch, at)
            };

            if warp < warps {
                for [digit] in acc.idx_map((Warp, Threads), digits) {
                    counters[[warp, digit]] = 0;
                }
                acc.sync_warp();
                let own = counters.row(warp).as_atomic();
                in_steps(slab_len, (lane, lanes), of_slab, |_, element| {
                    if let Some(element) = element {
                        own[digit_of(element)].within(Block).fetch_add(1, Relaxed);
                    }
                });
            }
            acc.sync_block_threads();

            // The counts become the places in `sorted` at which each warp's digits start.
            for [digit] in acc.idx_map((Block, Threads), digits) {
                totals[digit] = (0..warps).fold(0, |total, warp| total + counters[[warp, digit]]);
                if is_chained {
                    chain.publish_count(pass, (segment, digit), totals[digit] as usize);
                }
            }
            acc.sync_block_threads();
            for [group] in acc.idx_map((Block, Threads), IdxRange::new([DIGITS / GROUP])) {
                let mut before = 0;
                #[unroll]
                for digit in 0..GROUP {
                    let total = totals[group * GROUP + digit];
                    (totals[group * GROUP + digit], before) = (before, before + total);
                }
                group_totals[group] = before;
            }
            acc.sync_block_threads();
            for [digit] in acc.idx_map((Block, Threads), digits) {
                let start = (0..digit / GROUP)
                    .fold(totals[digit], |start, group| start + group_totals[group]);
                let mut place = start;
                #[unroll]
                for warp in 0..warps {
                    let count = counters[[warp, digit]];
                    (counters[[warp, digit]], place) = (place, place + count);
                }
                moved_by[digit] = next[digit].wrapping_sub(start as usize);
                next[digit] += (place - start) as usize;
            }
            acc.sync_block_threads();

            let mut own = counters.row(warp % warps);
            let with_value = |batch: Range<usize>, at: usize| {
                let value = if holds_values {
                    of_batch(
                        moves.values_from,
                        first + slab_start,
                        batch.start..batch.end,
                        at,
                    )
                } else {
                    V::zeroed()
                };
                (of_slab(batch, at), value)
            };
            in_steps(slab_len, (lane, lanes), with_value, |at, pair| {
                let digit = pair.map_or(DIGITS - 1, |(element, _)| digit_of(element));
                // Lanes past the end come after all others, so they change no element's place.
                let peers = acc.warp().matching(digit as u32, BITS);
                let (start, before) = (own[digit], (peers & LaneMask::first(lane)).count() as u32);
                acc.sync_warp();
                if before == 0 {
                    own[digit] = start + peers.count() as u32;
                }
                acc.sync_warp();
                if let Some((element, value)) = pair {
                    let place = (start + before) as usize % tile_len;
                    sorted[place] = element;
                    if holds_values {
                        values[place] = value;
                    } else if has_origins {
                        origins[place] = (slab_start + at) as u16;
                    }
                }
            });
            // As late as can be, so that the tiles before have had time.
            if is_chained {
                for [digit] in acc.idx_map((Block, Threads), digits) {
                    let start = chain.start(pass, (segment, digit), next[digit]);
                    moved_by[digit] = moved_by[digit].wrapping_add(start);
                }
            }
            acc.sync_block_threads();

            // A constant length, and targets that are plainly in range, leave straight code.
            let mut write_out = |place: usize| {
                let element = sorted[place];
                let target = moved_by[digit_of(element)].wrapping_add(place);
                let target = target.min(moves.to.len() - 1);
                moves.to[target] = element;
                if holds_values {
                    moves.values_to[target] = values[place];
                } else if has_origins {
                    moves.values_to[target] =
                        moves.values_from[first + usize::from(origins[place])];
                }
            };
            if len == tile_len {
                #[unroll]
                for [place] in frame.elements() {
                    if place < tile_len {
                        write_out(place);
                    }
                }
            } else {
                for [place] in acc.idx_map((Block, Threads), IdxRange::new([len])) {
                    write_out(place);
                }
            }
        }
    }
}
