//! Tells whether a task is *held*: whether it waits, directly or not, for a user event that is still
//! open.
//!
//! A stream does not list all the events that it waits for, since that would take memory for events
//! times streams. When a task is admitted behind a held task of another stream, its stream notes a
//! [`Hold`]: that dependency, and one open event that holds it.
//!
//! A task that is not held never becomes held, and a hold applies to all the stream's later tasks. So
//! only the oldest hold matters. While its event is open, it is in force. Once that has ended, the
//! dependency is asked again: the hold gets another open event, or is removed.

use super::{StreamState, Task};
use crate::host::lock;
use std::sync::Arc;

/// Says that the work from `ticket` on waits for `earlier`, and so for `event`.
#[derive(Clone)]
pub(super) struct Hold {
    pub ticket: u64,
    pub earlier: Arc<Task>,
    pub event: Arc<Task>,
}

impl Hold {
    /// The hold for a task with this ticket that depends on `earlier`, if `earlier` is held.
    pub fn behind(earlier: &Arc<Task>, ticket: u64) -> Option<Self> {
        Some(Self {
            ticket,
            event: earlier.stream()?.hold_through(earlier.ticket)?.event,
            earlier: earlier.clone(),
        })
    }
}

impl StreamState {
    /// The hold that keeps the task with this ticket waiting, if there is one.
    pub(super) fn hold_through(&self, ticket: u64) -> Option<Hold> {
        // A stack of holds whose events have ended, each with the stream of its dependency, which is
        // asked next. Recursion could overflow on a long chain of queues.
        let mut to_recheck: Vec<(Hold, Arc<StreamState>)> = Vec::new();
        loop {
            let (stream, through) = to_recheck.last().map_or((self, ticket), |(hold, stream)| {
                (stream, hold.earlier.ticket)
            });
            let first = lock(&stream.progress).holds.front().cloned();
            match first.filter(|hold| hold.ticket <= through) {
                Some(hold) if hold.event.is_retired() => match hold.earlier.stream() {
                    Some(next) => to_recheck.push((hold, next)),
                    None => stream.update_hold(&hold, None),
                },
                answer => {
                    let Some((hold, _)) = to_recheck.pop() else {
                        return answer;
                    };
                    let stream = to_recheck.last().map_or(self, |(_, stream)| stream);
                    stream.update_hold(&hold, answer.map(|answer| answer.event));
                }
            }
        }
    }

    /// Gives the oldest hold another event, or removes it if there is none. Does nothing if another
    /// thread has removed it meanwhile.
    fn update_hold(&self, hold: &Hold, event: Option<Arc<Task>>) {
        let holds = &mut lock(&self.progress).holds;
        let is_same = |first: &mut Hold| {
            first.ticket == hold.ticket && Arc::ptr_eq(&first.earlier, &hold.earlier)
        };
        if let (Some(first), Some(event)) = (holds.pop_front_if(is_same), event) {
            holds.push_front(Hold { event, ..first });
        }
    }

    /// The last ticket that no open user event holds up.
    pub(super) fn last_unheld(&self) -> u64 {
        let last = self.last_ticket();
        self.hold_through(last).map_or(last, |hold| hold.ticket - 1)
    }
}
