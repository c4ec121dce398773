use alpaka::prelude::*;

union Word {
    number: u32,
}

#[device]
fn peek(words: &[Word; 1]) -> u32 {
    words[0].number
}

fn main() {}
