//! The way into a kernel's Rust form.

use super::Thread;
use crate::lang::{ParamList, Words};
use crate::stage::BlockShape;
use crate::twin::{Call, Twin};
use alpaka_ir::kernel::coordinates;
use std::any::TypeId;
use std::cell::Cell;
use std::ops::Range;

/// What `#[kernel]` implements for each kernel.
pub trait KernelBody<const D: usize>: 'static {
    /// The user's name for it.
    const NAME: &'static str;
    /// Where it is defined.
    const SITE: crate::twin::ast::Site;
    /// The frame extent that it was written for.
    const FRAME: Option<[usize; D]>;
    /// The threads that should fit a GPU's compute unit at once.
    const RESIDENT_THREADS: Option<u32>;
    /// What it allows its floats. The Rust form takes no such liberties.
    const FLOATS: crate::stage::Floats;
    /// Its parameters after the `Acc`.
    type Params: ParamList;

    /// Runs it for one thread.
    fn run(acc: &Thread<'_, D>, params: Self::Params) -> Call<(), impl Twin>;
}

/// One worker's view of a launch. There is one block for each frame.
pub struct Job<'a> {
    /// The kernel's arguments.
    pub words: &'a [u64],
    /// The number of frames.
    pub frames: &'a [usize],
    /// The extent of a frame.
    pub frame: &'a [usize],
    /// The extent of a block, and the rest that the kernel was staged for.
    pub shape: &'a BlockShape,
    /// The threads to run in each block, by their linear index.
    pub thread_range: Range<usize>,
    /// What a thread calls at a barrier, if it must wait for others.
    pub barrier: Option<&'a dyn Fn()>,
    /// The address and the size of each declaration and device-global variable, for this worker.
    pub memory: &'a [(TypeId, *mut u8, usize)],
    /// The linear indices of the block and the thread that are running.
    pub running: &'a Cell<(usize, usize)>,
}

/// Runs a range of blocks, by their linear index.
///
/// # Safety
///
/// The kernel has been staged without refusal. The job's words encode its parameters, with live
/// host addresses that only this launch writes. Each
/// declaration's memory is valid for its type, and is this worker's alone.
pub type Entry = unsafe fn(&Job<'_>, Range<usize>);

/// The [`Entry`] of the kernel `K`.
///
/// # Safety
///
/// See [`Entry`].
pub unsafe fn entry<K: KernelBody<D>, const D: usize>(job: &Job<'_>, blocks: Range<usize>) {
    for_each_thread(job, blocks, &|thread| {
        // SAFETY: the caller's promise.
        let params = unsafe { K::Params::__read(&mut Words::new(job.words)) };
        _ = K::run(thread, params);
    });
}

/// All the kernels of one rank share this code.
#[inline(never)]
fn for_each_thread<const D: usize>(
    job: &Job<'_>,
    blocks: Range<usize>,
    run: &dyn Fn(&Thread<'_, D>),
) {
    let array = |extents: &[usize]| {
        *extents
            .first_chunk()
            .expect("a launch has its kernel's rank")
    };
    let (frames, threads) = (array(job.frames), array(&job.shape.threads));
    for block in blocks {
        let mut thread = Thread {
            thread: coordinates(job.thread_range.start, threads),
            threads,
            block: coordinates(block, frames),
            frames,
            frame: array(job.frame),
            by_frames: job.shape.by_frames,
            executor: job.shape.executor,
            barrier: job.barrier,
            memory: job.memory,
        };
        for number in job.thread_range.clone() {
            job.running.set((block, number));
            run(&thread);
            thread.advance();
        }
    }
}
