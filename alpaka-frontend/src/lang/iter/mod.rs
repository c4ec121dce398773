//! Iterators.
//!
//! Each has two ways to give its items. `next` is Rust's, and the Rust form uses nothing else. `drive` calls a function for
//! each item, as `for_each` does, and is what staging makes of a `for` loop. So `filter` becomes an `if` in its source's
//! loop, and `flat_map` a loop in a loop. [`crate::stage::iterate`] has the rest.

#![allow(missing_docs, reason = "the items mirror std's")]

/// Defines the struct of an iterator, which staging knows as this [`Adaptor`](crate::stage::iterate::Adaptor).
macro_rules! iterator {
    ($($name:ident<$($lifetime:lifetime,)? $($parameter:ident),*> as $adaptor:ident { $($field:ident: $ty:ty),* })*) => {$(
        #[derive(Clone)]
        #[must_use = "iterators are lazy"]
        pub struct $name<$($lifetime,)? $($parameter),*> {
            $(pub(super) $field: $ty),*
        }

        impl<$($lifetime,)? $($parameter),*> crate::lang::Struct for $name<$($lifetime,)? $($parameter),*> {
            const __FIELDS: &'static [&'static str] = &[$(stringify!($field)),*];
            const __KIND: crate::stage::Kind = crate::stage::Kind::Iterator(crate::stage::iterate::Adaptor::$adaptor);
        }

        impl<$($lifetime,)? $($parameter),*> super::sources::Duplicable for $name<$($lifetime,)? $($parameter),*> {}
    )*};
}

mod counting;
mod filters;
pub mod free;
mod nested;
mod protocol;
mod ranges;
mod sources;
mod sums;

pub use counting::{Copied, Map};
pub use free::{Chars, ChunkBy, Optional, Split, chars, chunk_by, optional, split};
pub use protocol::{
    DeviceDoubleEndedIterator, DeviceExactSizeIterator, DeviceIntoIterator, DeviceIterator,
};
pub use sources::GenericClone;
pub use sums::{DeviceProduct, DeviceSum, Term};

use crate::native::Blame;
use crate::twin::ast::Site;
use crate::twin::{Call, Callee, never};
use std::panic::Location;

/// The traits whose methods a body may call without importing them.
pub mod methods {
    pub use super::ranges::{InclusiveRangeMethods as _, RangeMethods as _};
    pub use super::sources::{CloneIterator as _, ExactChunksMethods as _, SliceIterMethods as _};
    pub use super::{
        DeviceDoubleEndedIterator as _, DeviceExactSizeIterator as _, DeviceIntoIterator as _,
        DeviceIterator as _,
    };
}

/// The twin of `drive`.
pub fn drive_twin<I: DeviceIterator>() -> Callee {
    Call::callee_of(|| I::__device_drive(never(), never::<fn(I::Item)>()))
}

/// The iterator of a `for` loop in the Rust form, with the place that its faults are reported at.
pub struct Looping<I>(I, Site);

#[inline(always)]
#[track_caller]
pub fn iterate<I: DeviceIntoIterator>(over: I) -> Looping<I::IntoIter> {
    Looping(over.__device_into_iter().value, Location::caller())
}

impl<I: DeviceIterator> Iterator for Looping<I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        let blame = Blame {
            callee: const { Location::caller() },
            caller: self.1,
        };
        let item = self.0.__device_next().value;
        std::mem::forget(blame);
        item
    }
}
