//! Reading, writing and projecting places.

use super::layout::WORD;
use super::matrices::components;
use super::tiles::holds_tile;
use super::tree::mismatch;
use super::variables::{closed_layout, is_long_constant, variable_layout};
use super::{Flow, Kind, Layout, Place, Pointer, Stage, Tree, refuse};
use crate::ir::{For, High, Op, Space, Stmt, Type, Value};
use crate::twin::ast::Site;

/// Longer arrays stay in memory and are copied by a loop, so that code does not grow with them.
pub(super) const LONGEST_SPLIT_ARRAY: usize = 64;

const NO_ARRAY_OF_TILES: &str = "an array cannot hold tiles; use a tuple, or one larger tile";

impl Stage {
    /// The value at a place, now.
    pub fn read(&mut self, place: &Place) -> Flow<Tree> {
        match place {
            Place::Value(tree) => Ok(tree.clone()),
            Place::Memory(pointer) => self.load(pointer),
        }
    }

    /// The value behind any references.
    pub fn value(&mut self, tree: &Tree) -> Flow<Tree> {
        let place = self.referent(Place::Value(tree.clone()))?;
        self.read(&place)
    }

    /// The scalar behind any references.
    pub fn scalar(&mut self, tree: &Tree) -> Flow<Value> {
        self.value(tree)?.scalar()
    }

    /// Where the reference at `place` points, if it holds one.
    pub(super) fn deref(&mut self, place: &Place) -> Flow<Option<Place>> {
        Ok(match place {
            Place::Value(Tree::Ref(target)) => Some(Place::clone(target)),
            Place::Memory(
                pointer @ Pointer {
                    layout: Layout::Ref(..),
                    ..
                },
            ) => Some(Place::Memory(self.load(pointer)?.pointer()?.clone())),
            Place::Value(_) | Place::Memory(_) => None,
        })
    }

    /// The place behind any references.
    pub fn referent(&mut self, mut place: Place) -> Flow<Place> {
        while let Some(target) = self.deref(&place)? {
            place = target;
        }
        Ok(match place {
            Place::Value(Tree::Stored(pointer)) => Place::Memory(pointer),
            other => other,
        })
    }

    /// A part of the record at `place`.
    pub(super) fn field(&mut self, place: &Place, name: &str) -> Flow<Place> {
        match place {
            _ if kind(place) == Some(Kind::Matrix) && name != "0" => self.matrix_field(place, name),
            Place::Value(tree) => Ok(Place::Value(tree.field(name)?.clone())),
            Place::Memory(pointer) => self.field_at(pointer, name).map(Place::Memory),
        }
    }

    /// A reference to a part of the record that `record` refers to.
    pub fn field_reference(&mut self, record: &Tree, name: &str) -> Flow<Tree> {
        let record = self.referent(Place::Value(record.clone()))?;
        Ok(Tree::Ref(self.field(&record, name)?.into()))
    }

    pub(super) fn field_at(&mut self, pointer: &Pointer, name: &str) -> Flow<Pointer> {
        let Layout::Record(record) = &pointer.layout else {
            return mismatch();
        };
        let Some((_, offset, layout)) = record.fields.iter().find(|field| field.0 == name) else {
            return mismatch();
        };
        let address = self
            .ir
            .offset(pointer.address, Value::index(*offset), Value::index(1));
        Ok(pointer.part(address, layout))
    }

    /// `place[index]`, checked, for any place that can be indexed.
    pub(super) fn index(
        &mut self,
        place: Place,
        index: &Tree,
        mutable: bool,
        site: Site,
    ) -> Flow<Place> {
        let place = self.referent(place)?;
        if matches!(index, Tree::Record(Kind::Range { .. }, _)) {
            return self.index_range(place, index, mutable, site);
        }
        let element = |pointer: Pointer| {
            Place::Memory(Pointer {
                element_bytes: Some(pointer.layout.size()),
                ..pointer
            })
        };
        match kind(&place) {
            Some(Kind::View) => {
                let view = self.read(&place)?;
                self.view_element(&view, index, Some(site)).map(element)
            }
            Some(Kind::PerElement) => {
                let values = self.read(&place)?;
                let source = values.field("0")?.field("0")?.pointer()?.source;
                Ok(element(Pointer {
                    source,
                    ..self.per_element(&values, index, site)?
                }))
            }
            Some(Kind::Matrix) => self.matrix_subscript(&place, index, site),
            Some(Kind::Struct) => self.index(components(&place)?, index, mutable, site),
            Some(Kind::Shared) => {
                let memory = self.shared_memory(&place)?;
                match self.index(memory, index, mutable, site)? {
                    Place::Memory(item) => Ok(element(item)),
                    Place::Value(_) => mismatch(),
                }
            }
            _ => {
                let index = index.scalar()?;
                self.check_index(&[index], &[slice_len(&place)?], site)?;
                Ok(match self.item(&place, index)? {
                    Place::Memory(item) => Place::Memory(self.named(item, &[index])),
                    value => value,
                })
            }
        }
    }

    /// The item of an array at an index that is in range.
    pub(super) fn item(&mut self, array: &Place, index: Value) -> Flow<Place> {
        match (array, index.known()) {
            (Place::Value(Tree::Array(items)), Some(index))
                if let Some(item) = items.get(index as usize) =>
            {
                Ok(Place::Value(item.clone()))
            }
            _ => {
                let pointer = self.in_memory(array)?;
                self.item_at(&pointer, index).map(Place::Memory)
            }
        }
    }

    pub(super) fn item_at(&mut self, array: &Pointer, index: Value) -> Flow<Pointer> {
        let Layout::Array(item, _) = &array.layout else {
            return mismatch();
        };
        let address = self
            .ir
            .item(array.address, index, Value::index(item.size()));
        Ok(array.part(address, item))
    }

    /// `[item; len]`.
    pub(super) fn repeat(&mut self, item: &Tree, len: usize) -> Flow<Tree> {
        // Each item needs its own copy of a long array, which only memory gives it.
        if len <= LONGEST_SPLIT_ARRAY && !item.any(&|part| matches!(part, Tree::Stored(_))) {
            return Ok(Tree::Array(vec![item.clone(); len].into()));
        }
        let array = self.allocate(Space::Local, Layout::Array(closed_layout(item).into(), len));
        self.fill(&array, Value::index(len), |_, _| Ok(item.clone()))?;
        Ok(Tree::Stored(array))
    }

    pub(super) fn fill(
        &mut self,
        array: &Pointer,
        len: Value,
        item: impl FnOnce(&mut Self, Value) -> Flow<Tree>,
    ) -> Flow<()> {
        let index = self.ir.function.reg(Type::U64);
        self.ir.open();
        let (to, item) = (
            self.item_at(array, index.into())?,
            item(self, index.into())?,
        );
        if holds_tile(&item) {
            return refuse(NO_ARRAY_OF_TILES);
        }
        self.store(&to, &item)?;
        let body = self.ir.close();
        self.ir.push(Stmt::High(High::For(For {
            index,
            start: Value::index(0),
            end: len,
            step: Value::index(1),
            unroll: false,
            stays_rolled: false,
            body,
        })));
        Ok(())
    }

    /// The same data, with each scalar put through `change`.
    pub fn map_scalars(
        &mut self,
        data: &Tree,
        change: fn(&mut Self, Value) -> Value,
    ) -> Flow<Tree> {
        Ok(match data {
            Tree::Scalar(value) => change(self, *value).into(),
            Tree::Record(kind, fields) => {
                let fields = fields
                    .iter()
                    .map(|(name, part)| Ok((name.clone(), self.map_scalars(part, change)?)));
                Tree::Record(*kind, fields.collect::<Flow<_>>()?)
            }
            Tree::Array(items) => {
                let items = items.iter().map(|item| self.map_scalars(item, change));
                Tree::Array(items.collect::<Flow<_>>()?)
            }
            // Nothing else refers to it, so it changes in place.
            Tree::Stored(array) => {
                let len = array_len(&Place::Memory(array.clone()))?;
                self.fill(array, Value::index(len), |stage, index| {
                    let item = stage.item_at(array, index)?;
                    let item = stage.load(&item)?;
                    stage.map_scalars(&item, change)
                })?;
                data.clone()
            }
            Tree::Ref(_) => return mismatch(),
        })
    }

    fn copy_array(&mut self, to: &Pointer, from: &Pointer, len: usize) -> Flow<()> {
        self.fill(to, Value::index(len), |stage, index| {
            stage
                .item_at(from, index)
                .and_then(|item| stage.load(&item))
        })
    }

    fn load(&mut self, pointer: &Pointer) -> Flow<Tree> {
        self.spend()?;
        self.note_read(pointer);
        let address = pointer.address;
        Ok(match &pointer.layout {
            Layout::Scalar(ty) | Layout::Atomic(ty) => {
                self.note_access(pointer);
                self.log_access(pointer, false);
                self.ir.op(*ty, Op::Load(address)).into()
            }
            &Layout::Tag(tag) => {
                self.note_access(pointer);
                self.log_access(pointer, false);
                self.load_tag(pointer, tag).into()
            }
            Layout::Vacant(_) => return mismatch(),
            Layout::Ref(space, layout, source) => {
                let target = self.ir.op(Type::Ptr(*space), Op::Load(address));
                let len = matches!(**layout, Layout::Array(..)).then(|| {
                    let len_at = self.length_at(pointer);
                    self.ir.op(Type::U64, Op::Load(len_at))
                });
                Tree::reference(Pointer {
                    len,
                    source: *source,
                    ..Pointer::new(target, Layout::clone(layout))
                })
            }
            Layout::Record(record) if let Kind::Tile(tile) = record.kind => self.read_tile(tile)?,
            Layout::Record(record) => {
                let mut fields = Vec::new();
                for (position, (name, ..)) in record.fields.iter().enumerate() {
                    let field = self.field_at(pointer, name)?;
                    let is_variant = position > 0 && matches!(record.kind, Kind::Enum(_));
                    if let Some(field) = self.occupant(field) {
                        let value = self.speculating(is_variant, |stage| stage.load(&field))?;
                        fields.push((name.clone(), value));
                    }
                }
                Tree::Record(record.kind, fields.into())
            }
            Layout::Array(item, len) if *len > LONGEST_SPLIT_ARRAY => {
                let copy = self.allocate(
                    Space::Local,
                    variable_layout(&Layout::Array(item.clone(), *len)),
                );
                self.copy_array(&copy, pointer, *len)?;
                Tree::Stored(copy)
            }
            Layout::Array(_, len) => {
                let items = (0..*len).map(|index| {
                    self.item_at(pointer, Value::index(index))
                        .and_then(|item| self.load(&item))
                });
                Tree::Array(items.collect::<Flow<_>>()?)
            }
        })
    }

    /// Where a reference to an array has its length.
    fn length_at(&mut self, reference: &Pointer) -> Value {
        (self.ir).offset(reference.address, Value::index(WORD), Value::index(1))
    }

    /// `*place = tree`, as the user's code does it.
    pub fn assign(&mut self, place: &Place, tree: &Tree) -> Flow<()> {
        if let Place::Memory(pointer) = place {
            self.captures.note_assignment(pointer);
        }
        self.assign_private(place, tree)
    }

    /// The same for a field of the library's own, which no closure of a user's can have captured.
    pub fn assign_private(&mut self, place: &Place, tree: &Tree) -> Flow<()> {
        self.calls.check_escape(tree)?;
        match place {
            Place::Memory(pointer) if pointer.space() == Space::Table => {
                refuse("an item of a constant array is written; put the array in a `let mut` first")
            }
            Place::Memory(pointer) => {
                self.note_write(pointer);
                self.store(pointer, tree)
            }
            Place::Value(_) => refuse(
                "a variable that holds a closure is assigned; give each closure a `let` of its own",
            ),
        }
    }

    pub(super) fn store(&mut self, to: &Pointer, tree: &Tree) -> Flow<()> {
        self.spend()?;
        match (&to.layout, tree) {
            (Layout::Scalar(ty), Tree::Scalar(value)) if *ty == value.ty() => {
                self.note_access(to);
                self.log_access(to, true);
                self.ir.push(Stmt::Store(to.address, *value))
            }
            (&Layout::Tag(tag), &Tree::Scalar(value)) => {
                self.note_access(to);
                self.log_access(to, true);
                self.store_tag(to, tag, value)
            }
            (Layout::Vacant(vacancy), _) => {
                let home = self.occupy(vacancy, tree)?;
                self.store(&home, tree)?
            }
            (Layout::Record(_), Tree::Record(Kind::Enum(_), _)) if to.layout.has_overlaps() => {
                self.store_overlapping(to, tree)?
            }
            (Layout::Record(record), Tree::Record(kind @ Kind::Callable(_), _))
                if record.kind != *kind =>
            {
                return refuse(
                    "kernels have no function pointers, so one variable or array cannot hold different functions; call each in its own branch",
                );
            }
            (Layout::Record(record), &Tree::Record(Kind::Tile(from), _))
                if let Kind::Tile(to) = record.kind =>
            {
                self.copy_tile(to, from)?
            }
            (Layout::Array(..), _) if holds_tile(tree) => {
                return refuse(NO_ARRAY_OF_TILES);
            }
            (Layout::Record(_), Tree::Record(_, fields)) => {
                for (name, part) in fields.iter() {
                    let field = self.field_at(to, name)?;
                    self.store(&field, part)?;
                }
            }
            (Layout::Array(_, len), Tree::Array(_)) if is_long_constant(tree) => {
                let table = self.table(tree)?;
                self.copy_array(to, &table, *len)?;
            }
            (Layout::Array(..), Tree::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    let at = self.item_at(to, Value::index(index))?;
                    self.store(&at, item)?;
                }
            }
            (Layout::Array(_, len), Tree::Stored(from)) => self.copy_array(to, from, *len)?,
            (Layout::Ref(..), Tree::Ref(target)) => self.store_reference(to, target)?,
            _ => return mismatch(),
        }
        Ok(())
    }

    fn store_reference(&mut self, to: &Pointer, target: &Place) -> Flow<()> {
        let Layout::Ref(space, layout, variable) = &to.layout else {
            return mismatch();
        };
        let mut target = target.clone();
        if matches!(**layout, Layout::Array(..)) {
            target = self.slice(target, true)?;
            let (len_at, len) = (self.length_at(to), slice_len(&target)?);
            self.ir.push(Stmt::Store(len_at, len));
            // `&[]` is a slice of any items, in any memory.
            if matches!(target, Place::Value(_)) && len.known() == Some(0) {
                return Ok(());
            }
        }
        let target = match &target {
            Place::Value(tree) if *space == Space::Local => self.temporary(tree)?,
            other => self.in_memory(other)?,
        };
        if target.space() != *space || !target.layout.is_same_target(layout) {
            return refuse(
                "one variable refers in turn to different kinds of memory, or to different tiles; choose between the values, not the references",
            );
        }
        self.loans.store(*variable, target.source);
        self.loans.merge(layout, &target.layout);
        self.ir.push(Stmt::Store(to.address, target.address));
        Ok(())
    }
}

/// The kind of the record at a place.
pub(super) fn kind(place: &Place) -> Option<Kind> {
    match place {
        Place::Value(Tree::Record(kind, _)) => Some(*kind),
        Place::Memory(Pointer {
            layout: Layout::Record(record),
            ..
        }) => Some(record.kind),
        _ => None,
    }
}

/// The length of the array at a place.
pub(super) fn array_len(place: &Place) -> Flow<usize> {
    match place {
        Place::Value(Tree::Array(items)) => Ok(items.len()),
        Place::Memory(Pointer {
            layout: Layout::Array(_, len),
            ..
        }) => Ok(*len),
        _ => mismatch(),
    }
}

/// The length of the array or the slice at a place.
pub(super) fn slice_len(place: &Place) -> Flow<Value> {
    match place {
        &Place::Memory(Pointer { len: Some(len), .. }) => Ok(len),
        _ => array_len(place).map(Value::index),
    }
}
