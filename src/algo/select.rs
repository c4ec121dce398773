//! Compaction: count what each tile keeps, scan the counts, and write each tile at its place.

use super::{check_single, fetch, inclusive_sum_in_place, scratch};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, HostClosure, LaneMask, Result};

/// Each warp has a tile to itself, so no barrier is needed.
const TILE: usize = 2048;

/// Calls `visit` with each element of a tile that is kept, and how many were kept before it. Gives their number.
#[device]
fn sift<T: Element>(
    acc: &impl Acc<1>,
    from: View<T>,
    tile: usize,
    keep: &impl Fn(T) -> bool,
    mut visit: impl FnMut(usize, T),
) -> usize {
    let (part, mut kept) = (
        from.slice(tile * TILE..from.len().min((tile + 1) * TILE)),
        0,
    );
    let ([lane], lanes) = (acc.get_idx_within(Warp, Threads), acc.warp().mask().count());
    for first in (0..part.len()).step_by(lanes) {
        let at = first + lane;
        let is_kept = at < part.len() && keep(part[at]);
        let keepers = acc.ballot(is_kept);
        if is_kept {
            visit(kept + (keepers & LaneMask::first(lane)).count(), part[at]);
        }
        kept += keepers.count();
    }
    kept
}

#[kernel]
fn count_kept<T: Element>(
    acc: &impl Acc<1>,
    from: View<T>,
    keep: impl Fn(T) -> bool,
    mut counts: ViewMut<usize>,
) {
    for [tile] in acc.idx_map((Grid, Warps), IdxRange::new([counts.len()])) {
        let kept = sift(acc, from, tile, &keep, |_, _| {});
        if acc.get_idx_within(Warp, Threads) == [0] {
            counts[tile] = kept;
        }
    }
}

#[kernel]
fn write_kept<T: Element>(
    acc: &impl Acc<1>,
    from: View<T>,
    keep: impl Fn(T) -> bool,
    ends: View<usize>,
    mut to: ViewMut<T>,
) {
    let total = ends[ends.len() - 1];
    assert!(
        total <= to.len(),
        "`select` keeps {total} elements, and its output has room for {}",
        to.len()
    );
    for [tile] in acc.idx_map((Grid, Warps), IdxRange::new([ends.len()])) {
        let start = if tile > 0 { ends[tile - 1] } else { 0 };
        sift(acc, from, tile, &keep, |before, value| {
            to[start + before] = value
        });
    }
}

/// Copies the elements for which `keep` holds to the start of `to`, in their order, and gives their number.
///
/// The rest of `to` stays as it is. If it is too short, that is a fault.
pub fn select<'a, 'b, T: Element, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
    keep: impl HostClosure<(T,), bool>,
) -> Result<usize> {
    fetch(queue, |count| select_into(queue, from, to, keep, count))
}

/// [`select`], with the number in a buffer of one element.
pub fn select_into<'a, 'b, 'c, T: Element, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
    keep: impl HostClosure<(T,), bool>,
    count: impl Into<BufferMut<'c, usize>>,
) -> Result<()> {
    let (from, count) = (from.into(), count.into());
    check_single(&count)?;
    if from.is_empty() {
        return queue.fill(count, 0);
    }
    let (tiles, lanes) = (
        from.len().div_ceil(TILE),
        queue.device().properties().warp_size,
    );
    let spec = FrameSpec::tiled(tiles * lanes, 8 * lanes);
    let mut ends = scratch(queue, tiles)?;
    queue.enqueue(spec, count_kept::<T>(from, keep, &mut ends))?;
    inclusive_sum_in_place(queue, &mut ends)?;
    queue.enqueue(spec, write_kept::<T>(from, keep, &ends, to.into()))?;
    queue.copy(ends.view(tiles - 1..)?, count)
}
