//! Buffers between the ranks of an MPI program. It needs the feature `mpi`.
//!
//! [`device_for_rank`] shares out a node's devices, a [`Link`] sends, receives and reduces, and [`HaloExchange`] exchanges the rim
//! of a grid while its interior computes. `docs/multi-device.md` has an example and the rules.

mod cuda;
mod halos;
mod link;
mod placement;
mod wire;

/// The `mpi` crate, in the version that these functions take.
pub use ::mpi as rsmpi;
pub use halos::{Decomposition, HaloExchange};
pub use link::Link;
pub use placement::device_for_rank;
