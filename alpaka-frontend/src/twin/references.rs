//! The references that a type starts with, which staging needs to redo rustc's coercions.
//!
//! No trait can count those for a type parameter without bounds, so they are read off
//! [`std::any::type_name`]. Its format is unspecified, and so is checked before any kernel is staged.

use std::any::type_name;

/// The references that a type starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct References {
    /// How many there are.
    pub depth: usize,
    /// Whether the outermost is mutable.
    pub is_mutable: bool,
    /// Whether it is one reference, to a slice.
    pub is_slice: bool,
}

impl References {
    /// Those of `T`.
    pub fn of<T: ?Sized>() -> Self {
        Self::in_name(type_name::<T>())
    }

    /// Those of `T`, which is the type of a value.
    pub fn of_value<T>() -> Self {
        Self::with_size(type_name::<T>(), size_of::<T>())
    }

    fn with_size(name: &str, size: usize) -> Self {
        let references = Self::in_name(name);
        Self {
            is_slice: references.depth == 1 && size == size_of::<&[u8]>(),
            ..references
        }
    }

    fn in_name(name: &str) -> Self {
        let Some(rest) = name.strip_prefix('&') else {
            return Self {
                depth: 0,
                is_mutable: false,
                is_slice: false,
            };
        };
        let target = rest.strip_prefix("mut ");
        Self {
            depth: Self::in_name(target.unwrap_or(rest)).depth + 1,
            is_mutable: target.is_some(),
            is_slice: false,
        }
    }

    /// Whether this compiler names types in the form that is read here.
    pub fn are_legible() -> bool {
        let read = [
            Self::of::<(&u8,)>(),
            Self::of::<&[&mut u8]>(),
            Self::of::<&mut &Option<&u8>>(),
            Self::of::<&&mut &Self>(),
        ];
        let read = read.map(|references| (references.depth, references.is_mutable));
        read == [(0, false), (1, false), (2, true), (3, false)]
    }
}
