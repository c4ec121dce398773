//! Runs one loop on several of rayon's threads.
//!
//! A scope of rayon's would not do. While its thread waits it runs other tasks of the pool, and one of
//! those may wait for the very queue whose launch is below it on the stack. It also waits for helpers
//! that are still asleep when the work has run out.

use rayon_core::ThreadPool;
use std::cell::RefCell;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// The bit of [`Crew::state`] that keeps helpers out. The others count those inside.
const CLOSED: usize = 1 << (usize::BITS - 1);

/// The last helper is usually a moment behind, and waking from sleep takes longer than that.
const SPIN: Duration = Duration::from_micros(100);

/// A pool that lends no thread for so long may be waiting for this launch.
const PATIENCE: Duration = Duration::from_millis(100);

/// A pool that has not started so many of one thread's calls for help is busy, and gets no more.
const MOST_UNANSWERED: usize = 4096;

thread_local! {
    /// Each call for help holds a clone until it is answered.
    static CALLS: Arc<()> = Arc::new(());

    /// The last crew that this thread gave up waiting for.
    static ABANDONED: RefCell<Option<Abandoned>> = const { RefCell::new(None) };
}

/// While its helpers have not started, its pool is still busy, and to wait again would only slow each launch.
struct Abandoned {
    pool: Option<*const ThreadPool>,
    crew: Weak<Crew>,
    helpers: usize,
}

fn is_still_busy(pool: Option<&ThreadPool>) -> bool {
    let is_waiting = |last: &Abandoned| {
        last.pool == pool.map(ptr::from_ref) && last.crew.strong_count() == last.helpers
    };
    ABANDONED.try_with(|last| last.borrow().as_ref().is_some_and(is_waiting)) == Ok(true)
}

struct Crew {
    /// Valid until the crew is closed and empty.
    work: *const (dyn Fn() + Sync),
    state: AtomicUsize,
    leader: Thread,
}

// SAFETY: `work` is `Sync`, and is reached only while it is valid.
unsafe impl Send for Crew {}
// SAFETY: as above.
unsafe impl Sync for Crew {}

impl Crew {
    fn help(&self) {
        let enter = |state: usize| (state & CLOSED == 0).then_some(state + 1);
        if self
            .state
            .fetch_update(Ordering::Acquire, Ordering::Relaxed, enter)
            .is_ok()
        {
            // SAFETY: the leader does not return while we count as inside, which a panic would leave so.
            unsafe { (*self.work)() };
            self.state.fetch_or(CLOSED, Ordering::Relaxed);
            if self.state.fetch_sub(1, Ordering::Release) == CLOSED + 1 {
                self.leader.unpark();
            }
        }
    }
}

/// Closes the crew and waits for its helpers, also if the leader's own share panics.
struct Leader<'a>(&'a Crew);

impl Drop for Leader<'_> {
    fn drop(&mut self) {
        self.0.state.fetch_or(CLOSED, Ordering::Relaxed);
        let start = Instant::now();
        while self.0.state.load(Ordering::Acquire) != CLOSED {
            if start.elapsed() < SPIN {
                std::hint::spin_loop()
            } else {
                thread::park()
            }
        }
    }
}

/// Calls `work` on up to so many threads of the pool, or of the current one, and here if `takes_part`.
/// A call of it returns once there is nothing left to start.
pub fn run(pool: Option<&ThreadPool>, helpers: usize, takes_part: bool, work: &(dyn Fn() + Sync)) {
    let calls = CALLS.try_with(Arc::clone).unwrap_or_default();
    if helpers == 0 || Arc::strong_count(&calls) > MOST_UNANSWERED || is_still_busy(pool) {
        return work();
    }
    // SAFETY: only the lifetime changes, and `Leader` keeps every use within it.
    let erased: &'static (dyn Fn() + Sync) = unsafe { std::mem::transmute(work) };
    let crew = Arc::new(Crew {
        work: erased,
        state: AtomicUsize::new(0),
        leader: thread::current(),
    });
    let _leader = Leader(&crew);
    for _ in 0..helpers {
        let (crew, call) = (crew.clone(), calls.clone());
        let help = move || {
            drop(call);
            crew.help();
        };
        match pool {
            Some(pool) => pool.spawn(help),
            None => rayon_core::spawn(help),
        }
    }
    let start = Instant::now();
    while !takes_part && crew.state.load(Ordering::Relaxed) & CLOSED == 0 {
        if crew.state.load(Ordering::Relaxed) == 0 && start.elapsed() > PATIENCE {
            let (pool, crew) = (pool.map(ptr::from_ref), Arc::downgrade(&crew));
            _ = ABANDONED.try_with(|last| {
                last.replace(Some(Abandoned {
                    pool,
                    crew,
                    helpers,
                }))
            });
            return work();
        }
        thread::park_timeout(PATIENCE);
    }
    if takes_part {
        work();
    }
}
