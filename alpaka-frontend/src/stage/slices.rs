//! Slices. One is the place of an array, with a length that may be known only when the kernel runs.

use super::memory::{kind, slice_len};
use super::message::Text;
use super::tree::mismatch;
use super::{Flow, Kind, Layout, Place, Pointer, Stage, Tree};
use crate::ir::{BinaryOp, CompareOp, Value};
use crate::lang::Words;
use crate::native;
use crate::twin::ast::Site;

impl Stage {
    /// The items of the array, slice, view or shared array at `place`. The Rust form borrows them, as `mutable` says.
    pub fn slice(&mut self, place: Place, mutable: bool) -> Flow<Place> {
        let place = self.referent(place)?;
        let mut items = match kind(&place) {
            Some(Kind::View) => {
                let view = self.read(&place)?;
                self.view_items(&view)?
            }
            Some(Kind::Shared) => {
                let memory = self.shared_memory(&place)?;
                self.in_memory(&memory)?
            }
            Some(_) => return mismatch(),
            None => return Ok(place),
        };
        self.log_slice(&mut items, mutable);
        Ok(Place::Memory(items))
    }

    /// The `len` items from `start` on, unchecked.
    pub fn part_of(&mut self, slice: &Place, start: Value, len: Value) -> Flow<Place> {
        let whole = self.in_memory(slice)?;
        let Layout::Array(item, _) = &whole.layout else {
            return mismatch();
        };
        Ok(Place::Memory(Pointer {
            address: (self.ir).offset(whole.address, start, Value::index(item.size())),
            len: Some(len),
            ..whole
        }))
    }

    /// `place[range]`, checked.
    pub(super) fn index_range(
        &mut self,
        place: Place,
        range: &Tree,
        mutable: bool,
        site: Site,
    ) -> Flow<Place> {
        let slice = self.slice(place, mutable)?;
        let [start, len] = self.check_range(range, slice_len(&slice)?, site)?;
        self.part_of(&slice, start, len)
    }

    /// The start and the end of a range in so many items.
    pub fn bounds(&mut self, range: &Tree, len: Value) -> Flow<[Value; 2]> {
        let start = range
            .get("start")
            .map_or(Ok(Value::index(0)), Tree::scalar)?;
        let mut end = range.get("end").map_or(Ok(len), Tree::scalar)?;
        if matches!(range, Tree::Record(Kind::Range { inclusive: true }, _)) {
            let below_max = (self.ir).binary(BinaryOp::Min, end, Value::index(usize::MAX - 1));
            end = self.ir.add(below_max, Value::index(1));
        }
        Ok([start, end])
    }

    /// Faults unless the range is inside `len` items, and gives its start and its length.
    pub(super) fn check_range(&mut self, range: &Tree, len: Value, site: Site) -> Flow<[Value; 2]> {
        let [start, end] = self.bounds(range, len)?;
        let (ordered, inside) = (
            self.ir.compare(CompareOp::Le, start, end),
            self.ir.compare(CompareOp::Le, end, len),
        );
        let holds = self.ir.and(ordered, inside);
        let text = |words: &mut Words<'_>| {
            native::bad_range_text(
                words.take() as usize,
                words.take() as usize,
                words.take() as usize,
            )
        };
        self.check(holds, Text::Formatted(text), vec![start, end, len], site)?;
        Ok([start, self.ir.sub(end, start)])
    }

    /// A reference to the item `args[1]` of the slice `args[0]`, unchecked.
    pub fn slice_item(&mut self, args: &[Tree]) -> Flow<Tree> {
        let slice = self.slice(Place::Value(args[0].clone()), false)?;
        self.item_reference(&slice, args[1].scalar()?)
    }

    /// `get_disjoint_mut`. Kernels cannot look into its error.
    pub fn disjoint_items(&mut self, slice: &Tree, indices: &Tree) -> Flow<Tree> {
        let slice = self.slice(Place::Value(slice.clone()), true)?;
        let (len, indices) = (slice_len(&slice)?, self.value(indices)?.leaves());
        let mut holds = Value::bool(true);
        for (nth, &index) in indices.iter().enumerate() {
            let tests = indices[..nth]
                .iter()
                .map(|&earlier| (CompareOp::Ne, earlier));
            for (op, other) in tests.chain([(CompareOp::Lt, len)]) {
                let test = self.ir.compare(op, index, other);
                holds = self.ir.and(holds, test);
            }
        }
        let items = indices
            .iter()
            .map(|&index| self.item_reference(&slice, index));
        Ok(Tree::result(
            holds,
            Some(Tree::Array(items.collect::<Flow<_>>()?)),
            Some(Tree::unit()),
        ))
    }

    pub(super) fn item_reference(&mut self, slice: &Place, index: Value) -> Flow<Tree> {
        Ok(match self.item(slice, index)? {
            Place::Memory(item) => Tree::reference(self.named(item, &[index])),
            value => Tree::Ref(value.into()),
        })
    }

    /// A reference to `args[2]` items from `args[1]` on, of the slice `args[0]`, unchecked.
    pub fn slice_part(&mut self, args: &[Tree]) -> Flow<Tree> {
        let slice = self.slice(Place::Value(args[0].clone()), false)?;
        Ok(Tree::Ref(
            self.part_of(&slice, args[1].scalar()?, args[2].scalar()?)?
                .into(),
        ))
    }

    /// A reference to the same memory as a slice, with the layout and the length that `change` makes of its items' and its own.
    pub fn reshape(
        &mut self,
        slice: &Tree,
        change: impl FnOnce(&mut Self, &Layout, Value) -> Flow<(Layout, Option<Value>)>,
    ) -> Flow<Tree> {
        let slice = self.slice(Place::Value(slice.clone()), false)?;
        let whole = self.in_memory(&slice)?;
        let Layout::Array(item, _) = &whole.layout else {
            return mismatch();
        };
        let (layout, len) = change(self, item, slice_len(&slice)?)?;
        Ok(Tree::reference(Pointer {
            layout,
            len,
            ..whole
        }))
    }

    /// The text of a `&str`, if it is a constant.
    pub fn known_text(&self, text: &Tree) -> Option<String> {
        let pointer = text.pointer().ok()?;
        let mut starts = self.addresses.iter();
        let region = starts.position(|&start| pointer.address == start.into())?;
        let len = slice_len(&Place::Memory(pointer.clone())).ok()?.known()?;
        let bytes = self.ir.function.regions[region].bytes.get(..len as usize)?;
        String::from_utf8(bytes.to_vec()).ok()
    }
}
