//! Runs a kernel on stacks of its own, if it has barriers or large values.
//!
//! The threads of a block with barriers take turns on one host thread. Splitting the body at its barriers
//! would be faster, but cannot be done by syntax once barriers stand in loops and in device functions.

use super::overflow::KeptSetting;
use super::stacks::Stacks;
use super::{Entry, Job};
use corosensei::{Coroutine, Yielder};
use std::io;
use std::ops::Range;

/// How often rustc may copy a value on the stack. A debug build does at each move.
const COPIES: usize = 32;

/// What a kernel may take of a host thread's own stack, which is 2 MiB in rayon.
const MOST_BORROWED_BYTES: usize = 512 << 10;

/// What a fiber has beside the room for the kernel's values.
const SPARE_BYTES: usize = 2 << 20;

/// Where a worker runs its blocks.
pub enum Fibers {
    /// On the host thread's own stack.
    None,
    /// On one large stack.
    One(Stacks),
    /// Each thread on a fiber that gives way at each barrier.
    EachThread(Stacks),
}

impl Fibers {
    /// For blocks in which `waiting` threads meet at barriers, and each has values of `value_bytes` in all.
    pub fn new(waiting: usize, value_bytes: usize) -> io::Result<Self> {
        let bytes = value_bytes.saturating_mul(COPIES).min(isize::MAX as usize);
        Ok(if waiting > 1 {
            Self::EachThread(Stacks::take(waiting, bytes + SPARE_BYTES)?)
        } else if bytes > MOST_BORROWED_BYTES {
            Self::One(Stacks::take(1, bytes + SPARE_BYTES)?)
        } else {
            Self::None
        })
    }

    /// Runs `blocks`.
    ///
    /// # Safety
    ///
    /// As for [`Entry`].
    pub unsafe fn run(self, entry: Entry, job: &Job<'_>, blocks: Range<usize>) {
        let _kept = KeptSetting::new();
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::None => entry(job, blocks),
                Self::One(mut taken) => {
                    corosensei::on_stack(&mut taken.stacks[0], || entry(job, blocks))
                }
                Self::EachThread(mut taken) => {
                    blocks.for_each(|block| take_turns(entry, job, block, &mut taken))
                }
            }
        }
    }
}

/// # Safety
///
/// As for [`Entry`].
unsafe fn take_turns(entry: Entry, job: &Job<'_>, block: usize, taken: &mut Stacks) {
    assert_eq!(
        taken.stacks.len(),
        job.thread_range.len(),
        "each thread has a stack"
    );
    let threads = job.thread_range.clone().zip(&mut taken.stacks);
    let mut fibers = Vec::from_iter(threads.map(|(thread, stack)| {
        let run = move |yielder: &Yielder<(), ()>, ()| {
            let job = Job {
                thread_range: thread..thread + 1,
                barrier: Some(&|| {
                    let _kept = KeptSetting::new();
                    yielder.suspend(());
                }),
                ..*job
            };
            // SAFETY: the caller's promise.
            unsafe { entry(&job, block..block + 1) }
        };
        // SAFETY: the fiber is dropped below, before what it borrows.
        (thread, unsafe {
            Coroutine::with_stack_unchecked(stack, run)
        })
    }));
    while !fibers.is_empty() {
        fibers.retain_mut(|(thread, fiber)| {
            job.running.set((block, *thread));
            fiber.resume(()).as_yield().is_some()
        });
    }
}
