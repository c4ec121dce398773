//! Monte Carlo integration: a stream of random numbers for each element, and sums on the device.

use alpaka::{algo, prelude::*, random::Philox};
use anyhow::{Result, ensure};
use clap::{Parser, value_parser};

/// Integrates cos(x1 + x2 + x3 + x4) over the unit cube, and checks it against the exact value.
#[derive(Parser)]
struct Arguments {
    /// The number of random points
    #[arg(default_value_t = 50_000, value_parser = value_parser!(u64).range(100..=1 << 40))]
    samples: u64,
}

const DIMENSIONS: i32 = 4;
const SEED: u64 = 1;
/// Enough to fill a GPU. Beyond that each stream draws more points, so the memory stays small.
const MOST_STREAMS: usize = 1 << 20;

/// Each stream adds up the integrand, and its square, over its share of the points. The streams
/// belong to elements and not to threads, so every device draws the same points.
#[kernel]
fn sample(acc: &impl Acc<1>, samples: usize, mut sums: ViewMut<f64>, mut squares: ViewMut<f64>) {
    for stream in acc.elements(sums.len()) {
        let mut random = Philox::new(SEED, stream as u64);
        let (mut sum, mut square) = (0.0, 0.0);
        for _ in (stream..samples).step_by(sums.len()) {
            let mut angle = 0.0f32;
            #[unroll]
            for _ in 0..DIMENSIONS {
                angle += random.uniform::<f32>();
            }
            // One value needs few digits, but a long sum in `f32` would lose its later terms.
            let value = f64::from(angle.cos());
            sum += value;
            square += value * value;
        }
        sums[stream] = sum;
        squares[stream] = square;
    }
}

/// The estimate, and its standard error.
fn integrate(device: &Device, samples: usize) -> Result<(f64, f64)> {
    let (queue, streams) = (device.queue()?, samples.min(MOST_STREAMS));
    let (mut sums, mut squares) = (queue.zeros(streams)?, queue.zeros(streams)?);
    queue.enqueue(
        FrameSpec::over(streams),
        sample(samples, &mut sums, &mut squares),
    )?;
    let count = samples as f64;
    let mean = algo::sum(&queue, &sums)? / count;
    let variance = algo::sum(&queue, &squares)? / count - mean * mean;
    Ok((mean, (variance / (count - 1.0)).sqrt()))
}

fn main() -> Result<()> {
    let samples = Arguments::parse().samples as usize;
    // The integrand is the real part of a product of exp(i x), so its integral is that of a power.
    let exact = (f64::from(DIMENSIONS) / 2.0).cos() * (2.0 * 0.5f64.sin()).powi(DIMENSIONS);
    for device in alpaka::devices()? {
        let (estimate, standard_error) = integrate(&device, samples)?;
        // A right estimate is further off than this once in 16,000 seeds.
        let (distance, limit) = ((estimate - exact).abs() / standard_error, 4.0);
        println!(
            "{}: {samples} points give {estimate:.7} ± {standard_error:.1e}, {distance:.2} standard errors from the exact {exact:.7} (limit {limit})",
            device.name()
        );
        ensure!(distance <= limit, "the estimate is wrong");
    }
    Ok(())
}
