//! Tiles beside their peers, on random data: cuBLAS and PyTorch for a GPU, and OpenBLAS for the CPU.
//! It prints the tables of `docs/tiles.md`, and fails if the two sides' results differ by more than rounding.
//!
//! An argument keeps the cases whose name contains it. A GPU of any back end is compared with the first CUDA device.

#[path = "../../examples/attention/kernel.rs"]
mod attention;
mod peers;

use alpaka::prelude::*;
use alpaka::{DeviceKind, Factor, algo};
use half::{bf16, f16};
use peers::{Blas, Torch};
use std::error::Error;
use std::ffi::c_int;
use std::time::{Duration, Instant};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The matrices, and the rows, the columns and the terms of each.
type Size = [usize; 4];

const ROUNDS: usize = 7;
const BATCH_SECONDS: f64 = 0.02;

/// Longer than an idle thread of OpenBLAS spins.
const SPIN_TIME: Duration = Duration::from_millis(150);

const AWKWARD: [Size; 7] = [
    [1, 1000, 3001, 517],
    [1, 1000, 1000, 1000],
    [1, 3000, 5000, 2000],
    [1, 65536, 256, 512],
    [1, 32768, 64, 1024],
    [64, 512, 512, 512],
    [1024, 128, 128, 64],
];

trait Number: Factor {
    /// cuBLAS's numbers for it, for its sum, and for computing in that.
    const CUDA_TYPES: [c_int; 3];
}

impl Number for f16 {
    const CUDA_TYPES: [c_int; 3] = [2, 0, 68];
}

impl Number for bf16 {
    const CUDA_TYPES: [c_int; 3] = [14, 0, 68];
}

impl Number for f32 {
    const CUDA_TYPES: [c_int; 3] = [0, 0, 68];
}

impl Number for f64 {
    const CUDA_TYPES: [c_int; 3] = [1, 1, 70];
}

/// The manual's kernel, for any type.
#[kernel(frame = [128, 256])]
fn plain<F: Factor>(acc: &impl Acc<2>, a: View<F, 2>, b: View<F, 2>, mut c: ViewMut<F::Sum, 2>) {
    for frame in acc.frames() {
        let [row, column] = frame.origin();
        let mut sum = acc.tile::<F::Sum, 128, 256>(F::Sum::ZERO);
        for k in (0..a.extents()[1]).step_by(64) {
            let left = acc.load_tile::<_, 128, 64>(a, [row, k]);
            let right = acc.load_tile::<_, 64, 256>(b, [k, column]);
            sum.add_product(&left, &right);
        }
        sum.map(|x| x.max(F::Sum::ZERO))
            .store(&mut c, [row, column]);
    }
}

/// From -2 to 2.
#[kernel]
fn randomise<T: Scalar>(acc: &impl Acc<3>, seed: u64, mut data: ViewMut<T, 3>) {
    let [_, rows, columns] = data.extents();
    for index @ [matrix, row, column] in acc.elements(data.extents()) {
        let stream = (matrix * rows + row) * columns + column;
        let mut generator = alpaka::random::Philox::new(seed, stream as u64);
        data[index] = (4.0 * generator.uniform::<f32>() - 2.0).cast();
    }
}

fn random<T: Scalar>(queue: &Queue, seed: u64, extents: [usize; 3]) -> Outcome<Buffer<T, 3>> {
    let mut data = queue.zeros(extents)?;
    queue.enqueue(FrameSpec::over(extents), randomise::<T>(seed, &mut data))?;
    Ok(data)
}

fn is_wanted(name: &str) -> bool {
    let mut filters = std::env::args()
        .skip(1)
        .filter(|it| !it.starts_with("--"))
        .peekable();
    filters.peek().is_none() || filters.any(|filter| name.contains(&filter))
}

/// The seconds that so many calls take.
fn time(queue: &Queue, calls: usize, mut call: impl FnMut() -> Outcome) -> Outcome<f64> {
    if queue.device().properties().kind == DeviceKind::Cpu {
        std::thread::sleep(SPIN_TIME);
    }
    queue.wait()?;
    let start = Instant::now();
    (0..calls).try_for_each(|_| call())?;
    queue.wait()?;
    Ok(start.elapsed().as_secs_f64())
}

/// Times both sides in turns, prints a row, and gives the ratio.
fn compare(
    name: &str,
    operations: f64,
    mut sides: [&mut dyn FnMut(usize) -> Outcome<f64>; 2],
) -> Outcome<f64> {
    let first = sides[0](1)?;
    sides[1](1)?;
    let calls = (BATCH_SECONDS / sides[0](2)? * 2.0).ceil().max(2.0) as usize;
    let mut rates = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (side, rates) in sides.iter_mut().zip(&mut rates) {
            rates.push(1e-12 * operations * calls as f64 / side(calls)?);
        }
    }
    let [ours, theirs] =
        rates.map(|mut rates| *rates.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1);
    println!(
        "| {name} | {ours:.3} | {theirs:.3} | {:.2} | {:.0} |",
        ours / theirs,
        1e3 * first
    );
    Ok(ours / theirs)
}

struct Bench {
    queue: Queue,
    peer_queue: Queue,
    blas: Blas,
}

impl Bench {
    /// By the manual's kernel if `is_plain`, and else by `algo::matmul`.
    fn product<F: Number>(
        &self,
        size @ [count, m, n, k]: Size,
        is_plain: bool,
    ) -> Outcome<Option<f64>> {
        let ty = std::any::type_name::<F>()
            .rsplit(':')
            .next()
            .unwrap_or_default();
        let batch = if count > 1 {
            format!("{count} of ")
        } else {
            String::new()
        };
        let name = format!(
            "{} {ty} {batch}{m}x{n}x{k}",
            if is_plain { "kernel" } else { "matmul" }
        );
        if !is_wanted(&name) {
            return Ok(None);
        }
        let [ours, theirs] = [&self.queue, &self.peer_queue].map(|queue| -> Outcome<_> {
            let operands = [
                random::<F>(queue, 1, [count, m, k])?,
                random::<F>(queue, 2, [count, k, n])?,
            ];
            Ok((operands, queue.zeros::<F::Sum, 3>([count, m, n])?))
        });
        let (([a, b], mut c), (operands, mut expected)) = (ours?, theirs?);
        let (queue, peer_queue) = (&self.queue, &self.peer_queue);
        let mut multiply = || match is_plain {
            true => queue.enqueue(
                FrameSpec::over([m, n]),
                plain::<F>(a.row(0)?, b.row(0)?, c.row_mut(0)?),
            ),
            false => algo::matmul(queue, &a, &b, &mut c),
        };
        let mut by_peer = || {
            self.blas
                .multiply(peer_queue, operands.each_ref(), &mut expected, size)
        };
        let ratio = compare(
            &name,
            2.0 * size.iter().product::<usize>() as f64,
            [
                &mut |calls| time(queue, calls, || Ok(multiply()?)),
                &mut |calls| time(peer_queue, calls, &mut by_peer),
            ],
        )?;
        let last_rows = [count - 1..count, m - m.min(300)..m, 0..n];
        let (found, expected) = (
            queue.download(c.view(last_rows.clone())?)?,
            peer_queue.download(expected.view(last_rows)?)?,
        );
        let floor = if is_plain { 0.0 } else { f64::NEG_INFINITY };
        let is_near = |(a, b): (&F::Sum, &F::Sum)| {
            (a.cast::<f64>() - b.cast::<f64>().max(floor)).abs() < 1e-5 * k as f64
        };
        match found.iter().zip(&expected).all(is_near) {
            true => Ok(Some(ratio)),
            false => Err(format!("{name}: the results differ").into()),
        }
    }

    fn attention(&self, extents @ [heads, tokens, width]: [usize; 3]) -> Outcome {
        let (name, queue) = (
            format!("attention bf16 {heads} of {tokens}x{width}"),
            &self.queue,
        );
        if !is_wanted(&name) {
            return Ok(());
        }
        let mut torch = Torch::start(extents)?;
        let [q, k, v] = [
            random(queue, 1, extents)?,
            random(queue, 2, extents)?,
            random(queue, 3, extents)?,
        ];
        let mut out = queue.zeros(extents)?;
        let mut attend = || {
            Ok(queue.enqueue(
                FrameSpec::over([heads, tokens]),
                attention::attention(&q, &k, &v, &mut out),
            )?)
        };
        let operations = 4.0 * (heads * tokens * tokens * width) as f64;
        compare(
            &name,
            operations,
            [&mut |calls| time(queue, calls, &mut attend), &mut |calls| {
                torch.time(calls)
            }],
        )?;
        let [q, k, v, out] = [q, k, v, out].map(|buffer| queue.download(buffer.row(heads - 1)?));
        let expected = attention::attend(&q?[..width], &k?, &v?);
        match out?
            .iter()
            .zip(expected)
            .all(|(found, expected)| (found.to_f64() - expected).abs() < 5e-3)
        {
            true => Ok(()),
            false => Err(format!("{name}: the result is wrong").into()),
        }
    }

    fn awkward<F: Number>(&self) -> Outcome {
        let mut ratios = Vec::new();
        for size in AWKWARD {
            ratios.extend(self.product::<F>(size, false)?);
        }
        if ratios.len() == AWKWARD.len() {
            let mean = ratios
                .iter()
                .product::<f64>()
                .powf(1.0 / ratios.len() as f64);
            let worst = ratios.iter().copied().fold(f64::INFINITY, f64::min);
            println!("| geometric mean; worst | | | {mean:.2}; {worst:.2} | |");
        }
        Ok(())
    }

    fn on_gpu(&self) -> Outcome {
        for side in [4096, 8192] {
            self.product::<bf16>([1, side, side, side], true)?;
            self.product::<f16>([1, side, side, side], true)?;
        }
        self.product::<f32>([1, 4096, 4096, 4096], true)?;
        self.product::<f32>([1, 4096, 4096, 4096], false)?;
        self.product::<f64>([1, 4096, 4096, 4096], false)?;
        self.awkward::<bf16>()?;
        self.awkward::<f32>()?;
        self.attention([32, 4096, attention::WIDTH])
    }

    fn on_cpu(&self) -> Outcome {
        for is_plain in [false, true] {
            self.product::<f32>([1, 2048, 2048, 2048], is_plain)?;
            self.product::<f64>([1, 2048, 2048, 2048], is_plain)?;
        }
        Ok(())
    }
}

fn main() -> Outcome {
    if !std::env::args().any(|argument| argument == "--bench") {
        println!("skipped: it needs its peers, and runs only under `cargo bench`");
        return Ok(());
    }
    for device in alpaka::devices()? {
        let (queue, is_cpu) = (device.queue()?, device.properties().kind == DeviceKind::Cpu);
        let peer = if is_cpu {
            Cpu::device(0)?.to_any()
        } else {
            Cuda::device(0)?.to_any()
        };
        let peer_queue = peer.queue()?;
        let blas = if is_cpu {
            Blas::openblas()?
        } else {
            Blas::cublas(&peer_queue)?
        };
        println!(
            "{device:?}\n\n| case | TFLOP/s | the peer's | ratio | first launch, ms |\n| --- | ---: | ---: | ---: | ---: |"
        );
        let bench = Bench {
            queue,
            peer_queue,
            blas,
        };
        if is_cpu {
            bench.on_cpu()?
        } else {
            bench.on_gpu()?
        }
    }
    Ok(())
}
