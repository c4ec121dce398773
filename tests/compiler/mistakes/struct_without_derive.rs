use alpaka::prelude::*;

struct Gain {
    factor: f32,
}

#[kernel]
fn mistake(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(x.len()) {
        y[i] = Gain { factor: x[i] }.factor;
    }
}

fn main() {}
