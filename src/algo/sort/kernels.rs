//! One pass of a radix sort, over eight bits.
//!
//! The input is cut into segments, one for each frame. A first kernel counts each segment's digits, and a
//! scan of that table tells where they go. The second sorts each tile of its segment in shared memory, and
//! writes it out in runs. No block waits for another, so it is the same on every device.

use super::super::fitting;
use crate::LaneMask;
use crate::prelude::*;
use alpaka_core::lang::shared_memory_limit;
use std::sync::atomic::Ordering::Relaxed;

pub const BITS: u32 = 8;
pub const DIGITS: usize = 1 << BITS;

/// The loads that a thread has under way at once.
const BATCH: usize = 16;

/// The digits whose counts one thread adds up.
const GROUP: usize = 16;

/// The most warps that sort a tile. Each has a counter for every digit in shared memory.
const MOST_WARPS: usize = 16;

pub const fn tile_len<T>() -> usize {
    fitting::<T>(16 << 10, 32, 4096)
}

/// The most shared memory that `scatter` takes for whole tiles, with room for a driver's padding.
const fn shared_bytes<T>() -> usize {
    let for_a_digit = (MOST_WARPS + 1) * size_of::<u32>() + 2 * size_of::<usize>();
    tile_len::<T>() * (size_of::<T>() + size_of::<u16>()) + DIGITS * for_a_digit + 1024
}

/// What both kernels of a pass know.
#[derive(Clone, Copy, Data)]
pub struct Pass {
    pub shift: u32,
    pub segment_len: usize,
}

/// Shares `part` among `lanes` threads, of which this is `lane`, in steps that they take together.
/// `visit` gets each place, with no element if that is past the end.
#[device]
fn in_steps<T: Element>(
    part: View<T>,
    (lane, lanes): (usize, usize),
    mut visit: impl FnMut(usize, Option<T>),
) {
    let whole = part.len() - part.len() % (BATCH * lanes);
    for done in (0..whole).step_by(BATCH * lanes) {
        let batch = part.slice(done..done + BATCH * lanes);
        let elements: [T; BATCH] = std::array::from_fn(|step| batch[step * lanes + lane]);
        #[unroll]
        for step in 0..BATCH {
            visit(done + step * lanes + lane, Some(elements[step]));
        }
    }
    for done in (whole..part.len()).step_by(lanes) {
        let at = done + lane;
        visit(at, (at < part.len()).then(|| part[at]));
    }
}

/// Sets `counts[digit * segments + segment]`.
#[kernel(frame = [tile_len::<T>()])]
pub fn count_digits<T: Element, K: Scalar>(
    acc: &impl Acc<1>,
    from: View<T>,
    key: impl Fn(T) -> K,
    pass: Pass,
    mut counts: ViewMut<usize>,
) {
    let ([thread], [threads]) = (
        acc.get_idx_within(Block, Threads),
        acc.get_extents_of(Block, Threads),
    );
    let ([segments], digits) = (acc.get_extents_of(Grid, Frames), IdxRange::new([DIGITS]));
    let mut own = acc.shared::<[u32; DIGITS]>();
    for frame in acc.frames() {
        let [segment] = frame.index();
        for [digit] in acc.idx_map((Block, Threads), digits) {
            own[digit] = 0;
        }
        acc.sync_block_threads();
        let part = from
            .slice(segment * pass.segment_len..from.len().min((segment + 1) * pass.segment_len));
        in_steps(part, (thread, threads), |_, element| {
            if let Some(element) = element {
                own.as_atomic()[key(element).__digit(pass.shift)]
                    .within(Block)
                    .fetch_add(1, Relaxed);
            }
        });
        acc.sync_block_threads();
        for [digit] in acc.idx_map((Block, Threads), digits) {
            counts[digit * segments + segment] = own[digit] as usize;
        }
    }
}

/// The buffers of a pass. Without values, `V` has no size.
#[derive(Views)]
pub struct Moves<T, V> {
    pub from: View<T>,
    pub to: ViewMut<T>,
    pub values_from: View<V>,
    pub values_to: ViewMut<V>,
}

/// Moves each element to its place, given `starts`, the exclusive sum of the counts.
///
/// Each warp takes a slab of the tile, and has a counter of its own for each digit: that keeps the sort stable.
#[kernel(frame = [tile_len::<T>()])]
pub fn scatter<T: Element, K: Scalar, V: Element>(
    acc: &impl Acc<1>,
    mut moves: Moves<T, V>,
    key: impl Fn(T) -> K,
    pass: Pass,
    starts: View<usize>,
) {
    // Half the tile and half the warps fit in 32 KiB.
    let halvings = usize::from(const { shared_bytes::<T>() } > shared_memory_limit());
    let tile_len = const { tile_len::<T>() } >> halvings;
    let has_values = std::mem::size_of::<V>() > 0;
    let [threads] = acc.get_extents_of(Block, Threads);
    let ([warp], [warps]) = (
        acc.get_idx_within(Block, Warps),
        acc.get_extents_of(Block, Warps),
    );
    let ([lane], lanes) = (acc.get_idx_within(Warp, Threads), threads / warps);
    let warps = warps.min(MOST_WARPS >> halvings);
    let ([segments], digits) = (acc.get_extents_of(Grid, Frames), IdxRange::new([DIGITS]));
    let digit_of = |element: T| key(element).__digit(pass.shift) as usize;

    let mut counters = acc.shared_view::<u32, 2>([warps, DIGITS]);
    let mut sorted = acc.shared_view::<T, 1>(tile_len);
    let mut origins = acc.shared_view::<u16, 1>(if has_values { tile_len } else { 1 });
    // Where each digit's next element goes, and what takes a place in `sorted` to one in the output.
    let (mut next, mut moved_by) = (
        acc.shared::<[usize; DIGITS]>(),
        acc.shared::<[usize; DIGITS]>(),
    );
    let (mut totals, mut group_totals) = (
        acc.shared::<[u32; DIGITS]>(),
        acc.shared::<[u32; DIGITS / GROUP]>(),
    );
    for frame in acc.frames() {
        let [segment] = frame.index();
        for [digit] in acc.idx_map((Block, Threads), digits) {
            next[digit] = starts[digit * segments + segment];
        }
        let end = moves.from.len().min((segment + 1) * pass.segment_len);
        // A thread that is alone needs no ranks, and has no neighbours with which to share a store.
        if threads == 1 {
            for at in segment * pass.segment_len..end {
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
        for first in (segment * pass.segment_len..end).step_by(tile_len) {
            let tile = moves.from.slice(first..end.min(first + tile_len));
            let [slab_start, slab_end] =
                [warp, warp + 1].map(|warp| tile.len().min(warp * (tile_len / warps)));
            let slab = tile.slice(slab_start..slab_end);

            if warp < warps {
                for [digit] in acc.idx_map((Warp, Threads), digits) {
                    counters[[warp, digit]] = 0;
                }
                acc.sync_warp();
                let own = counters.row(warp).as_atomic();
                in_steps(slab, (lane, lanes), |_, element| {
                    if let Some(element) = element {
                        own[digit_of(element)].within(Block).fetch_add(1, Relaxed);
                    }
                });
            }
            acc.sync_block_threads();

            // The counts become the places in `sorted` at which each warp's digits start.
            for [digit] in acc.idx_map((Block, Threads), digits) {
                totals[digit] = (0..warps).fold(0, |total, warp| total + counters[[warp, digit]]);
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
            in_steps(slab, (lane, lanes), |at, element| {
                let digit = element.map_or(DIGITS - 1, &digit_of);
                // Lanes past the end come after all others, so they change no element's place.
                let peers = acc.warp().matching(digit as u32, BITS);
                let (start, before) = (own[digit], (peers & LaneMask::first(lane)).count() as u32);
                acc.sync_warp();
                if before == 0 {
                    own[digit] = start + peers.count() as u32;
                }
                acc.sync_warp();
                if let Some(element) = element {
                    let place = (start + before) as usize % tile_len;
                    sorted[place] = element;
                    if has_values {
                        origins[place] = (slab_start + at) as u16;
                    }
                }
            });
            acc.sync_block_threads();

            // A constant length, and targets that are plainly in range, leave straight code.
            let mut write_out = |len: usize| {
                #[unroll]
                for [place] in frame.elements() {
                    if place < len {
                        let element = sorted[place];
                        let target = moved_by[digit_of(element)].wrapping_add(place);
                        let target = target.min(moves.to.len() - 1);
                        moves.to[target] = element;
                        if has_values {
                            moves.values_to[target] =
                                moves.values_from[first + usize::from(origins[place])];
                        }
                    }
                }
            };
            if tile.len() == tile_len {
                write_out(tile_len)
            } else {
                write_out(tile.len())
            }
        }
    }
}
