//! The accelerator: a thread's place in the launch, and what it shares with others.

use super::index::corners;
use super::shared::Declaration;
use super::{Domain, Element, Elements, FrameIter};
use crate::ir::Workers;
use crate::native;
use crate::stage::Tree;
use crate::stage::iterate::{Adaptor, adapt};
use crate::twin::{Call, Callee, Receiver, Twin};
use alpaka_macros::{Data, device};

/// The first parameter of every kernel, as `&impl Acc<D>` for a launch in `D` dimensions.
///
/// A launch is a grid of blocks of threads. Write the work as loops over [`elements`](Self::elements)
/// or [`frames`](Self::frames), and it is right for whatever blocks and threads a back end picks.
#[device]
pub trait Acc<const D: usize>: Sized {
    #[doc(hidden)]
    #[host]
    fn __thread(&self) -> &native::Thread<'_, D>;

    /// Shares every index of `domain` among the threads of the grid, once each, whatever the launch.
    ///
    /// Within a launch, loops over the same domain give each index to the same thread.
    #[host]
    #[inline(always)]
    fn elements<E: Domain<D>>(&self, domain: E) -> Elements<E::Index, D> {
        Elements::new(domain, |len| self.__thread().share(len))
    }

    // By hand: with an opaque twin, rustc would report a domain of the wrong rank twice.
    #[doc(hidden)]
    #[host]
    #[inline(always)]
    fn __device_elements<I, E: Domain<D, Index = I>>(
        &self,
        domain: E,
    ) -> Call<Elements<I, D>, GridLoop> {
        Call::new(self.elements(domain))
    }

    /// Shares the frames among the blocks. A block's threads agree, so the loop may hold barriers.
    #[twin(|stage, _, _| adapt(Adaptor::Share(Workers::GridBlocks), &corners(&Tree::array(&stage.geometry.frames))?))]
    fn frames(&self) -> FrameIter<D> {
        FrameIter::new(self.__thread())
    }

    /// Waits for all the threads of the block, and makes their writes visible to each other.
    ///
    /// All of them must reach it. It cannot stand inside an `elements` loop.
    #[twin(|stage, _, _| stage.barrier())]
    fn sync_block_threads(&self) {}

    /// Declares memory that the threads of a block share, holding unspecified valid values.
    ///
    /// Each declaration in the source is one allocation for each type `T`: also in a loop, and also
    /// in a device function that is called twice.
    #[host]
    fn shared<T: Element>(&self) -> super::Shared<T> {
        self.__device_shared().declared_at::<()>().value
    }

    #[doc(hidden)]
    #[host]
    #[inline(always)]
    fn __device_shared<T: Element>(&self) -> Declaration<'_, T, D> {
        Declaration::new(self.__thread())
    }

    /// This thread's index within `origin`, counted in `unit`.
    ///
    /// | origin, unit | index | extents |
    /// | --- | --- | --- |
    /// | `Thread, Threads` | 0 | 1 |
    /// | `Block, Threads` | the thread in its block | the extent of a block |
    /// | `Grid, Threads` | the thread in the grid | the threads of the grid |
    /// | `Grid, Blocks` | the block | the extent of the grid |
    /// | `Grid, Frames` | the frame in hand; outside [`frames`](Self::frames), the block's first | the number of frames |
    fn get_idx_within<O: Measure<U, D>, U>(&self, origin: O, unit: U) -> O::Index {
        origin.__measure(unit, self).0
    }

    /// The extents of `origin`, counted in `unit`. See [`get_idx_within`](Self::get_idx_within).
    fn get_extents_of<O: Measure<U, D>, U>(&self, origin: O, unit: U) -> O::Index {
        origin.__measure(unit, self).1
    }
}

#[device]
impl<const D: usize> Acc<D> for native::Thread<'_, D> {
    #[host]
    #[inline(always)]
    fn __thread(&self) -> &native::Thread<'_, D> {
        self
    }
}

/// The twin of [`Acc::elements`].
pub struct GridLoop;

impl Twin for GridLoop {
    fn callee() -> Callee {
        Callee::Intrinsic(Receiver::Shared, |_, args, _| {
            adapt(Adaptor::Share(Workers::GridThreads), &corners(&args[1])?)
        })
    }
}

macro_rules! names {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Data)]
        pub struct $name;
    )*};
}

names! {
    /// As an origin: the whole launch.
    Grid
    /// As an origin: this thread's block.
    Block
    /// As an origin: this thread alone.
    Thread
    /// As a unit: threads.
    Threads
    /// As a unit: blocks.
    Blocks
    /// As a unit: frames.
    Frames
}

/// An origin that can be counted in the unit `U`. See [`Acc::get_idx_within`].
#[device(builtin)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be counted in `{U}`",
    note = "the pairs are listed at `Acc::get_idx_within`"
)]
pub trait Measure<U, const D: usize>: Sized {
    /// The type of an index, and of the extents.
    type Index: Copy;

    fn __measure(self, unit: U, acc: &impl Acc<D>) -> (Self::Index, Self::Index);
}

fn pair(index: &[crate::ir::Value], extents: &[crate::ir::Value]) -> crate::stage::Flow<Tree> {
    Ok(Tree::tuple([Tree::array(index), Tree::array(extents)]))
}

#[device(builtin)]
impl<const D: usize> Measure<Threads, D> for Thread {
    type Index = [usize; D];

    fn __measure(self, _unit: Threads, _acc: &impl Acc<D>) -> ([usize; D], [usize; D]) {
        ([0; D], [1; D])
    }
}

#[device(builtin)]
impl<const D: usize> Measure<Threads, D> for Block {
    type Index = [usize; D];

    #[twin(|stage, _, _| pair(&stage.geometry.thread, &stage.geometry.threads))]
    fn __measure(self, _unit: Threads, _acc: &impl Acc<D>) -> ([usize; D], [usize; D]) {
        ([0; D], [1; D])
    }
}

#[device(builtin)]
impl<const D: usize> Measure<Blocks, D> for Grid {
    type Index = [usize; D];

    #[twin(|stage, _, _| pair(&stage.geometry.block, &stage.geometry.blocks))]
    fn __measure(self, _unit: Blocks, acc: &impl Acc<D>) -> ([usize; D], [usize; D]) {
        (acc.__thread().block, acc.__thread().frames)
    }
}

#[device(builtin)]
impl<const D: usize> Measure<Frames, D> for Grid {
    type Index = [usize; D];

    #[twin(|stage, _, _| pair(stage.frames.last().unwrap_or(&stage.geometry.block), &stage.geometry.frames))]
    fn __measure(self, _unit: Frames, acc: &impl Acc<D>) -> ([usize; D], [usize; D]) {
        (acc.__thread().block, acc.__thread().frames)
    }
}

#[device(builtin)]
impl<const D: usize> Measure<Threads, D> for Grid {
    type Index = [usize; D];

    fn __measure(self, _unit: Threads, acc: &impl Acc<D>) -> ([usize; D], [usize; D]) {
        let ((block, blocks), (mut thread, mut threads)) =
            (Grid.__measure(Blocks, acc), Block.__measure(Threads, acc));
        for d in 0..D {
            thread[d] += block[d] * threads[d];
            threads[d] *= blocks[d];
        }
        (thread, threads)
    }
}
