//! Layer normalisation, as in a transformer.

use super::numbers;
use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::Array;
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const COLUMNS: usize = 4096;

/// A frame for each row.
#[kernel(frame = [COLUMNS])]
fn layernorm(
    acc: &impl Acc<1>,
    x: View<f32, 2>,
    gamma: View<f32>,
    beta: View<f32>,
    mut y: ViewMut<f32, 2>,
) {
    for frame in acc.frames() {
        let [row] = frame.index();
        let mut sum = 0.0;
        for [c] in frame.elements() {
            sum += x[[row, c]];
        }
        let mean = acc.block_reduce(sum, |a, b| a + b) / COLUMNS as f32;
        let mut squares = 0.0;
        for [c] in frame.elements() {
            let centred = x[[row, c]] - mean;
            squares += centred * centred;
        }
        let variance = acc.block_reduce(squares, |a, b| a + b) / COLUMNS as f32;
        let scale = 1.0 / (variance + 1.0e-5).sqrt();
        for [c] in frame.elements() {
            y[[row, c]] = (x[[row, c]] - mean) * scale * gamma[c] + beta[c];
        }
    }
}

pub struct LayerNorm {
    x: Array<f32>,
    gamma: Array<f32>,
    beta: Array<f32>,
}

impl Definition<2> for LayerNorm {
    type Output = f32;
    const UNIT: &str = "GB/s";
    const SIZES: Sizes = Sizes {
        full: 32_768 * COLUMNS,
        full_on_cpu: 4096 * COLUMNS,
        quick: 5 * COLUMNS,
        simulated: 2 * COLUMNS,
    };

    fn new(elements: usize) -> Self {
        Self {
            x: numbers((elements / COLUMNS).max(1) * COLUMNS, 90, -1.0, 3.0),
            gamma: numbers(COLUMNS, 91, 0.5, 1.5),
            beta: numbers(COLUMNS, 92, -0.5, 0.5),
        }
    }

    fn extents(&self) -> [usize; 2] {
        [self.x.len / COLUMNS, COLUMNS]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.x, self.gamma, self.beta]
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f32, 2>> {
        let [rows, _] = self.extents();
        let x = self.x.upload_shaped(queue, self.extents())?;
        let (gamma, beta) = (self.gamma.upload(queue)?, self.beta.upload(queue)?);
        Ok(move |queue: &Queue, y: &mut Buffer<f32, 2>| {
            queue.enqueue(
                FrameSpec::new(rows, COLUMNS),
                layernorm(&x, &gamma, &beta, y),
            )
        })
    }

    fn first_mismatch(&self, y: &[f32]) -> Option<String> {
        // The roundings of the sums add up like a random walk.
        let tolerance = check::epsilons(4.0 * (COLUMNS as f64).sqrt());
        check::each_near("row", y.len() / COLUMNS, |row| {
            let x = Vec::from_iter((0..COLUMNS).map(|c| f64::from(self.x.at(row * COLUMNS + c))));
            let moment = |power| x.iter().map(|x| x.powi(power)).sum::<f64>() / COLUMNS as f64;
            let mean = moment(1);
            let deviation = (moment(2) - mean * mean + 1e-5).sqrt();
            (0..COLUMNS).map(move |c| {
                let (gamma, beta) = (f64::from(self.gamma.at(c)), f64::from(self.beta.at(c)));
                (
                    y[row * COLUMNS + c],
                    (x[c] - mean) / deviation * gamma + beta,
                    tolerance,
                )
            })
        })
    }
}
