//! Queues.

use super::launch::RecentLaunches;
use super::native::Copiers;
use super::schedule::{
    Group, Mode, Role, RunsOn, Schedule, Task, Turn, Work, call_host_function, once,
};
use super::{Any, Device, Event, HostResult};
use crate::Result;
use crate::backend::{Engine, Stream, Workers};
use crate::fork::ParentOwned;
use std::fmt;
use std::sync::Arc;

/// For [`Device::queue_with`].
///
/// By default a queue runs in order, and its calls do not wait for the device. The CPU and Sim then do
/// work on the calling thread, unless it has to wait for other work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct QueueOptions {
    mode: Mode,
    pub(super) is_out_of_order: bool,
    pub(super) is_profiling: bool,
}

impl QueueOptions {
    /// Each call waits for the work that it queues, and returns that work's error.
    pub fn blocking() -> Self {
        Self {
            mode: Mode::Blocking,
            ..Self::default()
        }
    }

    /// No call does the work that it queues. The CPU and Sim do it on a thread of the queue's.
    pub fn non_blocking() -> Self {
        Self {
            mode: Mode::NonBlocking,
            ..Self::default()
        }
    }

    /// Work waits only for the work that it would race with, and for barriers and events.
    pub fn out_of_order(self) -> Self {
        Self {
            is_out_of_order: true,
            ..self
        }
    }

    /// Its events know their time on the device.
    pub fn profiling(self) -> Self {
        Self {
            is_profiling: true,
            ..self
        }
    }
}

/// Runs work on one device, in the order in which it was given.
///
/// A mistake that can be seen at once is returned at once. What goes wrong while the work runs, such
/// as a [`Fault`](crate::Fault), is returned once, by the next call that waits: [`wait`](Self::wait),
/// [`download`](Self::download), or work on a slice. The queue works afterwards.
///
/// Dropping it waits for its work, unless a user event holds that up. The work then goes on without it.
#[repr(C)]
pub struct Queue<A = Any> {
    device: Device<A>,
    schedule: ParentOwned<Arc<Schedule>>,
    /// Set in the handle that [`Self::after`] gives to its closure.
    group: Option<Group>,
    /// Host threads that run its kernels in place of the device's own.
    pub(super) workers: Option<Arc<dyn Workers>>,
    pub(super) recent: Arc<RecentLaunches>,
}

impl<A> Queue<A> {
    pub(super) fn new(device: &Device<A>, stream: Box<dyn Stream>, options: QueueOptions) -> Self {
        let schedule = Schedule::new(
            &device.core,
            stream,
            options.mode,
            options.is_profiling,
            options.is_out_of_order,
        );
        Self {
            device: device.clone(),
            schedule: ParentOwned::new(schedule.into()),
            group: None,
            workers: None,
            recent: Arc::default(),
        }
    }

    /// Its device.
    pub fn device(&self) -> &Device<A> {
        &self.device
    }

    /// The same queue, with its back end no longer in the type.
    pub fn into_any(self) -> Queue {
        self.__retyped()
    }

    /// The library's work is done on this, so that it is compiled once, and not in each program.
    pub(super) fn as_any(&self) -> &Queue {
        // SAFETY: `A` is only a marker in `Device`, and the `repr`s keep it from changing the layout.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    #[doc(hidden)]
    pub fn __retyped<B>(self) -> Queue<B> {
        let Self {
            device,
            schedule,
            group,
            workers,
            recent,
        } = self;
        Queue {
            device: device.__retyped(),
            schedule,
            group,
            workers,
            recent,
        }
    }

    /// The queue, with other host threads for its kernels. Its device must be the CPU.
    ///
    /// # Safety
    ///
    /// They run each block once, as [`Workers::run`] says.
    #[doc(hidden)]
    pub unsafe fn __with_workers(self, workers: Arc<dyn Workers>) -> Self {
        assert!(matches!(
            self.device.core.driver.engine(),
            Engine::Native(_)
        ));
        Self {
            workers: Some(workers),
            recent: Arc::default(),
            ..self
        }
    }

    /// Waits for the work so far, and returns its errors.
    pub fn wait(&self) -> Result<()> {
        self.schedule.wait()
    }

    /// Whether all the work so far has ended. It does not wait, and leaves errors for [`wait`](Self::wait).
    pub fn is_empty(&self) -> bool {
        self.schedule.is_empty()
    }

    /// Waits until the driver has the work so far, but not for that work to end.
    ///
    /// Work always goes to the driver as soon as it can, so this matters only before other code uses
    /// the [native queue](Self::native). It does not wait for what a user event holds up.
    pub fn flush(&self) -> Result<()> {
        self.schedule.flush()
    }

    /// An event that ends with the work so far. It fails if the queue holds an error from that work.
    pub fn marker(&self) -> Result<Event> {
        Ok(self.event(None, self.order(Role::Marker, Vec::new())?))
    }

    /// An event that ends once `events` have, and fails if one does. They may be of any device.
    pub fn marker_after(&self, events: &[&Event]) -> Result<Event> {
        self.after(events, |_| Ok(()))
    }

    /// Makes the work that `enqueue` queues wait for `events`, and gives an event for just that work.
    ///
    /// ```
    /// # use alpaka_core::host::{Buffer, Event, Queue};
    /// # fn example(queue: &Queue, ready: &Event, from: &Buffer<f32>, to: &mut Buffer<f32>) -> alpaka_core::Result<()> {
    /// let copied = queue.after(&[ready], |queue| queue.copy(from, to))?;
    /// println!("{:?}", copied.duration()?);
    /// # Ok(()) }
    /// ```
    pub fn after(
        &self,
        events: &[&Event],
        enqueue: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Event> {
        let grouped = Self {
            device: self.device.clone(),
            schedule: ParentOwned::new(self.schedule.clone()),
            group: Some(Group::default()),
            workers: self.workers.clone(),
            recent: self.recent.clone(),
        };
        let wait_list = events
            .iter()
            .map(|event| event.task())
            .chain(self.group.as_ref().and_then(Group::start));
        let start = grouped.order(Role::GroupBoundary, wait_list.collect())?;
        let queued = enqueue(&grouped);
        let tasks = grouped.group.iter().flat_map(Group::tasks);
        let end = grouped.order(Role::GroupBoundary, tasks.collect())?;
        if self.group.is_some() {
            self.order(Role::GroupBoundary, vec![end.clone()])?;
        }
        queued.map(|()| self.event(Some(start), end))
    }

    /// Makes all later work wait for `event`, which may be of any device. The host does not wait.
    ///
    /// If the event fails, so does the queue's next wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.order(Role::EventWait, vec![event.task()]).map(drop)
    }

    /// Makes all later work wait for all the work so far. Only an out-of-order queue needs that.
    pub fn barrier(&self) -> Result<()> {
        self.order(Role::Barrier, Vec::new()).map(drop)
    }

    /// Queues a host function, which runs on another thread: after the work so far, and before any later.
    ///
    /// If it fails or panics, the later work is cancelled, up to the wait that returns the error. It may
    /// queue work anywhere, but must not wait for this queue. It runs in a rayon pool of its own, so it may
    /// use rayon while the threads of other pools wait for it.
    pub fn call(&self, function: impl FnOnce() -> HostResult + Send + 'static) -> Result<()> {
        let work = Work {
            role: Role::Barrier,
            ..Work::on(RunsOn::OtherThread, Vec::new())
        };
        self.submit(work, |_| call_host_function(function))
    }

    /// The host threads for its copies and fills.
    pub(super) fn copiers(&self) -> Copiers {
        Copiers::new(&self.device.core, self.workers.clone())
    }

    pub(super) fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    /// Its schedule, if launches can form runs there and its work belongs to no call of [`after`](Self::after).
    pub(super) fn schedule_with_runs(&self) -> Option<&Schedule> {
        Some(self.schedule()).filter(|schedule| self.group.is_none() && schedule.has_runs())
    }

    pub(super) fn submit(
        &self,
        work: Work,
        action: impl FnOnce(&Turn<'_>) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        self.schedule
            .submit(self.group.as_ref(), work, action)
            .map(drop)
    }

    /// Waits for the work's turn, and does its action on this thread.
    pub(super) fn run_here(
        &self,
        work: Work,
        action: impl FnOnce(&Turn<'_>) -> Result<()>,
    ) -> Result<Arc<Task>> {
        self.schedule
            .run_here(self.group.as_ref(), work, &mut once(action))
    }

    fn order(&self, role: Role, wait_list: Vec<Arc<Task>>) -> Result<Arc<Task>> {
        self.schedule
            .submit(self.group.as_ref(), Work::ordering(role, wait_list), |_| {
                Ok(())
            })
    }

    fn event(&self, start: Option<Arc<Task>>, end: Arc<Task>) -> Event {
        Event::new(
            start,
            end,
            self.schedule.is_timed.then(|| self.device.to_any()),
        )
    }
}

impl<A> fmt::Debug for Queue<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a queue on {:?}", self.device)
    }
}
