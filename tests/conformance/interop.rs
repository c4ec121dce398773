//! Foreign kernels, handles, streams and memory.

use crate::harness::{on_each_queue, refusal, stall};
use crate::native::{cuda::*, opencl::*, vulkan};
use alpaka::ApiKind;
use alpaka::interop::{ForeignCode, NativeDevice, NativeMemory, NativeQueue};
use alpaka::prelude::*;
use std::ffi::c_void;

const PTX: ForeignCode<'_> = ForeignCode::Ptx(include_str!("foreign/reverse.ptx"));
const SPIRV: ForeignCode<'_> = ForeignCode::SpirV(include_bytes!("foreign/reverse.spv"));
const OPENCL_C: ForeignCode<'_> = ForeignCode::OpenClC {
    source: include_str!("foreign/reverse.cl"),
    options: "-D SIGN=1",
};

/// Of the three, those that a device takes.
fn codes_for(device: &Device) -> Vec<ForeignCode<'static>> {
    let runtime = &device.properties().runtime;
    match device.properties().api {
        ApiKind::Cuda => vec![PTX],
        // rusticl takes SPIR-V, but lacks the memory orders that ours may name.
        ApiKind::OpenCl if runtime.ends_with("SPIR-V") || runtime.starts_with("rusticl") => {
            vec![OPENCL_C, SPIRV]
        }
        ApiKind::OpenCl => vec![OPENCL_C],
        _ => Vec::new(),
    }
}

fn load(device: &Device, code: ForeignCode<'_>) -> alpaka::Result<alpaka::interop::ForeignModule> {
    // SAFETY: the SPIR-V here is valid, or is refused before a driver sees it.
    unsafe { device.load(code) }
}

#[test]
fn foreign_kernels_run_beside_ours_where_their_code_fits() {
    on_each_queue(|queue| {
        let (device, codes) = (queue.device(), codes_for(queue.device()));
        assert_eq!(
            [PTX, SPIRV, OPENCL_C]
                .iter()
                .filter(|&&code| load(device, code).is_ok())
                .count(),
            codes.len()
        );
        for code in codes {
            let kernel = load(device, code)?.kernel("reverse")?;
            let (other, mut from, mut to) = (
                device.queue()?,
                queue.upload(&Vec::from_iter((0..12u8).map(f32::from)))?,
                queue.zeros::<f32, 1>(1036)?,
            );
            let gate = stall(&other)?;
            other.fill(from.view_mut(..1)?, 50.0)?;
            let launch = kernel
                .launch()
                .buffer(&from)
                .buffer(to.view_mut(1024..)?)
                .value(2.0f32)
                .shared(12);
            // SAFETY: these are its parameters, and there is an element for each thread.
            unsafe { queue.enqueue_foreign(ThreadSpec::new([2, 2], [1, 3]), launch) }?;
            drop((kernel, from));
            gate.complete();
            assert_eq!(
                other.download(to.view(1023..)?)?,
                [0, 4, 2, 100, 10, 8, 6, 16, 14, 12, 22, 20, 18].map(|n: u8| f32::from(n))
            );
        }
        Ok(())
    });
}

#[test]
fn bad_foreign_code_and_launches_are_refused() {
    on_each_queue(|queue| {
        let device = queue.device();
        let Some(&code) = codes_for(device).first() else {
            refusal(load(device, PTX), "has no loader for foreign code");
            return Ok(());
        };
        let (broken, message) = match code {
            ForeignCode::Ptx(_) => (
                ForeignCode::Ptx(".version 7.0\n.target sm_70\nnonsense"),
                "CUDA_ERROR_INVALID_PTX",
            ),
            _ => (
                ForeignCode::OpenClC {
                    source: "__kernel void k() { nonsense; }",
                    options: "",
                },
                "CL_BUILD_PROGRAM_FAILURE",
            ),
        };
        refusal(load(device, broken), message);
        refusal(load(device, broken), "nonsense");
        refusal(
            load(device, ForeignCode::SpirV(b"text")),
            "cannot load foreign code",
        );
        let module = load(device, code)?;
        refusal(
            module.kernel("missing"),
            "cannot find the kernel \"missing\"",
        );
        let (kernel, sim) = (module.kernel("reverse")?, Sim::device(0)?.queue()?);
        // SAFETY: none of them starts.
        unsafe {
            refusal(
                queue.enqueue_foreign(ThreadSpec::new(1, 1 << 20), kernel.launch()),
                "a block of [1048576] threads",
            );
            refusal(
                queue.enqueue_foreign(ThreadSpec::new([1 << 20, 1], [1, 1]), kernel.launch()),
                "passes the limit",
            );
            refusal(
                queue.enqueue_foreign(ThreadSpec::new(1, 1), kernel.launch().shared(1 << 40)),
                "bytes of shared memory",
            );
            refusal(
                queue.enqueue_foreign(
                    ThreadSpec::new(1, 1),
                    kernel.launch().buffer(&sim.zeros::<f32, 1>(1)?),
                ),
                "a buffer is on sim:0",
            );
            refusal(
                sim.enqueue_foreign(ThreadSpec::new(1, 1), kernel.launch()),
                "it was loaded on",
            );
        }
        Ok(())
    });
}

const ONES: u64 = 0x0101_0101_0101_0101;

/// Makes one `u64` [`ONES`], as another library would.
///
/// # Safety
///
/// The handles are valid, and the element may be written.
unsafe fn set_natively(device: &Device, queue: NativeQueue, memory: NativeMemory) {
    // SAFETY: the caller's promise.
    unsafe {
        match (queue, memory) {
            (NativeQueue::Host, NativeMemory::Host { pointer }) => pointer.write_bytes(1, 8),
            (NativeQueue::Cuda { stream }, NativeMemory::Cuda { pointer }) => {
                assert_eq!(cuMemsetD8Async(pointer, 1, 8, stream), 0)
            }
            (NativeQueue::OpenCl { queue }, NativeMemory::OpenCl { buffer, offset }) => {
                assert_eq!(
                    clEnqueueFillBuffer(
                        queue,
                        buffer,
                        &1,
                        1,
                        offset,
                        8,
                        0,
                        std::ptr::null(),
                        std::ptr::null_mut()
                    ),
                    0
                );
            }
            (NativeQueue::Vulkan { queue }, NativeMemory::Vulkan { buffer, offset }) => {
                let own = vulkan::Device::of(device.native().unwrap());
                device
                    .with_queues_locked(|| own.fill(queue, buffer, offset))
                    .unwrap();
            }
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn foreign_work_is_ordered_by_its_buffers() {
    on_each_queue(|queue| {
        let (other, mut data) = (queue.device().queue()?, queue.zeros(3)?);
        if queue.device().properties().api == ApiKind::Sim {
            refusal(
                queue.with_native([(&mut data).into()], |_, _| ()),
                &format!("{} has no native handles", queue.device().id()),
            );
            refusal(
                queue.native(),
                &format!("{} has no native handles", queue.device().id()),
            );
            return Ok(());
        }
        let gate = stall(&other)?;
        other.fill(&mut data, 5)?;
        std::thread::spawn(|| gate.complete());
        let shown = queue.with_native([data.view_mut(1..)?.into()], |stream, [memory]| {
            // SAFETY: the part has two elements, and is borrowed to be written.
            unsafe { set_natively(queue.device(), stream, memory) };
            stream
        })?;
        assert_eq!(
            (other.download(&data)?, shown),
            (vec![5, ONES, 5], queue.native()?)
        );
        stall(queue)?.fail("no input");
        refusal(queue.with_native([], |_, []| panic!("it ran")), "no input");
        Ok(())
    });
}

/// Sets the first of two foreign elements natively, and adds it to the second with a kernel.
///
/// # Safety
///
/// The handles are valid in the device's context, and the memory holds two elements.
unsafe fn use_foreign(
    device: &Device,
    stream: NativeQueue,
    memory: NativeMemory,
) -> alpaka::Result<()> {
    // SAFETY: the caller's promise.
    let (queue, mut buffer) = unsafe {
        (
            device.queue_from_native(stream, QueueOptions::default())?,
            device.buffer_from_native(memory, 2)?,
        )
    };
    queue.fill(&mut buffer, 2)?;
    queue.flush()?;
    // SAFETY: it is in the stream's order.
    unsafe { set_natively(device, stream, memory) };
    let (first, second) = buffer.split_at_mut(0, 1)?;
    queue.enqueue(FrameSpec::over(1), crate::harness::add(&first, second))?;
    assert_eq!(
        (queue.native()?, device.queue()?.download(&buffer)?),
        (stream, vec![ONES, ONES + 2])
    );
    // SAFETY: it is refused.
    refusal(
        unsafe { device.queue_from_native(NativeQueue::Host, QueueOptions::default()) },
        "Host is no handle of",
    );
    Ok(())
}

#[test]
fn foreign_streams_and_memory_stay_their_owners() {
    // SAFETY: each handle is made, used and released in turn.
    on_each_queue(|queue| unsafe {
        let device = queue.device();
        match device.native() {
            Ok(NativeDevice::Cuda { context, .. }) => {
                let (mut stream, mut pointer) = (std::ptr::null_mut(), 0);
                assert_eq!(
                    [
                        cuCtxSetCurrent(context),
                        cuStreamCreate(&mut stream, 1),
                        cuMemAlloc_v2(&mut pointer, 16)
                    ],
                    [0; 3]
                );
                use_foreign(
                    device,
                    NativeQueue::Cuda { stream },
                    NativeMemory::Cuda { pointer },
                )?;
                assert_eq!([cuStreamDestroy_v2(stream), cuMemFree_v2(pointer)], [0; 2]);
            }
            Ok(NativeDevice::OpenCl {
                platform,
                device: id,
                ..
            }) => {
                let null = std::ptr::null_mut::<c_void>();
                let context = clCreateContext(null.cast(), 1, &id, null, null, null.cast());
                let (queue, buffer) = (
                    clCreateCommandQueue(context, id, 0, null.cast()),
                    clCreateBuffer(context, 1, 24, null, null.cast()),
                );
                let (stream, memory) = (
                    NativeQueue::OpenCl { queue },
                    NativeMemory::OpenCl { buffer, offset: 8 },
                );
                refusal(
                    use_foreign(device, stream, memory),
                    "of another OpenCL context",
                );
                let adopted = OpenCl::device_from_native(NativeDevice::OpenCl {
                    platform,
                    device: id,
                    context,
                })?
                .to_any();
                refusal(
                    adopted.buffer_from_native::<u64, 1>(memory, 3),
                    "has 24 bytes",
                );
                use_foreign(&adopted, stream, memory)?;
                drop(adopted);
                assert_eq!(
                    [
                        clReleaseMemObject(buffer),
                        clReleaseCommandQueue(queue),
                        clReleaseContext(context)
                    ],
                    [0; 3]
                );
            }
            Ok(native @ NativeDevice::Vulkan { .. }) => {
                vulkan::Device::of(native).with_buffer(24, |buffer| {
                    use_foreign(
                        device,
                        queue.native()?,
                        NativeMemory::Vulkan { buffer, offset: 8 },
                    )
                })?;
            }
            other => refusal::<NativeDevice>(other, "has no native handles"),
        }
        Ok(())
    });
}
