//! Buffers, as a kernel sees them.

use super::param::declare_view;
use super::sealed::Sealed;
use super::window::Window;
use super::{Element, Param, ViewIndex, ViewIter, Words};
use crate::ir::Space;
use crate::native::{At, Indexed, IndexedMut, Spot};
use crate::stage::cursor::Cursor;
use crate::stage::{Stage, Tree};
use alpaka_macros::device;
use std::fmt;
use std::ops::{
    Bound, Deref, DerefMut, Index, IndexMut, Range, RangeBounds, RangeFrom, RangeFull,
    RangeInclusive, RangeTo, RangeToInclusive,
};

/// A range that [`View::slice`] takes: `..`, `a..`, `..b`, `..=b`, `a..b` or `a..=b`.
///
/// It is sealed: no other crate can implement it.
pub trait SliceRange: Sealed + RangeBounds<usize> {}

impl SliceRange for Range<usize> {}

macro_rules! slice_ranges {
    ($($range:ty),*) => {$(
        impl Sealed for $range {}
        impl SliceRange for $range {}
    )*};
}

slice_ranges!(
    RangeInclusive<usize>,
    RangeFrom<usize>,
    RangeTo<usize>,
    RangeToInclusive<usize>,
    RangeFull
);

/// The start and the end of a range in `len` items.
#[device]
#[twin(|stage, args, _| Ok(Tree::tuple(stage.bounds(&args[0], args[1].scalar()?)?.map(Tree::from))))]
pub(super) fn bounds_in(range: impl SliceRange, len: usize) -> (usize, usize) {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(_) | Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    (start, end)
}

/// A buffer that a kernel reads. Pass it `&buffer`.
///
/// `view[i]` and `view[[y, x]]` are checked: a bad index is a [`Fault`](alpaka_ir::Fault). A view of one dimension is also
/// a slice, as a `Vec` is, unless it has a stride, as a column does.
#[derive(Clone, Copy)]
pub struct View<T, const D: usize = 1> {
    pub(super) window: Window<T, D>,
}

/// A buffer that a kernel reads and writes. Pass it `&mut buffer`.
///
/// It is indexed like a [`View`]. If one thread writes an element that another uses, with no barrier
/// between them, the values are unspecified, but valid.
pub struct ViewMut<T, const D: usize = 1> {
    pub(super) window: Window<T, D>,
}

impl<T: Element, const D: usize> View<T, D> {
    #[inline(always)]
    fn with<const E: usize>(&self, window: Window<T, E>) -> View<T, E> {
        View { window }
    }

    #[inline(always)]
    pub(super) fn is_racy(&self) -> bool {
        false
    }
}

impl<T: Element, const D: usize> ViewMut<T, D> {
    #[inline(always)]
    fn with<const E: usize>(&self, window: Window<T, E>) -> ViewMut<T, E> {
        ViewMut { window }
    }

    #[inline(always)]
    pub(super) fn is_racy(&self) -> bool {
        true
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn spot<const WRITABLE: bool>(
        &self,
        index: impl ViewIndex<D>,
    ) -> Spot<'_, T, WRITABLE> {
        // SAFETY: the element is in a buffer that the launch may write, and all accesses to it are atomic.
        unsafe { Spot::new(self.window.element(index), true) }
    }
}

/// The methods that tell a view's shape.
macro_rules! shape_methods {
    ($view:ident $(: $bound:ident)?) => {
        #[device]
        impl<T: Element $(+ $bound)?, const D: usize> $view<T, D> {
            /// Its extent in each dimension.
            #[twin(|stage, args, _| stage.extents(&args[0]))]
            pub fn extents(&self) -> [usize; D] {
                self.window.extents
            }

            /// The number of its elements.
            pub fn len(&self) -> usize {
                let mut len = 1usize;
                #[unroll]
                for extent in self.extents() {
                    len = len.wrapping_mul(extent);
                }
                len
            }

            /// Whether it has no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }
        }
    };
}
pub(super) use shape_methods;

macro_rules! views {
    ($($view:ident $this:ty;)*) => {$(
        shape_methods!($view);

        #[device]
        impl<T: Element, const D: usize> $view<T, D> {
            /// The part that `range` selects in the first dimension, checked.
            #[track_caller]
            #[twin(|stage, args, site| stage.value(&args[0]).and_then(|view| stage.view_slice(&view, &args[1], site)))]
            pub fn slice(self: $this, range: impl SliceRange) -> Self {
                self.with(self.window.slice(range))
            }
        }

        #[device]
        impl<T: Element> $view<T> {
            /// Its elements in order, by value.
            #[twin(|stage, args, _| stage.cursor(Cursor::Values, args))]
            pub fn iter(&self) -> ViewIter<'_, T> {
                ViewIter::new(self.window, self.is_racy())
            }
        }

        impl<T: Element> Deref for $view<T> {
            type Target = [T];

            #[inline(always)]
            #[track_caller]
            fn deref(&self) -> &[T] {
                // SAFETY: nothing writes a `View`. For a `ViewMut`, staging has refused a kernel in which something
                // else would reach the slice, and the kernel runs on one host thread.
                unsafe { &*self.window.items() }
            }
        }

        impl<'a, T: Element> IntoIterator for &'a $view<T> {
            type Item = T;
            type IntoIter = ViewIter<'a, T>;

            #[inline(always)]
            fn into_iter(self) -> ViewIter<'a, T> {
                self.iter()
            }
        }

        views!(@rows $view $this; 2 1, 3 2, 4 3, 5 4, 6 5);
    )*};
    (@rows $view:ident $this:ty; $($rank:literal $less:literal),*) => {$(
        #[device]
        impl<T: Element> $view<T, $rank> {
            /// The part at `index` in the first dimension, checked. It has one dimension less.
            #[track_caller]
            #[twin(|stage, args, site| stage.value(&args[0]).and_then(|view| stage.view_row(&view, &args[1], site)))]
            pub fn row(self: $this, index: usize) -> $view<T, $less> {
                self.with(self.window.row(index))
            }
        }
    )*};
}

views! {
    View &Self;
    ViewMut &mut Self;
}

impl<T: Element> DerefMut for ViewMut<T> {
    #[inline(always)]
    #[track_caller]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.window.items() }
    }
}

impl<'a, T: Element> IntoIterator for &'a mut ViewMut<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T: Element> IntoIterator for View<T> {
    type Item = T;
    type IntoIter = ViewIter<'static, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        ViewIter::new(self.window, false)
    }
}

impl<T: Element, const D: usize> Param for View<T, D> {
    fn __declare(stage: &mut Stage, trees: &mut Vec<Tree>) {
        declare_view(stage, trees, Space::ReadOnly, T::__layout, D);
    }

    #[inline(always)]
    unsafe fn __read(words: &mut Words<'_>) -> Self {
        Self {
            window: Window::read(words),
        }
    }
}

impl<T: Element, const D: usize> Param for ViewMut<T, D> {
    fn __declare(stage: &mut Stage, trees: &mut Vec<Tree>) {
        declare_view(stage, trees, Space::Global, T::__layout, D);
    }

    #[inline(always)]
    unsafe fn __read(words: &mut Words<'_>) -> Self {
        Self {
            window: Window::read(words),
        }
    }
}

impl<T: Element, I: ViewIndex<D>, const D: usize> Indexed<I> for View<T, D> {
    type Place<'a> = &'a T;

    #[inline(always)]
    #[track_caller]
    fn __at(&self, index: I) -> &T {
        // SAFETY: the element is in a buffer that nothing writes during the launch.
        unsafe { &*self.window.element(index) }
    }
}

/// No type has it. It exists for its message.
#[diagnostic::on_unimplemented(
    message = "a `View` is read-only",
    label = "to write here, make the parameter a `ViewMut`"
)]
pub trait WritesToView {}

impl<T: Element, I: WritesToView, const D: usize> IndexedMut<I> for View<T, D> {
    type Place<'a> = &'a mut T;

    fn __at_mut(&mut self, _index: I) -> &mut T {
        unreachable!("no type has the bound")
    }
}

impl<T: Element, I: ViewIndex<D>, const D: usize> Indexed<I> for ViewMut<T, D> {
    type Place<'a> = Spot<'a, T, false>;

    #[inline(always)]
    #[track_caller]
    fn __at(&self, index: I) -> Spot<'_, T, false> {
        self.spot(index)
    }
}

impl<T: Element, I: ViewIndex<D>, const D: usize> IndexedMut<I> for ViewMut<T, D> {
    type Place<'a> = Spot<'a, T, true>;

    #[inline(always)]
    #[track_caller]
    fn __at_mut(&mut self, index: I) -> Spot<'_, T, true> {
        self.spot(index)
    }
}

#[doc(hidden)]
impl<T: Element, I: ViewIndex<D>, const D: usize> Index<At<I, T>> for View<T, D> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: At<I, T>) -> &T {
        self.__at(at.index)
    }
}

#[doc(hidden)]
impl<T: Element, I: ViewIndex<D>, const D: usize> Index<At<I, T>> for ViewMut<T, D> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: At<I, T>) -> &T {
        at.lend(self.spot(at.index))
    }
}

#[doc(hidden)]
impl<T: Element, I: ViewIndex<D>, const D: usize> IndexMut<At<I, T>> for ViewMut<T, D> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, at: At<I, T>) -> &mut T {
        at.lend_mut(self.spot(at.index))
    }
}

impl<T, const D: usize> fmt::Debug for View<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View")
            .field("extents", &self.window.extents)
            .finish_non_exhaustive()
    }
}

impl<T, const D: usize> fmt::Debug for ViewMut<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ViewMut")
            .field("extents", &self.window.extents)
            .finish_non_exhaustive()
    }
}
