//! Computes a thread's coordinates in a launch of any rank, from the three block axes and the one thread
//! axis that a device provides.

use alpaka_ir::kernel::{BlockShape, Geometry};
use alpaka_ir::{BinaryOp, Builder, Op, Position, Type, Value};

/// Computes the geometry from the first parameters of the function being built.
pub fn of(shape: &BlockShape, ir: &mut Builder) -> Geometry {
    let rank = shape.threads.len();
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
    let threads = constants(&shape.threads);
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
        frame: shape.frame.as_deref().map_or(frame, constants),
        frames,
    }
}

/// Splits a linear position into coordinates within `extents`. The last dimension varies fastest.
fn split(ir: &mut Builder, position: Position, extents: &[Value]) -> Vec<Value> {
    let mut rest = ir.op(Type::U32, Op::Position(position));
    let mut coordinates = Vec::new();
    for (dimension, &extent) in extents.iter().enumerate().rev() {
        let extent = ir.cast(extent, Type::U32);
        // The first coordinate is in range without a remainder. By a constant, the remainder is cheap and
        // gives later passes the coordinate's bound, so it is kept.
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
