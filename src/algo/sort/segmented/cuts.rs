//! Cuts the segments into tiles, and checks their offsets.

use crate::algo::search::partition_point;
use crate::algo::segments::offsets::check_offsets;
use crate::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

/// Stands for the number of passes where the offsets are wrong. The later launches then do nothing.
pub const REFUSED: u32 = u32::MAX;

/// Tiles start at the multiples of `stride`. Where a segment starts up to `slack` before that, the tile starts
/// with it, so that short segments need no pass.
#[derive(Clone, Copy, Data)]
pub struct Tiling {
    pub stride: usize,
    slack: usize,
}

#[device]
impl Tiling {
    /// For tiles of at most `tile_len`. With slack, the longest get a stride of 4,096. A single segment needs none.
    pub fn new(tile_len: usize, is_single: bool) -> Self {
        let slack = if is_single { 0 } else { tile_len / 17 };
        Self {
            stride: tile_len - slack,
            slack,
        }
    }

    /// The tile in which a segment starts, if it is cut.
    pub fn first_tile(self, start: usize) -> usize {
        (start + self.slack) / self.stride
    }
}

/// The border between two tiles.
#[derive(Clone, Copy, Element)]
pub struct Cut {
    /// Where the later tile starts.
    pub at: usize,
    /// The index of the last offset that is not past that.
    pub segment: usize,
    /// The segment that is cut. Both ends are `at` if there is none.
    pub start: usize,
    pub end: usize,
    /// The passes that merge the parts of that segment.
    pub passes: u32,
    /// The split here, in the pass that is under way.
    pub split: usize,
}

/// Fills `cuts`, and raises `passes[0]` to the most that a segment needs.
#[kernel]
pub fn find_cuts<I: Int>(
    acc: &impl Acc<1>,
    offsets: View<I>,
    len: usize,
    tiling: Tiling,
    mut cuts: ViewMut<Cut>,
    passes: AtomicView<u32>,
) {
    let last = offsets.len() - 1;
    // A store, since a thread's share of a counter would be lost with its fault.
    check_offsets(acc, offsets, len, || passes[0].store(REFUSED, Relaxed));
    let offset = |index: usize| offsets[index.min(last)].cast::<usize>().min(len);
    for tile in acc.elements(cuts.len()) {
        let at = (tile * tiling.stride).max(offset(0)).min(offset(last));
        let segment = partition_point(1, last + 1, |index| offset(index) <= at) - 1;
        let (start, end) = (offset(segment), offset(segment + 1));
        let mut cut = Cut {
            at: start,
            segment,
            start,
            end: start,
            passes: 0,
            split: 0,
        };
        if start + tiling.slack < at && at < end {
            let later_tiles = (end - 1) / tiling.stride - tiling.first_tile(start);
            (cut.at, cut.end) = (at, end);
            cut.passes = usize::BITS - later_tiles.leading_zeros();
            if tile == tiling.first_tile(start) + 1 {
                passes[0].fetch_max(cut.passes, Relaxed);
            }
        }
        cuts[tile] = cut;
    }
}
