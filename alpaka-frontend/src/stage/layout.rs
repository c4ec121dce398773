//! How a value lies in memory.

use super::Kind;
use super::enums::Vacancy;
use super::loans::Source;
use crate::ir::{Space, Type};
use std::borrow::Cow;
use std::rc::Rc;

/// The size of a pointer or a length.
pub(super) const WORD: usize = Type::U64.size();

/// The shape of a value in memory. Elements have the host's; variables have one of our choosing.
#[derive(Clone)]
pub enum Layout {
    /// A number or a `bool`.
    Scalar(Type),
    /// The tag of an enum that is an element.
    Tag(Tag),
    /// The fields of a variant that nothing had stored when its variable was made.
    Vacant(Vacancy),
    /// An integer that is only ever updated atomically.
    Atomic(Type),
    /// Named parts.
    Record(Rc<Record>),
    /// Items without gaps.
    Array(Rc<Layout>, usize),
    /// A pointer, with the source of those that are loaded from there. One to an array has a length after it.
    Ref(Space, Rc<Layout>, Option<Source>),
}

/// How the host holds an enum's tag.
#[derive(Clone, Copy, PartialEq)]
pub struct Tag {
    /// What is read.
    pub ty: Type,
    /// How many bytes are written. Those past `ty` are zeros.
    pub bytes: usize,
    /// The enum's variants.
    pub variants: super::enums::Variants,
}

impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Scalar(a), Self::Scalar(b)) | (Self::Atomic(a), Self::Atomic(b)) => a == b,
            (Self::Tag(a), Self::Tag(b)) => a == b,
            (Self::Vacant(a), Self::Vacant(b)) => a == b,
            (Self::Record(a), Self::Record(b)) => a == b,
            (Self::Array(a, m), Self::Array(b, n)) => a == b && m == n,
            (Self::Ref(first, a, _), Self::Ref(second, b, _)) => {
                first == second && a.is_same_target(b)
            }
            _ => false,
        }
    }
}

/// The parts of a [`Layout::Record`].
#[derive(PartialEq)]
pub struct Record {
    pub kind: Kind,
    /// The name, offset and layout of each part, in the order of their declaration.
    pub fields: Vec<(Cow<'static, str>, usize, Layout)>,
    pub size: usize,
    pub align: usize,
}

impl Layout {
    /// The host's layout of the struct or tuple `S`.
    pub fn of<S>(kind: Kind, fields: impl Into<Vec<(&'static str, usize, Layout)>>) -> Self {
        Self::record(kind, fields.into(), size_of::<S>(), align_of::<S>())
    }

    fn record(
        kind: Kind,
        fields: Vec<(&'static str, usize, Layout)>,
        size: usize,
        align: usize,
    ) -> Self {
        let fields = fields
            .into_iter()
            .map(|(name, offset, layout)| (name.into(), offset, layout))
            .collect();
        Self::Record(Rc::new(Record {
            kind,
            fields,
            size,
            align,
        }))
    }

    /// A layout for a variable.
    pub(super) fn packed(kind: Kind, parts: Vec<(Cow<'static, str>, Layout)>) -> Self {
        let mut record = Record {
            kind,
            fields: Vec::new(),
            size: 0,
            align: 1,
        };
        for (name, layout) in parts {
            let offset = record.size.next_multiple_of(layout.align());
            record.size = offset + layout.size();
            record.align = record.align.max(layout.align());
            record.fields.push((name, offset, layout));
        }
        record.size = record.size.next_multiple_of(record.align);
        Self::Record(Rc::new(record))
    }

    /// The same, with each number atomic.
    pub fn atomic(&self) -> Self {
        match self {
            &Self::Scalar(ty) => Self::Atomic(ty),
            Self::Array(item, len) => Self::Array(item.atomic().into(), *len),
            Self::Record(record) => {
                let fields = (record.fields.iter())
                    .map(|(name, offset, part)| (name.clone(), *offset, part.atomic()));
                Self::Record(Rc::new(Record {
                    fields: fields.collect(),
                    ..**record
                }))
            }
            Self::Tag(_) | Self::Vacant(_) | Self::Atomic(_) | Self::Ref(..) => self.clone(),
        }
    }

    /// Whether its numbers are atomic. All are, or none.
    pub(super) fn is_atomic(&self) -> bool {
        match self {
            Self::Atomic(_) => true,
            Self::Array(item, _) => item.is_atomic(),
            Self::Record(record) => record.fields.iter().any(|field| field.2.is_atomic()),
            Self::Scalar(_) | Self::Tag(_) | Self::Vacant(_) | Self::Ref(..) => false,
        }
    }

    /// In bytes; a multiple of the alignment.
    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(ty) | Self::Tag(Tag { ty, .. }) | Self::Atomic(ty) => ty.size(),
            Self::Vacant(_) => 0,
            Self::Record(record) => record.size,
            Self::Array(item, len) => item.size() * len,
            Self::Ref(_, target, _) if matches!(**target, Self::Array(..)) => 2 * WORD,
            Self::Ref(..) => WORD,
        }
    }

    /// In bytes.
    pub fn align(&self) -> usize {
        match self {
            Self::Record(record) => record.align,
            Self::Array(item, _) => item.align(),
            Self::Scalar(_) | Self::Tag(_) | Self::Atomic(_) => self.size(),
            Self::Vacant(_) => 1,
            Self::Ref(..) => WORD,
        }
    }

    /// Sets the bytes of its numbers, in which any bits are valid. Gives whether it has no other parts.
    pub fn mark_numbers(&self, bytes: &mut [u8]) -> bool {
        match self {
            Self::Scalar(Type::Bool) | Self::Tag(_) | Self::Vacant(_) | Self::Ref(..) => false,
            Self::Scalar(ty) | Self::Atomic(ty) => {
                bytes[..ty.size()].fill(u8::MAX);
                true
            }
            Self::Record(record) => record.fields.iter().fold(true, |all, (_, offset, field)| {
                field.mark_numbers(&mut bytes[*offset..]) & all
            }),
            Self::Array(item, _) => bytes[..self.size()]
                .chunks_mut(item.size().max(1))
                .fold(true, |all, bytes| item.mark_numbers(bytes) & all),
        }
    }

    /// The same layout, with a source from `fresh` for each pointer, also behind other pointers.
    pub(super) fn with_sources(&self, fresh: &mut dyn FnMut() -> Option<Source>) -> Self {
        match self {
            Self::Ref(space, target, _) => {
                Self::Ref(*space, target.with_sources(fresh).into(), fresh())
            }
            Self::Array(item, len) if self.holds_references() => {
                Self::Array(item.with_sources(fresh).into(), *len)
            }
            Self::Record(record) if self.holds_references() => {
                let fields = (record.fields.iter())
                    .map(|(name, offset, part)| (name.clone(), *offset, part.with_sources(fresh)));
                Self::Record(Rc::new(Record {
                    fields: fields.collect(),
                    ..**record
                }))
            }
            _ => self.clone(),
        }
    }

    /// Whether a reference is among its parts.
    pub(super) fn holds_references(&self) -> bool {
        match self {
            Self::Record(record) => record.fields.iter().any(|field| field.2.holds_references()),
            Self::Array(item, _) => item.holds_references(),
            Self::Ref(..) => true,
            Self::Vacant(vacancy) => vacancy
                .home()
                .is_some_and(|home| home.layout.holds_references()),
            Self::Scalar(_) | Self::Tag(_) | Self::Atomic(_) => false,
        }
    }

    pub(super) fn has_vacancy(&self) -> bool {
        match self {
            Self::Record(record) => record.fields.iter().any(|field| field.2.has_vacancy()),
            other => matches!(other, Self::Vacant(_)),
        }
    }

    /// Whether it holds an enum with fields. A store writes only those of one variant.
    pub(super) fn holds_variants(&self) -> bool {
        match self {
            Self::Record(record) if matches!(record.kind, Kind::Enum(_)) => record.fields.len() > 1,
            Self::Record(record) => record.fields.iter().any(|field| field.2.holds_variants()),
            Self::Array(item, _) => item.holds_variants(),
            _ => false,
        }
    }

    /// Whether the variants of an enum in it share their bytes.
    pub(super) fn has_overlaps(&self) -> bool {
        match self {
            Self::Record(record) => record.fields.iter().any(|field| field.2.has_overlaps()),
            Self::Array(item, _) => item.has_overlaps(),
            Self::Tag(tag) => tag.variants.iter().any(|variant| variant.has_fields()),
            Self::Scalar(_) | Self::Vacant(_) | Self::Atomic(_) | Self::Ref(..) => false,
        }
    }

    /// Whether one reference can point to either. Arrays of any lengths may be slices of one type.
    pub(super) fn is_same_target(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Array(a, _), Self::Array(b, _)) => a == b,
            _ => self == other,
        }
    }
}
