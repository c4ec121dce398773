//! Views whose elements threads update together.

use super::param::declare_view;
use super::view::shape_methods;
use super::window::Window;
use super::{Atomic, AtomicNumber, Element, Param, Shared, ViewIndex, ViewMut, Words};
use crate::ir::Space;
use crate::native::{At, Indexed};
use crate::stage::view::ViewParts;
use crate::stage::{Layout, Place, Stage, Tree};
use alpaka_macros::device;
use std::fmt;
use std::ops::Index;

/// Memory whose elements are [`Atomic`]. As a parameter, pass it `&mut buffer`.
///
/// It is indexed like a [`View`](super::View). An element that is an array or a struct has no atomics:
/// give the buffer another dimension instead.
#[derive(Clone, Copy)]
pub struct AtomicView<T, const D: usize = 1> {
    window: Window<T, D>,
}

shape_methods!(AtomicView: AtomicNumber);

#[device]
impl<T: AtomicNumber, const D: usize> ViewMut<T, D> {
    /// The same elements, for atomic access.
    #[twin(|stage, args, _| {
        let mut view = ViewParts::of(&stage.value(&args[0])?)?;
        view.data.layout = Layout::Atomic(T::__TYPE);
        stage.derive_handle(&mut view.data);
        Ok(view.tree())
    })]
    pub fn as_atomic(&mut self) -> AtomicView<T, D> {
        AtomicView {
            window: self.window,
        }
    }
}

#[device]
impl<T: AtomicNumber, const N: usize> Shared<[T; N]> {
    /// The same elements, for atomic access.
    #[twin(|stage, args, _| {
        stage.alias_shared();
        let memory = stage.referent(Place::Value(args[0].clone())).and_then(|handle| stage.shared_memory(&handle))?;
        let mut data = Tree::Ref(memory.into()).pointer()?.clone();
        data.layout = Layout::Atomic(T::__TYPE);
        stage.derive_handle(&mut data);
        Ok(stage.new_view(ViewParts::dense(data, &[N])))
    })]
    pub fn as_atomic(&mut self) -> AtomicView<T> {
        AtomicView {
            window: Window::dense(self.pointer.cast(), [N]),
        }
    }
}

impl<T: AtomicNumber, const D: usize> Param for AtomicView<T, D> {
    fn __declare(stage: &mut Stage, trees: &mut Vec<Tree>) {
        declare_view(stage, trees, Space::Global, || Layout::Atomic(T::__TYPE), D);
    }

    #[inline(always)]
    unsafe fn __read(words: &mut Words<'_>) -> Self {
        Self {
            window: Window::read(words),
        }
    }
}

impl<T: AtomicNumber, I: ViewIndex<D>, const D: usize> Indexed<I> for AtomicView<T, D> {
    type Place<'a> = &'a Atomic<T>;

    #[inline(always)]
    #[track_caller]
    fn __at(&self, index: I) -> &Atomic<T> {
        // SAFETY: the element is in range, and `Atomic` is a cell with its layout.
        unsafe { &*self.window.element(index).cast() }
    }
}

#[doc(hidden)]
impl<T: AtomicNumber, I: ViewIndex<D>, const D: usize> Index<At<I, T>> for AtomicView<T, D> {
    type Output = Atomic<T>;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: At<I, T>) -> &Atomic<T> {
        self.__at(at.index)
    }
}

impl<T, const D: usize> fmt::Debug for AtomicView<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AtomicView")
            .field("extents", &self.window.extents)
            .finish_non_exhaustive()
    }
}
