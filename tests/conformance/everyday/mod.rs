//! Short pieces of everyday code from many fields, each against itself as plain Rust.

mod astronomy;
mod biology;
mod climate;
mod engineering;
mod games;
mod logistics;
mod machines;
mod materials;
mod media;
mod networks;
mod physics;
mod records;
mod society;
mod text;
