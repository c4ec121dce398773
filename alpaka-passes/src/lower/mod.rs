//! Lowerings: passes that replace the [`High`](alpaka_ir::High) statements with those that back ends take.

mod barriers;
pub mod faults;
mod geometry;
pub mod parallel_for;
pub mod primitives;
mod rows;
mod waits;
pub mod wide_accesses;
