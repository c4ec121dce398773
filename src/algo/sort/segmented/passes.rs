//! Merges the sorted parts of the segments that are cut. Each pass doubles their length.
//!
//! The host does not know the segments, so it launches the passes that the longest could need. A segment takes part
//! only in the last ones: then all segments go the same way between the two buffers, and end in the user's.

use super::cuts::{Cut, REFUSED, Tiling};
use crate::algo::merge::pairs::{PairsMut, PairsRef};
use crate::algo::merge::path::{Piece, split};
use crate::algo::merge::tile::{merge_piece, resident_threads, runs};
use crate::prelude::*;

#[derive(Clone, Copy, Views)]
pub struct Pass {
    /// The passes after this one.
    pub later: u32,
    /// One number: the most passes that a segment needs.
    pub needed: View<u32>,
}

#[device]
impl Pass {
    fn has_work(self) -> bool {
        self.later < self.needed[0] && self.needed[0] != REFUSED
    }

    /// The start, the middle and the end of the two parts of `cut`'s segment whose merge reaches into `tile`.
    fn parts(self, tiling: Tiling, cut: Cut, tile: usize) -> [usize; 3] {
        let first_tile = tiling.first_tile(cut.start);
        let half = 1usize << (cut.passes - 1 - self.later);
        let own = first_tile + ((tile - first_tile) & !(2 * half - 1));
        let [start, middle, end] =
            [own, own + half, own + 2 * half].map(|tile| cut.end.min(tile * tiling.stride));
        [
            if own == first_tile { cut.start } else { start },
            middle,
            end,
        ]
    }
}

#[kernel]
pub fn split_cuts<K: Element>(
    acc: &impl Acc<1>,
    keys: View<K>,
    is_less: impl Fn(K, K) -> bool,
    pass: Pass,
    tiling: Tiling,
    mut cuts: ViewMut<Cut>,
) {
    if !pass.has_work() {
        return;
    }
    for tile in acc.elements(cuts.len()) {
        let cut = cuts[tile];
        if pass.later < cut.passes {
            let [start, middle, end] = pass.parts(tiling, cut, tile);
            let lens = (middle - start, end - middle);
            cuts[tile].split = split(lens, cut.at - start, |in_b, in_a| {
                is_less(keys[middle + in_b], keys[start + in_a])
            });
        }
    }
}

#[kernel(frame = [runs::<K, V>()], resident_threads = resident_threads::<K, V>())]
pub fn merge_parts<K: Element, V: Element, const RUN: usize, const SINGLE: bool>(
    acc: &impl Acc<1>,
    from: PairsRef<K, V>,
    mut to: PairsMut<K, V>,
    is_less: impl Fn(K, K) -> bool,
    pass: Pass,
    cuts: View<Cut>,
) {
    if !pass.has_work() {
        return;
    }
    let tiling = Tiling::new(const { runs::<K, V>() } * RUN, SINGLE);
    for [tile] in acc.idx_map((Grid, Blocks), IdxRange::new([cuts.len() - 1])) {
        let (before, after) = (cuts[tile], cuts[tile + 1]);
        // A tile has parts of up to two such segments. A `for` would be unrolled.
        let mut side = usize::from(before.passes <= pass.later);
        let sides = 1 + usize::from(pass.later < after.passes && before.at <= after.start);
        while side < sides {
            let cut = if side == 0 { before } else { after };
            let [start, middle, end] = pass.parts(tiling, cut, tile);
            let outputs = (start.max(before.at) - start, end.min(after.at) - start);
            let first = if start < before.at { before.split } else { 0 };
            let last = if after.at < end {
                after.split
            } else {
                middle - start
            };
            let mut piece = Piece::between(outputs, (first, last));
            (piece.a, piece.b, piece.to) = (start + piece.a, middle + piece.b, start + piece.to);
            merge_piece::<K, V, RUN>(acc, piece, (&from, &from), &mut to, &is_less);
            side += 1;
        }
    }
}
