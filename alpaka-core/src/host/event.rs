//! Events.

use super::Device;
use super::schedule::{Promise, Task};
use crate::{Error, Result, fork};
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

/// The end of some work, on any device. Clones are the same event.
///
/// It never stands for other work later, so a wait for it cannot be moved by recording it again. It is
/// a [`Future`] under any executor.
#[derive(Clone)]
pub struct Event {
    /// A marker has none.
    start: Option<Arc<Task>>,
    end: Arc<Task>,
    /// The device whose clock it knows.
    clock: Option<Device>,
}

/// How far an [`Event`]'s work has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventStatus {
    /// The host still has it. So it is with a user event that is open.
    Queued,
    /// The driver has it, behind other work.
    Submitted,
    /// It has started. Only an event from [`Queue::after`](super::Queue::after) has a start.
    Running,
    /// It has ended well.
    Complete,
    /// It has failed or been cancelled. [`Event::wait`] tells why.
    Failed,
}

impl Event {
    pub(super) fn new(start: Option<Arc<Task>>, end: Arc<Task>, clock: Option<Device>) -> Self {
        Self { start, end, clock }
    }

    pub(super) fn task(&self) -> Arc<Task> {
        self.end.clone()
    }

    /// How far it has come. This does not wait, except to read what a kernel printed or how it faulted.
    pub fn status(&self) -> EventStatus {
        let first = self.start.as_ref().unwrap_or(&self.end);
        if fork::is_child() {
            EventStatus::Failed
        } else if self.end.poll() {
            self.end
                .cause()
                .map_or(EventStatus::Complete, |_| EventStatus::Failed)
        } else if self.start.as_ref().is_some_and(|start| start.poll()) {
            EventStatus::Running
        } else if first.is_submitted() {
            EventStatus::Submitted
        } else {
            EventStatus::Queued
        }
    }

    /// Waits for it, and returns its error, each time that it is asked. Its queue keeps that error too.
    pub fn wait(&self) -> Result<()> {
        fork::check()?;
        self.end.wait()?;
        self.end.cause().map_or(Ok(()), |cause| Err(cause.report()))
    }

    /// Waits for an event from [`Queue::after`](super::Queue::after), and gives the time that its work
    /// took on the device. The queue must be a [profiling](super::QueueOptions::profiling) one.
    pub fn duration(&self) -> Result<Duration> {
        let start = self.start.as_ref().ok_or_else(|| Error::Invalid("only an event from `Queue::after` has a duration; between markers, use `elapsed_since`".into()))?;
        self.elapsed_since(&Self {
            end: start.clone(),
            ..self.clone()
        })
    }

    /// Waits for both events, and gives the device's time from the end of `earlier` to the end of this
    /// one, or zero if that is later. Both must be from profiling queues of one device.
    pub fn elapsed_since(&self, earlier: &Self) -> Result<Duration> {
        if self.clock.is_none() || self.clock != earlier.clock {
            return Err(Error::Invalid(
                "only events of one device's queues with `QueueOptions::profiling` can be timed"
                    .into(),
            ));
        }
        earlier.wait()?;
        self.wait()?;
        let fences = self.end.fence().zip(earlier.end.fence());
        let (later, earlier) =
            fences.ok_or_else(|| Error::Internal("an event has no fence".into()))?;
        later.since(earlier)
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        if fork::is_child() || self.end.poll() {
            return Poll::Ready(self.wait());
        }
        self.end.wake_when_retired(context.waker())?;
        Poll::Pending
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an event ({:?})", self.status())
    }
}

/// An event that the host ends, and that queues of any device can wait for.
///
/// Dropping it while it is open fails it, so nothing waits for ever.
///
/// ```
/// # use alpaka_core::host::{Buffer, Queue, UserEvent};
/// # fn example(queue: &Queue, buffer: &mut Buffer<f32>) -> alpaka_core::Result<()> {
/// let gate = UserEvent::new();
/// queue.wait_for(&gate.event())?;
/// queue.fill(buffer, 1.0)?;
/// assert!(!queue.is_empty());
/// gate.complete();
/// queue.wait()
/// # }
/// ```
pub struct UserEvent(Promise);

impl UserEvent {
    /// An open event.
    pub fn new() -> Self {
        Self(Promise::new())
    }

    /// The event, to wait for.
    pub fn event(&self) -> Event {
        Event::new(None, self.0.task.clone(), None)
    }

    /// Lets the work that waits for it run.
    pub fn complete(self) {
        self.0.settle(None);
    }

    /// Cancels the work that waits for it, which then fails with this reason.
    pub fn fail(self, reason: impl fmt::Display) {
        self.0
            .settle(Some(Error::host(format!("a user event failed: {reason}"))));
    }
}

impl Default for UserEvent {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        if !self.0.task.is_retired() {
            self.0.settle(Some(Error::host(
                "a user event was dropped before it was completed".into(),
            )));
        }
    }
}

impl fmt::Debug for UserEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an open user event")
    }
}
