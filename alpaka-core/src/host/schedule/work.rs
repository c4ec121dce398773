//! What the scheduler knows of a piece of work.

use super::{Claim, Task, Use};
use std::any::Any;
use std::sync::Arc;

/// Where work runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RunsOn {
    /// On the driver's stream. The call that submits it returns quickly.
    Stream,
    /// On the driver's stream, but the call that submits it may block until it is done, as a copy of
    /// pageable memory does.
    StreamBlocking,
    /// On a host thread, once all its dependencies have ended.
    Host,
    /// As `Host`, but the call that queues it does not run it: this is a host function, which may wait
    /// for that caller.
    OtherThread,
}

/// How work is ordered with the rest of its queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It comes after the work that it would race with.
    Plain,
    /// As `Plain`, and no failure cancels it, since it makes new memory valid.
    Setup,
    /// It comes after all earlier work, and fails if that did.
    Marker,
    /// All later work comes after it, and is cancelled if it fails with an error that
    /// [cancels](super::task::Failure::cancels).
    EventWait,
    /// An `EventWait` that also comes after all earlier work.
    Barrier,
    /// The start or the end of a [`Group`](super::Group).
    GroupBoundary,
}

impl Role {
    /// Whether such work stands for an event, which the user can wait for and time.
    pub fn is_event(self) -> bool {
        matches!(self, Self::Marker | Self::GroupBoundary)
    }
}

/// What the scheduler needs in order to place a piece of work. What the work does is its *action*.
pub struct Work {
    pub runs_on: RunsOn,
    pub role: Role,
    pub uses: Vec<Use>,
    /// Tasks that it waits for explicitly. If one of them fails, so does this work.
    pub wait_list: Vec<Arc<Task>>,
    /// What else must outlive it.
    #[allow(dead_code, reason = "it is only held")]
    pub keeps: Option<Arc<dyn Any + Send + Sync>>,
    /// For a replay, the claim that it has on its buffers. That claim refuses other work, and not this.
    pub claim: Option<Claim>,
}

impl Work {
    pub fn on(runs_on: RunsOn, uses: Vec<Use>) -> Self {
        Self {
            runs_on,
            role: Role::Plain,
            uses,
            wait_list: Vec::new(),
            keeps: None,
            claim: None,
        }
    }

    /// Work that only orders other work.
    pub fn ordering(role: Role, wait_list: Vec<Arc<Task>>) -> Self {
        Self {
            role,
            wait_list,
            ..Self::on(RunsOn::Stream, Vec::new())
        }
    }
}
