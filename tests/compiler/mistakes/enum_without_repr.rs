use alpaka::prelude::*;

#[derive(Clone, Copy, Element)]
enum Side {
    Left,
}

fn main() {}
