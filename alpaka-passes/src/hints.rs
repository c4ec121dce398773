//! What a kernel tells about the frames and blocks that suit it.

use crate::Prepared;
use crate::inspect::contains;
use alpaka_ir::{High, Space, Stmt, Workers};

/// The arrays of a whole block may take so much in one thread.
const MOST_LOCAL_BYTES: usize = 128 << 10;

/// It only guides a choice, and any choice is correct.
#[derive(Clone, Copy)]
pub struct LaunchHints {
    /// See [`Prepared::pack`].
    pub pack: usize,
    /// Whether elements may differ much in their work, so that a warp should take a compact patch.
    pub is_uneven: bool,
    /// Whether a processor runs it faster with one thread a block, as loops that its compiler vectorises.
    pub suits_one_thread: bool,
}

impl Default for LaunchHints {
    fn default() -> Self {
        Self {
            pack: 1,
            is_uneven: false,
            suits_one_thread: false,
        }
    }
}

impl LaunchHints {
    /// `prepared` is for blocks of so many threads.
    pub fn of(prepared: &Prepared, threads: usize) -> Self {
        let function = &prepared.staged.function;
        let in_element_loop = |test: fn(&Stmt) -> bool| {
            contains(&function.body, |stmt| {
                matches!(stmt, Stmt::High(High::ParallelFor(parallel))
                    if parallel.workers == Workers::GridThreads && contains(&parallel.body, test))
            })
        };
        // Around an inner loop, a runtime can still vectorise across the threads, unless they have barriers.
        let gains = prepared.has_barriers || !in_element_loop(Stmt::is_loop);
        Self {
            pack: prepared.pack,
            is_uneven: in_element_loop(|stmt| matches!(stmt, Stmt::Loop(_))),
            suits_one_thread: gains
                && function.bytes_in(Space::Local) * threads <= MOST_LOCAL_BYTES,
        }
    }
}
