//! The time of each workload's first launch, which stages and compiles its kernels.
//!
//! Turn the drivers' own caches off: `CUDA_CACHE_DISABLE=1 POCL_KERNEL_CACHE=0`.

use alpaka_cli::workload::ALL;
use std::time::Instant;

fn main() -> alpaka::Result<()> {
    for device in alpaka::devices()? {
        let queue = device.queue()?;
        println!("{device:?}");
        for workload in ALL
            .iter()
            .filter(|workload| workload.runs_on(device.properties()))
        {
            let mut case = (workload.prepare)(&queue, workload.default_size(&device, true))?;
            queue.wait()?;
            let start = Instant::now();
            case.launch(&queue)?;
            queue.wait()?;
            println!(
                "{:<18} {:7.1} ms",
                workload.name,
                start.elapsed().as_secs_f64() * 1e3
            );
        }
    }
    Ok(())
}
