//! The clock of the tuner, of `alpaka::bench` and of the tool.

use super::Queue;
use crate::Result;
use std::time::{Duration, Instant};

/// How long to measure. A sample is a batch: launches in a row, and one wait.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The number of batches, unless they are slow.
    pub samples: usize,
    /// A batch is long, so that the wait's own cost vanishes. Zero means one launch.
    pub batch: Duration,
}

/// Slow launches get fewer samples: those that fit in this time, and no fewer than [`FEWEST_SAMPLES`].
const TIME_FOR_A_SIDE: Duration = Duration::from_millis(400);
const FEWEST_SAMPLES: usize = 5;
/// Ends the search for a batch of work that takes no time.
const MOST_LAUNCHES: u32 = 1 << 20;

impl Effort {
    /// For figures to quote.
    pub const FULL: Self = Self {
        samples: 11,
        batch: Duration::from_millis(20),
    };
    /// For a check, or a choice.
    pub const QUICK: Self = Self {
        samples: FEWEST_SAMPLES,
        batch: Duration::from_millis(2),
    };

    /// Times so many sides in rounds, so that drift cancels. `batch` takes a side and a number of launches.
    ///
    /// Each side gets the seconds of one launch in each round, or the error with which it dropped out.
    pub fn take_turns<E>(
        self,
        sides: usize,
        mut batch: impl FnMut(usize, u32) -> Result<Duration, E>,
    ) -> Vec<Result<Vec<f64>, E>> {
        let mut outcomes: Vec<_> = (0..sides)
            .map(|side| Ok((self.launches(|count| batch(side, count))?, Vec::new())))
            .collect();
        let start = Instant::now();
        for round in 0..self.samples {
            if round >= FEWEST_SAMPLES && start.elapsed() > TIME_FOR_A_SIDE * sides as u32 {
                break;
            }
            for side in (0..sides).map(|turn| (turn + round) % sides) {
                let Ok((launches, samples)) = &mut outcomes[side] else {
                    continue;
                };
                // The side before has left its data in the caches, and this one's threads asleep.
                let lead_in = match *launches / 4 {
                    count if count > 0 && sides > 1 => batch(side, count).map(drop),
                    _ => Ok(()),
                };
                match lead_in.and_then(|()| batch(side, *launches)) {
                    Ok(time) => samples.push(seconds(time) / f64::from(*launches)),
                    Err(error) => outcomes[side] = Err(error),
                }
            }
        }
        let samples = |outcome: Result<_, E>| outcome.map(|(_, samples)| samples);
        outcomes.into_iter().map(samples).collect()
    }

    /// The number of launches that fills a batch.
    fn launches<E>(self, mut batch: impl FnMut(u32) -> Result<Duration, E>) -> Result<u32, E> {
        // The first launch compiles the kernel.
        batch(1)?;
        let mut launches = 1;
        loop {
            let time = batch(launches)?;
            if time >= self.batch / 2 || launches >= MOST_LAUNCHES {
                let enough = f64::from(launches) * self.batch.as_secs_f64() / seconds(time);
                return Ok((enough.ceil() as u32).clamp(1, MOST_LAUNCHES));
            }
            launches *= 2;
        }
    }
}

/// Never zero, since rates divide by it.
fn seconds(time: Duration) -> f64 {
    time.max(Duration::from_nanos(1)).as_secs_f64()
}

/// The time of so many calls of `launch` and one wait.
pub fn time_batch<A>(
    queue: &Queue<A>,
    launches: u32,
    mut launch: impl FnMut() -> Result<()>,
) -> Result<Duration> {
    let start = Instant::now();
    let launched = (0..launches).try_for_each(|_| launch());
    // Waited for in any case, so that no work or error is left for the next side.
    launched.and(queue.wait())?;
    Ok(start.elapsed())
}

/// The median of at least one value.
pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sides_fill_their_batches_take_turns_and_drop_out_alone() {
        let (costs, mut calls) = ([1000, 4000, 1000], Vec::new());
        let outcomes = Effort::QUICK.take_turns(3, |side, launches| {
            calls.push((side, launches));
            if side == 2 && calls.len() > 9 {
                return Err("lost");
            }
            Ok(Duration::from_micros(costs[side]) * launches)
        });
        assert_eq!(
            outcomes,
            [Ok(vec![0.001; 5]), Ok(vec![0.004; 5]), Err("lost")]
        );
        assert_eq!(
            calls[6..12],
            [(0, 2), (1, 1), (2, 2), (1, 1), (2, 2), (0, 2)]
        );
    }

    #[test]
    fn work_that_takes_no_time_still_has_a_rate() {
        let outcomes = Effort::QUICK.take_turns(1, |_, _| Ok::<_, ()>(Duration::ZERO));
        assert!(median(outcomes[0].as_ref().unwrap()) > 0.0);
    }

    #[test]
    fn the_median_of_an_even_number_lies_between_two() {
        assert_eq!(median(&[9.0, 1.0, 2.0]), 2.0);
        assert_eq!(median(&[9.0, 1.0, 4.0, 2.0]), 3.0);
    }
}
