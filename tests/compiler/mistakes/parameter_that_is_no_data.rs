use alpaka::prelude::*;

#[kernel]
fn mistake(_acc: &impl Acc<1>, _name: String) {}

fn main() {}
