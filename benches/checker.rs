//! How long Sim takes to check a kernel, and how much memory it needs for that.
//!
//! `cargo bench -p alpaka-benches --bench checker`, with `--profile dev` for what `cargo test` gets.

use alpaka::Result;
use alpaka::prelude::*;
use std::sync::atomic::Ordering::AcqRel;
use std::time::Instant;

const SIDE: usize = 1 << 10;
const LEN: usize = SIDE * SIDE;

#[kernel]
fn axpy(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(y.len()) {
        y[i] += 2.0 * x[i];
    }
}

#[kernel(frame = [32, 32])]
fn transpose(acc: &impl Acc<2>, from: View<f32, 2>, mut to: ViewMut<f32, 2>) {
    let mut tile = acc.shared::<[[f32; 33]; 32]>();
    for frame in acc.frames() {
        let [top, left] = frame.origin();
        for [y, x] in frame.elements() {
            tile[y][x] = from[[top + y, left + x]];
        }
        acc.sync_block_threads();
        for [y, x] in frame.elements() {
            to[[left + y, top + x]] = tile[x][y];
        }
        acc.sync_block_threads();
    }
}

/// The worst case for the clocks: each thread is ordered after all before it.
#[kernel]
fn chain(acc: &impl Acc<1>, count: AtomicView<u32>, mut order: ViewMut<u32>) {
    for i in acc.elements(order.len()) {
        order[count[0].fetch_add(1, AcqRel)] = i as u32;
    }
}

/// A figure of this process's, in MiB. Only Linux tells.
fn mebibytes(name: &str) -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(name))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
}

fn measure(name: &str, queue: &Queue<Sim>, launch: impl FnOnce() -> Result<()>) -> Result<()> {
    // This resets the peak.
    let before = std::fs::write("/proc/self/clear_refs", "5")
        .ok()
        .and(mebibytes("VmRSS:"));
    let start = Instant::now();
    launch().and_then(|()| queue.wait())?;
    let growth = mebibytes("VmHWM:")
        .zip(before)
        .map_or(f64::NAN, |(peak, before)| peak - before);
    println!(
        "{name:10} {:6.2} s {growth:5.0} MiB beside the buffers",
        start.elapsed().as_secs_f64()
    );
    Ok(())
}

fn main() -> Result<()> {
    let queue = Sim::device(0)?.queue()?;
    // Each in a process of its own, which no other has left free memory to.
    match std::env::args().nth(1).as_deref() {
        Some("axpy") => {
            let (x, mut y) = (queue.zeros(LEN)?, queue.zeros(LEN)?);
            measure("axpy", &queue, || {
                queue.enqueue(FrameSpec::over(LEN), axpy(&x, &mut y))
            })
        }
        Some("transpose") => {
            let (from, mut to) = (queue.zeros([SIDE; 2])?, queue.zeros([SIDE; 2])?);
            measure("transpose", &queue, || {
                queue.enqueue(FrameSpec::over([SIDE; 2]), transpose(&from, &mut to))
            })
        }
        Some("chain") => {
            let (mut count, mut order) = (queue.zeros(1)?, queue.zeros(LEN)?);
            measure("chain", &queue, || {
                queue.enqueue(FrameSpec::over(LEN), chain(&mut count, &mut order))
            })
        }
        _ => {
            println!("{LEN} elements of 4 bytes, on {}", queue.device().name());
            for name in ["axpy", "transpose", "chain"] {
                let status = std::env::current_exe()
                    .and_then(|this| std::process::Command::new(this).arg(name).status());
                assert!(status.is_ok_and(|status| status.success()), "{name} failed");
            }
            Ok(())
        }
    }
}
