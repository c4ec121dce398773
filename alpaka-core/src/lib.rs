//! The kernel language, the IR and the host model of `alpaka`. Depend on `alpaka-rs` instead.

pub mod backend;
mod error;
pub mod ir;
mod properties;

pub use error::{Error, Fault, Result};
pub use properties::{ApiKind, DeviceKind, Properties};
