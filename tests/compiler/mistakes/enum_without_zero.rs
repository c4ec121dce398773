use alpaka::prelude::*;

#[derive(Clone, Copy, Element)]
#[repr(u8)]
enum Side {
    Left = 1,
}

fn main() {}
