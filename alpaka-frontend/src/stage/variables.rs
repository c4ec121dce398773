//! The memory that staging gives to values: variables, and tables of constants.

use super::enums::{TAG, Vacancy};
use super::memory::LONGEST_SPLIT_ARRAY;
use super::{Flow, Kind, Layout, Place, Pointer, Stage, Tree, callable};
use crate::ir::Space;
use std::rc::Rc;

impl Stage {
    /// An address for a place that is only read.
    pub(super) fn in_memory(&mut self, place: &Place) -> Flow<Pointer> {
        match place {
            Place::Memory(pointer) => Ok(pointer.clone()),
            Place::Value(tree @ Tree::Array(_)) if tree.is_constant() => self.table(tree),
            Place::Value(tree) => self.temporary(tree),
        }
    }

    pub(super) fn table(&mut self, tree: &Tree) -> Flow<Pointer> {
        let layout = closed_layout(tree);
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

    /// A constant, with a reference for each [`Kind::Table`]. Those of one type are in one kind of memory, so that a variable can hold any.
    pub(super) fn with_tables(&mut self, constant: Tree) -> Flow<Tree> {
        Ok(match &constant {
            _ if !constant.any(&|part| matches!(part, Tree::Record(Kind::Table, _))) => constant,
            Tree::Record(Kind::Table, _) => {
                let (items, len) = (
                    self.with_tables(constant.field("0")?.clone())?,
                    constant.field("1")?.scalar()?,
                );
                // A table cannot hold addresses.
                let items = self.in_memory(&Place::Value(items))?;
                Tree::reference(Pointer {
                    len: Some(len),
                    ..items
                })
            }
            Tree::Record(kind, fields) => {
                let fields = (fields.iter())
                    .map(|(name, part)| Ok((name.clone(), self.with_tables(part.clone())?)));
                Tree::Record(*kind, fields.collect::<Flow<_>>()?)
            }
            _ => Tree::Array(
                constant
                    .parts()
                    .map(|item| self.with_tables(item.clone()))
                    .collect::<Flow<_>>()?,
            ),
        })
    }

    /// The layout of a variable that starts as `tree`.
    pub(super) fn layout_of(&mut self, tree: &Tree) -> Layout {
        self.layout_since(tree, self.loops.begun)
    }

    /// The same for one that was `made` when so many loops had begun.
    pub(super) fn layout_since(&mut self, tree: &Tree, made: usize) -> Layout {
        self.with_own_tiles(layout_of(tree, Some(made)))
    }

    fn hold(&mut self, tree: &Tree, layout: Layout) -> Flow<Pointer> {
        if let Tree::Stored(pointer) = tree {
            return Ok(pointer.clone());
        }
        let pointer = self.allocate(Space::Local, layout);
        self.store(&pointer, tree)?;
        Ok(pointer)
    }

    /// New memory that holds `tree`, and is only read.
    pub(super) fn temporary(&mut self, tree: &Tree) -> Flow<Pointer> {
        self.hold(tree, closed_layout(tree))
    }

    /// Stores into a variable that the first store shapes.
    pub(super) fn merge(&mut self, variable: &mut Option<Pointer>, tree: &Tree) -> Flow<()> {
        let pointer = match variable {
            Some(pointer) => pointer,
            None => {
                let layout = self.layout_of(tree);
                variable.insert(self.allocate(Space::Local, layout))
            }
        };
        self.store(pointer, tree)
    }

    /// The place of a new binding.
    pub fn bind(&mut self, tree: Tree, mutable: bool) -> Flow<Place> {
        // An array may meet a run-time index later, and should not be spilled anew at each.
        let holds_array = tree
            .any(&|part| matches!(part, Tree::Array(_) | Tree::Stored(_)) && !part.is_constant());
        if (mutable || holds_array) && !callable::is_stateless(&tree) {
            let layout = self.layout_of(&tree);
            self.hold(&tree, layout).map(Place::Memory)
        } else {
            Ok(Place::Value(tree))
        }
    }
}

/// Whether it is an array that stays in a table, so that code does not grow with it.
pub(super) fn is_long_constant(tree: &Tree) -> bool {
    matches!(tree, Tree::Array(items) if items.len() > LONGEST_SPLIT_ARRAY) && tree.is_constant()
}

/// The layout for `tree`, in which no vacancy can be filled.
pub(super) fn closed_layout(tree: &Tree) -> Layout {
    layout_of(tree, None)
}

/// `now` is for [`Vacancy::new`].
fn layout_of(tree: &Tree, now: Option<usize>) -> Layout {
    match tree {
        Tree::Scalar(value) => Layout::Scalar(value.ty()),
        &Tree::Record(kind @ Kind::Enum(variants), _) => {
            let with_fields = variants.iter().filter(|variant| variant.has_fields());
            let names = [TAG]
                .into_iter()
                .chain(with_fields.map(|variant| variant.name));
            let parts = names.map(|name| match tree.get(name) {
                Some(part) => (name.into(), layout_of(part, now)),
                None => (name.into(), Layout::Vacant(Vacancy::new(now))),
            });
            Layout::packed(kind, parts.collect())
        }
        Tree::Record(kind, fields) => {
            let parts = (fields.iter()).map(|(name, part)| (name.clone(), layout_of(part, now)));
            Layout::packed(*kind, parts.collect())
        }
        Tree::Array(items) => {
            let first = items.first().cloned().unwrap_or_else(Tree::unit);
            let others = items.iter().filter(|_| first.is_incomplete());
            let fullest = others.fold(first.clone(), |item, other| item.completed(other));
            Layout::Array(closed_layout(&fullest).into(), items.len())
        }
        Tree::Stored(pointer) => pointer.layout.clone(),
        Tree::Ref(place) => {
            let (space, target) = match &**place {
                Place::Memory(pointer) => (pointer.space(), pointer.layout.clone()),
                Place::Value(tree) if is_long_constant(tree) => (Space::Table, closed_layout(tree)),
                Place::Value(tree) => (Space::Local, closed_layout(tree)),
            };
            Layout::Ref(space, target.into(), None)
        }
    }
}

/// The layout of a variable that holds what `layout` does, so that one type has one layout there.
pub(super) fn variable_layout(layout: &Layout) -> Layout {
    match layout {
        Layout::Scalar(ty) | Layout::Atomic(ty) => Layout::Scalar(*ty),
        Layout::Tag(tag) => Layout::Scalar(tag.variants[0].tag.ty()),
        Layout::Record(record) => Layout::packed(
            record.kind,
            record
                .fields
                .iter()
                .map(|(name, _, part)| (name.clone(), variable_layout(part)))
                .collect(),
        ),
        Layout::Array(item, len) => Layout::Array(Rc::new(variable_layout(item)), *len),
        Layout::Vacant(_) | Layout::Ref(..) => layout.clone(),
    }
}

fn write_bytes(tree: &Tree, layout: &Layout, bytes: &mut [u8]) -> Flow<()> {
    match layout {
        Layout::Record(record) => record.fields.iter().try_for_each(|(name, offset, part)| {
            (tree.get(name)).map_or(Ok(()), |field| {
                write_bytes(field, part, &mut bytes[*offset..])
            })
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
