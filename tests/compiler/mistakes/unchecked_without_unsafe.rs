use alpaka::prelude::*;

#[kernel]
fn mistake(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(y.len()) {
        y[i] = x.get_unchecked(i);
    }
}

#[kernel]
unsafe fn promising(_acc: &impl Acc<1>) {}

fn main() {
    let _ = promising();
}
