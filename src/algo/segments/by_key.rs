//! A reduction of the runs of equal keys.

use super::super::check_single;
use super::super::select::{Ends, Equatable, Sieve, differ, prepare_ends};
use super::tails::{TailBuffers, Tails};
use super::tile::{Tile, tile_len};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, HostClosure, Key, Result};

#[derive(Views)]
struct Runs<K, T> {
    keys: ViewMut<K>,
    totals: ViewMut<T>,
    count: ViewMut<usize>,
}

#[kernel(frame = [tile_len::<T>()])]
#[allow(clippy::too_many_arguments, reason = "closures cannot be fields")]
fn reduce_runs<K: Element, V: Element, T: Element>(
    acc: &impl Acc<1>,
    keys: View<K>,
    differ: impl Fn(K, K) -> bool,
    values: View<V>,
    map: impl Fn(V) -> T,
    combine: impl Fn(T, T) -> T,
    ends: ViewMut<usize>,
    mut tails: Tails<T>,
    mut to: Runs<K, T>,
) {
    let full = const { tile_len::<T>() };
    let (mut tile, mut sieve) = (Tile::<T>::new(acc), Sieve::new(acc, full));
    let mut ends = Ends {
        words: ends,
        is_chained: acc.has_key(Key::ForwardProgress),
    };
    for frame in acc.frames() {
        let number = ends.next_tile(acc, frame);
        let first = number * full;
        let len = full.min(keys.len() - first);
        tile.load(acc, frame, values, (first, len), &map);
        sieve.mark::<K, true>(acc, keys, first, &differ);
        ends.publish_count(acc, number, sieve.count);
        if let Some(whole) = tile.add_up(acc, &sieve.marks, len, None, &combine) {
            (tails.totals[number], tails.is_continued[number]) = (whole.total, !sieve.marks.has(0));
        }
        acc.sync_block_threads();
        tile.carry::<false>(acc, &sieve.marks, len, None, &combine);
        acc.sync_block_threads();

        let start = ends.start(acc, number, sieve.count);
        let (end, room) = (start + sieve.count, to.keys.len().min(to.totals.len()));
        if number + 1 == ends.tiles() && acc.get_idx_within(Block, Threads) == [0] {
            assert!(
                end <= room,
                "there are {end} runs of equal keys, and the outputs have room for {room}"
            );
            to.count[0] = end;
        }
        // Only the last tile knows the number for the message.
        if end <= room {
            let mut own_keys = to.keys.slice(start..end);
            // Each head ends the run before it. The very first has none.
            let mut totals = to.totals.slice(start.saturating_sub(1)..end - 1);
            let skipped = u32::from(start == 0);
            sieve.for_each(acc, keys.slice(first..first + len), |rank, at, key| {
                own_keys[rank] = key;
                if at > 0 {
                    totals[rank - skipped] = tile.elements[at - 1];
                }
            });
        }
    }
}

/// Combines `map` of the values, which are as many as the keys.
pub fn reduce<K: Equatable, V: Element, T: Element, A>(
    queue: &Queue<A>,
    (keys, values): (BufferRef<'_, K>, BufferRef<'_, V>),
    (to_keys, mut totals): (BufferMut<'_, K>, BufferMut<'_, T>),
    map: impl HostClosure<(V,), T>,
    combine: impl HostClosure<(T, T), T>,
    count: BufferMut<'_, usize>,
) -> Result<()> {
    check_single(&count)?;
    if keys.is_empty() {
        return queue.fill(count, 0);
    }
    let is_chained = queue.device().properties().has_forward_progress;
    let mut ends = prepare_ends::<K, Tile<T>, true, A>(queue, keys, differ(), is_chained)?;
    let tiles = keys.len().div_ceil(tile_len::<T>());
    let mut tails = TailBuffers::new(queue, tiles)?;
    let to = RunsArgs {
        keys: to_keys,
        totals: &mut totals,
        count,
    };
    queue.enqueue(
        FrameSpec::over(keys.len()).with_cpu_lanes(1),
        reduce_runs::<K, V, T>(
            keys,
            differ(),
            values,
            map,
            combine,
            &mut ends,
            tails.arg(),
            to,
        ),
    )?;
    tails.join(queue, ends.view(..tiles)?, combine, totals)
}
