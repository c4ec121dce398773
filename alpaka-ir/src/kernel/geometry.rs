//! The shape of a launch.

use crate::{Executor, Function, Value};

/// The most dimensions of a launch.
pub const MOST_DIMENSIONS: usize = 16;

/// The most threads in a block on the CPU, as on a GPU. In a kernel with barriers, each needs a stack on every worker.
pub const MOST_CPU_THREADS: usize = 1024;

/// The shared memory of a block on the CPU. It is ordinary memory, and more than this would not stay in the cache.
pub const CPU_SHARED_BYTES: usize = 16 << 20;

/// The part of a launch that a kernel is specialised on.
///
/// A lowered kernel's first parameters are the extent of the grid, that of a frame, and the number of
/// frames. The last dimension runs along x, the one before along y, and all the others along z.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BlockShape {
    /// The extent of a block.
    pub threads: Vec<usize>,
    /// The extent of a frame, if it is compiled in.
    pub frame: Option<Vec<usize>>,
    /// Whether the launch has a frame spec.
    pub by_frames: bool,
    /// What runs the blocks.
    pub executor: Executor,
}

impl BlockShape {
    /// The most frames that a launch may have.
    pub const MOST_FRAMES: usize = 1 << 48;

    /// The threads in a block.
    pub fn thread_count(&self) -> usize {
        self.threads.iter().product()
    }
}

/// The shape of a launch and a thread's place in it, with one `U64` for each dimension.
#[derive(Clone, Debug)]
pub struct Geometry {
    /// The thread in its block.
    pub thread: Vec<Value>,
    /// The extent of a block.
    pub threads: Vec<Value>,
    /// The block in the grid.
    pub block: Vec<Value>,
    /// The extent of the grid.
    pub blocks: Vec<Value>,
    /// The extent of a frame.
    pub frame: Vec<Value>,
    /// The number of frames.
    pub frames: Vec<Value>,
}

impl Geometry {
    /// The values for each dimension.
    pub const PARTS: usize = 6;

    /// The geometry that a staged function's first parameters stand for.
    pub fn of(function: &Function, rank: usize) -> Self {
        let part = |part: usize| {
            function.params[part * rank..][..rank]
                .iter()
                .map(|&reg| reg.into())
                .collect()
        };
        Self {
            thread: part(0),
            threads: part(1),
            block: part(2),
            blocks: part(3),
            frame: part(4),
            frames: part(5),
        }
    }

    /// Its values, in the order of those parameters.
    pub fn values(&self) -> Vec<Value> {
        [
            &self.thread[..],
            &self.threads,
            &self.block,
            &self.blocks,
            &self.frame,
            &self.frames,
        ]
        .concat()
    }
}

/// The coordinates of a linear index in a box, the last fastest.
#[inline(always)]
pub fn coordinates<E: AsRef<[usize]> + AsMut<[usize]>>(mut linear: usize, mut extents: E) -> E {
    for d in (1..extents.as_ref().len()).rev() {
        let extent = &mut extents.as_mut()[d];
        (*extent, linear) = (linear % *extent, linear / *extent);
    }
    extents.as_mut()[0] = linear;
    extents
}
