//! The outcomes of a queue's commands.
//!
//! A command can fail while both its enqueue and `clFinish` succeed: PoCL does that when it cannot
//! link a kernel. Only the command's event tells, so each event is kept until it has been read.

use super::api::{Handle, check, query_value};
use super::ffi::{self, cl_int, cl_ulong};
use super::status::status_name;
use crate::messages::foreign_object;
use alpaka_ir::backend::Fence;
use alpaka_ir::{ApiKind, Error, Result};
use std::any::Any;
use std::time::Duration;

pub struct Command {
    pub call: &'static str,
    pub event: Handle,
}

impl Command {
    /// `None` while it is queued or running.
    pub fn outcome(&self) -> Option<Result<()>> {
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

    /// Another reference to it.
    pub fn retained(&self) -> Result<Self> {
        // SAFETY: the handle is an event's.
        let event = unsafe {
            Handle::retain(
                "clRetainEvent",
                ffi::clRetainEvent,
                ffi::clReleaseEvent,
                self.event.raw(),
            )
        }?;
        Ok(Self { event, ..*self })
    }

    pub fn wait(&self) -> Result<()> {
        self.outcome().unwrap_or_else(|| {
            // SAFETY: the list is one live event.
            let waited = unsafe { ffi::clWaitForEvents(1, &self.event.raw()) };
            self.outcome()
                .unwrap_or_else(|| check("clWaitForEvents", waited))
        })
    }
}

/// The commands between two fences of a queue, oldest first.
pub struct Batch {
    pub earlier: Vec<Command>,
    pub last: Command,
}

impl Batch {
    pub fn last_of(fence: &dyn Fence) -> Result<&Command> {
        let batch = (fence as &dyn Any).downcast_ref::<Self>();
        Ok(&batch.ok_or_else(foreign_object)?.last)
    }
}

impl Fence for Batch {
    fn is_reached(&self) -> bool {
        self.last.outcome().is_some()
    }

    fn wait(&self) -> Result<()> {
        // The last first, so that the host sleeps only once.
        let last = self.last.wait();
        self.earlier
            .iter()
            .map(Command::wait)
            .fold(Ok(()), Result::and)
            .and(last)
    }

    fn since(&self, earlier: &dyn Fence) -> Result<Duration> {
        let end = |fence: &dyn Fence| {
            let event = Self::last_of(fence)?.event.raw();
            query_value::<cl_ulong>("clGetEventProfilingInfo", |room, value, size| {
                // SAFETY: the event is alive, and `query_value` gives the room that it states.
                unsafe {
                    ffi::clGetEventProfilingInfo(
                        event,
                        ffi::CL_PROFILING_COMMAND_END,
                        room,
                        value,
                        size,
                    )
                }
            })
        };
        Ok(Duration::from_nanos(
            end(self)?.saturating_sub(end(earlier)?),
        ))
    }
}
