//! A program that is written with `cust` gains one of our kernels. Each side works on the other's buffer, with no copy.
//!
//! ```sh
//! cargo run --release --features cust --example beside_cust
//! ```

use alpaka::interop::{from_cust, to_cust};
use alpaka::prelude::*;
use anyhow::{Result, ensure};
use cust::launch;
use cust::memory::{DeviceBuffer, DeviceSlice};
use cust::module::Module;
use cust::stream::{Stream, StreamFlags};
use std::sync::Arc;

const LEN: usize = 1000;

/// The existing code, which knows nothing of alpaka.
fn square(module: &Module, stream: &Stream, numbers: &mut DeviceSlice<f32>) -> Result<()> {
    let (start, len) = (numbers.as_device_ptr(), numbers.len() as u32);
    // SAFETY: these are the kernel's parameters, and it stays within `len`.
    unsafe { launch!(module.square<<<len.div_ceil(256), 256, 0, stream>>>(start, len)) }?;
    Ok(())
}

#[kernel]
fn add(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(y.len()) {
        y[i] += x[i];
    }
}

fn main() -> Result<()> {
    let context = cust::quick_init()?;
    let module = Module::from_ptx(include_str!("data/square.ptx"), &[])?;
    let stream = Arc::new(Stream::new(StreamFlags::DEFAULT, None)?);
    let numbers = Vec::from_iter((0..LEN).map(|i| i as f32));
    let mut theirs = DeviceBuffer::from_slice(&numbers)?;

    let device = from_cust::device(&context)?;
    let queue = from_cust::queue(&device, stream.clone(), QueueOptions::default())?;
    let mut ours = queue.upload(&numbers)?;

    // Their kernel on our buffer, and then our kernel on theirs.
    // SAFETY: `square` keeps no copy of the slice.
    square(&module, &stream, &mut *unsafe {
        to_cust::slice(&queue, &mut ours)
    }?)?;
    let mut borrowed = from_cust::buffer(&device, &mut theirs)?;
    queue.enqueue(FrameSpec::over(LEN), add(&ours, borrowed.view_mut()))?;
    queue.wait()?;
    drop(borrowed);

    let expected = Vec::from_iter(numbers.iter().map(|x| x * x + x));
    ensure!(theirs.as_host_vec()? == expected, "the sums are wrong");
    println!("{}: ok", device.name());
    Ok(())
}
