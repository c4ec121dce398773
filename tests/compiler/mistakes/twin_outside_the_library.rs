use alpaka::prelude::*;

#[device]
#[twin(|_, args, _| Ok(args[0].clone()))]
fn forged(x: u8) -> u8 {
    x + 1
}

fn main() {}
