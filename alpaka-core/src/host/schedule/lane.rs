//! A stream with its backlog, and the way from one to the other.

use super::holds::Hold;
use super::ledger::Ledger;
use super::reports::Reports;
use super::retire::Mark;
use super::task::is_in_action;
use super::{Blame, QueueId, Role, Task, Venue, Work, aside};
use crate::backend::Stream;
use crate::host::device::DeviceCore;
use crate::host::lock;
use crate::{Error, Result};
use alpaka_ir::kernel::report::faults;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::task::Waker;
use std::time::Duration;

/// The most tasks that are submitted and not retired. Each may need a fault record.
const MOST_IN_FLIGHT: u64 = faults::CAPACITY as u64;

/// A fence costs about as much as a launch. One after so many tasks is enough to keep them retiring.
const FENCE_EVERY: u64 = MOST_IN_FLIGHT / 4;

/// With so many tasks in the backlog the caller waits, unless a user event holds them.
const MOST_QUEUED: usize = 4096;

/// A backlog that stands still for so long during a host function may grow by as much again, since the
/// function may be waiting for the caller.
const STALL: Duration = Duration::from_millis(250);

/// How long a lane's thread waits for more work before it ends.
const LINGER: Duration = Duration::from_secs(1);

/// As much as a main thread has: the CPU's kernels and the user's functions run on our threads.
pub(super) const STACK_BYTES: usize = 8 << 20;

/// Locks are taken in this order: `passing`, `port`, `state`, and then those of memory and ledgers.
pub struct Lane {
    /// A promise has none.
    pub(super) engine: Option<Engine>,
    pub(super) state: Mutex<State>,
    changed: Condvar,
    pub(super) submitted: AtomicU64,
    pub(super) retired: AtomicU64,
    /// Held while fences are passed, which must happen in order.
    pub(super) passing: Mutex<()>,
}

pub(super) struct Engine {
    pub port: Mutex<Port>,
    pub device: Arc<DeviceCore>,
    pub is_immediate: bool,
}

/// A stream, and the memory through which its kernels report.
pub struct Port {
    pub stream: Box<dyn Stream>,
    pub reports: Reports,
}

#[derive(Default)]
pub(super) struct State {
    /// The newest task.
    pub tail: Option<Arc<Task>>,
    /// `None` keeps the place of a caller that will carry out its work itself.
    backlog: VecDeque<(u64, Option<(Command, Action)>)>,
    /// Whether a thread is carrying out the task after the last submitted one.
    is_driven: bool,
    has_thread: bool,
    is_closed: bool,
    /// By ticket. Some may have ended.
    pub holds: VecDeque<Hold>,
    pub in_flight: VecDeque<Command>,
    pub marks: VecDeque<Mark>,
    /// The last ticket whose work is known to have ended.
    pub ended: u64,
    /// The faults of launches that have not retired.
    pub faults: Vec<(u32, Error)>,
    /// By ticket, and by the addresses that tell wakers apart.
    pub wakers: BTreeMap<(u64, [usize; 2]), Waker>,
    pub is_watched: bool,
    sleepers: usize,
    stall: Option<Stall>,
}

/// How far a lane had come, and the length of its backlog, when it was last found standing still.
#[derive(Clone, Copy)]
struct Stall {
    submitted: u64,
    backlog: usize,
}

/// A task with all that it needs until it retires.
pub(super) struct Command {
    pub task: Arc<Task>,
    pub work: Work,
    /// The newest task that it comes after on each other lane.
    pub after: Vec<Arc<Task>>,
    /// Its queue's last gate or barrier.
    pub guard: Option<Arc<Task>>,
    /// The first task of its group.
    pub start: Option<Arc<Task>>,
    pub ledger: Arc<Ledger>,
    /// Whether another lane is likely to wait for just this task.
    pub is_awaited: bool,
    pub failure: Option<Blame>,
}

pub(super) type Action = Box<dyn FnOnce(&Turn<'_>) -> Result<()> + Send>;

/// What an action is given when its time has come.
pub struct Turn<'a> {
    engine: &'a Engine,
    /// Its task's ticket.
    pub ticket: u64,
}

impl Turn<'_> {
    pub fn port(&self) -> MutexGuard<'_, Port> {
        lock(&self.engine.port)
    }

    pub fn device(&self) -> &DeviceCore {
        &self.engine.device
    }
}

impl Lane {
    pub(super) fn new(device: &Arc<DeviceCore>, stream: Box<dyn Stream>) -> Arc<Self> {
        let lane = Self::with(Some(Engine {
            is_immediate: stream.is_immediate(),
            port: Mutex::new(Port {
                stream,
                reports: Reports::default(),
            }),
            device: device.clone(),
        }));
        if device.driver.must_finish_before_exit() {
            super::exit::wait_at_thread_end(&lane);
        }
        lane.join(&mut lock(&device.lanes));
        lane
    }

    /// Adds it to a list, which is rid of dropped lanes each time that it has doubled.
    pub(super) fn join(self: &Arc<Self>, lanes: &mut Vec<Weak<Self>>) {
        if lanes.len() == lanes.capacity() {
            lanes.retain(|lane| lane.strong_count() > 0);
            lanes.reserve(lanes.len());
        }
        lanes.push(Arc::downgrade(self));
    }

    pub(super) fn for_promise() -> (Arc<Self>, Arc<Task>) {
        let lane = Self::with(None);
        let task = Task::new(&lane, 1, QueueId::new(), 1);
        lock(&lane.state).holds.push_back(Hold {
            ticket: 1,
            earlier: task.clone(),
            event: task.clone(),
        });
        (lane, task)
    }

    fn with(engine: Option<Engine>) -> Arc<Self> {
        Arc::new(Self {
            engine,
            state: Mutex::default(),
            changed: Condvar::new(),
            submitted: AtomicU64::new(0),
            retired: AtomicU64::new(0),
            passing: Mutex::new(()),
        })
    }

    pub(super) fn engine(&self) -> &Engine {
        self.engine
            .as_ref()
            .expect("a promise's lane is given no work")
    }

    pub(super) fn has_submitted(&self, ticket: u64) -> bool {
        self.submitted.load(Ordering::Acquire) >= ticket
    }

    /// The newest task, until it retires.
    pub fn tail(&self) -> Option<Arc<Task>> {
        lock(&self.state)
            .tail
            .clone()
            .filter(|tail| !tail.is_retired())
    }

    /// Sleeps until `is_done` holds. Whoever changes that calls [`Self::announce`].
    pub(super) fn sleep_until(
        &self,
        mut is_done: impl FnMut(&mut State) -> bool,
    ) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        state.sleepers += 1;
        let mut state = self
            .changed
            .wait_while(state, |state| !is_done(state))
            .unwrap_or_else(PoisonError::into_inner);
        state.sleepers -= 1;
        state
    }

    /// As `sleep_until`, and says whether `is_done` came to hold in time.
    fn sleep_at_most<'a>(
        &self,
        mut state: MutexGuard<'a, State>,
        time: Duration,
        is_done: impl Fn(&State) -> bool,
    ) -> (MutexGuard<'a, State>, bool) {
        state.sleepers += 1;
        let (mut state, wait) = self
            .changed
            .wait_timeout_while(state, time, |state| !is_done(state))
            .unwrap_or_else(PoisonError::into_inner);
        state.sleepers -= 1;
        (state, !wait.timed_out())
    }

    pub(super) fn announce(&self, state: &State) {
        // A notification is a system call, even with nobody to hear it.
        if state.sleepers > 0 {
            self.changed.notify_all();
        }
    }

    /// Whether the stream itself can wait for work of `other`.
    fn can_follow(&self, other: &Lane, work: &Work) -> bool {
        let own = self.engine();
        let is_sibling = other
            .engine
            .as_ref()
            .is_some_and(|other| Arc::ptr_eq(&other.device, &own.device));
        is_sibling && !own.is_immediate && !is_on_host(work)
    }

    /// Whether carrying out the next command would keep its caller waiting for other work.
    pub(super) fn would_wait(&self, command: &Command) -> bool {
        let previous = command.task.ticket - 1;
        let is_behind = if is_on_host(&command.work) {
            self.retired.load(Ordering::Acquire) < previous
        } else {
            !self.has_submitted(previous)
        };
        is_behind
            || command.after.iter().any(|task| {
                task.lane().is_some_and(|other| {
                    !(self.can_follow(&other, &command.work) && other.has_submitted(task.ticket))
                })
            })
    }

    /// Keeps the next place for the caller, who must then call [`Self::drive_own`].
    pub(super) fn reserve(&self, ticket: u64) {
        lock(&self.state).backlog.push_back((ticket, None));
    }

    pub(super) fn drive_own(&self, command: Command, action: impl FnOnce(&Turn<'_>) -> Result<()>) {
        let ticket = command.task.ticket;
        let mut state = self.sleep_until(|state| !state.is_driven && state.backlog[0].0 == ticket);
        state.backlog.pop_front();
        state.is_driven = true;
        drop(state);
        self.drive(command, action);
    }

    /// Makes sure of a thread for the next [`Self::defer`].
    pub(super) fn staff(self: &Arc<Self>, ticket: u64) -> Result<()> {
        let mut state = lock(&self.state);
        if !state.has_thread {
            let lane = self.clone();
            spawn("alpaka queue", move || lane.serve())?;
            state.has_thread = true;
        }
        // A thread does not end while there is a backlog.
        state.backlog.push_back((ticket, None));
        Ok(())
    }

    /// Leaves a command to the lane's thread, in the place that [`Self::staff`] made.
    pub(super) fn defer(&self, command: Command, action: Action) {
        let mut state = lock(&self.state);
        let newest = state.backlog.back_mut().expect("`staff` made the place");
        newest.1 = Some((command, action));
        self.announce(&state);
    }

    /// Keeps a fast caller from filling the host's memory with a backlog.
    pub(super) fn throttle(&self) {
        let submitted = || self.submitted.load(Ordering::Acquire);
        let state = lock(&self.state);
        let stall = state.stall.filter(|stall| stall.submitted == submitted());
        let is_long = state.backlog.len() > MOST_QUEUED + stall.map_or(0, |stall| stall.backlog);
        drop(state);
        if !is_long || is_in_action() || self.hold_through(u64::MAX).is_some() {
            return;
        }
        loop {
            let submitted = submitted();
            let (mut state, is_done) = self.sleep_at_most(lock(&self.state), STALL, |state| {
                state.backlog.len() <= MOST_QUEUED / 2 || !state.holds.is_empty()
            });
            if is_done {
                return;
            }
            if !self.has_submitted(submitted + 1) && aside::is_any_running() {
                let backlog = state.backlog.len();
                state.stall = Some(Stall { submitted, backlog });
                return;
            }
        }
    }

    /// Lets the lane's thread end, once it has retired whatever is left.
    pub(super) fn close(self: &Arc<Self>, is_done: bool) {
        let mut state = lock(&self.state);
        state.is_closed = true;
        self.announce(&state);
        // Without a thread there is no backlog, so what is left needs nothing from the host.
        let is_left = !is_done && !state.has_thread;
        drop(state);
        if is_left {
            self.finish_submitted();
        }
    }

    fn serve(&self) {
        let has_turn =
            |state: &State| !state.is_driven && matches!(state.backlog.front(), Some((_, Some(_))));
        let mut state = lock(&self.state);
        loop {
            (state, _) = self.sleep_at_most(state, LINGER, |state| {
                has_turn(state) || state.is_closed && state.backlog.is_empty()
            });
            if has_turn(&state) {
                let (command, action) = state
                    .backlog
                    .pop_front()
                    .and_then(|(_, next)| next)
                    .expect("it has a turn");
                state.is_driven = true;
                drop(state);
                self.drive(command, action);
                state = lock(&self.state);
            } else if state.backlog.is_empty() {
                state.has_thread = false;
                let is_last = state.is_closed;
                drop(state);
                if is_last {
                    self.finish_submitted();
                }
                return;
            }
        }
    }

    /// Carries out the next task, as the thread that set `is_driven`.
    fn drive(&self, mut command: Command, action: impl FnOnce(&Turn<'_>) -> Result<()>) {
        let (engine, task) = (self.engine(), command.task.clone());
        let (ticket, on_host, role) = (task.ticket, is_on_host(&command.work), command.work.role);
        // Even a cancelled task waits, since those that come after it rely on that.
        for earlier in &command.after {
            self.follow(earlier, &command.work);
        }
        self.finish_through(ticket.saturating_sub(if on_host { 1 } else { MOST_IN_FLIGHT }));

        let group_cancelled = command.group_cancellation();
        command.failure = command.failure.take().or_else(|| command.objection());
        let is_groups_alone = command.failure.is_none() && group_cancelled.is_some();
        command.failure = command.failure.take().or(group_cancelled);
        // An action that does not run is dropped in here too. It may own anything, even this queue.
        let outcome = task.act(|| {
            if command.failure.is_none() {
                command
                    .work
                    .uses
                    .iter()
                    .try_for_each(|used| used.make_ready(command.work.venue))?;
                action(&Turn { engine, ticket })?;
            }
            Ok(())
        });
        if let Err(error) = outcome {
            command
                .failure
                .get_or_insert_with(|| Blame::new(error, role == Role::Barrier));
        }
        if let Some(blame) = command
            .failure
            .as_ref()
            .filter(|blame| blame.failure.cancels && !blame.is_spoiled)
        {
            _ = task.cancelled.set(blame.clone());
            if !is_groups_alone {
                _ = task.halts_queue.set(blame.clone());
            }
        }

        let is_event = role.is_event();
        let wants_fence = !on_host
            && (engine.is_immediate || is_event || command.is_awaited || ticket % FENCE_EVERY == 0);
        // Holding the port keeps the fence from covering the next task too.
        let mut port = wants_fence.then(|| lock(&engine.port));
        let mark = port.as_mut().map(|port| Mark::record(port, ticket));
        if let Some(mark) = mark.as_ref().filter(|_| is_event) {
            _ = task.fence.set(mark.fence.clone());
        }
        let mut state = lock(&self.state);
        state.in_flight.push_back(command);
        state.marks.extend(mark);
        if on_host {
            state.ended = ticket;
        }
        self.submitted.store(ticket, Ordering::Release);
        drop((state, port));
        if on_host || engine.is_immediate {
            self.finish_through(ticket);
        }
        let mut state = lock(&self.state);
        state.is_driven = false;
        self.announce(&state);
    }

    /// Orders the next task after one of another lane.
    fn follow(&self, earlier: &Task, work: &Work) {
        let Some(other) = earlier.lane() else { return };
        let is_ordered = self.can_follow(&other, work)
            && other.mark_through(earlier.ticket).is_none_or(|mark| {
                lock(&self.engine().port)
                    .stream
                    .wait_for(&*mark.fence)
                    .is_ok()
            });
        if !is_ordered {
            earlier.finish();
        }
    }
}

impl Command {
    /// Why it must not run, its group apart.
    fn objection(&self) -> Option<Blame> {
        let halted = self.guard.iter().find_map(|guard| guard.halts_queue.get());
        let cancelled =
            halted.or_else(|| self.work.heeds.iter().find_map(|task| task.cancelled.get()));
        // The user's function is not shown what it must not take for good.
        let spoiled = || (self.work.venue == Venue::Aside).then(|| self.spoiled())?;
        cancelled
            .filter(|_| self.work.role != Role::Setup)
            .cloned()
            .or_else(spoiled)
    }

    fn group_cancellation(&self) -> Option<Blame> {
        self.start
            .as_ref()?
            .cancelled
            .get()
            .filter(|_| self.work.role != Role::Setup)
            .cloned()
    }

    /// The failure of work whose output it reads.
    pub fn spoiled(&self) -> Option<Blame> {
        self.work.uses.iter().find_map(|used| used.spoiled())
    }
}

fn is_on_host(work: &Work) -> bool {
    matches!(work.venue, Venue::Host | Venue::Aside)
}

pub(super) fn spawn(name: &str, run: impl FnOnce() + Send + 'static) -> Result<()> {
    let spawned = std::thread::Builder::new()
        .name(name.into())
        .stack_size(STACK_BYTES)
        .spawn(run);
    spawned
        .map(drop)
        .map_err(|error| Error::host(format!("cannot start a thread for a queue: {error}")))
}
