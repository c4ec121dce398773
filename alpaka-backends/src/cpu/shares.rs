//! Deals blocks out: each worker has a share of neighbours, and then helps with the others'.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Enough to balance uneven work, and few enough that starting one costs nothing.
const TASKS_PER_SHARE: usize = 32;

/// On a line of the cache of its own.
#[repr(align(128))]
struct Share {
    next: AtomicUsize,
    end: usize,
}

pub struct Shares {
    shares: Vec<Share>,
    task_len: usize,
}

impl Shares {
    pub fn new(blocks: Range<usize>, workers: usize) -> Self {
        let (each, more) = (blocks.len() / workers, blocks.len() % workers);
        let edge = |worker: usize| blocks.start + worker * each + worker.min(more);
        let share = |worker| Share {
            next: edge(worker).into(),
            end: edge(worker + 1),
        };
        Self {
            shares: (0..workers).map(share).collect(),
            task_len: blocks.len().div_ceil(workers * TASKS_PER_SHARE),
        }
    }

    /// Runs tasks until none is left to start.
    pub fn take(&self, worker: usize, task: &dyn Fn(Range<usize>)) {
        let (before, from_own) = self.shares.split_at(worker % self.shares.len());
        for Share { next, end } in from_own.iter().chain(before) {
            // Looking first leaves the line of a finished share in everyone's cache.
            while next.load(Relaxed) < *end {
                let start = next.fetch_add(self.task_len, Relaxed);
                if start < *end {
                    task(start..(start + self.task_len).min(*end));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::RefCell;

    #[test]
    fn a_worker_starts_on_its_own_share_and_can_finish_all() {
        for (blocks, workers) in [(3..4, 1), (0..7, 7), (5..1005, 3), (0..100_003, 16)] {
            for worker in 0..workers {
                let seen = RefCell::new(Vec::new());
                Shares::new(blocks.clone(), workers)
                    .take(worker, &|task| seen.borrow_mut().extend(task));
                let mut seen = seen.into_inner();
                assert!(
                    (seen[0] - blocks.start).abs_diff(worker * blocks.len() / workers) < workers
                );
                seen.sort_unstable();
                assert!(seen.into_iter().eq(blocks.clone()));
            }
        }
    }
}
