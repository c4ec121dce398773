//! Learns how long a kernel's launches take, so that a short one wakes no other thread.

use crate::backend::Workers;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// What a variant's launches have shown.
#[derive(Default)]
pub struct History {
    /// The recent time for one index of a frame, in seconds, as the bits of an `f64`. Zero if unknown.
    cost: AtomicU64,
}

impl History {
    /// Has the workers call `task` for all the blocks, which have a `frame` each. Gives the time of all the
    /// calls together, or zero for a single block.
    pub fn run(
        &self,
        workers: &dyn Workers,
        blocks: usize,
        frame: &[usize],
        task: &(dyn Fn(Range<usize>) + Sync),
    ) -> Duration {
        if blocks == 1 {
            // Reading the clock would be a good part of such a launch.
            workers.run(1, Duration::ZERO, task);
            return Duration::ZERO;
        }
        let indices =
            (frame.iter()).fold(blocks as f64, |indices, &extent| indices * extent as f64);
        let nanoseconds = AtomicU64::new(0);
        workers.run(blocks, self.expected(indices), &|blocks| {
            let start = Instant::now();
            task(blocks);
            nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        });
        let took = Duration::from_nanos(nanoseconds.into_inner());
        self.note(indices, took);
        took
    }

    /// How long one thread may take for so many indices.
    fn expected(&self, indices: f64) -> Duration {
        let seconds = Some(f64::from_bits(self.cost.load(Relaxed)) * indices)
            .filter(|&seconds| seconds > 0.0);
        seconds
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .unwrap_or(Duration::MAX)
    }

    /// Notes what a launch took. The estimate rises at once and falls slowly, because running a long
    /// launch on one thread loses more time than spreading a short one over many.
    fn note(&self, indices: f64, took: Duration) {
        let faded = 0.75 * f64::from_bits(self.cost.load(Relaxed));
        self.cost
            .store(faded.max(took.as_secs_f64() / indices).to_bits(), Relaxed);
    }
}
