//! What the Rust form of a kernel runs on.
//!
//! Everything on the way to an element is `#[inline(always)]`. What is not inlined into the block
//! loop is compiled for the baseline instruction set, and keeps the flags in views from folding.

mod angles;
mod endless;
mod entry;
mod fault;
mod fibers;
mod lanes;
mod place;
mod slot;
mod streaming;
mod thread;

pub use alpaka_ir::isa::Isa;
pub use alpaka_ir::kernel::MOST_CPU_THREADS;
pub use alpaka_passes::cpu::{Form, LANES};
pub use angles::{Angle, IsAngle, IsNoAngle};
pub use endless::Endless;
pub use entry::{Entry, Job, KernelBody, Style, entry};
pub use fault::{
    Blame, Outcome, bad_range, bad_range_text, catch, give_up_if_failed, out_of_bounds,
    out_of_bounds_text, raise, raise_text,
};
pub use fibers::{reserve_stacks, run_on_fibers};
pub use lanes::{
    Cursor, FitsLanes, FitsNoLanes, LaneStates, Lanes, Subscripted, Unchanged, is_widened,
    with_widened,
};
pub use place::{FieldOf, Indexed, IndexedMut, Reference, ReferenceMut, Spot};
pub use slot::{At, Slot};
pub use streaming::Streamer;
pub use thread::{Strips, Thread};
