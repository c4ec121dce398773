//! Sorts what each tile holds of each segment.
//!
//! A thread sorts its run in registers, and then each round merges neighbours of twice the length. Only the
//! segment that lies across the middle of two neighbours changes in that. Once the segments that are still cut lie
//! far enough from each other, one last round merges them all.

use super::cuts::{Cut, REFUSED};
use crate::Frame;
use crate::algo::merge::pairs::{PairsMut, has_values};
use crate::algo::merge::path::Piece;
use crate::algo::merge::tile::{Halves, or_zero, resident_threads, runs, works_alone};
use crate::algo::search::partition_point;
use crate::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

/// The segments of one tile. Indices count from the tile's start.
#[derive(Clone, Copy, Views)]
struct Tile<I> {
    before: Cut,
    after: Cut,
    offsets: View<I>,
}

#[device]
impl<I: Int> Tile<I> {
    fn len(self) -> usize {
        self.after.at - self.before.at
    }

    /// Where a segment starts, or the nearer end of the tile.
    fn offset(self, segment: usize) -> usize {
        let offset: usize = self.offsets[segment.min(self.offsets.len() - 1)].cast();
        offset.max(self.before.at).min(self.after.at) - self.before.at
    }

    /// The indices that go to the user's buffer. An odd number of passes must start from the spare one.
    fn staying(self) -> (usize, usize) {
        let Self { before, after, .. } = self;
        let start = if before.passes % 2 == 1 {
            before.end
        } else {
            0
        };
        let end = if after.passes % 2 == 1 {
            after.start
        } else {
            after.at
        };
        (
            start.saturating_sub(before.at),
            end.saturating_sub(before.at),
        )
    }
}

#[kernel(frame = [runs::<K, V>()], resident_threads = resident_threads::<K, V>())]
pub fn sort_tiles<K: Element, V: Element, const RUN: usize, I: Int>(
    acc: &impl Acc<1>,
    mut data: PairsMut<K, V>,
    mut spare: PairsMut<K, V>,
    is_less: impl Fn(K, K) -> bool,
    offsets: View<I>,
    cuts: View<Cut>,
    passes: View<u32>,
) {
    for frame in acc.frames() {
        let [number] = frame.index();
        if passes[0] == REFUSED || cuts[number].at == cuts[number + 1].at {
            continue;
        }
        let tile = Tile {
            before: cuts[number],
            after: cuts[number + 1],
            offsets,
        };
        if !works_alone(acc) {
            sort_together::<K, V, RUN, I>(acc, frame, tile, (&mut data, &mut spare), &is_less);
        } else if acc.get_idx_within(Block, Threads) == [0] {
            sort_alone(tile, (&mut data, &mut spare), &is_less);
        }
    }
}

/// Merges from the bottom up, to and fro between the two buffers.
#[device]
fn sort_alone<K: Element, V: Element, I: Int>(
    tile: Tile<I>,
    (data, spare): (&mut PairsMut<K, V>, &mut PairsMut<K, V>),
    is_less: &impl Fn(K, K) -> bool,
) {
    let staying = tile.staying();
    for segment in tile.before.segment..tile.after.segment + 1 {
        let (start, end) = (tile.offset(segment), tile.offset(segment + 1));
        let ends_in_spare = start < staying.0 || staying.1 <= start;
        let (start, end) = (tile.before.at + start, tile.before.at + end);
        let (mut half, mut is_in_spare) = (1, false);
        // A round too many is a copy.
        while half < end - start || is_in_spare != ends_in_spare {
            let mut first = start;
            while first < end {
                let (middle, next) = (end.min(first + half), end.min(first + 2 * half));
                let piece = Piece {
                    a: first,
                    b: middle,
                    to: first,
                    a_len: middle - first,
                    len: next - first,
                };
                if is_in_spare {
                    piece.merge_alone((&*spare, &*spare), data, is_less);
                } else {
                    piece.merge_alone((&*data, &*data), spare, is_less);
                }
                first = next;
            }
            (half, is_in_spare) = (2 * half, !is_in_spare);
        }
    }
}

/// A thread's keys, with the index in the tile that each had at first.
#[derive(Clone, Copy, Element)]
struct Run<K, const RUN: usize> {
    keys: [K; RUN],
    origins: [u32; RUN],
}

#[device]
impl<K: Element, const RUN: usize> Run<K, RUN> {
    /// An odd-even transposition sort, which is stable. Nothing crosses a step whose bit is set in `heads`.
    fn sort(&mut self, heads: u32, is_less: &impl Fn(K, K) -> bool) {
        // A `for` would be unrolled, and slow to compile.
        let mut rounds = 0;
        while rounds < RUN {
            #[unroll]
            for parity in 1..3usize {
                #[unroll]
                for pair in 0..RUN / 2 {
                    let step = 2 * pair + parity;
                    let (left, right) = (self.keys[step - 1], self.keys[step]);
                    if heads & (1 << step) == 0 && is_less(right, left) {
                        (self.keys[step - 1], self.keys[step]) = (right, left);
                        (self.origins[step - 1], self.origins[step]) =
                            (self.origins[step], self.origins[step - 1]);
                    }
                }
            }
            rounds += 2;
        }
    }

    fn store<V: Element>(&self, first: usize, keys: &mut ViewMut<K>, origins: &mut ViewMut<u16>) {
        #[unroll]
        for step in 0..RUN {
            keys[first + step] = self.keys[step];
            if has_values::<V>() {
                origins[first + step] = self.origins[step] as u16;
            }
        }
    }
}

/// From the round with so many runs in a half, the segment `start..end` at the start of `run` is no obstacle to a
/// last round. It is either merged there, or reaches at most half way to the next border of two halves.
#[device]
fn half_to_finish<const RUN: usize>(run: u32, [start, end]: [u16; 2]) -> u32 {
    let (start, border, end) = (u32::from(start), run * RUN as u32, u32::from(end));
    if start < border && border < end {
        let reach = (border - start).max(end - border).div_ceil(RUN as u32);
        2 * reach.next_power_of_two().min(1 << run.trailing_zeros())
    } else {
        0
    }
}

#[device]
fn sort_together<K: Element, V: Element, const RUN: usize, I: Int>(
    acc: &impl Acc<1>,
    frame: Frame<1>,
    tile: Tile<I>,
    (data, spare): (&mut PairsMut<K, V>, &mut PairsMut<K, V>),
    is_less: &impl Fn(K, K) -> bool,
) {
    let runs = const { runs::<K, V>() };
    let full = runs * RUN;
    // The bound changes nothing, but it proves that indices fit 32 bits.
    let (start, len) = (tile.before.at, tile.len().min(full));
    let mut keys = acc.shared_view::<K, 1>(full);
    let mut origins = acc.shared_view::<u16, 1>(if has_values::<V>() { full } else { 1 });
    // For each run, a bit for each step that starts a segment, and the ends of the segment of its first key.
    let mut heads = acc.shared_view::<u32, 1>(runs);
    let mut bounds = acc.shared_view::<[u16; 2], 1>(runs);
    let mut own = acc.per_element(Run::<K, RUN>::zeroed());

    let from = data.keys.slice(start..start + len);
    for [run] in frame.elements() {
        let loaded: [K; RUN] = std::array::from_fn(|step| or_zero(&from, len, step * runs + run));
        let first = run * RUN;
        let (low, high) = (tile.before.segment + 1, tile.after.segment + 1);
        let next = partition_point(low, high, |segment| tile.offset(segment) <= first);
        bounds[run] = [tile.offset(next - 1) as u16, tile.offset(next) as u16];
        // Each place past the end is a segment of its own.
        heads[run] = u32::MAX << len.saturating_sub(first).min(RUN);
        #[unroll]
        for step in 0..RUN {
            keys[step * runs + run] = loaded[step];
        }
    }
    acc.sync_block_threads();
    let starting = IdxRange::new([tile.after.segment - tile.before.segment]);
    for [index] in acc.idx_map((Block, Threads), starting) {
        let head = tile.offset(tile.before.segment + 1 + index);
        if head < len {
            let head = head.min(full - 1) as u32;
            heads.as_atomic()[head / RUN as u32]
                .within(Block)
                .fetch_or(1 << (head % RUN as u32), Relaxed);
        }
    }
    acc.sync_block_threads();

    let mut last_half = 2;
    for [run] in frame.elements() {
        last_half = last_half.max(half_to_finish::<RUN>(run as u32, bounds[run]));
        let mut sorted = Run::<K, RUN> {
            keys: std::array::from_fn(|step| keys[run * RUN + step]),
            origins: std::array::from_fn(|step| (run * RUN + step) as u32),
        };
        sorted.sort(heads[run], is_less);
        sorted.store::<V>(run * RUN, &mut keys, &mut origins);
    }
    let last_half = acc.block_reduce(last_half, |a, b| a.max(b));
    acc.sync_block_threads();

    let mut half = 1u32;
    while half < runs as u32 && half <= last_half {
        // What changes in the two neighbours that hold a run, if that reaches into the run.
        let changing = |run: usize| {
            let (middle_run, reach) = if half == last_half {
                ((run as u32 + half / 2) & !(half - 1), half / 2)
            } else {
                (run as u32 & !(2 * half - 1) | half, half)
            };
            // The tile's end becomes its start, which cuts no segment either.
            let middle_run = middle_run % runs as u32;
            let (first, reach) = ((run * RUN) as u32, reach * RUN as u32);
            let (middle, [start, end]) = (middle_run * RUN as u32, bounds[middle_run]);
            let start = u32::from(start).max(middle.saturating_sub(reach));
            let end = u32::from(end).min(middle + reach);
            let changes =
                start < middle && middle < end && start < first + RUN as u32 && first < end;
            (changes, Halves { start, middle, end })
        };
        for [run] in frame.elements() {
            let (changes, halves) = changing(run);
            let mut merged = Run::<K, RUN>::zeroed();
            if changes {
                halves.merge_run::<K, RUN>(&keys, (run * RUN) as u32, is_less, |step, key, at| {
                    merged.keys[step] = key;
                    if has_values::<V>() {
                        merged.origins[step] = origins[at.min(full as u32 - 1)].into();
                    }
                });
            }
            own[[run]] = merged;
        }
        acc.sync_block_threads();
        for [run] in frame.elements() {
            if changing(run).0 {
                let merged = own[[run]];
                merged.store::<V>(run * RUN, &mut keys, &mut origins);
            }
        }
        acc.sync_block_threads();
        half *= 2;
    }

    // The values may be sorted in place, so all are loaded before any is stored.
    let mut values = acc.per_element([V::zeroed(); RUN]);
    if has_values::<V>() {
        let from = data.values.slice(start..start + len);
        for [run] in frame.elements() {
            values[[run]] =
                std::array::from_fn(|step| or_zero(&from, len, origins[step * runs + run].into()));
        }
        acc.sync_block_threads();
    }
    let staying = tile.staying();
    let staying = (staying.0.min(len), staying.1.min(len));
    let write_out = |to: &mut PairsMut<K, V>, is_data: bool| {
        let mut to = to.part(start, len);
        for [run] in frame.elements() {
            let values = values[[run]];
            #[unroll]
            for step in 0..RUN {
                let at = step * runs + run;
                let (key, stays) = (keys[at], staying.0 <= at && at < staying.1);
                if at < len && stays == is_data {
                    to.set(at, key, values[step]);
                }
            }
        }
    };
    if staying.0 < staying.1 {
        write_out(data, true);
    }
    if 0 < staying.0 || staying.1 < len {
        write_out(spare, false);
    }
    acc.sync_block_threads();
}
