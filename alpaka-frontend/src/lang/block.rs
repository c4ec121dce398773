//! Reductions and scans among the threads of a block.

use super::measure::{Block, Threads, linear};
use super::{Acc, Constant, Element, Measure};
use crate::ApiKind;
use alpaka_macros::device;

/// Combines one value from each thread of a block, in the order of the threads.
///
/// Each of these holds barriers, so all the threads must call it. `combine` must be associative, and need
/// not commute. Neighbours are combined in pairs, then those in pairs, and so on: so floats give the same
/// bits for the same number of threads, whatever the size of a warp. A running sum of floats that are not
/// negative never falls, and does not change at a zero.
#[device]
pub trait BlockOps<const D: usize>: Acc<D> {
    /// All the values combined, for each thread.
    fn block_reduce<T: Element>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let ((thread, threads), lanes) =
            (linear(Block.__measure(Threads, self)), self.get_warp_size());
        if lanes > 1 && threads <= lanes * lanes {
            return reduce_by_warps(self, value, combine);
        }
        let (scanned, mut total) = (scan(self, value, combine), self.shared::<T>());
        if thread + 1 == threads {
            total.set(scanned);
        }
        self.sync_block_threads();
        let total = total.get();
        self.sync_block_threads();
        total
    }

    /// This thread's value combined with those before it.
    fn block_inclusive_scan<T: Element>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let scanned = scan(self, value, combine);
        self.sync_block_threads();
        scanned
    }

    /// `start` combined with the values of the threads before this one.
    fn block_exclusive_scan<T: Element>(
        &self,
        value: T,
        start: T,
        combine: impl Fn(T, T) -> T,
    ) -> T {
        let ((thread, threads), lanes) =
            (linear(Block.__measure(Threads, self)), self.get_warp_size());
        let (scanned, mut lasts) = (
            scan(self, value, &combine),
            self.shared_view::<T, 1>(threads.div_ceil(lanes)),
        );
        if thread % lanes == lanes - 1 {
            lasts[thread / lanes] = scanned;
        }
        let mut before = self.shuffle_up(scanned, 1);
        self.sync_block_threads();
        if thread > 0 && thread % lanes == 0 {
            before = lasts[thread / lanes - 1];
        }
        self.sync_block_threads();
        if thread > 0 {
            combine(start, before)
        } else {
            start
        }
    }
}

#[device]
impl<A: Acc<D>, const D: usize> BlockOps<D> for A {}

/// Each warp combines its values, and the first warp their totals. It must have a lane for each.
///
/// The second barrier keeps the next call from overwriting the totals, and its first the result.
#[device]
fn reduce_by_warps<T: Element, const D: usize>(
    acc: &impl Acc<D>,
    value: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    let ((thread, threads), lanes) = (linear(Block.__measure(Threads, acc)), acc.get_warp_size());
    let warps = threads.div_ceil(lanes);
    let (mut totals, mut result) = (acc.shared_view::<T, 1>(warps), acc.shared::<T>());
    let scanned = acc.warp().inclusive_scan(value, &combine);
    if thread % lanes == lanes - 1 || thread + 1 == threads {
        totals[thread / lanes] = scanned;
    }
    acc.sync_block_threads();
    if thread < warps {
        let first = acc.warp().leading(warps);
        let scanned = first.inclusive_scan(totals[thread], &combine);
        if thread + 1 == warps {
            result.set(scanned);
        }
    }
    acc.sync_block_threads();
    result.get()
}

/// The inclusive scan. A barrier must come before the next one.
#[device]
fn scan<T: Element, const D: usize>(acc: &impl Acc<D>, value: T, combine: impl Fn(T, T) -> T) -> T {
    let ((thread, threads), lanes) = (linear(Block.__measure(Threads, acc)), acc.get_warp_size());
    let (warp, warps) = (thread / lanes, threads.div_ceil(lanes));
    // Each warp ends a left half at one level only, so its cell is written once.
    let mut halves = acc.shared_view::<T, 1>(warps);
    let mut value = acc.warp().inclusive_scan(value, &combine);
    #[unroll]
    for level in 0..warps.next_power_of_two().ilog2() {
        let half = 1usize << level;
        let end_of_left = warp & !(2 * half - 1) | (half - 1);
        if warp == end_of_left && thread % lanes == lanes - 1 {
            halves[warp] = value;
        }
        acc.sync_block_threads();
        if warp & half != 0 {
            value = combine(halves[end_of_left], value);
        }
    }
    value
}

/// The bytes of shared memory that a kernel may plan for, as a constant. The CPU's is ordinary memory.
#[device]
#[twin(|stage, _, _| Ok(match stage.target.api {
    ApiKind::Cpu => usize::MAX,
    _ => stage.target.shared_memory_per_block,
}.tree()))]
pub fn shared_memory_limit() -> usize {
    usize::MAX
}
