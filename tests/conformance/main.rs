//! The conformance suite: every test runs on every device. See `devices.rs` for which those are.
//!
//! `docs/testing.md` lists the skips.

#[macro_use]
mod harness;

mod aggregates;
mod atomics;
mod buffers;
mod captures;
mod coercions;
mod comparisons;
mod control;
mod copies;
mod devices;
mod divisions;
mod enums;
mod errors;
mod events;
mod everyday;
mod faults;
mod float_bits;
mod floats;
mod forks;
mod functions;
mod gigabytes;
mod glam;
mod hosting;
mod integers;
mod interop;
mod iterators;
mod lanes;
mod launches;
mod limits;
mod lookup;
mod macros;
mod mapping;
mod model;
mod names;
mod numbers;
mod order;
mod overflow;
mod pairs;
mod parts;
mod places;
mod pools;
mod processes;
mod queues;
mod ranges;
mod references;
mod replay;
mod resources;
mod runs;
mod simd;
mod slices;
mod soundness;
mod spans;
mod streaming;
mod threads;
mod traits;
mod tuning;
mod vector_code;
mod views;
mod warps;
mod wide_accesses;
