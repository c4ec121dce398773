//! The errors of a queue that no wait has returned yet.

use super::task::Cause;
use crate::host::lock;
use crate::{Error, Result};
use std::io::Write;
use std::sync::{Arc, Mutex};

/// Past so many different errors, the rest are only counted.
const MOST_ENTRIES: usize = 64;

/// It is shared by its queue and that queue's unretired tasks. When the last of them is dropped, the
/// errors that the user has not seen go to stderr.
#[derive(Default)]
pub struct ErrorLog(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// Each with the position of its work in the queue, in that order.
    kept: Vec<(u64, Cause)>,
    dropped: usize,
}

/// Whether two errors count as one. A kernel that faults in a time loop does so at one place in its
/// source, with other values each time.
fn is_repeat(a: &Cause, b: &Cause) -> bool {
    Arc::ptr_eq(&a.failure, &b.failure)
        || match (&a.failure.error, &b.failure.error) {
            (Error::Fault(a), Error::Fault(b)) => {
                (&a.kernel, a.location) == (&b.kernel, b.location)
            }
            (a, b) => a == b,
        }
}

impl ErrorLog {
    pub fn add(&self, position: u64, cause: &Cause) {
        let entries = &mut *lock(&self.0);
        let is_full = entries.kept.len() == MOST_ENTRIES;
        match entries
            .kept
            .iter_mut()
            .find(|(_, kept)| is_repeat(kept, cause))
        {
            // The user has seen the old error through an event or a buffer, but has yet to see the new
            // one.
            Some((_, kept)) if kept.is_seen() && !cause.is_seen() => *kept = cause.clone(),
            Some((_, kept)) => cause.count_as(kept),
            None if is_full => entries.dropped += 1,
            None => {
                let place = entries
                    .kept
                    .partition_point(|&(earlier, _)| earlier <= position);
                entries.kept.insert(place, (position, cause.clone()));
            }
        }
    }

    /// The oldest error, if its work came before `position` in the queue.
    pub fn first_before(&self, position: u64) -> Option<Cause> {
        let entries = lock(&self.0);
        let (first, cause) = entries.kept.first()?;
        (*first < position).then(|| cause.clone())
    }

    /// Empties the log, and returns its errors as one.
    pub fn take(&self) -> Result<()> {
        std::mem::take(&mut *lock(&self.0)).report()
    }
}

impl Entries {
    fn report(self) -> Result<()> {
        let mut errors: Vec<_> = self.kept.iter().map(|(_, cause)| cause.report()).collect();
        if self.dropped > 0 {
            errors.push(Error::host(format!(
                "{} more pieces of work failed",
                self.dropped
            )));
        }
        Error::gather(errors)
    }
}

impl Drop for ErrorLog {
    fn drop(&mut self) {
        let mut entries = std::mem::take(&mut *lock(&self.0));
        entries.kept.retain(|(_, cause)| !cause.is_seen());
        if let Err(error) = entries.report() {
            // Unlike `eprintln`, this does not panic if nobody listens.
            _ = writeln!(
                std::io::stderr(),
                "alpaka: a queue was dropped with an error that nobody waited for: {error}"
            );
        }
    }
}
