//! The conversions to and from `cust`, on the first GPU: `cargo test --features cust --test with_cust -- --ignored`.

mod foreign_crates;

use alpaka::interop::{ForeignCode, from_cust, to_cust};
use alpaka::prelude::*;
use alpaka::{MemoryKind, UserEvent};
use anyhow::Result;
use cust::launch;
use cust::memory::{CopyDestination, DeviceBuffer, DeviceSlice};
use cust::module::Module;
use cust::stream::{Stream, StreamFlags};
use foreign_crates::{assert_all, assert_refused, increment};
use std::sync::Arc;

const SQUARE: &str = include_str!("../examples/data/square.ptx");

/// Enough for work that is not ordered to overlap.
const LEN: usize = 1 << 22;

fn square(module: &Module, stream: &Stream, numbers: &mut DeviceSlice<f32>) -> Result<()> {
    let (start, len) = (numbers.as_device_ptr(), numbers.len() as u32);
    // SAFETY: these are the kernel's parameters, and it stays within `len`.
    unsafe { launch!(module.square<<<len.div_ceil(256), 256, 0, stream>>>(start, len)) }?;
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_context_and_a_device_are_one() -> Result<()> {
    for device in Cuda::devices()? {
        assert_eq!(from_cust::device(&to_cust::context(&device)?)?, device);
    }
    assert_refused(
        to_cust::context(&Cpu::device(0)?),
        "cust cannot drive cpu:0",
    );
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn our_kernels_work_on_their_buffer_and_stream() -> Result<()> {
    cust::init(cust::CudaFlags::empty())?;
    let context = cust::context::Context::new(cust::device::Device::get_device(0)?)?;
    let (module, stream) = (
        Module::from_ptx(SQUARE, &[])?,
        Arc::new(Stream::new(StreamFlags::DEFAULT, None)?),
    );
    let mut theirs = DeviceBuffer::from_slice(&vec![3.0f32; LEN])?;
    square(&module, &stream, &mut theirs)?;

    let device = from_cust::device(&context)?;
    let (adopted, own) = (
        from_cust::queue(&device, stream.clone(), QueueOptions::default())?,
        device.queue()?,
    );
    let mut borrowed = from_cust::buffer(&device, &mut theirs)?;
    for queue in [&own, &adopted, &own] {
        queue.enqueue(FrameSpec::over(LEN), increment(borrowed.view_mut()))?;
    }
    assert_all(&adopted.download(borrowed.view())?, LEN, 12.0);
    own.enqueue(FrameSpec::over(LEN), increment(borrowed.view_mut()))?;
    drop(borrowed);

    square(&module, &stream, &mut theirs)?;
    adopted.wait()?;
    assert_all(&theirs.as_host_vec()?, LEN, 169.0);
    assert_eq!(to_cust::stream(&adopted)?.as_inner(), stream.as_inner());
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn their_code_works_on_our_buffer_and_queue() -> Result<()> {
    let device = Cuda::device(0)?;
    let (queue, other) = (device.queue()?, device.queue()?);
    // SAFETY: it is text.
    let module = to_cust::module(&unsafe { device.load(ForeignCode::Ptx(SQUARE)) }?)?;
    let mut ours = queue.zeros::<f32, 1>(LEN + 1)?;
    other.fill(&mut ours, 2.0)?;

    // SAFETY: no copy of the slice is kept.
    let mut lent = unsafe { to_cust::slice(&queue, ours.view_mut(1..)?) }?;
    assert_all(&lent.as_host_vec()?, LEN, 2.0);
    lent.copy_from(&vec![3.0; LEN])?;
    square(
        &module,
        &Stream::new(StreamFlags::DEFAULT, None)?,
        &mut lent,
    )?;
    drop(lent);
    other.enqueue(FrameSpec::over(LEN + 1), increment(&mut ours))?;
    square(
        &module,
        &*to_cust::stream(&queue)?,
        // SAFETY: as above.
        &mut *unsafe { to_cust::slice(&queue, &mut ours) }?,
    )?;

    let numbers = other.download(&ours)?;
    assert_eq!(numbers[0], 9.0);
    assert_all(&numbers[1..], LEN, 100.0);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn their_stream_and_module_live_as_long_as_the_work() -> Result<()> {
    let device = Cuda::device(0)?;
    let _current = to_cust::context(&device)?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let queue = from_cust::queue(&device, stream, QueueOptions::default())?;
    let module = from_cust::module(
        &device,
        Module::from_ptx(include_str!("conformance/foreign/reverse.ptx"), &[])?,
    )?;
    assert_refused(module.kernel("missing"), "cannot find the kernel");
    assert_refused(to_cust::module(&module), "another crate has built");

    let (from, mut to) = (
        queue.upload(&[1.0f32, 2.0, 3.0])?,
        queue.zeros::<f32, 1>(4)?,
    );
    let gate = UserEvent::new();
    queue.wait_for(&gate.event())?;
    let launch = module.kernel("reverse")?.launch();
    let launch = launch
        .buffer(&from)
        .buffer(to.view_mut(1..)?)
        .value(2.0f32)
        .shared(12);
    // SAFETY: these are its parameters, and there is an element for each thread.
    unsafe { queue.enqueue_foreign(ThreadSpec::new(1, 3), launch) }?;
    drop((queue, module));
    gate.complete();
    assert_eq!(device.queue()?.download(&to)?, [0.0, 6.0, 4.0, 2.0]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn what_does_not_fit_is_refused() -> Result<()> {
    let device = Cuda::device(0)?;
    let (queue, _current) = (device.queue()?, to_cust::context(&device)?);
    let mut matrix = queue.zeros::<f32, 2>([4, 4])?;
    assert_refused(
        // SAFETY: the result is only dropped.
        unsafe { to_cust::slice(&queue, matrix.view_mut([0..4, 0..2])?) },
        "without gaps",
    );
    let mut pinned = queue.allocate::<f32, 1>(4, BufferOptions::new(MemoryKind::Pinned))?;
    // SAFETY: as above.
    let lent = unsafe { to_cust::slice(&queue, &mut pinned) };
    assert_refused(lent, "the host's memory");

    let mut empty = DeviceBuffer::<f32>::zeroed(0)?;
    assert_refused(from_cust::buffer(&device, &mut empty), "extents [0]");
    let mut theirs = DeviceBuffer::<f32>::zeroed(4)?;
    assert_refused(
        from_cust::buffer(&Cpu::device(0)?, &mut theirs),
        "cust cannot drive cpu:0",
    );
    // Queued work may still use the memory, so the owner must not get it back.
    std::mem::forget(from_cust::buffer(&device, &mut theirs)?);
    assert!(theirs.is_empty());
    Ok(())
}
