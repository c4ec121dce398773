//! The conformance suite: every test runs on every device. See `devices.rs` for which those are.
//!
//! `docs/testing.md` lists the two skips.

#[macro_use]
mod harness;

mod aggregates;
mod atomics;
mod control;
mod devices;
mod faults;
mod floats;
mod functions;
mod hosting;
mod integers;
mod launches;
mod mapping;
mod names;
mod places;
mod processes;
mod simd;
mod threads;
mod views;
mod warps;
