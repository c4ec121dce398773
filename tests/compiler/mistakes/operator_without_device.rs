use alpaka::prelude::*;

#[derive(Clone, Copy, Data)]
struct Gain(f32);

impl std::ops::Mul<f32> for Gain {
    type Output = f32;

    fn mul(self, x: f32) -> f32 {
        self.0 * x
    }
}

#[kernel]
fn mistake(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(x.len()) {
        y[i] = Gain(2.0) * x[i];
    }
}

fn main() {}
