//! Marks some elements of a tile, and visits those with their ranks.
//!
//! Each thread counts the marks of a few neighbouring words. A block of several threads then lists the marked
//! places in shared memory, so that neighbouring threads write neighbouring results.

use super::super::marks::{Marks, WORD};
use crate::prelude::*;
use alpaka_core::lang::shared_memory_limit;

/// The shared memory that a block must have for the list. It leaves room for a tile of values.
const ROOM_FOR_LIST: usize = 48 << 10;

/// The elements that a thread reads before it writes any, so that its loads overlap.
const BATCH: usize = 4;

#[derive(Views)]
pub struct Sieve {
    pub marks: Marks,
    /// The marks in the tile.
    pub count: usize,
    /// The length of a tile, a constant.
    full: usize,
    /// The marks before this thread's words.
    rank: usize,
    has_list: bool,
    list: ViewMut<u16>,
}

/// Where the list has this rank. The gaps keep threads that list full words in different banks.
#[device]
fn slot(rank: usize) -> usize {
    rank + rank / (2 * WORD) * 2
}

#[device]
impl Sieve {
    pub fn new(acc: &impl Acc<1>, full: usize) -> Self {
        let [threads] = acc.get_extents_of(Block, Threads);
        let has_list = threads > 1 && shared_memory_limit() >= ROOM_FOR_LIST;
        Self {
            marks: Marks::new(acc, full),
            count: 0,
            full,
            rank: 0,
            has_list,
            list: acc.shared_view(if has_list { slot(full) } else { 1 }),
        }
    }

    /// Marks and counts the elements of a tile for which `test` holds. It ends with a barrier.
    ///
    /// With `NEIGHBOURS`, `test` gets the element before and the element, and the first of `from` is marked unasked.
    /// Otherwise it gets the element twice.
    pub fn mark<T: Element, const NEIGHBOURS: bool>(
        &mut self,
        acc: &impl Acc<1>,
        from: View<T>,
        first: usize,
        test: &impl Fn(T, T) -> bool,
    ) {
        let ([thread], [threads]) = (
            acc.get_idx_within(Block, Threads),
            acc.get_extents_of(Block, Threads),
        );
        let (full, len) = (self.full, self.full.min(from.len() - first));
        let (rows, warps) = (full / threads, threads / WORD);
        let has_whole_warps = acc.get_warp_size() == WORD && threads % WORD == 0;
        let is_marked = |at: usize| {
            if NEIGHBOURS {
                at == 0 || test(from[at - 1], from[at])
            } else {
                test(from[at], from[at])
            }
        };
        if has_whole_warps && rows <= WORD && rows * threads == full && len == full {
            // A warp votes for one word in each row of the tile, and each lane keeps one of those.
            let (part, lane) = (from.slice(first..first + full), thread % WORD);
            let (is_first_marked, mut own) = (is_marked(first + thread), 0);
            #[unroll]
            for row in 0..rows {
                let at = row * threads + thread;
                let vote = (row > 0 && test(part[at - usize::from(NEIGHBOURS)], part[at]))
                    || (row == 0 && is_first_marked);
                let word = acc.ballot(vote).bits() as u32;
                if lane == row {
                    own = word;
                }
            }
            if lane < rows {
                self.marks.words[lane * warps + thread / WORD] = own;
            }
        } else {
            for [word] in acc.idx_map((Block, Threads), IdxRange::new([self.marks.words.len()])) {
                let mut bits = 0;
                for bit in 0..len.saturating_sub(word * WORD).min(WORD) {
                    bits |= u32::from(is_marked(first + word * WORD + bit)) << bit;
                }
                self.marks.words[word] = bits;
            }
        }
        acc.sync_block_threads();

        let ((start, end), mut own) = (self.own_words(acc), 0);
        for word in start..end {
            own += self.marks.words[word].count_ones();
        }
        let through = acc.block_inclusive_scan(own, |a, b| a + b);
        let mut count = acc.shared::<u32>();
        if thread + 1 == threads {
            count.set(through);
        }
        acc.sync_block_threads();
        (self.rank, self.count) = ((through - own) as usize, count.get() as usize);
    }

    fn own_words(&self, acc: &impl Acc<1>) -> (usize, usize) {
        let ([thread], words) = (acc.get_idx_within(Block, Threads), self.marks.words.len());
        let each = words.div_ceil(acc.get_extents_of(Block, Threads)[0]);
        (words.min(thread * each), words.min((thread + 1) * each))
    }

    /// Marks the others of the tile's `len` elements instead.
    pub fn invert(&mut self, acc: &impl Acc<1>, len: usize) {
        let (start, end) = self.own_words(acc);
        for word in start..end {
            let bits = len.saturating_sub(word * WORD).min(WORD);
            self.marks.words[word] ^= ((1u64 << bits) - 1) as u32;
        }
        (self.rank, self.count) = (len.min(start * WORD) - self.rank, len - self.count);
    }

    /// Calls `write` with the rank of each mark, its place, and the element of `part` there. It ends with a barrier.
    pub fn for_each<T: Element>(
        &mut self,
        acc: &impl Acc<1>,
        part: View<T>,
        mut write: impl FnMut(usize, usize, T),
    ) {
        let ((start, end), mut rank) = (self.own_words(acc), self.rank);
        for word in start..end {
            let mut bits = self.marks.words[word];
            while bits != 0 {
                let at = word * WORD + bits.trailing_zeros() as usize;
                if self.has_list {
                    self.list[slot(rank)] = at as u16;
                } else {
                    write(rank, at, part[at]);
                }
                (bits, rank) = (bits & (bits - 1), rank + 1);
            }
        }
        acc.sync_block_threads();
        if !self.has_list {
            return;
        }
        let ([thread], [threads]) = (
            acc.get_idx_within(Block, Threads),
            acc.get_extents_of(Block, Threads),
        );
        let count = self.count.min(self.full);
        for first in (thread..count).step_by(BATCH * threads) {
            let batch: [(usize, T); BATCH] = std::array::from_fn(|step| {
                let at = usize::from(self.list[slot((first + step * threads).min(count - 1))]);
                (at, part[at])
            });
            #[unroll]
            for step in 0..BATCH {
                if first + step * threads < count {
                    write(first + step * threads, batch[step].0, batch[step].1);
                }
            }
        }
        acc.sync_block_threads();
    }
}
