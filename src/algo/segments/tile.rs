//! One tile of a segmented scan, in shared memory. A *head* is the first element of a segment.
//!
//! The tree is like that of [a plain scan's tile](super::super::scan): runs, groups of runs and the tile are each folded
//! from the left, here starting anew at each head. A result is `tiles + (groups + (runs + elements))`, without the
//! terms that lie before its head.
//!
//! The work does not depend on where the heads are, so one huge segment costs what many tiny ones do.

use super::super::marks::Marks;
use super::super::scan::after;
use super::super::select::Tiling;
use super::super::{fitting, up_to};
use crate::Frame;
use crate::prelude::*;

/// It is odd, so that threads in different runs use different banks. A tile must fit in 32 KiB beside a chain.
const fn run_len<T>() -> usize {
    match size_of::<T>() {
        0..=4 => 23,
        5..=128 => 11,
        _ => 7,
    }
}

const fn runs<T>() -> usize {
    fitting::<T>(2 << 10, 4, 256)
}

/// The runs in a group.
const fn group_len<T>() -> usize {
    fitting::<T>(2 << 10, 4, 16)
}

/// The elements in a tile.
pub const fn tile_len<T>() -> usize {
    runs::<T>() * run_len::<T>()
}

impl<T: Element> Tiling for Tile<T> {
    const LEN: usize = tile_len::<T>();
}

/// The total of some neighbours, from the last head among them if there is one.
#[derive(Clone, Copy, Element)]
pub struct Piece<T> {
    pub has_head: bool,
    pub total: T,
}

#[device]
impl<T: Element> Piece<T> {
    fn followed_by(self, next: Self, combine: &impl Fn(T, T) -> T) -> Self {
        let total = if next.has_head {
            next.total
        } else {
            combine(self.total, next.total)
        };
        Self {
            has_head: self.has_head | next.has_head,
            total,
        }
    }
}

#[derive(Views)]
pub struct Tile<T> {
    pub elements: ViewMut<T>,
    /// For each run, its group up to its end. A gap follows each group, for the banks.
    runs: ViewMut<Piece<T>>,
    /// For each group, the tile up to its end.
    groups: ViewMut<Piece<T>>,
}

#[device]
impl<T: Element> Tile<T> {
    pub fn new(acc: &impl Acc<1>) -> Self {
        let groups = const { runs::<T>() / group_len::<T>() };
        Self {
            elements: acc.shared_view(const { tile_len::<T>() }),
            runs: acc.shared_view(const { runs::<T>() } + groups - 1),
            groups: acc.shared_view(groups),
        }
    }

    /// Copies `map` of `len` elements. The frame is as long as the tile.
    pub fn load<V: Element>(
        &mut self,
        acc: &impl Acc<1>,
        frame: Frame<1>,
        from: View<V>,
        (first, len): (usize, usize),
        map: impl Fn(V) -> T,
    ) {
        let full = const { tile_len::<T>() };
        // A constant length takes the tests and the checks out of the loop.
        if len == full {
            let part = from.slice(first..first + full);
            #[unroll]
            for [at] in frame.elements() {
                self.elements[at] = map(part[at]);
            }
        } else {
            let part = from.slice(first..first + len);
            for [at] in acc.idx_map((Block, Threads), IdxRange::new([len])) {
                self.elements[at] = map(part[at]);
            }
        }
    }

    /// Scans each run in place, each segment from `start`, and adds up the runs. Gives the whole tile to the first
    /// thread only. There must be a barrier before and after it.
    pub fn add_up(
        &mut self,
        acc: &impl Acc<1>,
        heads: &Marks,
        len: usize,
        start: Option<T>,
        combine: &impl Fn(T, T) -> T,
    ) -> Option<Piece<T>> {
        let (run_len, group_len) = (const { run_len::<T>() }, const { group_len::<T>() });
        let runs = len.div_ceil(run_len).min(const { runs::<T>() });
        let groups = runs.div_ceil(group_len).min(self.groups.len());
        for [run] in acc.idx_map((Block, Threads), IdxRange::new([runs])) {
            let (first, bits) = (run * run_len, heads.bits(run * run_len, run_len));
            let mut step = |at: usize, before: Option<T>| {
                let element = self.elements[first + at];
                let total = match (start, before) {
                    (Some(start), Some(before)) => {
                        combine(if bits & (1 << at) != 0 { start } else { before }, element)
                    }
                    _ if bits & (1 << at) != 0 => after(start, element, combine),
                    _ => after(before, element, combine),
                };
                self.elements[first + at] = total;
                total
            };
            let mut total = step(0, None);
            up_to(1, run_len, len - first, |at| total = step(at, Some(total)));
            self.runs[run + run / group_len] = Piece {
                has_head: bits != 0,
                total,
            };
        }
        acc.sync_block_threads();
        for [group] in acc.idx_map((Block, Threads), IdxRange::new([groups])) {
            let (first, len) = (group * (group_len + 1), runs - group * group_len);
            self.groups[group] = scan_pieces(&mut self.runs, first, group_len, len, combine);
        }
        acc.sync_block_threads();
        let most = self.groups.len();
        (acc.get_idx_within(Block, Threads) == [0])
            .then(|| scan_pieces(&mut self.groups, 0, most, groups, combine))
    }

    /// Adds what comes before each run to its elements up to the first head, or only to the last of those. So all
    /// elements are results, or those that end a segment. There must be a barrier before and after it.
    pub fn carry<const TO_ALL: bool>(
        &mut self,
        acc: &impl Acc<1>,
        heads: &Marks,
        len: usize,
        before: Option<T>,
        combine: &impl Fn(T, T) -> T,
    ) {
        let (run_len, group_len) = (const { run_len::<T>() }, const { group_len::<T>() });
        let runs = len.div_ceil(run_len).min(const { runs::<T>() });
        for [run] in acc.idx_map((Block, Threads), IdxRange::new([runs])) {
            let (first, group) = (run * run_len, run / group_len);
            let in_group = (run % group_len > 0).then(|| self.runs[run - 1 + group]);
            let is_open = in_group.is_none_or(|piece| !piece.has_head);
            let in_tile = (is_open && group > 0).then(|| self.groups[group - 1]);
            let is_open = is_open && in_tile.is_none_or(|piece| !piece.has_head);
            let before = before.filter(|_| is_open);
            let mut complete = |at: usize| {
                let mut total = self.elements[first + at];
                total = after(in_group.map(|piece| piece.total), total, combine);
                total = after(in_tile.map(|piece| piece.total), total, combine);
                self.elements[first + at] = after(before, total, combine);
            };
            let open = (heads.bits(first, run_len).trailing_zeros() as usize)
                .min(run_len)
                .min(len - first);
            if TO_ALL {
                #[unroll]
                for at in 0..run_len {
                    if at < open {
                        complete(at);
                    }
                }
            } else if open > 0 {
                complete(open - 1);
            }
        }
    }
}

/// Scans `full` pieces from `first` in place, or fewer if `len` is less, and gives the last.
#[device]
fn scan_pieces<T: Element>(
    pieces: &mut ViewMut<Piece<T>>,
    first: usize,
    full: usize,
    len: usize,
    combine: &impl Fn(T, T) -> T,
) -> Piece<T> {
    let mut whole = pieces[first];
    up_to(1, full, len, |at| {
        whole = whole.followed_by(pieces[first + at], combine);
        pieces[first + at] = whole;
    });
    whole
}
