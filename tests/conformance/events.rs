//! Events: waits, status, timing and futures.

use crate::harness::{add, on_each_asynchronous_queue, on_each_queue, refusal, scaled, stall};
use alpaka::prelude::*;
use alpaka::{Event, EventStatus, UserEvent};
use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

#[test]
fn a_wait_stays_with_the_event_that_it_was_given() {
    on_each_asynchronous_queue(|stalled| {
        let first = stalled.device().queue()?;
        let (mut x, mut y) = (first.zeros(1)?, first.upload(&[1])?);
        first.fill(&mut x, 1)?;
        let mut event = first.marker()?;
        let gate = stall(stalled)?;
        stalled.wait_for(&event)?;
        stalled.enqueue(FrameSpec::over(1), add(&x, &mut y))?;
        event = stalled.marker()?;
        gate.complete();
        event.wait()?;
        assert_eq!(first.download(&y)?, [2]);
        Ok(())
    });
}

#[test]
fn waits_cross_back_ends_without_blocking_the_host() {
    on_each_queue(|first| {
        for device in crate::devices::all() {
            let (second, (sender, order)) = (device.queue()?, mpsc::channel());
            let (gate, again) = (stall(first)?, sender.clone());
            first.call(move || Ok(sender.send("first")?))?;
            let open = UserEvent::new();
            let both = second.marker_after(&[&first.marker()?, &open.event()])?;
            second.wait_for(&both)?;
            second.call(move || Ok(again.send("second")?))?;
            gate.complete();
            first.wait()?;
            assert_eq!(
                (both.status(), Vec::from_iter(order.try_iter())),
                (EventStatus::Queued, vec!["first"])
            );
            open.complete();
            second.wait()?;
            assert_eq!(
                (both.status(), order.try_recv()),
                (EventStatus::Complete, Ok("second"))
            );
        }
        Ok(())
    });
}

#[test]
fn an_event_goes_from_queued_through_running_to_its_end() {
    on_each_asynchronous_queue(|queue| {
        for (outcome, end) in [
            (Ok(()), EventStatus::Complete),
            (Err("no"), EventStatus::Failed),
        ] {
            let (gate, (started, has_started), (finish, may_finish)) =
                (UserEvent::new(), mpsc::channel(), mpsc::channel());
            let event = queue.after(&[&gate.event()], |queue| {
                queue.call(move || {
                    started.send(())?;
                    Ok(Result::<(), &str>::map_err(
                        may_finish.recv()?,
                        String::from,
                    )?)
                })
            })?;
            assert_eq!(
                [gate.event().status(), event.status()],
                [EventStatus::Queued; 2]
            );
            gate.complete();
            has_started.recv().unwrap();
            assert_eq!(event.status(), EventStatus::Running);
            finish.send(outcome).unwrap();
            assert_eq!(
                [
                    event.wait().is_ok(),
                    event.wait().is_ok(),
                    queue.wait().is_ok()
                ],
                [outcome.is_ok(); 3]
            );
            assert_eq!(event.status(), end);
        }
        Ok(())
    });
}

/// Takes a time in proportion to `trips`.
#[kernel]
fn spin(_acc: &impl Acc<1>, mut state: ViewMut<u64>, trips: u32) {
    let mut value = state[0];
    for _ in 0..trips {
        value = value.wrapping_mul(6_364_136_223_846_793_005) ^ value >> 29;
    }
    state[0] = value;
}

#[test]
fn a_marker_behind_a_kernel_is_submitted_until_polling_sees_it_end() {
    on_each_queue(|queue| {
        let mut state = queue.upload(&[1])?;
        queue.enqueue(ThreadSpec::new(1, 1), spin(&mut state, 100_000))?;
        let marker = queue.marker()?;
        while marker.status() != EventStatus::Complete {
            assert!(matches!(
                marker.status(),
                EventStatus::Submitted | EventStatus::Complete
            ));
            std::thread::yield_now();
        }
        assert!(queue.is_empty());
        Ok(())
    });
}

#[test]
fn a_profiling_queue_times_its_work() {
    const PAUSE: Duration = Duration::from_millis(30);
    on_each_queue(|plain| {
        let (queue, mut state) = (
            plain
                .device()
                .queue_with(QueueOptions::default().profiling())?,
            plain.upload(&[1])?,
        );
        let (clock, first) = (Instant::now(), queue.marker()?);
        queue.call(|| {
            std::thread::sleep(PAUSE);
            Ok(())
        })?;
        let launch = queue.after(&[], |queue| {
            queue.enqueue(ThreadSpec::new(1, 1), spin(&mut state, 100_000))
        })?;
        let (own, all) = (launch.duration()?, launch.elapsed_since(&first)?);
        // Clocks drift, so a tenth is allowed either way.
        assert!(
            Duration::from_micros(20) < own
                && own + PAUSE * 9 / 10 < all
                && all < clock.elapsed() * 11 / 10,
            "{own:?} of {all:?}"
        );
        assert_eq!(first.elapsed_since(&launch)?, Duration::ZERO);
        refusal(first.duration(), "use `elapsed_since`");
        refusal(
            plain.marker()?.elapsed_since(&first),
            "`QueueOptions::profiling`",
        );
        Ok(())
    });
}

struct Bell(mpsc::Sender<()>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        _ = self.0.send(());
    }
}

/// Polls an event that must be pending, lets `release` start its work, and polls again once woken.
fn await_woken(mut event: Event, release: impl FnOnce()) -> alpaka::Result<()> {
    let (sender, rung) = mpsc::channel();
    let waker = Waker::from(Arc::new(Bell(sender)));
    let mut poll = || Pin::new(&mut event).poll(&mut Context::from_waker(&waker));
    assert!(poll().is_pending() && poll().is_pending());
    release();
    rung.recv_timeout(Duration::from_secs(60)).unwrap();
    let Poll::Ready(outcome) = poll() else {
        panic!("it was woken too early")
    };
    outcome
}

#[test]
fn events_are_futures() {
    on_each_asynchronous_queue(|queue| {
        let (short, mut long) = (queue.upload(&[1])?, queue.zeros(2)?);
        let (first, early) = (
            stall(queue)?,
            queue.after(&[], |queue| queue.fill(&mut long, 1))?,
        );
        let second = stall(queue)?;
        queue.enqueue(FrameSpec::over(2), scaled(&short, &mut long, 1))?;
        let late = await_woken(queue.marker()?, || {
            await_woken(early, || first.complete()).unwrap();
            await_woken(second.event(), || second.complete()).unwrap();
        });
        refusal(late, "out of bounds");
        refusal(queue.wait(), "out of bounds");
        Ok(())
    });
}

#[test]
fn a_waker_that_panics_does_not_stop_its_queue() {
    struct Broken;
    impl Wake for Broken {
        fn wake(self: Arc<Self>) {
            std::panic::resume_unwind(Box::new(()));
        }
    }
    on_each_queue(|queue| {
        let (gate, mut marker) = (stall(queue)?, queue.marker()?);
        assert!(
            Pin::new(&mut marker)
                .poll(&mut Context::from_waker(&Arc::new(Broken).into()))
                .is_pending()
        );
        gate.complete();
        queue.download(&queue.zeros::<u8, 1>(1)?).map(drop)
    });
}
