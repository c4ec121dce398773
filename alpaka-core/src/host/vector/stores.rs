//! Learns whether a large launch is faster with its stores past the cache.
//!
//! That depends on the CPU and the kernel: where a few cores cannot fill the memory's channels, such
//! stores can cost more than the fetches that they save. So launches try both ways now and then.

use crate::host::lock;
use std::sync::Mutex;
use std::time::Duration;

/// The launches in a row that try one way. The first is not timed: it meets the cache that the other way left.
const RUN: u32 = 4;

/// The launches from one trial to the next.
const PERIOD: u32 = 128;

/// For the launches of one kernel with the same spec.
#[derive(Default)]
pub struct Stores(Mutex<Trial>);

#[derive(Default)]
struct Trial {
    /// Since it began.
    launches: u32,
    /// The best times.
    streamed: Duration,
    plain: Duration,
}

impl Stores {
    /// Whether the next launch is to store past the cache.
    pub fn should_stream(&self) -> bool {
        let trial = lock(&self.0);
        match trial.launches / RUN {
            0 => true,
            1 => false,
            _ => trial.streamed <= trial.plain,
        }
    }

    /// Takes the time of a launch that went by [`Self::should_stream`].
    pub fn note(&self, took: Duration) {
        let trial = &mut *lock(&self.0);
        let (run, place) = (trial.launches / RUN, trial.launches % RUN);
        trial.launches = (trial.launches + 1) % PERIOD;
        let best = match run {
            0 => &mut trial.streamed,
            1 => &mut trial.plain,
            _ => return,
        };
        *best = if place == 0 {
            Duration::MAX
        } else {
            took.min(*best)
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearly_all_launches_take_the_way_that_is_faster_now() {
        let stores = Stores::default();
        for (streamed, plain, expected) in
            [(7, 9, PERIOD - RUN), (12, 10, RUN), (1, 2, PERIOD - RUN)]
        {
            let launch = |_: &u32| {
                let streams = stores.should_stream();
                stores.note(Duration::from_millis(if streams {
                    streamed
                } else {
                    plain
                }));
                streams
            };
            assert_eq!((0..PERIOD).filter(launch).count(), expected as usize);
        }
    }
}
