//! Marks some elements of a tile, and visits those with their ranks.
//!
//! Each thread counts the marks of a few neighbouring words. A block of several threads then lists the marked
//! places in shared memory, so that neighbouring threads write neighbouring results.

use super::super::marks::{Marks, WORD};
use crate::prelude::*;
use alpaka_frontend::lang::shared_memory_limit;

/// The shared memory that a block must have for the list. It leaves room for a tile of values.
const ROOM_FOR_LIST: usize = 48 << 10;

/// The elements that a thread reads before it writes any, so that its loads overlap.
const BATCH: usize = 4;

/// The bytes of the largest element that lanes pass to their neighbours. A shuffle refuses longer arrays.
const MOST_SHUFFLED: usize = 64;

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
fn slot(rank: u32) -> u32 {
    rank + rank / (2 * u32::BITS) * 2
}

#[device]
fn words_per_thread(acc: &impl Acc<1>, full: usize) -> usize {
    full.div_ceil(WORD)
        .div_ceil(acc.get_extents_of(Block, Threads)[0])
}

/// Visits this thread's words, in their order.
#[device]
fn own_words(acc: &impl Acc<1>, full: usize, mut visit: impl FnMut(usize)) {
    let ([thread], each) = (
        acc.get_idx_within(Block, Threads),
        words_per_thread(acc, full),
    );
    for step in 0..each {
        if thread * each + step < full.div_ceil(WORD) {
            visit(thread * each + step);
        }
    }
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
            list: acc.shared_view(if has_list {
                slot(full as u32) as usize
            } else {
                1
            }),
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
        let rows = full / threads;
        let has_whole_warps = acc.get_warp_size() == WORD && threads % WORD == 0;
        let is_marked = |at: usize| {
            if NEIGHBOURS {
                at == 0 || test(from[at - 1], from[at])
            } else {
                test(from[at], from[at])
            }
        };
        let can_vote = has_whole_warps && const { !NEIGHBOURS || size_of::<T>() <= MOST_SHUFFLED };
        if can_vote && rows <= WORD && rows * threads == full && len == full {
            // A warp takes `rows` neighbouring words. It votes for each, and each lane keeps one.
            let (lane, first_word) = (thread % WORD, thread / WORD * rows);
            let part = from.slice(first..first + full);
            let mut above = from[(first + first_word * WORD).saturating_sub(1)];
            let mut own = 0;
            #[unroll]
            for row in 0..rows {
                // With no branch here, the loads of all rows overlap.
                let element = part[(first_word + row) * WORD + lane];
                let vote = if NEIGHBOURS {
                    let passed = if lane == WORD - 1 { above } else { element };
                    let left = acc.shuffle(passed, (lane + WORD - 1) % WORD);
                    (row == 0 && first + thread == 0) | test(left, element)
                } else {
                    test(element, element)
                };
                let word = acc.ballot(vote).bits() as u32;
                (own, above) = (if lane == row { word } else { own }, element);
            }
            if lane < rows {
                self.marks.words[first_word + lane] = own;
            }
        } else {
            for [word] in acc.idx_map((Block, Threads), IdxRange::new([self.marks.words.len()])) {
                let (mut bits, mut at) = (0, len.min((word + 1) * WORD));
                while at > word * WORD {
                    at -= 1;
                    bits = 2 * bits + u32::from(is_marked(first + at));
                }
                self.marks.words[word] = bits;
            }
        }
        acc.sync_block_threads();

        let mut own = 0;
        own_words(acc, full, |word| own += self.marks.words[word].count_ones());
        let through = acc.block_inclusive_scan(own, |a, b| a + b);
        let mut count = acc.shared::<u32>();
        if thread + 1 == threads {
            count.set(through);
        }
        acc.sync_block_threads();
        self.rank = full.min((through - own) as usize);
        self.count = full.min(count.get() as usize);
    }

    /// Marks the others of the tile's `len` elements instead.
    pub fn invert(&mut self, acc: &impl Acc<1>, len: usize) {
        let [thread] = acc.get_idx_within(Block, Threads);
        let first = thread * words_per_thread(acc, self.full) * WORD;
        own_words(acc, self.full, |word| {
            let bits = len.saturating_sub(word * WORD).min(WORD);
            self.marks.words[word] ^= ((1u64 << bits) - 1) as u32;
        });
        self.rank = len.min(first).saturating_sub(self.rank);
        self.count = len.saturating_sub(self.count);
    }

    /// Calls `write` with the rank of each mark, its place, and the element of `part` there. It ends with a barrier.
    pub fn for_each<T: Element>(
        &mut self,
        acc: &impl Acc<1>,
        part: View<T>,
        mut write: impl FnMut(u32, usize, T),
    ) {
        let mut next = self.rank as u32;
        own_words(acc, self.full, |word| {
            let mut bits = self.marks.words[word];
            while bits != 0 {
                let at = word * WORD + bits.trailing_zeros() as usize;
                if self.has_list {
                    self.list[slot(next)] = at as u16;
                } else {
                    write(next, at, part[at]);
                }
                (bits, next) = (bits & (bits - 1), next + 1);
            }
        });
        acc.sync_block_threads();
        if !self.has_list {
            return;
        }
        let ([thread], [threads]) = (
            acc.get_idx_within(Block, Threads),
            acc.get_extents_of(Block, Threads),
        );
        let (count, mut first) = (self.count as u32, thread as u32);
        while first < count {
            let rank = |step: usize| first + (step * threads) as u32;
            let batch: [(usize, T); BATCH] = std::array::from_fn(|step| {
                let at = usize::from(self.list[slot(rank(step).min(count - 1))]);
                (at, part[at])
            });
            #[unroll]
            for step in 0..BATCH {
                if rank(step) < count {
                    write(rank(step), batch[step].0, batch[step].1);
                }
            }
            first = rank(BATCH);
        }
        acc.sync_block_threads();
    }
}
