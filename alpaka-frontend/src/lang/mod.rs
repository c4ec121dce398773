//! What a kernel sees: the `Acc`, views, and the built-in methods.
//!
//! A built-in is written once: in the kernel language, or as a native body beside a `#[twin(..)]`
//! that builds its IR. With `#[device(builtin)]` only its hidden form exists, which leaves the plain
//! name to std and `num-traits`.

/// `Debug` for a type whose fields would tell a user nothing.
macro_rules! opaque_debug {
    ([$($generics:tt)*] $name:ident<$($argument:tt),*>) => {
        impl<$($generics)*> std::fmt::Debug for $name<$($argument),*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

mod acc;
pub mod arrays;
mod atomic;
mod atomic_view;
mod block;
pub mod bytes;
pub mod characters;
pub mod clone;
pub mod closure;
pub mod compare;
pub mod complex;
pub mod control_flow;
pub mod convert;
mod data;
mod declare;
pub mod duration;
pub mod enums;
mod float;
pub mod free;
mod halo;
#[cfg(feature = "half")]
pub mod halves;
mod idx_map;
mod index;
mod int;
pub mod int_rare;
pub mod iter;
pub mod lacking;
#[cfg(any(feature = "glam", feature = "nalgebra"))]
pub(crate) mod linear;
pub mod lookup;
mod loops;
#[allow(missing_docs, reason = "`functions` documents them")]
pub mod math;
mod measure;
mod memory;
mod num_cast;
mod number;
mod opaque;
pub mod ops;
pub mod option;
pub mod order;
mod packs;
mod param;
mod per_element;
pub mod random;
pub mod reduce;
pub mod result;
mod shared;
mod simd;
pub mod slices;
pub mod subscripts;
pub mod tables;
pub mod text;
mod tiles;
mod unchecked;
mod unknown;
mod view;
mod view_iter;
mod view_shapes;
mod warp;
pub mod wide;
mod window;
#[doc(hidden)]
pub mod word;
pub mod wrappers;

pub use acc::{Acc, Key, current_api};
pub use atomic::{Atomic, AtomicInt, AtomicNumber, Atomics, Scope, System};
pub use atomic_view::AtomicView;
pub use block::{BlockOps, shared_memory_limit};
pub use data::{Constant, Data, Element, Struct, Words, is_plain, zeros};
pub use declare::DeviceGlobal;
pub use float::Float;
pub use halo::{Halo, HaloPart};
pub use idx_map::{IdxMap, IdxRange};
pub use index::{Domain, Extents, ViewIndex, indices, offset};
pub use int::Int;
pub use loops::{Elements, Frame, FrameIter};
pub(crate) use measure::linear_position;
pub use measure::{Block, Blocks, Frames, Grid, Measure, Thread, Threads, Warp, Warps};
pub use memory::{Memory, MemoryMut};
pub use num_cast::{FloatConstants, NumCastMethods};
pub use number::{Cast, Literal, Primitive, Scalar};
pub use opaque::Opaque;
pub use packs::{Pack, Packs};
pub use param::{End, Param, ParamList, Params};
pub(crate) use per_element::NOT_OWN_ELEMENT;
pub use per_element::PerElement;
pub use shared::Shared;
pub use simd::{Mask, Simd};
pub use tiles::{Factor, Tile, TileOps, TileSource};
pub use view::{SliceRange, View, ViewMut};
pub use view_iter::ViewIter;
pub use warp::{LaneMask, Lanes, WarpOps};
pub(crate) use window::NOT_A_SLICE;

/// Keeps a public trait closed to other crates.
mod sealed {
    pub trait Sealed {}
}
