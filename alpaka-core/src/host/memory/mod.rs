//! Buffers: their allocation, their parts and shapes, and copies between them.
//!
//! This folder builds on `schedule`, which imports nothing from here. That has the memory behind a buffer,
//! and the pool, because both keep track of the tasks that use them.

mod allocate;
#[cfg(feature = "ndarray")]
mod arrays;
mod borrow;
mod boxes;
mod buffer;
mod copy;
mod lend;
#[cfg(feature = "nalgebra")]
mod matrices;
mod operand;
mod parts;
mod reorder;
mod reshape;
mod shape;
mod slices;
mod stand_in;

pub use borrow::{BufferMut, BufferRef};
pub use buffer::Buffer;
pub use operand::Operand;
pub use parts::Ranges;
pub use stand_in::StandIn;
