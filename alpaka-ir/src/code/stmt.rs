//! Statements and control flow.

use super::{MatrixStmt, Op, Order, Reg, RegionId, Scope, Site, TileStmt, Value, Var};

/// Names a [`Stmt::Block`]. Unique in the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// Names the text of a fault or a print, which stays on the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MessageId(pub u32);

/// One step of a thread.
#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    /// Defines a register.
    Let(Reg, Op),
    /// Assigns a variable.
    Set(Var, Value),
    /// Writes `.1` at the aligned pointer `.0`. The types are those of [`Op::Load`].
    Store(Value, Value),
    /// Reads consecutive values at the `Global` or `ReadOnly` pointer `.1` in one access: two or
    /// four 32-bit numbers or two 64-bit ones, of one type, aligned to their whole size.
    /// Only CUDA also takes a `Shared` pointer.
    LoadPack(Vec<Reg>, Value),
    /// Writes at the pointer `.0` as `LoadPack` reads.
    StorePack(Value, Vec<Value>),
    /// Runs `.1` if the `Bool` holds, and `.2` if not.
    If(Value, Vec<Stmt>, Vec<Stmt>),
    /// Runs its statements once, or until one leaves the label.
    Block(Label, Vec<Stmt>),
    /// Repeats until a statement leaves a block around it.
    Loop(Vec<Stmt>),
    /// Goes on after the enclosing block with this label. It is the last statement of its list.
    Leave(Label),
    /// Waits for the block's threads, and shows them each other's shared and global writes.
    ///
    /// All the threads reach the same barrier, except that where
    /// [`Limits::early_exit`](crate::backend::Limits::early_exit) holds, some may have ended.
    Barrier,
    /// Waits as a [`WarpOp`](super::WarpOp) with this mask does, and shows its lanes each other's writes.
    WarpBarrier(Value),
    /// Orders the thread's shared and global accesses. Never `Relaxed`.
    Fence(Order, Scope),
    /// An instruction of a matrix unit.
    Matrix(Box<MatrixStmt>),
    /// Does nothing. Only the simulator's programs keep these.
    Note(Note),
    /// Lowered before a back end sees it.
    High(High),
}

/// What a checker or a pass must know of the source. A checker judges nothing that lacks a place: that is the compiler's own.
#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// The place of the next access, barrier, warp operation or `Loop`, and an access's subscripts.
    At(Site, Vec<Value>),
    /// The thread has failed a check. What goes wrong from here on follows from that.
    Failure,
    /// The bytes of a region are the product of these `U64`s, which must fold to constants. Only a
    /// [`Staged`](crate::kernel::Staged) kernel has it, with the place of the declaration.
    Size(RegionId, Vec<Value>, Option<Site>),
}

/// A statement that keeps the user's intent for the passes.
#[derive(Clone, Debug, PartialEq)]
pub enum High {
    /// A counted loop.
    For(For),
    /// A loop whose indices are shared out.
    ParallelFor(ParallelFor),
    /// A condition whose failure is a fault.
    Check(Check),
    /// Logs the values for the host to format.
    Print(MessageId, Vec<Value>),
    /// Waits for all the blocks, and shows them each other's global writes. All the threads of the grid reach it,
    /// and it stands between two [`Barrier`](Stmt::Barrier)s.
    GridBarrier,
    /// Says that the branch in which it stands is rarely taken. Only the CPU's kernels have it.
    Rare,
    /// Asks for the cache line at an address, which need not be valid, and is the same in all threads. Only the CPU's kernels have it.
    Prefetch(Value),
    /// An operation on tiles. It is lowered before the kernel is shaped.
    Tile(Box<TileStmt>),
    /// The result of the [`Lambda`](super::Lambda) whose body it ends.
    Yield(Value),
}

/// Runs `body` for `start`, `start + step` and so on below `end`. The index never wraps.
#[derive(Clone, Debug, PartialEq)]
pub struct For {
    /// An integer, defined in `body`.
    pub index: Reg,
    /// The first index.
    pub start: Value,
    /// The bound.
    pub end: Value,
    /// Positive.
    pub step: Value,
    /// Whether the user asked to unroll it.
    pub unroll: bool,
    /// Whether its body should not be copied: it takes only what a faster path has left, or has its final form.
    pub stays_rolled: bool,
    /// What runs for each index.
    pub body: Vec<Stmt>,
}

/// Runs `body` for those indices of a box that fall to this worker.
///
/// Who gets an index depends only on the launch and the index's distance from `start`.
#[derive(Clone, Debug, PartialEq)]
pub struct ParallelFor {
    /// Among whom the indices are shared.
    pub workers: Workers,
    /// One integer for each dimension, defined in `body`.
    pub index: Vec<Reg>,
    /// The box's first corner.
    pub start: Vec<Value>,
    /// One past its last corner.
    pub end: Vec<Value>,
    /// Whether the user asked to unroll it.
    pub unroll: bool,
    /// What runs for each index.
    pub body: Vec<Stmt>,
}

/// Among whom a [`ParallelFor`] divides its indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workers {
    /// All the threads of the grid.
    GridThreads,
    /// The blocks of the grid. A block's threads get the same indices.
    GridBlocks,
    /// The threads of one block.
    BlockThreads,
}

/// Unless `holds`, records a fault, after which the thread touches no memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// A `Bool`.
    pub holds: Value,
    /// What to tell the user.
    pub message: MessageId,
    /// The values that the message shows.
    pub values: Vec<Value>,
}

impl Stmt {
    /// The lists nested directly in this statement.
    pub fn bodies(&self) -> impl Iterator<Item = &Vec<Stmt>> {
        let bodies = match self {
            Self::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Self::Block(_, body)
            | Self::Loop(body)
            | Self::High(
                High::For(For { body, .. }) | High::ParallelFor(ParallelFor { body, .. }),
            ) => [Some(body), None],
            Self::High(High::Tile(tile)) => [tile.op.lambda().map(|lambda| &lambda.body), None],
            Self::Let(..)
            | Self::Set(..)
            | Self::Store(..)
            | Self::LoadPack(..)
            | Self::StorePack(..)
            | Self::Leave(_)
            | Self::Barrier
            | Self::WarpBarrier(_)
            | Self::Fence(..)
            | Self::Matrix(_)
            | Self::Note(_)
            | Self::High(
                High::Check(_)
                | High::Print(..)
                | High::GridBarrier
                | High::Rare
                | High::Prefetch(_)
                | High::Yield(_),
            ) => [None, None],
        };
        bodies.into_iter().flatten()
    }

    /// The lists nested directly in this statement.
    pub fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Vec<Stmt>> {
        let bodies = match self {
            Self::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Self::Block(_, body)
            | Self::Loop(body)
            | Self::High(
                High::For(For { body, .. }) | High::ParallelFor(ParallelFor { body, .. }),
            ) => [Some(body), None],
            Self::High(High::Tile(tile)) => {
                [tile.op.lambda_mut().map(|lambda| &mut lambda.body), None]
            }
            Self::Let(..)
            | Self::Set(..)
            | Self::Store(..)
            | Self::LoadPack(..)
            | Self::StorePack(..)
            | Self::Leave(_)
            | Self::Barrier
            | Self::WarpBarrier(_)
            | Self::Fence(..)
            | Self::Matrix(_)
            | Self::Note(_)
            | Self::High(
                High::Check(_)
                | High::Print(..)
                | High::GridBarrier
                | High::Rare
                | High::Prefetch(_)
                | High::Yield(_),
            ) => [None, None],
        };
        bodies.into_iter().flatten()
    }

    /// Visits the statement's own operands, not those of nested lists.
    pub fn operands_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Self::Let(_, op) => op.operands_mut(visit),
            Self::Set(_, value)
            | Self::WarpBarrier(value)
            | Self::LoadPack(_, value)
            | Self::High(High::Prefetch(value) | High::Yield(value))
            | Self::If(value, ..) => visit(value),
            Self::Matrix(matrix) => matrix.operands.iter_mut().for_each(visit),
            Self::High(High::Tile(tile)) => {
                let patch = tile.op.patch_mut().into_iter();
                patch.flat_map(|patch| patch.values_mut()).for_each(visit)
            }
            Self::Store(a, b) => [a, b].into_iter().for_each(visit),
            Self::High(High::For(For {
                start, end, step, ..
            })) => [start, end, step].into_iter().for_each(visit),
            Self::StorePack(pointer, values) => [pointer].into_iter().chain(values).for_each(visit),
            Self::High(High::ParallelFor(parallel)) => parallel
                .start
                .iter_mut()
                .chain(&mut parallel.end)
                .for_each(visit),
            Self::High(High::Check(Check { holds, values, .. })) => {
                [holds].into_iter().chain(values).for_each(visit)
            }
            Self::High(High::Print(_, values))
            | Self::Note(Note::At(_, values) | Note::Size(_, values, _)) => {
                values.iter_mut().for_each(visit)
            }
            Self::Block(..)
            | Self::Loop(_)
            | Self::Leave(_)
            | Self::Barrier
            | Self::Fence(..)
            | Self::High(High::GridBarrier | High::Rare)
            | Self::Note(Note::Failure) => {}
        }
    }

    /// Visits the statement's own operands, not those of nested lists.
    pub fn operands(&self, mut visit: impl FnMut(Value)) {
        match self {
            Self::If(condition, ..) => visit(*condition),
            Self::Block(..) | Self::Loop(_) => {}
            Self::High(High::Tile(tile)) if tile.op.lambda().is_some() => {}
            Self::High(High::For(For {
                start, end, step, ..
            })) => [*start, *end, *step].into_iter().for_each(visit),
            Self::High(High::ParallelFor(parallel)) => parallel
                .start
                .iter()
                .chain(&parallel.end)
                .copied()
                .for_each(visit),
            // The others nest nothing, so a copy is cheap.
            flat => flat.clone().operands_mut(|value| visit(*value)),
        }
    }

    /// The registers that the statement defines: for what follows, or for a loop's body.
    pub fn defines(&self) -> &[Reg] {
        match self {
            Self::Let(reg, _) | Self::High(High::For(For { index: reg, .. })) => {
                std::slice::from_ref(reg)
            }
            Self::LoadPack(regs, _)
            | Self::High(High::ParallelFor(ParallelFor { index: regs, .. })) => regs,
            Self::Matrix(matrix) => &matrix.results,
            Self::High(High::Tile(tile)) => tile.op.lambda().map_or(&[], |lambda| &lambda.params),
            Self::Set(..)
            | Self::Store(..)
            | Self::StorePack(..)
            | Self::If(..)
            | Self::Block(..)
            | Self::Loop(_)
            | Self::Leave(_)
            | Self::Barrier
            | Self::WarpBarrier(_)
            | Self::Fence(..)
            | Self::Note(_)
            | Self::High(
                High::Check(_)
                | High::Print(..)
                | High::GridBarrier
                | High::Rare
                | High::Prefetch(_)
                | High::Yield(_),
            ) => &[],
        }
    }

    /// Whether a body of it may run more than once.
    pub fn is_loop(&self) -> bool {
        matches!(
            self,
            Self::Loop(_) | Self::High(High::For(_) | High::ParallelFor(_) | High::Tile(_))
        )
    }

    /// Whether `test` holds for this statement or one nested in it.
    pub fn any(&self, test: &dyn Fn(&Stmt) -> bool) -> bool {
        test(self) || self.bodies().flatten().any(|stmt| stmt.any(test))
    }
}

/// Visits every statement at every depth, in source order.
pub fn walk<'a>(body: &'a [Stmt], visit: &mut dyn FnMut(&'a Stmt)) {
    for stmt in body {
        visit(stmt);
        stmt.bodies().for_each(|body| walk(body, visit));
    }
}

/// The number of statements, at all depths. The checker's notes do not count, so that a pass's size
/// limits give the same result with and without them.
pub fn size(body: &[Stmt]) -> usize {
    let mut count = 0;
    walk(body, &mut |stmt| {
        count += usize::from(!matches!(stmt, Stmt::Note(_)))
    });
    count
}

/// The most loops that are nested in each other.
pub fn loop_depth(body: &[Stmt]) -> usize {
    let depths = body.iter().map(|stmt| {
        let inner = stmt.bodies().map(|body| loop_depth(body)).max();
        usize::from(stmt.is_loop()) + inner.unwrap_or(0)
    });
    depths.max().unwrap_or(0)
}
