//! The host threads that run a launch's blocks.

use alpaka_core::backend::Workers;
use alpaka_core::native::Isa;
use alpaka_core::{Executor, Result};
use rayon::ThreadPool;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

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
        let spread = || match blocks.div_ceil(each) {
            1 => task(0..blocks),
            tasks => (0..tasks)
                .into_par_iter()
                .with_max_len(1)
                .for_each(|number| task(number * each..blocks.min((number + 1) * each))),
        };
        self.pool
            .as_ref()
            .map_or_else(spread, |pool| pool.install(spread));
    }
}
