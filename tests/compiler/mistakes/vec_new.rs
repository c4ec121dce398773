use alpaka::prelude::*;

#[kernel]
fn mistake(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(x.len()) {
        let _list = Vec::<f32>::new();
        y[i] = x[i];
    }
}

fn main() {}
