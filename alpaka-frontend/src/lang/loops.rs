//! The loops that share work out.

use super::Domain;
use super::index::{Position, corners};
use crate::ir::Workers;
use crate::native::{Strips, Thread};
use crate::stage::iterate::{Adaptor, Unkeyed, adapt};
use crate::stage::{Flow, Tree};
use crate::twin::{Call, never};
use alpaka_macros::device;
use std::fmt;
use std::ops::Range;

/// The indices that fall to one thread. See [`Acc::elements`](super::Acc::elements).
pub struct Elements<I, const D: usize> {
    strips: Strips<D>,
    start: I,
    /// The current strip: its distance from `start`, and what is left of it in the last dimension.
    distance: [usize; D],
    last: Range<usize>,
}

impl<I: Position<D>, const D: usize> Elements<I, D> {
    #[inline]
    pub(super) fn new(
        domain: impl Domain<D, Index = I>,
        share: impl FnOnce([usize; D]) -> Strips<D>,
    ) -> Self {
        let (start, len) = domain.__split();
        Self {
            strips: share(len),
            start,
            distance: [0; D],
            last: 0..0,
        }
    }
}

impl<I: Position<D>, const D: usize> Iterator for Elements<I, D> {
    type Item = I;

    #[inline]
    fn next(&mut self) -> Option<I> {
        if self.last.is_empty() {
            let (distance, end) = self.strips.next()?;
            (self.distance, self.last) = (distance, distance[D - 1]..end);
        }
        self.distance[D - 1] = self.last.next()?;
        Some(self.start.__moved(self.distance))
    }
}

/// Makes one of the `Acc`'s loops an iterator for kernels. Staging takes it whole, and never an item at a time.
macro_rules! whole_loop {
    ([$($generics:tt)*] $ty:ty) => {
        #[alpaka_macros::device(builtin)]
        impl<$($generics)*> crate::lang::iter::DeviceIterator for $ty {
            #[twin(|_, _, _| crate::stage::iterate::not_by_item())]
            fn next(&mut self) -> Option<Self::Item> {
                Iterator::next(self)
            }
        }
    };
}
pub(super) use whole_loop;

whole_loop!([I: Position<D>, const D: usize] Elements<I, D>);

/// A device function from a loop's index to its item, with what it needs to know.
#[device(builtin)]
pub(super) trait Transform<I>: Copy {
    /// The item.
    type Output;

    fn __apply(self, index: I) -> Self::Output;
}

/// A shared loop whose items are computed from its indices.
pub(super) struct Through<L, S> {
    pub(super) inner: L,
    pub(super) state: S,
}

/// The tree of a [`Through`].
pub(super) fn through<I, S: Transform<I>>(inner: Tree, state: Tree) -> Flow<Tree> {
    adapt(
        Adaptor::Through(Unkeyed(|| {
            Call::callee_of(|| S::__device___apply(never(), never()))
        })),
        &[inner, state],
    )
}

impl<L: Iterator, S: Transform<L::Item>> Iterator for Through<L, S> {
    type Item = S::Output;

    #[inline]
    fn next(&mut self) -> Option<S::Output> {
        Some(self.state.__device___apply(self.inner.next()?).value)
    }
}

/// Gives a [`Through`] a public name.
macro_rules! named_loop {
    ($(#[$doc:meta])* $name:ident<$size:ident>($inner:ty) -> $item:ty) => {
        $(#[$doc])*
        pub struct $name<const $size: usize>($inner);

        impl<const $size: usize> Iterator for $name<$size> {
            type Item = $item;

            #[inline]
            fn next(&mut self) -> Option<$item> {
                self.0.next()
            }
        }

        super::loops::whole_loop!([const $size: usize] $name<$size>);
        opaque_debug!([const $size: usize] $name<$size>);
    };
}
pub(super) use named_loop;

/// One frame of a launch: a tile of work for one block.
#[derive(Clone, Copy)]
pub struct Frame<const D: usize> {
    index: [usize; D],
    extents: [usize; D],
    /// The part of it that the native thread takes. The twin has neither field.
    first: [usize; D],
    width: [usize; D],
}

#[device]
impl<const D: usize> Frame<D> {
    /// Which frame it is.
    pub fn index(self) -> [usize; D] {
        self.index
    }

    /// Its extent, which all frames share.
    pub fn extents(self) -> [usize; D] {
        self.extents
    }

    /// The global index of its first element.
    pub fn origin(self) -> [usize; D] {
        self.global([0; D])
    }

    /// The global index of the element at `local` in the frame.
    pub fn global(self, mut local: [usize; D]) -> [usize; D] {
        for d in 0..D {
            local[d] = self.index[d]
                .wrapping_mul(self.extents[d])
                .wrapping_add(local[d]);
        }
        local
    }

    /// Shares the frame's whole extent, from zero, among the threads of the block.
    #[twin(|_, args, _| adapt(Adaptor::ParallelFor(Workers::BlockThreads), &corners(args[0].field("extents")?)?))]
    pub fn elements(self) -> Elements<[usize; D], D> {
        Elements::new(self.extents, |len| {
            Strips::new(self.first, self.width, len, len)
        })
    }
}

/// The frames that fall to one block. See [`Acc::frames`](super::Acc::frames).
pub struct FrameIter<const D: usize> {
    /// On the portable executor each frame has a block of its own.
    next: Option<Frame<D>>,
}

impl<const D: usize> FrameIter<D> {
    #[inline]
    pub(super) fn new(thread: &Thread<'_, D>) -> Self {
        Self {
            next: Some(Frame {
                index: thread.block,
                extents: thread.frame,
                first: thread.thread,
                width: thread.width(),
            }),
        }
    }
}

impl<const D: usize> Iterator for FrameIter<D> {
    type Item = Frame<D>;

    #[inline]
    fn next(&mut self) -> Option<Frame<D>> {
        self.next.take()
    }
}

whole_loop!([const D: usize] FrameIter<D>);
opaque_debug!([I, const D: usize] Elements<I, D>);
opaque_debug!([const D: usize] FrameIter<D>);

impl<const D: usize> fmt::Debug for Frame<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame")
            .field("index", &self.index)
            .field("extents", &self.extents)
            .finish_non_exhaustive()
    }
}
