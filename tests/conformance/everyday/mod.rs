//! Short pieces of everyday code from many fields, each against itself as plain Rust.

#![allow(
    clippy::style,
    clippy::complexity,
    reason = "they stay as they were written"
)]

mod astronomy;
mod biology;
mod climate;
mod engineering;
mod fluids;
mod games;
mod logistics;
mod machines;
mod materials;
mod media;
mod networks;
mod numerics;
mod physics;
mod records;
mod risk;
mod society;
mod systems;
mod text;
mod vision;
