//! The stacks of fibers, which all the workers of the process share.

use corosensei::stack::DefaultStack;
use std::io;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// The size of the stacks that are kept between launches. Only the pages that are touched take memory.
const USUAL_BYTES: usize = 8 << 20;

/// A stack and its guard page are two mappings, and by default Linux allows a process 65,530. A worker
/// that would pass this number waits for others. It has started no block, so none of them waits for it.
const MOST_STACKS: usize = 8192;

struct Pool {
    /// Mapping a stack costs more than running most blocks.
    idle: Vec<DefaultStack>,
    /// How many stacks the workers have, or are mapping.
    taken: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    idle: Vec::new(),
    taken: 0,
});
static RETURNED: Condvar = Condvar::new();

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The stacks of one worker. They go back to the pool when it drops them.
pub struct Stacks {
    pub(super) stacks: Vec<DefaultStack>,
    count: usize,
    is_usual: bool,
}

impl Stacks {
    /// Takes `count` stacks of at least `bytes` each.
    pub(super) fn take(count: usize, bytes: usize) -> io::Result<Self> {
        let mut taken = Self {
            stacks: Vec::new(),
            count,
            is_usual: bytes <= USUAL_BYTES,
        };
        let spare = {
            let mut pool = RETURNED
                .wait_while(pool(), |pool| pool.taken + count > MOST_STACKS)
                .unwrap_or_else(PoisonError::into_inner);
            pool.taken += count;
            let kept = pool.idle.len().saturating_sub(count);
            pool.idle.split_off(kept)
        };
        // Larger stacks replace idle ones, so that the two together keep to the limit.
        taken.stacks = Vec::from_iter(spare.into_iter().filter(|_| taken.is_usual));
        while taken.stacks.len() < count {
            match DefaultStack::new(bytes.max(USUAL_BYTES)) {
                Ok(stack) => taken.stacks.push(stack),
                Err(error) => {
                    // The process is short of memory or of mappings, and needs them more than the pool does.
                    taken.stacks.clear();
                    pool().idle.clear();
                    return Err(error);
                }
            }
        }
        Ok(taken)
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        if !self.is_usual {
            self.stacks.clear();
        }
        let mut pool = pool();
        pool.taken -= self.count;
        pool.idle.append(&mut self.stacks);
        RETURNED.notify_all();
    }
}

const _: () = assert!(alpaka_ir::kernel::MOST_CPU_THREADS <= MOST_STACKS);
