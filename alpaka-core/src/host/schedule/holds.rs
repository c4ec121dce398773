//! Tells whether work waits, however indirectly, for a user event that is still open.
//!
//! A lane does not list all those events: many of them and many lanes would multiply. It notes each
//! task of another lane that was held when its own work came after it, with one event as the proof.
//! Work that is free stays free, so only the oldest note needs a look, and only once its event has ended.

use super::{Lane, Task};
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
    /// That of the task with this ticket, if `earlier` is held.
    pub fn behind(earlier: &Arc<Task>, ticket: u64) -> Option<Self> {
        Some(Self {
            ticket,
            event: earlier.lane()?.hold_through(earlier.ticket)?.event,
            earlier: earlier.clone(),
        })
    }
}

impl Lane {
    /// The first hold that is in force, if the task with this ticket is behind it.
    pub(super) fn hold_through(&self, ticket: u64) -> Option<Hold> {
        // The holds whose events have ended, each on the lane that the one before it waits for, with
        // that lane. A chain of queues may be too long for recursion.
        let mut doubted: Vec<(Hold, Arc<Lane>)> = Vec::new();
        loop {
            let (lane, through) = doubted
                .last()
                .map_or((self, ticket), |(hold, lane)| (lane, hold.earlier.ticket));
            let first = lock(&lane.state).holds.front().cloned();
            match first.filter(|hold| hold.ticket <= through) {
                Some(hold) if hold.event.is_retired() => match hold.earlier.lane() {
                    Some(next) => doubted.push((hold, next)),
                    None => lane.review(&hold, None),
                },
                answer => {
                    let Some((hold, _)) = doubted.pop() else {
                        return answer;
                    };
                    let lane = doubted.last().map_or(self, |(_, lane)| lane);
                    lane.review(&hold, answer.map(|answer| answer.event));
                }
            }
        }
    }

    /// Gives the first hold another event, or else removes it, unless another thread has removed it.
    fn review(&self, hold: &Hold, event: Option<Arc<Task>>) {
        let holds = &mut lock(&self.state).holds;
        let is_same = |first: &mut Hold| {
            first.ticket == hold.ticket && Arc::ptr_eq(&first.earlier, &hold.earlier)
        };
        if let (Some(first), Some(event)) = (holds.pop_front_if(is_same), event) {
            holds.push_front(Hold { event, ..first });
        }
    }

    /// The last ticket that no open user event holds up.
    pub(super) fn last_unheld(&self) -> u64 {
        let last = lock(&self.state)
            .tail
            .as_ref()
            .map_or(0, |tail| tail.ticket);
        self.hold_through(last).map_or(last, |hold| hold.ticket - 1)
    }
}
