//! Finds a block whose threads spin for ever.
//!
//! While memory stands still the order of the threads does not matter, so a block that comes back to an
//! earlier state will never leave that cycle. A loop that counts its tries never repeats a state, and is left to run.

use super::code::Kernel;
use super::finding::Finding;
use super::thread::Thread;

/// Saves blocks that get on quickly the cost of a snapshot.
const ROUNDS_BEFORE_WATCHING: u64 = 64;

#[derive(Default)]
pub struct Watchdog {
    /// The rounds of turns since memory last changed.
    quiet_rounds: u64,
    snapshot: Option<(Vec<Thread>, Vec<Vec<u64>>)>,
}

impl Watchdog {
    /// To be called after each round.
    pub fn check(
        &mut self,
        kernel: &Kernel,
        memory_changed: bool,
        threads: &[Thread],
        frames: &[Vec<u64>],
    ) -> Result<(), Box<Finding>> {
        if memory_changed {
            *self = Self::default();
            return Ok(());
        }
        let has_repeated = self
            .snapshot
            .as_ref()
            .is_some_and(|old| old.0 == threads && old.1 == frames);
        if has_repeated && let Some(spinner) = threads.iter().find(|thread| thread.state.can_run())
        {
            let message = "this loop never ends: it waits for a change that no thread of its block will make, and a block \
                must not wait for one that may not have started";
            return Err(Finding::new(
                spinner.index,
                kernel.loop_around(spinner.next),
                message.into(),
            ));
        }
        // Ever longer gaps between snapshots catch a cycle of any length.
        self.quiet_rounds += 1;
        if self.quiet_rounds >= ROUNDS_BEFORE_WATCHING && self.quiet_rounds.is_power_of_two() {
            self.snapshot = Some((threads.to_vec(), frames.to_vec()));
        }
        Ok(())
    }
}
