//! The errors of a queue that no wait has returned yet.

use super::task::Blame;
use crate::host::lock;
use crate::{Error, Result};
use std::io::Write;
use std::sync::{Arc, Mutex};

/// Past so many different errors, the rest are only counted.
const MOST_ENTRIES: usize = 64;

/// Its queue and that queue's unretired work hold it. What is left at the end goes to stderr.
#[derive(Default)]
pub struct Ledger(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// Each with the position of its work in the queue, in that order.
    kept: Vec<(u64, Blame)>,
    dropped: usize,
}

/// A kernel that faults in a loop does so at one place, with other values each time.
fn is_repeat(a: &Blame, b: &Blame) -> bool {
    Arc::ptr_eq(&a.failure, &b.failure)
        || match (&a.failure.error, &b.failure.error) {
            (Error::Fault(a), Error::Fault(b)) => {
                (&a.kernel, a.location) == (&b.kernel, b.location)
            }
            (a, b) => a == b,
        }
}

impl Ledger {
    pub fn add(&self, position: u64, blame: &Blame) {
        let entries = &mut *lock(&self.0);
        let is_full = entries.kept.len() == MOST_ENTRIES;
        match entries
            .kept
            .iter_mut()
            .find(|(_, kept)| is_repeat(kept, blame))
        {
            // The new error may be unseen where the old one is not.
            Some((_, kept)) if kept.is_seen() && !blame.is_seen() => *kept = blame.clone(),
            Some((_, kept)) => blame.count_as(kept),
            None if is_full => entries.dropped += 1,
            None => {
                let place = entries
                    .kept
                    .partition_point(|&(earlier, _)| earlier < position);
                entries.kept.insert(place, (position, blame.clone()));
            }
        }
    }

    pub fn first_before(&self, position: u64) -> Option<Blame> {
        let entries = lock(&self.0);
        let (first, blame) = entries.kept.first()?;
        (*first < position).then(|| blame.clone())
    }

    pub fn take(&self) -> Result<()> {
        std::mem::take(&mut *lock(&self.0)).report()
    }
}

impl Entries {
    fn report(self) -> Result<()> {
        let mut errors: Vec<_> = self.kept.iter().map(|(_, blame)| blame.report()).collect();
        if self.dropped > 0 {
            errors.push(Error::host(format!(
                "{} more pieces of work failed",
                self.dropped
            )));
        }
        Error::gather(errors)
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        let mut entries = std::mem::take(&mut *lock(&self.0));
        entries.kept.retain(|(_, blame)| !blame.is_seen());
        if let Err(error) = entries.report() {
            // Unlike `eprintln`, this does not panic if nobody listens.
            _ = writeln!(
                std::io::stderr(),
                "alpaka: a queue was dropped with an error that nobody waited for: {error}"
            );
        }
    }
}
