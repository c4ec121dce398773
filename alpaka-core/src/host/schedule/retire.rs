//! Learns that tasks have ended, and gives each its outcome.

use super::reports::{Check, launch_id};
use super::stream::{Command, Port, Progress, StreamState, spawn};
use super::{Cause, Role, Task, Use};
use crate::backend::Fence;
use crate::host::{catch, lock};
use crate::{Error, Result};
use std::sync::atomic::Ordering;
use std::sync::{Arc, MutexGuard};
use std::task::Waker;
use std::time::Duration;

/// A fence in the stream, behind the task with this ticket. Once it is reached, all tasks up to that one
/// have ended.
#[derive(Clone)]
pub(super) struct Checkpoint {
    pub ticket: u64,
    pub fence: Arc<dyn Fence>,
    check: Check,
}

/// Replaces a fence that the driver could not record. The tasks before it fail with that error.
struct FailedFence(Error);

impl Fence for FailedFence {
    fn is_reached(&self) -> bool {
        true
    }

    fn wait(&self) -> Result<()> {
        Err(self.0.clone())
    }

    fn since(&self, _: &dyn Fence) -> Result<Duration> {
        Err(self.0.clone())
    }
}

impl Checkpoint {
    pub fn record(
        Port {
            stream, reports, ..
        }: &mut Port,
        ticket: u64,
    ) -> Self {
        let check = reports.before_fence(&mut **stream, ticket);
        let fence = stream
            .fence()
            .unwrap_or_else(|error| Arc::new(FailedFence(error)));
        Self {
            ticket,
            fence,
            check,
        }
    }
}

impl StreamState {
    /// Waits until a task is submitted, and gives the first checkpoint behind it, which is recorded now
    /// if there is none. Gives `None` if the task is known to have ended.
    pub(super) fn checkpoint_after(&self, ticket: u64) -> Option<Checkpoint> {
        let find = |progress: &Progress| {
            progress
                .checkpoints
                .iter()
                .find(|checkpoint| checkpoint.ticket >= ticket)
                .cloned()
        };
        let progress = self.sleep_until(|_| self.has_submitted(ticket));
        if progress.ended >= ticket {
            return None;
        }
        if let Some(checkpoint) = find(&progress) {
            return Some(checkpoint);
        }
        drop(progress);
        let mut port = lock(&self.on_device().port);
        Some(self.checkpoint_now(&mut port))
    }

    /// Records a checkpoint behind all that the driver has.
    fn checkpoint_now(&self, port: &mut Port) -> Checkpoint {
        self.close_run(port);
        let checkpoint = Checkpoint::record(port, self.submitted.load(Ordering::Acquire));
        lock(&self.progress)
            .checkpoints
            .push_back(checkpoint.clone());
        checkpoint
    }

    /// Waits until all tasks up to `ticket` have retired.
    pub(super) fn finish_through(&self, ticket: u64) {
        if self.retired.load(Ordering::Acquire) < ticket {
            self.end_through(ticket);
            self.retire_through(ticket);
        }
    }

    /// Waits until a task is known to have ended.
    fn end_through(&self, ticket: u64) {
        if let Some(checkpoint) = self.checkpoint_after(ticket) {
            // `pass` waits again, and handles the error. Waiting here first keeps its lock free
            // meanwhile.
            _ = checkpoint.fence.wait();
            self.pass(&checkpoint);
        }
    }

    /// Waits for all the submitted tasks. That always ends, since none of them waits for the host.
    pub fn finish_submitted(&self) {
        self.finish_through(self.submitted.load(Ordering::Acquire));
    }

    /// Retires the tasks that have ended, and does not wait for others. It also records a checkpoint
    /// behind `ticket`, or no later poll could learn of that task's end.
    pub(super) fn poll_through(&self, ticket: u64) {
        if self.has_submitted(ticket) {
            self.checkpoint_after(ticket);
        }
        let oldest = || lock(&self.progress).checkpoints.front().cloned();
        while let Some(checkpoint) = oldest().filter(|checkpoint| checkpoint.fence.is_reached()) {
            self.pass(&checkpoint);
        }
        let ended = lock(&self.progress).ended;
        self.retire_through(ended);
    }

    /// Passes the checkpoints up to `last`, whose fence has been reached: reads their faults and prints,
    /// gives a driver's error to the tasks before each, and advances `ended`.
    fn pass(&self, last: &Checkpoint) {
        let _in_order = lock(&self.passing);
        let oldest = || lock(&self.progress).checkpoints.front().cloned();
        while let Some(checkpoint) = oldest().filter(|checkpoint| checkpoint.ticket <= last.ticket)
        {
            let faults = checkpoint.fence.wait().and_then(|()| {
                if !checkpoint.check.has_news() {
                    return Ok(Vec::new());
                }
                let port = &mut *lock(&self.on_device().port);
                // Collecting waits for the whole stream. A checkpoint is recorded first, so that an
                // error of later work is still reported for that work.
                self.checkpoint_now(port);
                catch("printing for a kernel", || {
                    port.reports.collect(&mut *port.stream)
                })
            });
            let progress = &mut *lock(&self.progress);
            match faults {
                Ok(faults) => progress.faults.extend(faults),
                Err(error) => {
                    let cause = Cause::new(error, false);
                    let covered = progress.in_flight.iter_mut().filter(|command| {
                        (progress.ended + 1..=checkpoint.ticket).contains(&command.task.ticket)
                    });
                    covered.for_each(|command| {
                        _ = command.failure.get_or_insert_with(|| cause.clone())
                    });
                }
            }
            progress.checkpoints.pop_front();
            progress.ended = progress.ended.max(checkpoint.ticket);
        }
    }

    /// Retires the tasks up to `ticket`, which have ended. Their dependencies on other streams retire
    /// first, because a task may inherit their failure.
    pub(super) fn retire_through(&self, ticket: u64) {
        // A stack of tasks, each of which needs the one above it to retire first. Recursion could
        // overflow on a long chain of queues.
        let mut chain = Vec::new();
        while let Some(earlier) = self.retire_own_through(ticket) {
            chain.push(earlier);
            while let Some(task) = chain.pop() {
                let Some(stream) = task.stream() else {
                    continue;
                };
                stream.end_through(task.ticket);
                if let Some(earlier) = stream.retire_own_through(task.ticket) {
                    chain.extend([task, earlier]);
                }
            }
        }
    }

    /// Retires this stream's tasks up to `ticket`. If one has a dependency that has not retired, it
    /// stops there and returns that dependency.
    fn retire_own_through(&self, ticket: u64) -> Option<Arc<Task>> {
        // These are dropped after the lock is released, since dropping them may free device memory.
        let (mut retired, mut followed, mut awaited) = (Vec::new(), Vec::new(), None);
        // Usually just one task retires. Keeping it out of `retired` saves an allocation.
        let mut newest = None;
        let mut progress = lock(&self.progress);
        while let Some(oldest) = progress
            .in_flight
            .front_mut()
            .filter(|oldest| oldest.task.ticket <= ticket)
        {
            while let Some(earlier) = oldest.after.pop_if(|earlier| earlier.is_retired()) {
                followed.push(earlier);
            }
            awaited = oldest.after.last().cloned();
            if awaited.is_some() {
                break;
            }
            let command = progress.in_flight.pop_front().expect("it was just seen");
            command.settle(&mut progress.faults);
            let last = command.task.ticket + command.followers.len();
            self.retired.store(last, Ordering::Release);
            if let Some(older) = newest.replace(command) {
                retired.push(older);
            }
        }
        self.wake(progress);
        awaited
    }

    pub(super) fn settle_promise(&self, task: &Task, cause: Option<Cause>) {
        let mut progress = lock(&self.progress);
        if !task.is_retired() {
            cause.clone().map(|cause| task.cancelled.set(cause));
            _ = task.outcome.set(cause);
            progress.ended = task.ticket;
            self.submitted.store(task.ticket, Ordering::Release);
            self.retired.store(task.ticket, Ordering::Release);
            self.notify_sleepers(&progress);
            self.wake(progress);
        }
    }

    /// Wakes the futures of retired tasks. A waker is the user's code, so it runs without the lock.
    fn wake(&self, mut progress: MutexGuard<'_, Progress>) {
        let retired = self.retired.load(Ordering::Acquire);
        let mut due = Vec::new();
        while let Some(first) = progress
            .wakers
            .first_entry()
            .filter(|first| first.key().0 <= retired)
        {
            due.push(first.remove());
        }
        if !due.is_empty() {
            self.notify_sleepers(&progress);
        }
        drop(progress);
        for waker in due {
            _ = catch("a waker", || {
                waker.wake();
                Ok(())
            });
        }
    }

    /// Wakes `waker` once the task with this ticket has retired.
    pub(super) fn wake_at(self: &Arc<Self>, ticket: u64, waker: &Waker) -> Result<()> {
        let mut progress = lock(&self.progress);
        // Only a stream that runs on its own needs a thread to watch it. The others retire each task as
        // it ends.
        if !progress.is_watched
            && self
                .on_device
                .as_ref()
                .is_some_and(|on_device| !on_device.is_immediate)
        {
            let stream = self.clone();
            spawn("alpaka futures", move || stream.watch())?;
            progress.is_watched = true;
        }
        let waker = waker.clone();
        let identity = [
            waker.data().addr(),
            std::ptr::from_ref(waker.vtable()).addr(),
        ];
        progress.wakers.entry((ticket, identity)).or_insert(waker);
        self.wake(progress);
        Ok(())
    }

    /// Retires tasks as they end, for as long as a future waits.
    fn watch(&self) {
        loop {
            let mut progress = self.sleep_until(|progress| {
                progress.wakers.is_empty() || !progress.in_flight.is_empty()
            });
            let Some(oldest) = progress
                .in_flight
                .front()
                .filter(|_| !progress.wakers.is_empty())
            else {
                progress.is_watched = false;
                return;
            };
            let ticket = oldest.task.ticket;
            drop(progress);
            self.finish_through(ticket);
        }
    }
}

/// Takes the fault of the launch with this ticket.
fn take_fault(faults: &mut Vec<(u32, Error)>, ticket: u64) -> Option<Error> {
    let own = faults.extract_if(.., |fault| fault.0 == launch_id(ticket));
    own.last().map(|(_, error)| error)
}

impl Command {
    /// Gives the task its outcome, and settles it and its followers. `faults` are those of the stream.
    fn settle(&self, faults: &mut Vec<(u32, Error)>) {
        let Self {
            task,
            work,
            followers,
            ..
        } = self;
        let from_log =
            (work.role == Role::Marker).then(|| self.error_log.first_before(task.position));
        let inherited = (from_log.flatten())
            .or_else(|| task.cancelled.get().cloned())
            .or_else(|| work.wait_list.iter().find_map(|task| task.cause().cloned()));
        let cause = self.settle_uses(work.uses.iter(), inherited, take_fault(faults, task.ticket));
        if self.failure.is_some() || !faults.is_empty() || followers.meet_spoiled() {
            for (ticket, uses) in (task.ticket + 1..).zip(followers.each()) {
                self.settle_uses(uses, None, take_fault(faults, ticket));
            }
        }
        _ = task.outcome.set(cause);
    }

    /// Finds why work with these uses failed, marks or mends its outputs, and logs its error.
    ///
    /// An inherited failure wins over the work's own, which may be only its effect. But if the user has
    /// already seen the failure that spoiled the input, the work's own error tells more.
    fn settle_uses<'a>(
        &self,
        uses: impl Iterator<Item = &'a Use> + Clone,
        inherited: Option<Cause>,
        fault: Option<Error>,
    ) -> Option<Cause> {
        let spoiled = uses.clone().find_map(|used| used.spoiled());
        let cause = inherited
            .or_else(|| spoiled.clone().filter(|old| !old.is_seen()))
            .or_else(|| self.failure.clone())
            .or_else(|| Some(Cause::new(fault?, false)))
            .or(spoiled);
        uses.for_each(|used| used.settle(cause.as_ref()));
        // An event that only inherits a failure is not logged: the work that failed has logged it.
        let is_news = self.failure.is_some() || !self.work.role.is_event();
        if let Some(cause) = cause.as_ref().filter(|_| is_news) {
            self.error_log.add(self.task.position, cause);
        }
        cause
    }
}
