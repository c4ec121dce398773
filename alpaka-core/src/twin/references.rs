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
}

impl References {
    /// Those of `T`.
    pub fn of<T: ?Sized>() -> Self {
        Self::in_name(type_name::<T>())
    }

    fn in_name(name: &str) -> Self {
        let Some(rest) = name.strip_prefix('&') else {
            return Self {
                depth: 0,
                is_mutable: false,
            };
        };
        let target = rest.strip_prefix("mut ");
        Self {
            depth: Self::in_name(target.unwrap_or(rest)).depth + 1,
            is_mutable: target.is_some(),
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
