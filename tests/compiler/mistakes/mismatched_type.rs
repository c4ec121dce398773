use alpaka::prelude::*;

#[kernel]
fn mistake(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(x.len()) {
        let value: u32 = x[i];
        y[i] = value as f32;
    }
}

fn main() {}
