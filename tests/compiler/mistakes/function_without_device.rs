use alpaka::prelude::*;

fn helper(x: f32) -> f32 {
    x
}

#[kernel]
fn mistake(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(x.len()) {
        y[i] = helper(x[i]);
    }
}

fn main() {}
