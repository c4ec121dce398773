use alpaka::prelude::*;

#[kernel]
fn count(acc: &impl Acc<1>, keys: View<usize>, counts: AtomicView<u32>) {
    for i in acc.elements(keys.len()) {
        counts[keys[i]] += 1;
    }
}

#[kernel]
fn copy(acc: &impl Acc<1>, counts: AtomicView<u32>, mut to: ViewMut<u32>) {
    for i in acc.elements(to.len()) {
        to[i] = counts[i];
    }
}

fn main() {}
