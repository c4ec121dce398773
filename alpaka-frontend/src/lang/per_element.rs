//! A value for each element of a frame.

use super::{Element, ViewMut};
use crate::native::{At, Indexed, IndexedMut, Spot, Thread, raise_text};
use std::fmt;
use std::ops::{Index, IndexMut};
use std::panic::Location;

pub const NOT_OWN_ELEMENT: &str =
    "a `PerElement` takes only the indices that `frame.elements()` gives this thread";

/// A value for each element of a frame, from [`Acc::per_element`](super::Acc::per_element).
///
/// Index it with what [`Frame::elements`](super::Frame::elements) gives. An element that belongs to
/// another thread is a fault: values that threads exchange go in shared memory.
pub struct PerElement<T, const D: usize> {
    values: ViewMut<T, D>,
    /// Under a thread spec, the one element that is this thread's.
    own: Option<[usize; D]>,
}

impl<T: Element, const D: usize> PerElement<T, D> {
    #[inline]
    pub(super) fn new(thread: &Thread<'_, D>, values: ViewMut<T, D>, initial: T) -> Self {
        if thread.by_frames {
            for position in 0..thread.frame.iter().product() {
                // SAFETY: the memory is this block's, and has an element for each of the frame's.
                unsafe { values.window.data.add(position).write(initial) };
            }
        } else {
            values.spot(thread.thread).__store(initial);
        }
        Self {
            values,
            own: (!thread.by_frames).then_some(thread.thread),
        }
    }

    #[inline]
    #[track_caller]
    fn spot<const WRITABLE: bool>(&self, index: [usize; D]) -> Spot<'_, T, WRITABLE> {
        let spot = self.values.spot(index);
        if self.own.is_some_and(|own| own != index) {
            raise_text(NOT_OWN_ELEMENT, Location::caller())
        }
        spot
    }
}

impl<T: Element, const D: usize> Indexed<[usize; D]> for PerElement<T, D> {
    type Place<'a> = Spot<'a, T, false>;

    #[inline]
    #[track_caller]
    fn __at(&self, index: [usize; D]) -> Spot<'_, T, false> {
        self.spot(index)
    }
}

impl<T: Element, const D: usize> IndexedMut<[usize; D]> for PerElement<T, D> {
    type Place<'a> = Spot<'a, T, true>;

    #[inline]
    #[track_caller]
    fn __at_mut(&mut self, index: [usize; D]) -> Spot<'_, T, true> {
        self.spot(index)
    }
}

#[doc(hidden)]
impl<T: Element, const D: usize> Index<At<[usize; D], T>> for PerElement<T, D> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, at: At<[usize; D], T>) -> &T {
        at.lend(self.spot(at.index))
    }
}

#[doc(hidden)]
impl<T: Element, const D: usize> IndexMut<At<[usize; D], T>> for PerElement<T, D> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, at: At<[usize; D], T>) -> &mut T {
        at.lend_mut(self.spot(at.index))
    }
}

impl<T, const D: usize> fmt::Debug for PerElement<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PerElement")
            .field("extents", &self.values.window.extents)
            .finish_non_exhaustive()
    }
}
