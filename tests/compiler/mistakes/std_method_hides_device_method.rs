use alpaka::prelude::*;

#[device]
trait Root: Sized {
    fn isqrt(self) -> Self;
}

#[device]
impl Root for u32 {
    fn isqrt(self) -> Self {
        self / 2
    }
}

#[device]
fn root(number: u32) -> u32 {
    number.isqrt()
}

#[device]
fn lacking(items: [u32; 4]) -> bool {
    items.contains(&1)
}

#[derive(Clone, Copy, Data, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u32);

#[device]
impl Rank {
    fn max(&self, _: Self) -> Self {
        *self
    }
}

#[device]
fn greater(a: Rank, b: Rank) -> Rank {
    a.max(b)
}

fn main() {}
