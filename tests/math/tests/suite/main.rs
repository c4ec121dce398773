//! Math and random numbers, on every device that the conformance suite runs on.

#[path = "../../../conformance/devices.rs"]
mod devices;
#[macro_use]
#[allow(
    dead_code,
    unused_macros,
    reason = "the conformance suite uses the rest"
)]
#[path = "../../../conformance/harness.rs"]
mod harness;

mod complex;
mod functions;
mod halves;
mod random;
mod relaxed;
