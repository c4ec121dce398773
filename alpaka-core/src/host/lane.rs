//! A queue's stream, and how far its work has come.

use super::lock;
use super::reports::Reports;
use crate::backend::Stream;
use crate::{Error, Result};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

/// The part of a queue that its buffers refer to. Each piece of work has a ticket, counted from one.
pub struct Lane {
    state: Mutex<State>,
    finished: AtomicU64,
}

pub struct State {
    pub stream: Box<dyn Stream>,
    pub reports: Reports,
    submitted: u64,
    /// The first error that no wait has returned yet.
    error: Option<Error>,
}

impl Lane {
    pub fn new(stream: Box<dyn Stream>) -> Self {
        Self {
            state: Mutex::new(State {
                stream,
                reports: Reports::default(),
                submitted: 0,
                error: None,
            }),
            finished: AtomicU64::new(0),
        }
    }

    /// Queues work, and gives its ticket even if that failed halfway.
    pub fn submit(&self, work: impl FnOnce(&mut State) -> Result<()>) -> (u64, Result<()>) {
        let mut state = lock(&self.state);
        state.submitted += 1;
        (state.submitted, work(&mut state))
    }

    pub fn has_finished(&self, ticket: u64) -> bool {
        self.finished.load(Ordering::Acquire) >= ticket
    }

    /// Waits for a piece of work. Errors are kept for the queue's own next wait.
    pub fn finish_through(&self, ticket: u64) {
        if !self.has_finished(ticket) {
            self.finish(&mut lock(&self.state));
        }
    }

    /// Waits for all the work, and takes its first error.
    pub fn wait(&self) -> Result<()> {
        let mut state = lock(&self.state);
        self.finish(&mut state);
        state.error.take().map_or(Ok(()), Err)
    }

    /// Keeps an error for the next wait, unless an earlier one is waiting.
    pub fn defer(&self, error: Error) {
        lock(&self.state).error.get_or_insert(error);
    }

    fn finish(&self, state: &mut State) {
        if self.has_finished(state.submitted) {
            return;
        }
        let reported = state.reports.collect(&mut *state.stream);
        if let Err(error) = state.stream.finish().and(reported) {
            state.error.get_or_insert(error);
        }
        state.reports.release();
        self.finished.store(state.submitted, Ordering::Release);
    }
}
