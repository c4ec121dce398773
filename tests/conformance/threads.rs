//! Thread specs, barriers, shared memory of every kind, and what a kernel can ask of its device.

use crate::harness::{fault, is_portable, on_each_queue, refusal};
use alpaka::prelude::*;
use alpaka::{ApiKind, DeviceKind, Executor, Key, System};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

#[test]
fn a_thread_spec_is_exact() {
    #[kernel]
    fn whereabouts(
        acc: &impl Acc<4>,
        mut out: ViewMut<[[usize; 4]; 2], 4>,
        mut visits: ViewMut<u8, 4>,
    ) {
        assert_eq!(
            (
                acc.get_extents_of(Grid, Blocks),
                acc.get_extents_of(Block, Threads)
            ),
            ([2, 3, 1, 2], [1, 2, 3, 5])
        );
        assert_eq!(acc.get_extents_of(Grid, Frames), [2, 3, 1, 2]);
        out[acc.get_idx_within(Grid, Threads)] = [
            acc.get_idx_within(Grid, Blocks),
            acc.get_idx_within(Block, Threads),
        ];
        for frame in acc.frames() {
            for local in frame.elements() {
                assert_eq!(frame.global(local), acc.get_idx_within(Grid, Threads));
            }
        }
        for index in acc.elements(visits.extents()) {
            visits[index] += 1;
        }
    }
    on_each_queue(|queue| {
        let (mut out, mut visits) = (queue.zeros([2, 6, 3, 10])?, queue.zeros([3, 2, 7, 23])?);
        queue.enqueue(
            ThreadSpec::new([2, 3, 1, 2], [1, 2, 3, 5]),
            whereabouts(&mut out, &mut visits),
        )?;
        for ([a, b, c, d], got) in alpaka::indices([2, 6, 3, 10]).zip(queue.download(&out)?) {
            assert_eq!(got, [[a, b / 2, 0, d / 5], [0, b % 2, c, d % 5]]);
        }
        assert!(queue.download(&visits)?.iter().all(|&count| count == 1));
        Ok(())
    });
}

#[kernel]
fn reverse(acc: &impl Acc<1>, len: usize, mut out: ViewMut<u32>) {
    let ([t], [threads]) = (
        acc.get_idx_within(Block, Threads),
        acc.get_extents_of(Block, Threads),
    );
    let mut shared = acc.shared_view::<u32, 1>(threads);
    if t < len {
        shared[t] = 10 + t as u32;
    }
    acc.sync_block_threads();
    if t >= len {
        return;
    }
    out[acc.get_idx_within(Grid, Blocks)[0] * len + t] = shared[len - 1 - t];
}

#[test]
fn many_threads_meet_at_a_barrier() {
    on_each_queue(|queue| {
        let mut out = queue.zeros(5)?;
        queue.enqueue(ThreadSpec::new(1, 8), reverse(5, &mut out))?;
        assert_eq!(queue.download(&out)?, [14, 13, 12, 11, 10]);

        let most = queue.device().properties().max_threads_per_block.min(256);
        let mut out = queue.zeros(3 * most)?;
        queue.enqueue(ThreadSpec::new(3, most), reverse(most, &mut out))?;
        assert_eq!(
            queue.download(&out)?,
            Vec::from_iter((10..10 + most as u32).rev()).repeat(3)
        );
        queue.enqueue(ThreadSpec::new(4, most), reverse(most, &mut out))?;
        assert_eq!(fault(queue.wait()).block, [3]);
        queue.enqueue(ThreadSpec::new(0, 8), reverse(9, &mut out))?;
        queue.wait()
    });
}

#[test]
fn a_thread_spec_past_a_limit_names_it() {
    #[kernel]
    fn idle(_acc: &impl Acc<2>) {}
    on_each_queue(|queue| {
        let most = queue.device().properties().max_threads_per_block;
        refusal(
            queue.enqueue(ThreadSpec::new([1, 1], [2, most]), idle()),
            &format!("takes at most {most}"),
        );
        refusal(
            queue.enqueue(ThreadSpec::new([1 << 40, 1 << 20], [1, 1]), idle()),
            "the limits are",
        );
        if !is_portable(queue) {
            refusal(
                queue.enqueue(ThreadSpec::new([1 << 33, 1], [1, 1]), idle()),
                "in the one before",
            );
        }
        queue.wait()
    });
}

#[test]
fn a_barrier_that_depends_on_the_thread_is_refused() {
    macro_rules! refused {
        ($(|$acc:ident, $t:ident, $data:ident| $body:block)*) => {$({
            #[kernel]
            #[allow(unused_variables)]
            fn divergent($acc: &impl Acc<1>, $data: View<usize>) {
                let [$t] = $acc.get_idx_within(Block, Threads);
                $body
                $acc.sync_block_threads();
            }
            on_each_queue(|queue| {
                refusal(queue.enqueue(ThreadSpec::new(1, 8), divergent(&queue.zeros(8)?)), &format!("the barrier at {}", file!()));
                Ok(())
            });
        })*};
    }
    refused! {
        |acc, t, data| { if t >= 5 { return; } }
        |acc, t, data| { if data[t] > 0 { acc.sync_block_threads(); } }
        |acc, t, data| { for k in 0..data[0] { acc.sync_block_threads(); if k == t { break; } } }
        |acc, t, data| { let mut trips = 1; while trips < t { trips *= 2; } for _ in 0..trips { acc.sync_block_threads(); } }
    }
}

/// Some compilers mistake a branch on the thread for a uniform one, once barriers are conditional.
#[test]
fn threads_still_differ_around_barriers_that_a_block_may_skip() {
    #[kernel]
    fn skip(acc: &impl Acc<1>, rounds: usize, counts: AtomicView<usize>) {
        let ([t], [block]) = (
            acc.get_idx_within(Block, Threads),
            acc.get_idx_within(Grid, Blocks),
        );
        let count = |slot: usize, only: usize| {
            if t == only {
                counts[slot].fetch_add(1, Relaxed);
            }
        };
        count(0, 0);
        if block == 0 {
            return;
        }
        acc.sync_block_threads();
        count(1, 0);
        if block == 1 {
            acc.sync_block_threads();
            count(2, 3);
        }
        count(3, 0);
        for round in 0..rounds {
            count(4, round);
            if round == block {
                break;
            }
            acc.sync_block_threads();
            count(5, 0);
        }
        count(6, 0);
        if t > 0 {
            return;
        }
        count(7, 0);
    }
    #[kernel]
    fn ends(acc: &impl Acc<1>, counts: AtomicView<usize>) {
        let ([t], [block]) = (
            acc.get_idx_within(Block, Threads),
            acc.get_idx_within(Grid, Blocks),
        );
        acc.sync_block_threads();
        if block > 0 {
            if block == 3 {
                return;
            }
            counts[0].fetch_add(1, Relaxed);
            acc.sync_block_threads();
            if t == 0 {
                counts[1].fetch_add(1, Relaxed);
            }
            if block == 2 && t < 9 {
                return;
            }
        } else if t == 0 {
            counts[1].fetch_add(100, Relaxed);
        }
        if t == 0 {
            counts[2].fetch_add(1, Relaxed);
        }
    }
    on_each_queue(|queue| {
        let mut counts = queue.zeros(3)?;
        queue.enqueue(ThreadSpec::new(4, 30), ends(&mut counts))?;
        assert_eq!(queue.download(&counts)?, [60, 102, 2]);
        let mut counts = queue.zeros(8)?;
        queue.enqueue(ThreadSpec::new(4, 30), skip(3, &mut counts))?;
        assert_eq!(queue.download(&counts)?, [4, 3, 1, 3, 8, 6, 3, 3]);
        Ok(())
    });
}

#[test]
fn barriers_count_votes() {
    #[kernel]
    fn vote(acc: &impl Acc<1>, mut out: ViewMut<(usize, [bool; 4], u32)>) {
        let [t] = acc.get_idx_within(Block, Threads);
        let (mut rest, mut rounds) = (t, 0);
        while acc.sync_block_threads_or(rest > 0) {
            (rest, rounds) = (rest / 2, rounds + 1);
        }
        let answers = [
            acc.sync_block_threads_and(t < 45),
            acc.sync_block_threads_and(t != 44),
            acc.sync_block_threads_or(t == 44),
            acc.sync_block_threads_or(t > 44),
        ];
        out[t] = (acc.sync_block_threads_count(t % 3 == 0), answers, rounds);
    }
    on_each_queue(|queue| {
        let mut out = queue.zeros(45)?;
        queue.enqueue(ThreadSpec::new(1, 45), vote(&mut out))?;
        assert_eq!(
            queue.download(&out)?,
            [(15, [true, false, true, false], 6); 45]
        );
        Ok(())
    });
}

#[test]
fn dynamic_shared_memory_reaches_the_devices_limit() {
    #[kernel]
    fn fill_and_sum(acc: &impl Acc<1>, total: AtomicView<u64>) {
        let (mut first, mut words) = (acc.shared::<u32>(), acc.dynamic_shared::<u32>());
        let all = IdxRange::new(words.extents());
        if acc.get_idx_within(Block, Threads) == [0] {
            first.set(1);
        }
        for [i] in acc.idx_map((Block, Threads), all) {
            words[i] = i as u32;
        }
        acc.sync_block_threads();
        let mut sum = 0;
        for [i] in acc.idx_map((Block, Threads), all.contiguous()) {
            sum += u64::from(words[i] * first.get());
        }
        total[0].fetch_add(sum, Relaxed);
    }
    on_each_queue(|queue| {
        let room = queue.device().properties().shared_memory_per_block;
        let most = room.min(1 << 18);
        for bytes in [0, 49148, 49152, 49156, most - 64, most - 4, room] {
            let mut total = queue.zeros(1)?;
            let launched = queue.enqueue(
                ThreadSpec::new(1, 64),
                fill_and_sum(&mut total).with_dynamic_shared(bytes),
            );
            // `first` takes 4 bytes, which a back end may pad to 16.
            if bytes + 4 > room || bytes + 16 > room && launched.is_err() {
                refusal(launched, &format!("{bytes} of dynamic shared memory"));
            } else {
                let found = launched.and_then(|()| queue.download(&total))?;
                assert_eq!(found, [(0..bytes as u64 / 4).sum::<u64>()], "{bytes} bytes");
            }
        }
        Ok(())
    });
}

#[test]
fn a_value_for_each_element_outlasts_barriers() {
    #[kernel(frame = [C, C])]
    fn smooth<const C: usize>(acc: &impl Acc<2>, mut data: ViewMut<u32, 2>) {
        let mut padded = acc.shared_view::<u32, 2>([C, C + 2]);
        for frame in acc.frames() {
            let mut sums = acc.per_element(1000u32);
            for round in 1..3 {
                for [y, x] in frame.elements() {
                    padded[[y, x + 1]] = round * data[frame.global([y, x])];
                }
                acc.sync_block_threads();
                for [y, x] in frame.elements() {
                    sums[[y, x]] += padded[[x, y + 1]];
                }
                acc.sync_block_threads();
            }
            for local in frame.elements() {
                data[frame.global(local)] = sums[local];
            }
        }
    }
    #[kernel]
    fn trespass(acc: &impl Acc<1>) {
        acc.per_element(0u8)[[0]] = 1;
    }
    on_each_queue(|queue| {
        let mut data = queue.upload_shaped(&Vec::from_iter(0..2 * 24 * 24), [48, 24])?;
        queue.enqueue(FrameSpec::over([48, 24]), smooth::<24>(&mut data))?;
        let expected = alpaka::indices([2, 24, 24])
            .map(|[tile, y, x]| 1000 + 3 * (tile * 576 + x * 24 + y) as u32);
        assert_eq!(queue.download(&data)?, Vec::from_iter(expected));
        refusal(
            queue.enqueue(FrameSpec::over(4), trespass()),
            "give the kernel `frame = [..]`",
        );
        queue.enqueue(ThreadSpec::new(1, 2), trespass())?;
        assert_eq!(fault(queue.wait()).thread, [1]);
        Ok(())
    });
}

#[kernel]
fn ask(
    acc: &impl Acc<1>,
    api: ApiKind,
    kind: DeviceKind,
    executor: Executor,
    mut out: ViewMut<(usize, [bool; 5])>,
) {
    assert_eq!(
        (acc.get_api(), acc.get_device_kind(), acc.get_executor()),
        (api, kind, executor)
    );
    let keys = [
        acc.has_key(Key::DynamicSharedMemory),
        acc.has_key(Key::F64),
        acc.has_key(Key::Atomics64),
        acc.has_key(Key::Warps),
        acc.launched_with_frame_spec(),
    ];
    out[0] = (acc.get_warp_size(), keys);
}

#[test]
fn a_kernel_knows_its_device() {
    on_each_queue(|queue| {
        let (device, mut out) = (queue.device().properties(), queue.zeros(1)?);
        let executor = if device.api == ApiKind::Cpu {
            Executor::Rayon
        } else {
            Executor::Device
        };
        let expected = |by_frames| {
            [(
                device.warp_size,
                [
                    true,
                    device.has_f64,
                    device.has_atomics_64,
                    device.warp_size > 1,
                    by_frames,
                ],
            )]
        };
        queue.enqueue(
            FrameSpec::new(1, 1),
            ask(device.api, device.kind, executor, &mut out),
        )?;
        assert_eq!(queue.download(&out)?, expected(true));
        queue.enqueue(
            ThreadSpec::new(1, 1),
            ask(device.api, device.kind, executor, &mut out),
        )?;
        assert_eq!(queue.download(&out)?, expected(false));
        Ok(())
    });
}

#[test]
fn the_cpu_runs_serially_or_in_a_users_pool() -> alpaka::Result<()> {
    #[kernel]
    fn take_turns(acc: &impl Acc<1>, next: AtomicView<usize>, mut turns: ViewMut<usize>) {
        turns[acc.get_idx_within(Grid, Threads)] = next[0].fetch_add(1, Relaxed);
    }
    let pool = std::sync::Arc::new(
        rayon::ThreadPoolBuilder::new()
            .num_threads(3)
            .build()
            .unwrap(),
    );
    for (queue, executor) in [
        (
            Cpu::serial_queue(QueueOptions::default())?,
            Executor::Serial,
        ),
        (
            Cpu::queue_in(pool, QueueOptions::default())?,
            Executor::Rayon,
        ),
    ] {
        let (mut out, mut next, mut turns) = (queue.zeros(1)?, queue.zeros(1)?, queue.zeros(4000)?);
        queue.enqueue(
            FrameSpec::over(1),
            ask(ApiKind::Cpu, DeviceKind::Cpu, executor, &mut out),
        )?;
        queue.enqueue(ThreadSpec::new(1000, 4), take_turns(&mut next, &mut turns))?;
        let mut turns = queue.download(&turns)?;
        if executor == Executor::Rayon {
            turns.sort_unstable();
        }
        assert_eq!(turns, Vec::from_iter(0..4000));
    }
    Ok(())
}

/// The last block to finish sums what the others wrote, which only the fences make safe.
#[test]
fn fences_publish_writes_to_other_blocks() {
    #[kernel]
    fn last_sums(
        acc: &impl Acc<1>,
        done: AtomicView<usize>,
        mut parts: ViewMut<usize>,
        mut total: ViewMut<usize>,
    ) {
        let ([block], [blocks]) = (
            acc.get_idx_within(Grid, Blocks),
            acc.get_extents_of(Grid, Blocks),
        );
        parts.as_atomic()[block].store(block + 1, Relaxed);
        acc.fence(Release, Grid);
        if done[0].fetch_add(1, Relaxed) == blocks - 1 {
            acc.fence(Acquire, System);
            acc.fence(Relaxed, Block);
            total[0] = (0..blocks)
                .map(|other| parts.as_atomic()[other].load(Relaxed))
                .sum();
        }
    }
    on_each_queue(|queue| {
        let (mut done, mut parts, mut total) =
            (queue.zeros(1)?, queue.zeros(500)?, queue.zeros(1)?);
        queue.enqueue(
            ThreadSpec::new(500, 1),
            last_sums(&mut done, &mut parts, &mut total),
        )?;
        assert_eq!(queue.download(&total)?, [125250]);
        Ok(())
    });
}

#[test]
fn global_variables_belong_to_the_device() {
    device_global!(Table: [i16; 3]);
    device_global!(Total: i32);
    #[kernel]
    fn accumulate(acc: &impl Acc<1>, len: usize) {
        for i in acc.elements(len) {
            acc.global(Total).as_atomic()[0].fetch_add(acc.global(Table)[i].into(), Relaxed);
        }
    }
    on_each_queue(|queue| {
        let other = queue.device().queue()?;
        assert_eq!(queue.read_global(Total)?, [0]);
        refusal(queue.write_global(Table, &[1, 2]), "which has 3");
        queue.write_global(Table, &[1, -20, 300])?;
        other.enqueue(FrameSpec::over(3), accumulate(3))?;
        queue.enqueue(FrameSpec::over(3), accumulate(2))?;
        assert_eq!(other.read_global(Total)?, [262]);
        Ok(())
    });
}
