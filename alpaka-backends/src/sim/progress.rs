//! Finds a block whose threads spin for ever.
//!
//! The simulator is deterministic, so a block that comes back to an earlier state will never leave
//! that cycle. A loop that counts its tries never repeats a state, and is left to run.

use super::thread::Thread;
use alpaka_core::ir::Const;

/// Saves blocks that get on quickly the cost of a snapshot.
const ROUNDS_BEFORE_WATCHING: u64 = 64;

#[derive(Default)]
pub struct Watchdog {
    /// The rounds of turns since memory last changed.
    quiet_rounds: u64,
    snapshot: Option<(Vec<Thread>, Vec<Vec<Const>>)>,
}

impl Watchdog {
    /// To be called after each round.
    pub fn check(
        &mut self,
        memory_changed: bool,
        threads: &[Thread],
        frames: &[Vec<Const>],
    ) -> Result<(), String> {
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
            return Err(format!(
                "deadlock: thread {} spins on memory that no thread of the block will change; \
                 a block must not wait for a later one",
                spinner.index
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
