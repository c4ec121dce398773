//! What the host pays for each launch and allocation, with and without replays and the pool.

use alpaka::Recording;
use alpaka::prelude::*;
use criterion::{Criterion, Throughput};

const LEN: usize = 256;
/// The launches in one step of the time loop.
const LAUNCHES: u64 = 20;
/// The steps between two waits.
const STEPS: u64 = 50;

#[kernel]
fn relax(acc: &impl Acc<1>, from: View<f32>, mut to: ViewMut<f32>, weight: f32) {
    for i in acc.elements(to.len()) {
        to[i] += weight * (from[i] - to[i]);
    }
}

/// A loop that swaps its two buffers at each step.
fn time_loop(
    queue: &Queue,
    mut step: impl FnMut(&Buffer<f32>, &mut Buffer<f32>, f32) -> alpaka::Result<()>,
) -> alpaka::Result<()> {
    let (mut from, mut to) = (queue.upload(&[1.0; LEN])?, queue.zeros(LEN)?);
    for number in 0..STEPS {
        step(&from, &mut to, 1.0 / (2 + number) as f32)?;
        std::mem::swap(&mut from, &mut to);
    }
    queue.wait()
}

fn launches(criterion: &mut Criterion, queue: &Queue) {
    let mut group = criterion.benchmark_group(format!("launch/{}", queue.device().id()));
    group.throughput(Throughput::Elements(LAUNCHES * STEPS));
    let spec = FrameSpec::over(LEN);
    group.bench_function("enqueue", |bencher| {
        bencher.iter(|| {
            time_loop(queue, |from, to, _| {
                (0..LAUNCHES).try_for_each(|_| queue.enqueue(spec, relax(from, &mut *to, 0.5)))
            })
            .unwrap()
        });
    });
    for (name, changes_scalars) in [("replay", false), ("replay with new scalars", true)] {
        let mut recording = Recording::new();
        let mut step = |from: &Buffer<f32>, to: &mut Buffer<f32>, weight: f32| {
            let weight = if changes_scalars { weight } else { 0.5 };
            queue.replay(&mut recording, |sequence| {
                (0..LAUNCHES)
                    .try_for_each(|_| sequence.enqueue(spec, relax(from, &mut *to, weight)))
            })
        };
        group.bench_function(name, |bencher| {
            bencher.iter(|| time_loop(queue, &mut step).unwrap())
        });
    }
    let (from, mut to) = (queue.zeros(LEN).unwrap(), queue.zeros(LEN).unwrap());
    group.throughput(Throughput::Elements(1));
    group.bench_function("enqueue and wait", |bencher| {
        bencher.iter(|| {
            queue
                .enqueue(spec, relax(&from, &mut to, 0.5))
                .and_then(|()| queue.wait())
                .unwrap()
        });
    });
}

fn allocations(criterion: &mut Criterion, queue: &Queue) {
    let mut group = criterion.benchmark_group(format!("allocate 4 MiB/{}", queue.device().id()));
    let pool = queue.device().pool();
    for (name, idle_limit) in [
        ("from the driver", 0),
        ("from the pool", pool.usage().idle_limit),
    ] {
        pool.set_idle_limit(idle_limit);
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                queue
                    .allocate::<f32, 1>(1 << 20, BufferOptions::default())
                    .unwrap()
            })
        });
    }
}

fn main() -> alpaka::Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    for device in alpaka::devices()? {
        let queue = device.queue()?;
        launches(&mut criterion, &queue);
        allocations(&mut criterion, &queue);
    }
    criterion.final_summary();
    Ok(())
}
