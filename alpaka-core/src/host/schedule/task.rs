//! Tasks, which are how the rest of the host refers to admitted work, and their failures.

use super::stream::StreamState;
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
    /// Whether it cancels the work that waits for it, as the failure of `Queue::call` or of a user event
    /// does. A fault does not: a GPU has started the next launch before the host learns of one.
    pub cancels: bool,
    is_seen: Arc<AtomicBool>,
    /// If the error log merged this failure into an earlier one, the `is_seen` of that one.
    is_seen_in_other: OnceLock<Arc<AtomicBool>>,
}

/// Why a task failed.
#[derive(Clone)]
pub struct Cause {
    pub failure: Arc<Failure>,
    /// Whether the failure reached it through a buffer.
    pub is_spoiled: bool,
}

impl Cause {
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

    /// Gives the error for the user, and notes that it has been seen.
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

    /// Refuses a wait that could never end: one for the task at `position` in this queue, from the
    /// action of that same task or of an earlier one.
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

/// Which task's action a thread is running. A host function takes it along to the thread that it runs
/// on.
#[derive(Clone, Copy)]
pub(super) struct Running(Option<(QueueId, u64)>);

impl Running {
    pub fn current() -> Self {
        Self(RUNNING.get())
    }

    /// For the other threads of a host function's pool. The function may be waiting for them, so they
    /// count as being in an action, and skip the waits that are optional, such as that in a queue's
    /// drop.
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

/// A piece of admitted work. Its stream lives at least until it has retired.
pub struct Task {
    pub(super) stream: Weak<StreamState>,
    /// Counted from one in each stream.
    pub(super) ticket: u64,
    pub(super) queue: QueueId,
    /// Counted from one in its queue.
    pub(super) position: u64,
    /// Why it was cancelled. If it is, this is set before the task is submitted, so that the tasks which
    /// wait for it can skip their actions.
    pub(super) cancelled: OnceLock<Cause>,
    /// The same, if the cancellation also applies to the queue's later work. That of a group does not.
    pub(super) halts_queue: OnceLock<Cause>,
    /// The fence right behind a marker or a group's boundary, from which an event has its time.
    pub(super) fence: ParentOwned<OnceLock<Arc<dyn Fence>>>,
    pub(super) outcome: OnceLock<Option<Cause>>,
}

impl Task {
    pub(super) fn new(
        stream: &Arc<StreamState>,
        ticket: u64,
        queue: QueueId,
        position: u64,
    ) -> Arc<Self> {
        Arc::new(Self {
            stream: Arc::downgrade(stream),
            ticket,
            queue,
            position,
            cancelled: OnceLock::new(),
            halts_queue: OnceLock::new(),
            fence: ParentOwned::default(),
            outcome: OnceLock::new(),
        })
    }

    /// Its stream, until it retires.
    pub(super) fn stream(&self) -> Option<Arc<StreamState>> {
        if self.is_retired() {
            None
        } else {
            self.stream.upgrade()
        }
    }

    pub(super) fn is_on(&self, stream: &StreamState) -> bool {
        std::ptr::eq(self.stream.as_ptr(), stream)
    }

    /// Runs its action, turns a panic into an error, and meanwhile marks this thread as being in it.
    pub(super) fn act(&self, action: impl FnOnce() -> Result<()>) -> Result<()> {
        let outer = RUNNING.replace(Some((self.queue, self.position)));
        let outcome = crate::host::catch("a host function", action);
        RUNNING.set(outer);
        outcome
    }

    pub fn is_of(&self, queue: QueueId) -> bool {
        self.queue == queue
    }

    pub fn shares_stream(&self, other: &Self) -> bool {
        self.stream.ptr_eq(&other.stream)
    }

    /// Its stream's address and its ticket. No other stream can get that address while the task exists.
    pub fn place(&self) -> (usize, u64) {
        (self.stream.as_ptr().addr(), self.ticket)
    }

    /// What no other task has, even after it is dropped.
    pub(super) fn identity(&self) -> (QueueId, u64) {
        (self.queue, self.position)
    }

    pub fn is_retired(&self) -> bool {
        self.outcome.get().is_some()
    }

    pub fn is_submitted(&self) -> bool {
        self.stream()
            .is_none_or(|stream| stream.has_submitted(self.ticket))
    }

    /// Whether it waits, however indirectly, for a user event that is still open.
    pub fn is_held(&self) -> bool {
        self.stream()
            .is_some_and(|stream| stream.hold_through(self.ticket).is_some())
    }

    /// Why it failed, once it has retired.
    pub fn cause(&self) -> Option<&Cause> {
        self.outcome.get()?.as_ref()
    }

    pub fn fence(&self) -> Option<&dyn Fence> {
        self.fence.get().map(|fence| &**fence)
    }

    /// Retires it if it has ended, and says whether it has.
    pub fn poll(&self) -> bool {
        self.stream()
            .inspect(|stream| stream.poll_through(self.ticket));
        self.is_retired()
    }

    /// Waits until it has retired.
    pub fn finish(&self) {
        self.stream()
            .inspect(|stream| stream.finish_through(self.ticket));
    }

    /// As `finish`, for a wait that the user asked for, perhaps from a host function.
    pub fn wait(&self) -> Result<()> {
        if !self.is_retired() {
            self.queue.refuse_own_thread(self.position)?;
        }
        self.finish();
        Ok(())
    }

    /// Waits for it, and returns true. It returns false at once if the task may be waiting for the
    /// caller: when a user event holds it up, or when the caller is itself in an action.
    pub fn finish_unless_held(&self) -> bool {
        let can_wait = !self.is_held() && !is_in_action();
        if can_wait {
            self.finish();
        }
        can_wait
    }

    /// Wakes `waker` once it has retired.
    pub fn wake_when_retired(&self, waker: &Waker) -> Result<()> {
        match self.stream() {
            Some(stream) => stream.wake_at(self.ticket, waker),
            None => {
                waker.wake_by_ref();
                Ok(())
            }
        }
    }
}

/// Keeps only the newest task of each stream. To wait for that one is to wait for the others too.
pub fn keep_newest(tasks: &mut Vec<Arc<Task>>) {
    tasks.sort_unstable_by_key(|task| Reverse(task.place()));
    tasks.dedup_by(|older, newer| older.shares_stream(newer));
}

/// Tasks, by stream and in the order of each.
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

    /// Removes the tasks of each stream, up to the first that is not `is_done`.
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

/// The task behind a user event, which the host ends by a call. It has a stream to itself, with no
/// device.
pub struct Promise {
    stream: Arc<StreamState>,
    pub task: Arc<Task>,
}

impl Promise {
    pub fn new() -> Self {
        // The error of a forked child is not lost: the event returns it later.
        _ = fork::check();
        let (stream, task) = StreamState::for_promise();
        Self { stream, task }
    }

    /// Ends it, unless it has ended.
    pub fn settle(&self, error: Option<Error>) {
        if fork::is_child() {
            return;
        }
        self.stream
            .settle_promise(&self.task, error.map(|error| Cause::new(error, true)));
    }
}
