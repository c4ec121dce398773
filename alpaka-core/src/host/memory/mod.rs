//! Buffers: their memory, their parts, who uses which, and copies between them.

mod allocate;
#[cfg(feature = "ndarray")]
mod arrays;
mod borrow;
mod boxes;
mod buffer;
mod cgroup;
mod copy;
mod index;
mod lend;
mod options;
mod parts;
mod pool;
mod region;
mod slices;
mod stand_in;
mod storage;
mod tracker;

pub use borrow::{BufferMut, BufferRef};
pub use buffer::Buffer;
pub use options::{Access, BufferOptions};
pub use parts::Ranges;
pub use pool::{Pool, PoolState, PoolUsage};
pub use stand_in::StandIn;
pub use storage::{Operand, Origin, Storage, Use};
pub use tracker::{Claim, Touch};
