//! Finds the views of which a launch overwrites a whole box, and reads nothing.
//!
//! Each frame's part of such a view can be gathered in the cache, and then stored past it.

use crate::analysis::ranges::Trace;
use crate::inspect::{Definitions, Step, accessed};
use alpaka_ir::kernel::{BufferParam, Geometry, Staged};
use alpaka_ir::{High, Op, ParallelFor, Reg, Space, Stmt, Type, Value, Workers, walk};
use std::ops::Range;

/// A view that is used only by one element loop, which stores to it at its own index on every trip.
pub struct Candidate {
    /// The position of its pointer among the arguments.
    position: usize,
    element_bytes: usize,
    /// The loop's first index.
    index: Reg,
}

/// Such a view in one launch.
#[derive(Clone)]
pub struct Output {
    /// The position of its pointer among the arguments.
    pub position: usize,
    /// The size of an element, which has no padding.
    pub element_bytes: usize,
    /// The loop's indices in each dimension.
    pub indices: Vec<Range<usize>>,
}

impl Candidate {
    pub(super) fn all(staged: &Staged, definitions: &Definitions) -> Vec<Self> {
        // Nothing can leave a list that has no block around it, so all of its statements run.
        let loops = staged.function.body.iter().filter_map(|stmt| match stmt {
            Stmt::High(High::ParallelFor(parallel)) if parallel.workers == Workers::GridThreads => {
                Some(parallel)
            }
            _ => None,
        });
        let views = staged
            .buffers
            .iter()
            .filter(|view| view.rank == staged.rank);
        loops
            .flat_map(|parallel| {
                views
                    .clone()
                    .filter_map(|view| Self::of(staged, definitions, parallel, view))
            })
            .collect()
    }

    fn of(
        staged: &Staged,
        definitions: &Definitions,
        parallel: &ParallelFor,
        view: &BufferParam,
    ) -> Option<Self> {
        let root = Value::from(staged.function.params[view.position]);
        let is_its = |pointer: &Value| {
            pointer.ty() == Type::Ptr(Space::Global) && definitions.root(*pointer) == root
        };
        // A pointer that is selected, or kept in a variable, has no root to tell its view by.
        let mut uses = 0;
        walk(&staged.function.body, &mut |stmt| {
            if !matches!(stmt, Stmt::Let(_, Op::Offset { .. })) {
                stmt.operands(|value| uses += usize::from(is_its(&value)));
            }
        });
        let mut stored = Vec::new();
        for stmt in &parallel.body {
            let Some(pointer) = accessed(stmt).filter(is_its) else {
                continue;
            };
            let steps = definitions.steps(pointer);
            let (subscripts, fields) = steps.split_at_checked(view.rank)?;
            let is_own = |(step, &index): (&Step, &Reg)| {
                step.confined
                    && (step.index == index.into()
                        || definitions.get(step.index) == Some(Op::Cast(index.into())))
            };
            subscripts
                .iter()
                .zip(&parallel.index)
                .all(is_own)
                .then_some(())?;
            let offset = fields
                .iter()
                .map(|step| step.index.known()?.checked_mul(step.stride.known()?))
                .sum::<Option<u64>>()?;
            match *stmt {
                Stmt::Store(_, value) => stored.push((offset, value.ty().size() as u64)),
                Stmt::High(High::Touch(_)) => {}
                _ => return None,
            }
            uses -= 1;
        }
        stored.sort_unstable();
        stored.dedup();
        let covered = stored.into_iter().try_fold(0, |end, (offset, bytes)| {
            (offset == end).then_some(end + bytes)
        })?;
        (uses == 0 && covered == view.element_bytes as u64 && covered > 0).then(|| Self {
            position: view.position - Geometry::PARTS * staged.rank,
            element_bytes: view.element_bytes,
            index: parallel.index[0],
        })
    }

    /// What it is in a launch, if `share` is its loop and the same for all blocks.
    pub(super) fn output(&self, parallel: &ParallelFor, trace: &mut Trace<'_>) -> Option<Output> {
        let mut number = |value: Value| usize::try_from(trace.interval(value).single()?).ok();
        let corners = parallel.start.iter().zip(&parallel.end);
        (parallel.index[0] == self.index).then_some(())?;
        Some(Output {
            position: self.position,
            element_bytes: self.element_bytes,
            indices: corners
                .map(|(&start, &end)| Some(number(start)?..number(end)?))
                .collect::<Option<_>>()?,
        })
    }
}
