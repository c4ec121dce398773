use alpaka::prelude::*;

#[derive(Clone, Copy, Data, Default)]
struct Gain(f32);

#[device]
impl std::ops::Neg for Gain {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Gain {
    fn default() -> Self {
        Self(1.0)
    }

    fn neg(self) -> Self {
        Self(1.0 / self.0)
    }
}

fn main() {}
