//! Kinds of memory, parts of buffers, slices and access modes.

use crate::harness::{add, on_each_asynchronous_queue, on_each_queue, refusal, scaled, stall};
use alpaka::prelude::*;
use alpaka::{Access, ApiKind, BufferMut, BufferRef};

pub const KINDS: [MemoryKind; 4] = [
    MemoryKind::Device,
    MemoryKind::Pinned,
    MemoryKind::Mapped,
    MemoryKind::Unified,
];

#[kernel]
fn double(acc: &impl Acc<1>, mut data: ViewMut<f32>) {
    for i in acc.elements(data.len()) {
        data[i] *= 2.0;
    }
}

#[kernel]
fn double_in_packs(acc: &impl Acc<1>, mut data: ViewMut<f32>) {
    for pack in acc.packs::<4>(data.len()) {
        let doubled = data.load_pack(pack) * Simd::splat(2.0);
        data.store_pack(pack, doubled);
    }
}

#[kernel]
fn number(acc: &impl Acc<2>, mut grid: ViewMut<u32, 2>, first: u32) {
    for [y, x] in acc.elements(grid.extents()) {
        grid[[y, x]] = first + (10 * y + x) as u32;
    }
}

#[test]
fn misaligned_parts_are_doubled_in_packs() {
    on_each_queue(|queue| {
        for is_explicit in [false, true] {
            let mut data = queue.upload(&Vec::from_iter((0..12u8).map(f32::from)))?;
            let part = data.view_mut(1..10)?;
            queue.enqueue(
                FrameSpec::over(9),
                if is_explicit {
                    double_in_packs(part)
                } else {
                    double(part)
                },
            )?;
            assert_eq!(
                queue.download(&data)?,
                [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 10, 11].map(|n: u8| f32::from(n))
            );
            let part = data.view(1..10)?;
            assert_eq!(queue.download(part)?.iter().sum::<f32>(), 90.0);
            assert_eq!(queue.download(part.view(2..5)?)?, [6.0, 8.0, 10.0]);
        }
        Ok(())
    });
}

#[test]
fn kernels_see_pitched_buffers_and_their_parts() {
    on_each_queue(|queue| {
        let mut grid = queue.allocate([3, 5], BufferOptions::default().pitched().zeroed())?;
        assert_eq!((grid.extents(), grid.pitches()), ([3, 5], [128, 4]));
        let (left, right) = grid.split_at_mut(1, 2)?;
        queue.enqueue(FrameSpec::over([3, 2]), number(left, 100))?;
        queue.enqueue(
            FrameSpec::over([2, 2]),
            number(right.view_mut([1..3, 1..3])?, 200),
        )?;
        assert_eq!(
            queue.download(&grid)?,
            [
                100, 101, 0, 0, 0, 110, 111, 0, 200, 201, 120, 121, 0, 210, 211
            ]
        );
        assert_eq!(queue.download(grid.row(1)?.view(3..)?)?, [200, 201]);
        Ok(())
    });
}

#[test]
fn a_kernel_is_checked_against_its_part_and_not_the_whole() {
    on_each_queue(|queue| {
        let mut data = queue.upload(&[1, 2, 3, 4, 5, 6])?;
        let (low, high) = data.split_at_mut(0, 2)?;
        queue.enqueue(FrameSpec::over(2), scaled(&low, high.view_mut(..2)?, 10))?;
        assert_eq!(queue.download(&data)?, [1, 2, 10, 20, 5, 6]);
        let (low, high) = data.split_at_mut(0, 2)?;
        queue.enqueue(FrameSpec::over(3), scaled(&low, high.view_mut(..3)?, 10))?;
        refusal(queue.wait(), "index 2 is out of bounds for length 2");
        Ok(())
    });
}

#[test]
fn bad_parts_are_refused() -> alpaka::Result<()> {
    let mut grid: Buffer<u8, 2, _> = Sim::device(0)?.queue()?.zeros([2, 3])?;
    let (start, end) = (2, 1);
    refusal(
        grid.view([0..2, 1..4]),
        "1..4 in dimension 1 is not within a buffer of extents [2, 3]",
    );
    refusal(grid.view(start..end), "2..1 in dimension 0");
    refusal(grid.view(..=usize::MAX), "is not within");
    refusal(grid.row(2), "2..3 in dimension 0");
    refusal(grid.split_at_mut(2, 0), "in dimension 2");
    refusal(grid.split_at_mut(1, 4), "0..4 in dimension 1");
    refusal(
        BufferRef::from_slice(&[0; 5], [2, 3]),
        "5 elements as a buffer of extents [2, 3]",
    );
    assert_eq!(grid.view([2..2, 3..3])?.extents(), [0, 0]);
    Ok(())
}

#[test]
fn empty_buffers_and_parts_take_any_work() {
    on_each_asynchronous_queue(|queue| {
        for kind in KINDS {
            let options = BufferOptions::new(kind).pitched();
            let (mut empty, mut full) = (
                queue.allocate([4, 0], options)?,
                queue.allocate([4, 3], options.zeroed())?,
            );
            queue.fill(&mut empty, 1u32)?;
            queue.fill(full.view_mut([0..4, 3..3])?, 1)?;
            queue.copy(full.view([0..4, 3..3])?, &mut empty)?;
            assert_eq!(
                (queue.download(&empty)?, queue.download(&full)?),
                (vec![], vec![0; 12])
            );
        }
        assert_eq!(queue.download(&queue.upload(&[(); 3])?)?.len(), 3);
        queue.marker()?.wait()
    });
}

#[test]
fn the_host_and_kernels_take_turns_on_shared_memory() {
    on_each_asynchronous_queue(|queue| {
        for kind in [MemoryKind::Mapped, MemoryKind::Unified] {
            let mut from = queue.allocate(1000, BufferOptions::new(kind))?;
            let mut to = queue.allocate(1000, BufferOptions::new(kind).zeroed())?;
            for round in 1..4 {
                from.host_slice_mut()?.fill(round);
                queue.enqueue(FrameSpec::over(1000), add(&from, &mut to))?;
                to.host_slice_mut()?[0] += 100;
            }
            assert_eq!(
                (to.kind(), &to.host_slice()?[..2], from.host_slice()?[999]),
                (kind, &[306, 6][..], 3)
            );
            queue.modify(&mut to, |to| {
                to[1] = 50;
                Ok(())
            })?;
            queue.enqueue(FrameSpec::over(1000), add(&from, &mut to))?;
            assert_eq!(queue.download(to.view(..3)?)?, [309, 53, 9]);
        }
        Ok(())
    });
}

#[test]
fn only_the_hosts_memory_hhost_slices_and_only_the_cpu_runs_on_it() {
    on_each_queue(|queue| {
        let (own, mut pinned) = (
            queue.upload(&[7, 8])?,
            queue.allocate(2, BufferOptions::new(MemoryKind::Pinned))?,
        );
        queue.copy(&own, &mut pinned)?;
        assert_eq!(pinned.host_slice()?, [7, 8]);
        Cpu::device(0)?
            .queue()?
            .enqueue(FrameSpec::over(2), add(&[1, 1], &mut pinned))?;
        assert_eq!(pinned.view(1..)?.host_slice()?, [9]);
        if queue.device().properties().api == ApiKind::Cpu {
            assert_eq!(own.host_slice()?, [7, 8]);
        } else {
            refusal(own.host_slice(), "in a device's own memory");
            refusal(
                queue.enqueue(FrameSpec::over(2), add(&own, &mut pinned)),
                "a buffer is on the host",
            );
            refusal(
                queue.enqueue(FrameSpec::over(2), add(&own, &mut [0, 0])),
                "a buffer is on the host",
            );
        }
        let gapped = queue.allocate::<u8, 2>(
            [2, 3],
            BufferOptions::new(MemoryKind::Pinned).pitched().zeroed(),
        )?;
        refusal(gapped.host_slice(), "it has gaps");
        assert_eq!(gapped.row(1)?.host_slice()?, [0; 3]);
        Ok(())
    });
}

#[test]
fn work_on_a_slice_ends_within_the_call() -> alpaka::Result<()> {
    let queue = Cpu::device(0)?.queue_with(QueueOptions::non_blocking())?;
    let mut grid = vec![0; 6];
    queue.enqueue(
        FrameSpec::over([2, 2]),
        number(
            BufferMut::from_slice(&mut grid, [2, 3])?.view_mut([0..2, 1..3])?,
            1,
        ),
    )?;
    assert_eq!(grid, [0, 1, 2, 0, 11, 12]);
    refusal(
        queue.enqueue(FrameSpec::over(2), scaled(&[1], &mut [0, 0], 1)),
        "out of bounds",
    );
    Ok(())
}

#[test]
fn work_on_pinned_memory_ends_within_the_scope() {
    on_each_asynchronous_queue(|queue| {
        let (device, sevens) = (queue.device(), queue.upload(&vec![7u64; 1 << 16])?);
        let mut data = vec![0; 1 << 16];
        for panics in [false, true] {
            data.fill(0);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                device.with_pinned(&mut data, 1 << 16, |pinned| {
                    let gate = stall(queue)?;
                    queue.copy(&sevens, pinned)?;
                    std::thread::spawn(|| {
                        std::thread::sleep(std::time::Duration::from_millis(20));
                        gate.complete();
                    });
                    if panics {
                        std::panic::resume_unwind(Box::new(()))
                    } else {
                        Ok(())
                    }
                })
            }));
            assert_eq!(outcome.ok(), (!panics).then_some(Ok(())));
            assert!(data.iter().all(|&value| value == 7));
        }
        let cancelled = device.with_pinned(&mut data, 1 << 16, |pinned| {
            stall(queue)?.fail("no input");
            queue.copy(&sevens, pinned)
        });
        refusal(cancelled, "no input");
        refusal(queue.wait(), "no input");
        Ok(())
    });
}

#[test]
fn access_modes_are_enforced() {
    on_each_queue(|queue| {
        let for_kernels = |access: Access| {
            queue.allocate::<u64, 1>(2, BufferOptions::default().kernel_access(access))
        };
        let (mut table, mut output, spec) = (
            for_kernels(Access::ReadOnly)?,
            for_kernels(Access::WriteOnly)?,
            FrameSpec::over(2),
        );
        let mut plain = queue.zeros(2)?;
        queue.fill(&mut table, 4)?;
        queue.enqueue(spec, scaled(&table, &mut output, 2))?;
        assert_eq!(queue.download(&output)?, [8, 8]);
        refusal(
            queue.enqueue(spec, scaled(&plain, &mut table, 2)),
            "may write a buffer whose kernel access is ReadOnly",
        );
        refusal(
            queue.enqueue(spec, scaled(&output, &mut plain, 2)),
            "may read a buffer whose kernel access is WriteOnly",
        );
        refusal(
            queue.enqueue(spec, add(&table, &mut output)),
            "may read a buffer",
        );

        let for_host = |access: Access| {
            queue.allocate::<u64, 1>(
                2,
                BufferOptions::new(MemoryKind::Mapped).host_access(access),
            )
        };
        let (mut input, mut hidden, mut result) = (
            for_host(Access::WriteOnly)?,
            for_host(Access::None)?,
            for_host(Access::ReadOnly)?,
        );
        queue.copy(&[1, 2], &mut input)?;
        queue.copy(&input, &mut hidden)?;
        queue.enqueue(spec, scaled(&hidden, &mut result, 3))?;
        assert_eq!(result.host_slice()?, [3, 6]);
        refusal(
            queue.download(&input),
            "cannot read a buffer whose host access is WriteOnly",
        );
        refusal(hidden.host_slice(), "host access is None");
        refusal(queue.copy(&[1, 2], &mut hidden), "host access is None");
        refusal(
            result.host_slice_mut(),
            "cannot write a buffer whose host access is ReadOnly",
        );
        Ok(())
    });
}

#[test]
fn recycled_memory_holds_only_valid_elements() {
    on_each_queue(|queue| {
        drop(queue.upload(&[0xAAu8; 777])?);
        assert_eq!(
            queue.download(&queue.allocate::<bool, 1>(777, BufferOptions::default())?)?,
            [false; 777]
        );
        Ok(())
    });
}

#[test]
#[cfg(feature = "ndarray")]
fn arrays_convert_in_any_order() {
    use ndarray::{Array2, array, s};
    on_each_queue(|queue| {
        let matrix = array![[1u32, 2, 3], [4, 5, 6]];
        let transposed = queue.upload_array(&matrix.t())?;
        assert_eq!(queue.download_array(&transposed)?, matrix.t());
        assert_eq!(
            queue.download_array(&queue.upload_array(&matrix.slice(s![..;-1, ..;2]))?)?,
            array![[4, 6], [1, 3]]
        );
        let mut wide = Array2::zeros((5, 3));
        queue.copy(
            &transposed,
            BufferMut::try_from(wide.slice_mut(s![..;2, 1..]))?,
        )?;
        assert_eq!(
            wide,
            array![[0, 1, 4], [0, 0, 0], [0, 2, 5], [0, 0, 0], [0, 3, 6]]
        );
        assert_eq!(
            queue.download(BufferRef::try_from(wide.slice(s![.., 2..]))?)?,
            [4, 0, 5, 0, 6]
        );
        refusal(
            BufferRef::try_from(matrix.slice(s![.., ..;-1])),
            "has a reversed axis",
        );
        Cpu::device(0)?.queue()?.enqueue(
            FrameSpec::over([1, 2]),
            number(BufferMut::try_from(wide.slice_mut(s![1..2, ..2]))?, 7),
        )?;
        assert_eq!(wide.row(1), array![7, 8, 0]);
        Ok(())
    });
}
