use alpaka::prelude::*;

#[kernel]
fn mistake(mut y: ViewMut<f32>) {
    y[0] = 1.0;
}

fn main() {}
