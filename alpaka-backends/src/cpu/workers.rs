//! The host threads that run a launch's blocks.

use super::crew;
use super::shares::Shares;
use super::system::Processor;
use alpaka_ir::backend::Workers;
use alpaka_ir::fork::ParentOwned;
use alpaka_ir::isa::Isa;
use alpaka_ir::{Executor, Result};
use rayon_core::ThreadPool;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Waking a thread costs its caller several microseconds, so one is called for each so much work.
const WORK_PER_HELPER: Duration = Duration::from_micros(20);

/// The launching thread alone.
pub fn serial() -> Result<Arc<dyn Workers>> {
    Ok(Arc::new(Serial(Processor::find()?)))
}

/// The threads of a user's pool.
pub fn in_pool(pool: Arc<ThreadPool>) -> Result<Arc<dyn Workers>> {
    Ok(Arc::new(Rayon {
        processor: Processor::find()?,
        pool: Some(ParentOwned::new(pool)),
    }))
}

struct Serial(Processor);

impl Workers for Serial {
    fn executor(&self) -> Executor {
        Executor::Serial
    }

    fn count(&self) -> usize {
        1
    }

    fn isa(&self) -> Isa {
        self.0.isa
    }

    fn cache_bytes(&self) -> usize {
        self.0.cache_bytes
    }

    fn run(&self, blocks: usize, _work: Duration, task: &(dyn Fn(Range<usize>) + Sync)) {
        task(0..blocks);
    }
}

pub struct Rayon {
    pub processor: Processor,
    /// Without one, the pool that is current at each launch.
    pub pool: Option<ParentOwned<Arc<ThreadPool>>>,
}

impl Workers for Rayon {
    fn executor(&self) -> Executor {
        Executor::Rayon
    }

    fn count(&self) -> usize {
        self.pool
            .as_ref()
            .map_or_else(rayon_core::current_num_threads, |pool| {
                pool.current_num_threads()
            })
    }

    fn isa(&self) -> Isa {
        self.processor.isa
    }

    fn cache_bytes(&self) -> usize {
        self.processor.cache_bytes
    }

    fn run(&self, blocks: usize, work: Duration, task: &(dyn Fn(Range<usize>) + Sync)) {
        // The calling thread is one of the workers: it is already running, and has a core of its own.
        // But a user's pool may be bound to cores, so there only its own threads are.
        let pool = self.pool.as_deref().map(Arc::as_ref);
        let takes_part = pool.is_none_or(|pool| pool.current_thread_index().is_some());
        if takes_part && blocks == 1 {
            return task(0..1);
        }
        let wanted = work.div_duration_f64(WORK_PER_HELPER) as usize;
        let (mut left, mut workers) = (0..blocks, self.count().min(blocks).min(wanted.max(1)));
        if takes_part && workers == 1 {
            left.start = alone(blocks, task);
            workers = self.count().min(left.len());
        }
        if left.is_empty() {
            return;
        }
        let shares = Shares::new(left, workers);
        // A thread starts on the same share in each launch, whose data is in its cache and on its node.
        let work = || {
            shares.take(
                rayon_core::current_thread_index().unwrap_or(workers - 1),
                task,
            )
        };
        crew::run(pool, workers - usize::from(takes_part), takes_part, &work);
    }
}

/// Runs blocks on this thread for as long as they are as cheap as was guessed, and counts them.
fn alone(blocks: usize, task: &dyn Fn(Range<usize>)) -> usize {
    let (start, mut done) = (Instant::now(), 0);
    while done < blocks && (done == 0 || start.elapsed() < 4 * WORK_PER_HELPER) {
        let next = blocks.min(4 * done + blocks.div_ceil(16));
        task(done..next);
        done = next;
    }
    done
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;
    use std::sync::Mutex;
    use std::thread::{self, ThreadId};

    /// The threads that ran, in a launch from inside a pool of two.
    fn threads(work: Duration, each: impl Fn(usize, &dyn Fn() -> usize) + Sync) -> usize {
        let pool = rayon_core::ThreadPoolBuilder::new()
            .num_threads(2)
            .build()
            .unwrap();
        let workers = Rayon {
            processor: Processor::find().unwrap(),
            pool: None,
        };
        let seen = Mutex::new(HashSet::<ThreadId>::new());
        let count = || seen.lock().unwrap().len();
        pool.install(|| {
            workers.run(16, work, &|blocks| {
                seen.lock().unwrap().insert(thread::current().id());
                blocks.for_each(|block| each(block, &count));
            })
        });
        count()
    }

    #[test]
    fn a_short_launch_stays_on_its_thread() {
        // The system may hold a thread up for so long that it calls for help, but not every time.
        assert!((0..20).any(|_| threads(Duration::from_micros(1), |_, _| {}) == 1));
    }

    #[test]
    fn a_launch_that_was_wrongly_guessed_short_gets_help() {
        let slow = |block, count: &dyn Fn() -> usize| {
            thread::sleep(Duration::from_millis(1));
            let start = Instant::now();
            while block > 0 && count() < 2 && start.elapsed().as_secs() < 2 {
                thread::yield_now();
            }
        };
        assert_eq!(threads(Duration::from_micros(1), slow), 2);
    }
}
