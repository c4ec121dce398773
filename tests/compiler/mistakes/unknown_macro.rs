use alpaka::prelude::*;

#[device]
fn mistake(x: f32) -> f32 {
    dbg!(x)
}

fn main() {}
