//! Short pieces of everyday code from many fields, each against itself as plain Rust.

mod engineering;
mod games;
mod records;
mod text;
