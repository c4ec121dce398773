use alpaka::prelude::*;

#[device]
trait Shape {
    fn area(&self) -> u32;

    fn corners(&self) -> u32 {
        0
    }

    fn scaled<T: Scalar>(&self, factor: T) -> T {
        factor
    }
}

#[derive(Clone, Copy, Data)]
struct Square(u32);

#[device]
impl Shape for Square {
    fn area(&self) -> u32 {
        self.0 * self.0
    }
}

impl Square {
    fn corners(&self) -> u32 {
        4
    }

    fn scaled<T: Scalar>(&self, factor: T) -> T {
        factor * factor
    }
}

#[derive(Clone, Copy, Data)]
struct Regular<const N: usize>(u32);

#[device]
impl<const N: usize> Shape for Regular<N> {
    fn area(&self) -> u32 {
        0
    }
}

#[device]
impl<const N: usize> Regular<N> {
    #[host]
    fn area(&self) -> u32 {
        self.0
    }
}

fn main() {}
