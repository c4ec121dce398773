//! A forked child gets a result or an error, and never hangs.

#![cfg(unix)]

use crate::harness::{add, in_child, on_each_queue, refusal, stall};
use alpaka::interop::ForeignCode;
use alpaka::prelude::*;
use alpaka::{EventStatus, Recording, Result, UserEvent, openacc};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Waker};

const LEN: usize = 1 << 10;

/// Runs `inside` in a forked child, which must then end well. The parent gets it back unused.
fn forked<F: FnOnce()>(used: Option<&Device>, inside: F) -> F {
    // At `exit`, these runtimes wait for threads that only the parent has.
    let has_handler = |device: &Device| {
        device.properties().api == alpaka::ApiKind::Vulkan
            || ["Intel(R) OpenCL", "rusticl"]
                .iter()
                .any(|name| device.properties().runtime.starts_with(name))
    };
    let exit = if used.is_some_and(has_handler) {
        libc::_exit
    } else {
        libc::exit
    };
    // SAFETY: the child runs only `inside`, and an alarm ends it if that hangs.
    unsafe {
        let (child, mut status) = (libc::fork(), -1);
        if child == 0 {
            libc::alarm(60);
            exit(catch_unwind(AssertUnwindSafe(inside)).is_err().into());
        }
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
    inside
}

#[track_caller]
fn is_refused<T>(result: Result<T>) {
    refusal(result.map(drop), "was forked");
}

fn compute(queue: &Queue) -> Result<()> {
    let (ones, mut sums) = (queue.upload(&[1; LEN])?, queue.zeros(LEN)?);
    queue.enqueue(FrameSpec::over(LEN), add(&ones, &mut sums))?;
    queue.call(|| Ok(()))?;
    queue.download(&sums).map(|sums| assert_eq!(sums, [1; LEN]))
}

#[test]
fn a_child_that_is_forked_before_any_use_works() {
    in_child(&[], || {
        forked(None, || on_each_queue(compute))();
    });
}

#[test]
fn a_child_is_refused_all_that_it_inherits_or_asks_for_and_may_drop_it() {
    let (_, stderr) = in_child(&[], || {
        on_each_queue(|shared| {
            let device = shared.device().clone();
            let used = device.clone();
            let queue = device.queue_with(QueueOptions::non_blocking().profiling())?;
            let (ones, mut sums) = (queue.upload(&[1; LEN])?, queue.zeros(LEN)?);
            let pinned = queue.allocate::<u8, 1>(1, BufferOptions::new(MemoryKind::Pinned))?;
            let (spec, mut recording) = (FrameSpec::over(LEN), Recording::new());
            let ended = queue.after(&[], |queue| {
                queue.replay(&mut recording, |steps| {
                    steps.enqueue(spec, add(&ones, &mut sums))
                })
            })?;
            ended.wait()?;
            let gate = stall(&queue)?;
            queue.enqueue(spec, add(&ones, &mut sums))?;
            let held = queue.marker()?;
            let mut all = Some((
                device, queue, ones, sums, pinned, recording, ended, gate, held,
            ));
            _ = forked(Some(&used), || {
                let (device, queue, ones, mut sums, pinned, mut recording, ended, gate, held) =
                    all.take().unwrap();
                gate.complete();
                is_refused(held.wait());
                is_refused(ended.duration());
                assert_eq!(held.status(), EventStatus::Failed);
                let mut context = Context::from_waker(Waker::noop());
                assert!(std::pin::pin!(held).poll(&mut context).is_ready());
                is_refused(UserEvent::new().event().wait());

                is_refused(queue.enqueue(spec, add(&ones, &mut sums)));
                is_refused(queue.replay(&mut recording, |_| Ok(())));
                is_refused(queue.compile(spec, add::kernel()));
                is_refused(queue.tune(LEN, add(&ones, &mut sums)));
                is_refused(queue.fill(&mut sums, 0));
                is_refused(queue.download(&sums));
                is_refused(queue.upload(&[1]));
                is_refused(queue.zeros::<u8, 1>(1));
                is_refused(queue.call(|| Ok(())));
                is_refused(queue.marker());
                is_refused(queue.native());
                is_refused(queue.flush());
                is_refused(queue.wait());
                assert!(queue.is_empty());
                is_refused(pinned.host_slice());

                is_refused(device.queue());
                is_refused(device.native());
                is_refused(device.with_pinned(&mut [0u8], 1, |_| Ok(())));
                // SAFETY: it is text.
                is_refused(unsafe { device.load(ForeignCode::Ptx("")) });
                device.pool().trim();
                assert_eq!(
                    (device.free_memory(), device.pool().usage().held),
                    (None, 0)
                );

                is_refused(alpaka::devices());
                is_refused(OpenCl::platforms());
                is_refused(Cpu::serial_queue(QueueOptions::default()));
                is_refused(Sim::with_seed(1).queue());
                is_refused(openacc::copyin(&[1u8]));
            });
            let (_, queue, _, sums, .., gate, _) = all.unwrap();
            gate.complete();
            queue.download(&sums).map(|sums| assert_eq!(sums, [2; LEN]))
        })
    });
    assert!(!stderr.contains("alpaka:"), "{stderr}");
}

#[test]
fn a_child_is_not_held_up_by_the_locks_of_other_threads() {
    in_child(&[], || {
        on_each_queue(|queue| {
            compute(queue)?;
            let is_over = AtomicBool::new(false);
            let churn = || {
                while !is_over.load(Ordering::Relaxed) {
                    let mut buffer = queue.zeros::<u8, 1>(1).unwrap();
                    queue
                        .clear_error(&mut buffer)
                        .and_then(|()| queue.wait())
                        .unwrap();
                    alpaka::Options::current().unwrap().apply();
                }
            };
            std::thread::scope(|scope| {
                scope.spawn(churn);
                scope.spawn(churn);
                let outcome = catch_unwind(AssertUnwindSafe(|| {
                    for _ in 0..20 {
                        let (buffer, event) = (queue.zeros::<u8, 1>(1), queue.marker());
                        let own = queue.device().queue();
                        _ = forked(Some(queue.device()), move || {
                            drop((buffer, event, own));
                            is_refused(queue.zeros::<u8, 1>(1));
                            is_refused(queue.wait());
                            queue.device().pool().trim();
                        });
                    }
                }));
                is_over.store(true, Ordering::Relaxed);
                outcome.unwrap();
            });
            compute(queue)
        })
    });
}
