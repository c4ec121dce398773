use alpaka::prelude::*;

#[derive(Clone, Copy, Data)]
enum Shape {
    Circle(f32),
}

fn main() {}
