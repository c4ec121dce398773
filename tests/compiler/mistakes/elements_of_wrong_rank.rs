use alpaka::prelude::*;

#[kernel]
fn mistake(acc: &impl Acc<1>, x: View<f32, 2>) {
    for _ in acc.elements(x.extents()) {}
}

fn main() {}
