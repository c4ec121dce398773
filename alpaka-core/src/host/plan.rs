//! Picks frames, blocks and threads.

use super::args::Values;
use super::kernel::Code;
use super::spec::{Tiles, refusal};
use super::{coordinates, volume};
use crate::passes::{LaunchHints, Pack};
use crate::stage::BlockShape;
use crate::{Executor, Properties, Result};
use alpaka_jit::{FEWEST_LANES, MOST_LANES, gang_of};
use std::ops::RangeInclusive;

/// The most threads that a frame launch puts in a block. On CUDA, any kernel's registers allow so many.
const BLOCK_THREADS: usize = 256;

/// A frame of about `volume` elements that is filled from the last dimension, and at most `widest` wide.
fn fill(
    extents: &[usize],
    mut volume: usize,
    widest: usize,
    round: fn(usize) -> usize,
) -> Vec<usize> {
    let mut frame = vec![1; extents.len()];
    for d in (0..extents.len()).rev() {
        let most = if d + 1 == extents.len() {
            widest.min(volume)
        } else {
            volume
        };
        frame[d] = round(extents[d].clamp(1, most));
        volume = (volume / frame[d]).max(1);
    }
    frame
}

/// The frame for the CPU: a few for each worker, so that uneven work balances, and each a long run.
pub fn cpu_frame(extents: &[usize], workers: usize) -> Vec<usize> {
    const FRAMES_PER_WORKER: usize = 8;
    // Whole cache lines and vectors, for any element of up to a line.
    const GRANULE: usize = 64;
    // Past this a longer run gains nothing, and a frame's results would not stay in the cache.
    const LONGEST: usize = 1 << 13;
    let share = (volume(extents).unwrap_or(usize::MAX) / (workers * FRAMES_PER_WORKER))
        .clamp(1, LONGEST)
        .next_multiple_of(GRANULE);
    fill(extents, share, share, |extent| extent)
}

/// The frame for a GPU: one pack for each thread of a block. Its extents are powers of two, so that
/// launches of many lengths share their code.
pub fn gpu_frame(extents: &[usize], hints: LaunchHints, threads: usize) -> Vec<usize> {
    // Two warps wide: rows are read whole, and neighbouring rows share the cache.
    const WIDEST_TILE: usize = 64;
    // One sector of the cache. A warp waits for its slowest thread, and neighbours tend to be alike.
    const WIDEST_UNEVEN_TILE: usize = 8;
    let widest = if hints.is_uneven {
        WIDEST_UNEVEN_TILE
    } else {
        WIDEST_TILE
    };
    let threads = 1 << threads.min(BLOCK_THREADS).ilog2();
    let (last, mut groups) = (extents.len() - 1, extents.to_vec());
    let pack = hints
        .pack
        .within(&[extents[last].min(1 << 16).next_power_of_two()]);
    groups[last] = groups[last].div_ceil(pack.columns);
    let mut frame = fill(&groups, threads, widest, usize::next_power_of_two);
    let spare = threads / frame.iter().product::<usize>();
    frame[last] *= spare * pack.columns;
    frame[0] *= pack.rows;
    frame
}

/// The hints with a pair for their pack, if the kernel takes those and half as many threads still fill the GPU.
pub fn with_pairs(mut hints: LaunchHints, extents: &[usize], compute_units: usize) -> LaunchHints {
    // Twelve warps then, each with twice the independent work.
    const ELEMENTS_PER_UNIT: usize = 768;
    let is_large = volume(extents).is_none_or(|all| all >= ELEMENTS_PER_UNIT * compute_units);
    // The two differ in their first index, so a short first dimension would leave many threads only one.
    if hints.takes_pairs && is_large && extents[0] >= BLOCK_THREADS {
        hints.pack = Pack::PAIR;
    }
    hints
}

/// The block for a frame on the CPU: one gang of at most `lanes`, along the last dimension that is not tiny.
pub fn cpu_block(frame: &[usize], lanes: usize) -> Vec<usize> {
    let mut block = vec![1; frame.len()];
    if let Some(along) = frame.iter().rposition(|&extent| extent >= FEWEST_LANES) {
        let useful = frame[along].min(MOST_LANES).next_power_of_two();
        block[along] = gang_of(lanes.min(useful));
    }
    block
}

/// The block for a kernel with tiles. It has exactly so many `threads`, a power of two, however small the frame is.
pub fn tile_block(frame: &[usize], threads: usize) -> Vec<usize> {
    let mut block = fill(frame, threads, threads, usize::next_power_of_two);
    block[frame.len() - 1] *= threads / block.iter().product::<usize>();
    block
}

/// The blocks and the grid of a launch that runs a kernel's IR.
#[derive(Clone)]
pub struct Plan {
    pub shape: BlockShape,
    /// The values of the parameters that [`BlockShape`] names.
    pub params: Vec<usize>,
    pub grid: [u32; 3],
    most_blocks: [u32; 3],
}

impl Plan {
    /// The plan for a device with a compiler of its own.
    pub fn new(
        code: &Code,
        tiles: Tiles,
        hints: impl FnOnce() -> LaunchHints,
        most_threads: usize,
        most_blocks: impl FnOnce(usize) -> [u32; 3],
    ) -> Result<Self> {
        let (threads, is_common) = if tiles.by_frames {
            threads_for(&tiles.frame, hints(), most_threads)
        } else {
            (tiles.frame.clone(), true)
        };
        let most_blocks = most_blocks(threads.iter().product());
        let mut plan = Self::of_blocks(code, tiles, threads, most_blocks, Executor::Device)?;
        if is_common {
            plan.shape.frame = Some(plan.frame().to_vec());
        }
        Ok(plan)
    }

    /// Gives each frame a block of `threads`, as far as the grid reaches. The kernel's loops stride over the rest.
    pub fn of_blocks(
        code: &Code,
        Tiles {
            frames,
            frame,
            by_frames,
        }: Tiles,
        threads: Vec<usize>,
        most_blocks: [u32; 3],
        executor: Executor,
    ) -> Result<Self> {
        let (blocks, grid) = blocks_for(&frames, most_blocks);
        if !by_frames && blocks != frames {
            let [x, y, z] = most_blocks;
            return Err(refusal(
                code,
                format!(
                    "a grid of {frames:?} blocks is too large; with {threads:?} threads each, the limits are {x} in the last dimension, {y} in the one before, and {z} in all the others together"
                ),
            ));
        }
        let params = [&blocks[..], &frame, &frames].concat();
        let frame = (!by_frames || (code.frame)().is_some()).then_some(frame);
        Ok(Self {
            params,
            shape: BlockShape {
                threads,
                frame,
                by_frames,
                executor,
            },
            grid,
            most_blocks,
        })
    }

    /// The number of its blocks.
    pub fn blocks(&self) -> usize {
        self.grid.iter().map(|&blocks| blocks as usize).product()
    }

    /// Makes a frame spec do with `most` blocks in all, which then take several frames each.
    pub fn limit_blocks(&mut self, most: usize) {
        let mut left = u32::try_from(most).unwrap_or(u32::MAX);
        for (limit, used) in self.most_blocks.iter_mut().zip(self.grid) {
            *limit = left.min(*limit);
            left /= used.min(*limit);
        }
        let rank = self.shape.threads.len();
        let (blocks, grid) = blocks_for(&self.params[2 * rank..], self.most_blocks);
        self.params[..rank].copy_from_slice(&blocks);
        self.grid = grid;
    }

    /// Keeps to the `most` blocks that can wait at a barrier of the grid. A thread spec with more is refused.
    pub fn keep_resident(&mut self, code: &Code, most: usize, device: &Properties) -> Result<()> {
        if self.shape.by_frames {
            self.limit_blocks(most);
        } else if self.blocks() > most {
            let reason = format!(
                "it has a barrier for the whole grid, and {} holds {most} of its blocks at once, not {}; use fewer, or a frame spec",
                device.name,
                self.blocks()
            );
            return Err(refusal(code, reason));
        }
        Ok(())
    }

    /// The bits of a lowered kernel's parameter that is no part of its reports. For an address, its alignment.
    pub fn word(&self, values: &Values, position: usize) -> u64 {
        match position.checked_sub(self.params.len()) {
            None => self.params[position] as u64,
            Some(own) => values.word_or_alignment(own),
        }
    }

    /// The coordinates of the block at a place in the grid.
    pub fn block_at(&self, [x, y, z]: [u32; 3]) -> Vec<usize> {
        let blocks = &self.params[..self.shape.threads.len()];
        let linear = [(z, 1), (y, self.grid[1]), (x, self.grid[0])]
            .into_iter()
            .fold(0, |outer, (index, extent)| {
                outer * extent as usize + index as usize
            });
        coordinates(linear, blocks.to_vec())
    }

    /// The extent of a frame.
    pub fn frame(&self) -> &[usize] {
        let rank = self.shape.threads.len();
        &self.params[rank..2 * rank]
    }

    /// The frames that it was made for.
    pub fn tiles(&self) -> Tiles {
        let rank = self.shape.threads.len();
        Tiles {
            frame: self.frame().to_vec(),
            frames: self.params[2 * rank..].to_vec(),
            by_frames: self.shape.by_frames,
        }
    }

    /// The grid and the parameters with which such frames would cover a cube.
    pub fn covering(&self, side: usize) -> ([u32; 3], Vec<usize>) {
        let frame = self.frame();
        let frames: Vec<_> = frame.iter().map(|&extent| side.div_ceil(extent)).collect();
        let (blocks, grid) = blocks_for(&frames, self.most_blocks);
        (grid, [&blocks, frame, &frames].concat())
    }

    /// The shape that a large `FrameSpec::over` gets.
    pub fn typical_shape(
        code: &Code,
        hints: LaunchHints,
        most_threads: usize,
    ) -> Result<BlockShape> {
        let frame = (code.frame)()
            .unwrap_or_else(|| gpu_frame(&vec![BLOCK_THREADS; code.rank], hints, most_threads));
        if frame.contains(&0) {
            return Err(refusal(
                code,
                format!("a frame of {frame:?} has no elements"),
            ));
        }
        let tiles = Tiles {
            frames: vec![1; code.rank],
            frame,
            by_frames: true,
        };
        Ok(Self::new(code, tiles, || hints, most_threads, |_| [1; 3])?.shape)
    }
}

/// The blocks in each dimension, and along each axis of the grid.
fn blocks_for(frames: &[usize], most_blocks: [u32; 3]) -> (Vec<usize>, [u32; 3]) {
    let (mut blocks, mut grid) = (frames.to_vec(), [1; 3]);
    for (from_last, count) in blocks.iter_mut().rev().enumerate() {
        let axis = from_last.min(2);
        *count = (*count).min((most_blocks[axis] / grid[axis]) as usize);
        grid[axis] *= *count as u32;
    }
    (blocks, grid)
}

/// The block for a frame, and whether the frame is exactly one pack for each of its threads. Only such a
/// frame is compiled in. Any other stays a parameter, since it may vary with the length of the data.
fn threads_for(frame: &[usize], hints: LaunchHints, most_threads: usize) -> (Vec<usize>, bool) {
    // A whole block would leave each thread two to four elements of these.
    const SMALL_TILES: RangeInclusive<usize> = 2 * BLOCK_THREADS..=4 * BLOCK_THREADS;
    if let Some(threads) = hints.tile_threads {
        return (
            tile_block(frame, threads.min(1 << most_threads.ilog2())),
            false,
        );
    }
    let is_halved = hints.is_light && volume(frame).is_some_and(|all| SMALL_TILES.contains(&all));
    let most_threads = 1
        << most_threads
            .min(BLOCK_THREADS >> u32::from(is_halved))
            .ilog2();
    let pack = hints.pack;
    let in_packs = |Pack { rows, columns }| {
        let mut each = vec![1; frame.len()];
        each[frame.len() - 1] = columns;
        each[0] = rows;
        let packs = Vec::from_iter(
            frame
                .iter()
                .zip(&each)
                .map(|(extent, &each)| extent.div_ceil(each)),
        );
        let threads = fill(&packs, most_threads, most_threads, usize::next_power_of_two);
        let is_common = (threads
            .iter()
            .zip(each)
            .map(|(threads, each)| threads * each))
        .eq(frame.iter().copied());
        (threads, is_common)
    };
    if hints.takes_pairs && volume(frame) == Some(2 * most_threads) {
        return in_packs(Pack::PAIR);
    }
    // Groups of columns are only for a frame that is compiled in.
    Some(in_packs(pack.within(frame)))
        .filter(|&(_, is_common)| is_common)
        .unwrap_or_else(|| in_packs(Pack { columns: 1, ..pack }))
}
