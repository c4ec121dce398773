//! Escape times of the Mandelbrot set: an inner loop whose length differs among neighbours.

use super::definition::{Definition, Step, inputs};
use super::input::{self, Array};
use super::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;
use std::ops::{Range, RangeInclusive};

const LIMIT: u32 = 256;

/// The pixels that the host iterates too. Of the others it asks only that they were written.
const SAMPLES: usize = 1 << 18;

#[kernel(contract)]
fn mandelbrot(
    acc: &impl Acc<2>,
    real: View<f32>,
    imaginary: View<f32>,
    mut steps: ViewMut<u32, 2>,
) {
    for [row, column] in acc.elements(steps.extents()) {
        let (cx, cy) = (real[column], imaginary[row]);
        let (mut x, mut y, mut count) = (0.0, 0.0, 0);
        while count < LIMIT && x * x + y * y <= 4.0 {
            (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
            count += 1;
        }
        steps[[row, column]] = count;
    }
}

pub struct Mandelbrot {
    real: Array<f32>,
    imaginary: Array<f32>,
}

/// A random place in each of `len` equal parts of a range.
fn axis(seed: u64, len: usize, Range { start, end }: Range<f64>) -> Array<f32> {
    Array::new(len, move |i| {
        (start + (end - start) * (i as f64 + input::fraction(seed, i)) / len as f64) as f32
    })
}

/// The counts that `f32` can give. The orbit is chaotic, so near the set's edge they depend on
/// what is fused. This follows it in `f64`, with a disc that holds every such rounding.
fn possible_counts(cx: f64, cy: f64) -> RangeInclusive<u32> {
    let (mut x, mut y, mut radius, mut least) = (0.0f64, 0.0f64, 0.0, LIMIT);
    for count in 0..LIMIT {
        let norm = (x * x + y * y).sqrt();
        let rounding = check::epsilons(2.0) * ((norm + radius).powi(2) + cx.abs() + cy.abs());
        // Also once the orbit has overflowed, and the disc says nothing more.
        if !(..2.0).contains(&(norm + radius + rounding)) {
            least = least.min(count);
        }
        if norm - radius - rounding > 2.0 {
            return least..=count;
        }
        radius = (2.0 * norm + radius) * radius + rounding;
        (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
    }
    least..=LIMIT
}

impl Definition<2> for Mandelbrot {
    type Output = u32;
    const UNIT: &str = "Gpixels/s";
    const SIZES: Sizes = Sizes {
        full: 8192 * 8192,
        full_on_cpu: 1024 * 1024,
        quick: 64 * 64,
        simulated: 32 * 32,
    };

    fn new(pixels: usize) -> Self {
        let [rows, columns] = input::grid(pixels, 1);
        Self {
            real: axis(1, columns, -2.0..0.5),
            imaginary: axis(2, rows, -1.25..1.25),
        }
    }

    fn extents(&self) -> [usize; 2] {
        [self.imaginary.len, self.real.len]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.real, self.imaginary]
    }

    fn work(&self) -> f64 {
        self.real.len as f64 * self.imaginary.len as f64
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<u32, 2>> {
        let (real, imaginary) = (self.real.upload(queue)?, self.imaginary.upload(queue)?);
        Ok(move |queue: &Queue, steps: &mut Buffer<u32, 2>| {
            let spec = FrameSpec::over(steps.extents());
            queue.enqueue(spec, mandelbrot(&real, &imaginary, steps))
        })
    }

    fn first_mismatch(&self, steps: &[u32]) -> Option<String> {
        check::each("pixel", steps, |i, found| {
            let possible = if check::is_sampled(i, steps.len(), SAMPLES) {
                let (row, column) = (i / self.real.len, i % self.real.len);
                possible_counts(self.real.at(column).into(), self.imaginary.at(row).into())
            } else {
                1..=LIMIT
            };
            (!possible.contains(&found)).then(|| format!("in {possible:?}"))
        })
    }
}
