//! A running sum of integers in the lanes of a CPU.
//!
//! Such a sum has the same bits in any order, so it need not keep to the tree of a [tile](super::tile), whose runs
//! a gang would have to gather. Lanes cannot wait for other blocks, so a launch before this one adds up the tiles.

use super::super::scratch;
use super::link::link_tiles;
use super::plus;
use crate::prelude::*;
use crate::{ApiKind, BufferMut, BufferRef, Result};

const TILE: usize = 1 << 14;

#[kernel(frame = [TILE])]
fn add_up<T: Scalar>(acc: &impl Acc<1>, from: View<T>, mut totals: ViewMut<T>) {
    for frame in acc.frames() {
        let ([first], mut own) = (frame.origin(), T::ZERO);
        for [at] in frame.elements() {
            if first + at < from.len() {
                own = own.__plus(from[first + at]);
            }
        }
        let total = acc.block_reduce(own, |a, b| a.__plus(b));
        if acc.get_idx_within(Block, Threads) == [0] {
            totals[frame.index()] = total;
        }
    }
}

/// The `value` of the lane so far below this one, or zero.
#[device]
fn below<T: Scalar>(acc: &impl Acc<1>, value: T, distance: usize) -> T {
    let ([lane], other) = (
        acc.get_idx_within(Warp, Threads),
        acc.shuffle_up(value, distance),
    );
    if lane >= distance { other } else { T::ZERO }
}

/// A block must be one warp, as it is on the CPU.
#[kernel(frame = [TILE])]
fn sum_on<T: Scalar, const IN_PLACE: bool, const EXCLUSIVE: bool>(
    acc: &impl Acc<1>,
    from: View<T>,
    mut to: ViewMut<T>,
    prefixes: View<T>,
) {
    let ([lane], [lanes]) = (
        acc.get_idx_within(Block, Threads),
        acc.get_extents_of(Block, Threads),
    );
    for frame in acc.frames() {
        let ([tile], [first]) = (frame.index(), frame.origin());
        let mut before = if tile > 0 {
            prefixes[tile - 1]
        } else {
            T::ZERO
        };
        for start in (first..to.len().min(first + TILE)).step_by(lanes) {
            let (at, mut element) = (start + lane, T::ZERO);
            if at < to.len() {
                element = if IN_PLACE { to[at] } else { from[at] };
            }
            let mut inclusive = element;
            #[unroll]
            for level in 0..lanes.ilog2() {
                inclusive = inclusive.__plus(below(acc, inclusive, 1 << level));
            }
            let own = if EXCLUSIVE {
                below(acc, inclusive, 1)
            } else {
                inclusive
            };
            if at < to.len() {
                to[at] = before.__plus(own);
            }
            before = before.__plus(acc.shuffle(inclusive, lanes - 1));
        }
    }
}

/// Wider integers would take two shuffles, and NEON shuffles lane by lane.
pub const fn takes<T>() -> bool {
    cfg!(target_arch = "x86_64") && size_of::<T>() <= 4
}

/// The portable executor has no lanes, and one tile is done sooner in one launch.
pub fn pays<A>(queue: &Queue<A>, len: usize) -> bool {
    let device = queue.device().properties();
    device.api == ApiKind::Cpu && device.warp_size > 1 && len > TILE
}

/// In place, `from` is not looked at.
pub fn sum<T: Scalar, const IN_PLACE: bool, const EXCLUSIVE: bool, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T>,
    to: BufferMut<'_, T>,
) -> Result<()> {
    let spec = FrameSpec::over(to.len());
    let mut prefixes = scratch(queue, to.len().div_ceil(TILE))?;
    let input = if IN_PLACE { (&to).into() } else { from };
    queue.enqueue(spec, add_up::<T>(input, &mut prefixes))?;
    link_tiles(queue, &mut prefixes, None, plus())?;
    queue.enqueue(spec, sum_on::<T, IN_PLACE, EXCLUSIVE>(from, to, &prefixes))
}
