//! The look-up of macroscopic cross-sections in Monte Carlo neutron transport.

use super::{hash, numbers, unit};
use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::{self, Array};
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const NUCLIDES: usize = 68;
const MATERIALS: usize = 12;
const MOST_IN_MATERIAL: usize = 34;
const IN_MATERIAL: [u32; MATERIALS] = [34, 5, 4, 4, 27, 21, 21, 21, 21, 21, 9, 9];
const CUMULATIVE: [f64; MATERIALS] = [
    0.14, 0.19, 0.47, 0.6, 0.75, 0.82, 0.88, 0.94, 0.95, 0.96, 0.99, 1.0,
];

#[derive(Clone, Copy, Element)]
struct GridPoint {
    energy: f64,
    xs: [f64; 5],
}

#[device]
fn pick_material(roll: f64) -> usize {
    for m in 0..MATERIALS {
        if roll < CUMULATIVE[m] {
            return m;
        }
    }
    0
}

/// The interval of the grid that holds `energy`.
#[device]
fn search(grid: View<GridPoint>, energy: f64) -> usize {
    let (mut low, mut high) = (0, grid.len() - 1);
    while high - low > 1 {
        let middle = (low + high) / 2;
        if grid[middle].energy > energy {
            high = middle;
        } else {
            low = middle;
        }
    }
    low
}

#[kernel]
fn xs(
    acc: &impl Acc<1>,
    grids: View<GridPoint, 2>,
    counts: View<u32>,
    nuclides: View<u32, 2>,
    densities: View<f64, 2>,
    mut out: ViewMut<[f64; 5]>,
) {
    for i in acc.elements(out.len()) {
        let energy = unit(i, 30);
        let material = pick_material(unit(i, 31));
        let mut total = [0.0; 5];
        for j in 0..counts[material] as usize {
            let grid = grids.row(nuclides[[material, j]] as usize);
            let at = search(grid, energy);
            let (low, high) = (grid[at], grid[at + 1]);
            let f = (high.energy - energy) / (high.energy - low.energy);
            let density = densities[[material, j]];
            for k in 0..5 {
                total[k] += density * (high.xs[k] - f * (high.xs[k] - low.xs[k]));
            }
        }
        out[i] = total;
    }
}

const TABLE: [usize; 2] = [MATERIALS, MOST_IN_MATERIAL];

pub struct CrossSections {
    lookups: usize,
    /// In the grid of each nuclide.
    points: usize,
    grids: Array<GridPoint>,
    counts: Array<u32>,
    nuclides: Array<u32>,
    densities: Array<f64>,
}

impl CrossSections {
    fn expected(&self, lookup: usize) -> [f64; 5] {
        let (energy, roll) = (unit(lookup, 30), unit(lookup, 31));
        let material = CUMULATIVE.partition_point(|&share| share <= roll);
        let mut total = [0.0; 5];
        for entry in (material * MOST_IN_MATERIAL..).take(IN_MATERIAL[material] as usize) {
            // The grids are almost even, so the interval is this one or the next.
            let first = self.nuclides.at(entry) as usize * self.points
                + (energy * (self.points - 2) as f64) as usize;
            let at = first + usize::from(self.grids.at(first + 1).energy <= energy);
            let (low, high) = (self.grids.at(at), self.grids.at(at + 1));
            let t = (energy - low.energy) / (high.energy - low.energy);
            let density = self.densities.at(entry);
            total = std::array::from_fn(|k| {
                total[k] + density * ((1.0 - t) * low.xs[k] + t * high.xs[k])
            });
        }
        total
    }
}

impl Definition for CrossSections {
    type Output = [f64; 5];
    const UNIT: &str = "Glookups/s";
    const NEEDS_F64: bool = true;
    const SIZES: Sizes = Sizes {
        full: 1 << 20,
        full_on_cpu: 1 << 14,
        quick: 500,
        simulated: 40,
    };

    fn new(lookups: usize) -> Self {
        // A few look-ups are not worth making 37 MB of grids for.
        let points = if lookups < Self::SIZES.full_on_cpu {
            50
        } else {
            11_303
        };
        let point = move |p| GridPoint {
            energy: ((p % points) as f64 - 0.9 * unit(p, 32)) / (points - 2) as f64,
            xs: std::array::from_fn(|k| unit(5 * p + k, 33)),
        };
        let entries = input::volume(TABLE);
        Self {
            lookups,
            points,
            grids: Array::new(NUCLIDES * points, point),
            counts: Array::new(MATERIALS, |material| IN_MATERIAL[material]),
            nuclides: Array::new(entries, |entry| hash(entry as u32, 34) % NUCLIDES as u32),
            densities: numbers(entries, 35, 0.0, 1.0),
        }
    }

    fn extents(&self) -> [usize; 1] {
        [self.lookups]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        let fields = |GridPoint {
                          energy,
                          xs: [a, b, c, d, e],
                      }| [energy, a, b, c, d, e];
        inputs![
            self.grids.map(fields),
            self.counts,
            self.nuclides,
            self.densities
        ]
    }

    fn work(&self) -> f64 {
        self.lookups as f64
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<[f64; 5]>> {
        let grids = self.grids.upload_shaped(queue, [NUCLIDES, self.points])?;
        let counts = self.counts.upload(queue)?;
        let nuclides = self.nuclides.upload_shaped(queue, TABLE)?;
        let densities = self.densities.upload_shaped(queue, TABLE)?;
        Ok(move |queue: &Queue, out: &mut Buffer<[f64; 5]>| {
            queue.enqueue(
                FrameSpec::over(out.len()),
                xs(&grids, &counts, &nuclides, &densities, out),
            )
        })
    }

    fn first_mismatch(&self, out: &[[f64; 5]]) -> Option<String> {
        // Each nuclide adds less than 1.
        let tolerance = 16.0 * f64::EPSILON * MOST_IN_MATERIAL as f64;
        check::each_near("look-up", out.len(), |i| {
            let pairs = out[i].into_iter().zip(self.expected(i));
            pairs.map(|(found, expected)| (found, expected, tolerance))
        })
    }
}
