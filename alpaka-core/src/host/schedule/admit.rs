//! Gives work its place: a lane, and the tasks that it comes after.

use super::holds::Hold;
use super::lane::{Command, Lane};
use super::ledger::Ledger;
use super::{Blame, QueueId, Role, Task, Turn, Venue, Work, keep_newest};
use crate::backend::Stream;
use crate::handles::NativeQueue;
use crate::host::device::DeviceCore;
use crate::host::lock;
use crate::{Error, Result, fork};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

/// An out-of-order queue spreads its work over so many streams.
const STREAMS: usize = 4;

/// And over up to so many, to get past work that waits for the host.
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
    order: Mutex<Order>,
    ledger: Arc<Ledger>,
}

struct Order {
    lanes: Vec<Arc<Lane>>,
    /// The last gate or barrier, until it has passed or its failure has been returned.
    guard: Option<Arc<Task>>,
    admitted: u64,
    /// Whether others can queue work on the stream.
    is_shared: bool,
}

/// Work that stays together on one lane, and is cancelled together.
#[derive(Default)]
pub struct Group {
    /// The first task, and then those that may yet turn out to have failed first.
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
        let order = Order {
            lanes: vec![Lane::new(device, stream)],
            guard: None,
            admitted: 0,
            is_shared: false,
        };
        Self {
            id: QueueId::new(),
            device: device.clone(),
            mode,
            is_timed,
            is_out_of_order,
            order: Mutex::new(order),
            ledger: Arc::default(),
        }
    }

    /// Queues work. On a blocking queue, or with memory that is only borrowed, it ends within the call.
    pub fn submit(
        &self,
        group: Option<&Group>,
        work: Work,
        action: impl FnOnce(&Turn<'_>) -> Result<()> + Send + 'static,
    ) -> Result<Arc<Task>> {
        if self.mode == Mode::Blocking || work.uses.iter().any(|used| used.storage.is_borrowed()) {
            let task = self.run_here(group, work, action)?;
            return self.conclude(&task).map(|()| task);
        }
        // Giving such memory back waits for its work.
        if work.uses.iter().any(|used| used.storage.is_lent()) {
            self.id.refuse_own_thread(u64::MAX)?;
        }
        let venue = work.venue;
        let mut admission = self.admission(group, work)?;
        let is_slow = venue == Venue::Host || admission.lane.engine().is_immediate;
        let must_defer = venue == Venue::Aside
            || if is_slow {
                self.mode == Mode::NonBlocking
            } else {
                venue == Venue::StreamSlowly
            };
        let (lane, ticket) = (admission.lane.clone(), admission.command.task.ticket);
        if must_defer || lane.would_wait(&admission.command) {
            lane.staff(ticket)?;
            admission.register();
            let task = admission.command.task.clone();
            lane.defer(admission.command, Box::new(action));
            drop((admission.order, admission.globals));
            lane.throttle();
            return Ok(task);
        }
        Ok(admission.drive_here(action))
    }

    /// Waits for the work's turn, and does its action on this thread.
    pub fn run_here(
        &self,
        group: Option<&Group>,
        work: Work,
        action: impl FnOnce(&Turn<'_>) -> Result<()>,
    ) -> Result<Arc<Task>> {
        self.id.refuse_own_thread(u64::MAX)?;
        Ok(self.admission(group, work)?.drive_here(action))
    }

    /// Waits for a task of `run_here`, and takes the queue's errors.
    pub fn conclude(&self, task: &Task) -> Result<()> {
        task.finish();
        // Another thread may have taken the task's own.
        self.take_errors()
            .and_then(|()| task.blame().map_or(Ok(()), |blame| Err(blame.report())))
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
        let lanes = lock(&self.order).lanes.clone();
        for lane in lanes.iter().filter(|lane| !lane.engine().is_immediate) {
            let ticket = lane.last_unheld();
            drop(lane.sleep_until(|_| lane.has_submitted(ticket)));
        }
        Ok(())
    }

    /// The task that new work would follow in any case, unless a user event holds it up.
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
        let lane = order.lanes[0].clone();
        drop(order);
        let native = lock(&lane.engine().port).stream.native();
        native.ok_or_else(|| self.device.lacks_handles())
    }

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
        lock(&self.order).guard.take_if(|guard| guard.is_retired());
        self.ledger.take()
    }

    /// Finds the work its place. Nothing has changed until the result is registered.
    fn admission<'a>(&'a self, group: Option<&'a Group>, work: Work) -> Result<Admission<'a>> {
        fork::check()?;
        // No borrow keeps two launches from taking a device-global variable at once.
        let globals = work
            .uses
            .iter()
            .any(|used| used.storage.is_global())
            .then(|| lock(&self.device.using_globals));
        let mut order = lock(&self.order);
        order
            .guard
            .take_if(|guard| guard.is_retired() && guard.halts_queue.get().is_none());
        let start = group.and_then(Group::start);
        let guard = order.guard.clone();

        let mut after: Vec<_> = work.heeds.iter().chain(&guard).cloned().collect();
        if matches!(work.role, Role::Marker | Role::Barrier) {
            after.extend(order.tails());
        }
        for used in &work.uses {
            used.conflicts(work.claim, &mut after)?;
        }
        keep_newest(&mut after);
        let lane = match start.as_ref().and_then(|start| start.lane.upgrade()) {
            Some(lane) => lane,
            None => self.lane_for(&mut order, &after)?,
        };
        after.retain(|task| !task.is_on(&lane) && !task.is_retired());
        let ticket = lock(&lane.state)
            .tail
            .as_ref()
            .map_or(1, |tail| tail.ticket + 1);
        let command = Command {
            task: Task::new(&lane, ticket, self.id, order.admitted + 1),
            work,
            after,
            guard,
            start,
            ledger: self.ledger.clone(),

            is_awaited: false,
            failure: None,
        };
        Ok(Admission {
            order,
            globals,
            group,
            lane,
            command,
        })
    }

    /// The lane on which work that comes `after` these tasks waits for least else.
    fn lane_for(&self, order: &mut Order, after: &[Arc<Task>]) -> Result<Arc<Lane>> {
        if !self.is_out_of_order {
            return Ok(order.lanes[0].clone());
        }
        let (lanes, turn) = (&mut order.lanes, order.admitted as usize);
        let in_turn = || (0..lanes.len()).map(|next| &lanes[(turn + next) % lanes.len()]);
        let find = |suits: &dyn Fn(Option<Arc<Task>>) -> bool| {
            in_turn().find(|lane| suits(lane.tail())).cloned()
        };
        let free = find(&|tail| {
            tail.is_some_and(|tail| after.iter().any(|task| Arc::ptr_eq(task, &tail)))
        })
        .or_else(|| find(&|tail| tail.is_none()))
        .or_else(|| {
            find(&|tail| lanes.len() >= STREAMS && tail.is_none_or(|tail| tail.is_submitted()))
        })
        .or_else(|| {
            find(&|tail| lanes.len() >= MOST_STREAMS && tail.is_none_or(|tail| !tail.is_held()))
        })
        .or_else(|| find(&|_| lanes.len() >= MOST_STREAMS));
        if let Some(lane) = free {
            return Ok(lane);
        }
        let lane = Lane::new(&self.device, self.device.driver.stream(self.is_timed)?);
        lanes.push(lane.clone());
        Ok(lane)
    }
}

impl Order {
    fn tails(&self) -> impl Iterator<Item = Arc<Task>> {
        self.lanes.iter().filter_map(|lane| lane.tail())
    }
}

/// Work that has a place, and the locks that keep it so.
struct Admission<'a> {
    order: MutexGuard<'a, Order>,
    globals: Option<MutexGuard<'a, ()>>,
    group: Option<&'a Group>,
    lane: Arc<Lane>,
    command: Command,
}

impl Admission<'_> {
    /// Registers the task, lets go of the locks, and carries it out on this thread in its turn.
    fn drive_here(mut self, action: impl FnOnce(&Turn<'_>) -> Result<()>) -> Arc<Task> {
        let task = self.command.task.clone();
        self.lane.reserve(task.ticket);
        self.register();
        drop((self.order, self.globals));
        self.lane.drive_own(self.command, action);
        task
    }

    /// Tells the queue, the lane and the buffers of the task.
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
        let mut state = lock(&self.lane.state);
        state.tail = Some(task.clone());
        while state
            .holds
            .pop_front_if(|hold| hold.earlier.is_retired())
            .is_some()
        {}
        state.holds.extend(holds);
        drop(state);

        self.order.admitted = task.position;
        if matches!(work.role, Role::Gate | Role::Barrier) {
            self.order.guard = Some(task.clone());
        }
        if let Some(group) = self.group {
            let mut tasks = lock(&group.tasks);
            // A long group keeps no more than what is in flight.
            while tasks
                .get(1)
                .is_some_and(|oldest| oldest.is_retired() && oldest.blame().is_none())
            {
                tasks.remove(1);
            }
            tasks.push_back(task.clone());
        }
        for used in &work.uses {
            match used.note(task) {
                Ok(is_contended) => *is_awaited |= is_contended,
                Err(error) => *failure = Some(Blame::new(error, false)),
            }
        }
    }
}

impl Drop for Schedule {
    fn drop(&mut self) {
        _ = self.cover_foreign_work();
        for lane in std::mem::take(&mut lock(&self.order).lanes) {
            let is_done = lane.tail().is_none_or(|tail| tail.finish_unless_held());
            lane.close(is_done);
        }
    }
}
