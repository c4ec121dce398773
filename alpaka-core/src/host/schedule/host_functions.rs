//! Runs the user's host functions, each in a rayon pool that it has to itself.
//!
//! On a plain thread, a function's `par_iter` would go to rayon's global pool. All the threads of that
//! pool may be waiting for the function's queue, which would be a deadlock. Nor can they run rayon's
//! jobs while they wait: such a job might need a lock, or a place in a backlog, that the waiting thread
//! holds.

use super::task::Running;
use crate::host::{HostResult, catch, host_outcome, lock};
use crate::{Error, Result, fork};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};

/// So many pools have a thread for each CPU, and are kept. More functions at once get small ones.
const MOST_LARGE_POOLS: usize = 8;

/// One thread calls the functions, and another must be there for what they spawn.
const FEWEST_THREADS: usize = 2;

/// Sends functions to the thread of a pool that calls them. Dropping it ends the pool.
type Pool = Sender<Box<dyn FnOnce() + Send>>;

struct LargePools {
    idle: Vec<Pool>,
    unmade: usize,
}

static LARGE_POOLS: Mutex<LargePools> = Mutex::new(LargePools {
    idle: Vec::new(),
    unmade: MOST_LARGE_POOLS,
});

static CALLS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

/// Whether any queue is in a host function.
pub(super) fn is_any_running() -> bool {
    CALLS_UNDER_WAY.load(Ordering::Relaxed) > 0
}

/// Calls `function` as a part of this thread's action, and waits for it.
pub fn call_host_function(function: impl FnOnce() -> HostResult + Send + 'static) -> Result<()> {
    let large = large_pool()?;
    let is_large = large.is_some();
    let pool = large.map_or_else(|| start(FEWEST_THREADS), Ok)?;
    let (running, (sender, receiver)) = (Running::current(), mpsc::sync_channel(1));
    let call = move || {
        running.enter();
        let outcome = catch("a host function", || host_outcome(function()));
        // A child that the function forked has no queue to return to.
        if fork::is_child() {
            std::process::exit(outcome.is_err().into());
        }
        _ = sender.send(outcome);
    };
    CALLS_UNDER_WAY.fetch_add(1, Ordering::Relaxed);
    let outcome = pool
        .send(Box::new(call))
        .ok()
        .and_then(|()| receiver.recv().ok());
    CALLS_UNDER_WAY.fetch_sub(1, Ordering::Relaxed);
    if is_large {
        lock(&LARGE_POOLS).idle.push(pool);
    }
    outcome.ok_or_else(|| Error::Internal("the thread of a host function has ended".into()))?
}

fn large_pool() -> Result<Option<Pool>> {
    let mut pools = lock(&LARGE_POOLS);
    if pools.idle.is_empty() && pools.unmade > 0 {
        // Zero stands for rayon's default.
        pools.idle.push(start(0)?);
        pools.unmade -= 1;
    }
    Ok(pools.idle.pop())
}

fn start(threads: usize) -> Result<Pool> {
    let pool = rayon_core::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(super::stream::STACK_BYTES)
        .thread_name(|_| "alpaka host".into())
        .start_handler(|_| Running::of_no_queue().enter())
        .build()
        .map_err(|error| {
            Error::host(format!(
                "cannot start the threads for a host function: {error}"
            ))
        })?;
    if pool.current_num_threads() < FEWEST_THREADS {
        return start(FEWEST_THREADS);
    }
    // One long rayon job makes all the calls. With a job for each, a thread could start a call while it
    // is suspended in a job that an earlier function spawned.
    let (sender, calls): (Pool, _) = mpsc::channel();
    pool.spawn(move || calls.into_iter().for_each(|call| call()));
    Ok(sender)
}
