//! One tile of a segmented scan, in shared memory. A *head* is the first element of a segment.
//!
//! The tree is like that of [a plain scan's tile](super::super::scan): runs, groups of runs and the tile are each folded
//! from the left, here starting anew at each head. A result is `tiles + (groups + (runs + elements))`, without the
//! terms that lie before its head.
//!
//! The work does not depend on where the heads are, so one huge segment costs what many tiny ones do.

use super::super::fitting;
use super::super::marks::Marks;
use super::super::scan::after;
use super::super::select::Tiling;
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

/// The threads that should be resident. Most of a block's warps wait at barriers while a few fold the groups, and other blocks fill that time.
pub const fn resident_threads<T>() -> u32 {
    if size_of::<T>() <= 4 { 2048 } else { 512 }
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
        let (most_runs, runs) = (const { runs::<T>() }, len.div_ceil(run_len));
        for [run] in acc.idx_map((Block, Threads), IdxRange::new([most_runs])) {
            let (first, bits) = (run * run_len, heads.bits(run * run_len, run_len));
            let mut step = |at: usize, before: Option<T>| {
                let (element, is_head) = (self.elements[first + at], bits & (1 << at) != 0);
                let total = if let (Some(start), Some(before)) = (start, before) {
                    combine(if is_head { start } else { before }, element)
                } else if is_head {
                    after(start, element, combine)
                } else {
                    after(before, element, combine)
                };
                self.elements[first + at] = total;
                total
            };
            let mut total = T::zeroed();
            if first + run_len <= len {
                total = step(0, None);
                #[unroll]
                for at in 1..run_len {
                    total = step(at, Some(total));
                }
            } else {
                let mut at = 0;
                while first + at < len && at < run_len {
                    total = step(at, (at > 0).then_some(total));
                    at += 1;
                }
            }
            // A head keeps a run past the end from being combined, so a batch of pieces needs no test.
            let has_head = bits != 0 || run >= runs;
            self.runs[run + run / group_len] = Piece { has_head, total };
        }
        acc.sync_block_threads();
        let groups = self.groups.len();
        for [group] in acc.idx_map((Block, Threads), IdxRange::new([groups])) {
            let (first, len) = (
                group * (group_len + 1),
                runs.saturating_sub(group * group_len),
            );
            self.groups[group] = scan_pieces(&mut self.runs, first, group_len, len, combine);
        }
        acc.sync_block_threads();
        (acc.get_idx_within(Block, Threads) == [0]).then(|| {
            scan_pieces(
                &mut self.groups,
                0,
                groups,
                runs.div_ceil(group_len),
                combine,
            )
        })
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
            // The first run of a group, or of the tile, reads a piece that it does not use.
            let in_group = self.runs[run + group - usize::from(run % group_len > 0)];
            let in_tile = self.groups[group.saturating_sub(1)];
            let takes_runs = run % group_len > 0;
            let is_open = !(takes_runs & in_group.has_head);
            let takes_groups = is_open & (group > 0);
            let takes_tiles = is_open & !(takes_groups & in_tile.has_head) & before.is_some();
            let tiles = before.unwrap_or(in_tile.total);
            let complete = |mut total: T| {
                if takes_runs {
                    total = combine(in_group.total, total);
                }
                if takes_groups {
                    total = combine(in_tile.total, total);
                }
                if takes_tiles {
                    combine(tiles, total)
                } else {
                    total
                }
            };
            let open = (heads.bits(first, run_len).trailing_zeros() as usize)
                .min(run_len)
                .min(len - first);
            if TO_ALL && first + run_len <= len {
                #[unroll]
                for at in 0..run_len {
                    let total = self.elements[first + at];
                    self.elements[first + at] = if at < open { complete(total) } else { total };
                }
            } else {
                let mut at = if TO_ALL { 0 } else { open.saturating_sub(1) };
                while at < open {
                    self.elements[first + at] = complete(self.elements[first + at]);
                    at += 1;
                }
            }
        }
    }
}

/// Scans `len` pieces from `first` in place, but at most `full`, and gives the last. Of none it gives the first.
///
/// It takes four at a time: with all in flight, the registers would leave room for fewer blocks.
#[device]
fn scan_pieces<T: Element>(
    pieces: &mut ViewMut<Piece<T>>,
    first: usize,
    full: usize,
    len: usize,
    combine: &impl Fn(T, T) -> T,
) -> Piece<T> {
    let (batch, len) = (full.min(4), len.min(full));
    let (mut whole, mut done) = (pieces[first], 0u32);
    while (done as usize) < len {
        let start = (done as usize).min(full - batch);
        #[unroll]
        for step in 0..batch {
            if start + step > 0 {
                whole = whole.followed_by(pieces[first + start + step], combine);
                pieces[first + start + step] = whole;
            }
        }
        done += batch as u32;
    }
    pieces[first + len.saturating_sub(1)]
}
