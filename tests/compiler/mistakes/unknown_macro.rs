use alpaka::prelude::*;

#[allow(unused_macros)]
macro_rules! twice {
    ($x:expr) => {
        $x + $x
    };
}

#[kernel]
fn mistake(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(x.len()) {
        y[i] = twice!(x[i]);
    }
}

fn main() {}
