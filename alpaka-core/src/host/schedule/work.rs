//! What the scheduler knows of a piece of work.

use super::Task;
use crate::host::memory::{Claim, Use};
use std::any::Any;
use std::sync::Arc;

/// Who carries work out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Venue {
    /// The stream. The call that hands it over is short.
    Stream,
    /// The stream, by a call that may last until the work is done, as a copy of pageable memory does.
    StreamSlowly,
    /// A host thread, once all that it comes after has ended.
    Host,
    /// As `Host`, but never the caller's own thread: the user's function may wait for that one.
    Aside,
}

/// How work stands to the rest of its queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It comes after the work that it would race with.
    Plain,
    /// As `Plain`, and no failure cancels it, since it makes new memory valid.
    Setup,
    /// It comes after all earlier work, and fails if that did.
    Marker,
    /// All later work comes after it, and is cancelled if the host makes it fail.
    Gate,
    /// A `Gate` that also comes after all earlier work.
    Barrier,
    /// The start or the end of a [`Group`](super::Group).
    Bracket,
}

impl Role {
    /// Whether the user gets to watch and to time such work.
    pub fn is_event(self) -> bool {
        matches!(self, Self::Marker | Self::Bracket)
    }
}

/// A piece of work, less what it does.
pub struct Work {
    pub venue: Venue,
    pub role: Role,
    pub uses: Vec<Use>,
    /// The tasks that it comes after, and whose failure is its own.
    pub heeds: Vec<Arc<Task>>,
    /// What else must outlive it.
    #[allow(dead_code, reason = "it is only held")]
    pub keeps: Option<Arc<dyn Any + Send + Sync>>,
    /// The recording whose claims on the buffers it honours.
    pub claim: Option<Claim>,
}

impl Work {
    pub fn on(venue: Venue, uses: Vec<Use>) -> Self {
        Self {
            venue,
            role: Role::Plain,
            uses,
            heeds: Vec::new(),
            keeps: None,
            claim: None,
        }
    }

    /// Work that only orders other work.
    pub fn ordering(role: Role, heeds: Vec<Arc<Task>>) -> Self {
        Self {
            role,
            heeds,
            ..Self::on(Venue::Stream, Vec::new())
        }
    }
}
