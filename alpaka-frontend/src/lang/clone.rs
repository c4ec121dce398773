//! `clone` on data.
//!
//! A kernel can run a `#[device] impl Clone`, which is an inherent method. Any other `Clone` is host code,
//! so a call of it must be known to be a copy.

#![allow(missing_docs, reason = "the method mirrors std's")]

use super::Data;
use crate::stage::{Flow, Stage, Tree, refuse};
use alpaka_macros::device;

#[device(builtin)]
#[doc(hidden)]
pub trait DataMethods: Data {
    #[host_methods(Self::__HOST_METHODS)]
    #[twin(|stage, args, _| stage_clone::<Self>(stage, &args[0]))]
    fn clone(&self) -> Self {
        *self
    }

    /// The value for a message, from behind any references.
    fn copy_for_message(&self) -> Self {
        *self
    }
}

#[device(builtin)]
impl<T: Data> DataMethods for T {}

/// On a reference to a reference, Rust clones the inner one.
#[device(builtin)]
#[doc(hidden)]
pub trait ReferenceMethods: Copy {
    fn clone(&self) -> Self {
        *self
    }
}

#[device(builtin)]
impl<T: Data> ReferenceMethods for &T {}

fn stage_clone<T: Data>(stage: &mut Stage, source: &Tree) -> Flow<Tree> {
    if !T::__CLONE_IS_COPY {
        return refuse(format!(
            "this call cannot run the `Clone` of `{}`, which is not known to be a copy; derive `Clone` beside `Data` or `Element`, or copy with `*`, or put `#[device]` on its `impl` and call `clone` on that very type, not on a type parameter or a container",
            std::any::type_name::<T>()
        ));
    }
    stage.value(source)
}
