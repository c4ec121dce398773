//! Lowerings: passes that replace the [`High`](alpaka_ir::High) statements with those that back ends take.

mod barriers;
pub mod block_extent;
mod columns;
pub mod faults;
mod geometry;
pub mod grid_barriers;
pub mod pairs;
pub mod parallel_for;
pub mod primitives;
mod rows;
pub mod scale;
mod waits;
pub mod wide_accesses;
