use alpaka::prelude::*;

#[device]
trait Source {
    fn value(&self) -> f32 {
        1.0
    }
}

impl Source for u8 {
    fn value(&self) -> f32 {
        2.0
    }
}

fn main() {}
