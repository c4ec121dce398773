use alpaka::prelude::*;

#[kernel]
fn mistake(acc: &impl Acc<1>, mut y: ViewMut<f32>) {
    let place = 0usize;
    for i in acc.elements(y.len()) {
        // Staging would prove the writes apart, and the CPU would make them all to one element.
        #[cfg_attr(all(), cfg(any()))]
        let place = i;
        y[place] = 1.0;
    }
}

fn main() {}
