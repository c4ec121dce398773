//! Lennard-Jones forces from a neighbour list, on a cubic lattice whose atoms are displaced a little.

use super::between;
use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::{self, Array};
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const MAX_NEIGHBOURS: usize = 80;

/// A full neighbour list, with the atom as its fastest index.
#[kernel]
fn lj(
    acc: &impl Acc<1>,
    cutoff_sq: f64,
    position: View<[f64; 3]>,
    counts: View<u32>,
    neighbours: View<u32, 2>,
    mut force: ViewMut<[f64; 3]>,
) {
    for i in acc.elements(force.len()) {
        let [x, y, z] = position[i];
        let (mut fx, mut fy, mut fz) = (0.0, 0.0, 0.0);
        for k in 0..counts[i] as usize {
            let other = position[neighbours[[k, i]]];
            let (dx, dy, dz) = (x - other[0], y - other[1], z - other[2]);
            let rsq = dx * dx + dy * dy + dz * dz;
            if rsq < cutoff_sq {
                let sr2 = 1.0 / rsq;
                let sr6 = sr2 * sr2 * sr2;
                let f = 48.0 * sr6 * (sr6 - 0.5) * sr2;
                fx += dx * f;
                fy += dy * f;
                fz += dz * f;
            }
        }
        force[i] = [fx, fy, fz];
    }
}

const CUTOFF_SQ: f64 = 6.25;

/// An atom that is three sites away on any axis is beyond the cut-off.
fn nearby() -> impl Iterator<Item = [isize; 3]> {
    let offsets = (0..125).map(|o| [o / 25 - 2, o / 5 % 5 - 2, o % 5 - 2]);
    offsets.filter(|&offset| offset != [0; 3])
}

#[derive(Clone, Copy)]
struct Lattice {
    side: usize,
}

impl Lattice {
    fn site(self, atom: usize) -> [usize; 3] {
        input::coordinates(atom, [self.side; 3])
    }

    fn atom(self, site: [usize; 3], offset: [isize; 3]) -> Option<usize> {
        (0..3).try_fold(0, |atom, axis| {
            let at = site[axis].checked_add_signed(offset[axis])?;
            (at < self.side).then_some(atom * self.side + at)
        })
    }

    fn neighbours(self, atom: usize, offsets: &[[isize; 3]]) -> impl Iterator<Item = usize> {
        let site = self.site(atom);
        (offsets.iter()).filter_map(move |&offset| self.atom(site, offset))
    }

    fn neighbour(self, atom: usize, offsets: &[[isize; 3]], k: usize) -> Option<usize> {
        let site = self.site(atom);
        // Most atoms have all their neighbours, and need no search.
        match site.iter().all(|&at| at >= 2 && at + 2 < self.side) {
            true => self.atom(site, offsets[k]),
            false => self.neighbours(atom, offsets).nth(k),
        }
    }
}

pub struct LennardJones {
    lattice: Lattice,
    position: Array<[f64; 3]>,
    counts: Array<u32>,
    neighbours: Array<u32>,
}

impl Definition for LennardJones {
    type Output = [f64; 3];
    const UNIT: &str = "Gpairs/s";
    const NEEDS_F64: bool = true;
    const SIZES: Sizes = Sizes {
        full: MAX_NEIGHBOURS * 128 * 128 * 128,
        full_on_cpu: MAX_NEIGHBOURS * 64 * 64 * 64,
        quick: MAX_NEIGHBOURS * 7 * 7 * 7,
        simulated: MAX_NEIGHBOURS * 5 * 5 * 5,
    };

    fn new(pairs: usize) -> Self {
        let [side, ..] = input::proportioned(pairs / MAX_NEIGHBOURS, [1; 3], 2);
        let (lattice, n) = (Lattice { side }, side.pow(3));
        let mut listed = nearby().filter(|[a, b, c]| a * a + b * b + c * c <= 6);
        let offsets: [_; MAX_NEIGHBOURS] =
            std::array::from_fn(|_| listed.next().expect("80 sites are that near"));
        let position = move |i| {
            let site = lattice.site(i);
            [0, 1, 2].map(|d| 1.06 * site[2 - d] as f64 + between(3 * i + d, 2, -0.1, 0.1))
        };
        let neighbour =
            move |slot| lattice.neighbour(slot % n, &offsets, slot / n).unwrap_or(0) as u32;
        Self {
            lattice,
            position: Array::new(n, position),
            counts: Array::new(n, move |i| lattice.neighbours(i, &offsets).count() as u32),
            neighbours: Array::new(n.saturating_mul(MAX_NEIGHBOURS), neighbour),
        }
    }

    fn extents(&self) -> [usize; 1] {
        [self.position.len]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.position, self.counts, self.neighbours]
    }

    fn work(&self) -> f64 {
        self.neighbours.len as f64
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<[f64; 3]>> {
        let n = self.position.len;
        let (position, counts) = (self.position.upload(queue)?, self.counts.upload(queue)?);
        let neighbours = self.neighbours.upload_shaped(queue, [MAX_NEIGHBOURS, n])?;
        Ok(move |queue: &Queue, force: &mut Buffer<[f64; 3]>| {
            queue.enqueue(
                FrameSpec::over(n),
                lj(CUTOFF_SQ, &position, &counts, &neighbours, force),
            )
        })
    }

    /// It does not use the list, and so also shows that the list is complete.
    fn first_mismatch(&self, force: &[[f64; 3]]) -> Option<String> {
        let position = Vec::from_iter((0..force.len()).map(|i| self.position.at(i)));
        let offsets = Vec::from_iter(nearby());
        check::each_near("atom", force.len(), |i| {
            let (mut sum, mut magnitude) = ([0.0; 3], 0.0);
            for j in self.lattice.neighbours(i, &offsets) {
                let apart = [0, 1, 2].map(|d| position[i][d] - position[j][d]);
                let square: f64 = apart.iter().map(|d| d * d).sum();
                if square < CUTOFF_SQ {
                    let (repulsion, attraction) = (48.0 / square.powi(7), 24.0 / square.powi(4));
                    sum = [0, 1, 2].map(|d| sum[d] + (repulsion - attraction) * apart[d]);
                    magnitude += repulsion + attraction;
                }
            }
            [0, 1, 2].map(|d| (force[i][d], sum[d], 64.0 * f64::EPSILON * magnitude))
        })
    }
}
