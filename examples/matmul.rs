//! A matrix product in tiles: shared memory for each block, and a patch of sums for each thread.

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

/// A frame computes a square of the product with this side.
const TILE: usize = 64;
/// The terms of each sum that are in shared memory at a time.
const DEPTH: usize = 16;
/// An element of a frame is a patch of that square, so each number that it loads serves several sums.
const ROWS: usize = 4;
const LANES: usize = 8;

/// Zeros beyond the edges let a partial tile take the same path as a whole one.
#[device]
fn entry_or_zero(matrix: View<f32, 2>, [y, x]: [usize; 2]) -> f32 {
    let [rows, columns] = matrix.extents();
    if y < rows && x < columns {
        matrix[[y, x]]
    } else {
        0.0
    }
}

#[kernel(frame = [TILE / ROWS, TILE / LANES])]
fn multiply(acc: &impl Acc<2>, a: View<f32, 2>, b: View<f32, 2>, mut c: ViewMut<f32, 2>) {
    // The spare column puts a column's entries in different banks of a GPU's shared memory.
    let mut a_tile = acc.shared_view::<f32, 2>([TILE, DEPTH + 1]);
    let mut b_tile = acc.shared_view::<f32, 2>([DEPTH, TILE]);
    let [rows, columns] = c.extents();
    for frame in acc.frames() {
        let [top, left] = frame.index().map(|index| index * TILE);
        let mut patches = acc.per_element([Simd::<f32, LANES>::splat(0.0); ROWS]);
        for start in (0..a.extents()[1]).step_by(DEPTH) {
            for [y, k] in acc.idx_map((Block, Threads), IdxRange::new([TILE, DEPTH])) {
                a_tile[[y, k]] = entry_or_zero(a, [top + y, start + k]);
            }
            for [k, x] in acc.idx_map((Block, Threads), IdxRange::new([DEPTH, TILE])) {
                b_tile[[k, x]] = entry_or_zero(b, [start + k, left + x]);
            }
            acc.sync_block_threads();
            for [y, x] in frame.elements() {
                let mut patch = patches[[y, x]];
                #[unroll]
                for k in 0..DEPTH {
                    let from_b = b_tile.row(k).load::<LANES>(x * LANES);
                    #[unroll]
                    for row in 0..ROWS {
                        let from_a = Simd::splat(a_tile[[y * ROWS + row, k]]);
                        patch[row] = from_a.mul_add(from_b, patch[row]);
                    }
                }
                patches[[y, x]] = patch;
            }
            acc.sync_block_threads();
        }
        for [y, x] in frame.elements() {
            let patch = patches[[y, x]];
            #[unroll]
            for row in 0..ROWS {
                #[unroll]
                for lane in 0..LANES {
                    let (y, x) = (top + y * ROWS + row, left + x * LANES + lane);
                    if y < rows && x < columns {
                        c[[y, x]] = patch[row].0[lane];
                    }
                }
            }
        }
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
        let spec = FrameSpec::new([size.div_ceil(TILE); 2], [TILE / ROWS, TILE / LANES]);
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
