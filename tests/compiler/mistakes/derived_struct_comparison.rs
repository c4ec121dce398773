use alpaka::prelude::*;

#[derive(Clone, Copy, PartialEq, Data)]
struct Gain(f32);

#[kernel]
fn mistake(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(x.len()) {
        y[i] = (Gain(2.0) == Gain(x[i])).cast();
    }
}

fn main() {}
