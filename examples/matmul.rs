//! A matrix product in tiles. The compiler chooses the threads and the shared memory, and handles the edges.

use alpaka::prelude::*;
use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use std::iter::repeat_with;

/// Multiplies two square matrices, and checks the product on the host.
#[derive(Parser)]
struct Arguments {
    /// Rows and columns of each matrix
    #[arg(default_value_t = 70, value_parser = value_parser!(u16).range(1..=16384))]
    size: u16,
}

/// A frame is so many rows and columns of the product, which it sums so many terms at a time.
const ROWS: usize = 64;
const COLUMNS: usize = 64;
const TERMS: usize = 64;

#[kernel(frame = [ROWS, COLUMNS])]
fn multiply(acc: &impl Acc<2>, a: View<f32, 2>, b: View<f32, 2>, mut c: ViewMut<f32, 2>) {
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

fn times_vector(matrix: &[f32], vector: &[f64]) -> Vec<f64> {
    let dot = |row: &[f32]| row.iter().zip(vector).map(|(&a, b)| f64::from(a) * b).sum();
    matrix.chunks(vector.len()).map(dot).collect()
}

fn main() -> Result<()> {
    let size = usize::from(Arguments::parse().size);
    // With small integers nothing is rounded, so the check needs no tolerance.
    let mut random = fastrand::Rng::with_seed(1);
    let mut matrix =
        || Vec::from_iter(repeat_with(|| f32::from(random.i8(-8..=8))).take(size * size));
    let (a, b) = (matrix(), matrix());
    // Freivalds' check: C x = A (B x) for a random x. It costs size² where a product costs size³.
    let x = Vec::from_iter(repeat_with(|| f64::from(random.u16(1..))).take(size));
    let expected = times_vector(&a, &times_vector(&b, &x));

    for device in alpaka::devices()? {
        let queue = device.queue_with(QueueOptions::default().profiling())?;
        let a = queue.upload_shaped(&a, [size, size])?;
        let b = queue.upload_shaped(&b, [size, size])?;
        let mut c = queue.zeros([size, size])?;
        let spec = FrameSpec::over([size, size]);
        // The first launch is off the clock, because some drivers compile a kernel only then.
        queue.enqueue(spec, multiply(&a, &b, &mut c))?;
        queue.wait()?;
        let product = queue.after(&[], |queue| queue.enqueue(spec, multiply(&a, &b, &mut c)))?;
        let gflops = 2e-9 * (size as f64).powi(3) / product.duration()?.as_secs_f64();

        let found = times_vector(&queue.download(&c)?, &x);
        let wrong = found.iter().zip(&expected).filter(|(a, b)| a != b).count();
        println!(
            "{}: {size} x {size} at {gflops:.3} GFLOP/s; {wrong} rows of C x differ from the host's A (B x)",
            device.name()
        );
        ensure!(wrong == 0, "the product is wrong");
    }
    Ok(())
}
