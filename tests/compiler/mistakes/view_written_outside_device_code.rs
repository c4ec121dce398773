use alpaka::prelude::*;

fn poke(mut y: ViewMut<f32>) {
    y[0usize] = 1.0;
}

fn main() {}
