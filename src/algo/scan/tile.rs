//! One tile of a scan.
//!
//! A tile is a list of runs. A thread folds a run from its left. The runs' totals are scanned in groups,
//! and then the groups', each from the left too. So the tree is the same for any number of threads.
//!
//! A result is `tiles + (groups + (runs + elements))`, where each term is the total of what comes before
//! within the next larger unit. The last result of a unit is then the very sum that the next unit starts
//! from, and rounding is monotone. So a running sum never falls, and does not change at a zero.
//!
//! The elements are copied to shared memory, so that neighbouring threads read neighbouring ones. Where that is
//! scarce, the tile passes through it in two *parts*, and the first is copied twice. Where not even one fits, or a
//! thread is alone, each thread reads its runs from the input, twice. The tree is always the same.

use super::super::{fitting, up_to};
use super::chain;
use super::ends::Ends;
use crate::prelude::*;
use crate::{ApiKind, Properties};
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

/// The most shared memory that a scan takes with a copy of one of so many parts, with room for a driver's padding.
const fn shared_bytes<T>(parts: usize) -> usize {
    let (runs, groups) = (runs::<T>(), runs::<T>() / GROUP);
    let copy = (tile_len::<T>() + runs) / parts;
    (copy + runs + 2 * groups) * size_of::<T>() + chain::shared_bytes::<T>() + 1024
}

/// NVIDIA's Vulkan gives a compute unit only 100 KiB of shared memory, and two whole tiles are too few to hide the wait for memory.
#[device]
fn is_halved<T: Element>(api: ApiKind, shared_memory: usize) -> bool {
    api == ApiKind::Vulkan || const { shared_bytes::<T>(1) } > shared_memory
}

/// The frames for so many elements. Each takes a tile.
pub fn spec<T: Element>(device: &Properties, len: usize) -> FrameSpec<1> {
    // One thread for each run of a part, but enough for the copies.
    let frame = match is_halved::<T>(device.api, device.shared_memory_per_block) {
        true => (tile_len::<T>() / 2).min(128),
        false => tile_len::<T>(),
    };
    // Lanes would have to gather their runs.
    FrameSpec::new(len.div_ceil(tile_len::<T>()), frame).with_cpu_lanes(1)
}

/// `value` after whatever comes before it.
#[device]
pub fn after<T: Element>(before: Option<T>, value: T, combine: &impl Fn(T, T) -> T) -> T {
    before.map_or(value, |before| combine(before, value))
}

/// The total of a full tile by one thread, with the bits of [`Tile::add_up_groups`]. It is rare, so its code is short.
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

/// Visits the thread's share of a part's first `len` elements, each with its place in the copy.
#[device]
fn each_place<T: Element>(
    acc: &impl Acc<1>,
    (part_len, gap): (usize, usize),
    len: usize,
    mut visit: impl FnMut(usize, usize),
) {
    #[unroll]
    for [at] in acc.idx_map((Block, Threads), IdxRange::new([part_len])) {
        if at < len {
            visit(at, at + at / const { run_len::<T>() } * gap);
        }
    }
}

#[derive(Views)]
pub struct Tile<T> {
    /// The parts of a whole tile.
    parts: usize,
    /// Whether `elements` holds one of those.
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
        let is_copied = gap > 0 && const { shared_bytes::<T>(2) } <= shared_memory_limit();
        let is_halved = is_copied && is_halved::<T>(acc.get_api(), shared_memory_limit());
        let parts = 1 + usize::from(is_halved);
        let padded_len = const { tile_len::<T>() } + const { runs::<T>() } * gap;
        Self {
            parts,
            is_copied,
            elements: acc.shared_view(if is_copied { padded_len / parts } else { 1 }),
            runs: acc.shared_view(groups * (GROUP + gap)),
            groups: acc.shared_view(groups),
            gap,
        }
    }

    pub fn part_len(&self) -> usize {
        let full = const { tile_len::<T>() };
        full / self.parts
    }

    /// The parts that so many elements take. For one it is a constant, and for two the code is not doubled.
    pub fn parts(&self, len: usize) -> usize {
        match self.parts {
            1 => 1,
            _ => len.div_ceil(self.part_len()),
        }
    }

    /// The start and the length of a part, in the tile of `len` elements from `first` on.
    pub fn span(&self, part: usize, first: usize, len: usize) -> (usize, usize) {
        let start = part * self.part_len();
        (first + start, self.part_len().min(len - start))
    }

    /// Copies a part of `len` elements, if it fits.
    pub fn load(&mut self, acc: &impl Acc<1>, len: usize, element: impl Fn(usize) -> T) {
        if self.is_copied {
            each_place::<T>(acc, (self.part_len(), self.gap), len, |at, place| {
                self.elements[place] = element(at)
            });
        }
    }

    /// Adds up the runs of the part that was loaded, after a barrier.
    pub fn add_up_runs(
        &mut self,
        acc: &impl Acc<1>,
        (part, len): (usize, usize),
        input: impl Fn(usize) -> T,
        combine: &impl Fn(T, T) -> T,
    ) {
        let (run_len, most_runs) = (const { run_len::<T>() }, const { runs::<T>() } / self.parts);
        let runs = len.div_ceil(run_len).min(most_runs);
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
            let run = part * most_runs + run;
            self.runs[run + run / GROUP * self.gap] = total;
        }
        acc.sync_block_threads();
    }

    /// Then adds up the groups of a tile of `len` elements. Gives the total, to the first thread only.
    pub fn add_up_groups(
        &mut self,
        acc: &impl Acc<1>,
        len: usize,
        combine: &impl Fn(T, T) -> T,
    ) -> Option<T> {
        let (run_len, most_runs) = (const { run_len::<T>() }, const { runs::<T>() });
        let runs = len.div_ceil(run_len).min(most_runs);
        let groups = runs.div_ceil(GROUP).min(most_runs / GROUP);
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

    /// Writes the scan of the part that was loaded. `before` precedes the tile, and an exclusive scan needs it.
    ///
    /// A barrier must come first. Each thread ends on its own places of the copy, so a `load` may follow at once.
    pub fn scan<const IN_PLACE: bool, const EXCLUSIVE: bool, const ROUNDS: bool>(
        &mut self,
        acc: &impl Acc<1>,
        part: usize,
        mut ends: Ends<T>,
        before: Option<T>,
        combine: &impl Fn(T, T) -> T,
    ) {
        let (len, run_len) = (ends.to.len(), const { run_len::<T>() });
        let most_runs = const { runs::<T>() } / self.parts;
        let runs = len.div_ceil(run_len).min(most_runs);
        // Several threads write through the copy, so that neighbours store neighbours.
        let is_direct = !self.is_copied;
        for [run] in acc.idx_map((Block, Threads), IdxRange::new([runs])) {
            let (number, start) = (part * most_runs + run, run * (run_len + self.gap));
            let group = number / GROUP;
            let in_group = (number % GROUP > 0).then(|| self.runs[number - 1 + group * self.gap]);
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
            let skipped = if is_direct { run * run_len } else { 0 };
            let mut rest = ends.part::<IN_PLACE>(skipped, len - skipped);
            let mut step = |at: usize, total: Option<T>| {
                let element = if self.is_copied {
                    self.elements[start + at]
                } else {
                    rest.input::<IN_PLACE>(at)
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
                    rest.to[at] = result;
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
        ends.with_part::<IN_PLACE>((0, len), Some(self.part_len()), |mut ends, len| {
            each_place::<T>(acc, (self.part_len(), self.gap), len, |at, place| {
                ends.to[at] = self.elements[place]
            });
        });
    }
}
