//! Origins and units: the ways to count a thread's place in the launch.

use super::{Acc, Memory};
use crate::ir::{Builder, Value};
use crate::stage::{Flow, Stage, Tree};
use alpaka_macros::{Data, device};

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
    /// As an origin: this thread's warp.
    Warp
    /// As an origin: this thread alone.
    Thread
    /// As a unit: threads.
    Threads
    /// As a unit: warps.
    Warps
    /// As a unit: blocks.
    Blocks
    /// As a unit: frames.
    Frames
}

/// An origin that can be counted in the unit `U`. See [`Acc::get_idx_within`].
///
/// It is sealed: no other crate can implement it.
#[device(builtin)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be counted in `{U}`",
    note = "the pairs are listed at `Acc::get_idx_within`"
)]
pub trait Measure<U, const D: usize>: Sized + sealed::Pair<U> {
    /// The type of an index, and of the extents.
    type Index: Copy + Memory<usize> + AsRef<[usize]>;
    #[doc(hidden)]
    const __IS_GRID_THREADS: bool = false;

    fn __measure(self, unit: U, acc: &impl Acc<D>) -> (Self::Index, Self::Index);

    /// The same, counting only those that exist.
    fn __workers(self, unit: U, acc: &impl Acc<D>) -> (Self::Index, Self::Index) {
        self.__measure(unit, acc)
    }
}

/// By pair, since another crate could otherwise count one of our origins in a unit of its own.
mod sealed {
    pub trait Pair<U> {}
}

impl sealed::Pair<Threads> for Thread {}
impl sealed::Pair<Threads> for Block {}
impl sealed::Pair<Blocks> for Grid {}
impl sealed::Pair<Frames> for Grid {}
impl sealed::Pair<Threads> for Grid {}
impl sealed::Pair<Threads> for Warp {}
impl sealed::Pair<Warps> for Block {}
impl sealed::Pair<Warps> for Grid {}

fn pair(index: &[Value], extents: &[Value]) -> Flow<Tree> {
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

    #[twin(|stage, _, _| {
        let threads = stage.block_extent();
        pair(&stage.geometry.thread, &threads)
    })]
    fn __measure(self, _unit: Threads, acc: &impl Acc<D>) -> ([usize; D], [usize; D]) {
        (acc.__thread().thread, acc.__thread().threads)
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
    const __IS_GRID_THREADS: bool = true;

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

/// An index and its extents as one number each, the last dimension fastest.
#[device]
// Without a loop, so that the size of a block is a constant that can size shared memory.
#[twin(|stage, args, _| stage_linear(stage, args))]
pub(super) fn linear<I: AsRef<[usize]>>(place: (I, I)) -> (usize, usize) {
    let (index, extents) = (place.0.as_ref(), place.1.as_ref());
    index.iter().zip(extents).fold(
        (0, 1),
        |(position, count): (usize, usize), (&index, &extent)| {
            (
                position.wrapping_mul(extent).wrapping_add(index),
                count.wrapping_mul(extent),
            )
        },
    )
}

fn stage_linear(stage: &mut Stage, args: &[Tree]) -> Flow<Tree> {
    let (index, extents) = (args[0].field("0")?.leaves(), args[0].field("1")?.leaves());
    Ok(Tree::tuple(
        linear_position(&mut stage.ir, &index, &extents).map(Tree::from),
    ))
}

/// The position of an index among all those of a box, and their number.
pub(crate) fn linear_position(ir: &mut Builder, index: &[Value], extents: &[Value]) -> [Value; 2] {
    let (mut position, mut count) = (Value::index(0), Value::index(1));
    for (&index, &extent) in index.iter().zip(extents) {
        let before = ir.mul(position, extent);
        (position, count) = (ir.add(before, index), ir.mul(count, extent));
    }
    [position, count]
}

#[device(builtin)]
impl<const D: usize> Measure<Threads, D> for Warp {
    type Index = [usize; 1];

    fn __measure(self, _unit: Threads, acc: &impl Acc<D>) -> ([usize; 1], [usize; 1]) {
        (
            [linear(Block.__measure(Threads, acc)).0 % acc.get_warp_size()],
            [acc.get_warp_size()],
        )
    }

    fn __workers(self, _unit: Threads, acc: &impl Acc<D>) -> ([usize; 1], [usize; 1]) {
        let (size, (thread, threads)) =
            (acc.get_warp_size(), linear(Block.__measure(Threads, acc)));
        let lane = thread % size;
        let present = if threads.is_multiple_of(size) {
            size
        } else {
            size.min(threads - (thread - lane))
        };
        ([lane], [present])
    }
}

#[device(builtin)]
impl<const D: usize> Measure<Warps, D> for Block {
    type Index = [usize; 1];

    fn __measure(self, _unit: Warps, acc: &impl Acc<D>) -> ([usize; 1], [usize; 1]) {
        let (thread, threads) = linear(Block.__measure(Threads, acc));
        (
            [thread / acc.get_warp_size()],
            [threads.div_ceil(acc.get_warp_size())],
        )
    }
}

#[device(builtin)]
impl<const D: usize> Measure<Warps, D> for Grid {
    type Index = [usize; 1];

    fn __measure(self, _unit: Warps, acc: &impl Acc<D>) -> ([usize; 1], [usize; 1]) {
        let ((block, blocks), ([warp], [warps])) = (
            linear(Grid.__measure(Blocks, acc)),
            Block.__measure(Warps, acc),
        );
        ([block * warps + warp], [blocks * warps])
    }
}
