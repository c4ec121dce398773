//! Turns the totals of tiles into their prefixes, where they are not [chained](super::chain).

use super::super::{fitting, up_to};
use super::tile::after;
use crate::prelude::*;
use crate::{HostClosure, Result};

/// The one frame of a kernel that calls [`link_totals`].
pub fn link_spec() -> FrameSpec<1> {
    FrameSpec::new(1, 256).with_cpu_lanes(1)
}

/// With `HEADS`, a tile that `has_head` keeps its total.
///
/// The order leaves the sums to one thread. The others fetch its terms, or it would wait for memory at each.
#[device]
pub fn link_totals<T: Element, const HEADS: bool>(
    acc: &impl Acc<1>,
    mut totals: ViewMut<T>,
    start: Option<T>,
    combine: &impl Fn(T, T) -> T,
    has_head: impl Fn(usize) -> bool,
) {
    const UNROLLED: usize = 16;
    let most = const { fitting::<T>(16 << 10, 1, 2048) };
    let (mut batch, mut before) = (acc.shared_view::<T, 1>(most), start);
    let mut heads = acc.shared_view::<bool, 1>(if HEADS { most } else { 1 });
    for first in (0..totals.len()).step_by(most) {
        let len = most.min(totals.len() - first);
        for [at] in acc.idx_map((Block, Threads), IdxRange::new([len])) {
            batch[at] = totals[first + at];
            if HEADS {
                heads[at] = has_head(first + at);
            }
        }
        acc.sync_block_threads();
        if acc.get_idx_within(Block, Threads) == [0] {
            for done in (0..len).step_by(UNROLLED) {
                up_to(0, UNROLLED.min(most), len - done, |step| {
                    let at = done + step;
                    let starts_anew = HEADS && heads[at];
                    let prefix = after(before.filter(|_| !starts_anew), batch[at], combine);
                    (batch[at], before) = (prefix, Some(prefix));
                });
            }
        }
        acc.sync_block_threads();
        for [at] in acc.idx_map((Block, Threads), IdxRange::new([len])) {
            totals[first + at] = batch[at];
        }
    }
}

#[kernel]
fn link_all<T: Element>(
    acc: &impl Acc<1>,
    totals: ViewMut<T>,
    start: Option<T>,
    combine: impl Fn(T, T) -> T,
) {
    link_totals::<T, false>(acc, totals, start, &combine, |_| false);
}

pub fn link_tiles<T: Element, A>(
    queue: &Queue<A>,
    totals: &mut Buffer<T, 1, A>,
    start: Option<T>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    queue.enqueue(link_spec(), link_all::<T>(totals, start, combine))
}

#[cfg(test)]
mod tests {
    use super::super::plus;
    use super::*;
    use crate::Sim;

    /// Heads are rarer than batches, so a sum crosses some of their borders, and starts anew at one.
    const BETWEEN_HEADS: usize = 3072;

    #[kernel]
    fn link_between_heads(acc: &impl Acc<1>, totals: ViewMut<u32>) {
        let has_head = |tile: usize| tile.is_multiple_of(BETWEEN_HEADS);
        link_totals::<u32, true>(acc, totals, None, &|a: u32, b: u32| a + b, has_head);
    }

    #[test]
    fn a_prefix_goes_from_batch_to_batch_until_a_head() -> Result<()> {
        let (queue, ones) = (Sim::with_seed(1).queue()?, [1u32; 2 * BETWEEN_HEADS + 21]);
        let (mut whole, mut in_segments) = (queue.upload(&ones)?, queue.upload(&ones)?);
        link_tiles(&queue, &mut whole, Some(6), plus())?;
        queue.enqueue(link_spec(), link_between_heads(&mut in_segments))?;
        assert!(queue.download(&whole)? == Vec::from_iter((7..).take(ones.len())));
        let counts = (1..=BETWEEN_HEADS as u32).cycle().take(ones.len());
        assert!(queue.download(&in_segments)? == Vec::from_iter(counts));
        Ok(())
    }
}
