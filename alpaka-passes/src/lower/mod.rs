//! Passes that replace the statements which keep the user's intent with those that back ends take.

mod barriers;
pub mod faults;
mod geometry;
pub mod primitives;
mod rows;
pub mod share;
mod waits;
pub mod widen;
