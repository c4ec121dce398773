//! The iterators over arrays, slices and views.
//!
//! Each is its memory, the range of the positions that are left, and the size of an item if that is a slice, or its stride.

use super::iterate::Adaptor;
use super::memory::{kind, slice_len};
use super::tree::mismatch;
use super::view::ViewParts;
use super::{Flow, Kind, Layout, Place, Stage, Tree};
use crate::ir::{BinaryOp, CompareOp, Value};

/// What an iterator over memory gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "named after the methods of slices")]
pub enum Cursor {
    References,
    Values,
    /// The values of a view that has a stride.
    Strided,
    Windows,
    Chunks,
    ChunksExact,
    RChunks,
    RChunksExact,
}

/// The end of an iterator that an item is taken from.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum End {
    Front,
    Back,
}

impl Stage {
    /// An iterator over `args[0]`, with items of the size `args[1]` if they are slices. A size is not zero.
    pub fn cursor(&mut self, mut cursor: Cursor, args: &[Tree]) -> Flow<Tree> {
        let one = Value::index(1);
        let mut size = args.get(1).map_or(Ok(one), Tree::scalar)?;
        let place = self.referent(Place::Value(args[0].clone()))?;
        let (memory, len) = match (kind(&place), &args[0]) {
            (Some(Kind::View), _) if cursor == Cursor::Values => {
                let view = ViewParts::of(&self.read(&place)?)?;
                if let Some(stride) = view.last_stride() {
                    (cursor, size) = (Cursor::Strided, stride);
                }
                let items = Place::Memory(view.items());
                (Tree::Ref(items.clone().into()), slice_len(&items)?)
            }
            (_, array @ (Tree::Array(_) | Tree::Stored(_))) => (array.clone(), slice_len(&place)?),
            _ => {
                let slice = self.slice(place, true)?;
                (Tree::Ref(slice.clone().into()), slice_len(&slice)?)
            }
        };
        let count = match cursor {
            Cursor::References | Cursor::Values | Cursor::Strided => len,
            Cursor::Windows => {
                let overlap = self.ir.sub(size, one);
                self.ir.count(overlap, len)
            }
            Cursor::ChunksExact | Cursor::RChunksExact => self.ir.binary(BinaryOp::Div, len, size),
            Cursor::Chunks | Cursor::RChunks => {
                let [whole, rest] =
                    [BinaryOp::Div, BinaryOp::Rem].map(|op| self.ir.binary(op, len, size));
                let partial = self.ir.binary(BinaryOp::Min, rest, one);
                self.ir.add(whole, partial)
            }
        };
        Ok(Tree::record(
            Kind::Iterator(Adaptor::Cursor(cursor)),
            [
                ("memory", memory),
                ("start", Value::index(0).into()),
                ("end", count.into()),
                ("size", size.into()),
            ],
        ))
    }

    /// The slice that a cursor runs over, and the size of its items.
    pub(super) fn cursor_parts(&mut self, cursor: &Place) -> Flow<(Place, Value)> {
        let memory = self.field(cursor, "memory")?;
        Ok((self.referent(memory)?, self.number(cursor, "size")?))
    }

    fn number(&mut self, record: &Place, name: &str) -> Flow<Value> {
        let field = self.field(record, name)?;
        self.read(&field)?.scalar()
    }

    pub(super) fn cursor_item(
        &mut self,
        cursor: Cursor,
        (slice, size): (&Place, Value),
        position: Value,
    ) -> Flow<Tree> {
        let (len, before) = (slice_len(slice)?, self.ir.mul(position, size));
        let left = self.ir.sub(len, before);
        let size = match cursor {
            Cursor::References => return self.item_reference(slice, position),
            Cursor::Values => {
                let Tree::Ref(item) = self.item_reference(slice, position)? else {
                    return mismatch();
                };
                return self.read(&item);
            }
            Cursor::Strided => {
                let items = self.in_memory(slice)?;
                let Layout::Array(layout, _) = &items.layout else {
                    return mismatch();
                };
                let item = items.part(self.ir.offset(items.address, position, size), layout);
                return self.read(&Place::Memory(self.named(item, &[position])));
            }
            Cursor::Chunks | Cursor::RChunks => self.ir.binary(BinaryOp::Min, size, left),
            Cursor::Windows | Cursor::ChunksExact | Cursor::RChunksExact => size,
        };
        let start = match cursor {
            Cursor::Windows => position,
            Cursor::RChunks | Cursor::RChunksExact => self.ir.sub(left, size),
            _ => before,
        };
        Ok(Tree::Ref(self.part_of(slice, start, size)?.into()))
    }

    /// `nth` or `nth_back` of the range or the cursor `args[0]`. Without `args[1]`, it skips nothing.
    pub fn take_item(&mut self, args: &[Tree], from: End) -> Flow<Tree> {
        let iterator = self.referent(Place::Value(args[0].clone()))?;
        let (start, end) = (
            self.number(&iterator, "start")?,
            self.number(&iterator, "end")?,
        );
        let skipped = args.get(1).map_or(Ok(Value::index(0)), Tree::scalar)?;
        let (is_some, unmoved) = match args.get(1) {
            None => (self.ir.compare(CompareOp::Lt, start, end), [start, end]),
            Some(_) => {
                let count = self.ir.count(start, end);
                (self.ir.compare(CompareOp::Lt, skipped, count), [end, start])
            }
        };
        let (skipped, one) = (self.ir.cast(skipped, start.ty()), Value::of(start.ty(), 1));
        let (name, position, moved) = match from {
            End::Front => {
                let position = self.ir.add(start, skipped);
                let next = self.ir.add(position, one);
                ("start", position, self.ir.select(is_some, next, unmoved[0]))
            }
            End::Back => {
                let after = self.ir.sub(end, skipped);
                let position = self.ir.sub(after, one);
                (
                    "end",
                    position,
                    self.ir.select(is_some, position, unmoved[1]),
                )
            }
        };
        let bound = self.field(&iterator, name)?;
        self.assign_private(&bound, &moved.into())?;
        let Some(Kind::Iterator(Adaptor::Cursor(cursor))) = kind(&iterator) else {
            return Ok(Tree::option(is_some, position.into()));
        };
        let (slice, size) = self.cursor_parts(&iterator)?;
        let item = |stage: &mut Self| stage.cursor_item(cursor, (&slice, size), position);
        match cursor {
            Cursor::Values | Cursor::Strided => self.optional(is_some, item),
            _ => Ok(Tree::option(is_some, item(self)?)),
        }
    }

    /// `size_hint` of a range or a cursor.
    pub fn items_left(&mut self, iterator: &Tree) -> Flow<Tree> {
        let iterator = self.referent(Place::Value(iterator.clone()))?;
        let (start, end) = (
            self.number(&iterator, "start")?,
            self.number(&iterator, "end")?,
        );
        let count = Tree::from(self.ir.count(start, end));
        Ok(Tree::tuple([
            count.clone(),
            Tree::option(Value::bool(true), count),
        ]))
    }

    /// The items that a cursor over references has left, or those that one over exact chunks leaves out.
    pub fn cursor_rest(&mut self, iterator: &Tree) -> Flow<Tree> {
        let iterator = self.referent(Place::Value(iterator.clone()))?;
        let (slice, size) = self.cursor_parts(&iterator)?;
        let len = slice_len(&slice)?;
        let excess = self.ir.binary(BinaryOp::Rem, len, size);
        let (start, count) = match kind(&iterator) {
            Some(Kind::Iterator(Adaptor::Cursor(Cursor::ChunksExact))) => {
                (self.ir.sub(len, excess), excess)
            }
            Some(Kind::Iterator(Adaptor::Cursor(Cursor::RChunksExact))) => {
                (Value::index(0), excess)
            }
            _ => {
                let (start, end) = (
                    self.number(&iterator, "start")?,
                    self.number(&iterator, "end")?,
                );
                (start, self.ir.sub(end, start))
            }
        };
        Ok(Tree::Ref(self.part_of(&slice, start, count)?.into()))
    }
}
