//! The workloads of `alpaka bench` under criterion, on every device or those in `ALPAKA_DEVICE`.
//!
//!     cargo bench -p alpaka-benches -- triad-f32/cpu

use alpaka::{Device, Queue, Result};
use alpaka_cli::workload::{self, Case, Workload};
use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use std::time::{Duration, Instant};

fn main() -> Result<()> {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    let devices = alpaka::devices()?;
    for workload in workload::ALL {
        for device in &devices {
            if workload.runs_on(device.properties()) {
                bench(&mut criterion, workload, device)?;
            } else {
                println!("{}/{}: skipped, no f64", workload.name, device.id());
            }
        }
    }
    criterion.final_summary();
    Ok(())
}

fn bench(criterion: &mut Criterion, workload: &Workload, device: &Device) -> Result<()> {
    // A debug build is `cargo test --benches`, which only wants to see each workload run.
    let size = if cfg!(debug_assertions) {
        workload.sizes.simulated
    } else {
        workload.default_size(device, false)
    };
    let queue = device.queue()?;
    // Made at the first use, so that a workload that is filtered out costs nothing.
    let mut case = None;
    let work = (workload.work)(size) as u64;
    let throughput = match workload.unit {
        "GB/s" => Throughput::BytesDecimal(work),
        "launches/ms" => Throughput::Elements(1),
        _ => Throughput::Elements(work),
    };
    criterion
        .benchmark_group(workload.name)
        .sampling_mode(SamplingMode::Flat)
        .throughput(throughput)
        .bench_function(BenchmarkId::new(device.id(), size), |bencher| {
            let case = case.get_or_insert_with(|| warmed_up(workload, &queue, size).unwrap());
            bencher.iter_custom(|launches| time(&mut **case, &queue, launches).unwrap());
        });
    if let Some(case) = case
        && let Some(mismatch) = case.first_mismatch(&queue)?
    {
        panic!("{} on {} is wrong: {mismatch}", workload.name, device.id());
    }
    Ok(())
}

/// A case whose kernel has been compiled.
fn warmed_up(workload: &Workload, queue: &Queue, size: usize) -> Result<Box<dyn Case>> {
    let mut case = (workload.prepare)(queue, size)?;
    time(&mut *case, queue, 1)?;
    Ok(case)
}

/// One wait for all the launches, so that its cost does not count against short kernels.
fn time(case: &mut dyn Case, queue: &Queue, launches: u64) -> Result<Duration> {
    let start = Instant::now();
    (0..launches).try_for_each(|_| case.launch(queue))?;
    queue.wait()?;
    Ok(start.elapsed())
}
