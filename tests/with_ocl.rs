//! The conversions to and from `ocl`, on each OpenCL device: `cargo test --features ocl --test with_ocl -- --ignored`.

mod foreign_crates;

use alpaka::UserEvent;
use alpaka::interop::{ForeignCode, from_ocl, to_ocl};
use alpaka::prelude::*;
use anyhow::Result;
use foreign_crates::{assert_all, assert_refused, increment};

const SQUARE: &str =
    "__kernel void square(__global float *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }";
const REVERSE: &str = include_str!("conformance/foreign/reverse.cl");

/// Enough for work that is not ordered to overlap.
const LEN: usize = 1 << 20;

/// So many floats are a multiple of any runtime's alignment for sub-buffers.
const ALIGNED: usize = 1024;

/// On the buffer's default queue.
fn square(program: &ocl::Program, numbers: &ocl::Buffer<f32>) -> Result<()> {
    let mut kernel = ocl::Kernel::builder();
    kernel.program(program).name("square").arg(numbers);
    kernel.queue(numbers.default_queue().unwrap().clone());
    // SAFETY: there is an element for each thread.
    unsafe { kernel.global_work_size(numbers.len()).build()?.enq() }?;
    Ok(())
}

fn read(buffer: &ocl::Buffer<f32>) -> Result<Vec<f32>> {
    let mut numbers = vec![0.0; buffer.len()];
    buffer.read(&mut numbers).enq()?;
    Ok(numbers)
}

/// A queue in a new context of ocl's, on the same hardware.
fn their_queue(listed: &Device<OpenCl>) -> Result<ocl::Queue> {
    let index = listed.properties().platform.as_ref().unwrap().index;
    let (platform, (_, device)) = (ocl::Platform::list()[index], to_ocl::context(listed)?);
    let context = ocl::Context::builder()
        .platform(platform)
        .devices(device)
        .build()?;
    Ok(ocl::Queue::new(&context, device, None)?)
}

fn their_buffer(queue: &ocl::Queue, len: usize, value: f32) -> Result<ocl::Buffer<f32>> {
    let builder = ocl::Buffer::builder().queue(queue.clone());
    Ok(builder.len(len).fill_val(value).build()?)
}

fn on_each_device(test: impl Fn(&Device<OpenCl>) -> Result<()>) -> Result<()> {
    OpenCl::devices()?.iter().try_for_each(|device| {
        println!("on {device:?}");
        test(device)
    })
}

#[test]
#[ignore = "needs an OpenCL device"]
fn our_kernels_work_on_their_buffer_and_queue() -> Result<()> {
    on_each_device(|listed| {
        let stream = their_queue(listed)?;
        let program = ocl::Program::builder()
            .src(SQUARE)
            .build(&stream.context())?;
        let theirs = their_buffer(&stream, LEN, 3.0)?;
        square(&program, &theirs)?;

        let device = from_ocl::device(&stream.context(), stream.device())?;
        let (adopted, own) = (
            from_ocl::queue(&device, &stream, QueueOptions::default())?,
            device.queue()?,
        );
        // SAFETY: ocl next uses it on the queue of our last work, after a flush.
        let mut shared = unsafe { from_ocl::buffer(&device, &theirs) }?;
        for queue in [&own, &adopted] {
            queue.enqueue(FrameSpec::over(LEN), increment(&mut shared))?;
        }
        adopted.flush()?;
        square(&program, &theirs)?;
        assert_all(&read(&theirs)?, LEN, 121.0);
        assert_eq!(to_ocl::queue(&adopted)?.as_ptr(), stream.as_ptr());

        drop((theirs, program, stream));
        adopted.enqueue(FrameSpec::over(LEN), increment(&mut shared))?;
        assert_all(&own.download(&shared)?, LEN, 122.0);
        Ok(())
    })
}

#[test]
#[ignore = "needs an OpenCL device"]
fn their_code_works_on_our_buffer_and_queue() -> Result<()> {
    on_each_device(|device| {
        let (queue, other) = (device.queue()?, device.queue()?);
        let code = ForeignCode::OpenClC {
            source: SQUARE,
            options: "",
        };
        // SAFETY: it is text, with no options.
        let program = to_ocl::program(&unsafe { device.load(code) }?)?;
        let mut ours = queue.zeros::<f32, 1>(ALIGNED + LEN)?;
        other.fill(&mut ours, 3.0)?;

        // SAFETY: here and below, `square` and `read` use the default queue, and keep nothing.
        let lent = unsafe { to_ocl::buffer(&queue, ours.view_mut(ALIGNED..)?) }?;
        assert_all(&read(&lent)?, LEN, 3.0);
        square(&program, &lent)?;
        drop(lent);
        other.enqueue(FrameSpec::over(ours.len()), increment(&mut ours))?;
        // SAFETY: as above.
        square(&program, &*unsafe { to_ocl::buffer(&queue, &mut ours) }?)?;

        let numbers = other.download(&ours)?;
        assert_all(&numbers[..ALIGNED], ALIGNED, 16.0);
        assert_all(&numbers[ALIGNED..], LEN, 100.0);
        Ok(())
    })
}

#[test]
#[ignore = "needs an OpenCL device"]
fn modules_pass_to_them_and_back_and_live_as_long_as_the_work() -> Result<()> {
    on_each_device(|device| {
        let mut codes = vec![ForeignCode::OpenClC {
            source: REVERSE,
            options: "-D SIGN=1",
        }];
        if device.properties().runtime.ends_with("SPIR-V") {
            codes.push(ForeignCode::SpirV(include_bytes!(
                "conformance/foreign/reverse.spv"
            )));
        }
        for code in codes {
            // SAFETY: the SPIR-V is valid.
            let module =
                from_ocl::program(device, &to_ocl::program(&unsafe { device.load(code) }?)?)?;
            assert_refused(module.kernel("missing"), "cannot find the kernel");
            assert_refused(to_ocl::program(&module), "another crate has built");

            let (queue, gate) = (device.queue()?, UserEvent::new());
            let (from, mut to) = (
                queue.upload(&[1.0f32, 2.0, 3.0])?,
                queue.zeros::<f32, 1>(ALIGNED + 3)?,
            );
            queue.wait_for(&gate.event())?;
            let launch = module.kernel("reverse")?.launch();
            let launch = launch
                .buffer(&from)
                .buffer(to.view_mut(ALIGNED..)?)
                .value(2.0f32)
                .shared(12);
            // SAFETY: these are its parameters, and there is an element for each thread.
            unsafe { queue.enqueue_foreign(ThreadSpec::new(1, 3), launch) }?;
            drop((queue, module));
            gate.complete();
            assert_eq!(
                device.queue()?.download(to.view(ALIGNED - 1..)?)?,
                [0.0, 6.0, 4.0, 2.0]
            );
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs an OpenCL device"]
fn what_does_not_fit_is_refused() -> Result<()> {
    assert_refused(to_ocl::context(&Cpu::device(0)?), "ocl cannot drive cpu:0");
    on_each_device(|device| {
        let (queue, stream) = (device.queue()?, their_queue(device)?);
        let program = ocl::Program::builder()
            .src(SQUARE)
            .build(&stream.context())?;
        let (theirs, mut matrix) = (
            their_buffer(&stream, 4, 0.0)?,
            queue.zeros::<f32, 2>([4, 4])?,
        );
        let elsewhere = "another OpenCL context";
        assert_refused(
            from_ocl::queue(device, &stream, QueueOptions::default()),
            elsewhere,
        );
        assert_refused(from_ocl::program(device, &program), elsewhere);
        // SAFETY: each is refused.
        unsafe {
            assert_refused(from_ocl::buffer(device, &theirs), elsewhere);
            assert_refused(
                to_ocl::buffer(&queue, matrix.view_mut([0..4, 0..2])?),
                "without gaps",
            );
            assert_refused(
                to_ocl::buffer(&queue, matrix.column_mut(0)?),
                "without gaps",
            );
        }
        Ok(())
    })
}
