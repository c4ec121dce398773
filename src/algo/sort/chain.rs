//! How a tile learns where its digits go, within the launch that moves them.
//!
//! For each digit, a tile publishes its count, and later its end: the place after its last element in the
//! output. To find its start, it adds the counts of the tiles before it to the nearest end.
//!
//! Tiles are handed out by a ticket, so a block only ever waits for blocks that have started.

use super::tile::{DIGITS, Pass};
use crate::ApiKind;
use crate::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

/// A word has its number in these low bits, and above them a stamp. That rises from zero through a count and an
/// end for each pass, so the words are cleared only once.
const NUMBER_BITS: u32 = 56;

/// The tiles whose words are loaded at once.
const WINDOW: usize = 8;

/// Whether tiles are chained. A CPU is faster with long segments, and without counting in each tile.
#[device]
pub fn is_chained(has_forward_progress: bool, api: ApiKind) -> bool {
    has_forward_progress && api != ApiKind::Cpu
}

/// The words of a chain, which start at zero.
#[derive(Views)]
pub struct Chain {
    /// For each pass and digit, the count in the whole input. Then each pass's next ticket.
    pub passes: AtomicView<u64>,
    /// For each tile and digit.
    pub tiles: AtomicView<u64>,
}

#[device]
fn stamp(pass: Pass, is_end: bool) -> u64 {
    (2 * u64::from(pass.number) + 1 + u64::from(is_end)) << NUMBER_BITS
}

#[device]
impl Chain {
    /// The tile for this block. It holds a barrier, and there must be another before the next call.
    pub fn next_tile(&self, acc: &impl Acc<1>, pass: Pass) -> usize {
        let mut ticket = acc.shared::<u32>();
        if acc.get_idx_within(Block, Threads) == [0] {
            let next = self.passes.len() - 1 - pass.number as usize;
            ticket.set(self.passes[next].fetch_add(1, Relaxed) as u32);
        }
        acc.sync_block_threads();
        ticket.get() as usize
    }

    pub fn publish_count(&self, pass: Pass, (tile, digit): (usize, usize), count: usize) {
        self.tiles[tile * DIGITS + digit].store(stamp(pass, false) | count as u64, Relaxed);
    }

    /// The place in the output of the tile's first element with this digit. It publishes the end.
    pub fn start(&self, pass: Pass, (tile, digit): (usize, usize), count: usize) -> usize {
        let start = if tile == 0 {
            let first = pass.number as usize * DIGITS;
            (first..first + digit).fold(0, |sum, at| sum + self.passes[at].load(Relaxed))
        } else {
            self.look_back(pass, tile, digit)
        };
        let end = start + count as u64;
        self.tiles[tile * DIGITS + digit].store(stamp(pass, true) | end, Relaxed);
        start as usize
    }

    fn look_back(&self, pass: Pass, mut tile: usize, digit: usize) -> u64 {
        let (mut sum, last) = (0u64, self.tiles.len() - 1);
        loop {
            let words: [u64; WINDOW] = std::array::from_fn(|back| {
                let other = tile.saturating_sub(back + 1);
                self.tiles[(other * DIGITS + digit).min(last)].load(Relaxed)
            });
            for word in words {
                // The first tile's count is of no use: only its end has the smaller digits.
                if word < stamp(pass, tile == 1) {
                    break;
                }
                sum = sum.wrapping_add(word);
                if word >= stamp(pass, true) {
                    return sum & !(u64::MAX << NUMBER_BITS);
                }
                tile -= 1;
            }
        }
    }
}
