use alpaka::prelude::*;

#[device]
fn mistake(items: &[u32]) -> Vec<u32> {
    items.iter().copied().collect()
}

fn main() {}
