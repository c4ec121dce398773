use alpaka::prelude::*;

#[device(fast_math)]
fn decay(x: f32) -> f32 {
    (-x).exp()
}

fn main() {}
