//! Runs: launches that follow a task onto its stream, without becoming tasks themselves.
//!
//! A time loop queues the same few launches on the same buffers, and nothing else. Each of them only has to come
//! after the work before it on the stream, which the driver sees to. So the newest task stands for them all: the
//! buffers record that task, and whoever waits for it waits for its *followers* too. A launch first *joins* the
//! run as a *member*, which checks and records its uses. To *repeat* a member then takes the port's lock alone.
//!
//! A follower has a ticket, so its faults are its own. It is submitted when the run is *closed*: by any other work
//! of the queue, or by a checkpoint, which must cover all of a task or none.

use super::stream::{Command, FENCE_EVERY, Port, Progress, StreamState};
use super::{Reports, Role, RunsOn, Task, Use};
use crate::Result;
use crate::backend::Stream;
use crate::host::lock;
use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// The most members of a run. A launch is compared with each, until one matches.
const MOST_MEMBERS: usize = 32;

/// What the launch knows of itself, by which it tells whether a later one is the same.
pub type Memo = dyn Any + Send;

/// Gives a launch with this ticket to the driver. If it fails, nothing was queued.
pub type Issue<'a> = &'a dyn Fn(&Memo, &mut dyn Stream, &mut Reports, u64) -> Result<()>;

struct Member {
    memo: Box<Memo>,
    /// Each with the [`handovers`](super::Storage::handovers) of its storage when it was recorded.
    uses: Vec<(Use, u64)>,
}

/// The launches that follow a task.
#[derive(Default)]
pub(super) struct Followers {
    members: Vec<Member>,
    /// The member of each follower, in the order of their tickets.
    order: Vec<u8>,
}

impl Followers {
    pub fn len(&self) -> u64 {
        self.order.len() as u64
    }

    /// The uses of each follower.
    pub fn each(&self) -> impl Iterator<Item = impl Iterator<Item = &Use> + Clone> {
        (self.order.iter()).map(|&member| {
            self.members[usize::from(member)]
                .uses
                .iter()
                .map(|(used, _)| used)
        })
    }

    /// Whether some memory that they use has a spoiled part.
    pub fn meet_spoiled(&self) -> bool {
        let mut uses = self.members.iter().flat_map(|member| &member.uses);
        uses.any(|(used, _)| used.storage.has_spoiled())
    }
}

/// A run that is still open.
pub(super) struct Run {
    task: Arc<Task>,
    followers: Followers,
}

impl Run {
    /// The ticket of the next follower. A launch whose ticket is due for a fence becomes a task.
    fn next_ticket(&self) -> Option<u64> {
        let ticket = self.task.ticket + self.followers.len() + 1;
        (!ticket.is_multiple_of(FENCE_EVERY)).then_some(ticket)
    }

    /// The member that `matches`, unless other work has used its buffers since it joined.
    fn find(&self, matches: &dyn Fn(&Memo) -> bool) -> Option<usize> {
        let Followers { members, order } = &self.followers;
        // A loop comes round to its launches in turn.
        let likely = order.last().map_or(0, |&last| usize::from(last) + 1);
        (likely..members.len()).chain(0..likely).find(|&position| {
            let Member { memo, uses } = &members[position];
            matches(&**memo)
                && (uses.iter()).all(|(used, known)| used.storage.handovers() == *known)
        })
    }

    /// Issues a member, and says whether the driver took it.
    fn follow(
        &mut self,
        member: usize,
        stream: &mut dyn Stream,
        reports: &mut Reports,
        issue: Issue<'_>,
    ) -> bool {
        let memo = &*self.followers.members[member].memo;
        let is_issued =
            (self.next_ticket()).is_some_and(|ticket| issue(memo, stream, reports, ticket).is_ok());
        self.followers
            .order
            .extend(is_issued.then_some(member as u8));
        is_issued
    }
}

/// The newest task, if the driver has it and launches may follow it.
fn leader(progress: &Progress) -> Option<Arc<Task>> {
    let Command {
        task,
        work,
        after,
        start,
        failure,
        followers,
        ..
    } = progress.in_flight.back()?;
    let fenced = progress
        .checkpoints
        .back()
        .map_or(0, |checkpoint| checkpoint.ticket);
    let is_plain = (work.role, work.runs_on) == (Role::Plain, RunsOn::Stream)
        && work.wait_list.is_empty()
        && after.is_empty()
        && start.is_none()
        && failure.is_none();
    let is_open = progress.ended.max(fenced) < task.ticket && followers.len() == 0;
    (is_plain && is_open && Arc::ptr_eq(task, progress.tail.as_ref()?)).then(|| task.clone())
}

impl StreamState {
    /// Launches the member of the open run that `matches`, and says whether there was one.
    pub(super) fn repeat(&self, matches: &dyn Fn(&Memo) -> bool, issue: Issue<'_>) -> bool {
        // Without a run, another thread may hold the port through a long copy.
        if !self.has_run.load(Ordering::Relaxed) {
            return false;
        }
        let Port {
            stream,
            reports,
            run,
        } = &mut *lock(&self.on_device().port);
        (run.as_mut()).is_some_and(|run| {
            run.find(matches)
                .is_some_and(|member| run.follow(member, &mut **stream, reports, issue))
        })
    }

    /// Launches work as a new member of a run, which it opens if need be, and says whether it could. The caller
    /// holds the queue's `order`.
    pub(super) fn join_run(
        &self,
        uses: &[Use],
        memo: &mut dyn FnMut() -> Box<Memo>,
        issue: Issue<'_>,
    ) -> bool {
        if leader(&lock(&self.progress)).is_none() || !self.waits_for_no_other(uses) {
            return false;
        }
        let Port {
            stream,
            reports,
            run,
        } = &mut *lock(&self.on_device().port);
        // Only now can no checkpoint come between.
        let Some(task) = leader(&lock(&self.progress)) else {
            return false;
        };
        let run = run.get_or_insert_with(|| Run {
            task,
            followers: Followers {
                members: Vec::new(),
                order: Vec::with_capacity(FENCE_EVERY as usize),
            },
        });
        self.has_run.store(true, Ordering::Relaxed);
        let member = run.followers.members.len();
        // To have recorded a use that does not happen only makes others wait for the task.
        let is_recorded = |used: &Use| used.note(&run.task).is_ok_and(|is_contended| !is_contended);
        if member == MOST_MEMBERS || run.next_ticket().is_none() || !uses.iter().all(is_recorded) {
            return false;
        }
        run.followers.members.push(Member {
            memo: memo(),
            uses: Vec::from_iter(
                uses.iter()
                    .map(|used| (used.clone(), used.storage.handovers())),
            ),
        });
        run.follow(member, &mut **stream, reports, issue)
    }

    /// Whether work with these uses needs nothing done for it, and only waits for this stream.
    fn waits_for_no_other(&self, uses: &[Use]) -> bool {
        let mut after = Vec::new();
        uses.iter()
            .all(|used| used.storage.is_plain() && used.conflicts(None, &mut after).is_ok())
            && after.iter().all(|task| task.is_on(self))
    }

    /// Closes the open run, if there is one. The caller holds the queue's `order`.
    pub(super) fn close_any_run(&self) {
        if self.has_run.load(Ordering::Acquire) {
            self.close_run(&mut lock(&self.on_device().port));
        }
    }

    /// Gives the followers of an open run to its task, and submits them.
    pub(super) fn close_run(&self, port: &mut Port) {
        let Some(Run { task, followers }) = port.run.take() else {
            return;
        };
        let mut progress = lock(&self.progress);
        self.submitted
            .store(task.ticket + followers.len(), Ordering::Release);
        let leader = progress.in_flight.back_mut();
        leader
            .expect("no checkpoint covers the task of an open run")
            .followers = followers;
        self.has_run.store(false, Ordering::Release);
    }
}
