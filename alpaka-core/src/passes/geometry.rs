//! A thread's place in the launch, from the three block axes and the one thread axis of a device.

use crate::ir::{BinaryOp, Builder, Op, Position, Type, Value};
use crate::stage::Geometry;

/// Any constant up to this, times a frame's index, stays below 2^64. See [`BlockShape::MOST_FRAMES`].
pub const MOST_FRAME_SCALE: u64 = 1 << 16;

/// What a compiled kernel is specialised on.
///
/// Its first parameters are then the extent of the grid, that of a frame, and the number of frames.
/// The last dimension runs along x, the one before along y, and all the others along z.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BlockShape {
    /// The extent of a block.
    pub threads: Vec<usize>,
    /// The extent of a frame, if it is compiled in.
    pub frame: Option<Vec<usize>>,
}

impl BlockShape {
    /// The most frames that a launch may have.
    pub const MOST_FRAMES: usize = 1 << 48;

    /// The threads in a block.
    pub fn thread_count(&self) -> usize {
        self.threads.iter().product()
    }

    /// Computes the geometry from the first parameters of the function being built.
    pub(super) fn geometry(&self, ir: &mut Builder) -> Geometry {
        let rank = self.threads.len();
        let constants = |extents: &[usize]| {
            extents
                .iter()
                .copied()
                .map(Value::index)
                .collect::<Vec<_>>()
        };
        let [blocks, frame, frames]: [Vec<Value>; 3] = [0, 1, 2].map(|part| {
            ir.function.params[part * rank..][..rank]
                .iter()
                .map(|&reg| reg.into())
                .collect()
        });
        let threads = constants(&self.threads);
        let thread = split(ir, Position::Thread, &threads);
        let mut block = split(ir, Position::Block(2), &blocks[..rank.saturating_sub(2)]);
        for axis in (0..rank.min(2) as u8).rev() {
            let index = ir.op(Type::U32, Op::Position(Position::Block(axis)));
            block.push(ir.cast(index, Type::U64));
        }
        Geometry {
            thread,
            threads,
            block,
            blocks,
            frame: self.frame.as_deref().map_or(frame, constants),
            frames,
        }
    }
}

/// The coordinates of a linear position in a box.
fn split(ir: &mut Builder, position: Position, extents: &[Value]) -> Vec<Value> {
    let mut rest = ir.op(Type::U32, Op::Position(position));
    let mut coordinates = Vec::new();
    for (dimension, &extent) in extents.iter().enumerate().rev() {
        let extent = ir.cast(extent, Type::U32);
        // The first needs no remainder, but a constant one is cheap and tells the passes its bound.
        let is_implied = dimension == 0 && extent.known().is_none();
        let coordinate = if is_implied {
            rest
        } else {
            ir.binary(BinaryOp::Rem, rest, extent)
        };
        coordinates.insert(0, ir.cast(coordinate, Type::U64));
        rest = ir.binary(BinaryOp::Div, rest, extent);
    }
    coordinates
}
