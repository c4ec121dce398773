//! Runs the threads of a block in turns on one host thread, for a kernel with barriers.
//!
//! Splitting the body at its barriers would be faster, but cannot be done by syntax once barriers
//! stand in loops and in device functions.

use super::{Entry, Job};
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};
use std::cell::RefCell;
use std::ops::Range;

/// Only the pages that are touched take memory. It holds the largest arrays several times over.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    /// Mapping a stack costs more than running most blocks.
    static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Makes sure that this host thread has a stack for each of `threads` fibers.
pub fn reserve_stacks(threads: usize) -> std::io::Result<()> {
    STACKS.with_borrow_mut(|stacks| {
        (stacks.len()..threads)
            .try_for_each(|_| DefaultStack::new(STACK_BYTES).map(|stack| stacks.push(stack)))
    })
}

/// Runs `blocks`, each thread on a fiber that gives way at each barrier.
///
/// # Safety
///
/// As for [`Entry`].
pub unsafe fn run_on_fibers(entry: Entry, job: &Job<'_>, blocks: Range<usize>) {
    // A fault drops the stacks, and the next launch maps new ones.
    let mut stacks = STACKS.take();
    for block in blocks {
        let fibers = job
            .thread_range
            .clone()
            .zip(&mut stacks)
            .map(|(thread, stack)| {
                let run = move |yielder: &Yielder<(), ()>, ()| {
                    let job = Job {
                        thread_range: thread..thread + 1,
                        barrier: Some(&|| yielder.suspend(())),
                        ..*job
                    };
                    // SAFETY: the caller's promise.
                    unsafe { entry(&job, block..block + 1) }
                };
                // SAFETY: the fiber is dropped below, before what it borrows.
                (thread, unsafe {
                    Coroutine::with_stack_unchecked(stack, run)
                })
            });
        let mut fibers: Vec<_> = fibers.collect();
        assert_eq!(
            fibers.len(),
            job.thread_range.len(),
            "the stacks were reserved"
        );
        while !fibers.is_empty() {
            fibers.retain_mut(|(thread, fiber)| {
                job.running.set((block, *thread));
                fiber.resume(()).as_yield().is_some()
            });
        }
    }
    STACKS.set(stacks);
}
