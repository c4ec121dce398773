//! Views whose elements threads update together.

use super::param::declare_view;
use super::view::shape_methods;
use super::window::Window;
use super::{Atomics, Element, Param, Shared, ViewIndex, ViewMut, Words};
use crate::ir::Space;
use crate::native::{At, Indexed};
use crate::stage::view::ViewParts;
use crate::stage::{Place, Stage, Tree};
use alpaka_macros::device;
use std::fmt;
use std::ops::Index;

/// Memory whose numbers are [`Atomic`](super::Atomic). As a parameter, pass it `&mut buffer`.
///
/// It is indexed like a [`View`](super::View). In an element that is an array or a struct, each number is an atomic
/// of its own: `forces[i][axis].fetch_add(..)`, `cells[i].mass.fetch_add(..)`.
#[derive(Clone, Copy)]
pub struct AtomicView<T, const D: usize = 1> {
    window: Window<T, D>,
}

shape_methods!(AtomicView: Atomics);

#[device]
impl<T: Atomics, const D: usize> ViewMut<T, D> {
    /// The same elements, for atomic access.
    #[twin(|stage, args, _| {
        let mut view = ViewParts::of(&stage.value(&args[0])?)?;
        view.data.layout = T::__layout().atomic();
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
impl<T: Atomics, const N: usize> Shared<[T; N]> {
    /// The same elements, for atomic access.
    #[twin(|stage, args, _| {
        stage.alias_shared();
        let memory = stage.referent(Place::Value(args[0].clone())).and_then(|handle| stage.shared_memory(&handle))?;
        let mut data = Tree::Ref(memory.into()).pointer()?.clone();
        data.layout = T::__layout().atomic();
        stage.derive_handle(&mut data);
        let view = ViewParts::dense(&mut stage.ir, data, vec![crate::ir::Value::index(N)]);
        Ok(stage.new_view(view))
    })]
    pub fn as_atomic(&mut self) -> AtomicView<T> {
        AtomicView {
            window: Window::dense(self.pointer.cast(), [N]),
        }
    }
}

impl<T: Atomics, const D: usize> Param for AtomicView<T, D> {
    fn __declare(stage: &mut Stage, trees: &mut Vec<Tree>) {
        declare_view(stage, trees, Space::Global, || T::__layout().atomic(), D);
    }

    #[inline(always)]
    unsafe fn __read(words: &mut Words<'_>) -> Self {
        Self {
            window: Window::read(words),
        }
    }
}

impl<T: Atomics, I: ViewIndex<D>, const D: usize> Indexed<I> for AtomicView<T, D> {
    type Place<'a> = &'a T::Atomic;

    #[inline(always)]
    #[track_caller]
    fn __at(&self, index: I) -> &T::Atomic {
        const {
            assert!(
                T::__HAS_SAME_LAYOUT,
                "put `#[repr(C)]` on this struct, so that its atomic form has its layout"
            )
        };
        // SAFETY: the element is in range, and its atomic form is cells in its layout.
        unsafe { &*self.window.element(index).cast() }
    }
}

#[doc(hidden)]
impl<T: Atomics, I: ViewIndex<D>, const D: usize> Index<At<I, T>> for AtomicView<T, D> {
    type Output = T::Atomic;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: At<I, T>) -> &T::Atomic {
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
