//! `for` loops.

use super::call::Activation;
use super::message::Text;
use super::sequence::{Item, Sequence};
use super::{Flow, Kind, Place, Stage, Tree};
use crate::ir::{CompareOp, For, High, ParallelFor, Stmt, Type, Value, Workers};
use crate::twin::Callee;
use crate::twin::ast::{Expr, Pat, Site};

/// What a [`Kind::Iterator`] does with its source, `0`, and its argument, `1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "named after Rust's methods")]
pub enum Adaptor {
    /// Whatever `for` does with the source.
    IntoIter,
    /// The range `start..`, with the place that its overflow is reported at.
    Endless(Unkeyed<Site>),
    Rev,
    StepBy,
    Enumerate,
    Zip,
    Take,
    Skip,
    Copied,
    Map,
    /// A box of indices from `0` to `1`, shared out.
    ParallelFor(Workers),
    /// Such a box, all for this thread, with the steps `2` if there are any.
    Nest,
    /// The items of the loop `0`, each passed to a device function after the value `1`.
    Through(Unkeyed<fn() -> Callee>),
}

/// A part of an adaptor or a layout that does not tell types apart, so that all compare equal.
#[derive(Clone, Copy, Debug)]
pub struct Unkeyed<T>(pub T);

impl<T> PartialEq for Unkeyed<T> {
    fn eq(&self, _other: &Self) -> bool {
        true
    }
}

impl<T> Eq for Unkeyed<T> {}

/// An iterator over `args[0]`.
pub fn adapt(adaptor: Adaptor, args: &[Tree]) -> Flow<Tree> {
    Ok(Tree::positional(
        Kind::Iterator(adaptor),
        args.iter().cloned(),
    ))
}

/// [`adapt`], for an adaptor at `site` that may take `start..`.
pub fn adapt_at(adaptor: Adaptor, args: &[Tree], site: Site) -> Flow<Tree> {
    let args = args.iter().map(|arg| endless_at(arg.clone(), site));
    Ok(Tree::positional(Kind::Iterator(adaptor), args))
}

/// Makes `start..` an iterator, and leaves any other value as it is.
pub(super) fn endless_at(source: Tree, site: Site) -> Tree {
    match source {
        Tree::Record(Kind::Range { .. }, _) if source.get("end").is_none() => {
            Tree::positional(Kind::Iterator(Adaptor::Endless(Unkeyed(site))), [source])
        }
        other => other,
    }
}

/// `step_by`, which faults on a step of zero.
pub fn step_by(stage: &mut Stage, args: &[Tree], site: Site) -> Flow<Tree> {
    let moves = stage
        .ir
        .compare(CompareOp::Ne, args[1].scalar()?, Value::index(0));
    stage.check(moves, Text::Fixed(crate::lang::ZERO_STEP), Vec::new(), site)?;
    adapt_at(Adaptor::StepBy, args, site)
}

impl Stage {
    pub(super) fn for_loop(
        &mut self,
        here: &mut Activation,
        pattern: &Pat,
        over: Tree,
        body: &Expr,
        unroll: bool,
    ) -> Flow<()> {
        let mut run = |stage: &mut Self, item| {
            stage.destructure(here, pattern, Place::Value(item))?;
            stage.expr(here, body)
        };
        match over {
            Tree::Record(Kind::Iterator(Adaptor::ParallelFor(workers)), _) => {
                self.share(workers, &over, unroll, run)
            }
            _ => self.iterate(&over, unroll, &mut run),
        }
    }

    fn iterate(
        &mut self,
        over: &Tree,
        unroll: bool,
        run: &mut dyn FnMut(&mut Self, Tree) -> Flow<Tree>,
    ) -> Flow<()> {
        let (start, end, item, advance): (_, _, Item, _) = match over {
            Tree::Record(Kind::Iterator(Adaptor::Through(Unkeyed(function))), _) => {
                let (state, site) = (
                    over.field("1")?,
                    self.site.unwrap_or(std::panic::Location::caller()),
                );
                return self.iterate(over.field("0")?, unroll, &mut |stage, item| {
                    stage
                        .call(function(), vec![state.clone(), item], site)
                        .and_then(|item| run(stage, item))
                });
            }
            Tree::Record(Kind::Iterator(Adaptor::ParallelFor(workers)), _) => {
                return self.share(*workers, over, unroll, run);
            }
            Tree::Record(Kind::Iterator(Adaptor::Nest), _) => {
                return self.nest(over, &mut Vec::new(), unroll, run).map(drop);
            }
            Tree::Record(Kind::Range { inclusive: false }, _)
                if let Some(end) = over.get("end") =>
            {
                (
                    over.field("start")?.scalar()?,
                    end.scalar()?,
                    Box::new(|_, index| Ok(index.into())),
                    None,
                )
            }
            _ => {
                let Sequence {
                    any,
                    last,
                    item,
                    advance,
                    ..
                } = self.sequence(over)?;
                (Value::index(0), self.count_of(any, last), item, advance)
            }
        };
        let ask_for = |stage: &mut Self, position| {
            advance.as_ref().map_or(Ok(()), |advance| {
                let asked = stage.ir.add(position, Value::index(1));
                advance(stage, asked)
            })
        };
        self.count_through(
            [start, end, Value::of(start.ty(), 1)],
            unroll,
            |stage, index| {
                ask_for(stage, index)?;
                item(stage, index).and_then(|item| run(stage, item))
            },
        )?;
        // A loop finds its end by asking for one more.
        ask_for(self, end)
    }

    fn count_through(
        &mut self,
        [start, end, step]: [Value; 3],
        unroll: bool,
        body: impl FnOnce(&mut Self, Value) -> Flow<Tree>,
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
                is_rare: false,
                body,
            })));
        }
        Ok(Tree::unit())
    }

    /// The loops of the dimensions that `outer` has no index for yet.
    fn nest(
        &mut self,
        range: &Tree,
        outer: &mut Vec<Value>,
        unroll: bool,
        run: &mut dyn FnMut(&mut Self, Tree) -> Flow<Tree>,
    ) -> Flow<Tree> {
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
            |stage, index| {
                outer.push(index);
                stage.nest(range, outer, unroll, run)
            },
        )
    }

    fn share(
        &mut self,
        workers: Workers,
        range: &Tree,
        unroll: bool,
        mut run: impl FnMut(&mut Self, Tree) -> Flow<Tree>,
    ) -> Flow<()> {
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
        let body = self.loop_body(|stage| run(stage, item))?;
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
