//! How a tile learns the total of those before it, within one launch.
//!
//! Each tile publishes its own total, and later its prefix: the total up to its end. A tile looks back
//! for the nearest prefix, and adds the totals between to it from the left. That is how the prefixes
//! were made, so the bits do not depend on which one it finds.
//!
//! Tiles are handed out by a ticket, so a block only ever waits for blocks that have started.

use super::super::fitting;
use super::tile::after;
use crate::prelude::*;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The states of a tile. It starts at zero.
const HAS_TOTAL: u32 = 1;
const HAS_PREFIX: u32 = 2;

/// The totals that are added in straight code.
const BATCH: usize = 16;

/// How many tiles a block looks back at.
const fn reach<T>() -> usize {
    fitting::<T>(2 << 10, BATCH, 256)
}

/// The shared memory that a chain declares.
pub const fn shared_bytes<T>() -> usize {
    (reach::<T>() + 1) * size_of::<T>() + 2 * size_of::<u32>()
}

#[derive(Views)]
pub struct Chain<T> {
    /// That of each tile, and then the next ticket.
    pub states: AtomicView<u32>,
    pub totals: ViewMut<T>,
    pub prefixes: ViewMut<T>,
}

#[device]
impl<T: Element> Chain<T> {
    /// The tile for this block. It holds a barrier, and there must be another before the next call.
    pub fn next_tile(&self, acc: &impl Acc<1>) -> usize {
        let mut ticket = acc.shared::<u32>();
        if acc.get_idx_within(Block, Threads) == [0] {
            ticket.set(self.states[self.states.len() - 1].fetch_add(1, Relaxed));
        }
        acc.sync_block_threads();
        ticket.get() as usize
    }

    /// Publishes a tile, whose `total` only the first thread has. Gives all of them what comes before it.
    pub fn link(
        &mut self,
        acc: &impl Acc<1>,
        tile: usize,
        total: Option<T>,
        start: Option<T>,
        combine: &impl Fn(T, T) -> T,
    ) -> Option<T> {
        let mut before = acc.shared::<T>();
        if tile == 0 {
            if let Some(total) = total {
                self.publish_prefix(tile, after(start, total, combine));
            }
            acc.sync_block_threads();
            return start;
        }
        let reach = const { reach::<T>() };
        // `seen` ends with the tile before this one. `after_prefix` is the place after the nearest prefix.
        let (mut seen, mut after_prefix) =
            (acc.shared_view::<T, 1>(reach), acc.shared::<[u32; 1]>());
        if let Some(total) = total {
            after_prefix[0] = 0;
            self.totals[tile] = total;
            self.states[tile].store(HAS_TOTAL, Release);
        }
        loop {
            acc.sync_block_threads();
            for [back] in acc.idx_map((Block, Threads), IdxRange::new([reach.min(tile)])) {
                let (other, at) = (tile - 1 - back, reach - 1 - back);
                let mut state = 0;
                while state == 0 {
                    state = self.states[other].load(Acquire);
                }
                if state == HAS_PREFIX {
                    seen[at] = self.prefixes[other];
                    after_prefix.as_atomic()[0]
                        .within(Block)
                        .fetch_max(at as u32 + 1, Relaxed);
                    break;
                }
                seen[at] = self.totals[other];
            }
            acc.sync_block_threads();
            if after_prefix[0] != 0 {
                break;
            }
        }
        if let Some(total) = total {
            let first = after_prefix[0] as usize;
            let (mut sum, first_batch) = (seen[first - 1], first.div_ceil(BATCH));
            for at in first..reach.min(first_batch * BATCH) {
                sum = combine(sum, seen[at]);
            }
            for batch in first_batch..reach / BATCH {
                #[unroll]
                for step in 0..BATCH {
                    sum = combine(sum, seen[batch * BATCH + step]);
                }
            }
            before.set(sum);
            self.publish_prefix(tile, combine(sum, total));
        }
        acc.sync_block_threads();
        Some(before.get())
    }

    fn publish_prefix(&mut self, tile: usize, prefix: T) {
        self.prefixes[tile] = prefix;
        self.states[tile].store(HAS_PREFIX, Release);
    }
}
