//! Admitted work, as others refer to it, and how it failed.

use super::lane::Lane;
use crate::backend::Fence;
use crate::fork::{self, ParentOwned};
use crate::{Error, Result};
use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::task::Waker;

/// An error, shared by all the work and memory that it affects.
pub struct Failure {
    pub error: Error,
    /// Whether it came from the host, and so stops the work that waits for it. A fault does not: a
    /// GPU has started the next launch before the host learns of one.
    pub cancels: bool,
    is_seen: Arc<AtomicBool>,
    /// The `is_seen` of an earlier failure that is reported in its place.
    is_seen_in_other: OnceLock<Arc<AtomicBool>>,
}

/// Why a task failed.
#[derive(Clone)]
pub struct Blame {
    pub failure: Arc<Failure>,
    /// Whether the failure reached it through a buffer.
    pub is_spoiled: bool,
}

impl Blame {
    pub fn new(error: Error, cancels: bool) -> Self {
        let failure = Failure {
            error,
            cancels,
            is_seen: Arc::default(),
            is_seen_in_other: OnceLock::new(),
        };
        Self {
            failure: failure.into(),
            is_spoiled: false,
        }
    }

    /// The error, for the user.
    pub fn report(&self) -> Error {
        self.failure.is_seen.store(true, Ordering::Relaxed);
        let error = self.failure.error.clone();
        if self.is_spoiled {
            Error::Spoiled(error.into())
        } else {
            error
        }
    }

    /// Whether the user has been given its error.
    pub fn is_seen(&self) -> bool {
        let Failure {
            is_seen,
            is_seen_in_other,
            ..
        } = &*self.failure;
        [is_seen]
            .into_iter()
            .chain(is_seen_in_other.get())
            .any(|flag| flag.load(Ordering::Relaxed))
    }

    /// Makes it count as seen once `first` is.
    pub fn count_as(&self, first: &Self) {
        if !Arc::ptr_eq(&self.failure, &first.failure) {
            _ = self
                .failure
                .is_seen_in_other
                .set(first.failure.is_seen.clone());
        }
    }
}

/// Tells queues apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct QueueId(u64);

impl QueueId {
    pub(super) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// Refuses a wait for the work at `position`, from a host function that is no later in this queue.
    pub(super) fn refuse_own_thread(self, position: u64) -> Result<()> {
        match RUNNING.get() {
            Some((queue, running)) if queue == self && running <= position => Err(Error::Invalid(
                "a host function cannot wait for its own queue, which is waiting for it; use another queue".into(),
            )),
            _ => Ok(()),
        }
    }
}

thread_local! {
    /// The queue and the position of the task whose action this thread is in.
    static RUNNING: Cell<Option<(QueueId, u64)>> = const { Cell::new(None) };
}

/// The action that a thread is in, for another thread that does a part of it.
#[derive(Clone, Copy)]
pub(super) struct Running(Option<(QueueId, u64)>);

impl Running {
    pub fn current() -> Self {
        Self(RUNNING.get())
    }

    /// For a thread that some action may be waiting for, and that so makes no wait which it can do without.
    pub fn of_no_queue() -> Self {
        Self(Some((QueueId::new(), 0)))
    }

    pub fn enter(self) {
        RUNNING.set(self.0);
    }
}

pub(super) fn is_in_action() -> bool {
    RUNNING.get().is_some()
}

/// A place in a lane. The lane lives until all its tasks have retired.
pub struct Task {
    pub(super) lane: Weak<Lane>,
    /// Counted from one in each lane.
    pub(super) ticket: u64,
    pub(super) queue: QueueId,
    /// Counted from one in its queue.
    pub(super) position: u64,
    /// Set before it is submitted, if at all.
    pub(super) cancelled: OnceLock<Blame>,
    /// The same, unless only its group was cancelled.
    pub(super) halts_queue: OnceLock<Blame>,
    /// The fence right after a marker or a bracket.
    pub(super) fence: ParentOwned<OnceLock<Arc<dyn Fence>>>,
    pub(super) outcome: OnceLock<Option<Blame>>,
}

impl Task {
    pub(super) fn new(lane: &Arc<Lane>, ticket: u64, queue: QueueId, position: u64) -> Arc<Self> {
        Arc::new(Self {
            lane: Arc::downgrade(lane),
            ticket,
            queue,
            position,
            cancelled: OnceLock::new(),
            halts_queue: OnceLock::new(),
            fence: ParentOwned::default(),
            outcome: OnceLock::new(),
        })
    }

    /// Its lane, until it retires.
    pub(super) fn lane(&self) -> Option<Arc<Lane>> {
        if self.is_retired() {
            None
        } else {
            self.lane.upgrade()
        }
    }

    pub(super) fn is_on(&self, lane: &Lane) -> bool {
        std::ptr::eq(self.lane.as_ptr(), lane)
    }

    /// Does its action.
    pub(super) fn act(&self, action: impl FnOnce() -> Result<()>) -> Result<()> {
        let outer = RUNNING.replace(Some((self.queue, self.position)));
        let outcome = crate::host::catch("a host function", action);
        RUNNING.set(outer);
        outcome
    }

    pub fn is_of(&self, queue: QueueId) -> bool {
        self.queue == queue
    }

    pub fn shares_lane(&self, other: &Self) -> bool {
        self.lane.ptr_eq(&other.lane)
    }

    /// A number that only its lane has while the task exists, and its ticket.
    pub fn place(&self) -> (usize, u64) {
        (self.lane.as_ptr().addr(), self.ticket)
    }

    pub fn is_retired(&self) -> bool {
        self.outcome.get().is_some()
    }

    pub fn is_submitted(&self) -> bool {
        self.lane()
            .is_none_or(|lane| lane.has_submitted(self.ticket))
    }

    /// Whether it waits, however indirectly, for a user event that is still open.
    pub fn is_held(&self) -> bool {
        self.lane()
            .is_some_and(|lane| lane.hold_through(self.ticket).is_some())
    }

    /// Why it failed, once it has retired.
    pub fn blame(&self) -> Option<&Blame> {
        self.outcome.get()?.as_ref()
    }

    pub fn fence(&self) -> Option<&dyn Fence> {
        self.fence.get().map(|fence| &**fence)
    }

    /// Retires it if it has ended, and says whether it has.
    pub fn poll(&self) -> bool {
        self.lane().inspect(|lane| lane.poll_through(self.ticket));
        self.is_retired()
    }

    /// Waits until it has retired.
    pub fn finish(&self) {
        self.lane().inspect(|lane| lane.finish_through(self.ticket));
    }

    /// As `finish`, for a wait that the user asked for, perhaps from a host function.
    pub fn wait(&self) -> Result<()> {
        if !self.is_retired() {
            self.queue.refuse_own_thread(self.position)?;
        }
        self.finish();
        Ok(())
    }

    /// Waits for it, unless that might take the caller's own help.
    pub fn finish_unless_held(&self) -> bool {
        let can_wait = !self.is_held() && !is_in_action();
        if can_wait {
            self.finish();
        }
        can_wait
    }

    /// Wakes `waker` once it has retired.
    pub fn wake_when_retired(&self, waker: &Waker) -> Result<()> {
        match self.lane() {
            Some(lane) => lane.wake_at(self.ticket, waker),
            None => {
                waker.wake_by_ref();
                Ok(())
            }
        }
    }
}

/// Leaves the newest task of each lane, which ends after the others.
pub fn keep_newest(tasks: &mut Vec<Arc<Task>>) {
    tasks.sort_unstable_by_key(|task| Reverse(task.place()));
    tasks.dedup_by(|older, newer| older.shares_lane(newer));
}

/// Tasks, by lane and in the order of each.
#[derive(Default)]
pub struct TaskSet(BTreeMap<(usize, u64), Arc<Task>>);

impl TaskSet {
    pub fn extend(&mut self, tasks: impl IntoIterator<Item = Arc<Task>>) {
        self.0
            .extend(tasks.into_iter().map(|task| (task.place(), task)));
    }

    pub fn merge(&mut self, mut other: Self) {
        if other.0.len() > self.0.len() {
            std::mem::swap(self, &mut other);
        }
        self.0.extend(other.0);
    }

    /// Removes the tasks of each lane, up to the first that is not `is_done`.
    pub fn remove_while(&mut self, is_done: impl Fn(&Task) -> bool) {
        let mut from = (0, 0);
        while let Some((&place, task)) = self.0.range(from..).next() {
            if is_done(task) {
                self.0.remove(&place);
            } else {
                from = (place.0 + 1, 0);
            }
        }
    }
}

/// A task that the host ends by hand: the only one of a lane without a stream.
pub struct Promise {
    lane: Arc<Lane>,
    pub task: Arc<Task>,
}

impl Promise {
    pub fn new() -> Self {
        // In a forked child, its event gives this error.
        _ = fork::check();
        let (lane, task) = Lane::for_promise();
        Self { lane, task }
    }

    /// Ends it, unless it has ended.
    pub fn settle(&self, error: Option<Error>) {
        if fork::is_child() {
            return;
        }
        self.lane
            .settle_promise(&self.task, error.map(|error| Blame::new(error, true)));
    }
}
