//! Iterators. Every one that kernels have can count its items and compute any one of them.

use super::iterate::{Adaptor, Unkeyed};
use super::memory::{array_len, kind};
use super::message::Text;
use super::tree::mismatch;
use super::view::ViewParts;
use super::{Flow, Kind, Place, Pointer, Stage, Tree, refuse};
use crate::ir::{BinaryOp, CompareOp, Op, Value, eval};
use crate::lang::ops::ADDITION_OVERFLOW;
use crate::twin::ast::Site;

/// Computes the item at a position.
pub(super) type Item = Box<dyn Fn(&mut Stage, Value) -> Flow<Tree>>;

/// Faults if a `start..` in an iterator overflows once the iterator has been asked for so many items.
///
/// std's adaptors ask their sources for items that they never give: `zip` asks its first before it finds
/// its second empty, and `skip` asks for those that it skips.
pub(super) type Advance = Box<dyn Fn(&mut Stage, Value) -> Flow<()>>;

/// The items of an iterator. A count could not tell 2^64 items from none.
pub(super) struct Sequence {
    pub any: Value,
    /// The last position, a `U64`, if there is any.
    pub last: Value,
    /// Whether it goes on past that, with positions that wrap as the items of `start..` do.
    is_endless: bool,
    pub item: Item,
    /// There is none if nothing can overflow.
    pub advance: Option<Advance>,
}

impl Stage {
    fn counted(&mut self, count: Value, item: Item) -> Sequence {
        Sequence {
            any: self.ir.compare(CompareOp::Ne, count, Value::index(0)),
            last: self.ir.sub(count, Value::index(1)),
            is_endless: false,
            item,
            advance: None,
        }
    }

    /// The number of items of a sequence that has this `any` and `last`.
    pub(super) fn count_of(&mut self, any: Value, last: Value) -> Value {
        let [zero, one] = [0, 1].map(Value::index);
        if let Some(Op::Binary(BinaryOp::Sub, count, less)) = self.ir.definition(last)
            && less == one
            && any == self.ir.compare(CompareOp::Ne, count, zero)
        {
            return count;
        }
        // One short of 2^64 items is as endless as all of them.
        let last = (self.ir).binary(BinaryOp::Min, last, Value::index(usize::MAX - 1));
        let count = self.ir.add(last, one);
        self.ir.select(any, count, zero)
    }

    pub(super) fn sequence(&mut self, over: &Tree) -> Flow<Sequence> {
        let place = self.referent(Place::Value(over.clone()))?;
        match (kind(&place), over) {
            (Some(Kind::Range { inclusive }), Tree::Record(..)) => self.range(over, inclusive),
            (Some(Kind::Iterator(adaptor)), Tree::Record(..)) => self.adapted(adaptor, over),
            (Some(Kind::View), _) => {
                let view = ViewParts::of(&self.read(&place)?)?;
                let site = self.site;
                Ok(self.counted(
                    view.extents[0],
                    Box::new(move |stage, index| {
                        let address = stage.ir.item(view.data.address, index, view.stride(0));
                        let mut element = Pointer::new(address, view.data.layout.clone());
                        element.source = view.data.source;
                        element.named = site
                            .filter(|_| stage.target.is_checker())
                            .map(|site| (site, vec![index]));
                        stage.read(&Place::Memory(element))
                    }),
                ))
            }
            _ => {
                let (len, by_reference) = (array_len(&place)?, matches!(over, Tree::Ref(_)));
                let array = Place::Memory(self.in_memory(&place)?);
                Ok(self.counted(
                    Value::index(len),
                    Box::new(move |stage, index| {
                        let item = stage.item(&array, index)?;
                        if by_reference {
                            Ok(Tree::Ref(item.into()))
                        } else {
                            stage.read(&item)
                        }
                    }),
                ))
            }
        }
    }

    fn range(&mut self, range: &Tree, inclusive: bool) -> Flow<Sequence> {
        let start = range.field("start")?.scalar()?;
        let item: Item = Box::new(move |stage, position| {
            let distance = stage.ir.cast(position, start.ty());
            Ok(stage.ir.add(start, distance).into())
        });
        let end = match range.get("end") {
            Some(end) if !inclusive => {
                let count = self.ir.count(start, end.scalar()?);
                return Ok(self.counted(count, item));
            }
            Some(end) => end.scalar()?,
            None => {
                return Ok(Sequence {
                    any: Value::bool(true),
                    last: Value::index(usize::MAX),
                    is_endless: true,
                    item,
                    advance: None,
                });
            }
        };
        Ok(Sequence {
            any: self.ir.compare(CompareOp::Le, start, end),
            last: self.ir.count(start, end),
            is_endless: false,
            item,
            advance: None,
        })
    }

    fn adapted(&mut self, adaptor: Adaptor, iterator: &Tree) -> Flow<Sequence> {
        if matches!(
            adaptor,
            Adaptor::ParallelFor(_) | Adaptor::Nest | Adaptor::Through(_)
        ) {
            return refuse("the loops of the `Acc` take no adaptors");
        }
        let mut source = self.sequence(iterator.field("0")?)?;
        let mut other = match adaptor {
            Adaptor::Zip => Some(self.sequence(iterator.field("1")?)?),
            _ => None,
        };
        let number = iterator
            .get("1")
            .and_then(|argument| argument.scalar().ok());
        let advance = match (adaptor, &mut other) {
            (Adaptor::Endless(Unkeyed(site)), _) if self.caller_checks => Some(counting(
                iterator.field("0")?.field("start")?.scalar()?,
                site,
            )),
            (_, Some(other)) => in_pairs(&mut source, other),
            _ => (source.advance.take()).map(|advance| passed_on(advance, adaptor, number)),
        };
        let Sequence {
            any,
            last,
            is_endless,
            item,
            ..
        } = source;
        let moved = |item: Item, op: BinaryOp, by: Value| -> Item {
            Box::new(move |stage, position| {
                let position = stage.ir.binary(op, by, position);
                item(stage, position)
            })
        };
        let as_many = |item: Item| Sequence {
            any,
            last,
            is_endless,
            item,
            advance: None,
        };
        let sequence = match (adaptor, number) {
            (Adaptor::IntoIter | Adaptor::Endless(_), _) => as_many(item),
            (Adaptor::Rev, _) => as_many(moved(item, BinaryOp::Sub, last)),
            (Adaptor::StepBy, Some(step)) if is_endless => {
                as_many(moved(item, BinaryOp::Mul, step))
            }
            (Adaptor::StepBy, Some(step)) => Sequence {
                last: self.ir.binary(BinaryOp::Div, last, step),
                ..as_many(moved(item, BinaryOp::Mul, step))
            },
            (Adaptor::Skip, Some(count)) if is_endless => {
                as_many(moved(item, BinaryOp::Add, count))
            }
            (Adaptor::Skip, Some(count)) => {
                let remains = self.ir.compare(CompareOp::Le, count, last);
                Sequence {
                    any: self.ir.and(any, remains),
                    last: self.ir.sub(last, count),
                    ..as_many(moved(item, BinaryOp::Add, count))
                }
            }
            (Adaptor::Take, Some(count)) => {
                let taken = self.counted(count, item);
                Sequence {
                    any: self.ir.and(any, taken.any),
                    last: self.ir.binary(BinaryOp::Min, last, taken.last),
                    ..taken
                }
            }
            (Adaptor::Enumerate, _) => as_many(Box::new(move |stage, position| {
                Ok(Tree::tuple([position.into(), item(stage, position)?]))
            })),
            (Adaptor::Copied, _) => as_many(Box::new(move |stage, position| {
                match item(stage, position)? {
                    Tree::Ref(place) => stage.read(&place),
                    _ => mismatch(),
                }
            })),
            (Adaptor::Map, _) => {
                let closure = Place::Value(iterator.field("1")?.clone());
                as_many(Box::new(move |stage, position| {
                    item(stage, position).and_then(|item| stage.invoke(closure.clone(), vec![item]))
                }))
            }
            (Adaptor::Zip, _) if let Some(other) = other => Sequence {
                any: self.ir.and(any, other.any),
                last: self.ir.binary(BinaryOp::Min, last, other.last),
                is_endless: is_endless && other.is_endless,
                item: Box::new(move |stage, position| {
                    Ok(Tree::tuple([
                        item(stage, position)?,
                        (other.item)(stage, position)?,
                    ]))
                }),
                advance: None,
            },
            (
                Adaptor::StepBy
                | Adaptor::Zip
                | Adaptor::Skip
                | Adaptor::Take
                | Adaptor::ParallelFor(_)
                | Adaptor::Nest
                | Adaptor::Through(_),
                _,
            ) => return mismatch(),
        };
        Ok(Sequence {
            advance,
            ..sequence
        })
    }

    /// `a + b` on counts, where any sum past the greatest is as good as that.
    fn saturating_sum(&mut self, a: Value, b: Value) -> Value {
        let room = self.ir.sub(Value::index(usize::MAX), a);
        let b = self.ir.binary(BinaryOp::Min, b, room);
        self.ir.add(a, b)
    }

    /// The number of a sequence's items, and `extra` more.
    fn count_with(&mut self, (any, last): (Value, Value), extra: usize) -> Value {
        let count = self.saturating_sum(last, Value::index(1 + extra));
        self.ir.select(any, count, Value::index(extra))
    }
}

/// The [`Advance`] of `start..`, which works out the number after the last that it gives.
fn counting(start: Value, site: Site) -> Advance {
    Box::new(move |stage, asked| {
        let most = Value::of(start.ty(), eval::int_range(start.ty()).1 as u64);
        let room = stage.ir.count(start, most);
        let fits = stage.ir.compare(CompareOp::Le, asked, room);
        stage.check(fits, Text::Fixed(ADDITION_OVERFLOW), Vec::new(), site)
    })
}

/// The [`Advance`] of an adaptor with one source, from that of the source.
fn passed_on(source: Advance, adaptor: Adaptor, number: Option<Value>) -> Advance {
    Box::new(move |stage, asked| {
        let (zero, one) = (Value::index(0), Value::index(1));
        let passed = match (adaptor, number) {
            (Adaptor::Take, Some(count)) => stage.ir.binary(BinaryOp::Min, asked, count),
            (Adaptor::Skip, Some(count)) => stage.saturating_sum(asked, count),
            (Adaptor::StepBy, Some(step)) => {
                let steps = stage.ir.sub(asked, one);
                let high = stage.ir.binary(BinaryOp::MulHigh, steps, step);
                let (fits, low) = (
                    stage.ir.compare(CompareOp::Eq, high, zero),
                    stage.ir.mul(steps, step),
                );
                let position = stage.ir.select(fits, low, Value::index(usize::MAX));
                stage.saturating_sum(position, one)
            }
            _ => asked,
        };
        let is_asked = stage.ir.compare(CompareOp::Ne, asked, zero);
        let passed = stage.ir.select(is_asked, passed, zero);
        source(stage, passed)
    })
}

/// The [`Advance`] of `zip`, which asks its second source only for an item that its first has given.
fn in_pairs(first: &mut Sequence, second: &mut Sequence) -> Option<Advance> {
    let (of_first, of_second) = (first.advance.take(), second.advance.take());
    let (first, second) = ((first.any, first.last), (second.any, second.last));
    let may_overflow = of_first.is_some() || of_second.is_some();
    let both = move |stage: &mut Stage, asked| {
        if let Some(advance) = &of_first {
            let until_second_ends = stage.count_with(second, 1);
            let asked = stage.ir.binary(BinaryOp::Min, asked, until_second_ends);
            advance(stage, asked)?;
        }
        if let Some(advance) = &of_second {
            let given = stage.count_with(first, 0);
            let asked = stage.ir.binary(BinaryOp::Min, asked, given);
            advance(stage, asked)?;
        }
        Ok(())
    };
    may_overflow.then(|| Box::new(both) as Advance)
}
