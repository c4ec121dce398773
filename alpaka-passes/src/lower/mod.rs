//! Passes that replace the statements which keep the user's intent with those that back ends take.

mod barriers;
pub mod faults;
mod geometry;
pub mod parallel_for;
pub mod primitives;
mod rows;
mod waits;
pub mod wide_accesses;
