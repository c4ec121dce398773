//! A product of square matrices: tiles in shared memory, and a patch of sums for each thread.

use super::definition::{Definition, Step, inputs};
use super::input::{self, Array};
use super::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;
use rayon::prelude::*;

/// A frame computes a square of the product with this side.
const TILE: usize = 128;
/// The terms of each sum that are in shared memory at a time.
const DEPTH: usize = 2 * PATCH;
/// An element of a frame is a square with this side, so each number that it loads serves several sums.
const PATCH: usize = 8;

/// The elements along a frame's side.
const SIDE: usize = TILE / PATCH;

type Strip = Simd<f32, PATCH>;

/// Neighbours in a row. Zeros beyond the edges let a partial tile take the same path as a whole one.
#[device]
fn strip(matrix: View<f32, 2>, [y, x]: [usize; 2]) -> Strip {
    let [rows, columns] = matrix.extents();
    if y < rows && x + PATCH <= columns {
        return matrix.row(y).load(x);
    }
    Simd::from_fn(|lane| {
        if y < rows && x + lane < columns {
            matrix[[y, x + lane]]
        } else {
            0.0
        }
    })
}

/// Where a strip of `b` starts in its tile's row. The gaps spread neighbours over the banks.
#[device]
fn spread(x: usize) -> usize {
    x * PATCH + x / 4 * 4
}

/// The tiles have two halves: one is in use while the next terms are fetched for the other.
#[kernel(contract, frame = [SIDE, SIDE])]
fn matmul(acc: &impl Acc<2>, a: View<f32, 2>, b: View<f32, 2>, mut c: ViewMut<f32, 2>) {
    // Transposed, so that a patch's entries are neighbours.
    let mut a_tile = acc.shared_view::<f32, 2>([2 * DEPTH, TILE + 4]);
    let mut b_tile = acc.shared_view::<f32, 2>([2 * DEPTH, TILE + SIDE]);
    let ([rows, columns], steps) = (c.extents(), a.extents()[1].div_ceil(DEPTH));
    for frame in acc.frames() {
        let [top, left] = frame.index().map(|index| index * TILE);
        let mut patches = acc.per_element([Strip::splat(0.0); PATCH]);
        for step in 0..steps + 1 {
            let (filling, ready) = (step % 2 * DEPTH, (step + 1) % 2 * DEPTH);
            for [y, x] in frame.elements() {
                let (row, term) = ((y * SIDE + x) / 2, x % 2 * PATCH);
                let next_a = strip(a, [top + row, step * DEPTH + term]);
                let next_b = strip(b, [step * DEPTH + y, left + x * PATCH]);
                if step > 0 {
                    let mut patch = patches[[y, x]];
                    #[unroll]
                    for k in 0..DEPTH {
                        let from_a = a_tile.row(ready + k).load::<PATCH>(y * PATCH);
                        let from_b = b_tile.row(ready + k).load::<PATCH>(spread(x));
                        #[unroll]
                        for row in 0..PATCH {
                            patch[row] = Simd::splat(from_a.0[row]).mul_add(from_b, patch[row]);
                        }
                    }
                    patches[[y, x]] = patch;
                }
                #[unroll]
                for lane in 0..PATCH {
                    a_tile[[filling + term + lane, row]] = next_a.0[lane];
                }
                b_tile.row(filling + y).store(spread(x), next_b);
            }
            acc.sync_block_threads();
        }
        for [y, x] in frame.elements() {
            let patch = patches[[y, x]];
            #[unroll]
            for row in 0..PATCH {
                #[unroll]
                for lane in 0..PATCH {
                    let (y, x) = (top + y * PATCH + row, left + x * PATCH + lane);
                    if y < rows && x < columns {
                        c[[y, x]] = patch[row].0[lane];
                    }
                }
            }
        }
    }
}

pub struct Matmul {
    side: usize,
    a: Array<f32>,
    b: Array<f32>,
}

/// The odd numbers from -7 to 7: nothing is rounded, so the check needs no tolerance.
fn small_integers(seed: u64, len: usize) -> Array<f32> {
    Array::new(len, move |i| (2 * (input::bits(seed, i) % 8)) as f32 - 7.0)
}

fn times_vector(matrix: impl Fn(usize) -> f32 + Sync, vector: &[f64]) -> Vec<f64> {
    let side = vector.len();
    let dot = |row| {
        (0..side)
            .map(|k| f64::from(matrix(row * side + k)) * vector[k])
            .sum()
    };
    (0..side).into_par_iter().map(dot).collect()
}

impl Definition<2> for Matmul {
    type Output = f32;
    const UNIT: &str = "GFLOP/s";
    const SIZES: Sizes = Sizes {
        full: 4096 * 4096,
        full_on_cpu: 1024 * 1024,
        quick: 64 * 64,
        simulated: 16 * 16,
    };

    fn new(elements: usize) -> Self {
        let side = elements.isqrt();
        Self {
            side,
            a: small_integers(1, side * side),
            b: small_integers(2, side * side),
        }
    }

    fn extents(&self) -> [usize; 2] {
        [self.side; 2]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.a, self.b]
    }

    fn work(&self) -> f64 {
        2.0 * (self.side as f64).powi(3)
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f32, 2>> {
        let a = self.a.upload_shaped(queue, self.extents())?;
        let b = self.b.upload_shaped(queue, self.extents())?;
        let spec = FrameSpec::new([self.side.div_ceil(TILE); 2], [TILE / PATCH; 2]);
        Ok(move |queue: &Queue, c: &mut Buffer<f32, 2>| queue.enqueue(spec, matmul(&a, &b, c)))
    }

    /// Freivalds' check: C x = A (B x) for a random x. It covers every entry, at the cost of reading it.
    fn first_mismatch(&self, c: &[f32]) -> Option<String> {
        let x = Vec::from_iter((0..self.side).map(|i| (1 + input::bits(3, i) % 4096) as f64));
        let expected = times_vector(|i| self.a.at(i), &times_vector(|i| self.b.at(i), &x));
        let found = times_vector(|i| c[i], &x);
        check::each("the weighted sum of row", &found, |row, found| {
            check::equal(found, expected[row])
        })
    }
}
