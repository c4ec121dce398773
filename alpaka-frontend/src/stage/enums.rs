//! Enums, `Option` and `Result` among them.
//!
//! An enum is a tag, and beside it the fields of each variant. Those of the other variants have any values.
//!
//! Staging sees values and no types, so it may not know a variant's fields: `None` does not show what a `Some` holds.
//! Such a variant is missing from the tree, and no pattern matches it. In a variable it is a [`Vacancy`], which the first
//! store of that variant fills. If a loop has already looked for the variant, the loop is staged again.

use super::layout::Tag;
use super::tree::{Field, mismatch};
use super::{Flow, Kind, Layout, Place, Pointer, Stage, Tree, refuse};
use crate::ir::{CompareOp, Const, Op, Space, Stmt, Type, Value};
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

/// The name of the tag in an enum's record. No variant can have it.
pub const TAG: &str = "#tag";

/// One variant of an enum.
#[derive(Debug, PartialEq, Eq)]
pub struct Variant {
    /// Its name.
    pub name: &'static str,
    /// The value of the tag.
    pub tag: Const,
    /// The names of its fields, in the order of their declaration.
    pub fields: &'static [&'static str],
}

/// All the variants of an enum.
pub type Variants = &'static [Variant];

/// The variants of `Option`.
pub const OPTION: Variants = &[
    Variant::new("None", Type::Bool, 0, &[]),
    Variant::new("Some", Type::Bool, 1, &["0"]),
];

/// The variants of `Result`. As for `Option`, the tag says whether there is a value.
pub const RESULT: Variants = &[
    Variant::new("Err", Type::Bool, 0, &["0"]),
    Variant::new("Ok", Type::Bool, 1, &["0"]),
];

impl Variant {
    /// One whose tag has the type `ty` and the low bits of `tag`.
    pub const fn new(name: &'static str, ty: Type, tag: u64, fields: &'static [&str]) -> Self {
        Self {
            name,
            tag: Const::new(ty, tag),
            fields,
        }
    }

    pub(super) fn has_fields(&self) -> bool {
        !self.fields.is_empty()
    }

    /// The one that a path with this end means.
    pub(super) fn named(variants: Variants, name: &str) -> Flow<&'static Self> {
        let found = variants.iter().find(|variant| variant.name == name);
        found.map_or_else(|| no_variant(name), Ok)
    }
}

pub(super) fn no_variant<T>(name: &str) -> Flow<T> {
    refuse(format!(
        "`{}` may not be the variant's own name; write that, with its enum, or name a constant in capitals",
        name.trim_start_matches("_ as ")
    ))
}

impl Tree {
    /// An enum, with the fields of these variants.
    pub fn enumeration(variants: Variants, tag: Value, known: Vec<(&'static str, Tree)>) -> Self {
        Self::record(
            Kind::Enum(variants),
            [(TAG, tag.into())].into_iter().chain(known),
        )
    }

    /// An `Option`.
    pub fn option(is_some: Value, payload: Tree) -> Self {
        Self::enumeration(
            OPTION,
            is_some,
            vec![("Some", Self::structure([("0", payload)]))],
        )
    }

    /// `None`, of an unknown type.
    pub fn none() -> Self {
        Self::enumeration(OPTION, Value::bool(false), Vec::new())
    }

    /// A `Result`, with its value and its error where they are known.
    pub fn result(is_ok: Value, value: Option<Tree>, error: Option<Tree>) -> Self {
        let known = [("Err", error), ("Ok", value)].into_iter();
        let known = known.filter_map(|(name, part)| Some((name, Self::structure([("0", part?)]))));
        Self::enumeration(RESULT, is_ok, known.collect())
    }

    /// The one field of a variant, if that is known.
    pub fn payload(&self, variant: &str) -> Option<Tree> {
        self.get(variant)?.get("0").cloned()
    }

    /// The same value, in which each variant that is missing is taken from `other`.
    pub(super) fn completed(&self, other: &Tree) -> Self {
        match (self, other) {
            (Self::Record(kind, fields), Self::Record(_, others)) => {
                let own = fields.iter().map(|(name, part)| {
                    let part = other
                        .get(name)
                        .map_or(part.clone(), |other| part.completed(other));
                    (name.clone(), part)
                });
                let mut fields: Vec<Field> = own.collect();
                if let Kind::Enum(variants) = kind {
                    let missing = others.iter().filter(|other| self.get(&other.0).is_none());
                    fields.extend(missing.cloned());
                    fields.sort_by_key(|field| {
                        variants.iter().position(|variant| variant.name == field.0)
                    });
                }
                Self::Record(*kind, fields.into())
            }
            (Self::Array(items), Self::Array(others)) => Self::Array(
                items
                    .iter()
                    .zip(&**others)
                    .map(|(a, b)| a.completed(b))
                    .collect(),
            ),
            _ => self.clone(),
        }
    }

    /// Whether a variant is missing from it.
    pub(super) fn is_incomplete(&self) -> bool {
        self.any(&|part| match part {
            Self::Record(Kind::Enum(variants), fields) => {
                fields.len()
                    <= variants
                        .iter()
                        .filter(|variant| variant.has_fields())
                        .count()
            }
            _ => false,
        })
    }
}

/// Room for a variant's fields, which get a region of their own. In an array there can be none, since each item
/// would need one.
#[derive(Clone)]
pub struct Vacancy(Option<Rc<Room>>);

struct Room {
    home: OnceCell<Pointer>,
    /// When it was made, and when it was last found empty, as counts of the loops that had begun.
    made: usize,
    missed: Cell<Option<usize>>,
}

impl PartialEq for Vacancy {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }
}

impl Vacancy {
    /// One that can be filled if it has the time when it was `made`.
    pub(super) fn new(made: Option<usize>) -> Self {
        Self(made.map(|made| {
            Rc::new(Room {
                home: OnceCell::new(),
                made,
                missed: Cell::new(None),
            })
        }))
    }

    pub(super) fn home(&self) -> Option<&Pointer> {
        self.0.as_ref()?.home.get()
    }
}

impl Stage {
    /// The tag of the enum at `place`.
    pub(super) fn tag(&mut self, place: &Place) -> Flow<Value> {
        let tag = self.field(place, TAG)?;
        self.read(&tag)?.scalar()
    }

    pub(super) fn is_variant(&mut self, tag: Value, variant: &Variant) -> Value {
        match (tag.ty(), variant.tag.bits()) {
            (Type::Bool, 1) => tag,
            (Type::Bool, _) => self.ir.not(tag),
            _ => self.ir.compare(CompareOp::Eq, tag, variant.tag.into()),
        }
    }

    /// The fields of a variant of the enum at `place`, unless they are unknown.
    pub(super) fn fields_of(&mut self, place: &Place, variant: &Variant) -> Flow<Option<Place>> {
        Ok(match place {
            _ if !variant.has_fields() => Some(Place::Value(Tree::unit())),
            Place::Value(tree) => tree.get(variant.name).cloned().map(Place::Value),
            Place::Memory(pointer) => {
                let fields = self.field_at(pointer, variant.name)?;
                self.occupant(fields).map(Place::Memory)
            }
        })
    }

    /// What is at `pointer`, which may be a vacancy.
    pub(super) fn occupant(&self, pointer: Pointer) -> Option<Pointer> {
        let Layout::Vacant(vacancy) = &pointer.layout else {
            return Some(pointer);
        };
        let room = vacancy.0.as_ref()?;
        room.missed.set(Some(self.loops.begun));
        room.home.get().map(|home| Pointer {
            variable: pointer.variable,
            ..home.clone()
        })
    }

    /// Where a vacancy keeps `fields`.
    pub(super) fn occupy(&mut self, vacancy: &Vacancy, fields: &Tree) -> Flow<Pointer> {
        let Some(room) = &vacancy.0 else {
            return refuse(
                "an array of `Option`s or `Result`s gets a variant that none of its first items had, and their type is not known to be `Data`; keep indices in place of references, or add the bound `Data`",
            );
        };
        if let Some(home) = room.home.get() {
            return Ok(home.clone());
        }
        if let Some(missed) = room.missed.get() {
            self.loops.stage_again(room.made, missed);
        }
        // The vacancies inside are as old as the variable.
        let layout = self.layout_since(fields, room.made);
        let home = self.allocate(Space::Local, layout);
        self.ir.function.regions[self.addresses.len() - 1].is_read_unwritten = true;
        Ok(room.home.get_or_init(|| home).clone())
    }

    /// Gives zeros to the numbers in the vacancies that were filled. Each path then sets them, and they do not seem to
    /// be carried round a loop.
    pub(super) fn clear_vacancies(&mut self, variable: &Pointer, is_inside: bool) -> Flow<()> {
        match &variable.layout {
            Layout::Vacant(vacancy) if let Some(home) = vacancy.home() => {
                self.clear_vacancies(home, true)?
            }
            Layout::Record(record) => {
                for (name, ..) in record
                    .fields
                    .iter()
                    .filter(|field| is_inside || field.2.has_vacancy())
                {
                    let field = self.field_at(variable, name)?;
                    self.clear_vacancies(&field, is_inside)?;
                }
            }
            &Layout::Scalar(ty) => self
                .ir
                .extend(is_inside.then(|| Stmt::Store(variable.address, Value::of(ty, 0)))),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn load_tag(&mut self, pointer: &Pointer, Tag { ty, variants, .. }: Tag) -> Value {
        let stored = self.ir.op(ty, Op::Load(pointer.address));
        let tag = self.ir.cast(stored, variants[0].tag.ty());
        if pointer.space() != Space::Shared {
            return tag;
        }
        // Shared memory starts with any bits, and a bad tag must not reach the host.
        let is_valid = variants.iter().fold(Value::bool(false), |any, variant| {
            let this = self.is_variant(tag, variant);
            self.ir.or(any, this)
        });
        self.ir.select(is_valid, tag, Value::of(tag.ty(), 0))
    }

    pub(super) fn store_tag(&mut self, to: &Pointer, Tag { ty, bytes, .. }: Tag, tag: Value) {
        let mut words = [Type::U64, Type::U32, Type::U16].into_iter();
        let word =
            (words.find(|word| (ty.size() + 1..=bytes).contains(&word.size()))).unwrap_or(ty);
        let tag = self.ir.cast(tag, word);
        self.ir.push(Stmt::Store(to.address, tag));
        for position in 1..bytes / word.size() {
            let address = (self.ir).offset(
                to.address,
                Value::index(position),
                Value::index(word.size()),
            );
            self.ir.push(Stmt::Store(address, Value::of(word, 0)));
        }
    }

    /// Stores an enum whose variants share their bytes.
    pub(super) fn store_overlapping(&mut self, to: &Pointer, tree: &Tree) -> Flow<()> {
        let &Tree::Record(Kind::Enum(variants), _) = tree else {
            return mismatch();
        };
        let (tag, tag_at) = (tree.scalar()?, self.field_at(to, TAG)?);
        self.store(&tag_at, &tag.into())?;
        for variant in variants {
            if let Some(fields) = tree.get(variant.name) {
                let (is_this, at) = (
                    self.is_variant(tag, variant),
                    self.field_at(to, variant.name)?,
                );
                self.when(is_this, |stage| stage.store(&at, fields))?;
            }
        }
        Ok(())
    }

    /// `is_some.then(payload)`.
    pub fn optional(
        &mut self,
        is_some: Value,
        payload: impl FnOnce(&mut Self) -> Flow<Tree>,
    ) -> Flow<Tree> {
        let mut variable = None;
        self.when(is_some, |stage| {
            let payload = payload(stage)?;
            stage.merge(&mut variable, &payload)
        })?;
        Ok(match variable {
            Some(variable) => Tree::option(is_some, self.read(&Place::Memory(variable))?),
            None => Tree::none(),
        })
    }
}
