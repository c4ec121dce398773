//! Smith-Waterman scores of DNA reads against their targets, with affine gaps.

use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::{self, Array};
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const BASES: usize = 150;
const MATCH: i16 = 2;
const MISMATCH: i16 = -3;
/// The cost of a gap's first base, and of each further one.
const OPEN: i16 = 7;
const EXTEND: i16 = 2;

#[kernel]
fn align(acc: &impl Acc<1>, reads: View<u8, 2>, targets: View<u8, 2>, mut scores: ViewMut<i16>) {
    for pair in acc.elements(scores.len()) {
        let mut above = [0i16; BASES];
        let mut vertical_gap = [0i16; BASES];
        let mut best = 0;
        for i in 0..BASES {
            let base = reads[[pair, i]];
            let (mut diagonal, mut left, mut horizontal_gap) = (0i16, 0i16, 0i16);
            for j in 0..BASES {
                vertical_gap[j] = (vertical_gap[j] - EXTEND).max(above[j] - OPEN);
                horizontal_gap = (horizontal_gap - EXTEND).max(left - OPEN);
                let substitution = if base == targets[[pair, j]] {
                    MATCH
                } else {
                    MISMATCH
                };
                let score = (diagonal + substitution)
                    .max(vertical_gap[j])
                    .max(horizontal_gap)
                    .max(0);
                diagonal = above[j];
                above[j] = score;
                left = score;
                best = score.max(best);
            }
        }
        scores[pair] = best;
    }
}

/// The cells of one pair's matrix.
const CELLS: usize = BASES * BASES;
/// The pairs that the host aligns too. Of the others it asks only for a possible score.
const SAMPLES: usize = 1024;

pub struct Align {
    reads: Array<u8>,
    targets: Array<u8>,
}

impl Align {
    /// Gotoh's form: the best scores that end in two bases, in a gap in the target, and in one in the read.
    fn expected(&self, pair: usize) -> i16 {
        const NONE: i16 = i16::MIN / 2;
        let bases = |all: &Array<u8>| Vec::from_iter((0..BASES).map(|i| all.at(pair * BASES + i)));
        let (read, target) = (bases(&self.reads), bases(&self.targets));
        let mut ends = vec![[[NONE; 3]; BASES + 1]; BASES + 1];
        let any = |[a, b, c]: [i16; 3]| a.max(b).max(c);
        let mut best = 0;
        for i in 0..BASES {
            for j in 0..BASES {
                let (before, up, left) = (ends[i][j], ends[i][j + 1], ends[i + 1][j]);
                let paired = any(before).max(0)
                    + if read[i] == target[j] {
                        MATCH
                    } else {
                        MISMATCH
                    };
                ends[i + 1][j + 1] = [
                    paired,
                    (any(up) - OPEN).max(up[1] - EXTEND),
                    (any(left) - OPEN).max(left[2] - EXTEND),
                ];
                best = best.max(paired);
            }
        }
        best
    }
}

impl Definition for Align {
    type Output = i16;
    const UNIT: &str = "Gcells/s";
    const SIZES: Sizes = Sizes {
        full: CELLS << 18,
        full_on_cpu: CELLS << 14,
        quick: CELLS * 34,
        simulated: CELLS,
    };

    fn new(cells: usize) -> Self {
        let len = cells.div_ceil(CELLS) * BASES;
        let base = |seed, i| b"ACGT"[input::bits(seed, i) as usize % 4];
        // Each third of a read is shifted against its target, which makes gaps. One base in 16 is noise.
        let read = move |i: usize| match input::bits(2, i) % 16 {
            0 => base(3, i),
            _ => base(1, i + input::bits(4, i / (BASES / 3)) as usize % 4),
        };
        Self {
            reads: Array::new(len, read),
            targets: Array::new(len, move |i| base(1, i)),
        }
    }

    fn extents(&self) -> [usize; 1] {
        [self.reads.len / BASES]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.reads, self.targets]
    }

    fn work(&self) -> f64 {
        self.reads.len as f64 * BASES as f64
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<i16>> {
        let [pairs] = self.extents();
        let reads = self.reads.upload_shaped(queue, [pairs, BASES])?;
        let targets = self.targets.upload_shaped(queue, [pairs, BASES])?;
        Ok(move |queue: &Queue, scores: &mut Buffer<i16>| {
            queue.enqueue(FrameSpec::over(pairs), align(&reads, &targets, scores))
        })
    }

    fn first_mismatch(&self, scores: &[i16]) -> Option<String> {
        let possible = 0..=MATCH * BASES as i16;
        check::each("pair", scores, |pair, found| {
            match check::is_sampled(pair, scores.len(), SAMPLES) {
                true => check::equal(found, self.expected(pair)),
                false => (!possible.contains(&found)).then(|| format!("in {possible:?}")),
            }
        })
    }
}
