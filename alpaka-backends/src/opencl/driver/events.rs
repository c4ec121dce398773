//! The outcomes of a queue's commands.
//!
//! A command can fail while both its enqueue and `clFinish` succeed: PoCL does that when it cannot
//! link a kernel. Only the command's event tells, so each event is kept until it has been read.

use super::api::{Handle, check, query_value, status_name};
use alpaka_core::{ApiKind, Error, Result};
use ocl::ffi::{self, cl_int};
use std::collections::VecDeque;

/// With this many commands unfinished, the host waits for the oldest, as CUDA's driver does.
const MAX_PENDING: usize = 1024;

struct Command {
    call: &'static str,
    event: Handle,
}

impl Command {
    /// `None` while it is queued or running.
    fn outcome(&self) -> Option<Result<()>> {
        let what = ffi::CL_EVENT_COMMAND_EXECUTION_STATUS;
        let status = query_value::<cl_int>("clGetEventInfo", |room, value, size| {
            // SAFETY: the event is alive, and `query_value` gives the room that it states.
            unsafe { ffi::clGetEventInfo(self.event.raw(), what, room, value, size) }
        });
        match status {
            Ok(1..) => None,
            Ok(0) => Some(Ok(())),
            Ok(failure) => {
                let reason = format!("the command did not complete ({})", status_name(failure));
                Some(Err(Error::driver(ApiKind::OpenCl, self.call, reason)))
            }
            Err(error) => Some(Err(error)),
        }
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the list is one live event.
        let waited = unsafe { ffi::clWaitForEvents(1, &self.event.raw()) };
        self.outcome()
            .unwrap_or_else(|| check("clWaitForEvents", waited))
    }
}

/// The commands of one in-order queue whose outcome is not known yet, oldest first.
#[derive(Default)]
pub struct Events {
    pending: VecDeque<Command>,
    first_failure: Option<Error>,
}

impl Events {
    pub fn push(&mut self, call: &'static str, event: Handle) {
        self.make_room();
        self.pending.push_back(Command { call, event });
    }

    /// Drops the commands that are done, and waits until there is room for another.
    pub fn make_room(&mut self) {
        while let Some(oldest) = self.pending.front() {
            let outcome = match oldest.outcome() {
                Some(outcome) => outcome,
                None if self.pending.len() >= MAX_PENDING => oldest.wait(),
                None => break,
            };
            self.pending.pop_front();
            self.note(outcome);
        }
    }

    /// Waits for every command. A failure is returned again until it is [cleared](Self::clear).
    pub fn wait(&mut self) -> Result<()> {
        while let Some(oldest) = self.pending.pop_front() {
            self.note(oldest.wait());
        }
        self.first_failure.clone().map_or(Ok(()), Err)
    }

    pub fn clear(&mut self) {
        self.first_failure = None;
    }

    fn note(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.first_failure.get_or_insert(error);
        }
    }
}
