//! The state of one stream, and how its tasks get from the backlog to the driver.

use super::error_log::ErrorLog;
use super::holds::Hold;
use super::reports::Reports;
use super::retire::Checkpoint;
use super::run::{Followers, Run};
use super::task::is_in_action;
use super::{Cause, QueueId, Role, RunsOn, Task, Work, host_functions};
use crate::backend::Stream;
use crate::host::device::DeviceCore;
use crate::host::lock;
use crate::{Error, Result};
use alpaka_ir::kernel::report::faults;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::task::Waker;
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// The most tickets before a task that have not retired. Each may need one of the stream's fault records, and so
/// may those of a run that follows it.
const MOST_IN_FLIGHT: u64 = faults::CAPACITY as u64 - FENCE_EVERY;

/// Tasks only retire at a fence, but a fence costs about as much as a launch. So one is recorded after
/// this many tasks, even if nobody asks.
pub(super) const FENCE_EVERY: u64 = faults::CAPACITY as u64 / 4;

/// A caller waits while the backlog is longer than this, unless a user event holds the backlog up.
const MOST_QUEUED: usize = 4096;

/// A host function may be waiting for a caller whom the full backlog has stopped. So if a stream makes
/// no progress for this long while one runs, its backlog may grow by another `MOST_QUEUED` tasks.
const STALL: Duration = Duration::from_millis(250);

/// How long a stream's thread waits for more work before it ends.
const LINGER: Duration = Duration::from_secs(1);

/// The stack of our threads. They run the CPU's kernels and the user's functions, which may expect as
/// much as a main thread has.
pub(super) const STACK_BYTES: usize = 8 << 20;

/// A stream's tasks, from their admission until they retire. The [module](super) explains its locks.
pub struct StreamState {
    /// `None` for the stream of a [`Promise`](super::Promise), which runs no work.
    pub(super) on_device: Option<OnDevice>,
    pub(super) progress: Mutex<Progress>,
    changed: Condvar,
    /// The last ticket that is submitted.
    pub(super) submitted: AtomicU64,
    /// The last ticket that has retired.
    pub(super) retired: AtomicU64,
    /// Held while checkpoints are passed, so that they are passed once each, and in order.
    pub(super) passing: Mutex<()>,
    /// Whether its port has a run.
    pub(super) has_run: AtomicBool,
}

/// What a stream has of its device.
pub(super) struct OnDevice {
    pub port: Mutex<Port>,
    pub device: Arc<DeviceCore>,
    /// Whether the driver does the work within the call that submits it, as the CPU and Sim do.
    pub is_immediate: bool,
}

/// The driver's stream, and the memory through which its kernels report faults and prints.
pub struct Port {
    pub stream: Box<dyn Stream>,
    pub reports: Reports,
    /// The run that is open.
    pub(super) run: Option<Run>,
}

#[derive(Default)]
pub(super) struct Progress {
    /// The newest task.
    pub tail: Option<Arc<Task>>,
    /// The queued tasks, by ticket. `None` reserves a place: for a caller that will execute its task
    /// itself, or for a command that is about to be deferred.
    backlog: VecDeque<(u64, Option<(Command, Action)>)>,
    /// Whether a thread is executing the next task. Only one may.
    is_executing: bool,
    has_thread: bool,
    /// Its latest thread, which may have ended.
    thread: Option<JoinHandle<()>>,
    is_closed: bool,
    /// The tasks that wait for a user event, by ticket. That event may have ended since.
    pub holds: VecDeque<Hold>,
    /// The tasks that are submitted and not retired, the oldest first.
    pub in_flight: VecDeque<Command>,
    /// Those that the host has not passed yet, the oldest first.
    pub checkpoints: VecDeque<Checkpoint>,
    /// The last ticket whose work is known to have ended.
    pub ended: u64,
    /// The faults of launches that have not retired, by [`launch_id`](super::reports::launch_id).
    pub faults: Vec<(u32, Error)>,
    /// The futures to wake when a ticket retires. The addresses identify a waker, so that a future which
    /// is polled again is entered once.
    pub wakers: BTreeMap<(u64, [usize; 2]), Waker>,
    /// Whether a thread is retiring tasks for the sake of `wakers`.
    pub is_watched: bool,
    sleepers: usize,
    stall: Option<Stall>,
}

/// The last submitted ticket and the length of the backlog, when the stream was last found to make no
/// progress. See [`STALL`].
#[derive(Clone, Copy)]
struct Stall {
    submitted: u64,
    backlog: usize,
}

/// A task with all that it needs until it retires.
pub(super) struct Command {
    pub task: Arc<Task>,
    pub work: Work,
    /// Its dependencies on other streams: the newest one on each.
    pub after: Vec<Arc<Task>>,
    /// Its queue's last event wait or barrier, whose failure cancels it.
    pub barrier: Option<Arc<Task>>,
    /// The first task of its group.
    pub start: Option<Arc<Task>>,
    pub error_log: Arc<ErrorLog>,
    /// Whether another stream is likely to wait for this task. It then gets a fence of its own, so that
    /// the other stream need not wait for later tasks too.
    pub is_awaited: bool,
    pub failure: Option<Cause>,
    /// Those of its run, once that is closed.
    pub followers: Followers,
}

pub(super) type Action = Box<dyn FnOnce(&Turn<'_>) -> Result<()> + Send>;

/// An action for the calling thread, which is called once. Its type is erased so that a program has one copy of
/// the scheduler, and it is not boxed so that a launch allocates nothing for it.
pub(super) type LocalAction<'a> = &'a mut dyn FnMut(&Turn<'_>) -> Result<()>;

/// `action` as a function that does nothing after its first call.
pub(in crate::host) fn once(
    action: impl FnOnce(&Turn<'_>) -> Result<()>,
) -> impl FnMut(&Turn<'_>) -> Result<()> {
    let mut action = Some(action);
    move |turn| action.take().map_or(Ok(()), |action| action(turn))
}

/// What a task's action gets when it is that task's turn to execute.
pub struct Turn<'a> {
    on_device: &'a OnDevice,
    /// Its task's ticket.
    pub ticket: u64,
}

impl Turn<'_> {
    pub fn port(&self) -> MutexGuard<'_, Port> {
        lock(&self.on_device.port)
    }

    pub fn device(&self) -> &DeviceCore {
        &self.on_device.device
    }
}

impl StreamState {
    pub(super) fn new(device: &Arc<DeviceCore>, stream: Box<dyn Stream>) -> Arc<Self> {
        let stream = Self::with(Some(OnDevice {
            is_immediate: stream.is_immediate(),
            port: Mutex::new(Port {
                stream,
                reports: Reports::default(),
                run: None,
            }),
            device: device.clone(),
        }));
        if device.driver.must_finish_before_exit() {
            super::exit::wait_at_thread_end(&stream);
        }
        stream.join(&mut lock(&device.streams));
        stream
    }

    /// Adds it to a list. Dropped streams are removed whenever the list is full, which takes constant
    /// time on average.
    pub(super) fn join(self: &Arc<Self>, streams: &mut Vec<Weak<Self>>) {
        if streams.len() == streams.capacity() {
            streams.retain(|stream| stream.strong_count() > 0);
            streams.reserve(streams.len());
        }
        streams.push(Arc::downgrade(self));
    }

    /// A stream without a device, and its only task. That task holds up itself, and so all that waits
    /// for it.
    pub(super) fn for_promise() -> (Arc<Self>, Arc<Task>) {
        let stream = Self::with(None);
        let task = Task::new(&stream, 1, QueueId::new(), 1);
        lock(&stream.progress).holds.push_back(Hold {
            ticket: 1,
            earlier: task.clone(),
            event: task.clone(),
        });
        (stream, task)
    }

    fn with(on_device: Option<OnDevice>) -> Arc<Self> {
        Arc::new(Self {
            on_device,
            progress: Mutex::default(),
            changed: Condvar::new(),
            submitted: AtomicU64::new(0),
            retired: AtomicU64::new(0),
            passing: Mutex::new(()),
            has_run: AtomicBool::new(false),
        })
    }

    pub(super) fn on_device(&self) -> &OnDevice {
        self.on_device
            .as_ref()
            .expect("a promise's stream is given no work")
    }

    pub(super) fn has_submitted(&self, ticket: u64) -> bool {
        self.submitted.load(Ordering::Acquire) >= ticket
    }

    /// Whether some task is submitted and has not retired.
    pub(super) fn has_in_flight(&self) -> bool {
        self.has_submitted(self.retired.load(Ordering::Acquire) + 1)
    }

    /// The ticket of the newest task, or of its last follower if its run is closed.
    pub(super) fn last_ticket(&self) -> u64 {
        let tail = lock(&self.progress)
            .tail
            .as_ref()
            .map_or(0, |tail| tail.ticket);
        tail.max(self.submitted.load(Ordering::Acquire))
    }

    /// The newest task, until it retires.
    pub fn tail(&self) -> Option<Arc<Task>> {
        lock(&self.progress)
            .tail
            .clone()
            .filter(|tail| !tail.is_retired())
    }

    /// Sleeps until `is_done` holds. Whoever makes it true must call [`Self::notify_sleepers`].
    pub(super) fn sleep_until(
        &self,
        mut is_done: impl FnMut(&mut Progress) -> bool,
    ) -> MutexGuard<'_, Progress> {
        let mut progress = lock(&self.progress);
        progress.sleepers += 1;
        let mut progress = self
            .changed
            .wait_while(progress, |progress| !is_done(progress))
            .unwrap_or_else(PoisonError::into_inner);
        progress.sleepers -= 1;
        progress
    }

    /// As `sleep_until`, and says whether `is_done` came to hold in time.
    fn sleep_at_most<'a>(
        &self,
        mut progress: MutexGuard<'a, Progress>,
        time: Duration,
        is_done: impl Fn(&Progress) -> bool,
    ) -> (MutexGuard<'a, Progress>, bool) {
        progress.sleepers += 1;
        let (mut progress, wait) = self
            .changed
            .wait_timeout_while(progress, time, |progress| !is_done(progress))
            .unwrap_or_else(PoisonError::into_inner);
        progress.sleepers -= 1;
        (progress, !wait.timed_out())
    }

    pub(super) fn notify_sleepers(&self, progress: &Progress) {
        // A notification is a system call, even with nobody to hear it.
        if progress.sleepers > 0 {
            self.changed.notify_all();
        }
    }

    /// Whether the driver can make `work` wait for a task of `other`, so that the host need not.
    fn can_follow(&self, other: &StreamState, work: &Work) -> bool {
        let own = self.on_device();
        let is_sibling = other
            .on_device
            .as_ref()
            .is_some_and(|other| Arc::ptr_eq(&other.device, &own.device));
        is_sibling && !own.is_immediate && !is_on_host(work)
    }

    /// Whether executing this command now would block the caller until other work gets further.
    pub(super) fn would_wait(&self, command: &Command) -> bool {
        let previous = command.task.ticket - 1;
        let is_behind = if is_on_host(&command.work) {
            self.retired.load(Ordering::Acquire) < previous
        } else {
            !self.has_submitted(previous)
        };
        is_behind
            || command.after.iter().any(|task| {
                task.stream().is_some_and(|other| {
                    !(self.can_follow(&other, &command.work) && other.has_submitted(task.ticket))
                })
            })
    }

    /// Reserves the next place in the backlog. The caller must then call [`Self::execute_reserved`].
    pub(super) fn reserve_for_caller(&self, ticket: u64) {
        lock(&self.progress).backlog.push_back((ticket, None));
    }

    /// Waits until the reserved place is at the front of the backlog, and executes the command.
    pub(super) fn execute_reserved(&self, command: Command, action: LocalAction<'_>) {
        let ticket = command.task.ticket;
        let mut progress =
            self.sleep_until(|progress| !progress.is_executing && progress.backlog[0].0 == ticket);
        progress.backlog.pop_front();
        progress.is_executing = true;
        drop(progress);
        self.execute(command, &mut once(action));
    }

    /// Reserves the next place for [`Self::defer`], and starts the stream's thread if it has none. This
    /// can fail, so it comes before the task is registered.
    pub(super) fn reserve_for_thread(self: &Arc<Self>, ticket: u64) -> Result<()> {
        let mut progress = lock(&self.progress);
        if !progress.has_thread {
            let stream = self.clone();
            progress.thread = Some(spawn("alpaka queue", move || stream.serve())?);
            progress.has_thread = true;
        }
        // The reserved place keeps the thread alive, since it only ends with an empty backlog.
        progress.backlog.push_back((ticket, None));
        Ok(())
    }

    /// Leaves a command to the stream's thread, in the place that [`Self::reserve_for_thread`] made.
    pub(super) fn defer(&self, command: Command, action: Action) {
        let mut progress = lock(&self.progress);
        let newest = progress
            .backlog
            .back_mut()
            .expect("`reserve_for_thread` made the place");
        newest.1 = Some((command, action));
        self.notify_sleepers(&progress);
    }

    /// Keeps a fast caller from filling the host's memory with a backlog.
    pub(super) fn throttle(&self) {
        let submitted = || self.submitted.load(Ordering::Acquire);
        let progress = lock(&self.progress);
        let stall = progress
            .stall
            .filter(|stall| stall.submitted == submitted());
        let is_long = progress.backlog.len() > MOST_QUEUED + stall.map_or(0, |stall| stall.backlog);
        drop(progress);
        if !is_long || is_in_action() || self.hold_through(u64::MAX).is_some() {
            return;
        }
        loop {
            let submitted = submitted();
            let (mut progress, is_done) =
                self.sleep_at_most(lock(&self.progress), STALL, |progress| {
                    progress.backlog.len() <= MOST_QUEUED / 2 || !progress.holds.is_empty()
                });
            if is_done {
                return;
            }
            if !self.has_submitted(submitted + 1) && host_functions::is_any_running() {
                let backlog = progress.backlog.len();
                progress.stall = Some(Stall { submitted, backlog });
                return;
            }
        }
    }

    /// Called when the queue is dropped. If tasks are left (`is_done` is false), the stream's thread
    /// retires them before it ends. Without such a thread, the caller does.
    pub(super) fn close(self: &Arc<Self>, is_done: bool) {
        let mut progress = lock(&self.progress);
        progress.is_closed = true;
        self.notify_sleepers(&progress);
        // A stream without a thread has no backlog. All its tasks are submitted, so this wait will end.
        let is_left = !is_done && !progress.has_thread;
        let thread = progress.thread.take();
        drop(progress);
        if is_left {
            self.finish_submitted();
        }
        // That thread would else be the one to destroy the driver's stream, perhaps while the process ends.
        if let Some(thread) = thread.filter(|thread| thread.thread().id() != thread::current().id())
            && is_done
            && self.on_device().device.driver.must_finish_before_exit()
        {
            _ = thread.join();
        }
    }

    /// The stream's own thread. It executes deferred commands, and ends after [`LINGER`] without any.
    fn serve(&self) {
        let has_turn = |progress: &Progress| {
            !progress.is_executing && matches!(progress.backlog.front(), Some((_, Some(_))))
        };
        let mut progress = lock(&self.progress);
        loop {
            (progress, _) = self.sleep_at_most(progress, LINGER, |progress| {
                has_turn(progress) || progress.is_closed && progress.backlog.is_empty()
            });
            if has_turn(&progress) {
                let (command, action) = progress
                    .backlog
                    .pop_front()
                    .and_then(|(_, next)| next)
                    .expect("it has a turn");
                progress.is_executing = true;
                drop(progress);
                self.execute(command, &mut once(action));
                progress = lock(&self.progress);
            } else if progress.backlog.is_empty() {
                progress.has_thread = false;
                let is_last = progress.is_closed;
                drop(progress);
                if is_last {
                    self.finish_submitted();
                }
                return;
            }
        }
    }

    /// Executes the next task: waits for its dependencies, runs its action, and marks it as submitted.
    /// The caller has set `is_executing`.
    fn execute(&self, mut command: Command, action: LocalAction<'_>) {
        let (on_device, task) = (self.on_device(), command.task.clone());
        let (ticket, on_host, role) = (task.ticket, is_on_host(&command.work), command.work.role);
        // Even a cancelled task waits for its dependencies. Later tasks wait only for this one, and rely
        // on those having ended too.
        for earlier in &command.after {
            self.follow(earlier, &command.work);
        }
        self.finish_through(ticket.saturating_sub(if on_host { 1 } else { MOST_IN_FLIGHT }));

        let group_cancelled = command.group_cancellation();
        command.failure = command.failure.take().or_else(|| command.reason_to_skip());
        let is_groups_alone = command.failure.is_none() && group_cancelled.is_some();
        command.failure = command.failure.take().or(group_cancelled);
        // A skipped action is dropped inside `act` too. It may own this very queue, whose drop must then
        // know not to wait.
        let outcome = task.act(|| {
            if command.failure.is_none() {
                command
                    .work
                    .uses
                    .iter()
                    .try_for_each(|used| used.make_ready(command.work.runs_on))?;
                action(&Turn { on_device, ticket })?;
            }
            Ok(())
        });
        if let Err(error) = outcome {
            command
                .failure
                .get_or_insert_with(|| Cause::new(error, role == Role::Barrier));
        }
        if let Some(cause) = command
            .failure
            .as_ref()
            .filter(|cause| cause.failure.cancels && !cause.is_spoiled)
        {
            _ = task.cancelled.set(cause.clone());
            if !is_groups_alone {
                _ = task.halts_queue.set(cause.clone());
            }
        }

        let is_event = role.is_event();
        let wants_fence = !on_host
            && (on_device.is_immediate
                || is_event
                || command.is_awaited
                || ticket % FENCE_EVERY == 0);
        // The port stays locked until `submitted` is stored. Or another thread could record a checkpoint
        // with an older ticket behind this one.
        let mut port = wants_fence.then(|| lock(&on_device.port));
        let checkpoint = port.as_mut().map(|port| Checkpoint::record(port, ticket));
        if let Some(checkpoint) = checkpoint.as_ref().filter(|_| is_event) {
            _ = task.fence.set(checkpoint.fence.clone());
        }
        let mut progress = lock(&self.progress);
        progress.in_flight.push_back(command);
        progress.checkpoints.extend(checkpoint);
        if on_host {
            progress.ended = ticket;
        }
        self.submitted.store(ticket, Ordering::Release);
        drop((progress, port));
        if on_host {
            self.retire_through(ticket);
        } else if on_device.is_immediate {
            self.finish_through(ticket);
        }
        let mut progress = lock(&self.progress);
        progress.is_executing = false;
        self.notify_sleepers(&progress);
    }

    /// Makes the next task wait for `earlier`, of another stream: on the device if possible, and else
    /// here.
    fn follow(&self, earlier: &Task, work: &Work) {
        let Some(other) = earlier.stream() else {
            return;
        };
        let is_ordered = self.can_follow(&other, work)
            && other
                .checkpoint_after(earlier.ticket)
                .is_none_or(|checkpoint| {
                    lock(&self.on_device().port)
                        .stream
                        .wait_for(&*checkpoint.fence)
                        .is_ok()
                });
        if !is_ordered {
            earlier.finish();
        }
    }
}

impl Command {
    /// Why it must not run, apart from the cancellation of its group.
    fn reason_to_skip(&self) -> Option<Cause> {
        let halted = self
            .barrier
            .iter()
            .find_map(|barrier| barrier.halts_queue.get());
        let cancelled = halted.or_else(|| {
            self.work
                .wait_list
                .iter()
                .find_map(|task| task.cancelled.get())
        });
        // A host function is skipped if its input is spoiled, since it would take those values for
        // valid.
        let spoiled = || (self.work.runs_on == RunsOn::OtherThread).then(|| self.spoiled())?;
        cancelled
            .filter(|_| self.work.role != Role::Setup)
            .cloned()
            .or_else(spoiled)
    }

    fn group_cancellation(&self) -> Option<Cause> {
        self.start
            .as_ref()?
            .cancelled
            .get()
            .filter(|_| self.work.role != Role::Setup)
            .cloned()
    }

    /// The failure of work whose output it reads.
    fn spoiled(&self) -> Option<Cause> {
        self.work.uses.iter().find_map(|used| used.spoiled())
    }
}

fn is_on_host(work: &Work) -> bool {
    matches!(work.runs_on, RunsOn::Host | RunsOn::OtherThread)
}

pub(super) fn spawn(name: &str, run: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let spawned = thread::Builder::new()
        .name(name.into())
        .stack_size(STACK_BYTES)
        .spawn(run);
    spawned.map_err(|error| Error::host(format!("cannot start a thread for a queue: {error}")))
}
