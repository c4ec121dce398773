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
//!
//! Without forward progress even those may stand still. A block then waits only for a while, and adds up the
//! missing tiles itself, as in Smith, Levien and Owens's decoupled fallback.

use super::super::{fitting, scratch};
use super::tile::after;
use crate::prelude::*;
use crate::{Arg, Key, Result};
use alpaka_frontend::lang::word::{from_word, is_word, to_word};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The states of a tile, in the high half of its word. It starts at zero.
const HAS_TOTAL: u64 = 1 << 32;
const HAS_PREFIX: u64 = 2 << 32;

/// The totals that are added in straight code.
const BATCH: usize = 16;

/// Without forward progress, the most loads of a tile's state, and the most searches for a prefix among the totals.
/// On a GPU either takes milliseconds, where a tile takes microseconds.
const MOST_LOADS: u32 = 1 << 14;
const MOST_SEARCHES: u32 = 1 << 10;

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

/// Where tiles are not chained it has only the prefixes, which earlier launches must fill.
pub struct ChainBuffers<T: Element, A> {
    pub(super) states: Buffer<u64, 1, A>,
    totals: Buffer<T, 1, A>,
    pub prefixes: Buffer<T, 1, A>,
}

impl<T: Element, A> ChainBuffers<T, A> {
    pub fn new(queue: &Queue<A>, tiles: usize) -> Result<Self> {
        Self::chained_if(
            queue,
            tiles,
            queue.device().properties().has_forward_progress,
        )
    }

    pub fn chained_if(queue: &Queue<A>, tiles: usize, is_chained: bool) -> Result<Self> {
        let (states, totals, prefixes) = if is_chained {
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
            nearest_end(acc)[0] = 0;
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
        own: (Option<T>, bool),
        start: Option<T>,
        combine: &impl Fn(T, T) -> T,
    ) -> Option<T> {
        let never = |_: usize| -> T { unreachable!("this chain needs forward progress") };
        self.link_or_add_up(acc, tile, own, start, combine, never)
    }

    /// As `link`, also without forward progress if an element is a word, and there are no segments. `total_of` adds up any earlier tile.
    pub fn link_or_add_up(
        &mut self,
        acc: &impl Acc<1>,
        tile: usize,
        (total, has_head): (Option<T>, bool),
        start: Option<T>,
        combine: &impl Fn(T, T) -> T,
        total_of: impl Fn(usize) -> T,
    ) -> Option<T> {
        let may_wait = acc.has_key(Key::ForwardProgress);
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
        let (mut seen, mut end) = (acc.shared_view::<T, 1>(reach), nearest_end(acc));
        let mut searches = 0u32;
        loop {
            for [back] in acc.idx_map((Block, Threads), IdxRange::new([reach.min(tile)])) {
                let (at, other) = (reach - 1 - back, tile - 1 - back);
                let state = self.wait_for(other, may_wait);
                let is_missing = !may_wait && state == 0;
                seen[at] = self.value_of(other, state);
                if state >= HAS_PREFIX || is_missing {
                    let found = 2 * (at as u32 + 1) + u32::from(is_missing);
                    end.as_atomic()[0].within(Block).fetch_max(found, Relaxed);
                    break;
                }
            }
            acc.sync_block_threads();
            searches = searches.wrapping_add(1);
            if end[0] != 0 || !may_wait && searches == MOST_SEARCHES {
                break;
            }
            acc.sync_block_threads();
        }
        if let Some(total) = total {
            let (first, is_missing) = (end[0] as usize / 2, end[0] % 2 == 1);
            let sum = if !may_wait && (is_missing || first == 0) {
                self.look_back_alone(tile, start, combine, total_of)
            } else {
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
                sum
            };
            before.set(sum);
            if !has_head {
                self.publish(tile, HAS_PREFIX, combine(sum, total));
            }
        }
        acc.sync_block_threads();
        Some(before.get())
    }

    /// The prefix of the tile before this one, by one thread that waits for nobody.
    fn look_back_alone(
        &self,
        tile: usize,
        start: Option<T>,
        combine: &impl Fn(T, T) -> T,
        total_of: impl Fn(usize) -> T,
    ) -> T {
        let mut other = tile - 1;
        while other > 0 && self.states[other].load(Relaxed) < HAS_PREFIX {
            other -= 1;
        }
        let mut before = start;
        loop {
            let state = self.states[other].load(Relaxed);
            let value = if state == 0 {
                total_of(other)
            } else {
                self.value_of(other, state)
            };
            let prefix = if state >= HAS_PREFIX {
                value
            } else {
                after(before, value, combine)
            };
            (before, other) = (Some(prefix), other + 1);
            if other == tile {
                return prefix;
            }
        }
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

    /// The state of a tile, once it has one. Unless the block `may_wait`, that is zero after a while.
    fn wait_for(&self, tile: usize, may_wait: bool) -> u64 {
        let (mut state, mut loads) = (0, 0u32);
        while state == 0 && (may_wait || loads < MOST_LOADS) {
            state = if const { is_word::<T>() } {
                self.states[tile].load(Relaxed)
            } else {
                self.states[tile].load(Acquire)
            };
            loads = loads.wrapping_add(1);
        }
        state
    }

    /// The prefix of a tile in this state, or else its total.
    fn value_of(&self, tile: usize, state: u64) -> T {
        if const { is_word::<T>() } {
            from_word(state as u32)
        } else if state >= HAS_PREFIX {
            self.prefixes[tile]
        } else {
            self.totals[tile]
        }
    }
}

/// Where the block's look back has ended, or zero: twice the place after the nearest prefix, or one more
/// than that if a tile that it has given up on is nearer.
#[device]
fn nearest_end(acc: &impl Acc<1>) -> Shared<[u32; 1]> {
    acc.shared()
}
