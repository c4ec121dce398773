//! From a staged kernel to a [`Program`].
//!
//! [`prepare`] runs for every device, and [`shape`] and [`lower`] for those that run the IR. A pass may
//! copy statements as they are, numbers and all, because `simplify` follows and numbers everything anew.

#![forbid(unsafe_code)]

mod accesses;
mod addresses;
mod alone;
mod barriers;
mod batches;
mod contract;
pub mod cpu;
mod dead;
mod faults;
mod geometry;
mod grain;
mod narrow;
mod one_barrier;
mod primitives;
mod promote;
mod ranges;
mod reach;
pub mod report;
mod rows;
mod selects;
mod share;
mod signs;
mod simplify;
mod uniformity;
mod waits;
mod widen;

use crate::backend::Limits;
use crate::ir::{Builder, Function, High, Op, Program, Stmt, Value, walk};
use crate::stage::{BlockShape, Floats, Staged, too_large};
use crate::{Error, Result};
use std::fmt;

pub use grain::Grain;
pub use ranges::{Facts, Ranges};

/// An optimised kernel, with what the back ends need to know of it.
pub struct Prepared {
    /// The kernel.
    pub staged: Staged,
    /// Whether the threads of a block wait for each other.
    pub has_barriers: bool,
    /// How many neighbours along the first dimension a GPU thread takes at once.
    pub pack: usize,
    /// How the CPU runs it, if it was staged for that.
    survey: Option<cpu::Survey>,
    /// For each buffer, whether the kernel is seen to read it.
    pub reads: Vec<bool>,
    /// For each parameter, what the kernel may do through it.
    pub reaches: Vec<reach::Reach>,
}

impl Prepared {
    /// How the CPU runs it.
    pub fn survey(&self) -> Result<&cpu::Survey> {
        let missing = || Error::Internal("the CPU was given another device's kernel".into());
        self.survey.as_ref().ok_or_else(missing)
    }
}

impl fmt::Display for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "// GPU elements in a pack: {}", self.pack)?;
        write!(f, "{}", self.staged.function)
    }
}

/// Optimises and analyses a kernel.
pub fn prepare(mut staged: Staged) -> Result<Prepared> {
    staged.function = optimise_with(staged.function, cpu::refuse_shared_variables)?;
    // The Rust form never fuses, and what is proved of it must be folded as it computes.
    if staged.floats != Floats::Exact && !staged.is_native {
        staged.function = contract::fuse(staged.function);
    }
    let survey = staged
        .is_native
        .then(|| cpu::Survey::of(&staged))
        .transpose()?;
    let (mut ir, body) = reopen(staged.function);
    rewrite(&mut ir, body, &mut |ir, stmt| {
        ir.extend(Some(stmt).filter(|stmt| !matches!(stmt, Stmt::High(High::Touch(_)))))
    });
    staged.function = optimise(ir.finish())?;
    dead::drop_unused_regions(&mut staged.function);
    if let Some(site) = uniformity::divergent_barrier(&staged) {
        let advice = "let all threads reach it, and put the condition around the work instead; `sync_block_threads_or` makes a condition the same for all";
        return Err(Error::unsupported(
            &staged.function.name,
            format!(
                "whether a thread reaches the barrier at {site} depends on the thread; {advice}"
            ),
        ));
    }
    Ok(Prepared {
        has_barriers: contains(&staged.function.body, is_barrier),
        pack: widen::pack(&staged),
        reads: reads(&staged),
        reaches: reach::of_params(&staged.function),
        survey,
        staged,
    })
}

fn reads(staged: &Staged) -> Vec<bool> {
    let Function { params, body, .. } = &staged.function;
    let (definitions, mut roots) = (Definitions::of(body), Vec::new());
    walk(body, &mut |stmt| {
        if let (Stmt::Let(..) | Stmt::LoadPack(..), Some(pointer)) = (stmt, accessed(stmt)) {
            roots.push(definitions.root(pointer));
        }
    });
    staged
        .buffers
        .iter()
        .map(|buffer| roots.contains(&params[buffer.position].into()))
        .collect()
}

/// A kernel in the form that back ends take.
pub struct Lowered {
    /// Its parameters are those of [`BlockShape`], the kernel's own, and then the two below.
    pub program: Program,
    /// Whether it takes the fault record, and a tag to put there.
    pub may_fault: bool,
    /// Whether it takes the log, and a tag to put there.
    pub prints: bool,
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
pub fn shape(prepared: &Prepared, shape: &BlockShape, limits: Limits) -> Result<Shaped> {
    let mut function = share::lower(prepared, shape);
    if shape.thread_count() == 1 && !prepared.staged.is_for_checker {
        function = alone::unsynchronise(function);
    }
    let function = optimise(selects::flatten(function))?;
    let function = optimise(addresses::split_constants(function))?;
    // Without its checks, PoCL 3 has sent all the threads of such a kernel the first one's way.
    let is_fragile = limits.one_barrier && contains(&function.body, is_barrier);
    Ok(Shaped {
        ranges: Ranges::of(&function, shape.thread_count() as u32, !is_fragile),
        function,
        shape: shape.clone(),
        is_for_checker: prepared.staged.is_for_checker,
        alignments: accesses::Alignments::of(&prepared.staged),
    })
}

/// Lowers a kernel for the launches that have `facts`. Any other would have undefined behaviour.
pub fn lower(shaped: &Shaped, facts: &Facts, limits: Limits) -> Result<Lowered> {
    let (mut function, shape) = (
        ranges::exploit(shaped.function.clone(), facts),
        &shaped.shape,
    );
    if limits.narrow_registers {
        function = narrow::indices(function, facts);
    }
    let mut function = optimise(function)?;
    // The checker must see each access of the source.
    if !shaped.is_for_checker {
        // A thread that is alone runs on a processor, whose compiler wants plain loops.
        if shape.thread_count() > 1 {
            function = match batches::unroll(function) {
                (unrolled, true) => optimise(addresses::split_constants(optimise(unrolled)?))?,
                (same, false) => same,
            };
        }
        function = accesses::combine(function, &shaped.alignments);
    }

    let context = faults::Context {
        shape,
        early_exit: limits.early_exit,
        is_for_checker: shaped.is_for_checker,
    };
    let (function, may_fault, prints) = faults::lower(function, context);
    let mut function = optimise(primitives::lower(function))?;
    if limits.one_barrier && contains(&function.body, is_barrier) {
        function = optimise(one_barrier::lower(function))?;
    }
    function = signs::lower(function);
    dead::drop_unused_regions(&mut function);
    let mut threads = shape.threads.clone();
    if limits.idle_thread && shape.thread_count() == 1 {
        (function, threads[0]) = (alone::with_idle_thread(function), 2);
    }
    let program =
        Program::new(function, threads).map_err(|invalid| Error::Internal(invalid.to_string()))?;
    Ok(Lowered {
        program,
        may_fault,
        prints,
    })
}

fn optimise(function: Function) -> Result<Function> {
    optimise_with(function, |_| {})
}

/// `inspect` sees the function before each round.
fn optimise_with(mut function: Function, inspect: fn(&mut Function)) -> Result<Function> {
    // Each round can expose work for the next: an unrolled loop makes an array's indices constant.
    const MOST_ROUNDS: usize = 16;
    for _ in 0..MOST_ROUNDS {
        inspect(&mut function);
        let before = size(&function.body);
        let promoted = promote::locals(&mut function);
        function = simplify::run(&function)
            .ok_or_else(|| Error::unsupported(&function.name, too_large()))?;
        dead::remove(&mut function);
        if !promoted && size(&function.body) == before {
            break;
        }
    }
    Ok(function)
}

/// The number of statements, at all depths. Notes do not count, so that they change no decision.
fn size(body: &[Stmt]) -> usize {
    let mut count = 0;
    walk(body, &mut |stmt| {
        count += usize::from(!matches!(stmt, Stmt::Note(_)))
    });
    count
}

/// Whether `test` holds for a statement at any depth.
fn contains(body: &[Stmt], test: impl Fn(&Stmt) -> bool) -> bool {
    body.iter().any(|stmt| stmt.any(&test))
}

fn is_barrier(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Barrier)
}

/// The pointer through which a statement reads or writes.
fn accessed(stmt: &Stmt) -> Option<Value> {
    match *stmt {
        Stmt::Let(_, Op::Load(pointer) | Op::Atomic { pointer, .. })
        | Stmt::Store(pointer, _)
        | Stmt::LoadPack(_, pointer)
        | Stmt::StorePack(pointer, _)
        | Stmt::High(High::Touch(pointer)) => Some(pointer),
        _ => None,
    }
}

/// The parts of an [`Op::Offset`].
struct Step {
    index: Value,
    stride: Value,
    confined: bool,
}

/// The operation that defines each register.
struct Definitions(Vec<Option<Op>>);

impl Definitions {
    fn of(body: &[Stmt]) -> Self {
        let mut definitions = Vec::new();
        walk(body, &mut |stmt| {
            if let Stmt::Let(reg, op) = stmt {
                let id = reg.id as usize;
                definitions.resize(definitions.len().max(id + 1), None);
                definitions[id] = Some(*op);
            }
        });
        Self(definitions)
    }

    fn get(&self, value: Value) -> Option<Op> {
        match value {
            Value::Reg(reg) => *self.0.get(reg.id as usize)?,
            Value::Const(_) => None,
        }
    }

    /// The offsets that lead from its root to a pointer.
    fn steps(&self, mut pointer: Value) -> Vec<Step> {
        let mut steps = Vec::new();
        while let Some(Op::Offset {
            base,
            index,
            stride,
            confined,
        }) = self.get(pointer)
        {
            steps.push(Step {
                index,
                stride,
                confined,
            });
            pointer = base;
        }
        steps.reverse();
        steps
    }

    /// The pointer that `pointer` is an offset of.
    fn root(&self, pointer: Value) -> Value {
        match self.get(pointer) {
            Some(Op::Offset { base, .. }) => self.root(base),
            _ => pointer,
        }
    }
}

/// Adds `body` with each statement replaced by what `replace` adds for it, innermost first.
fn rewrite(ir: &mut Builder, body: Vec<Stmt>, replace: &mut dyn FnMut(&mut Builder, Stmt)) {
    for mut stmt in body {
        for body in stmt.bodies_mut() {
            *body = ir.nested(|ir| rewrite(ir, std::mem::take(body), replace));
        }
        replace(ir, stmt);
    }
}

/// A builder for a new body, and the old one.
fn reopen(mut function: Function) -> (Builder, Vec<Stmt>) {
    let body = std::mem::take(&mut function.body);
    (Builder::new(function), body)
}
