//! Sequences: the iterators that can count their items and compute any one of them. A loop over one is a counted loop.

use super::iterate::Adaptor;
use super::tree::mismatch;
use super::{Flow, Kind, Place, Stage, Tree};
use crate::ir::{BinaryOp, CompareOp, Value};

/// Computes the item at a position.
pub(super) type Item = Box<dyn Fn(&mut Stage, Value) -> Flow<Tree>>;

/// The items of an iterator. A count could not tell 2^64 items from none.
pub(super) struct Sequence {
    pub any: Value,
    /// The last position, a `U64`, if there is any.
    pub last: Value,
    /// Whether it goes on past that, with positions that wrap as the items of `start..` do.
    is_endless: bool,
    pub item: Item,
}

/// Which of a sequence's items are computed. std computes more in places, which shows if a closure does that.
#[derive(Clone, Copy, PartialEq)]
enum Demand {
    FromFront,
    FromBack,
    /// Some that std computes are not.
    Some,
}

impl Stage {
    fn counted(&mut self, count: Value, item: Item) -> Sequence {
        Sequence {
            any: self.ir.compare(CompareOp::Ne, count, Value::index(0)),
            last: self.ir.sub(count, Value::index(1)),
            is_endless: false,
            item,
        }
    }

    /// The number of items of a sequence that has this `any` and `last`.
    pub(super) fn count_of(&mut self, any: Value, last: Value) -> Value {
        let [zero, one] = [0, 1].map(Value::index);
        if let Some(count) = self.plain_count(any, last) {
            return count;
        }
        // One short of 2^64 items is as endless as all of them.
        let last = (self.ir).binary(BinaryOp::Min, last, Value::index(usize::MAX - 1));
        let count = self.ir.add(last, one);
        self.ir.select(any, count, zero)
    }

    /// The count that these were made from, if they were.
    fn plain_count(&mut self, any: Value, last: Value) -> Option<Value> {
        let count = self.ir.add(last, Value::index(1));
        (any == self.ir.compare(CompareOp::Ne, count, Value::index(0))).then_some(count)
    }

    /// The first items of `sequence`, as many as `limit` has.
    fn limited(&mut self, sequence: Sequence, limit: (Value, Value)) -> Sequence {
        let counts =
            [(sequence.any, sequence.last), limit].map(|(any, last)| self.plain_count(any, last));
        if let [Some(own), Some(most)] = counts {
            let count = self.ir.binary(BinaryOp::Min, own, most);
            return self.counted(count, sequence.item);
        }
        let last = match [sequence.last, limit.1] {
            [last, most] | [most, last] if most == Value::index(usize::MAX) => last,
            [own, most] => self.ir.binary(BinaryOp::Min, own, most),
        };
        Sequence {
            any: self.ir.and(sequence.any, limit.0),
            last,
            is_endless: false,
            item: sequence.item,
        }
    }

    pub(super) fn is_sequence(&self, iterator: &Tree) -> bool {
        self.can_meet(iterator, Demand::FromFront)
    }

    fn can_meet(&self, iterator: &Tree, demand: Demand) -> bool {
        let adaptor = match iterator {
            // Only its own `next` overflows where std's does.
            Tree::Record(Kind::Range { .. }, _) => {
                return iterator.get("end").is_some() || !self.caller_checks;
            }
            Tree::Record(Kind::Iterator(adaptor), _) => adaptor,
            _ => return false,
        };
        let part = |name, demand| {
            iterator
                .get(name)
                .is_some_and(|part| self.can_meet(part, demand))
        };
        let if_forwards = match demand {
            Demand::FromFront => demand,
            Demand::FromBack | Demand::Some => Demand::Some,
        };
        match (adaptor, demand) {
            (Adaptor::Cursor(_), _) => true,
            (Adaptor::Map, Demand::Some) => false,
            (Adaptor::Map | Adaptor::Copied | Adaptor::Enumerate, _)
            | (Adaptor::Rev, Demand::Some) => part("source", demand),
            (Adaptor::Rev, Demand::FromFront) => part("source", Demand::FromBack),
            (Adaptor::Rev, Demand::FromBack) => part("source", Demand::FromFront),
            (Adaptor::Take, _) => part("source", if_forwards),
            (Adaptor::Skip | Adaptor::StepBy, _) => part("source", Demand::Some),
            (Adaptor::Zip, _) => part("source", Demand::Some) && part("other", if_forwards),
            (Adaptor::Other | Adaptor::ParallelFor(_) | Adaptor::Nest | Adaptor::Through(_), _) => {
                false
            }
        }
    }

    pub(super) fn sequence(&mut self, over: &Tree) -> Flow<Sequence> {
        match *over {
            Tree::Record(Kind::Range { inclusive }, _) => self.range(over, inclusive),
            Tree::Record(Kind::Iterator(Adaptor::Cursor(cursor)), _) => {
                let (start, end) = (over.field("start")?.scalar()?, over.field("end")?.scalar()?);
                let (slice, size) = self.cursor_parts(&Place::Value(over.clone()))?;
                let (slice, count) = (
                    Place::Memory(self.in_memory(&slice)?),
                    self.ir.sub(end, start),
                );
                let item = move |stage: &mut Self, position| {
                    let position = stage.ir.add(start, position);
                    stage.cursor_item(cursor, (&slice, size), position)
                };
                Ok(self.counted(count, Box::new(item)))
            }
            Tree::Record(Kind::Iterator(adaptor), _) => self.adapted(adaptor, over),
            _ => mismatch(),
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
                });
            }
        };
        Ok(Sequence {
            any: self.ir.compare(CompareOp::Le, start, end),
            last: self.ir.count(start, end),
            is_endless: false,
            item,
        })
    }

    fn adapted(&mut self, adaptor: Adaptor, iterator: &Tree) -> Flow<Sequence> {
        let source = self.sequence(iterator.field("source")?)?;
        let number = |name| iterator.field(name)?.scalar();
        Ok(match adaptor {
            Adaptor::Rev => {
                let last = source.last;
                source.moved(BinaryOp::Sub, last)
            }
            Adaptor::Skip => self.skipping(source, number("count")?),
            Adaptor::StepBy => {
                let (mut rest, step) = (self.skipping(source, number("skipped")?), number("step")?);
                if !rest.is_endless {
                    rest.last = self.ir.binary(BinaryOp::Div, rest.last, step);
                }
                rest.moved(BinaryOp::Mul, step)
            }
            Adaptor::Take => {
                let limit = self.counted(number("count")?, Box::new(|_, _| mismatch()));
                self.limited(source, (limit.any, limit.last))
            }
            Adaptor::Enumerate => {
                let first = number("count")?;
                source.map(move |stage, position, item| {
                    Ok(Tree::tuple([stage.ir.add(first, position).into(), item]))
                })
            }
            Adaptor::Copied => source.map(|stage, _, item| match item {
                Tree::Ref(place) => stage.read(&place),
                _ => mismatch(),
            }),
            Adaptor::Map => {
                let map = self.bind(iterator.field("map")?.clone(), true)?;
                source.map(move |stage, _, item| stage.invoke(map.clone(), vec![item]))
            }
            Adaptor::Zip => {
                let other = self.sequence(iterator.field("other")?)?;
                let (is_endless, limit) = (
                    source.is_endless && other.is_endless,
                    (other.any, other.last),
                );
                let pairs = source.map(move |stage, position, item| {
                    Ok(Tree::tuple([item, (other.item)(stage, position)?]))
                });
                Sequence {
                    is_endless,
                    ..self.limited(pairs, limit)
                }
            }
            Adaptor::Cursor(_)
            | Adaptor::Other
            | Adaptor::ParallelFor(_)
            | Adaptor::Nest
            | Adaptor::Through(_) => return mismatch(),
        })
    }

    fn skipping(&mut self, mut source: Sequence, count: Value) -> Sequence {
        if let Some(all) = self.plain_count(source.any, source.last) {
            let left = self.ir.count(count, all);
            source = self.counted(left, source.item);
        } else if !source.is_endless && count.known() != Some(0) {
            let remains = self.ir.compare(CompareOp::Le, count, source.last);
            source.any = self.ir.and(source.any, remains);
            source.last = self.ir.sub(source.last, count);
        }
        source.moved(BinaryOp::Add, count)
    }
}

impl Sequence {
    /// The one whose item at `position` is this one's at `by op position`.
    fn moved(self, op: BinaryOp, by: Value) -> Self {
        let item = move |stage: &mut Stage, position| {
            let position = stage.ir.binary(op, by, position);
            (self.item)(stage, position)
        };
        Self {
            item: Box::new(item),
            ..self
        }
    }

    /// The one whose items are what `change` makes of each position and its item.
    fn map(self, change: impl Fn(&mut Stage, Value, Tree) -> Flow<Tree> + 'static) -> Self {
        let item = move |stage: &mut Stage, position| {
            (self.item)(stage, position).and_then(|item| change(stage, position, item))
        };
        Self {
            item: Box::new(item),
            ..self
        }
    }
}
