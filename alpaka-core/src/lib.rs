//! The kernel language and the host model of `alpaka`. Depend on `alpaka-rs` instead.
//!
//! To follow a kernel: the macro writes its [`native`] body and its [`twin`]; [`stage`] turns the twin
//! into [`ir`]; [`passes`] lower that; and [`host`] hands it to a [`backend`].

// The built-ins are written with `#[device]`, whose output names this path.
extern crate self as alpaka;

pub mod host;
pub mod lang;
pub mod native;
mod options;
pub mod stage;
pub mod twin;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use alpaka_ir::{
    ApiKind, DeviceKind, Error, Executor, Fault, MemoryKind, PciBusId, Platform, Properties,
    Result, backend, code as ir, fork, handles, locality,
};
pub use alpaka_passes as passes;
pub use options::Options;
