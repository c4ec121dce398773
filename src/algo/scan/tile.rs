//! One tile of a scan.
//!
//! A tile is a list of runs. A thread folds a run from its left. The runs' totals are scanned in groups,
//! and then the groups', each from the left too. So the tree is the same for any number of threads.
//!
//! A result is `tiles + (groups + (runs + elements))`, where each term is the total of what comes before
//! within the next larger unit. The last result of a unit is then the very sum that the next unit starts
//! from, and rounding is monotone. So a running sum never falls, and does not change at a zero.
//!
//! The elements are copied to shared memory, so that neighbouring threads read neighbouring ones. Where they
//! do not fit, or a thread is alone, each thread reads its runs from the input, twice. The tree is the same.

use super::super::{fitting, up_to};
use super::chain;
use crate::Frame;
use crate::prelude::*;
use alpaka_frontend::lang::shared_memory_limit;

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

/// The most shared memory that a scan takes with a copy of its tile, with room for a driver's padding.
const fn shared_bytes<T>() -> usize {
    let (runs, groups) = (runs::<T>(), runs::<T>() / GROUP);
    (tile_len::<T>() + 2 * runs + 2 * groups) * size_of::<T>() + chain::shared_bytes::<T>() + 1024
}

/// `value` after whatever comes before it.
#[device]
pub fn after<T: Element>(before: Option<T>, value: T, combine: &impl Fn(T, T) -> T) -> T {
    before.map_or(value, |before| combine(before, value))
}

/// The total of a full tile by one thread, with the bits of [`Tile::add_up`]. It is rare, so its code is short.
#[device]
pub fn add_up_alone<T: Element>(tile: View<T>, combine: &impl Fn(T, T) -> T) -> T {
    let (mut run, mut group, mut groups, mut done) = (None, None, None, 0);
    loop {
        let to_here = after(run, tile[done], combine);
        (run, done) = (Some(to_here), done + 1);
        if done % const { run_len::<T>() } == 0 {
            let to_here = after(group, to_here, combine);
            (run, group) = (None, Some(to_here));
            if done % const { GROUP * run_len::<T>() } == 0 {
                let to_here = after(groups, to_here, combine);
                (group, groups) = (None, Some(to_here));
                if done == const { tile_len::<T>() } {
                    return to_here;
                }
            }
        }
    }
}

#[derive(Views)]
pub struct Tile<T> {
    /// Whether `elements` holds them.
    is_copied: bool,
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
        let is_copied = gap > 0 && const { shared_bytes::<T>() } <= shared_memory_limit();
        let padded_len = const { tile_len::<T>() } + const { runs::<T>() } * gap;
        Self {
            is_copied,
            elements: acc.shared_view(if is_copied { padded_len } else { 1 }),
            runs: acc.shared_view(groups * (GROUP + gap)),
            groups: acc.shared_view(groups),
            gap,
        }
    }

    /// Copies its first `len` elements, if they fit. The frame is as long as the tile.
    pub fn load(&mut self, frame: Frame<1>, len: usize, mut element: impl FnMut(usize) -> T) {
        if !self.is_copied {
            return;
        }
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
        input: impl Fn(usize) -> T,
        combine: &impl Fn(T, T) -> T,
    ) -> Option<T> {
        let (run_len, most_runs) = (const { run_len::<T>() }, const { runs::<T>() });
        let runs = len.div_ceil(run_len).min(most_runs);
        let groups = runs.div_ceil(GROUP).min(most_runs / GROUP);
        acc.sync_block_threads();
        for [run] in acc.idx_map((Block, Threads), IdxRange::new([runs])) {
            let start = run * (run_len + self.gap);
            let element = |at: usize| {
                if self.is_copied {
                    self.elements[start + at]
                } else {
                    input(run * run_len + at)
                }
            };
            let mut total = element(0);
            up_to(1, run_len, len - run * run_len, |at| {
                total = combine(total, element(at))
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
    pub fn scan<const IN_PLACE: bool, const EXCLUSIVE: bool, const ROUNDS: bool>(
        &mut self,
        acc: &impl Acc<1>,
        frame: Frame<1>,
        from: View<T>,
        mut to: ViewMut<T>,
        before: Option<T>,
        combine: &impl Fn(T, T) -> T,
    ) {
        let (len, run_len) = (to.len(), const { run_len::<T>() });
        let runs = len.div_ceil(run_len).min(const { runs::<T>() });
        // Several threads write through the copy, so that neighbours store neighbours.
        let is_direct = !self.is_copied;
        for [run] in acc.idx_map((Block, Threads), IdxRange::new([runs])) {
            let (group, start) = (run / GROUP, run * (run_len + self.gap));
            let in_group = (run % GROUP > 0).then(|| self.runs[run - 1 + group * self.gap]);
            let in_tile = (group > 0).then(|| self.groups[group - 1]);
            let from_group = |total: T| after(before, after(in_tile, total, combine), combine);
            // The inclusive result of the element before.
            let mut previous = match in_group {
                Some(total) => Some(from_group(total)),
                None => in_tile
                    .map(|total| after(before, total, combine))
                    .or(before),
            };
            // If nothing rounds, the run's own fold can start from there, with one operation an element.
            let seed = if ROUNDS { None } else { previous };
            let mut rest = to.slice(if is_direct { run * run_len } else { 0 }..len);
            let mut step = |at: usize, total: Option<T>| {
                let element = if self.is_copied {
                    self.elements[start + at]
                } else if IN_PLACE {
                    rest[at]
                } else {
                    from[run * run_len + at]
                };
                let total = after(total, element, combine);
                let inclusive = if ROUNDS {
                    from_group(after(in_group, total, combine))
                } else {
                    total
                };
                let result = if EXCLUSIVE {
                    previous.unwrap_or(inclusive)
                } else {
                    inclusive
                };
                previous = Some(inclusive);
                if is_direct {
                    rest[at] = result;
                } else {
                    self.elements[start + at] = result;
                }
                total
            };
            let mut total = step(0, seed);
            up_to(1, run_len, len - run * run_len, |at| {
                total = step(at, Some(total))
            });
        }
        if is_direct {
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
