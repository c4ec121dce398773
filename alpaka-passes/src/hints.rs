//! Properties of a kernel that help the host to choose its frames and blocks.

use crate::inspect::{contains, size};
use crate::lower::pairs::Pairs;
use crate::{Pack, Prepared};
use alpaka_ir::{High, Space, Stmt, Workers};

/// The limit on the local arrays of all a block's threads together, for running the block as one thread.
const MOST_LOCAL_BYTES: usize = 128 << 10;

/// The most statements of a kernel that is [light](LaunchHints::is_light).
const LIGHT_KERNEL: usize = 64;

/// Hints for the shape of a launch. They affect only speed: any shape gives correct results.
#[derive(Clone, Copy)]
pub struct LaunchHints {
    /// See [`Prepared::pack`].
    pub pack: Pack,
    /// Whether a thread gains from a [`Pack::PAIR`], which it takes in a frame of exactly that for each thread.
    pub takes_pairs: bool,
    /// Whether an element loop contains a `while` or `loop`, so that elements may differ much in their work.
    /// A warp should then take a compact tile, whose elements tend to need similar numbers of trips.
    pub is_uneven: bool,
    /// Whether it does little but move a tile through shared memory. Its threads should then each take enough
    /// elements to keep the memory busy.
    pub is_light: bool,
    /// See [`Prepared::has_busy_counter`]. A GPU should then start no more blocks than it runs at once.
    pub has_busy_counter: bool,
    /// Whether each block has a cost of its own for reducers, so that there should be few.
    pub has_reducers: bool,
    /// Whether OpenCL on a CPU runs the kernel faster with one thread a block, as loops that the runtime vectorises.
    pub suits_one_thread: bool,
    /// See [`tile_threads`](crate::tile_threads).
    pub tile_threads: Option<usize>,
}

impl Default for LaunchHints {
    fn default() -> Self {
        Self {
            pack: Pack::SINGLE,
            takes_pairs: false,
            is_uneven: false,
            is_light: false,
            has_busy_counter: false,
            has_reducers: false,
            suits_one_thread: false,
            tile_threads: None,
        }
    }
}

impl LaunchHints {
    /// The hints for a kernel that was prepared for blocks of `threads` threads.
    pub fn of(prepared: &Prepared, threads: usize) -> Self {
        let function = &prepared.staged.function;
        let in_element_loop = |test: fn(&Stmt) -> bool| {
            contains(&function.body, |stmt| {
                matches!(stmt, Stmt::High(High::ParallelFor(parallel_for))
                    if parallel_for.workers == Workers::GridThreads && contains(&parallel_for.body, test))
            })
        };
        // One thread gains nothing if the element loop has an inner loop, since only innermost loops are
        // vectorised. The runtime can still vectorise across a block's threads, unless they have barriers.
        let gains = prepared.has_barriers || !in_element_loop(Stmt::is_loop);
        Self {
            pack: prepared.pack,
            takes_pairs: Pairs::of(&prepared.staged).is_some(),
            is_uneven: in_element_loop(|stmt| matches!(stmt, Stmt::Loop(_))),
            is_light: prepared.has_barriers
                && prepared.pack == Pack::SINGLE
                && size(&function.body) <= LIGHT_KERNEL,
            has_busy_counter: prepared.has_busy_counter,
            has_reducers: prepared.staged.has_reducers,
            suits_one_thread: gains
                && function.bytes_in(Space::Local) * threads <= MOST_LOCAL_BYTES,
            tile_threads: prepared.tile_threads,
        }
    }
}
