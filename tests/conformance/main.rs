//! The conformance suite: every test runs on every device. See `devices.rs` for which those are.
//!
//! No test is skipped on any back end.

#[macro_use]
mod harness;

mod aggregates;
mod control;
mod devices;
mod faults;
mod floats;
mod functions;
mod hosting;
mod integers;
mod launches;
mod names;
mod places;
mod processes;
mod views;
