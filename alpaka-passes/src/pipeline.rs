//! The passes, in their order.
//!
//! | Stage | Runs once for each | On |
//! | --- | --- | --- |
//! | [`prepare`] | kernel and shape of block | every device |
//! | [`shape`] | the same | those with a compiler of their own |
//! | [`lower`] | set of facts that launches have | the same |
//! | [`shape_for_cpu`], [`lower_for_cpu`] | as those two | the CPU |

use crate::analysis::ranges::{Facts, Ranges};
use crate::analysis::{leftovers, reach, uniformity};
use crate::inspect::{contains, is_barrier, is_grid_barrier};
use crate::legalise::{
    arrays, bf16, bool_comparisons, casts, divisors, exits, f16, float_sums, min_max, mul_add,
    quotients, rounding, rounding_by_sums, shifts, signs,
};
use crate::lower::wide_accesses::Pack;
use crate::lower::{block_extent, faults, grid_barriers, parallel_for, primitives, scale};
use crate::optimise::{
    accesses, addresses, barriers, batches, clean_up, contract, counters, dead, edges, facts,
    jumps, narrow, newton, reloads, selects, single_thread, unroll,
};
use crate::quirks::{gangs, idle_thread, one_barrier};
use crate::runner::{Run, Runner};
use crate::tiles;
use alpaka_ir::backend::{Legalisations, Limits};
use alpaka_ir::kernel::{BlockShape, Floats, Staged};
use alpaka_ir::{Error, Function, Program, Result};
use std::fmt;

/// An optimised kernel, with what the back ends need to know of it.
pub struct Prepared {
    /// The kernel.
    pub staged: Staged,
    /// Whether the threads of a block wait for each other.
    pub has_barriers: bool,
    /// Whether the blocks do too, and so must all run at once.
    pub has_grid_barriers: bool,
    /// Whether each thread sums a share of an atomic counter over all its frames, and adds that at its end.
    pub has_busy_counter: bool,
    /// See [`tile_threads`].
    pub tile_threads: Option<usize>,
    /// The neighbours that a GPU thread takes at once.
    pub pack: Pack,
    /// For each buffer, whether the kernel is seen to read it.
    pub reads: Vec<bool>,
    /// For each parameter, what the kernel may do through it.
    pub reaches: Vec<reach::Reach>,
}

impl fmt::Display for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "// GPU elements in a pack: {}",
            self.pack.rows * self.pack.columns
        )?;
        write!(f, "{}", self.staged.function)
    }
}

/// The threads that a block should have, if the kernel has tiles. Any other power of two is slower.
pub fn tile_threads(staged: &Staged) -> Option<usize> {
    (staged.tiles).map(|target| tiles::threads(&staged.function.body, target))
}

/// Optimises and analyses a kernel, for blocks with the extent `threads`.
pub fn prepare(mut staged: Staged, threads: &[usize], runner: &mut Runner) -> Result<Prepared> {
    let tile_threads = tile_threads(&staged);
    // Starting from nothing makes the staged function a change, so that the log shows it.
    let mut run = runner.start(Function::default());
    run.pass("staging", |_| std::mem::take(&mut staged.function))?;
    run.pass("fix the block's extent", |function| {
        block_extent::fix(function, threads)
    })?;
    run.try_pass("clean up", clean_up)?;
    run.try_pass("size regions", |function| {
        block_extent::size_regions(function, &mut staged.declared)
    })?;
    // The Rust form never fuses, and its IR must be folded as it computes.
    if staged.floats != Floats::Exact && !staged.is_portable {
        run.pass("contract", contract::fuse)?;
        run.try_pass("clean up", clean_up)?;
    }
    // Before unrolling, which differs among devices, so that all refuse the same kernels.
    uniformity::check_barriers(&run.function, staged.rank)?;
    let mut has_busy_counter = false;
    if !staged.is_for_checker && !staged.is_portable {
        run.pass("jumps to branches", jumps::to_branches)?;
        run.pass("choose loops to unroll", unroll::mark)?;
        run.try_pass("clean up", clean_up)?;
        run.pass("privatise counters", |mut function| {
            (function, has_busy_counter) = counters::privatise(function);
            function
        })?;
        run.pass("selects", selects::flatten)?;
        run.try_pass("clean up", clean_up)?;
    }
    if let Some(target) = staged.tiles {
        run.pass("drop unused regions", dead::drop_unused_regions)?;
        run.pass("lower tiles", |function| {
            tiles::lower(function, &staged, target, threads.iter().product())
        })?;
        run.try_pass("clean up", clean_up)?;
    }
    run.pass("drop unused regions", dead::drop_unused_regions)?;
    staged.function = run.function;
    Ok(Prepared {
        has_barriers: contains(&staged.function.body, is_barrier),
        has_grid_barriers: contains(&staged.function.body, is_grid_barrier),
        has_busy_counter,
        tile_threads,
        pack: Pack::of(&staged),
        reads: reach::read_buffers(&staged),
        reaches: reach::of_params(&staged.function),
        staged,
    })
}

/// What one thread of a kernel does, for one shape of block, with all its checks.
pub struct Shaped {
    function: Function,
    /// Its blocks.
    pub shape: BlockShape,
    is_for_checker: bool,
    alignments: accesses::Alignments,
    /// Finds the facts of a launch.
    pub ranges: Ranges,
}

/// Shares a kernel's loops among the threads of such blocks.
pub fn shape(
    prepared: &Prepared,
    shape: &BlockShape,
    limits: Limits,
    runner: &mut Runner,
) -> Result<Shaped> {
    let (staged, threads) = (&prepared.staged, shape.thread_count());
    if staged.is_for_checker && shape.by_frames {
        leftovers::check(&staged.function)?;
    }
    let mut run = runner.start(staged.function.clone());
    run.pass("lower parallel loops", |function| {
        parallel_for::lower(function, staged, prepared.pack, shape)
    })?;
    if limits.narrow_registers && !staged.is_for_checker {
        run.pass("choose loops over long arrays", unroll::mark_long_arrays)?;
    }
    if threads == 1 && !staged.is_for_checker {
        run.pass("unsynchronise", single_thread::unsynchronise)?;
    }
    run.pass("selects", selects::flatten)?;
    run.try_pass("clean up", clean_up)?;
    run.pass("reorder addresses", addresses::reorder)?;
    run.try_pass("clean up", clean_up)?;

    let function = run.function;
    // Without its checks, PoCL 3 has sent all the threads of such a kernel the first one's way.
    let is_fragile = limits.one_barrier && contains(&function.body, is_barrier);
    let alignments = accesses::Alignments::of(staged);
    let ranges = Ranges::of(&function, threads as u32, !is_fragile);
    Ok(Shaped {
        ranges: ranges.with_alignments(&function, &alignments.wanted(&function)),
        function,
        shape: shape.clone(),
        is_for_checker: staged.is_for_checker,
        alignments,
    })
}

/// As [`shape`], for the CPU's vectoriser.
pub fn shape_for_cpu(
    prepared: &Prepared,
    shape: &BlockShape,
    runner: &mut Runner,
) -> Result<Shaped> {
    let (staged, threads) = (&prepared.staged, shape.thread_count());
    let mut run = runner.start(staged.function.clone());
    run.pass("lower parallel loops", |function| {
        parallel_for::lower(function, staged, Pack::SINGLE, shape)
    })?;
    run.try_pass("clean up", clean_up)?;
    run.pass("selects", selects::flatten)?;
    run.pass("forward loads", reloads::forward)?;
    run.try_pass("clean up", clean_up)?;
    run.pass("drop unused regions", dead::drop_unused_regions)?;
    Ok(Shaped {
        ranges: Ranges::of(&run.function, threads as u32, true),
        function: run.function,
        shape: shape.clone(),
        is_for_checker: false,
        alignments: accesses::Alignments::of(staged),
    })
}

/// The function that the CPU's vectoriser takes, for the launches that have `facts`. It still has its checks,
/// prints and counted loops. Its ids are those that the facts speak of, so no clean-up may follow.
pub fn lower_for_cpu(shaped: &Shaped, facts: &Facts, runner: &mut Runner) -> Result<Function> {
    let mut run = runner.start(shaped.function.clone());
    run.pass("use facts", |function| facts::exploit(function, facts))?;
    Ok(run.function)
}

/// A kernel in the form that back ends take.
pub struct Lowered {
    /// Its parameters are those of [`BlockShape`], the kernel's own, and then the three below.
    pub program: Program,
    /// Whether it takes a counter for barriers of the grid.
    pub has_grid_barriers: bool,
    /// Whether it takes the fault record, and a tag to put there.
    pub may_fault: bool,
    /// Whether it takes the log, and a tag to put there.
    pub prints: bool,
}

/// Lowers a kernel for the launches that have `facts`. Any other would have undefined behaviour.
pub fn lower(
    shaped: &Shaped,
    facts: &Facts,
    limits: Limits,
    runner: &mut Runner,
) -> Result<Lowered> {
    let &Shaped {
        ref shape,
        is_for_checker,
        ..
    } = shaped;
    let is_single_thread = shape.thread_count() == 1;
    let mut run = runner.start(shaped.function.clone());
    run.pass("use facts", |function| facts::exploit(function, facts))?;
    if limits.narrow_registers {
        run.pass("narrow indices", |function| {
            narrow::indices(function, facts)
        })?;
    }
    run.try_pass("clean up", clean_up)?;

    // The checker must see each access and each barrier of the source.
    if !is_for_checker {
        // A thread that is alone runs on a CPU, whose compiler wants plain loops.
        let zeros = shaped.alignments.zeros(&shaped.function, facts);
        speed_up_accesses(&mut run, &zeros, limits, !is_single_thread)?;
        run.pass("drop idle barriers", barriers::drop_idle)?;
        if is_single_thread && limits.gangs {
            run.pass("split off edges", edges::split_off)?;
            run.try_pass("clean up", clean_up)?;
        }
    }
    if limits.newton_steps {
        run.pass("group divisions and roots", newton::group)?;
    }
    run.pass("lower scaling", scale::lower)?;

    let has_grid_barriers = contains(&run.function.body, is_grid_barrier);
    if has_grid_barriers {
        run.pass("lower grid barriers", |function| {
            grid_barriers::lower(function, shape.threads.len())
        })?;
    }
    let (mut may_fault, mut prints) = (false, false);
    run.pass("lower faults", |mut function| {
        let context = faults::Context {
            shape,
            early_exit: limits.early_exit,
            shallow_branches: limits.shallow_branches,
            is_for_checker,
        };
        (function, may_fault, prints) = faults::lower(function, context);
        function
    })?;
    run.pass("lower to primitives", primitives::lower)?;
    run.try_pass("clean up", clean_up)?;

    if limits.one_barrier && contains(&run.function.body, is_barrier) {
        run.pass("one barrier", one_barrier::lower)?;
        run.try_pass("clean up", clean_up)?;
    }
    let mut threads = shape.threads.clone();
    if limits.gangs {
        run.pass("form gangs", |function| {
            let formed = gangs::form(&function, shape.thread_count());
            if formed.is_some() {
                threads = vec![shape.thread_count() / gangs::LANES];
            }
            formed.unwrap_or(function)
        })?;
    }
    run.pass("signs", signs::lower)?;
    run_legalisations(&mut run, limits.legalisations)?;
    run.pass("drop unused regions", dead::drop_unused_regions)?;
    if limits.idle_thread && is_single_thread {
        run.pass("idle thread", idle_thread::add)?;
        threads[0] = 2;
    }
    Ok(Lowered {
        program: finish(run, threads)?,
        has_grid_barriers,
        may_fault,
        prints,
    })
}

/// Loads each value once, early, and together with its neighbours. `zeros` has the alignments of the parameters.
fn speed_up_accesses(
    run: &mut Run<'_>,
    zeros: &[u32],
    limits: Limits,
    may_batch: bool,
) -> Result<()> {
    let mut has_batches = false;
    if may_batch {
        run.pass("combine accesses", |function| {
            accesses::combine(function, zeros, false)
        })?;
        run.pass("batch loads", |mut function| {
            (function, has_batches) = batches::unroll(function);
            function
        })?;
    }
    if has_batches {
        run.try_pass("clean up", clean_up)?;
        run.pass("reorder addresses", addresses::reorder)?;
        run.try_pass("clean up", clean_up)?;
    }
    if may_batch {
        run.pass("speculate", selects::speculate)?;
    }
    run.pass("forward loads", reloads::forward)?;
    run.try_pass("clean up", clean_up)?;
    run.pass("combine accesses", |function| {
        accesses::combine(function, zeros, limits.reads_words)
    })
}

/// Legalises a program that was built by hand, as the back ends' tests do. [`lower`] does the same for a kernel.
pub fn legalise(program: &Program, wanted: Legalisations) -> Result<Program> {
    let mut runner = Runner::default();
    let mut run = runner.start(program.function().clone());
    run_legalisations(&mut run, wanted)?;
    finish(run, program.block().to_vec())
}

/// The first four add operations and loops, which the later ones rewrite.
fn run_legalisations(run: &mut Run<'_>, wanted: Legalisations) -> Result<()> {
    if let Some(hardware) = wanted.expand_float_sums {
        run.pass("expand float sums", |function| {
            float_sums::expand(function, hardware)
        })?;
    }
    if wanted.type_arrays {
        run.pass("type arrays", arrays::assign_types)?;
    }
    if let Some(start) = wanted.refine_quotients {
        run.pass("refine quotients and roots", |function| {
            quotients::refine(function, start)
        })?;
    }
    if wanted.widen_mul_add {
        run.pass("widen multiply-adds", mul_add::widen)?;
    }
    if wanted.expand_f16 {
        run.pass("expand f16", f16::to_arithmetic)?;
    }
    if wanted.mask_shifts {
        run.pass("mask shifts", shifts::mask)?;
    }
    if wanted.expand_bool_comparisons {
        run.pass("expand bool comparisons", bool_comparisons::to_logic)?;
    }
    if wanted.guard_divisors {
        run.pass("guard divisors", divisors::guard)?;
    }
    if wanted.expand_min_max {
        run.pass("expand min and max", min_max::to_selects)?;
    }
    if wanted.saturate_casts {
        run.pass("saturate casts", casts::saturate)?;
    }
    if wanted.expand_bf16 {
        run.pass("expand bf16", bf16::to_integers)?;
    }
    if let Some(guard) = wanted.guard_rounding {
        run.pass("guard rounding", |function| {
            rounding::guard(function, guard)
        })?;
    }
    if !wanted.expand_rounding.is_empty() {
        run.pass("expand rounding", |function| {
            rounding_by_sums::to_sums(function, wanted.expand_rounding)
        })?;
    }
    if wanted.structure_exits {
        run.pass("structure exits", exits::structure)?;
    }
    Ok(())
}

fn finish(run: Run<'_>, block: Vec<usize>) -> Result<Program> {
    Program::new(run.function, block).map_err(|invalid| Error::Internal(invalid.to_string()))
}
