//! The accelerator: a thread's place in the launch, and what it shares with others.

use super::declare::{Declaration, DeviceGlobal, OfPerElement, OfShared, OfSharedView};
use super::idx_map::{plan, walk};
use super::index::corners;
use super::measure::{Block, Measure, Threads};
use super::packs::{Packing, packs};
use super::sealed::Sealed;
use super::window::Window;
use super::{
    Constant, Domain, Element, Elements, Extents, FrameIter, IdxMap, IdxRange, Packs, PerElement,
    Scope, Shared, ViewMut,
};
use crate::ir::{Stmt, Value, Workers};
use crate::stage::iterate::{Adaptor, adapt};
use crate::stage::{Dynamic, Sharing, Tree};
use crate::twin::{Call, Callee, Receiver, Twin};
use crate::{ApiKind, DeviceKind, Executor, native};
use alpaka_macros::{Data, device};
use std::any::TypeId;
use std::sync::atomic::Ordering::{self, Relaxed};

/// A facility that a device may lack. See [`Acc::has_key`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Data)]
#[non_exhaustive]
pub enum Key {
    /// [`Acc::dynamic_shared`].
    DynamicSharedMemory,
    /// `f64`.
    F64,
    /// Atomics of 64 bits.
    Atomics64,
    /// Warps of more than one thread.
    Warps,
    /// A block may wait for one that has started: [`Properties::has_forward_progress`](crate::Properties).
    ForwardProgress,
    /// [`Acc::sync_grid_threads`].
    GridBarrier,
}

/// The first parameter of every kernel, as `&impl Acc<D>` for a launch in `D` dimensions.
///
/// A launch is a grid of blocks of threads. Write the work as loops over [`elements`](Self::elements)
/// or [`frames`](Self::frames), and it is right for whatever blocks and threads a back end picks.
/// More methods are in [`BlockOps`](super::BlockOps), [`WarpOps`](super::WarpOps) and [`TileOps`](super::TileOps).
///
/// It is sealed: no other crate can implement it.
#[device]
pub trait Acc<const D: usize>: Sized + Sealed {
    #[doc(hidden)]
    #[host]
    fn __thread(&self) -> &native::Thread<'_, D>;

    /// Shares every index of `domain` among the threads of the grid, once each, whatever the launch.
    ///
    /// Within a launch, loops over the same domain give each index to the same thread.
    #[host]
    #[inline]
    fn elements<E: Domain<D>>(&self, domain: E) -> Elements<E::Index, D> {
        Elements::new(domain, |len| self.__thread().share(len))
    }

    // By hand: with an opaque twin, rustc would report a domain of the wrong rank twice.
    #[doc(hidden)]
    #[host]
    #[inline]
    fn __device_elements<I, E: Domain<D, Index = I>>(
        &self,
        domain: E,
    ) -> Call<Elements<I, D>, GridLoop> {
        Call::new(self.elements(domain))
    }

    /// Shares the frames among the blocks. A block's threads agree, so the loop may hold barriers.
    #[twin(|stage, _, _| adapt(Adaptor::ParallelFor(Workers::GridBlocks), &corners(&Tree::array(&stage.geometry.frames))?))]
    fn frames(&self) -> FrameIter<D> {
        FrameIter::new(self.__thread())
    }

    /// Shares a range among any group of workers, named by an origin and a unit as in `(Block, Warps)`.
    ///
    /// All the threads of one worker get the same indices. A partial warp shares among the lanes that it has. If the workers have another number of
    /// dimensions than the range, both are counted linearly. Within a launch, loops with the same
    /// workers, range and layout give each index to the same worker.
    #[track_caller]
    fn idx_map<O: Measure<U, D>, U, const E: usize, const LAYOUT: u8, const LINEAR: bool>(
        &self,
        workers: (O, U),
        range: IdxRange<E, LAYOUT, LINEAR>,
    ) -> IdxMap<E> {
        assert!(
            range.is_countable(),
            "`idx_map` needs steps above zero, and fewer than 2^62 indices"
        );
        walk(
            self,
            plan(
                workers.0.__workers(workers.1, self),
                O::__IS_GRID_THREADS,
                range,
            ),
        )
    }

    /// Shares `0..len` among the threads of the grid in [`Pack`](super::Pack)s of `N` neighbours, for
    /// [`Simd`](super::Simd) values. The last may be partial. Launch it over `len.div_ceil(N)`.
    fn packs<const N: usize>(&self, len: usize) -> Packs<N>
    where
        usize: Domain<D>,
    {
        packs(self, Packing::new(len))
    }

    /// Waits for all the threads of the block, and makes their writes visible to each other.
    ///
    /// All of them must reach it: a kernel in which that depends on the thread is refused.
    #[twin(|stage, _, site| {
        stage.log_barrier();
        stage.barrier(site)
    })]
    fn sync_block_threads(&self) {
        if let Some(wait) = self.__thread().barrier {
            wait();
        }
    }

    /// A barrier that tells each thread for how many of the block's threads `predicate` held.
    fn sync_block_threads_count(&self, predicate: bool) -> usize {
        if can_tally() {
            return tally(predicate) as usize;
        }
        let mut votes = self.shared::<[u32; 1]>();
        self.once_per_block(|| votes[0] = 0);
        self.sync_block_threads();
        if predicate {
            votes.as_atomic()[0].fetch_add(1, Relaxed);
        }
        self.sync_block_threads();
        let count = votes[0];
        self.sync_block_threads();
        count as usize
    }

    /// A barrier that tells each thread whether `predicate` held for all of the block's threads.
    fn sync_block_threads_and(&self, predicate: bool) -> bool {
        !self.sync_block_threads_or(!predicate)
    }

    /// A barrier that tells each thread whether `predicate` held for any of the block's threads.
    fn sync_block_threads_or(&self, predicate: bool) -> bool {
        self.sync_block_threads_count(predicate) > 0
    }

    /// Waits for all the threads of the launch, and makes their writes visible to each other.
    ///
    /// All of them must reach it, so it cannot stand in a loop over [`frames`](Self::frames). A device
    /// without [`Key::GridBarrier`] refuses the kernel, and so does one that cannot hold all the blocks of a thread spec at once.
    #[twin(|stage, _, site| stage.grid_barrier(site))]
    fn sync_grid_threads(&self) {
        // The portable executor never gets here: staging has refused the kernel.
    }

    /// Runs `work` in one thread of each block. It has no barrier: add one before the others use what it has written.
    fn once_per_block(&self, work: impl FnOnce()) {
        if self.get_idx_within(Block, Threads) == [0; D] {
            work();
        }
    }

    /// Orders this thread's accesses as [`std::sync::atomic::fence`] does, for the threads of `scope`:
    /// `Block`, `Grid` or `System`. With `Relaxed` it does nothing.
    #[twin(|stage, args, _| {
        let order = super::atomic::order(&args[1])?;
        stage.log_order(order);
        stage.ir.extend((order != crate::ir::Order::Relaxed).then_some(Stmt::Fence(order, S::__SCOPE)));
        Ok(Tree::unit())
    })]
    fn fence<S: Scope>(&self, order: Ordering, _scope: S) {
        if order != Relaxed {
            std::sync::atomic::fence(order);
        }
    }

    /// Declares memory that the threads of a block share, holding unspecified valid values.
    ///
    /// Each declaration in the source is one allocation for each type `T`: also in a loop, and also
    /// in a device function that is called twice.
    #[host]
    fn shared<T: Element>(&self) -> Shared<T> {
        self.__device_shared().declared_at::<()>().value
    }

    /// As [`shared`](Self::shared), for a view whose extents are constant when the kernel is compiled.
    ///
    /// They may be computed from constants and const generics, the warp size, the extent of a block,
    /// and that of a frame which `frame = [..]` or a thread spec fixes.
    #[host]
    fn shared_view<T: Element, const E: usize>(&self, extents: impl Extents<E>) -> ViewMut<T, E> {
        self.__device_shared_view(extents).declared_at::<()>().value
    }

    /// Declares a value for each element of a frame, which outlasts barriers, and sets it to `initial`.
    ///
    /// On a GPU these are registers. The kernel needs `frame = [..]`, or a thread spec.
    #[host]
    fn per_element<T: Element>(&self, initial: T) -> PerElement<T, D> {
        self.__device_per_element(initial).declared_at::<()>().value
    }

    #[doc(hidden)]
    #[host]
    #[inline]
    fn __device_shared<T: Element>(&self) -> Declaration<'_, OfShared<T>, D> {
        Declaration(self.__thread(), OfShared::default())
    }

    #[doc(hidden)]
    #[host]
    #[inline]
    fn __device_shared_view<T: Element, const E: usize>(
        &self,
        extents: impl Extents<E>,
    ) -> Declaration<'_, OfSharedView<T, E>, D> {
        Declaration(
            self.__thread(),
            OfSharedView(extents.to_array(), OfShared::default()),
        )
    }

    #[doc(hidden)]
    #[host]
    #[inline]
    fn __device_per_element<T: Element>(&self, initial: T) -> Declaration<'_, OfPerElement<T>, D> {
        Declaration(self.__thread(), OfPerElement(initial))
    }

    /// The shared memory whose size the launch gives, by `Launch::with_dynamic_shared`.
    ///
    /// Every call sees the same bytes, which hold unspecified valid values at first. A kernel may take them as
    /// several types only if each is all numbers, with no padding.
    #[twin(|stage, _, _| {
        let view = stage.declare_dynamic_shared(T::__layout(), (TypeId::of::<T>(), super::is_plain::<T>()))?;
        stage.declared_handle(&view, TypeId::of::<Dynamic>(), Sharing::Block)
    })]
    fn dynamic_shared<T: Element>(&self) -> ViewMut<T> {
        const {
            assert!(
                size_of::<T>() > 0,
                "dynamic shared memory needs elements that have a size"
            );
            assert!(
                align_of::<T>() <= crate::backend::ALIGNMENT,
                "an element cannot be aligned to more than 128 bytes"
            );
        };
        let (address, bytes) = self.__thread().memory(TypeId::of::<Dynamic>());
        ViewMut {
            window: Window::dense(address, [bytes / size_of::<T>()]),
        }
    }

    /// A variable from `device_global!`, as a view of its elements: one, unless it is an array.
    #[twin(|stage, _, _| {
        let view = stage.global(TypeId::of::<G>(), G::Element::__layout(), G::LEN);
        stage.declared_handle(&view, TypeId::of::<G>(), Sharing::Grid)
    })]
    fn global<G: DeviceGlobal>(&self, _name: G) -> ViewMut<G::Element> {
        const { super::declare::check_global::<G>() };
        ViewMut {
            window: Window::dense(self.__thread().memory(TypeId::of::<G>()).0, [G::LEN]),
        }
    }

    /// This thread's index within `origin`, counted in `unit`.
    ///
    /// | origin, unit | dimensions | index | extents |
    /// | --- | --- | --- | --- |
    /// | `Thread, Threads` | `D` | 0 | 1 |
    /// | `Warp, Threads` | 1 | the lane | the warp size |
    /// | `Block, Threads` | `D` | the thread in its block | the extent of a block |
    /// | `Block, Warps` | 1 | the warp in its block | the warps of a block, the last maybe partial |
    /// | `Grid, Threads` | `D` | the thread in the grid | the threads of the grid |
    /// | `Grid, Warps` | 1 | the warp in the grid | the warps of all blocks |
    /// | `Grid, Blocks` | `D` | the block | the extent of the grid |
    /// | `Grid, Frames` | `D` | the frame in hand; outside [`frames`](Self::frames), the block's first | the number of frames |
    fn get_idx_within<O: Measure<U, D>, U>(&self, origin: O, unit: U) -> O::Index {
        origin.__measure(unit, self).0
    }

    /// The extents of `origin`, counted in `unit`. See [`get_idx_within`](Self::get_idx_within).
    fn get_extents_of<O: Measure<U, D>, U>(&self, origin: O, unit: U) -> O::Index {
        origin.__measure(unit, self).1
    }

    /// The back end. Like the queries below it is constant in the IR, where a branch on it costs nothing.
    #[twin(|stage, _, _| Ok(stage.target.api.tree()))]
    fn get_api(&self) -> ApiKind {
        ApiKind::Cpu
    }

    /// The sort of device.
    #[twin(|stage, _, _| Ok(stage.target.kind.tree()))]
    fn get_device_kind(&self) -> DeviceKind {
        DeviceKind::Cpu
    }

    /// What runs the blocks.
    #[twin(|stage, _, _| Ok(stage.executor.tree()))]
    fn get_executor(&self) -> Executor {
        self.__thread().executor
    }

    /// The threads in a warp. Assume only that it is a power of two: on some devices it is 1.
    #[twin(|stage, _, _| Ok(Value::index(stage.target.warp_size).into()))]
    fn get_warp_size(&self) -> usize {
        1
    }

    /// Whether the launch has a frame spec, and not a thread spec.
    #[twin(|stage, _, _| Ok(stage.by_frames.tree()))]
    fn launched_with_frame_spec(&self) -> bool {
        self.__thread().by_frames
    }

    /// Whether the device has a facility. What stands in a branch on this needs it only if that is taken.
    fn has_key(&self, key: Key) -> bool {
        let (has_f64, has_atomics_64, has_forward_progress, has_grid_barrier) = facilities();
        match key {
            Key::DynamicSharedMemory => true,
            Key::F64 => has_f64,
            Key::Atomics64 => has_atomics_64,
            Key::ForwardProgress => has_forward_progress,
            Key::GridBarrier => has_grid_barrier,
            Key::Warps => self.get_warp_size() > 1,
        }
    }
}

/// The back end that runs its caller, for a function that has no `Acc`.
#[device]
#[twin(|stage, _, _| Ok(stage.target.api.tree()))]
pub fn current_api() -> ApiKind {
    ApiKind::Cpu
}

#[device]
#[twin(|stage, _, _| Ok((stage.target.has_f64, stage.target.has_atomics_64, stage.target.has_forward_progress, stage.target.has_grid_barrier).tree()))]
fn facilities() -> (bool, bool, bool, bool) {
    (true, true, true, false)
}

impl<const D: usize> Sealed for native::Thread<'_, D> {}

#[device]
impl<const D: usize> Acc<D> for native::Thread<'_, D> {
    #[host]
    #[inline]
    fn __thread(&self) -> &native::Thread<'_, D> {
        self
    }
}

/// The twin of [`Acc::elements`].
pub struct GridLoop;

impl Twin for GridLoop {
    fn callee() -> Callee {
        Callee::Intrinsic(Receiver::Shared, |_, args, _| {
            adapt(
                Adaptor::ParallelFor(Workers::GridThreads),
                &corners(&args[1])?,
            )
        })
    }
}

/// Whether the device has an instruction for [`tally`].
#[device]
#[twin(|stage, _, _| Ok(Value::bool(stage.target.api == ApiKind::Cuda).into()))]
fn can_tally() -> bool {
    false
}

/// A barrier that counts the threads for which `vote` holds.
#[device]
#[twin(|stage, args, site| {
    stage.log_barrier();
    stage.tally(args[0].scalar()?, site)
})]
fn tally(vote: bool) -> u32 {
    vote.into()
}
