//! The update of the conjugate-gradient method, fused with the residual's norm.
//!
//! It works in place, and putting its vectors back would take as long as the kernel. So only the first
//! launch sets them, and the check reads the number of launches off the first element.

use super::numbers;
use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::Array;
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;
use std::cell::Cell;
use std::sync::atomic::Ordering;

#[kernel]
fn cg(
    acc: &impl Acc<1>,
    alpha: f64,
    p: View<f64>,
    ap: View<f64>,
    mut x: ViewMut<f64>,
    mut r: ViewMut<f64>,
    rr: AtomicView<f64>,
) {
    let mut sum = 0.0;
    for i in acc.elements(x.len()) {
        x[i] += alpha * p[i];
        let residual = r[i] - alpha * ap[i];
        r[i] = residual;
        sum += residual * residual;
    }
    let sum = acc.block_reduce(sum, |a, b| a + b);
    if acc.get_idx_within(Block, Threads) == [0] {
        rr[0].fetch_add(sum, Ordering::Relaxed);
    }
}

const ALPHA: f64 = 0.05;

pub struct ConjugateGradient {
    p: Array<f64>,
    ap: Array<f64>,
    /// The output before the first step: `x`, `r`, and a zero for `rr`.
    start: Array<f64>,
}

impl Definition for ConjugateGradient {
    type Output = f64;
    const UNIT: &str = "GB/s";
    const NEEDS_F64: bool = true;
    const SIZES: Sizes = Sizes {
        full: 32_000_000,
        full_on_cpu: 4_000_000,
        quick: 20_000,
        simulated: 700,
    };

    fn new(n: usize) -> Self {
        let [p, ap, x, r] = [80, 81, 82, 83].map(|seed| numbers(n, seed, -1.0, 1.0));
        let start = move |i| match i / n {
            0 => x.at(i),
            1 => r.at(i - n),
            _ => 0.0,
        };
        let start = Array::new(n.saturating_mul(2).saturating_add(1), start);
        Self { p, ap, start }
    }

    fn extents(&self) -> [usize; 1] {
        [self.p.len]
    }

    fn output_extents(&self) -> [usize; 1] {
        [self.start.len]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.p, self.ap, self.start]
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f64>> {
        let n = self.p.len;
        let (p, ap) = (self.p.upload(queue)?, self.ap.upload(queue)?);
        let start = Cell::new(Some(self.start.upload(queue)?));
        Ok(move |queue: &Queue, state: &mut Buffer<f64>| {
            if let Some(start) = start.take() {
                queue.copy(&start, &mut *state)?;
            }
            let (x, rest) = state.split_at_mut(0, n)?;
            let (r, rr) = rest.split_at_mut(0, n)?;
            queue.enqueue(FrameSpec::over(n), cg(ALPHA, &p, &ap, x, r, rr))
        })
    }

    fn first_mismatch(&self, state: &[f64]) -> Option<String> {
        let n = self.p.len;
        let stride = |i| {
            ALPHA
                * if i < n {
                    self.p.at(i)
                } else {
                    -self.ap.at(i - n)
                }
        };
        let steps = ((state[0] - self.start.at(0)) / stride(0)).round().max(1.0);
        check::each("number", state, |i, found| {
            if i < 2 * n {
                let (start, moved) = (self.start.at(i), steps * stride(i));
                let tolerance = (4.0 + steps) * f64::EPSILON * (start.abs() + moved.abs());
                return check::near(found, start + moved, tolerance);
            }
            // `rr` has gathered (r + k d)² for each k from 1 to `steps`.
            let (mean, variance) = ((steps + 1.0) / 2.0, (steps * steps - 1.0) / 12.0);
            let squares = (n..2 * n).map(|i| {
                (self.start.at(i) + mean * stride(i)).powi(2) + variance * stride(i).powi(2)
            });
            let expected = steps * squares.sum::<f64>();
            let roundings = 64.0 + 4.0 * (steps + (steps * n as f64).sqrt());
            check::near(found, expected, roundings * f64::EPSILON * expected)
        })
    }
}
