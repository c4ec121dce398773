use alpaka::prelude::*;

#[derive(Clone, Copy, Element)]
#[repr(u8)]
enum Cell {
    Empty,
    Wall(bool),
}

fn main() {}
