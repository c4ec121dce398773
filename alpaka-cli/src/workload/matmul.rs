//! A product of square matrices, in tiles.

use super::definition::{Definition, Step, inputs};
use super::input::{self, Array};
use super::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;
use rayon::prelude::*;

/// A frame is so many rows and columns of the product, which it sums so many terms at a time.
const ROWS: usize = 128;
const COLUMNS: usize = 256;
const TERMS: usize = 64;

#[kernel(frame = [ROWS, COLUMNS])]
fn matmul(acc: &impl Acc<2>, a: View<f32, 2>, b: View<f32, 2>, mut c: ViewMut<f32, 2>) {
    for frame in acc.frames() {
        let [row, column] = frame.origin();
        let mut sum = acc.tile::<f32, ROWS, COLUMNS>(0.0);
        for k in (0..a.extents()[1]).step_by(TERMS) {
            let left = acc.load_tile::<_, ROWS, TERMS>(a, [row, k]);
            let right = acc.load_tile::<_, TERMS, COLUMNS>(b, [k, column]);
            sum.add_product(&left, &right);
        }
        sum.store(&mut c, [row, column]);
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
        let spec = FrameSpec::over(self.extents());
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
