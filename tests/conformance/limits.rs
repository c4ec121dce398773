//! Where drivers have limits of their own: what a device can do works, and the rest is refused clearly.

use crate::harness::{in_child, on_each_queue, refusal};
use alpaka::interop::ForeignCode;
use alpaka::prelude::*;
use alpaka::{ApiKind, MemoryKind, Recording, Result};
use std::sync::atomic::Ordering::Relaxed;

const fn table<const N: usize>(seed: u32) -> [u32; N] {
    let (mut table, mut i) = ([0; N], 0);
    while i < N {
        table[i] = (i as u32 ^ seed).wrapping_mul(2_654_435_761);
        i += 1;
    }
    table
}

static LARGE: [u32; 20_000] = table(1);
static FIRST: [u32; 10_000] = table(2);
static SECOND: [u32; 10_000] = table(3);
static BYTES: [u8; 3] = [4, 5, 6];

#[kernel]
fn look_up(acc: &impl Acc<1>, mut data: ViewMut<u32>) {
    for i in acc.elements(data.len()) {
        let (at, mut local) = (data[i] as usize, [0u32; 3]);
        local[at % 3] = u32::from(BYTES[at % 3]);
        let half = if at % 2 == 0 {
            FIRST[at / 2]
        } else {
            SECOND[at / 2]
        };
        data[i] = LARGE[at] ^ half ^ local[1];
    }
}

#[test]
fn tables_may_be_larger_than_constant_memory() {
    let expected = [LARGE[0] ^ FIRST[0], LARGE[19_999] ^ SECOND[9_999] ^ 5];
    on_each_queue(|queue| {
        let mut data = queue.upload(&[0, 19_999])?;
        queue.enqueue(FrameSpec::over(2), look_up(&mut data))?;
        assert_eq!(queue.download(&data)?, expected);
        Ok(())
    });
}

#[kernel]
fn pick<const N: usize>(
    acc: &impl Acc<1>,
    values: [u32; N],
    wide: i64,
    scale: f32,
    mut data: ViewMut<u32>,
) {
    let mut shared = acc.dynamic_shared::<u32>();
    for i in acc.elements(data.len()) {
        shared[0] = values[data[i] as usize];
        data[i] = shared[0] ^ (wide >> 32) as u32 ^ (scale * 2.0) as u32;
    }
}

fn pass_arguments<const N: usize>(queue: &Queue) -> Result<()> {
    let (values, mut data) = (table::<N>(5), queue.upload(&Vec::from_iter(0..N as u32))?);
    queue.enqueue(
        ThreadSpec::new(1, 1),
        pick(values, 8 << 32, 1.5, &mut data).with_dynamic_shared(4),
    )?;
    assert_eq!(queue.download(&data)?, values.map(|value| value ^ 8 ^ 3));
    Ok(())
}

#[test]
fn only_their_bytes_limit_arguments() {
    on_each_queue(|queue| {
        pass_arguments::<200>(queue)?;
        match pass_arguments::<300>(queue) {
            Err(error) if queue.device().properties().api == ApiKind::OpenCl => {
                refusal::<()>(Err(error), "its arguments take 1")
            }
            result => result?,
        }
        Ok(())
    });
}

alpaka::device_global!(Calls: [u32; 1]);

/// 32 KiB in each thread.
#[kernel]
fn large_array(acc: &impl Acc<1>, mut data: ViewMut<u32>) {
    for i in acc.elements(data.len()) {
        let mut array = [0u32; 8192];
        array[data[i] as usize] = 5;
        data[i] += array[(data[i] as usize * 3) % 8192];
        acc.global(Calls).as_atomic()[0].fetch_add(1, Relaxed);
    }
}

#[test]
fn frames_get_blocks_that_hold_their_arrays() {
    on_each_queue(|queue| {
        let len = if queue.device().properties().api == ApiKind::Sim {
            3
        } else {
            1000
        };
        let (mut data, mut recording) = (queue.zeros(len)?, Recording::new());
        queue.write_global(Calls, &[0])?;
        queue.compile(FrameSpec::over(len), large_array::kernel())?;
        queue.enqueue(FrameSpec::over(len), large_array(&mut data))?;
        for _ in 0..2 {
            queue.replay(&mut recording, |steps| {
                steps.enqueue(FrameSpec::tiled(len, 256), large_array(&mut data))
            })?;
        }
        assert_eq!(queue.download(&data)?, vec![5; len]);
        assert_eq!(queue.read_global(Calls)?, [3 * len as u32]);

        let threads = queue.device().properties().max_threads_per_block.min(1024);
        match queue.enqueue(ThreadSpec::new(1, threads), large_array(&mut data)) {
            Ok(()) => assert_eq!(queue.download(&data)?, vec![5; len]),
            refused => refusal(refused, "use smaller blocks, or a frame spec"),
        }
        Ok(())
    });
}

/// Runs `test` on each CUDA device, in a process that no other test shares.
fn alone_on_cuda(test: impl Fn(&Queue) -> Result<()>) {
    let mut gpus = crate::devices::all();
    gpus.retain(|device| device.properties().api == ApiKind::Cuda);
    if gpus.is_empty() {
        return println!("skipped: it needs CUDA");
    }
    in_child(&[], || {
        gpus.iter()
            .for_each(|gpu| test(&gpu.queue().unwrap()).unwrap())
    });
}

#[test]
#[ignore = "other processes must leave the GPU's free memory alone"]
fn trim_frees_what_cuda_keeps_for_arrays() {
    alone_on_cuda(|queue| {
        let free = || queue.device().free_memory().unwrap();
        let (mut data, mut recording) = (queue.zeros(1)?, Recording::new());
        let before = free();
        // The graph must also work after its memory has gone.
        for _ in 0..2 {
            queue.replay(&mut recording, |steps| {
                steps.enqueue(FrameSpec::over(1), large_array(&mut data))
            })?;
            assert_eq!(queue.download(&data)?, [5]);
            let taken = before - free();
            queue.device().pool().trim();
            assert!(
                before.saturating_sub(free()) < taken / 4,
                "of {taken} bytes"
            );
        }
        Ok(())
    });
}

#[kernel]
fn add(acc: &impl Acc<1>, addend: u32, mut data: ViewMut<u32>) {
    for i in acc.elements(data.len()) {
        data[i] += addend;
    }
}

#[test]
fn a_recording_outlives_the_memory_of_other_kernels_arrays() {
    alone_on_cuda(|queue| {
        let (mut sum, mut recording) = (queue.zeros(1)?, Recording::new());
        let mut replay = |addend| {
            queue.replay(&mut recording, |steps| {
                steps.enqueue(FrameSpec::over(1), add(addend, &mut sum))?;
                steps.enqueue(FrameSpec::over(1), add(addend, &mut sum))
            })
        };
        for round in 0..2 {
            queue.enqueue(FrameSpec::over(1), large_array(&mut queue.zeros(1)?))?;
            replay(round)?;
            queue.device().pool().trim();
            replay(10)?;
            replay(10)?;
        }
        assert_eq!(queue.download(&sum)?, [82]);
        Ok(())
    });
}

#[test]
fn a_lost_context_is_named_in_every_later_error() {
    const TRAP: &str =
        ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry fail() { trap; }";
    alone_on_cuda(|queue| {
        // SAFETY: the kernel has no parameters, and touches no memory.
        let launched = unsafe {
            let kernel = queue
                .device()
                .load(ForeignCode::Ptx(TRAP))?
                .kernel("fail")?;
            queue.enqueue_foreign(ThreadSpec::new(1, 1), kernel.launch())
        };
        refusal(launched.and_then(|()| queue.wait()), "context is lost");
        refusal(queue.upload(&[1u8]), "context is lost");
        Ok(())
    });
}

#[test]
fn any_slice_can_be_lent_as_pinned() {
    on_each_queue(|queue| {
        let (device, source) = (queue.device(), queue.upload(&[3u32; 100])?);
        for kind in [MemoryKind::Pinned, MemoryKind::Mapped, MemoryKind::Unified] {
            let mut buffer = queue.allocate::<u32, 1>(101, BufferOptions::new(kind).zeroed())?;
            let slice = buffer.host_slice_mut()?;
            device.with_pinned(&mut slice[1..], 100, |pinned| queue.copy(&source, pinned))?;
            assert_eq!((slice[0], &slice[1..]), (0, &[3; 100][..]), "{kind:?}");
        }

        // Neighbours in one page, and one of them twice.
        let mut data = vec![0; 200];
        let (low, high) = data.split_at_mut(100);
        device.with_pinned(low, 100, |low| {
            device.with_pinned(high, 100, |mut high| {
                queue.copy(&source, low)?;
                device.with_pinned(high.host_slice_mut()?, 100, |again| {
                    queue.copy(&source, again)
                })
            })
        })?;
        assert_eq!(data, [3; 200]);
        Ok(())
    });
}

#[test]
fn plain_slices_are_copied_beside_a_pinned_one() {
    const LEN: usize = 10_003;
    on_each_queue(|queue| {
        let mut data = Vec::from_iter(0..3 * LEN as u32);
        let (low, rest) = data.split_at_mut(LEN);
        let (middle, high) = rest.split_at_mut(LEN);
        queue.device().with_pinned(middle, LEN, |_| {
            let (first, last) = (queue.upload(low)?, queue.upload(high)?);
            queue.copy(&first, &mut *high)?;
            queue.copy(&last, &mut *low)
        })?;
        assert_eq!(
            [data[0], data[3 * LEN - 1]],
            [2 * LEN as u32, LEN as u32 - 1]
        );
        Ok(())
    });
}

#[test]
fn a_slice_of_unified_memory_is_copied_to_and_from_a_box() {
    on_each_queue(|queue| {
        let mut unified = queue.allocate::<u32, 1>(300, BufferOptions::new(MemoryKind::Unified))?;
        let (slice, mut grid) = (unified.host_slice_mut()?, queue.zeros::<u32, 2>([100, 8])?);
        slice.fill(4);
        queue.copy(&*slice, grid.view_mut([0..100, 1..4])?)?;
        queue.copy(grid.view([0..100, 0..3])?, &mut *slice)?;
        assert_eq!(slice, [0, 4, 4].repeat(100));
        Ok(())
    });
}

#[test]
fn a_box_may_have_more_rows_or_planes_than_16_bits_count() {
    const COUNT: usize = 66_000;
    let data = Vec::from_iter((0..COUNT * 9).map(|i| (i % 251) as u8));
    let corners = Vec::from_iter(
        data.chunks(9)
            .flat_map(|plane| [4, 5, 7, 8].map(|i| plane[i])),
    );
    let column = Vec::from_iter(data.iter().copied().skip(1).step_by(3));
    on_each_queue(|queue| {
        let (from, mut to) = (
            queue.upload_shaped(&data, [COUNT, 3, 3])?,
            queue.zeros::<u8, 3>([COUNT, 4, 5])?,
        );
        queue.copy(
            from.view([0..COUNT, 1..3, 1..3])?,
            to.view_mut([0..COUNT, 0..2, 2..4])?,
        )?;
        assert!(queue.download(to.view([0..COUNT, 0..2, 2..4])?)? == corners);
        assert!(queue.download(from.view([0..COUNT, 0..3, 1..2])?)? == column);
        Ok(())
    });
}

#[kernel]
fn update_all(acc: &impl Acc<1>, len: usize, integers: AtomicView<u32>, sum: AtomicView<f32>) {
    for i in acc.elements(len) {
        integers[0].fetch_or(1 << (i % 32), Relaxed);
        integers[1].within(alpaka::System).fetch_add(1, Relaxed);
        integers[2]
            .within(alpaka::System)
            .fetch_max(i as u32, Relaxed);
        sum[0].fetch_add((i % 2) as f32, Relaxed);
    }
}

#[test]
fn atomics_work_in_mapped_memory() {
    on_each_queue(|queue| {
        let options = BufferOptions::new(MemoryKind::Mapped).zeroed();
        let (mut integers, mut sum) = (queue.allocate(3, options)?, queue.allocate(1, options)?);
        queue.enqueue(
            FrameSpec::over(300),
            update_all(300, &mut integers, &mut sum),
        )?;
        assert_eq!(queue.download(&integers)?, [u32::MAX, 300, 299]);
        assert_eq!(queue.download(&sum)?, [150.0]);
        Ok(())
    });
}

#[kernel]
fn last_shared(acc: &impl Acc<1>, mut out: ViewMut<u32>) {
    let mut shared = acc.dynamic_shared::<u32>();
    let last = shared.len() - 1;
    for i in acc.elements(out.len()) {
        out[i] = 1;
        if i == 0 {
            shared[last] = last as u32;
            out[0] = shared[last];
        }
    }
}

#[test]
fn a_replay_changes_its_grid_and_shared_memory_while_others_run() {
    on_each_queue(|queue| {
        let most = queue
            .device()
            .properties()
            .shared_memory_per_block
            .min(227 << 10)
            / 16
            * 16
            - 16;
        let (queues, mut recording) = ([queue, &queue.device().queue()?], Recording::new());
        let mut outputs = Vec::new();
        for step in 0..12 {
            let (queue, len, bytes) = (
                queues[step % 2],
                300 << (step % 3),
                [1024, most, 16, most / 2][step % 4],
            );
            let mut out = queue.zeros(len)?;
            queue.replay(&mut recording, |steps| {
                steps.enqueue(
                    FrameSpec::over(len),
                    last_shared(&mut out).with_dynamic_shared(bytes),
                )
            })?;
            outputs.push((out, bytes));
        }
        for (out, bytes) in outputs {
            let got = queue.download(&out)?;
            assert_eq!(got[0] as usize, bytes / 4 - 1);
            assert!(got[1..].iter().all(|&value| value == 1));
        }
        queues[1].wait()
    });
}
