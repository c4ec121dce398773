//! Admission: gives work a stream, a ticket, and the tasks that it depends on.

use super::error_log::ErrorLog;
use super::holds::Hold;
use super::run::{Followers, Issue, Memo};
use super::stream::{Action, Command, LocalAction, StreamState};
use super::{Cause, QueueId, Role, RunsOn, Task, Turn, Use, Work, keep_newest};
use crate::backend::Stream;
use crate::handles::NativeQueue;
use crate::host::device::DeviceCore;
use crate::host::lock;
use crate::{Error, Result, fork};
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

/// Stands in for the borrow that a device-global variable and OpenACC's memory lack. A copy may come from any device's queue.
static UNGUARDED: Mutex<()> = Mutex::new(());

/// An out-of-order queue spreads its work over so many streams.
const STREAMS: usize = 4;

/// It opens more, up to this many, when all its streams have work that waits for the host.
const MOST_STREAMS: usize = 32;

/// When the call that queues work returns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// As `NonBlocking`, but the CPU and Sim do work that is ready on the calling thread.
    #[default]
    Natural,
    /// Once the work has ended.
    Blocking,
    /// At once.
    NonBlocking,
}

/// The work of one queue.
pub struct Schedule {
    pub id: QueueId,
    device: Arc<DeviceCore>,
    mode: Mode,
    pub is_timed: bool,
    is_out_of_order: bool,
    /// Its only stream, if launches there may form [runs](super::run).
    with_runs: Option<Arc<StreamState>>,
    order: Mutex<Order>,
    error_log: Arc<ErrorLog>,
}

struct Order {
    streams: Vec<Arc<StreamState>>,
    /// The last event wait or barrier, which all new work comes after. It is forgotten once it has
    /// retired. If it cancels later work, it stays until a wait has returned the error.
    barrier: Option<Arc<Task>>,
    /// The position of the newest task.
    admitted: u64,
    /// Whether the native stream was handed out, so that other code may have put work on it.
    is_shared: bool,
}

/// The work of one call of `Queue::after`. It stays on one stream, and is cancelled together.
#[derive(Default)]
pub struct Group {
    /// The group's start, and then its tasks from the oldest one that has not yet succeeded.
    tasks: Mutex<VecDeque<Arc<Task>>>,
}

impl Group {
    pub fn tasks(&self) -> Vec<Arc<Task>> {
        lock(&self.tasks).iter().cloned().collect()
    }

    pub fn start(&self) -> Option<Arc<Task>> {
        lock(&self.tasks).front().cloned()
    }
}

impl Schedule {
    pub fn new(
        device: &Arc<DeviceCore>,
        stream: Box<dyn Stream>,
        mode: Mode,
        is_timed: bool,
        is_out_of_order: bool,
    ) -> Self {
        let has_runs = !is_out_of_order && mode != Mode::Blocking && !stream.is_immediate();
        let stream = StreamState::new(device, stream);
        let with_runs = has_runs.then(|| stream.clone());
        let order = Order {
            streams: vec![stream],
            barrier: None,
            admitted: 0,
            is_shared: false,
        };
        Self {
            id: QueueId::new(),
            device: device.clone(),
            mode,
            is_timed,
            is_out_of_order,
            with_runs,
            order: Mutex::new(order),
            error_log: Arc::default(),
        }
    }

    /// Queues work. On a blocking queue, or with memory that is only borrowed, it ends within the call.
    pub fn submit(
        &self,
        group: Option<&Group>,
        work: Work,
        action: impl FnOnce(&Turn<'_>) -> Result<()> + Send + 'static,
    ) -> Result<Arc<Task>> {
        let action = Cell::new(Some(action));
        let run = &mut |turn: &Turn<'_>| action.take().map_or(Ok(()), |action| action(turn));
        let boxed = &|| Some(Box::new(action.take()?) as Action);
        self.submit_erased(group, work, run, boxed)
    }

    /// Launches the member of the open run that `matches`, and says whether there was one.
    pub fn repeat(&self, matches: &dyn Fn(&Memo) -> bool, issue: Issue<'_>) -> bool {
        (self.with_runs.as_ref()).is_some_and(|stream| stream.repeat(matches, issue))
    }

    /// Whether launches can form runs here.
    #[inline]
    pub fn has_runs(&self) -> bool {
        self.with_runs.is_some()
    }

    /// Launches work with these uses as a new member of a run, and says whether it could.
    pub fn join_run(
        &self,
        uses: &[Use],
        memo: &mut dyn FnMut() -> Box<Memo>,
        issue: Issue<'_>,
    ) -> bool {
        let Some(stream) = self
            .with_runs
            .as_ref()
            .filter(|stream| stream.has_in_flight())
        else {
            return false;
        };
        let _no_admission = lock(&self.order);
        stream.join_run(uses, memo, issue)
    }

    /// Either calls `action`, or takes the same action from `boxed`.
    fn submit_erased(
        &self,
        group: Option<&Group>,
        work: Work,
        action: LocalAction<'_>,
        boxed: &dyn Fn() -> Option<Action>,
    ) -> Result<Arc<Task>> {
        if self.mode == Mode::Blocking || work.uses.iter().any(|used| used.storage.is_borrowed()) {
            let task = self.run_here(group, work, action)?;
            return self.conclude(&task).map(|()| task);
        }
        // Dropping a buffer of lent memory waits for its work. A host function of this queue would wait
        // for itself.
        if work.uses.iter().any(|used| used.storage.is_lent()) {
            self.id.refuse_own_thread(u64::MAX)?;
        }
        let runs_on = work.runs_on;
        let mut admission = self.admission(group, work)?;
        let is_slow = runs_on == RunsOn::Host || admission.stream.on_device().is_immediate;
        let must_defer = runs_on == RunsOn::OtherThread
            || if is_slow {
                self.mode == Mode::NonBlocking
            } else {
                runs_on == RunsOn::StreamBlocking
            };
        let (stream, ticket) = (admission.stream.clone(), admission.command.task.ticket);
        if must_defer || stream.would_wait(&admission.command) {
            stream.reserve_for_thread(ticket)?;
            admission.register();
            let task = admission.command.task.clone();
            stream.defer(
                admission.command,
                boxed().unwrap_or_else(|| Box::new(|_| Ok(()))),
            );
            drop((admission.order, admission.unguarded));
            stream.throttle();
            return Ok(task);
        }
        Ok(admission.execute_here(action))
    }

    /// Waits for the work's turn, and does its action on this thread.
    pub fn run_here(
        &self,
        group: Option<&Group>,
        work: Work,
        action: LocalAction<'_>,
    ) -> Result<Arc<Task>> {
        self.id.refuse_own_thread(u64::MAX)?;
        Ok(self.admission(group, work)?.execute_here(action))
    }

    /// Waits for a task of `run_here`, and takes the queue's errors.
    pub fn conclude(&self, task: &Task) -> Result<()> {
        task.finish();
        // Another thread's wait may have taken this task's error from the log. The caller must still get
        // it.
        self.take_errors()
            .and_then(|()| task.cause().map_or(Ok(()), |cause| Err(cause.report())))
    }

    pub fn is_blocking(&self) -> bool {
        self.mode == Mode::Blocking
    }

    /// Waits for the work so far, and takes the queue's errors.
    pub fn wait(&self) -> Result<()> {
        fork::check()?;
        self.cover_foreign_work()?;
        self.tails().iter().try_for_each(|tail| tail.wait())?;
        self.take_errors()
    }

    pub fn is_empty(&self) -> bool {
        fork::is_child() || self.tails().iter().all(|tail| tail.poll())
    }

    pub fn flush(&self) -> Result<()> {
        fork::check()?;
        self.id.refuse_own_thread(u64::MAX)?;
        let streams = lock(&self.order).streams.clone();
        for stream in streams
            .iter()
            .filter(|stream| !stream.on_device().is_immediate)
        {
            let ticket = stream.last_unheld();
            drop(stream.sleep_until(|_| stream.has_submitted(ticket)));
        }
        Ok(())
    }

    /// The newest task of an in-order queue, which any new work comes after. Gives `None` if a user
    /// event holds it up.
    pub fn only_tail(&self) -> Option<Arc<Task>> {
        fork::check().ok()?;
        self.tails()
            .pop()
            .filter(|tail| !self.is_out_of_order && !tail.is_held())
    }

    pub fn native(&self) -> Result<NativeQueue> {
        fork::check()?;
        if self.is_out_of_order {
            return Err(Error::Invalid(
                "an out-of-order queue has several streams; use `Queue::with_native`".into(),
            ));
        }
        let mut order = lock(&self.order);
        order.is_shared = true;
        let stream = order.streams[0].clone();
        drop(order);
        let native = lock(&stream.on_device().port).stream.native();
        native.ok_or_else(|| self.device.lacks_handles())
    }

    /// Queues an empty task if other code may have used the stream. A wait for that task covers its work
    /// too.
    fn cover_foreign_work(&self) -> Result<()> {
        if lock(&self.order).is_shared {
            self.submit(None, Work::ordering(Role::Plain, Vec::new()), |_| Ok(()))?;
        }
        Ok(())
    }

    fn tails(&self) -> Vec<Arc<Task>> {
        lock(&self.order).tails().collect()
    }

    fn take_errors(&self) -> Result<()> {
        lock(&self.order)
            .barrier
            .take_if(|barrier| barrier.is_retired());
        self.error_log.take()
    }

    /// Finds the work's stream, ticket and dependencies. Nothing refers to the task until
    /// [`Admission::register`], so an error before that leaves no trace.
    fn admission<'a>(&'a self, group: Option<&'a Group>, work: Work) -> Result<Admission<'a>> {
        fork::check()?;
        let is_guarded = work.uses.iter().all(|used| used.storage.is_guarded());
        let unguarded = (!is_guarded).then(|| lock(&UNGUARDED));
        let mut order = lock(&self.order);
        order
            .barrier
            .take_if(|barrier| barrier.is_retired() && barrier.halts_queue.get().is_none());
        let start = group.and_then(Group::start);
        let barrier = order.barrier.clone();

        let mut after = work.wait_list.clone();
        after.extend(barrier.clone());
        if matches!(work.role, Role::Marker | Role::Barrier) {
            after.extend(order.tails());
        }
        for used in &work.uses {
            used.conflicts(work.claim, &mut after)?;
        }
        keep_newest(&mut after);
        let stream = match start.as_ref().and_then(|start| start.stream.upgrade()) {
            Some(stream) => stream,
            None => self.stream_for(&mut order, &after)?,
        };
        after.retain(|task| !task.is_on(&stream) && !task.is_retired());
        stream.close_any_run();
        let ticket = stream.last_ticket() + 1;
        let command = Command {
            task: Task::new(&stream, ticket, self.id, order.admitted + 1),
            work,
            after,
            barrier,
            start,
            error_log: self.error_log.clone(),
            is_awaited: false,
            failure: None,
            followers: Followers::default(),
        };
        Ok(Admission {
            order,
            unguarded,
            group,
            stream,
            command,
        })
    }

    /// The stream on which work with the dependencies `after` waits least for unrelated work.
    ///
    /// In order of preference, that is one whose newest task is a dependency anyway; an idle one; a new
    /// one, up to `STREAMS`; one with no backlog; a new one, up to `MOST_STREAMS`; one that no user
    /// event holds up; or any.
    fn stream_for(&self, order: &mut Order, after: &[Arc<Task>]) -> Result<Arc<StreamState>> {
        if !self.is_out_of_order {
            return Ok(order.streams[0].clone());
        }
        let (streams, turn) = (&mut order.streams, order.admitted as usize);
        let in_turn = || (0..streams.len()).map(|next| &streams[(turn + next) % streams.len()]);
        let find = |suits: &dyn Fn(Option<Arc<Task>>) -> bool| {
            in_turn().find(|stream| suits(stream.tail())).cloned()
        };
        let free = find(&|tail| {
            tail.is_some_and(|tail| after.iter().any(|task| Arc::ptr_eq(task, &tail)))
        })
        .or_else(|| find(&|tail| tail.is_none()))
        .or_else(|| {
            find(&|tail| streams.len() >= STREAMS && tail.is_none_or(|tail| tail.is_submitted()))
        })
        .or_else(|| {
            find(&|tail| streams.len() >= MOST_STREAMS && tail.is_none_or(|tail| !tail.is_held()))
        })
        .or_else(|| find(&|_| streams.len() >= MOST_STREAMS));
        if let Some(stream) = free {
            return Ok(stream);
        }
        let stream = StreamState::new(&self.device, self.device.driver.stream(self.is_timed)?);
        streams.push(stream.clone());
        Ok(stream)
    }
}

impl Order {
    fn tails(&self) -> impl Iterator<Item = Arc<Task>> {
        self.streams.iter().filter_map(|stream| stream.tail())
    }
}

/// Work that has been given a place, with the locks that keep other work from taking it.
struct Admission<'a> {
    order: MutexGuard<'a, Order>,
    unguarded: Option<MutexGuard<'a, ()>>,
    group: Option<&'a Group>,
    stream: Arc<StreamState>,
    command: Command,
}

impl Admission<'_> {
    /// Registers the task, releases the locks, and executes it on this thread when its turn comes.
    fn execute_here(mut self, action: LocalAction<'_>) -> Arc<Task> {
        let task = self.command.task.clone();
        self.stream.reserve_for_caller(task.ticket);
        self.register();
        drop((self.order, self.unguarded));
        self.stream.execute_reserved(self.command, action);
        task
    }

    /// Tells the queue, the stream and the buffers of the task.
    fn register(&mut self) {
        let Command {
            task,
            work,
            after,
            is_awaited,
            failure,
            ..
        } = &mut self.command;
        let holds: Vec<_> = after
            .iter()
            .filter_map(|earlier| Hold::behind(earlier, task.ticket))
            .collect();
        let mut progress = lock(&self.stream.progress);
        progress.tail = Some(task.clone());
        while progress
            .holds
            .pop_front_if(|hold| hold.earlier.is_retired())
            .is_some()
        {}
        progress.holds.extend(holds);
        drop(progress);

        self.order.admitted = task.position;
        if matches!(work.role, Role::EventWait | Role::Barrier) {
            self.order.barrier = Some(task.clone());
        }
        if let Some(group) = self.group {
            let mut tasks = lock(&group.tasks);
            // Tasks that succeeded are forgotten, so that a long group does not fill the memory.
            while tasks
                .get(1)
                .is_some_and(|oldest| oldest.is_retired() && oldest.cause().is_none())
            {
                tasks.remove(1);
            }
            tasks.push_back(task.clone());
        }
        for used in &work.uses {
            match used.note(task) {
                Ok(is_contended) => *is_awaited |= is_contended,
                Err(error) => *failure = Some(Cause::new(error, false)),
            }
        }
    }
}

impl Drop for Schedule {
    fn drop(&mut self) {
        _ = self.cover_foreign_work();
        for stream in std::mem::take(&mut lock(&self.order).streams) {
            let is_done = stream.tail().is_none_or(|tail| tail.finish_unless_held());
            stream.close(is_done);
        }
    }
}
