//! The portable executor: what the Rust form of a kernel runs on.
//!
//! Each kernel is compiled once, with every check. Its accesses to writable views are relaxed atomics, so
//! it is sound under a race.

mod entry;
mod fault;
mod fibers;
mod overflow;
mod place;
mod slot;
mod stacks;
mod streaming;
mod thread;

pub use alpaka_ir::isa::Isa;
pub use entry::{Entry, Job, KernelBody, entry};
pub use fault::{
    Blame, Outcome, bad_range, bad_range_text, catch, give_up_if_failed, out_of_bounds,
    out_of_bounds_text, panic_message, raise, raise_text,
};
pub use fibers::Fibers;
pub use overflow::{caller_checks, replace_caller_checks};
pub use place::{FieldOf, Indexed, IndexedMut, Reference, ReferenceMut, Spot};
pub use slot::{At, Slot};
pub use streaming::Streamer;
pub use thread::{Strips, Thread};
