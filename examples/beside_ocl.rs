//! A program that is written with `ocl` gains one of our kernels. Each side works on the other's buffer, with no copy.
//!
//! ```sh
//! cargo run --release --features ocl --example beside_ocl
//! ```

use alpaka::interop::{from_ocl, to_ocl};
use alpaka::prelude::*;
use anyhow::{Result, ensure};
use ocl::ProQue;

const LEN: usize = 1000;

const SOURCE: &str = "__kernel void square(__global float *numbers) {
    numbers[get_global_id(0)] *= numbers[get_global_id(0)];
}";

/// The existing code, which knows nothing of alpaka.
fn square(program: &ProQue, numbers: &ocl::Buffer<f32>) -> Result<()> {
    let kernel = program.kernel_builder("square").arg(numbers).build()?;
    // SAFETY: there is an element for each thread.
    unsafe { kernel.cmd().global_work_size(numbers.len()).enq() }?;
    Ok(())
}

#[kernel]
fn add(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(y.len()) {
        y[i] += x[i];
    }
}

fn run(platform: ocl::Platform) -> Result<()> {
    let program = ProQue::builder()
        .platform(platform)
        .src(SOURCE)
        .dims(LEN)
        .build()?;
    let numbers = Vec::from_iter((0..LEN).map(|i| i as f32));
    let theirs = program.buffer_builder().copy_host_slice(&numbers).build()?;

    let device = from_ocl::device(program.context(), program.device())?;
    let queue = from_ocl::queue(&device, program.queue(), QueueOptions::default())?;
    let mut ours = queue.upload(&numbers)?;

    // Their kernel on our buffer, and then our kernel on theirs.
    // SAFETY: `square` works on this queue, and keeps nothing.
    square(&program, &*unsafe { to_ocl::buffer(&queue, &mut ours) }?)?;
    // SAFETY: ocl uses it next after the wait.
    let mut shared = unsafe { from_ocl::buffer(&device, &theirs) }?;
    queue.enqueue(FrameSpec::over(LEN), add(&ours, &mut shared))?;
    queue.wait()?;

    let mut sums = vec![0.0; LEN];
    theirs.read(&mut sums).enq()?;
    ensure!(
        sums == Vec::from_iter(numbers.iter().map(|x| x * x + x)),
        "the sums are wrong"
    );
    println!("{}: ok", device.name());
    Ok(())
}

fn main() -> Result<()> {
    // This says at once if there is no runtime, where ocl would wait for one.
    let mut used = Vec::from_iter(
        OpenCl::devices()?
            .iter()
            .filter_map(|device| Some(device.properties().platform.as_ref()?.index)),
    );
    used.dedup();
    let platforms = ocl::Platform::list();
    used.into_iter().try_for_each(|index| run(platforms[index]))
}
