//! Fused attention in tiles. It needs the feature `half`.

mod kernel;

use alpaka::prelude::*;
use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use half::bf16;
use kernel::{WIDTH, attend, attention};
use std::iter::repeat_with;

/// Computes attention for random queries, keys and values, and checks some queries on the host.
#[derive(Parser)]
struct Arguments {
    /// The queries and the keys of each head
    #[arg(default_value_t = 140, value_parser = value_parser!(u16).range(1..=16384))]
    tokens: u16,
    /// Separate sets of those
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u8).range(1..=64))]
    heads: u8,
}

/// A few roundings to `bf16`, of numbers below 2.
const TOLERANCE: f64 = 0.02;

fn main() -> Result<()> {
    let Arguments { tokens, heads } = Arguments::parse();
    let (tokens, heads) = (usize::from(tokens), usize::from(heads));
    let (extents, of_a_head) = ([heads, tokens, WIDTH], tokens * WIDTH);
    let mut random = fastrand::Rng::with_seed(1);
    let [q, k, v] = [(); 3].map(|()| {
        let number = || bf16::from_f32(4.0 * random.f32() - 2.0);
        Vec::from_iter(repeat_with(number).take(heads * of_a_head))
    });
    for device in alpaka::devices()? {
        let queue = device.queue_with(QueueOptions::default().profiling())?;
        let [queries, keys, values] =
            [&q, &k, &v].map(|numbers| queue.upload_shaped(numbers, extents));
        let (queries, keys, values, mut out) = (queries?, keys?, values?, queue.zeros(extents)?);
        let spec = FrameSpec::over([heads, tokens]);
        // The first launch is off the clock, because it compiles the kernel.
        queue.enqueue(spec, attention(&queries, &keys, &values, &mut out))?;
        queue.wait()?;
        let launch = attention(&queries, &keys, &values, &mut out);
        let seconds = queue
            .after(&[], |queue| queue.enqueue(spec, launch))?
            .duration()?
            .as_secs_f64();

        let found = queue.download(&out)?;
        let mut worst = 0.0f64;
        for query in (0..heads * tokens).rev().step_by(heads * tokens / 16 + 1) {
            let (row, head) = (query * WIDTH.., query / tokens * of_a_head..);
            let expected = attend(
                &q[row.clone()][..WIDTH],
                &k[head.clone()][..of_a_head],
                &v[head][..of_a_head],
            );
            for (found, expected) in found[row].iter().zip(expected) {
                let error = (found.to_f64() - expected).abs();
                ensure!(
                    error <= TOLERANCE,
                    "query {query} has {found} for {expected}"
                );
                worst = worst.max(error);
            }
        }
        let gflops = 4e-9 * (heads * tokens * of_a_head) as f64 / seconds;
        println!(
            "{}: {tokens} tokens at {gflops:.3} GFLOP/s, within {worst:.4} of the host",
            device.name()
        );
    }
    Ok(())
}
