use alpaka::prelude::*;

#[device]
fn pick(triple: (bool, u8, u8)) -> u8 {
    let ((true, value, _) | (false, _, value)) = triple;
    value
}

fn main() {}
