use alpaka::prelude::*;

#[kernel]
fn mistake(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(x.len()) {
        y[i] = acc.get_idx_within(Block, Blocks)[0] as f32;
    }
}

fn main() {}
