//! The charge deposit of a particle-in-cell code, by atomic additions.

use super::{numbers, unit};
use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::{self, Array};
use crate::workload::{Footprint, Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;
use std::sync::atomic::Ordering;

/// Cloud-in-cell weights onto the eight nodes around each particle.
#[kernel]
fn pic(
    acc: &impl Acc<1>,
    x: View<f32>,
    y: View<f32>,
    z: View<f32>,
    charge: View<f32>,
    rho: AtomicView<f32, 3>,
) {
    for p in acc.elements(charge.len()) {
        let (i, j, k) = (x[p] as usize, y[p] as usize, z[p] as usize);
        let (fx, fy, fz) = (x[p] - i as f32, y[p] - j as f32, z[p] - k as f32);
        let (wx, wy, wz) = ([1.0 - fx, fx], [1.0 - fy, fy], [1.0 - fz, fz]);
        let q = charge[p];
        for c in 0..2 {
            for b in 0..2 {
                for a in 0..2 {
                    rho[[k + c, j + b, i + a]]
                        .fetch_add(q * wz[c] * wy[b] * wx[a], Ordering::Relaxed);
                }
            }
        }
    }
}

const PER_CELL: usize = 8;

pub struct Deposit {
    cells: [usize; 3],
    /// The particles' z, y and x.
    axes: [Array<f32>; 3],
    charge: Array<f32>,
}

impl Definition<3> for Deposit {
    type Output = f32;
    const UNIT: &str = "Gparticles/s";
    const SIZES: Sizes = Sizes {
        full: PER_CELL * 64 * 128 * 128,
        full_on_cpu: PER_CELL * 32 * 64 * 64,
        quick: 4000,
        simulated: 256,
    };

    fn new(particles: usize) -> Self {
        let cells = input::proportioned(particles / PER_CELL, [1, 2, 2], 1);
        let n = input::volume(cells).saturating_mul(PER_CELL);
        // They were once sorted by cell, and have since drifted by up to one cell.
        let axis = |(axis, seed): (usize, u32)| {
            Array::new(n, move |p| {
                (input::coordinates(p / PER_CELL, cells)[axis] as f64 + 2.99 * unit(p, seed)) as f32
            })
        };
        Self {
            cells,
            axes: [(0, 42), (1, 41), (2, 40)].map(axis),
            charge: numbers(n, 43, -1.0, 1.0),
        }
    }

    /// Of the nodes.
    fn extents(&self) -> [usize; 3] {
        self.cells.map(|cells| cells + 3)
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        let [z, y, x] = &self.axes;
        inputs![x, y, z, self.charge]
    }

    fn work(&self) -> f64 {
        self.charge.len as f64
    }

    fn scratch(&self) -> Footprint {
        let host = input::volume(self.extents()) as u128 * size_of::<[f64; 2]>() as u128;
        Footprint { device: 0, host }
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f32, 3>> {
        let [z, y, x] = &self.axes;
        let (x, y, z) = (x.upload(queue)?, y.upload(queue)?, z.upload(queue)?);
        let charge = self.charge.upload(queue)?;
        Ok(move |queue: &Queue, rho: &mut Buffer<f32, 3>| {
            queue.fill(&mut *rho, 0.0)?;
            queue.enqueue(FrameSpec::over(charge.len()), pic(&x, &y, &z, &charge, rho))
        })
    }

    fn first_mismatch(&self, rho: &[f32]) -> Option<String> {
        let extents = self.extents();
        // For each node, the sum of its shares and that of their magnitudes.
        let mut sums = vec![[0.0; 2]; rho.len()];
        for p in 0..self.charge.len {
            let place = self.axes.each_ref().map(|axis| f64::from(axis.at(p)));
            let charge = f64::from(self.charge.at(p));
            for corner in 0..8 {
                let (node, share) = (0..3).fold((0, charge), |(node, share), axis| {
                    let at = place[axis] as usize + (corner >> axis & 1);
                    (
                        node * extents[axis] + at,
                        share * (1.0 - (place[axis] - at as f64).abs()),
                    )
                });
                sums[node] = [sums[node][0] + share, sums[node][1] + share.abs()];
            }
        }
        check::each("node", rho, |node, found| {
            let [sum, magnitude] = sums[node];
            check::near(found, sum, check::epsilons(32.0) * magnitude)
        })
    }
}
