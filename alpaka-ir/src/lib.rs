//! What the layers of `alpaka` share. Depend on `alpaka-rs` instead.
//!
//! [`code`] is the IR, and [`kernel`] says what a kernel in it takes. [`backend`] has the traits through
//! which the host runs one. Nothing here knows the kernel language.

pub mod backend;
pub mod code;
mod error;
pub mod fork;
pub mod handles;
pub mod isa;
pub mod kernel;
pub mod locality;
mod properties;

pub use code::*;
pub use error::{Error, Fault, Result};
pub use locality::PciBusId;
pub use properties::{ApiKind, DeviceKind, Executor, MemoryKind, Platform, Properties};
