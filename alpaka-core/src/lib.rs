//! The host model of `alpaka`. Depend on `alpaka-rs` instead.
//!
//! [`host`] has a kernel turned into [`ir`] by [`stage`], has [`passes`] lower that, and hands it to a [`backend`].

// Some copies and fills are written with `#[kernel]`, whose output names this path.
extern crate self as alpaka;

pub mod host;
mod options;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use alpaka_frontend::{lang, native, stage, twin};
pub use alpaka_ir::{
    ApiKind, DeviceKind, Error, Executor, Fault, MemoryKind, PciBusId, Platform, Properties,
    Result, backend, code as ir, fork, handles, locality,
};
pub use alpaka_passes as passes;
pub use options::Options;
