//! One tile of a scan, in shared memory.
//!
//! A tile is a list of runs. A thread folds a run from its left. The runs' totals are scanned in groups,
//! and then the groups', each from the left too. So the tree is the same for any number of threads.

use super::super::fitting;
use crate::Frame;
use crate::prelude::*;

/// The runs in a group.
const GROUP: usize = 16;

/// The elements in a tile.
pub const fn tile_len<T>() -> usize {
    fitting::<T>(32 << 10, GROUP, 8192)
}

const fn run_len<T>() -> usize {
    let longest = if size_of::<T>() <= 4 { 32 } else { 16 };
    if tile_len::<T>() >= GROUP * longest {
        longest
    } else {
        tile_len::<T>() / GROUP
    }
}

const fn runs<T>() -> usize {
    tile_len::<T>() / run_len::<T>()
}

/// `value` after whatever comes before it.
#[device]
pub fn after<T: Element>(before: Option<T>, value: T, combine: &impl Fn(T, T) -> T) -> T {
    before.map_or(value, |before| combine(before, value))
}

/// Rows are one longer than their elements, so that threads in different rows use different banks.
#[derive(Views)]
pub struct Tile<T> {
    elements: ViewMut<T, 2>,
    /// For each run, the total of its group up to its end.
    runs: ViewMut<T, 2>,
    /// For each group, the total of the tile up to its end.
    groups: ViewMut<T>,
}

#[device]
impl<T: Element> Tile<T> {
    pub fn new(acc: &impl Acc<1>) -> Self {
        Self {
            elements: acc.shared_view([const { runs::<T>() }, const { run_len::<T>() | 1 }]),
            runs: acc.shared_view([const { runs::<T>() / GROUP }, GROUP + 1]),
            groups: acc.shared_view(const { runs::<T>() / GROUP }),
        }
    }

    /// Fills its first `len` elements. The frame is as long as the tile.
    pub fn load(&mut self, frame: Frame<1>, len: usize, mut element: impl FnMut(usize) -> T) {
        let run_len = const { run_len::<T>() };
        #[unroll]
        for [at] in frame.elements() {
            if at < len {
                self.elements[[at / run_len, at % run_len]] = element(at);
            }
        }
    }

    /// Hands its first `len` elements over.
    pub fn store(&self, frame: Frame<1>, len: usize, mut take: impl FnMut(usize, T)) {
        let run_len = const { run_len::<T>() };
        #[unroll]
        for [at] in frame.elements() {
            if at < len {
                take(at, self.elements[[at / run_len, at % run_len]]);
            }
        }
    }

    /// Adds up the runs and the groups, after a barrier. Gives the total, to the first thread only.
    pub fn add_up(
        &mut self,
        acc: &impl Acc<1>,
        len: usize,
        combine: &impl Fn(T, T) -> T,
    ) -> Option<T> {
        let run_len = const { run_len::<T>() };
        let runs = len.div_ceil(run_len).min(const { runs::<T>() });
        let groups = runs.div_ceil(GROUP);
        acc.sync_block_threads();
        for [run] in acc.idx_map((Block, Threads), IdxRange::new([runs])) {
            let mut total = self.elements[[run, 0]];
            up_to(1, run_len, len - run * run_len, |at| {
                total = combine(total, self.elements[[run, at]])
            });
            self.runs[[run / GROUP, run % GROUP]] = total;
        }
        acc.sync_block_threads();
        for [group] in acc.idx_map((Block, Threads), IdxRange::new([groups])) {
            let mut total = self.runs[[group, 0]];
            up_to(1, GROUP, runs - group * GROUP, |run| {
                total = combine(total, self.runs[[group, run]]);
                self.runs[[group, run]] = total;
            });
            self.groups[group] = total;
        }
        acc.sync_block_threads();
        if acc.get_idx_within(Block, Threads) != [0] {
            return None;
        }
        let mut total = self.groups[0];
        up_to(1, const { self::runs::<T>() / GROUP }, groups, |group| {
            total = combine(total, self.groups[group]);
            self.groups[group] = total;
        });
        Some(total)
    }

    /// Replaces the elements by their scan from `before`, which an exclusive one needs. There must be a
    /// barrier between `add_up` and this, and it ends with one.
    pub fn scan(
        &mut self,
        acc: &impl Acc<1>,
        len: usize,
        before: Option<T>,
        is_exclusive: bool,
        combine: &impl Fn(T, T) -> T,
    ) {
        let run_len = const { run_len::<T>() };
        let runs = len.div_ceil(run_len).min(const { runs::<T>() });
        for [run] in acc.idx_map((Block, Threads), IdxRange::new([runs])) {
            let (group, mut before) = (run / GROUP, before);
            if group > 0 {
                before = Some(after(before, self.groups[group - 1], combine));
            }
            if run % GROUP > 0 {
                before = Some(after(before, self.runs[[group, run % GROUP - 1]], combine));
            }
            let mut total = after(before, self.elements[[run, 0]], combine);
            self.elements[[run, 0]] = if is_exclusive {
                before.unwrap_or(total)
            } else {
                total
            };
            up_to(1, run_len, len - run * run_len, |at| {
                let next = combine(total, self.elements[[run, at]]);
                self.elements[[run, at]] = if is_exclusive { total } else { next };
                total = next;
            });
        }
        acc.sync_block_threads();
    }
}

/// Visits `start..full`, or fewer if `len` is less. The usual case is straight code, so its loads overlap.
#[device]
pub fn up_to(start: usize, full: usize, len: usize, mut visit: impl FnMut(usize)) {
    if len >= full {
        #[unroll]
        for at in start..full {
            visit(at);
        }
    } else {
        for at in start..len {
            visit(at);
        }
    }
}
