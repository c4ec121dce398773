//! A bit for each element of a tile, in shared memory.

use crate::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

/// The marks in a word.
pub const WORD: usize = 32;

#[derive(Views)]
pub struct Marks {
    /// The lowest bit is the first element.
    pub words: ViewMut<u32>,
}

#[device]
impl Marks {
    /// `full` is the length of a tile, a constant.
    pub fn new(acc: &impl Acc<1>, full: usize) -> Self {
        Self {
            words: acc.shared_view(full.div_ceil(WORD)),
        }
    }

    pub fn clear(&mut self, acc: &impl Acc<1>) {
        for [word] in acc.idx_map((Block, Threads), IdxRange::new([self.words.len()])) {
            self.words[word] = 0;
        }
    }

    pub fn set(&mut self, at: usize) {
        self.words.as_atomic()[at / WORD]
            .within(Block)
            .fetch_or(1 << (at % WORD), Relaxed);
    }

    pub fn has(&self, at: usize) -> bool {
        (self.words[at / WORD] >> (at % WORD)) & 1 == 1
    }

    /// The marks of `start..start + len`, which are fewer than a word.
    pub fn bits(&self, start: usize, len: usize) -> u32 {
        let (low, high) = (start / WORD, (start + len - 1) / WORD);
        let pair = u64::from(self.words[low]) | (u64::from(self.words[high]) << WORD);
        (pair >> (start % WORD)) as u32 & ((1 << len) - 1)
    }
}
