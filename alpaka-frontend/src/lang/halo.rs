//! The faces, edges and corners around a box.

use alpaka_macros::{Data, device};
use std::ops::Range;

/// The rim of a box: what lies within `width` of a side. It falls into `3^D - 1` parts.
///
/// ```
/// # use alpaka_frontend::lang::Halo;
/// let halo = Halo::new([4, 6], [1, 2]);
/// let corners = (0..halo.part_count()).map(|n| halo.part(n)).filter(|part| part.dimensions() == 0);
/// assert_eq!(corners.last().unwrap().range(), [3, 4]..[4, 6]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Data)]
pub struct Halo<const D: usize> {
    extents: [usize; D],
    width: [usize; D],
}

/// A face, an edge or a corner of a [`Halo`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Data)]
pub struct HaloPart<const D: usize> {
    halo: Halo<D>,
    side: [isize; D],
}

#[device]
impl<const D: usize> Halo<D> {
    /// The rim of a box of `extents`, which include it. Where two sides would overlap, the lower wins.
    pub fn new(extents: [usize; D], width: [usize; D]) -> Self {
        Self { extents, width }
    }

    /// The number of its parts.
    #[track_caller]
    pub fn part_count(self) -> usize {
        3usize.pow(D as u32) - 1
    }

    /// The part with this number, in the order of the indices.
    #[track_caller]
    pub fn part(self, number: usize) -> HaloPart<D> {
        assert!(number < self.part_count(), "a halo has no part {number}");
        // Counted in base three, the interior is right in the middle.
        let digits = number + usize::from(number >= self.part_count() / 2);
        HaloPart {
            halo: self,
            side: std::array::from_fn(|d| {
                (digits / 3usize.pow((D - 1 - d) as u32) % 3) as isize - 1
            }),
        }
    }

    /// What the rim surrounds.
    pub fn interior(self) -> Range<[usize; D]> {
        HaloPart {
            halo: self,
            side: [0; D],
        }
        .range()
    }

    /// Where the lower side, the middle or the upper side starts along `d`, and for 2, where the last ends.
    fn border(self, d: usize, side: isize) -> usize {
        let lower = self.width[d].min(self.extents[d]);
        match side {
            ..0 => 0,
            0 => lower,
            1 => self.extents[d].saturating_sub(self.width[d]).max(lower),
            _ => self.extents[d],
        }
    }
}

#[device]
impl<const D: usize> HaloPart<D> {
    /// Where it lies in each dimension: -1 at the lower side, 1 at the upper, and 0 between them.
    pub fn side(self) -> [isize; D] {
        self.side
    }

    /// The dimensions that it runs along: 0 for a corner, 1 for an edge, 2 for a face.
    pub fn dimensions(self) -> usize {
        self.side.iter().map(|&side| usize::from(side == 0)).sum()
    }

    /// Its indices, for [`Acc::elements`](super::Acc::elements) or [`indices`](super::indices).
    pub fn range(self) -> Range<[usize; D]> {
        std::array::from_fn(|d| self.halo.border(d, self.side[d]))..std::array::from_fn(|d| {
            self.halo.border(d, self.side[d] + 1)
        })
    }
}
