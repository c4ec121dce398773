//! What a seed changes: the things about a launch that a kernel must not rely on.

use alpaka_ir::{Error, Result};
use std::ops::RangeInclusive;

/// The most devices that `ALPAKA_SIM_SEED` may ask for.
const MOST_SEEDS: u64 = 1024;

#[derive(Clone, Copy)]
pub struct Variation {
    pub seed: Option<u64>,
    /// The threads in a warp.
    pub lanes: usize,
    /// The most threads in a block under a frame spec.
    pub frame_threads: usize,
    /// The most blocks along an axis under a frame spec. A block then takes several frames.
    pub frame_blocks: u32,
    /// What it tells kernels, so that they take either way.
    pub has_forward_progress: bool,
}

impl Variation {
    /// As on CUDA, with threads and blocks in order.
    pub const NONE: Self = Self {
        seed: None,
        lanes: 32,
        frame_threads: 256,
        frame_blocks: u32::MAX,
        has_forward_progress: true,
    };

    /// Lists of coprime lengths, so that a few seeds in a row meet every value, and 630 every combination.
    pub fn of(seed: u64) -> Self {
        fn pick<T: Copy>(seed: u64, choices: &[T]) -> T {
            choices[(seed % choices.len() as u64) as usize]
        }
        Self {
            seed: Some(seed),
            lanes: pick(seed, &[8, 32, 16, 1, 4, 64, 2]),
            frame_threads: pick(seed, &[64, 256, 1, 32, 128, 8, 16, 2, 4]),
            frame_blocks: pick(seed, &[u32::MAX, 3, u32::MAX, 1, 7]),
            has_forward_progress: pick(seed, &[true, false]),
        }
    }

    pub fn name(&self) -> String {
        match self.seed {
            None => "Simulator".into(),
            Some(seed) => format!(
                "Simulator with seed {seed} (blocks of up to {}, warps of {})",
                self.frame_threads, self.lanes
            ),
        }
    }

    /// The linear indices of `count` blocks, in the order in which they run.
    pub fn blocks(&self, count: u64) -> BlockOrder {
        let Some(mut random) = self.random(count) else {
            return BlockOrder {
                first: 0,
                step: 1,
                count,
            };
        };
        let (first, mut step) = (random.below(count), random.below(count));
        while greatest_common_divisor(step, count) != 1 {
            step += 1;
        }
        BlockOrder { first, step, count }
    }

    /// A stream of numbers of its own for each `purpose`, if there is a seed.
    pub fn random(&self, purpose: u64) -> Option<Random> {
        self.seed.map(|seed| Random(Random(seed).next() ^ purpose))
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 {
        a
    } else {
        greatest_common_divisor(b, a % b)
    }
}

/// A permutation that takes no memory.
#[derive(Clone, Copy)]
pub struct BlockOrder {
    first: u64,
    step: u64,
    pub count: u64,
}

impl BlockOrder {
    pub fn nth(self, turn: u64) -> u64 {
        ((u128::from(turn) * u128::from(self.step) + u128::from(self.first))
            % u128::from(self.count)) as u64
    }
}

/// SplitMix64. It is spelled out so that a seed means the same in every release.
pub struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.next() % bound
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u64 + 1) as usize);
        }
    }
}

pub fn seeds_from_environment() -> Result<Option<RangeInclusive<u64>>> {
    let value = std::env::var_os("ALPAKA_SIM_SEED").unwrap_or_default();
    let text = value.to_string_lossy();
    if text.trim().is_empty() {
        return Ok(None);
    }
    parse_seeds(&text).map(Some).ok_or_else(|| {
        Error::Invalid(format!("ALPAKA_SIM_SEED is {value:?}; set it to a number, or to a range of 1 to {MOST_SEEDS} numbers such as 0..8"))
    })
}

fn parse_seeds(text: &str) -> Option<RangeInclusive<u64>> {
    let number = |text: &str| text.trim().parse::<u64>().ok();
    let (first, last) = match text.split_once("..") {
        None => (number(text)?, number(text)?),
        Some((first, end)) => match end.strip_prefix('=') {
            Some(last) => (number(first)?, number(last)?),
            None => (number(first)?, number(end)?.checked_sub(1)?),
        },
    };
    (last.checked_sub(first)? < MOST_SEEDS).then_some(first..=last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_block_runs_once() {
        for (seed, count) in (0..20).flat_map(|seed| (1..40).map(move |count| (seed, count))) {
            let order = Variation::of(seed).blocks(count);
            let mut blocks = Vec::from_iter((0..count).map(|turn| order.nth(turn)));
            blocks.sort_unstable();
            assert!(
                blocks.into_iter().eq(0..count),
                "{count} blocks with seed {seed}"
            );
        }
    }

    #[test]
    fn seeds_are_written_as_in_rust() {
        for (text, seeds) in [(" 7\r\n", 7..=7), ("0..8", 0..=7), ("2 ..= 4", 2..=4)] {
            assert_eq!(parse_seeds(text), Some(seeds));
        }
        for text in ["x", "-1", "3..3", "0..0", "..4", "1,2", "0..1025"] {
            assert_eq!(parse_seeds(text), None, "{text}");
        }
    }
}
