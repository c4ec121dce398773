//! A step of the D3Q19 lattice Boltzmann method, in a periodic box.

use super::numbers;
use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::{self, Array};
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const Q: usize = 19;
const CX: [i32; Q] = [0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0];
const CY: [i32; Q] = [0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1];
const CZ: [i32; Q] = [0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1];
const W0: f32 = 1.0 / 3.0;
const W1: f32 = 1.0 / 18.0;
const W2: f32 = 1.0 / 36.0;
const W: [f32; Q] = [
    W0, W1, W1, W1, W1, W1, W1, W2, W2, W2, W2, W2, W2, W2, W2, W2, W2, W2, W2,
];

/// The periodic neighbour from which a population with velocity `c` arrives.
#[device]
fn upstream(i: usize, c: i32, n: usize) -> usize {
    match c {
        1 => {
            if i == 0 {
                n - 1
            } else {
                i - 1
            }
        }
        -1 => {
            if i + 1 == n {
                0
            } else {
                i + 1
            }
        }
        _ => i,
    }
}

/// Pull streaming and BGK collision. Populations are stored less their weights, as is usual in `f32`.
#[kernel]
fn lbm(acc: &impl Acc<3>, omega: f32, src: View<f32, 4>, mut dst: ViewMut<f32, 4>) {
    let [_, nz, ny, nx] = src.extents();
    for [z, y, x] in acc.elements([nz, ny, nx]) {
        let mut f = [0.0f32; Q];
        let (mut drho, mut ux, mut uy, mut uz) = (0.0f32, 0.0f32, 0.0f32, 0.0f32);
        for q in 0..Q {
            f[q] = src[[
                q,
                upstream(z, CZ[q], nz),
                upstream(y, CY[q], ny),
                upstream(x, CX[q], nx),
            ]];
            drho += f[q];
            ux += CX[q] as f32 * f[q];
            uy += CY[q] as f32 * f[q];
            uz += CZ[q] as f32 * f[q];
        }
        let rho = 1.0 + drho;
        let inverse = 1.0 / rho;
        (ux, uy, uz) = (ux * inverse, uy * inverse, uz * inverse);
        let usq = 1.5 * (ux * ux + uy * uy + uz * uz);
        for q in 0..Q {
            let cu = 3.0 * (CX[q] as f32 * ux + CY[q] as f32 * uy + CZ[q] as f32 * uz);
            let equilibrium = W[q] * (drho + rho * (cu + 0.5 * cu * cu - usq));
            dst[[q, z, y, x]] = f[q] + omega * (equilibrium - f[q]);
        }
    }
}

const OMEGA: f32 = 1.2;

pub struct Lbm {
    cells: [usize; 3],
    populations: Array<f32>,
}

impl Lbm {
    /// The textbook's form, on populations that include their weights.
    fn expected(&self, cell: usize) -> [f64; Q] {
        let place = input::coordinates(cell, self.cells);
        let velocity = |q: usize| [CZ[q], CY[q], CX[q]];
        let weight =
            |q: usize| [12.0, 2.0, 1.0][velocity(q).iter().filter(|&&c| c != 0).count()] / 36.0;
        let f: [f64; Q] = std::array::from_fn(|q| {
            let source = (0..3).fold(q, |index, axis| {
                let extent = self.cells[axis];
                let from = (place[axis] + extent).wrapping_add_signed(-velocity(q)[axis] as isize);
                index * extent + from % extent
            });
            weight(q) + f64::from(self.populations.at(source))
        });
        let rho: f64 = f.iter().sum();
        let u = [0, 1, 2].map(|axis| {
            (0..Q)
                .map(|q| f64::from(velocity(q)[axis]) * f[q])
                .sum::<f64>()
                / rho
        });
        let along_u = |v: [f64; 3]| v[0] * u[0] + v[1] * u[1] + v[2] * u[2];
        std::array::from_fn(|q| {
            let cu = along_u(velocity(q).map(f64::from));
            let equilibrium = weight(q) * rho * (1.0 + 3.0 * cu + 4.5 * cu * cu - 1.5 * along_u(u));
            f[q] + f64::from(OMEGA) * (equilibrium - f[q]) - weight(q)
        })
    }
}

impl Definition<4> for Lbm {
    type Output = f32;
    const UNIT: &str = "GB/s";
    const SIZES: Sizes = Sizes {
        full: 160 * 200 * 256,
        full_on_cpu: 80 * 100 * 128,
        quick: 3000,
        simulated: 135,
    };

    fn new(cells: usize) -> Self {
        let cells = input::proportioned(cells, [80, 100, 128], 3);
        Self {
            cells,
            populations: numbers(input::volume(cells).saturating_mul(Q), 1, -0.01, 0.01),
        }
    }

    fn extents(&self) -> [usize; 4] {
        let [nz, ny, nx] = self.cells;
        [Q, nz, ny, nx]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.populations]
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f32, 4>> {
        let src = self.populations.upload_shaped(queue, self.extents())?;
        let cells = self.cells;
        Ok(move |queue: &Queue, dst: &mut Buffer<f32, 4>| {
            queue.enqueue(FrameSpec::over(cells), lbm(OMEGA, &src, dst))
        })
    }

    fn first_mismatch(&self, dst: &[f32]) -> Option<String> {
        let cells = dst.len() / Q;
        check::each_near("cell", cells, |cell| {
            let expected = self.expected(cell);
            (0..Q).map(move |q| (dst[q * cells + cell], expected[q], check::epsilons(1.0)))
        })
    }
}
