//! The loop over a view.

use super::Element;
use super::window::Window;
use crate::native::Spot;
use alpaka_macros::device;
use std::marker::PhantomData;
use std::ops::Range;

/// The elements of a view of one dimension, by value. See [`View::iter`](super::View::iter).
#[derive(Clone)]
pub struct ViewIter<'a, T> {
    window: Window<T, 1>,
    racy: bool,
    positions: Range<usize>,
    view: PhantomData<&'a T>,
}

impl<T: Element> ViewIter<'_, T> {
    /// `racy` is the view's flag.
    #[inline]
    pub(super) fn new(window: Window<T, 1>, racy: bool) -> Self {
        Self {
            window,
            racy,
            positions: 0..window.extents[0],
            view: PhantomData,
        }
    }

    #[inline]
    fn at(&self, position: Option<usize>) -> Option<T> {
        // SAFETY: the positions are those of the view's elements, and the flag is the view's.
        Some(
            unsafe { Spot::<T, false>::new(self.window.element_unchecked([position?]), self.racy) }
                .__load(),
        )
    }
}

#[device(builtin)]
impl<T: Element> ViewIter<'_, T> {
    // They are values already, and this is what a slice's iterator would need.
    pub fn copied(self) -> Self {
        self
    }

    pub fn cloned(self) -> Self {
        self
    }
}

impl<T: Element> Iterator for ViewIter<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.nth(0)
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<T> {
        let position = self.positions.nth(skipped);
        self.at(position)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.positions.size_hint()
    }
}

impl<T: Element> DoubleEndedIterator for ViewIter<'_, T> {
    #[inline]
    fn next_back(&mut self) -> Option<T> {
        self.nth_back(0)
    }

    #[inline]
    fn nth_back(&mut self, skipped: usize) -> Option<T> {
        let position = self.positions.nth_back(skipped);
        self.at(position)
    }
}

impl<T: Element> ExactSizeIterator for ViewIter<'_, T> {}

opaque_debug!([T] ViewIter<'_, T>);
