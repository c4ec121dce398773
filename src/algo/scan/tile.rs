//! One tile of a scan, in shared memory.
//!
//! A tile is a list of runs. A thread folds a run from its left. The runs' totals are scanned in groups,
//! and then the groups', each from the left too. So the tree is the same for any number of threads.

use super::super::{fitting, up_to};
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

#[derive(Views)]
pub struct Tile<T> {
    elements: ViewMut<T>,
    /// For each run, the total of its group up to its end.
    runs: ViewMut<T>,
    /// For each group, the total of the tile up to its end.
    groups: ViewMut<T>,
    /// The unused places after each run and each group, so that threads in different ones use different banks.
    gap: usize,
}

#[device]
impl<T: Element> Tile<T> {
    pub fn new(acc: &impl Acc<1>) -> Self {
        let (gap, groups) = (
            usize::from(acc.get_extents_of(Block, Threads)[0] > 1),
            const { runs::<T>() / GROUP },
        );
        Self {
            elements: acc.shared_view(const { tile_len::<T>() } + const { runs::<T>() } * gap),
            runs: acc.shared_view(groups * (GROUP + gap)),
            groups: acc.shared_view(groups),
            gap,
        }
    }

    /// Fills its first `len` elements. The frame is as long as the tile.
    pub fn load(&mut self, frame: Frame<1>, len: usize, mut element: impl FnMut(usize) -> T) {
        #[unroll]
        for [at] in frame.elements() {
            if at < len {
                self.elements[at + at / const { run_len::<T>() } * self.gap] = element(at);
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
        let (run_len, most_runs) = (const { run_len::<T>() }, const { runs::<T>() });
        let runs = len.div_ceil(run_len).min(most_runs);
        let groups = runs.div_ceil(GROUP).min(most_runs / GROUP);
        acc.sync_block_threads();
        for [run] in acc.idx_map((Block, Threads), IdxRange::new([runs])) {
            let start = run * (run_len + self.gap);
            let mut total = self.elements[start];
            up_to(1, run_len, len - run * run_len, |at| {
                total = combine(total, self.elements[start + at])
            });
            self.runs[run + run / GROUP * self.gap] = total;
        }
        acc.sync_block_threads();
        for [group] in acc.idx_map((Block, Threads), IdxRange::new([groups])) {
            let start = group * (GROUP + self.gap);
            let mut total = self.runs[start];
            up_to(1, GROUP, runs - group * GROUP, |run| {
                total = combine(total, self.runs[start + run]);
                self.runs[start + run] = total;
            });
            self.groups[group] = total;
        }
        acc.sync_block_threads();
        if acc.get_idx_within(Block, Threads) != [0] {
            return None;
        }
        let mut total = self.groups[0];
        up_to(1, most_runs / GROUP, groups, |group| {
            total = combine(total, self.groups[group]);
            self.groups[group] = total;
        });
        Some(total)
    }

    /// Fills `to` with the scan from `before`, which an exclusive one needs. There must be a barrier between
    /// `add_up` and this, and another before the next `load`.
    pub fn scan(
        &mut self,
        acc: &impl Acc<1>,
        frame: Frame<1>,
        mut to: ViewMut<T>,
        before: Option<T>,
        is_exclusive: bool,
        combine: &impl Fn(T, T) -> T,
    ) {
        let (len, run_len) = (to.len(), const { run_len::<T>() });
        let runs = len.div_ceil(run_len).min(const { runs::<T>() });
        // Several threads write through the tile, so that neighbours store neighbours.
        let is_alone = self.gap == 0;
        for [run] in acc.idx_map((Block, Threads), IdxRange::new([runs])) {
            let (group, start, mut before) = (run / GROUP, run * (run_len + self.gap), before);
            if group > 0 {
                before = Some(after(before, self.groups[group - 1], combine));
            }
            if run % GROUP > 0 {
                before = Some(after(
                    before,
                    self.runs[run - 1 + group * self.gap],
                    combine,
                ));
            }
            let mut rest = to.slice(if is_alone { start } else { 0 }..len);
            let mut step = |at: usize, before: Option<T>| {
                let total = after(before, self.elements[start + at], combine);
                let result = if is_exclusive {
                    before.unwrap_or(total)
                } else {
                    total
                };
                if is_alone {
                    rest[at] = result;
                } else {
                    self.elements[start + at] = result;
                }
                total
            };
            let mut total = step(0, before);
            up_to(1, run_len, len - run * run_len, |at| {
                total = step(at, Some(total))
            });
        }
        if is_alone {
            return;
        }
        acc.sync_block_threads();
        let mut store = |len: usize| {
            let mut part = to.slice(0..len);
            #[unroll]
            for [at] in frame.elements() {
                if at < len {
                    part[at] = self.elements[at + at / run_len * self.gap];
                }
            }
        };
        if len == const { tile_len::<T>() } {
            store(const { tile_len::<T>() })
        } else {
            store(len)
        }
    }
}
