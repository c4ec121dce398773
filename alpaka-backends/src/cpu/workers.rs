//! The host threads that run a launch's blocks.

use super::crew;
use alpaka_core::backend::Workers;
use alpaka_core::native::Isa;
use alpaka_core::{Executor, Result};
use rayon::ThreadPool;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The launching thread alone.
pub fn serial() -> Result<Arc<dyn Workers>> {
    Ok(Arc::new(Serial(Isa::choose()?)))
}

/// The threads of a user's pool.
pub fn in_pool(pool: Arc<ThreadPool>) -> Result<Arc<dyn Workers>> {
    Ok(Arc::new(Rayon {
        isa: Isa::choose()?,
        pool: Some(pool),
    }))
}

struct Serial(Isa);

impl Workers for Serial {
    fn executor(&self) -> Executor {
        Executor::Serial
    }

    fn count(&self) -> usize {
        1
    }

    fn isa(&self) -> Isa {
        self.0
    }

    fn run(&self, blocks: usize, task: &(dyn Fn(Range<usize>) + Sync)) {
        task(0..blocks);
    }
}

pub struct Rayon {
    pub isa: Isa,
    /// Without one, the pool that is current at each launch.
    pub pool: Option<Arc<ThreadPool>>,
}

impl Workers for Rayon {
    fn executor(&self) -> Executor {
        Executor::Rayon
    }

    fn count(&self) -> usize {
        self.pool
            .as_ref()
            .map_or_else(rayon::current_num_threads, |pool| {
                pool.current_num_threads()
            })
    }

    fn isa(&self) -> Isa {
        self.isa
    }

    fn run(&self, blocks: usize, task: &(dyn Fn(Range<usize>) + Sync)) {
        // Enough tasks to balance uneven work, and few enough that starting one costs nothing.
        const TASKS_PER_WORKER: usize = 64;
        let each = blocks.div_ceil(self.count() * TASKS_PER_WORKER);
        let next = AtomicUsize::new(0);
        let work = || {
            let starts = std::iter::repeat_with(|| next.fetch_add(each, Ordering::Relaxed));
            starts
                .take_while(|&start| start < blocks)
                .for_each(|start| task(start..blocks.min(start + each)));
        };
        // The calling thread is one of the workers: it is already running, and has a core of its own.
        // But a user's pool may be bound to cores, so there only its own threads are.
        let pool = self.pool.as_deref();
        let takes_part = pool.is_none_or(|pool| pool.current_thread_index().is_some());
        let helpers = self.count().min(blocks) - usize::from(takes_part);
        crew::run(pool, helpers, takes_part, &work);
    }
}
