//! The block loop: the only code that is compiled once for each kernel and instruction set.

use super::isa::Level;
use super::{Isa, Thread};
use crate::host::coordinates;
use crate::lang::{ParamList, Words};
use crate::stage::BlockShape;
use crate::twin::{Call, Twin};
use std::any::TypeId;
use std::cell::Cell;
use std::ops::Range;

/// The most in a block, as on a GPU. In a kernel with barriers, each needs a stack on every worker.
pub const MOST_THREADS: usize = 1024;

/// What `#[kernel]` implements for each kernel.
pub trait KernelBody<const D: usize>: 'static {
    /// The user's name for it.
    const NAME: &'static str;
    /// Where it is defined.
    const SITE: crate::twin::ast::Site;
    /// The frame extent that it was written for.
    const FRAME: Option<[usize; D]>;
    /// What it allows its floats. The CPU takes no such liberties.
    const FLOATS: crate::stage::Floats;
    /// Its parameters after the `Acc`.
    type Params: ParamList;

    /// Runs it for one thread.
    fn run(acc: &Thread<'_, D>, params: Self::Params) -> Call<(), impl Twin>;
}

/// One worker's view of a launch. There is one block for each frame.
pub struct Job<'a> {
    /// The instruction set to run.
    pub isa: Isa,
    /// Whether two blocks may reach one element of a writable view. It must hold for a thread spec:
    /// the forms without it are compiled for blocks of one thread.
    pub racy: bool,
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
    /// The linear indices of the block and the thread that are running, for the report of a fault.
    pub running: &'a Cell<(usize, usize)>,
}

/// Runs a range of blocks, by their linear index.
///
/// # Safety
///
/// The kernel has been staged without refusal. The job's words encode its parameters, with live
/// host addresses that only this launch writes. `racy` holds unless its writes provably stay apart.
/// Each declaration's memory is valid for its type, and is this worker's alone.
pub type Entry = unsafe fn(&Job<'_>, Range<usize>);

/// The [`Entry`] of the kernel `K`.
///
/// # Safety
///
/// See [`Entry`].
pub unsafe fn entry<K: KernelBody<D>, const D: usize>(job: &Job<'_>, blocks: Range<usize>) {
    // SAFETY: an `Isa` names only what the processor has, and the rest is the caller's promise.
    unsafe {
        match (job.isa.0, job.racy) {
            // Atomic accesses do not vectorise, so AVX-512 would add build time and no speed.
            #[cfg(target_arch = "x86_64")]
            (Level::Avx2 | Level::Avx512, true) => avx2::<K, D, true>(job, blocks),
            #[cfg(target_arch = "x86_64")]
            (Level::Avx2, false) => avx2::<K, D, false>(job, blocks),
            #[cfg(target_arch = "x86_64")]
            (Level::Avx512, false) => avx512::<K, D>(job, blocks),
            #[cfg(not(target_arch = "x86_64"))]
            (_, false) => run::<K, D>(job, blocks, false),
            (_, racy) => run::<K, D>(job, blocks, racy),
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
unsafe fn avx2<K: KernelBody<D>, const D: usize, const RACY: bool>(
    job: &Job<'_>,
    blocks: Range<usize>,
) {
    // SAFETY: the caller's promise.
    unsafe { run::<K, D>(job, blocks, RACY) }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(
    enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl"
)]
unsafe fn avx512<K: KernelBody<D>, const D: usize>(job: &Job<'_>, blocks: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { run::<K, D>(job, blocks, false) }
}

const fn fits_a_block<const D: usize>(frame: Option<[usize; D]>) -> bool {
    let (mut len, mut d) = (1usize, 0);
    while let Some(frame) = frame
        && d < D
    {
        (len, d) = (len.saturating_mul(frame[d]), d + 1);
    }
    len <= MOST_THREADS
}

#[inline(always)]
unsafe fn run<K: KernelBody<D>, const D: usize>(job: &Job<'_>, blocks: Range<usize>, racy: bool) {
    let frames: [usize; D] = std::array::from_fn(|d| job.frames[d]);
    let frame = K::FRAME.unwrap_or_else(|| std::array::from_fn(|d| job.frame[d]));
    // No block is as large as such a frame, so its launches all have frame specs, and one thread a block.
    let may_have_threads = racy && const { fits_a_block(K::FRAME) };
    let (threads, thread_range) = if may_have_threads {
        (
            std::array::from_fn(|d| job.shape.threads[d]),
            job.thread_range.clone(),
        )
    } else {
        ([1; D], 0..1)
    };
    for block_number in blocks {
        let block = coordinates(block_number, frames);
        for thread_number in thread_range.clone() {
            job.running.set((block_number, thread_number));
            let thread = Thread {
                thread: if thread_number == 0 {
                    [0; D]
                } else {
                    coordinates(thread_number, threads)
                },
                threads,
                block,
                frames,
                frame,
                by_frames: !may_have_threads || job.shape.by_frames,
                executor: job.shape.executor,
                barrier: job.barrier.filter(|_| may_have_threads),
                memory: job.memory,
            };
            // SAFETY: the caller's promise.
            let params = unsafe { K::Params::__read(&mut Words::new(job.words), racy) };
            K::run(&thread, params).value
        }
    }
}
