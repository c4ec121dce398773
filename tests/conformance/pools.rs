//! Work goes on while all the threads of a rayon pool wait for it.

use crate::harness::{add, in_child, on_each_queue};
use alpaka::prelude::*;
use alpaka::{HostResult, Result};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, mpsc};
use std::time::Duration;

/// More than a queue takes before it makes its caller wait.
const MANY: usize = 5000;

/// Runs `test` in a process whose global pool has so many threads, and fails if it hangs.
fn with_threads(threads: &str, test: impl FnOnce()) {
    in_child(&[("RAYON_NUM_THREADS", threads)], || {
        std::thread::spawn(|| {
            std::thread::sleep(Duration::from_secs(200));
            eprintln!("it hangs");
            std::process::abort();
        });
        test();
    });
}

fn parallel_sum() -> HostResult {
    assert_eq!((0..1000u64).into_par_iter().sum::<u64>(), 499_500);
    Ok(())
}

#[test]
fn a_host_function_may_use_rayon_whichever_way_the_pool_waits() {
    type Wait = fn(&Queue, &mut Buffer<u64>) -> Result<()>;
    let waits: [Wait; 6] = [
        |queue, _| queue.wait(),
        |queue, _| queue.flush(),
        |queue, _| queue.marker()?.wait(),
        |queue, data| queue.download(&*data).map(drop),
        |_, data| data.host_slice().map(drop),
        |queue, _| (0..MANY).try_for_each(|_| queue.barrier()),
    ];
    with_threads("2", || {
        on_each_queue(|shared| {
            let blocking = shared.device().queue_with(QueueOptions::blocking())?;
            for (case, wait) in waits.into_iter().enumerate() {
                let (both, items) = (Barrier::new(2), if case == 5 { 2 } else { 6 });
                let task = |item: usize| {
                    let own = shared.device().queue()?;
                    let queue = [&own, shared, &blocking][item % 3];
                    let mut data =
                        queue.allocate(9, BufferOptions::new(MemoryKind::Pinned).zeroed())?;
                    queue.modify(&mut data, |data| {
                        data.par_iter_mut().for_each(|number| *number += 1);
                        Ok(())
                    })?;
                    queue.call(parallel_sum)?;
                    wait(queue, &mut data)?;
                    assert_eq!(data.host_slice()?, [1; 9]);
                    queue.wait()
                };
                // First with both threads sure to be taken, and then with tasks left to steal.
                let outcomes = rayon::broadcast(|thread| {
                    both.wait();
                    task(thread.index())
                });
                outcomes.into_iter().collect::<Result<()>>()?;
                (2..items).into_par_iter().try_for_each(task)?;
            }
            Ok(())
        })
    });
}

#[test]
fn host_functions_may_wait_for_each_other_from_their_own_parallel_loops() {
    fn nest(depth: usize, calls: Arc<AtomicUsize>) -> Result<()> {
        let queue = Cpu::device(0)?.queue()?;
        queue.call(move || {
            calls.fetch_add(1, Ordering::Relaxed);
            // Two branches at the top, and then a chain that is deeper than there are large pools.
            let branches = if depth > 10 { 2 } else { depth.min(1) };
            (0..branches)
                .into_par_iter()
                .try_for_each(|_| nest(depth - 1, calls.clone()))?;
            parallel_sum()
        })?;
        queue.wait()
    }
    with_threads("1", || {
        let calls = Arc::default();
        nest(12, Arc::clone(&calls)).unwrap();
        assert_eq!(calls.load(Ordering::Relaxed), 1 + 2 + 4 * 11);
    });
}

#[test]
fn a_task_that_a_host_function_leaves_behind_may_wait_for_later_ones() {
    with_threads("1", || {
        let queue = Arc::new(Cpu::device(0).unwrap().queue().unwrap());
        let (own, (sender, receiver)) = (queue.clone(), mpsc::channel());
        let spawn = move || {
            rayon::spawn(move || {
                sender
                    .send(own.call(parallel_sum).and_then(|()| own.wait()))
                    .unwrap()
            });
            Ok(())
        };
        queue.call(spawn).unwrap();
        receiver.recv().unwrap().unwrap();
    });
}

#[test]
fn a_host_function_may_wait_for_the_thread_that_feeds_its_queue() {
    with_threads("1", || {
        on_each_queue(|queue| {
            let (sender, receiver) = mpsc::channel();
            queue.call(move || Ok(receiver.recv()?))?;
            (0..2 * MANY).try_for_each(|_| queue.barrier())?;
            assert!(!queue.is_empty());
            sender.send(()).unwrap();
            queue.wait()
        })
    });
}

/// If each launch waited for the pool anew, these would pass the time that counts as a hang.
#[test]
fn launches_and_copies_go_on_while_the_users_pool_waits_for_them() {
    with_threads("1", || {
        let pool = Arc::new(
            rayon::ThreadPoolBuilder::new()
                .num_threads(1)
                .build()
                .unwrap(),
        );
        let queue = Cpu::queue_in(pool.clone(), QueueOptions::non_blocking()).unwrap();
        let outcome = pool.install(|| {
            let (ones, mut copy) = (queue.upload(&vec![1; 1 << 17])?, queue.zeros(1 << 17)?);
            let mut sums = queue.zeros(4)?;
            queue.copy(&ones, &mut copy)?;
            (0..MANY).try_for_each(|_| queue.enqueue(FrameSpec::over(4), add(&copy, &mut sums)))?;
            queue.download(&sums)
        });
        assert_eq!(outcome.unwrap(), [MANY as u64; 4]);
    });
}
