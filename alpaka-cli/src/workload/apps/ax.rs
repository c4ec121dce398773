//! The Poisson operator of a spectral-element code, on each element's own points.

use super::numbers;
use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::Array;
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const LX: usize = 8;

/// w = Dᵀ G D u, with a frame for each element.
#[kernel(frame = [LX, LX, LX])]
fn ax(
    acc: &impl Acc<3>,
    derivative: View<f64, 2>,
    g: View<f64, 5>,
    u: View<f64, 4>,
    mut w: ViewMut<f64, 4>,
) {
    let mut d = acc.shared::<[[f64; LX]; LX]>();
    let mut su = acc.shared::<[[[f64; LX]; LX]; LX]>();
    let mut ur = acc.shared::<[[[f64; LX]; LX]; LX]>();
    let mut us = acc.shared::<[[[f64; LX]; LX]; LX]>();
    let mut ut = acc.shared::<[[[f64; LX]; LX]; LX]>();
    for frame in acc.frames() {
        let [e, _, _] = frame.index();
        for [k, j, i] in frame.elements() {
            if k == 0 {
                d[j][i] = derivative[[j, i]];
            }
            su[k][j][i] = u[[e, k, j, i]];
        }
        acc.sync_block_threads();
        for [k, j, i] in frame.elements() {
            let (mut r, mut s, mut t) = (0.0, 0.0, 0.0);
            for l in 0..LX {
                r += d[i][l] * su[k][j][l];
                s += d[j][l] * su[k][l][i];
                t += d[k][l] * su[l][j][i];
            }
            let [g11, g12, g13, g22, g23, g33] = std::array::from_fn(|c| g[[e, c, k, j, i]]);
            ur[k][j][i] = g11 * r + g12 * s + g13 * t;
            us[k][j][i] = g12 * r + g22 * s + g23 * t;
            ut[k][j][i] = g13 * r + g23 * s + g33 * t;
        }
        acc.sync_block_threads();
        for [k, j, i] in frame.elements() {
            let mut sum = 0.0;
            for l in 0..LX {
                sum += d[l][i] * ur[k][j][l] + d[l][j] * us[k][l][i] + d[l][k] * ut[l][j][i];
            }
            w[[e, k, j, i]] = sum;
        }
        acc.sync_block_threads();
    }
}

const POINTS: usize = LX * LX * LX;

pub struct Ax {
    derivative: Array<f64>,
    g: Array<f64>,
    u: Array<f64>,
}

impl Ax {
    /// Gathers the gradient at each point, and scatters the flux back along the same lines.
    fn expected(&self, element: usize) -> [f64; POINTS] {
        /// Where each entry of the symmetric G lies among its six.
        const ENTRY: [[usize; 3]; 3] = [[0, 1, 2], [1, 3, 4], [2, 4, 5]];
        let d: [f64; LX * LX] = std::array::from_fn(|i| self.derivative.at(i));
        let u: [f64; POINTS] = std::array::from_fn(|i| self.u.at(element * POINTS + i));
        let mut w = [0.0; POINTS];
        for point in 0..POINTS {
            let line = |axis: usize| {
                let stride = LX.pow(axis as u32);
                let at = point / stride % LX;
                (0..LX).map(move |l| (point - at * stride + l * stride, at * LX + l))
            };
            let gradient = [0, 1, 2].map(|axis| {
                line(axis)
                    .map(|(other, weight)| d[weight] * u[other])
                    .sum::<f64>()
            });
            let g: [f64; 6] =
                std::array::from_fn(|c| self.g.at((element * 6 + c) * POINTS + point));
            for axis in 0..3 {
                let flux: f64 = (0..3).map(|by| g[ENTRY[axis][by]] * gradient[by]).sum();
                line(axis).for_each(|(other, weight)| w[other] += d[weight] * flux);
            }
        }
        w
    }
}

impl Definition<4> for Ax {
    type Output = f64;
    const UNIT: &str = "GB/s";
    const NEEDS_F64: bool = true;
    const SIZES: Sizes = Sizes {
        full: 32_768 * POINTS,
        full_on_cpu: 4096 * POINTS,
        quick: 7 * POINTS,
        simulated: 2 * POINTS,
    };

    fn new(points: usize) -> Self {
        let points = (points / POINTS).max(1) * POINTS;
        Self {
            derivative: numbers(LX * LX, 60, -1.0, 1.0),
            g: numbers(points.saturating_mul(6), 61, 0.0, 1.0),
            u: numbers(points, 62, -1.0, 1.0),
        }
    }

    fn extents(&self) -> [usize; 4] {
        [self.u.len / POINTS, LX, LX, LX]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.derivative, self.g, self.u]
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f64, 4>> {
        let [elements, ..] = self.extents();
        let derivative = self.derivative.upload_shaped(queue, [LX, LX])?;
        let g = self.g.upload_shaped(queue, [elements, 6, LX, LX, LX])?;
        let u = self.u.upload_shaped(queue, self.extents())?;
        Ok(move |queue: &Queue, w: &mut Buffer<f64, 4>| {
            queue.enqueue(
                FrameSpec::new([elements, 1, 1], [LX; 3]),
                ax(&derivative, &g, &u, w),
            )
        })
    }

    fn first_mismatch(&self, w: &[f64]) -> Option<String> {
        // A result has 24 times 24 terms, each below 1.
        let tolerance = 8.0 * f64::EPSILON * 576.0;
        check::each_near("element", w.len() / POINTS, |element| {
            let pairs = w[element * POINTS..].iter().zip(self.expected(element));
            pairs.map(|(&found, expected)| (found, expected, tolerance))
        })
    }
}
