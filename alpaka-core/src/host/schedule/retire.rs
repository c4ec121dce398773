//! Learns that tasks have ended, and gives each its outcome.

use super::lane::{Command, Lane, Port, State, spawn};
use super::reports::{Check, launch_id};
use super::{Blame, Role, Task};
use crate::backend::Fence;
use crate::host::{catch, lock};
use crate::{Error, Result};
use std::sync::atomic::Ordering;
use std::sync::{Arc, MutexGuard};
use std::task::Waker;
use std::time::Duration;

/// A fence after the task with this ticket.
#[derive(Clone)]
pub(super) struct Mark {
    pub ticket: u64,
    pub fence: Arc<dyn Fence>,
    check: Check,
}

/// Stands in for a fence that the driver refused.
struct Broken(Error);

impl Fence for Broken {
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

impl Mark {
    pub fn record(Port { stream, reports }: &mut Port, ticket: u64) -> Self {
        let check = reports.before_fence(&mut **stream, ticket);
        let fence = stream
            .fence()
            .unwrap_or_else(|error| Arc::new(Broken(error)));
        Self {
            ticket,
            fence,
            check,
        }
    }
}

impl Lane {
    /// Waits until a task is submitted, and gives the first fence after it, unless it has ended.
    pub(super) fn mark_through(&self, ticket: u64) -> Option<Mark> {
        let find = |state: &State| {
            state
                .marks
                .iter()
                .find(|mark| mark.ticket >= ticket)
                .cloned()
        };
        let state = self.sleep_until(|_| self.has_submitted(ticket));
        if state.ended >= ticket {
            return None;
        }
        if let Some(mark) = find(&state) {
            return Some(mark);
        }
        drop(state);
        let mut port = lock(&self.engine().port);
        let mark = Mark::record(&mut port, self.submitted.load(Ordering::Acquire));
        lock(&self.state).marks.push_back(mark.clone());
        Some(mark)
    }

    pub(super) fn finish_through(&self, ticket: u64) {
        if self.retired.load(Ordering::Acquire) < ticket {
            self.end_through(ticket);
            self.retire_through(ticket);
        }
    }

    /// Waits until a task is known to have ended.
    fn end_through(&self, ticket: u64) {
        if let Some(mark) = self.mark_through(ticket) {
            // `pass` takes the error. This wait is only to be made without its lock.
            _ = mark.fence.wait();
            self.pass(&mark);
        }
    }

    /// Waits for all that the stream has been given, which takes nothing from the host.
    pub fn finish_submitted(&self) {
        self.finish_through(self.submitted.load(Ordering::Acquire));
    }

    /// Retires what has ended, and sees to a fence after `ticket`, so that a later call will find it ended.
    pub(super) fn poll_through(&self, ticket: u64) {
        if self.has_submitted(ticket) {
            self.mark_through(ticket);
        }
        let oldest = || lock(&self.state).marks.front().cloned();
        while let Some(mark) = oldest().filter(|mark| mark.fence.is_reached()) {
            self.pass(&mark);
        }
        let ended = lock(&self.state).ended;
        self.retire_through(ended);
    }

    /// Takes in what happened before a fence that has been reached.
    fn pass(&self, last: &Mark) {
        let _in_order = lock(&self.passing);
        let oldest = || lock(&self.state).marks.front().cloned();
        while let Some(mark) = oldest().filter(|mark| mark.ticket <= last.ticket) {
            let faults = mark.fence.wait().and_then(|()| {
                if !mark.check.has_news() {
                    return Ok(Vec::new());
                }
                let port = &mut *lock(&self.engine().port);
                // Collecting waits for the stream, and must not take the errors of later work for its own.
                let later = Mark::record(port, self.submitted.load(Ordering::Acquire));
                lock(&self.state).marks.push_back(later);
                catch("printing for a kernel", || {
                    port.reports.collect(&mut *port.stream)
                })
            });
            let state = &mut *lock(&self.state);
            match faults {
                Ok(faults) => state.faults.extend(faults),
                Err(error) => {
                    let blame = Blame::new(error, false);
                    let covered = state.in_flight.iter_mut().filter(|command| {
                        (state.ended + 1..=mark.ticket).contains(&command.task.ticket)
                    });
                    covered.for_each(|command| {
                        _ = command.failure.get_or_insert_with(|| blame.clone())
                    });
                }
            }
            state.marks.pop_front();
            state.ended = state.ended.max(mark.ticket);
        }
    }

    /// Retires tasks that have ended, each after those that it came after, whose outcome it may share.
    fn retire_through(&self, ticket: u64) {
        // Each waits for the next. A chain of queues may be too long for recursion.
        let mut chain = Vec::new();
        while let Some(earlier) = self.retire_own_through(ticket) {
            chain.push(earlier);
            while let Some(task) = chain.pop() {
                let Some(lane) = task.lane() else { continue };
                lane.end_through(task.ticket);
                if let Some(earlier) = lane.retire_own_through(task.ticket) {
                    chain.extend([task, earlier]);
                }
            }
        }
    }

    /// Does so up to a task that must wait for one of another lane to retire, and gives that one.
    fn retire_own_through(&self, ticket: u64) -> Option<Arc<Task>> {
        // Dropped without the lock, since that may free memory.
        let (mut retired, mut followed, mut awaited) = (Vec::new(), Vec::new(), None);
        // Mostly there is one, which then takes no allocation.
        let mut newest = None;
        let mut state = lock(&self.state);
        while let Some(oldest) = state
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
            let command = state.in_flight.pop_front().expect("it was just seen");
            let launch = launch_id(command.task.ticket);
            let fault = state
                .faults
                .extract_if(.., |fault| fault.0 == launch)
                .last();
            command.settle(fault.map(|(_, error)| error));
            self.retired.store(command.task.ticket, Ordering::Release);
            if let Some(older) = newest.replace(command) {
                retired.push(older);
            }
        }
        self.wake(state);
        awaited
    }

    pub(super) fn settle_promise(&self, task: &Task, blame: Option<Blame>) {
        let mut state = lock(&self.state);
        if !task.is_retired() {
            blame.clone().map(|blame| task.cancelled.set(blame));
            _ = task.outcome.set(blame);
            state.ended = task.ticket;
            self.submitted.store(task.ticket, Ordering::Release);
            self.retired.store(task.ticket, Ordering::Release);
            self.announce(&state);
            self.wake(state);
        }
    }

    fn wake(&self, mut state: MutexGuard<'_, State>) {
        let retired = self.retired.load(Ordering::Acquire);
        let mut due = Vec::new();
        while let Some(first) = state
            .wakers
            .first_entry()
            .filter(|first| first.key().0 <= retired)
        {
            due.push(first.remove());
        }
        if !due.is_empty() {
            self.announce(&state);
        }
        drop(state);
        for waker in due {
            _ = catch("a waker", || {
                waker.wake();
                Ok(())
            });
        }
    }

    pub(super) fn wake_at(self: &Arc<Self>, ticket: u64, waker: &Waker) -> Result<()> {
        let mut state = lock(&self.state);
        // Other lanes retire their work as it ends.
        if !state.is_watched
            && self
                .engine
                .as_ref()
                .is_some_and(|engine| !engine.is_immediate)
        {
            let lane = self.clone();
            spawn("alpaka futures", move || lane.watch())?;
            state.is_watched = true;
        }
        let waker = waker.clone();
        let identity = [
            waker.data().addr(),
            std::ptr::from_ref(waker.vtable()).addr(),
        ];
        state.wakers.entry((ticket, identity)).or_insert(waker);
        self.wake(state);
        Ok(())
    }

    /// Retires tasks as they end, for as long as a future waits.
    fn watch(&self) {
        loop {
            let mut state =
                self.sleep_until(|state| state.wakers.is_empty() || !state.in_flight.is_empty());
            let Some(oldest) = state.in_flight.front().filter(|_| !state.wakers.is_empty()) else {
                state.is_watched = false;
                return;
            };
            let ticket = oldest.task.ticket;
            drop(state);
            self.finish_through(ticket);
        }
    }
}

impl Command {
    /// Gives the task its outcome. A cause comes before what may be only its effect, unless the user
    /// knows that cause already.
    fn settle(&self, fault: Option<Error>) {
        let heeded = || {
            self.work
                .heeds
                .iter()
                .find_map(|task| task.blame().cloned())
        };
        let marked = || {
            self.ledger
                .first_before(self.task.position)
                .filter(|_| self.work.role == Role::Marker)
        };
        let own = || {
            self.failure
                .clone()
                .or_else(|| Some(Blame::new(fault?, false)))
        };
        let (cancelled, spoiled) = (self.task.cancelled.get().cloned(), self.spoiled());
        let blame = marked()
            .or(cancelled)
            .or_else(heeded)
            .or_else(|| spoiled.clone().filter(|old| !old.is_seen()))
            .or_else(own)
            .or(spoiled);
        self.work
            .uses
            .iter()
            .for_each(|used| used.settle(blame.as_ref()));
        // An event mostly repeats what a queue has been told.
        let is_news = self.failure.is_some() || !self.work.role.is_event();
        if let Some(blame) = blame.as_ref().filter(|_| is_news) {
            self.ledger.add(self.task.position, blame);
        }
        _ = self.task.outcome.set(blame);
    }
}
