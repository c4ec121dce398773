//! The IR as SPIR-V: a [`kernel`] for OpenCL, or a [`shader`] for Vulkan.
//!
//! The files here write what the two have in common, and `environment.rs` lists where they differ.
//! SPIR-V leaves much undefined that the IR defines, such as oversized shifts, division by zero and
//! casts out of range. After the legalisations that each asks for, no instruction sees such an operand.

#![forbid(unsafe_code)]

mod arithmetic;
mod cast;
mod control;
mod environment;
mod instruction;
pub mod kernel;
mod memory;
mod module;
pub mod shader;
mod statements;
mod sync;
mod types;
mod warp;
mod writer;
