use alpaka::prelude::*;

#[device]
fn count(x: u8) -> usize {
    [x, #[cfg(any())] x].len()
}

fn main() {}
