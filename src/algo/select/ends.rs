//! How a tile learns the number of marks before it.
//!
//! A tile's *end* is the number of marks up to its last element. Where blocks may wait for each other, a tile
//! publishes its count, adds the counts before it to the nearest end, and publishes its own end. Tiles are then
//! handed out by a ticket, so a block only ever waits for blocks that have started. Elsewhere a launch counts and a
//! scan adds up, before the launch that writes.

use super::super::{inclusive_sum_in_place, scratch};
use super::Sieve;
use crate::prelude::*;
use crate::{BufferRef, Frame, HostClosure, Result};
use std::sync::atomic::Ordering::Relaxed;

/// A word is this, or a tile's count plus `COUNT`, or its end.
const PENDING: usize = usize::MAX;
const COUNT: usize = 1 << (usize::BITS - 1);

#[derive(Views)]
pub struct Ends {
    /// One for each tile, and then the last ticket.
    pub words: ViewMut<usize>,
    pub is_chained: bool,
}

#[device]
impl Ends {
    pub fn tiles(&self) -> usize {
        self.words.len() - 1
    }

    /// The tile for this block. There must be a barrier before the next call.
    pub fn next_tile(&mut self, acc: &impl Acc<1>, frame: Frame<1>) -> usize {
        let tiles = self.tiles();
        if !self.is_chained {
            // The last tiles to be counted may still be in the cache.
            return tiles - 1 - frame.index()[0];
        }
        let mut ticket = acc.shared::<u32>();
        if acc.get_idx_within(Block, Threads) == [0] {
            let last = self.words.as_atomic()[tiles].fetch_add(1, Relaxed);
            ticket.set(last.wrapping_add(1) as u32);
        }
        acc.sync_block_threads();
        // The bound lets the compiler compute the tile's indices in 32 bits.
        (ticket.get() as usize).min(tiles - 1)
    }

    pub fn publish_count(&mut self, acc: &impl Acc<1>, tile: usize, count: usize) {
        self.publish(acc, tile, COUNT + count);
    }

    fn publish(&mut self, acc: &impl Acc<1>, tile: usize, word: usize) {
        if self.is_chained && acc.get_idx_within(Block, Threads) == [0] {
            self.words.as_atomic()[tile].store(word, Relaxed);
        }
    }

    /// The marks before a tile, which has published its `count`.
    pub fn start(&mut self, acc: &impl Acc<1>, tile: usize, count: usize) -> usize {
        if !self.is_chained {
            return if tile > 0 { self.words[tile - 1] } else { 0 };
        }
        let ([thread], [threads]) = (
            acc.get_idx_within(Block, Threads),
            acc.get_extents_of(Block, Threads),
        );
        let (mut start, mut unseen) = (0, tile);
        while unseen > 0 {
            let mut word = if thread < unseen { PENDING } else { 0 };
            while word == PENDING {
                word = self.words.as_atomic()[unseen - 1 - thread].load(Relaxed);
            }
            let up_to_an_end = |near: usize, far: usize| {
                if near < COUNT {
                    near
                } else {
                    near - COUNT + far
                }
            };
            let sum = acc.block_reduce(word, up_to_an_end);
            start += sum % COUNT;
            unseen = if sum < COUNT {
                0
            } else {
                unseen.saturating_sub(threads)
            };
        }
        self.publish(acc, tile, start + count);
        start
    }
}

#[kernel(frame = [L::LEN])]
fn count_marks<T: Element, L: Tiling, const NEIGHBOURS: bool>(
    acc: &impl Acc<1>,
    from: View<T>,
    test: impl Fn(T, T) -> bool,
    mut counts: ViewMut<usize>,
) {
    let mut sieve = Sieve::new(acc, const { L::LEN });
    for frame in acc.frames() {
        sieve.mark::<T, NEIGHBOURS>(acc, from, frame.origin()[0], &test);
        if acc.get_idx_within(Block, Threads) == [0] {
            counts[frame.index()] = sieve.count;
        }
    }
}

/// The length of a tile, as a type: a constant parameter cannot be computed from the type of the elements.
pub trait Tiling: 'static {
    const LEN: usize;
}

/// The words of [`Ends`], for the marks that [`Sieve::mark`] gives. After the launch that takes them, they are the ends.
pub fn prepare_ends<T: Element, L: Tiling, const NEIGHBOURS: bool, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T>,
    test: impl HostClosure<(T, T), bool>,
    is_chained: bool,
) -> Result<Buffer<usize, 1, A>> {
    let tiles = from.len().div_ceil(L::LEN);
    let mut words = scratch(queue, tiles + 1)?;
    if is_chained {
        queue.fill(&mut words, PENDING)?;
    } else {
        queue.enqueue(
            FrameSpec::over(from.len()).with_cpu_lanes(1),
            count_marks::<T, L, NEIGHBOURS>(from, test, words.view_mut(..tiles)?),
        )?;
        inclusive_sum_in_place(queue, words.view_mut(..tiles)?)?;
    }
    Ok(words)
}
