//! `for` loops.
//!
//! A loop over a range, over one of the `Acc`'s loops or over a [sequence](super::sequence) is a loop of the IR. Any other
//! iterator is asked to `drive` the body, which it does in the kernel language, and mostly by a `for` over its own source.

use super::call::Activation;
use super::cursor::Cursor;
use super::sequence::Sequence;
use super::{Flow, Kind, Place, Stage, Tree, refuse};
use crate::ir::{For, High, ParallelFor, Stmt, Type, Value, Workers};
use crate::twin::Callee;
use crate::twin::ast::{Author, Expr, Pat, Site};

/// What a [`Kind::Iterator`] is. An adaptor has the fields of its struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "named after Rust's methods")]
pub enum Adaptor {
    Cursor(Cursor),
    Rev,
    StepBy,
    Enumerate,
    Zip,
    Take,
    Skip,
    Copied,
    Map,
    /// One that cannot tell how many items it has.
    Other,
    /// A box of indices from `0` to `1`, shared out.
    ParallelFor(Workers),
    /// Such a box, all for this thread, with the steps `2` if there are any.
    Nest,
    /// The items of the loop `0`, each passed to a device function after the value `1`.
    Through(Unkeyed<fn() -> Callee>),
}

/// A part of an adaptor that does not tell types apart, so that all compare equal.
#[derive(Clone, Copy, Debug)]
pub struct Unkeyed<T>(pub T);

impl<T> PartialEq for Unkeyed<T> {
    fn eq(&self, _other: &Self) -> bool {
        true
    }
}

impl<T> Eq for Unkeyed<T> {}

/// An iterator with these parts.
pub fn adapt(adaptor: Adaptor, parts: &[Tree]) -> Flow<Tree> {
    Ok(Tree::positional(
        Kind::Iterator(adaptor),
        parts.iter().cloned(),
    ))
}

/// Refuses an iterator whose items are shared among threads, for a use that depends on which items one thread gets.
pub fn refuse_shared(stage: &mut Stage, iterator: &Tree) -> Flow<Tree> {
    let is_shared = |part: &Tree| {
        matches!(
            part,
            Tree::Record(Kind::Iterator(Adaptor::ParallelFor(_)), _)
        )
    };
    if stage.value(iterator)?.any(&is_shared) {
        return not_by_item();
    }
    Ok(Tree::unit())
}

/// The twin of `next`, for the loops of the `Acc`.
pub fn not_by_item<T>() -> Flow<T> {
    refuse(
        "the loops of the `Acc` cannot be counted, paired or taken item by item, since a thread's share depends on the device; they take `map`, `filter`, `filter_map`, `flat_map` and consumers such as `sum`, directly and not through a variable's reference",
    )
}

type Run<'a> = &'a mut dyn FnMut(&mut Stage, Tree) -> Flow<Tree>;

impl Stage {
    pub(super) fn for_loop(
        &mut self,
        here: &mut Activation,
        (pattern, body): (&'static Pat, &'static Expr),
        iterator: Tree,
        drive: fn() -> Callee,
        unroll: bool,
        site: Site,
    ) -> Flow<Tree> {
        // An adaptor's own loop is the user's.
        let is_users = here.function.author == Author::User;
        let unroll = unroll || (self.unrolls && !is_users);
        let outer = std::mem::replace(&mut self.unrolls, false);
        let result = if self.is_counted(&iterator) {
            self.iterate(&iterator, unroll, &mut |stage, item| {
                stage.destructure(here, pattern, Place::Value(item))?;
                stage.expr(here, body)
            })
        } else {
            self.unrolls = unroll;
            let site = here.blamed(site);
            self.with_loop_body(here, (pattern, body), |stage, body| {
                stage.call(drive(), vec![iterator, body], site)
            })
        };
        self.unrolls = outer;
        result
    }

    /// Whether the IR has a loop for it.
    fn is_counted(&self, iterator: &Tree) -> bool {
        let is_box = matches!(
            iterator,
            Tree::Record(
                Kind::Iterator(Adaptor::ParallelFor(_) | Adaptor::Nest | Adaptor::Through(_)),
                _
            )
        );
        is_box || self.is_sequence(iterator)
    }

    fn iterate(&mut self, over: &Tree, unroll: bool, run: Run<'_>) -> Flow<Tree> {
        match over {
            Tree::Record(Kind::Iterator(Adaptor::Through(Unkeyed(function))), _) => {
                let (state, site) = (
                    over.field("1")?,
                    self.site.unwrap_or(std::panic::Location::caller()),
                );
                self.iterate(over.field("0")?, unroll, &mut |stage, item| {
                    stage
                        .call(function(), vec![state.clone(), item], site)
                        .and_then(|item| run(stage, item))
                })
            }
            Tree::Record(Kind::Iterator(Adaptor::ParallelFor(workers)), _) => self
                .share(*workers, over, unroll, run)
                .map(|()| Tree::unit()),
            Tree::Record(Kind::Iterator(Adaptor::Nest), _) => self.nest(over, &[], unroll, run),
            Tree::Record(Kind::Range { inclusive: false }, _)
                if let Some(end) = over.get("end") =>
            {
                let (start, end) = (over.field("start")?.scalar()?, end.scalar()?);
                let step = Value::of(start.ty(), 1);
                self.count_through([start, end, step], unroll, |stage, index| {
                    run(stage, index.into())
                })
            }
            // So that the loop has the range's own index.
            Tree::Record(Kind::Iterator(Adaptor::Map), _) => {
                let map = self.bind(over.field("map")?.clone(), true)?;
                self.iterate(over.field("source")?, unroll, &mut |stage, item| {
                    stage
                        .invoke(map.clone(), vec![item])
                        .and_then(|item| run(stage, item))
                })
            }
            _ => {
                let Sequence {
                    any, last, item, ..
                } = self.sequence(over)?;
                let count = self.count_of(any, last);
                self.count_through(
                    [Value::index(0), count, Value::index(1)],
                    unroll,
                    |stage, index| item(stage, index).and_then(|item| run(stage, item)),
                )
            }
        }
    }

    fn count_through(
        &mut self,
        [start, end, step]: [Value; 3],
        unroll: bool,
        mut body: impl FnMut(&mut Self, Value) -> Flow<Tree>,
    ) -> Flow<Tree> {
        if self.ir.count(start, end).known() != Some(0) {
            let index = self.ir.function.reg(start.ty());
            let body = self.loop_body(|stage| body(stage, index.into()))?;
            self.ir.push(Stmt::High(High::For(For {
                index,
                start,
                end,
                step,
                unroll,
                stays_rolled: false,
                body,
            })));
        }
        Ok(Tree::unit())
    }

    /// The loops of the dimensions that `outer` has no index for yet.
    fn nest(&mut self, range: &Tree, outer: &[Value], unroll: bool, run: Run<'_>) -> Flow<Tree> {
        let (start, end) = (range.field("0")?.leaves(), range.field("1")?.leaves());
        let dimension = outer.len();
        if dimension == end.len() {
            return run(self, index_like(range, outer)?);
        }
        let step = range
            .get("2")
            .map_or(Value::of(end[dimension].ty(), 1), |steps| {
                steps.leaves()[dimension]
            });
        self.count_through(
            [start[dimension], end[dimension], step],
            unroll,
            |stage, index| stage.nest(range, &[outer, &[index]].concat(), unroll, run),
        )
    }

    fn share(&mut self, workers: Workers, range: &Tree, unroll: bool, run: Run<'_>) -> Flow<()> {
        let (start, end) = (range.field("0")?.leaves(), range.field("1")?.leaves());
        let index: Vec<_> = end
            .iter()
            .map(|end| self.ir.function.reg(end.ty()))
            .collect();
        let values: Vec<_> = index.iter().copied().map(Value::Reg).collect();
        let (outer_frames, outer_loops) = (self.frames.len(), self.element_loops);
        let item = match workers {
            Workers::GridBlocks => {
                self.frames.push(values.clone());
                Tree::record(
                    Kind::Tuple,
                    [
                        ("index", Tree::array(&values)),
                        ("extents", Tree::array(&self.geometry.frame)),
                    ],
                )
            }
            Workers::GridThreads | Workers::BlockThreads => index_like(range, &values)?,
        };
        self.element_loops += usize::from(workers != Workers::GridBlocks);
        let body = self.loop_body(|stage| run(stage, item.clone()))?;
        self.frames.truncate(outer_frames);
        self.element_loops = outer_loops;
        self.ir.push(Stmt::High(High::ParallelFor(ParallelFor {
            workers,
            unroll,
            index,
            start,
            end,
            body,
        })));
        Ok(())
    }
}

/// An index in the form that the corners of `range` have.
fn index_like(range: &Tree, index: &[Value]) -> Flow<Tree> {
    Ok(if matches!(range.field("1")?, Tree::Scalar(_)) {
        index[0].into()
    } else {
        Tree::array(index)
    })
}

const _: () = assert!(
    size_of::<usize>() == Type::U64.size(),
    "kernels index with 64 bits, so the host must too"
);
