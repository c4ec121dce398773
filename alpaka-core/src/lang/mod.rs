//! What a kernel sees: the `Acc`, views, and the built-in methods.
//!
//! A built-in is written once: in the kernel language, or as a native body beside a `#[twin(..)]`
//! that builds its IR. With `#[device(builtin)]` only its hidden form exists, which leaves the plain
//! name to std and `num-traits`.

mod acc;
pub mod arrays;
mod atomic;
pub mod closure;
pub mod compare;
pub mod convert;
mod data;
pub mod enums;
mod float;
pub mod free;
mod index;
mod int;
pub mod iter;
pub mod lacking;
mod loops;
mod memory;
mod number;
pub mod ops;
pub mod option;
mod param;
mod shared;
mod view;

pub use acc::{Acc, Block, Blocks, Frames, Grid, Measure, Thread, Threads};
pub use atomic::{Atomic, AtomicInt, AtomicView};
pub use data::{Constant, Data, Element, Struct, Words};
pub use float::Float;
pub(crate) use float::remainder_twin;
pub use index::{Domain, Extents, ViewIndex, indices, offset};
pub use int::Int;
pub(crate) use iter::ZERO_STEP;
pub use loops::{Elements, Frame, FrameIter};
pub use memory::{Memory, MemoryMut};
pub use number::{Cast, Primitive, Scalar};
pub use param::{End, Param, ParamList, Params};
pub use shared::Shared;
pub use view::{View, ViewMut};

/// Keeps a public trait closed to other crates.
mod sealed {
    pub trait Sealed {}
}
