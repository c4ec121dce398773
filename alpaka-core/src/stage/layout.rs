//! How a value lies in memory.

use super::Kind;
use super::iterate::Unkeyed;
use super::loans::Source;
use crate::ir::{Space, Type};
use std::borrow::Cow;
use std::rc::Rc;

/// The shape of a value in memory. Elements have the host's; variables have one of our choosing.
#[derive(Clone, Debug, PartialEq)]
pub enum Layout {
    /// A number or a `bool`.
    Scalar(Type),
    /// An enum's discriminant, with the values that are valid.
    Enum(Type, Rc<[u64]>),
    /// An integer that is only ever updated atomically.
    Atomic(Type),
    /// Named parts.
    Record(Rc<Record>),
    /// Items without gaps.
    Array(Rc<Layout>, usize),
    /// A pointer, with the source of those that are loaded from there.
    Ref(Space, Rc<Layout>, Unkeyed<Option<Source>>),
}

/// The parts of a [`Layout::Record`].
#[derive(Debug, PartialEq)]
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

    /// In bytes; a multiple of the alignment.
    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(ty) | Self::Enum(ty, _) | Self::Atomic(ty) => ty.size(),
            Self::Record(record) => record.size,
            Self::Array(item, len) => item.size() * len,
            Self::Ref(space, ..) => Type::Ptr(*space).size(),
        }
    }

    /// In bytes.
    pub fn align(&self) -> usize {
        match self {
            Self::Record(record) => record.align,
            Self::Array(item, _) => item.align(),
            Self::Scalar(_) | Self::Enum(..) | Self::Atomic(_) | Self::Ref(..) => self.size(),
        }
    }

    /// Sets the bytes of its numbers, in which any bits are valid. Gives whether it has no other parts.
    pub fn mark_numbers(&self, bytes: &mut [u8]) -> bool {
        match self {
            Self::Scalar(Type::Bool) | Self::Enum(..) | Self::Ref(..) => false,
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
                Self::Ref(*space, target.with_sources(fresh).into(), Unkeyed(fresh()))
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
            Self::Scalar(_) | Self::Enum(..) | Self::Atomic(_) => false,
        }
    }
}
