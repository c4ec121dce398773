//! Reducers: parameters through which all the threads of a launch contribute to one result.
//!
//! Each thread folds its terms into a state of its own. When the kernel's body has ended, the threads leave
//! *partial* results in scratch memory, and a second launch merges those (`host/launch/reducers.rs`).

mod operators;
mod partials;
mod sums;

pub use operators::{Adding, Combine, Combining, Greatest, Least, Located, Multiplying};
pub use sums::{Binning, Subtotal, Summing, Unrounded};

use super::{Data, Element, Param, Words};
use crate::stage::{Stage, Tree};
use alpaka_macros::device;
use partials::Slot;

/// A sum. Integers wrap. One of floats has the same bits on every device, and for every spec.
pub type Sum<T> = Reducer<Summing<T>>;

/// A [`Sum`] that is left as a [`Subtotal`], to be merged with those of other launches, devices or ranks.
pub type PartialSum<T> = Reducer<Unrounded<T>>;

/// A product. Integers wrap. The last bits of one of floats depend on the device and the spec.
pub type Product<T> = Reducer<Multiplying<T>>;

/// The least term. NaNs are passed over. Without a term it is infinity, or an integer's `MAX`.
pub type Min<T> = Reducer<Least<T>>;

/// The greatest term. NaNs are passed over. Without a term it is minus infinity, or an integer's `MIN`.
pub type Max<T> = Reducer<Greatest<T>>;

/// As [`Min`], for pairs of an index and a value. Among equal values the least index wins. Without a term that is `usize::MAX`.
pub type ArgMin<T> = Reducer<Located<Least<T>>>;

/// As [`ArgMin`], for the greatest value.
pub type ArgMax<T> = Reducer<Located<Greatest<T>>>;

/// All the terms, combined by your own operator. See [`Combine`].
pub type Combined<T> = Reducer<Combining<T>>;

/// How a [`Reducer`] turns terms into a result. Use it through the aliases, such as [`Sum`].
#[device]
#[doc(hidden)]
#[allow(missing_docs, reason = "it is no part of the API")]
pub trait Reduction: 'static {
    type Term;
    /// What one thread has of its terms so far.
    type State: Data;
    /// What one or more threads have of all their terms.
    type Partial: Element;
    type Output: Element;

    fn start() -> Self::State;
    fn take(state: &mut Self::State, term: Self::Term);
    fn partial(state: Self::State) -> Self::Partial;
    /// It is associative, and commutes.
    fn merge(a: Self::Partial, b: Self::Partial) -> Self::Partial;
    fn output(partial: Self::Partial) -> Self::Output;
}

/// A kernel's parameter that takes terms from all the threads. Name it by an alias, such as [`Sum`].
///
/// Pass it a buffer of one element, and an array of `N` reducers one of `N` elements. The launch overwrites
/// that buffer. The kernel cannot read the result; the next one can.
pub struct Reducer<R: Reduction> {
    state: R::State,
    slot: Slot<R>,
}

#[device]
impl<R: Reduction> Reducer<R> {
    /// Contributes a term.
    pub fn add(&mut self, term: R::Term) {
        R::take(self.state(), term);
    }

    /// In the IR a reducer refers to its state, so that staging finds that wherever the reducer has moved.
    #[twin(|stage, args, _| Ok(stage.value(&args[0])?.field("0")?.clone()))]
    fn state(&mut self) -> &mut R::State {
        &mut self.state
    }
}

/// The Rust form of what the IR does after the kernel's body.
impl<R: Reduction> Drop for Reducer<R> {
    fn drop(&mut self) {
        // A fault spoils the result, and the user's operator must not panic a second time.
        if !std::thread::panicking() {
            self.slot.merge(R::partial(self.state));
        }
    }
}

impl<R: Reduction> Param for Reducer<R> {
    fn __declare(stage: &mut Stage, trees: &mut Vec<Tree>) {
        trees.extend(partials::declare::<R, 1>(stage));
    }

    unsafe fn __read(words: &mut Words<'_>) -> Self {
        // SAFETY: the caller's promise.
        let [only] = unsafe { <[Self; 1]>::__read(words) };
        only
    }
}

impl<R: Reduction, const N: usize> Param for [Reducer<R>; N] {
    fn __declare(stage: &mut Stage, trees: &mut Vec<Tree>) {
        trees.push(Tree::Array(partials::declare::<R, N>(stage).into()));
    }

    unsafe fn __read(words: &mut Words<'_>) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Slot::read(words) }.map(|slot| Reducer {
            state: R::start(),
            slot,
        })
    }
}

opaque_debug!([R: Reduction] Reducer<R>);
