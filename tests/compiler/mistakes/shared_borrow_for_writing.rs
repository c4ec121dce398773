use alpaka::prelude::*;

#[kernel]
fn copy(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(y.len()) {
        y[i] = x[i];
    }
}

fn main() -> alpaka::Result<()> {
    let queue = Cpu::device(0)?.queue()?;
    let (x, y) = (queue.upload(&[1f32])?, queue.upload(&[1f32])?);
    queue.enqueue(FrameSpec::over(1), copy(&x, &y))
}
