//! `clone` on data.
//!
//! A derived `Clone` is a copy, and Rust asks the same of any `Clone` on a `Copy` type. But nothing
//! enforces that, and no macro can see which kind a type has. So a `Clone` without `#[device]` is host
//! code, like `default`: the host runs it on a value that is known, and otherwise tries it out.

#![allow(missing_docs, reason = "the method mirrors std's")]

use super::unknown::{asks_again, maybe_another};
use super::{Constant, Data, Words};
use crate::stage::{Flow, Stage, Tree, refuse, refuse_hidden};
use alpaka_macros::device;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[device(builtin)]
#[doc(hidden)]
pub trait DataMethods: Data {
    #[twin(|stage, args, _| stage_clone::<Self>(stage, &args[0]))]
    fn clone(&self) -> Self {
        Clone::clone(self)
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
    if T::__HIDES_CLONE {
        return refuse_hidden("clone");
    }
    let mut value = stage.value(source)?;
    if !T::__HAS_USER_TYPE {
        return Ok(value);
    }
    if value.is_constant() {
        let words = Vec::from_iter(value.leaves().iter().filter_map(|leaf| leaf.known()));
        value = Clone::clone(&T::__decode(&mut Words::new(&words))).tree();
    } else if !catch_unwind(AssertUnwindSafe(clones_are_copies::<T>)).unwrap_or(false) {
        return refuse(format!(
            "the `Clone` of `{}` is no plain copy, and this call cannot run it; put `#[device]` on its `impl`, and call `clone` on that very type, not on a type parameter or a container",
            std::any::type_name::<T>()
        ));
    }
    if asks_again(stage) {
        return stage.map_scalars(&value, maybe_another);
    }
    Ok(value)
}

/// The most values that a `Clone` is tried on, and the most scalars in all of them.
const TRIALS: usize = 4096;
const SCALARS_IN_TRIALS: usize = 1 << 18;

fn clones_are_copies<T: Data>() -> bool {
    let encoded = |value: &T| {
        let mut words = Vec::new();
        value.__encode(&mut words);
        words
    };
    let mut state = 0u64;
    // Small numbers of either sign, and any bits in any width.
    let mut word = || {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        let bits = state ^ (state >> 32);
        match state >> 62 {
            0 => bits % 4,
            1 => (bits % 256).wrapping_sub(128),
            2 => bits >> (state >> 56 & 63),
            _ => bits.rotate_left(17),
        }
    };
    let trials = (SCALARS_IN_TRIALS / T::__LEAVES.max(1)).clamp(4, TRIALS);
    (0..trials).all(|_| {
        let words = Vec::from_iter((0..T::__LEAVES).map(|_| word()));
        let value = T::__decode(&mut Words::new(&words));
        encoded(&Clone::clone(&value)) == encoded(&value)
    })
}
