use alpaka::prelude::*;

#[device]
fn pick<'a>(mut items: &'a [u32; 2], others: &'a [u32; 2]) -> u32 {
    items[{
        items = others;
        0
    }]
}

fn main() {}
