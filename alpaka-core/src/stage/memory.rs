//! Reading, writing and projecting places.

use super::iterate::Unkeyed;
use super::tree::mismatch;
use super::{Flow, Kind, Layout, Place, Pointer, Stage, Tree, refuse};
use crate::ir::{CompareOp, For, High, Op, Space, Stmt, Type, Value};
use crate::twin::ast::Site;
use std::rc::Rc;

/// Longer arrays stay in memory and are copied by a loop, so that code does not grow with them.
const LONGEST_SPLIT_ARRAY: usize = 64;

impl Stage {
    /// The value at a place, now.
    pub fn read(&mut self, place: &Place) -> Flow<Tree> {
        match place {
            Place::Value(tree) => self.copy(tree),
            Place::Memory(pointer) => self.load(pointer),
        }
    }

    /// The same value, in which each closure has variables of its own.
    fn copy(&mut self, tree: &Tree) -> Flow<Tree> {
        Ok(match tree {
            Tree::Closure(closure) => self.copy_closure(closure)?,
            Tree::Record(kind, fields) if tree.holds_closure() => {
                let fields = fields
                    .iter()
                    .map(|(name, part)| Ok((name.clone(), self.copy(part)?)));
                Tree::Record(*kind, fields.collect::<Flow<_>>()?)
            }
            Tree::Array(items) if tree.holds_closure() => Tree::Array(
                items
                    .iter()
                    .map(|item| self.copy(item))
                    .collect::<Flow<_>>()?,
            ),
            _ => tree.clone(),
        })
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
            Place::Value(tree) => Ok(Place::Value(tree.field(name)?.clone())),
            Place::Memory(pointer) => self.field_at(pointer, name).map(Place::Memory),
        }
    }

    fn field_at(&mut self, pointer: &Pointer, name: &str) -> Flow<Pointer> {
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
    pub(super) fn index(&mut self, place: Place, index: &Tree, site: Site) -> Flow<Place> {
        let place = self.referent(place)?;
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
            Some(Kind::Shared) => {
                let memory = self.shared_memory(&place)?;
                match self.index(memory, index, site)? {
                    Place::Memory(item) => Ok(element(item)),
                    Place::Value(_) => mismatch(),
                }
            }
            _ => {
                let index = index.scalar()?;
                self.check_index(&[index], &[Value::index(array_len(&place)?)], site)?;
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
            (Place::Value(Tree::Array(items)), Some(index)) => {
                Ok(Place::Value(items[index as usize].clone()))
            }
            _ => {
                let pointer = self.in_memory(array)?;
                self.item_at(&pointer, index).map(Place::Memory)
            }
        }
    }

    fn item_at(&mut self, array: &Pointer, index: Value) -> Flow<Pointer> {
        let Layout::Array(item, _) = &array.layout else {
            return mismatch();
        };
        let address = self
            .ir
            .item(array.address, index, Value::index(item.size()));
        Ok(array.part(address, item))
    }

    /// An address for a place that is only read.
    pub(super) fn in_memory(&mut self, place: &Place) -> Flow<Pointer> {
        match place {
            Place::Memory(pointer) => Ok(pointer.clone()),
            Place::Value(tree @ Tree::Array(_)) if tree.is_constant() => self.table(tree),
            Place::Value(tree) => self.variable(tree),
        }
    }

    fn table(&mut self, tree: &Tree) -> Flow<Pointer> {
        let layout = layout_of(tree)?;
        let mut bytes = vec![0; layout.size().max(1)];
        write_bytes(tree, &layout, &mut bytes)?;
        let same = self
            .ir
            .function
            .regions
            .iter()
            .position(|region| region.bytes == bytes && region.align == layout.align());
        if let Some(region) = same {
            return Ok(Pointer::new(self.addresses[region].into(), layout));
        }
        let pointer = self.allocate(Space::Table, layout);
        self.ir.function.regions[self.addresses.len() - 1].bytes = bytes;
        Ok(pointer)
    }

    /// A new variable that holds `tree`.
    pub(super) fn variable(&mut self, tree: &Tree) -> Flow<Pointer> {
        if let Tree::Stored(pointer) = tree {
            return Ok(pointer.clone());
        }
        let pointer = self.allocate(Space::Local, layout_of(tree)?);
        self.store(&pointer, tree)?;
        Ok(pointer)
    }

    /// Stores into a variable that the first store shapes.
    pub(super) fn merge(&mut self, variable: &mut Option<Pointer>, tree: &Tree) -> Flow<()> {
        let pointer = match variable {
            Some(pointer) => pointer,
            None => variable.insert(self.allocate(Space::Local, layout_of(tree)?)),
        };
        self.store(pointer, tree)
    }

    /// The place of a new binding.
    pub(super) fn bind(&mut self, tree: Tree, mutable: bool) -> Flow<Place> {
        if tree.holds_closure() {
            // It stays out of memory, where a write to another part would be lost, or reach its copies.
            let may_be_written = mutable || tree.any(&|part| matches!(part, Tree::Stored(_)));
            if may_be_written && !tree.is_only_closures() {
                return refuse(CLOSURE_IN_MEMORY);
            }
            return Ok(Place::Value(tree));
        }
        // An array may meet a run-time index later, and should not be spilled anew at each.
        let holds_array = tree
            .any(&|part| matches!(part, Tree::Array(_) | Tree::Stored(_)) && !part.is_constant());
        if mutable || holds_array {
            self.variable(&tree).map(Place::Memory)
        } else {
            Ok(Place::Value(tree))
        }
    }

    /// `[item; len]`.
    pub(super) fn repeat(&mut self, item: &Tree, len: usize) -> Flow<Tree> {
        // Each item needs its own copy of a long array, which only memory gives it.
        if len <= LONGEST_SPLIT_ARRAY && !item.any(&|part| matches!(part, Tree::Stored(_))) {
            return (0..len)
                .map(|_| self.copy(item))
                .collect::<Flow<_>>()
                .map(Tree::Array);
        }
        let array = self.allocate(Space::Local, Layout::Array(layout_of(item)?.into(), len));
        self.fill(&array, len, |_, _| Ok(item.clone()))?;
        Ok(Tree::Stored(array))
    }

    pub(super) fn fill(
        &mut self,
        array: &Pointer,
        len: usize,
        item: impl FnOnce(&mut Self, Value) -> Flow<Tree>,
    ) -> Flow<()> {
        let index = self.ir.function.reg(Type::U64);
        self.ir.open();
        let (to, item) = (
            self.item_at(array, index.into())?,
            item(self, index.into())?,
        );
        self.store(&to, &item)?;
        let body = self.ir.close();
        self.ir.push(Stmt::High(High::For(For {
            index,
            start: Value::index(0),
            end: Value::index(len),
            step: Value::index(1),
            unroll: false,
            is_rare: false,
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
                self.fill(array, len, |stage, index| {
                    let item = stage.item_at(array, index)?;
                    let item = stage.load(&item)?;
                    stage.map_scalars(&item, change)
                })?;
                data.clone()
            }
            Tree::Ref(_) | Tree::Closure(_) => return mismatch(),
        })
    }

    fn copy_array(&mut self, to: &Pointer, from: &Pointer, len: usize) -> Flow<()> {
        self.fill(to, len, |stage, index| {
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
            Layout::Enum(ty, valid) => {
                self.note_access(pointer);
                self.log_access(pointer, false);
                let tag = self.ir.op(*ty, Op::Load(address));
                if pointer.space() == Space::Shared {
                    self.valid_or_zero(tag, valid)
                } else {
                    tag
                }
                .into()
            }
            Layout::Ref(space, layout, Unkeyed(source)) => {
                let target = self.ir.op(Type::Ptr(*space), Op::Load(address));
                Tree::reference(Pointer {
                    source: *source,
                    ..Pointer::new(target, Layout::clone(layout))
                })
            }
            Layout::Record(record) => {
                let fields = record.fields.iter().map(|(name, ..)| {
                    let field = self.field_at(pointer, name)?;
                    Ok((name.clone(), self.load(&field)?))
                });
                Tree::Record(record.kind, fields.collect::<Flow<_>>()?)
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

    /// Shared memory starts with any bits, and a bad discriminant must not reach the host.
    fn valid_or_zero(&mut self, tag: Value, valid: &[u64]) -> Value {
        let is_valid = valid.iter().fold(Value::bool(false), |any, &bits| {
            let this = self
                .ir
                .compare(CompareOp::Eq, tag, Value::of(tag.ty(), bits));
            self.ir.or(any, this)
        });
        self.ir.select(is_valid, tag, Value::of(tag.ty(), 0))
    }

    /// `*place = tree`, as the user's code does it.
    pub fn assign(&mut self, place: &Place, tree: &Tree) -> Flow<()> {
        self.calls.check_escape(tree)?;
        match place {
            Place::Memory(pointer) if pointer.space() == Space::Table => {
                refuse("an item of a constant array is written; put the array in a `let mut` first")
            }
            Place::Memory(pointer) => {
                self.captures.note_assignment(pointer);
                self.note_write(pointer);
                self.store(pointer, tree)
            }
            Place::Value(_) => refuse(CLOSURE_IN_MEMORY),
        }
    }

    fn store(&mut self, to: &Pointer, tree: &Tree) -> Flow<()> {
        self.spend()?;
        match (&to.layout, tree) {
            (Layout::Scalar(ty) | Layout::Enum(ty, _), Tree::Scalar(value))
                if *ty == value.ty() =>
            {
                self.note_access(to);
                self.log_access(to, true);
                self.ir.push(Stmt::Store(to.address, *value))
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
            (Layout::Ref(space, layout, Unkeyed(variable)), Tree::Ref(target)) => {
                let target = match &**target {
                    Place::Value(tree) if *space == Space::Local => self.variable(tree)?,
                    other => self.in_memory(other)?,
                };
                if target.space() != *space || target.layout != **layout {
                    return refuse(
                        "one variable refers in turn to different kinds of memory, or to slices of different lengths; choose between the values, not the references",
                    );
                }
                self.loans.store(*variable, target.source);
                self.loans.merge(layout, &target.layout);
                self.ir.push(Stmt::Store(to.address, target.address));
            }
            (_, Tree::Closure(_)) => return refuse(CLOSURE_IN_MEMORY),
            _ => return mismatch(),
        }
        Ok(())
    }
}

const CLOSURE_IN_MEMORY: &str = "a closure is reassigned, chosen by a branch, or kept in a mutable value or beside a long array; give it a `let` of its own, with any branch inside it";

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

/// Whether it is an array that stays in a table, so that code does not grow with it.
fn is_long_constant(tree: &Tree) -> bool {
    matches!(tree, Tree::Array(items) if items.len() > LONGEST_SPLIT_ARRAY) && tree.is_constant()
}

/// The layout of a variable that holds `tree`.
fn layout_of(tree: &Tree) -> Flow<Layout> {
    Ok(match tree {
        Tree::Scalar(value) => Layout::Scalar(value.ty()),
        Tree::Record(kind, fields) => Layout::packed(
            *kind,
            fields
                .iter()
                .map(|(name, part)| Ok((name.clone(), layout_of(part)?)))
                .collect::<Flow<_>>()?,
        ),
        Tree::Array(items) => Layout::Array(
            layout_of(items.first().unwrap_or(&Tree::unit()))?.into(),
            items.len(),
        ),
        Tree::Stored(pointer) => pointer.layout.clone(),
        Tree::Ref(place) => {
            let (space, target) = match &**place {
                Place::Memory(pointer) => (pointer.space(), pointer.layout.clone()),
                Place::Value(tree) if is_long_constant(tree) => (Space::Table, layout_of(tree)?),
                Place::Value(tree) => (Space::Local, layout_of(tree)?),
            };
            Layout::Ref(space, target.into(), Unkeyed(None))
        }
        Tree::Closure(_) => return refuse(CLOSURE_IN_MEMORY),
    })
}

/// The layout of a variable that holds what `layout` does, so that one type has one layout there.
fn variable_layout(layout: &Layout) -> Layout {
    match layout {
        Layout::Scalar(ty) | Layout::Enum(ty, _) | Layout::Atomic(ty) => Layout::Scalar(*ty),
        Layout::Record(record) => Layout::packed(
            record.kind,
            record
                .fields
                .iter()
                .map(|(name, _, part)| (name.clone(), variable_layout(part)))
                .collect(),
        ),
        Layout::Array(item, len) => Layout::Array(Rc::new(variable_layout(item)), *len),
        Layout::Ref(..) => layout.clone(),
    }
}

fn write_bytes(tree: &Tree, layout: &Layout, bytes: &mut [u8]) -> Flow<()> {
    match layout {
        Layout::Record(record) => record.fields.iter().try_for_each(|(name, offset, part)| {
            write_bytes(tree.field(name)?, part, &mut bytes[*offset..])
        }),
        Layout::Array(item, _) => tree.parts().enumerate().try_for_each(|(index, part)| {
            write_bytes(part, item, &mut bytes[index * item.size()..])
        }),
        _ => {
            let bits = tree.scalar()?.known().unwrap_or_default();
            bytes[..layout.size()].copy_from_slice(&bits.to_le_bytes()[..layout.size()]);
            Ok(())
        }
    }
}
