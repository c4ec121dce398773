//! The vectors, matrices and quaternions of other crates. Their methods all rest on one set of functions of arrays.

#![allow(missing_docs, reason = "each method mirrors the one of its crate")]

#[macro_use]
mod subscripts;

mod arrays;
#[cfg(feature = "glam")]
pub mod glam;
#[cfg(feature = "nalgebra")]
pub mod nalgebra;
mod rotations;
