//! Memory that the threads of a block share.

use super::Element;
use crate::native::{At, Indexed, IndexedMut, Spot};
use crate::stage::{Place, Tree};
use std::fmt;

use alpaka_macros::device;

use std::ops::{Deref, DerefMut, Index, IndexMut};

/// A `T` in shared memory, from [`Acc::shared`](super::Acc::shared). If it is an array, index it, or use it as a slice.
pub struct Shared<T> {
    pub(super) pointer: *mut T,
}

impl<T> Shared<T> {
    #[inline(always)]
    fn spot<const WRITABLE: bool>(&self) -> Spot<'_, T, WRITABLE> {
        // SAFETY: the memory is valid while the block runs, and one host thread runs the whole block.
        unsafe { Spot::new(self.pointer, false) }
    }
}

#[device]
impl<T: Element> Shared<T> {
    /// The whole value.
    #[twin(|stage, args, _| {
        let memory = stage.referent(Place::Value(args[0].clone())).and_then(|handle| stage.shared_memory(&handle))?;
        stage.read(&memory)
    })]
    pub fn get(&self) -> T {
        self.spot::<false>().__load()
    }

    /// Replaces the whole value.
    #[twin(|stage, args, _| {
        let memory = stage.referent(Place::Value(args[0].clone())).and_then(|handle| stage.shared_memory(&handle))?;
        stage.assign(&memory, &args[1]).map(|()| Tree::unit())
    })]
    pub fn set(&mut self, value: T) {
        self.spot::<true>().__store(value);
    }
}

#[device]
#[allow(clippy::len_without_is_empty, reason = "the length is a constant")]
impl<T: Element, const N: usize> Shared<[T; N]> {
    /// The length of the array.
    pub fn len(&self) -> usize {
        N
    }
}

impl<T, const N: usize> Deref for Shared<[T; N]> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: staging has refused a kernel in which something else would reach the slice.
        unsafe { &*self.pointer }
    }
}

impl<T, const N: usize> DerefMut for Shared<[T; N]> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.pointer }
    }
}

impl<T, const N: usize> Indexed<usize> for Shared<[T; N]> {
    type Place<'a>
        = Spot<'a, T, false>
    where
        T: 'a;

    #[inline(always)]
    #[track_caller]
    fn __at(&self, index: usize) -> Spot<'_, T, false> {
        self.spot().__at(index)
    }
}

impl<T, const N: usize> IndexedMut<usize> for Shared<[T; N]> {
    type Place<'a>
        = Spot<'a, T, true>
    where
        T: 'a;

    #[inline(always)]
    #[track_caller]
    fn __at_mut(&mut self, index: usize) -> Spot<'_, T, true> {
        self.spot().__at(index)
    }
}

// A true reference, because a copy would be a whole row of a tile.
#[doc(hidden)]
impl<T, const N: usize> Index<At<usize, T>> for Shared<[T; N]> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: At<usize, T>) -> &T {
        // SAFETY: by the promise of `Slot::new`, nothing else uses the memory while this lives.
        unsafe { &(*self.pointer).as_slice()[at] }
    }
}

#[doc(hidden)]
impl<T, const N: usize> IndexMut<At<usize, T>> for Shared<[T; N]> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, at: At<usize, T>) -> &mut T {
        // SAFETY: as above.
        unsafe { &mut (*self.pointer).as_mut_slice()[at] }
    }
}

impl<T> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shared").finish_non_exhaustive()
    }
}
