//! The clock. `benches/baselines/harness.hpp` times the baselines in the same way.

use crate::workload::Case;
use alpaka::{Queue, Result};
use std::time::{Duration, Instant};

/// How long to measure.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The number of batches. It is odd, so that one of them is the median.
    pub samples: usize,
    /// A batch is launches in a row and one wait. It is long, so that the wait's own cost vanishes.
    shortest_batch: Duration,
}

impl Effort {
    pub const FULL: Self = Self {
        samples: 11,
        shortest_batch: Duration::from_millis(20),
    };
    pub const QUICK: Self = Self {
        samples: 5,
        shortest_batch: Duration::from_millis(2),
    };

    /// The time of one launch in the median batch.
    pub fn median_seconds(self, case: &mut dyn Case, queue: &Queue) -> Result<f64> {
        let mut batch = |launches: u32| -> Result<Duration> {
            let start = Instant::now();
            (0..launches).try_for_each(|_| case.launch(queue))?;
            queue.wait()?;
            Ok(start.elapsed())
        };
        // The first launch compiles the kernel.
        batch(1)?;
        let mut launches = 1;
        while batch(launches)? < self.shortest_batch {
            launches *= 2;
        }
        let mut times = (0..self.samples)
            .map(|_| batch(launches))
            .collect::<Result<Vec<_>>>()?;
        times.sort();
        Ok(times[self.samples / 2].as_secs_f64() / f64::from(launches))
    }
}
