//! The kernel language, the IR and the host model of `alpaka`. Depend on `alpaka-rs` instead.
//!
//! To follow a kernel: the macro writes its [`native`] body and its [`twin`]; [`stage`] turns the twin
//! into [`ir`]; [`passes`] lower that; and [`host`] hands it to a [`backend`].

// The built-ins are written with `#[device]`, whose output names this path.
extern crate self as alpaka;

pub mod backend;
mod error;
pub mod fork;
pub mod handles;
pub mod host;
pub mod ir;
pub mod lang;
pub mod locality;
pub mod native;
mod options;
pub mod passes;
mod properties;
pub mod stage;
pub mod twin;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use error::{Error, Fault, Result};
pub use locality::PciBusId;
pub use options::Options;
pub use properties::{ApiKind, DeviceKind, Executor, MemoryKind, Platform, Properties};
