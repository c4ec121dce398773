//! Devices, queues and buffers.

use crate::harness::{add, on_each_queue, refusal};
use alpaka::prelude::*;
use alpaka::{ApiKind, BufferMut, BufferRef, DeviceKind, Launch};

#[test]
fn bad_sizes_are_refused_at_once() {
    on_each_queue(|queue| {
        refusal(
            queue.upload_shaped(&[1, 2, 3, 4, 5], [2, 3]),
            "5 elements as a buffer of extents [2, 3]",
        );
        refusal(
            queue.upload_shaped::<u8, 2>(&[], [1 << 32, 1 << 32]),
            "0 elements",
        );
        refusal(queue.zeros::<u8, 1>(1 << 50), "cannot allocate");
        refusal(
            queue.zeros::<u64, 1>((1 << 61) + 1),
            "does not fit in an address",
        );
        refusal(
            queue.zeros::<u8, 2>([1 << 32, 1 << 32]),
            "does not fit in an address",
        );
        assert_eq!(queue.download(&queue.zeros::<u16, 1>(3)?)?, [0; 3]);
        Ok(())
    });
}

#[test]
fn a_buffer_of_another_device_is_refused() {
    on_each_queue(|queue| {
        let other = if Sim::downcast(queue.device()).is_some() {
            Cpu::device(0)?.to_any()
        } else {
            Sim::device(0)?.to_any()
        };
        let (foreign, mut own) = (other.queue()?.upload(&[1])?, queue.zeros(1)?);
        refusal(
            queue.enqueue(FrameSpec::over(1), add(&foreign, &mut own)),
            &format!("a buffer is on {}", other.id()),
        );
        Ok(())
    });
}

#[test]
fn queues_take_turns_on_a_buffer_that_outlives_its_handle() {
    fn bundle<'a>(
        from: impl Into<BufferRef<'a, u64>>,
        to: impl Into<BufferMut<'a, u64>>,
    ) -> Launch<'a, 1> {
        add(from.into(), to.into())
    }
    on_each_queue(|first| {
        let (second, len) = (first.device().queue()?, 1 << 12);
        let (mut a, mut b) = (first.upload(&vec![1; len])?, second.zeros(len)?);
        for _ in 0..10 {
            first.enqueue(FrameSpec::over(len), bundle(&a, &mut b))?;
            second.enqueue(FrameSpec::over(len), bundle(&b, &mut a))?;
        }
        first.enqueue(FrameSpec::over(len), add(&a, &mut b))?;
        drop(a);
        let _reuse = second.upload(&vec![9u64; len])?;
        assert_eq!(second.download(&b)?, vec![17711; len]);
        Ok(())
    });
}

#[test]
fn threads_share_a_queue() {
    on_each_queue(|queue| {
        let ones = queue.upload(&[1; 100])?;
        let count = |trips: u64| {
            let mut sums = queue.zeros(100)?;
            (0..trips)
                .try_for_each(|_| queue.enqueue(FrameSpec::over(100), add(&ones, &mut sums)))?;
            queue
                .download(&sums)
                .map(|sums| assert_eq!(sums, [trips; 100]))
        };
        std::thread::scope(|scope| {
            [10, 20, 30]
                .map(|trips| scope.spawn(move || count(trips)))
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })
    });
}

#[test]
fn the_back_end_moves_between_the_type_and_run_time() -> alpaka::Result<()> {
    let cpu: Device<Cpu> = Cpu::device(0)?;
    assert_eq!(Cpu::downcast(&cpu.to_any()), Some(cpu.clone()));
    assert_eq!(Sim::downcast(&cpu.to_any()), None);
    let queue = cpu.queue()?;
    let buffer: Buffer<u8> = queue.upload(&[7])?.into_any();
    let buffer = Cpu::downcast_buffer(Sim::downcast_buffer(buffer).unwrap_err()).unwrap();
    let queue = Cpu::downcast_queue(Sim::downcast_queue(queue.into_any()).unwrap_err()).unwrap();
    assert_eq!((queue.download(&buffer)?, buffer.device()), (vec![7], cpu));
    refusal(Cpu::device(1), "there is no device 1");
    Ok(())
}

#[test]
fn devices_are_counted_by_kind_and_described() -> alpaka::Result<()> {
    assert_eq!(Cpu::devices_of_kind(DeviceKind::Cpu)?, [Cpu::device(0)?]);
    assert_eq!(Cpu::devices_of_kind(DeviceKind::Gpu)?.len(), 0);
    assert_eq!(alpaka::default_device()?, alpaka::devices()?[0]);
    for device in crate::devices::all() {
        let properties = device.properties();
        let (free, total) = (
            device.free_memory().unwrap(),
            properties.total_memory.unwrap(),
        );
        assert!(0 < free && free <= total, "{device:?}");
        assert!(properties.max_block_extents[2] >= properties.max_threads_per_block);
        let widest_grid = match properties.api {
            ApiKind::Vulkan => 65_535,
            _ => i32::MAX as usize,
        };
        assert!(
            properties.max_grid_extents[2] >= widest_grid
                && properties.max_grid_extents[0] >= 65_535
        );
        assert!(properties.shares_host_memory || properties.kind != DeviceKind::Cpu);
        assert_eq!(
            properties.platform.is_some(),
            properties.api == ApiKind::OpenCl
        );
        if let Some(platform) = &properties.platform {
            assert_eq!(OpenCl::platforms()?[platform.index], *platform);
            assert!(platform.version.starts_with("OpenCL "), "{platform:?}");
        }
    }
    Ok(())
}
