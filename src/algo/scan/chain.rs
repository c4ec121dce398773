//! How a tile learns the total of those before it, within one launch.
//!
//! Each tile publishes its own total, and later its prefix: the total up to its end. A tile looks back
//! for the nearest prefix, and adds the totals between to it from the left. That is how the prefixes
//! were made, so the bits do not depend on which one it finds.
//!
//! An element of 32 bits travels in one word with the tile's state. A larger one is stored apart, which takes a
//! fence and a second load.
//!
//! Tiles are handed out by a ticket, so a block only ever waits for blocks that have started.

use super::super::{fitting, scratch};
use super::tile::after;
use crate::prelude::*;
use crate::{Arg, Result};
use alpaka_frontend::lang::word::{from_word, is_word, to_word};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The states of a tile, in the high half of its word. It starts at zero.
const HAS_TOTAL: u64 = 1 << 32;
const HAS_PREFIX: u64 = 2 << 32;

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
    pub states: AtomicView<u64>,
    pub totals: ViewMut<T>,
    pub prefixes: ViewMut<T>,
}

/// Without forward progress it has only the prefixes, which earlier launches must fill.
pub struct ChainBuffers<T: Element, A> {
    states: Buffer<u64, 1, A>,
    totals: Buffer<T, 1, A>,
    pub prefixes: Buffer<T, 1, A>,
}

impl<T: Element, A> ChainBuffers<T, A> {
    pub fn new(queue: &Queue<A>, tiles: usize) -> Result<Self> {
        let (states, totals, prefixes) = if queue.device().properties().has_forward_progress {
            let apart = if is_word::<T>() { 0 } else { tiles };
            (queue.zeros(tiles + 1)?, apart, apart)
        } else {
            (scratch(queue, 0)?, 0, tiles)
        };
        Ok(Self {
            states,
            totals: scratch(queue, totals)?,
            prefixes: scratch(queue, prefixes)?,
        })
    }

    pub fn arg(&mut self) -> impl Arg<'_, Chain<T>> {
        ChainArgs {
            states: &mut self.states,
            totals: &mut self.totals,
            prefixes: &mut self.prefixes,
        }
    }
}

#[device]
impl<T: Element> Chain<T> {
    /// The tile for this block. It holds a barrier, and there must be another before the next call.
    pub fn next_tile(&self, acc: &impl Acc<1>) -> usize {
        let mut ticket = acc.shared::<u32>();
        if acc.get_idx_within(Block, Threads) == [0] {
            ticket.set(self.states[self.states.len() - 1].fetch_add(1, Relaxed) as u32);
            after_prefix(acc)[0] = 0;
        }
        acc.sync_block_threads();
        // The bound lets the compiler compute the tile's indices in 32 bits.
        (ticket.get() as usize).min(self.states.len() - 2)
    }

    /// Publishes a tile, whose `total` only the first thread has. Gives all of them what comes before it.
    ///
    /// If a segment begins in the tile, its total is from there on, and so is its prefix already.
    pub fn link(
        &mut self,
        acc: &impl Acc<1>,
        tile: usize,
        (total, has_head): (Option<T>, bool),
        start: Option<T>,
        combine: &impl Fn(T, T) -> T,
    ) -> Option<T> {
        let mut before = acc.shared::<T>();
        if tile == 0 {
            if let Some(total) = total {
                self.publish(tile, HAS_PREFIX, after(start, total, combine));
            }
            acc.sync_block_threads();
            return start;
        }
        if let Some(total) = total {
            self.publish(tile, if has_head { HAS_PREFIX } else { HAS_TOTAL }, total);
        }
        let reach = const { reach::<T>() };
        // It ends with the tile before this one.
        let (mut seen, mut after_prefix) = (acc.shared_view::<T, 1>(reach), after_prefix(acc));
        loop {
            for [back] in acc.idx_map((Block, Threads), IdxRange::new([reach.min(tile)])) {
                let (at, (is_prefix, value)) = (reach - 1 - back, self.wait_for(tile - 1 - back));
                seen[at] = value;
                if is_prefix {
                    after_prefix.as_atomic()[0]
                        .within(Block)
                        .fetch_max(at as u32 + 1, Relaxed);
                    break;
                }
            }
            acc.sync_block_threads();
            if after_prefix[0] != 0 {
                break;
            }
            acc.sync_block_threads();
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
            if !has_head {
                self.publish(tile, HAS_PREFIX, combine(sum, total));
            }
        }
        acc.sync_block_threads();
        Some(before.get())
    }

    fn publish(&mut self, tile: usize, state: u64, value: T) {
        if const { is_word::<T>() } {
            self.states[tile].store(state | u64::from(to_word(value)), Relaxed);
            return;
        }
        if state == HAS_PREFIX {
            self.prefixes[tile] = value;
        } else {
            self.totals[tile] = value;
        }
        self.states[tile].store(state, Release);
    }

    /// Whether a tile has its prefix, and that or else its total.
    fn wait_for(&self, tile: usize) -> (bool, T) {
        let (is_word, mut state) = (const { is_word::<T>() }, 0);
        while state == 0 {
            state = if is_word {
                self.states[tile].load(Relaxed)
            } else {
                self.states[tile].load(Acquire)
            };
        }
        let is_prefix = state >= HAS_PREFIX;
        let value = if is_word {
            from_word(state as u32)
        } else if is_prefix {
            self.prefixes[tile]
        } else {
            self.totals[tile]
        };
        (is_prefix, value)
    }
}

/// The place after the nearest prefix that the block has seen, or zero.
#[device]
fn after_prefix(acc: &impl Acc<1>) -> Shared<[u32; 1]> {
    acc.shared()
}
