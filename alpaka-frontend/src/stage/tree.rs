//! Values and places, as staging holds them.

use super::callable::Callable;
use super::enums::{TAG, Variants};
use super::loans::Source;
use super::{Flow, Layout, refuse};
use crate::ir::{Space, Value};
use crate::twin::ast::Site;
use std::borrow::Cow;
use std::rc::Rc;

/// A Rust value, split into scalars.
#[derive(Clone)]
pub enum Tree {
    /// A number, a `bool` or a `char`.
    Scalar(Value),
    /// Named parts, in the order of their declaration.
    Record(Kind, Rc<[Field]>),
    /// An array, item by item.
    Array(Rc<[Tree]>),
    /// A long array, in `Local` memory that nothing else refers to.
    Stored(Pointer),
    /// A reference, shared or mutable.
    Ref(Rc<Place>),
}

/// A part of a record. Those of a tuple are named by their position.
pub type Field = (Cow<'static, str>, Tree);

/// What a record stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A tuple.
    Tuple,
    /// A struct of data.
    Struct,
    /// A struct that derives `Views`, and so need not be `Copy`.
    Views,
    /// An [enum](super::enums): its tag, and a record for each variant whose fields are known.
    Enum(Variants),
    /// An integer of 128 bits: its low half, and its high half, which has its sign.
    Wide,
    /// An `f16` or a `bf16`, with its bits.
    Half(super::halves::Format),
    /// One of nalgebra's types, with an array of its [columns](super::matrices).
    Matrix,
    /// A constant reference to a `str` or a slice, with its items and their number. Staging puts it in a table at once.
    Table,
    /// A closure with what it captured, or a function.
    Callable(Callable),
    /// `start` and `end`, where given.
    Range {
        /// Whether `end` is in it.
        inclusive: bool,
    },
    /// A view: a reference to its first element, its extents and its strides.
    View,
    /// A reference to a declaration of shared memory.
    Shared,
    /// A view of the values that a thread keeps for its frame elements.
    PerElement,
    /// A [tile](super::tiles).
    Tile(crate::ir::Tile),
    /// One of the library's iterators.
    Iterator(super::iterate::Adaptor),
}

/// Where a value is.
#[derive(Clone)]
pub enum Place {
    /// Nowhere: it never changes, so the value itself will do.
    Value(Tree),
    /// In memory.
    Memory(Pointer),
}

/// An address, with what is there.
#[derive(Clone)]
pub struct Pointer {
    /// An IR pointer.
    pub address: Value,
    /// What it points to.
    pub layout: Layout,
    /// The number of items, if it may point to a slice. An array's layout then has a length only for reading it whole.
    pub(super) len: Option<Value>,
    /// The place in the source that named it, with the subscripts. Only a checker is told.
    pub(super) named: Option<(Site, Vec<Value>)>,
    /// The start of the variable that it points into, where that is known.
    pub(super) variable: Option<Value>,
    /// The handle or the loan that it comes from.
    pub(super) source: Option<Source>,
    /// The size of the element that it points into, if the subscript of a handle led here, and no borrow since.
    pub(super) element_bytes: Option<usize>,
}

impl Pointer {
    /// A pointer that no subscript led to.
    pub fn new(address: Value, layout: Layout) -> Self {
        Self {
            address,
            layout,
            len: None,
            named: None,
            variable: None,
            source: None,
            element_bytes: None,
        }
    }

    /// A pointer to a part of what this one points to.
    pub(super) fn part(&self, address: Value, layout: &Layout) -> Self {
        Self {
            address,
            layout: layout.clone(),
            len: None,
            named: self.named.clone(),
            ..*self
        }
    }

    /// Where it points.
    pub fn space(&self) -> Space {
        self.address.ty().space().unwrap_or(Space::Local)
    }
}

impl Place {
    /// Whether other threads may write here.
    pub fn is_contended(&self) -> bool {
        matches!(self, Self::Memory(pointer) if matches!(pointer.space(), Space::Global | Space::Shared) && !pointer.layout.is_atomic())
    }
}

impl From<Value> for Tree {
    fn from(value: Value) -> Self {
        Self::Scalar(value)
    }
}

impl Tree {
    /// `()`.
    pub fn unit() -> Self {
        Self::tuple([])
    }

    /// A tuple.
    pub fn tuple(parts: impl IntoIterator<Item = Tree>) -> Self {
        Self::positional(Kind::Tuple, parts)
    }

    /// A record whose parts are named by their position.
    pub fn positional(kind: Kind, parts: impl IntoIterator<Item = Tree>) -> Self {
        let parts = parts.into_iter().enumerate();
        Self::Record(
            kind,
            parts
                .map(|(position, part)| (position.to_string().into(), part))
                .collect(),
        )
    }

    /// A record with named parts.
    pub fn record(kind: Kind, fields: impl IntoIterator<Item = (&'static str, Tree)>) -> Self {
        Self::Record(
            kind,
            fields
                .into_iter()
                .map(|(name, part)| (name.into(), part))
                .collect(),
        )
    }

    /// A struct of data.
    pub fn structure(fields: impl Into<Vec<(&'static str, Tree)>>) -> Self {
        // Each of a user's structs calls this, so the work is done in code that is not generic.
        fn of(fields: Vec<(&'static str, Tree)>) -> Tree {
            Tree::record(Kind::Struct, fields)
        }
        of(fields.into())
    }

    /// An array of scalars.
    pub fn array(values: &[Value]) -> Self {
        Self::Array(values.iter().copied().map(Self::Scalar).collect())
    }

    /// A reference into memory.
    pub fn reference(pointer: Pointer) -> Self {
        Self::Ref(Place::Memory(pointer).into())
    }

    /// The scalar that this is, or the tag of an enum.
    pub fn scalar(&self) -> Flow<Value> {
        match self {
            Self::Scalar(value) => Ok(*value),
            Self::Record(Kind::Enum(_), _) => self.field(TAG)?.scalar(),
            _ => mismatch(),
        }
    }

    /// A part of a record.
    pub fn get(&self, name: &str) -> Option<&Tree> {
        match self {
            Self::Record(_, fields) => fields
                .iter()
                .find(|field| field.0 == name)
                .map(|field| &field.1),
            _ => None,
        }
    }

    /// A part that the record must have.
    pub fn field(&self, name: &str) -> Flow<&Tree> {
        self.get(name).map_or_else(mismatch, Ok)
    }

    /// The memory that a reference points to.
    pub fn pointer(&self) -> Flow<&Pointer> {
        match self {
            Self::Ref(place) if let Place::Memory(pointer) = &**place => Ok(pointer),
            _ => mismatch(),
        }
    }

    /// The parts of a record or an array.
    pub fn parts(&self) -> impl Iterator<Item = &Tree> {
        let (fields, items): (&[Field], &[Tree]) = match self {
            Self::Record(_, fields) => (fields, &[]),
            Self::Array(items) => (&[], items),
            Self::Scalar(_) | Self::Stored(_) | Self::Ref(_) => (&[], &[]),
        };
        fields.iter().map(|field| &field.1).chain(items)
    }

    /// The scalars of plain data, in order.
    pub fn leaves(&self) -> Vec<Value> {
        match self {
            Self::Scalar(value) => vec![*value],
            _ => self.parts().flat_map(Self::leaves).collect(),
        }
    }

    /// Whether it is plain data, all known.
    pub fn is_constant(&self) -> bool {
        match self {
            Self::Scalar(value) => value.known().is_some(),
            Self::Record(Kind::Callable(_) | Kind::Tile(_), _) => false,
            Self::Record(..) | Self::Array(_) => self.parts().all(Self::is_constant),
            Self::Stored(_) | Self::Ref(_) => false,
        }
    }

    /// Whether `test` holds for it or for a part at any depth.
    pub fn any(&self, test: &impl Fn(&Tree) -> bool) -> bool {
        test(self) || self.parts().any(|part| part.any(test))
    }

    /// Whether it may hold a reference to an element that other threads may write.
    pub fn borrows_contended(&self) -> bool {
        match self {
            Self::Record(Kind::View | Kind::Shared, _) => false,
            Self::Record(Kind::Callable(_), _) => true,
            Self::Ref(place) => match &**place {
                Place::Value(tree) => tree.borrows_contended(),
                Place::Memory(_) => place.is_contended(),
            },
            Self::Stored(pointer) => pointer.layout.holds_references(),
            _ => self.parts().any(Self::borrows_contended),
        }
    }
}

/// rustc accepted the types, so a tree of another shape is a bug in staging.
pub fn mismatch<T>() -> Flow<T> {
    refuse("a value does not have the shape of its type, which is a bug in alpaka")
}
