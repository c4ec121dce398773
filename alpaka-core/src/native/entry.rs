//! The block loop: the only code that is compiled once for each kernel, form and instruction set.

#[cfg(target_arch = "x86_64")]
use super::{Form, MOST_CPU_THREADS};
use super::{Isa, LANES, Thread};
use crate::lang::{ParamList, Words};
use crate::stage::BlockShape;
use crate::twin::{Call, Twin};
use alpaka_ir::isa::Level;
use alpaka_ir::kernel::coordinates;
use std::any::TypeId;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ops::Range;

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
    /// What its syntax suggests about its launches.
    const STYLE: Style;
    /// Its parameters after the `Acc`.
    type Params: ParamList;

    /// Runs it for one thread, or for a chunk of them.
    fn run(acc: &Thread<'_, D>, params: Self::Params) -> Call<(), impl Twin>;
}

/// The launches for which a kernel's plain forms are compiled. Only speed hangs on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// It shares out loops, so a block has one thread. A thread spec gets the racy form.
    Frames,
    /// It has no such loop in sight, so the loop over a block's threads is the one to vectorise.
    Threads,
    /// As `Threads`, with loops of its own: its whole body has a widened form.
    ThreadsWithLoops,
}

/// One worker's view of a launch. There is one block for each frame.
pub struct Job<'a> {
    /// The instruction set to run.
    pub isa: Isa,
    /// The form to run.
    pub form: Form,
    /// Whether a block's threads run in chunks, in the widened form of the whole body. None may fault.
    pub widens_threads: bool,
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
    /// The linear indices of the block and the thread that have failed, once one has.
    pub running: &'a Cell<(usize, usize)>,
}

/// Runs a range of blocks, by their linear index.
///
/// # Safety
///
/// The kernel has been staged without refusal. The job's words encode its parameters, with live
/// host addresses that only this launch writes. What its form says of the launch is true. Each
/// declaration's memory is valid for its type, and is this worker's alone.
pub type Entry = unsafe fn(&Job<'_>, Range<usize>);

/// The [`Entry`] of the kernel `K`.
///
/// # Safety
///
/// See [`Entry`].
pub unsafe fn entry<K: KernelBody<D>, const D: usize>(job: &Job<'_>, blocks: Range<usize>) {
    macro_rules! compiled {
        ($isa:ident, $form:ident) => {
            $isa(
                #[inline(always)]
                || run::<K, D>(job, blocks, Form::$form),
            )
        };
    }
    // SAFETY: an `Isa` names only what the processor has, and the rest is the caller's promise.
    unsafe {
        match (job.isa.level(), job.form) {
            // Atomic accesses and most checks that stay do not vectorise, so AVX-512 would add build time only.
            #[cfg(target_arch = "x86_64")]
            (Level::Avx2 | Level::Avx512, Form::Racy) => compiled!(avx2, Racy),
            #[cfg(target_arch = "x86_64")]
            (Level::Avx2 | Level::Avx512, Form::Checked) => compiled!(avx2, Checked),
            #[cfg(target_arch = "x86_64")]
            (Level::Avx2, Form::Proved) => compiled!(avx2, Proved),
            #[cfg(target_arch = "x86_64")]
            (Level::Avx512, Form::Proved) => compiled!(avx512, Proved),
            #[cfg(not(target_arch = "x86_64"))]
            (_, Form::Checked) => compiled!(baseline, Checked),
            #[cfg(not(target_arch = "x86_64"))]
            (_, Form::Proved) => compiled!(baseline, Proved),
            // Few x86 processors need this, so one copy serves them.
            _ if cfg!(target_arch = "x86_64") && job.form != Form::Racy => {
                compiled!(baseline, Checked)
            }
            _ => compiled!(baseline, Racy),
        }
    }
}

#[inline(never)]
fn baseline(run: impl FnOnce()) {
    run()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
fn avx2(run: impl FnOnce()) {
    run()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(
    enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl"
)]
fn avx512(run: impl FnOnce()) {
    run()
}

const fn fits_a_block<const D: usize>(frame: Option<[usize; D]>) -> bool {
    let (mut len, mut d) = (1usize, 0);
    while let Some(frame) = frame
        && d < D
    {
        (len, d) = (len.saturating_mul(frame[d]), d + 1);
    }
    len <= MOST_CPU_THREADS
}

/// Tells which thread was running when a fault unwinds past it. A store for each would not vectorise.
struct Blame<'a>(&'a Cell<(usize, usize)>, (usize, usize));

impl Drop for Blame<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

#[inline(always)]
unsafe fn run<K: KernelBody<D>, const D: usize>(job: &Job<'_>, blocks: Range<usize>, form: Form) {
    let frames: [usize; D] = std::array::from_fn(|d| job.frames[d]);
    let frame = K::FRAME.unwrap_or_else(|| std::array::from_fn(|d| job.frame[d]));
    let is_for_threads = const { !matches!(K::STYLE, Style::Frames) };
    // No block is as large as such a frame, so its launches all have frame specs, and one thread a block.
    let may_have_threads =
        (is_for_threads || form == Form::Racy) && const { fits_a_block(K::FRAME) };
    let (threads, thread_range) = if may_have_threads {
        (
            // None is zero, and saying so spares each division by them a branch.
            std::array::from_fn(|d| job.shape.threads[d].max(1)),
            job.thread_range.clone(),
        )
    } else {
        ([1; D], 0..1)
    };
    for block_number in blocks {
        let first = Thread {
            thread: [0; D],
            threads,
            block: coordinates(block_number, frames),
            frames,
            frame,
            by_frames: !may_have_threads || job.shape.by_frames,
            executor: job.shape.executor,
            barrier: job
                .barrier
                .filter(|_| may_have_threads && form == Form::Racy),
            checks: form != Form::Proved,
            chunk: None,
            memory: job.memory,
        };
        // SAFETY: the caller's promise.
        let params = unsafe { K::Params::__read(&mut Words::new(job.words), form) };
        let params = ManuallyDrop::new(params);
        // SAFETY: parameters own nothing, and each thread gets a copy, as if it had read its own.
        let params = || unsafe { std::ptr::read(&*params) };
        let mut number = thread_range.start;
        if const { matches!(K::STYLE, Style::ThreadsWithLoops) } && form == Form::Proved {
            while job.widens_threads && thread_range.end - number >= LANES {
                let chunk = Some(number);
                _ = K::run(&Thread { chunk, ..first }, params());
                number += LANES;
            }
        }
        while number < thread_range.end {
            let start = coordinates(number, threads);
            let len = (threads[D - 1] - start[D - 1]).min(thread_range.end - number);
            for step in 0..len {
                let (mut thread, place) = (start, (block_number, number + step));
                thread[D - 1] += step;
                let blame =
                    (is_for_threads && form == Form::Proved).then(|| Blame(job.running, place));
                if blame.is_none() {
                    job.running.set(place);
                }
                _ = K::run(&Thread { thread, ..first }, params());
                std::mem::forget(blame);
            }
            number += len;
        }
    }
}
