//! The kernel language of `alpaka`. Depend on `alpaka-rs` instead.
//!
//! To follow a kernel: the macro writes its [`native`] body and its [`twin`], both in terms of [`lang`], and
//! [`stage`] turns the twin into the IR.
//!
//! rustc checks a crate on one core, and this one takes longest. It depends on neither the passes nor the back
//! ends, so that other cores build those meanwhile.

// The built-ins are written with `#[device]`, whose output names this path.
extern crate self as alpaka;

pub mod lang;
pub mod native;
pub mod stage;
pub mod twin;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

use alpaka_ir::{ApiKind, DeviceKind, Error, Executor, Properties, Result, backend, code as ir};
