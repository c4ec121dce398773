//! What the front end, the passes and the host agree on about a kernel: its parameters, its blocks, and
//! the buffers through which it reports.

#![forbid(unsafe_code)]

mod geometry;
pub mod report;
mod staged;
mod tiles;

pub use geometry::{
    BlockShape, CPU_SHARED_BYTES, Geometry, MOST_CPU_THREADS, MOST_DIMENSIONS, coordinates,
};
pub use staged::{
    BufferParam, Declared, Floats, Implicit, Message, Render, SIZE_LIMIT, Staged, StridedBuffers,
    too_large,
};
pub use tiles::{CooperativeShapes, MatrixUnit, TileTarget};
