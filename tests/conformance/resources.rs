//! The pool, leaks and shutdown. Each test has a process to itself, since all queues share a device's pool.

use crate::harness::{add, in_child, on_each_queue, refusal, scaled, stall};
use alpaka::prelude::*;
use std::any::Any;
use std::cell::RefCell;

const MIB: u64 = 1 << 20;

fn mebibytes(queue: &Queue, count: u64) -> alpaka::Result<Buffer<u64>> {
    queue.zeros((count * MIB / 8) as usize)
}

#[test]
fn the_pool_reuses_memory_in_queue_order_and_keeps_its_limits() {
    in_child(&[], || {
        on_each_queue(|queue| {
            let (pool, other) = (queue.device().pool(), queue.device().queue()?);
            let usage = || (pool.usage().held / MIB, pool.usage().idle / MIB);
            let (release, released) = std::sync::mpsc::channel();
            queue.call(move || Ok(released.recv()?))?;
            for _ in 0..5 {
                queue.fill(&mut mebibytes(queue, 1)?, 1)?;
            }
            assert_eq!(usage(), (1, 1));
            // Another queue must not be held up by this one's memory, whether that is idle or let go.
            other.download(&mebibytes(&other, 1)?)?;
            assert_eq!(usage(), (2, 2));
            pool.set_idle_limit(0);
            other.download(&mebibytes(&other, 1)?)?;
            assert_eq!(usage(), (1, 0));
            release.send(()).unwrap();
            queue.wait()?;

            pool.set_idle_limit(3 * MIB);
            let gate = stall(queue)?;
            drop(mebibytes(queue, 1)?);
            other.fill(
                &mut queue.allocate(MIB as usize / 8, BufferOptions::default())?,
                1u64,
            )?;
            other.wait()?;
            pool.trim();
            assert_eq!(usage(), (1, 0));
            gate.complete();
            for _ in 0..20 {
                queue.replay(&mut alpaka::Recording::new(), |sequence| {
                    sequence.enqueue(
                        FrameSpec::new(1, 1),
                        add(&mebibytes(queue, 1)?, mebibytes(queue, 1)?.view_mut(..1)?),
                    )
                })?;
            }
            assert!(usage().0 <= 3, "{pool:?}");
            queue.wait()?;
            pool.trim();
            assert_eq!(usage(), (0, 0));

            drop([
                mebibytes(queue, 1)?,
                mebibytes(queue, 2)?,
                mebibytes(queue, 4)?,
            ]);
            queue.wait()?;
            assert_eq!(pool.usage().idle, 3 * MIB);
            pool.set_limit(Some(8 * MIB));
            let large = mebibytes(queue, 6)?;
            assert_eq!(usage(), (6, 0));
            refusal(
                mebibytes(queue, 3),
                &format!("would pass its limit of {}", 8 * MIB),
            );
            drop(large);
            queue.download(&mebibytes(queue, 3)?).map(drop)
        });
    });
}

#[test]
fn memory_stays_bounded_after_refused_allocations() {
    in_child(&[], || {
        on_each_queue(|queue| {
            refusal(queue.zeros::<u8, 1>(1 << 50), "cannot allocate");
            refusal(queue.zeros::<u64, 1>((1 << 61) + 1), "cannot allocate");
            refusal(queue.zeros::<u8, 2>([1 << 32, 1 << 32]), "cannot allocate");
            refusal(
                queue.allocate::<u8, 1>(1 << 50, BufferOptions::new(MemoryKind::Pinned)),
                "cannot allocate",
            );
            let (pool, one, mut count) =
                (queue.device().pool(), queue.upload(&[1])?, queue.zeros(1)?);
            // Without idle memory too, a host that runs ahead must not pile up dropped buffers.
            for (rounds, idle_limit) in [(10_000, 64 * MIB), (100, 0)] {
                pool.set_idle_limit(idle_limit);
                for _ in 0..rounds {
                    let mut buffer = queue.allocate(MIB as usize / 8, BufferOptions::default())?;
                    queue.enqueue(FrameSpec::new(1, 1), scaled(&one, buffer.view_mut(..1)?, 1))?;
                    queue.enqueue(FrameSpec::new(1, 1), add(&buffer, &mut count))?;
                    assert!(pool.usage().held < 4 * MIB, "{pool:?}");
                }
            }
            queue
                .download(&count)
                .map(|count| assert_eq!(count, [10_100]))
        });
    });
}

fn busy(queue: &Queue) -> alpaka::Result<Buffer<u64>> {
    let (ones, mut sums) = (queue.upload(&[1; 4096])?, queue.zeros(4096)?);
    queue
        .enqueue(FrameSpec::over(4096), add(&ones, &mut sums))
        .map(|()| sums)
}

#[test]
fn things_may_be_dropped_in_any_order_or_never() {
    thread_local!(static KEPT: RefCell<Vec<Box<dyn Any>>> = RefCell::default());
    let (_, stderr) = in_child(&[], || {
        for device in crate::devices::all() {
            for (options, is_held) in [
                (QueueOptions::default(), false),
                (QueueOptions::non_blocking(), false),
                (QueueOptions::default(), true),
            ] {
                for mut order in 0..24 {
                    let queue = device.queue_with(options).unwrap();
                    let gate = is_held.then(|| stall(&queue).unwrap());
                    let (buffer, event) = (busy(&queue).unwrap(), queue.marker().unwrap());
                    let held = gate.map(|gate| (gate, queue.marker().unwrap()));
                    let mut things: Vec<Box<dyn Any + Send>> = vec![
                        Box::new(device.clone()),
                        Box::new(queue),
                        Box::new(event),
                        Box::new(buffer),
                    ];
                    for left in (1..=4).rev() {
                        let thing = things.remove(order % left);
                        std::thread::spawn(|| drop(thing)).join().unwrap();
                        order /= left;
                    }
                    // Without the wait, the process could end while the queue's thread still calls the driver.
                    if let Some((gate, end)) = held {
                        gate.complete();
                        end.wait().unwrap();
                    }
                }
            }
            let keep = move || {
                let queue = device.queue().unwrap();
                KEPT.with_borrow_mut(|kept| {
                    kept.extend([
                        Box::new(busy(&queue).unwrap()) as Box<dyn Any>,
                        Box::new(queue),
                    ])
                });
            };
            std::thread::spawn(keep.clone()).join().unwrap();
            keep();
        }
    });
    assert_eq!(stderr, "");
}

#[test]
fn a_process_may_end_with_a_first_launch_still_queued() {
    // Without its cache, PoCL is still compiling on its own threads.
    let (_, stderr) = in_child(&[("POCL_KERNEL_CACHE", "0")], || {
        for device in crate::devices::all() {
            let queue = device.queue_with(QueueOptions::non_blocking()).unwrap();
            std::mem::forget((busy(&queue).unwrap(), queue));
        }
    });
    assert_eq!(stderr, "");
}

fn resident_bytes() -> u64 {
    memory_stats::memory_stats().unwrap().physical_mem as u64
}

#[test]
fn launches_from_a_pool_with_no_idle_thread_leave_memory_flat() {
    in_child(&[], || {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(32)
            .build()
            .unwrap();
        let (queue, done) = (
            Cpu::device(0).unwrap().queue().unwrap(),
            std::sync::Barrier::new(32),
        );
        let growth = pool.broadcast(|worker| {
            let launch = || (queue.enqueue(FrameSpec::new(32, 1), add(&[1], &mut [0]))).unwrap();
            // The first launch compiles, and under an emulator that takes more memory than the limit.
            launch();
            let before = resident_bytes();
            if worker.index() == 0 {
                (0..20_000).for_each(|_| launch());
            }
            let growth = resident_bytes().saturating_sub(before);
            done.wait();
            growth
        });
        assert!(growth[0] < 20 * MIB, "{growth:?}");
    });
}

/// Two queues hand each new buffer over, with no wait from the host.
#[test]
#[ignore = "it takes a minute in a release build"]
fn a_million_launches_and_allocations_leave_memory_flat() {
    const ROUNDS: u64 = 1_000_000;
    let (report, _) = in_child(&[], || {
        on_each_queue(|first| {
            let (device, mut random) = (first.device(), fastrand::Rng::with_seed(26));
            let second = device.queue_with(QueueOptions::non_blocking())?;
            let (one, mut count, mut samples) = (first.upload(&[1])?, first.zeros(1)?, Vec::new());
            for round in 1..=ROUNDS {
                let mut buffer = first.allocate(random.usize(1..512), BufferOptions::default())?;
                first.enqueue(FrameSpec::new(1, 1), scaled(&one, buffer.view_mut(..1)?, 1))?;
                if round % 100 == 0 {
                    second.enqueue(FrameSpec::new(1, 1), add(&buffer, &mut count))?;
                    second.wait_for(&first.marker()?)?;
                }
                if round % (ROUNDS / 10) == 0 {
                    samples.push([
                        resident_bytes(),
                        device.pool().usage().held,
                        device.free_memory().unwrap(),
                    ]);
                }
            }
            assert_eq!(second.download(&count)?, [ROUNDS / 100]);
            let change =
                |figure: usize| (samples[9][figure] as i64 - samples[1][figure] as i64) >> 10;
            println!(
                "{}, from a fifth of the way to the end: resident {:+} KiB, pool {:+} KiB, free {:+} KiB",
                device.id(),
                change(0),
                change(1),
                change(2)
            );
            // A leak of 8 bytes a round would be 6,250 KiB. The CPU's free memory is the whole machine's.
            assert!(change(0) < 6000 && change(1) < 2000);
            assert!(device.properties().shares_host_memory || change(2) > -6000);
            Ok(())
        });
    });
    println!("{report}");
}

#[kernel]
fn reverse(acc: &impl Acc<1>, mut y: ViewMut<u32>) {
    let ([t], [threads]) = (
        acc.get_idx_within(Block, Threads),
        acc.get_extents_of(Block, Threads),
    );
    let mut tile = acc.shared_view::<u32, 1>(threads);
    tile[t] = t as u32;
    acc.sync_block_threads();
    y[acc.get_idx_within(Grid, Threads)] = tile[threads - 1 - t];
}

/// With a stack for each thread of each worker's block, the process would run out of mappings.
#[test]
fn large_blocks_with_barriers_run_on_many_workers() {
    in_child(&[("RAYON_NUM_THREADS", "80")], || {
        on_each_queue(|queue| {
            let properties = queue.device().properties();
            let threads = properties.max_block_extents[0].min(1024);
            let blocks = if properties.api == alpaka::ApiKind::Cpu {
                320
            } else {
                2
            };
            let mut y = queue.zeros(blocks * threads)?;
            queue.enqueue(ThreadSpec::new(blocks, threads), reverse(&mut y))?;
            let expected = (0..blocks).flat_map(|_| (0..threads as u32).rev());
            assert!(queue.download(&y)?.into_iter().eq(expected));
            std::thread::spawn(|| ()).join().unwrap();
            Ok(())
        })
    });
}

#[test]
#[cfg(target_os = "linux")]
fn stacks_that_cannot_be_mapped_are_an_error_and_leave_nothing_behind() {
    let mapped = || {
        let sizes = std::fs::read_to_string("/proc/self/statm").unwrap();
        // SAFETY: it only asks.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        sizes.split(' ').next().unwrap().parse::<u64>().unwrap() * page
    };
    in_child(&[("ALPAKA_CPU_ISA", "baseline")], || {
        let queue = Cpu::serial_queue(QueueOptions::default()).unwrap();
        let launch = |threads| {
            let mut y = vec![0; threads];
            queue
                .enqueue(ThreadSpec::new(1, threads), reverse(&mut y))
                .map(|()| y)
        };
        assert_eq!(launch(2).unwrap(), [1, 0]);
        let before = mapped();
        let limit = libc::rlimit {
            rlim_cur: before + (1 << 30),
            rlim_max: before + (1 << 30),
        };
        // SAFETY: it is a valid limit, and this process runs no other test.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
        refusal(launch(1024), "the stacks of a block of `reverse`");
        assert!(mapped() < before + (256 << 20));
        assert_eq!(launch(3).unwrap(), [2, 1, 0]);
    });
}
