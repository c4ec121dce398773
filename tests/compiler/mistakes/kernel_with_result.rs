use alpaka::prelude::*;

#[kernel]
fn mistake(acc: &impl Acc<1>, x: View<f32>) -> f32 {
    x[0]
}

fn main() {}
