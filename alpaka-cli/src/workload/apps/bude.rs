//! Molecular docking: the energy of a ligand in a protein, in many poses.

use super::{between, hash, numbers};
use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::Array;
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const ATOM_TYPES: usize = 32;
const POLAR: i32 = 70;
const EITHER: i32 = 69;
const HARDNESS: f32 = 38.0;

#[derive(Clone, Copy, Element)]
struct Atom {
    x: f32,
    y: f32,
    z: f32,
    kind: u32,
}

#[derive(Clone, Copy, Element)]
struct Params {
    bond: i32,
    radius: f32,
    hydrophobicity: f32,
    charge: f32,
}

/// The steric, electrostatic and desolvation energy of two atoms.
#[device]
fn pair_energy(distance: f32, l: Params, p: Params) -> f32 {
    let radii = l.radius + p.radius;
    let gap = distance - radii;
    let mut energy = 0.0;
    if gap < 0.0 {
        energy += 2.0 * HARDNESS * (1.0 - distance * (1.0 / radii));
    }

    let (reach, per_reach) = if l.bond == POLAR && p.bond == POLAR {
        (4.0, 0.25)
    } else {
        (2.0, 0.5)
    };
    if gap < reach {
        let mut charge = l.charge
            * p.charge
            * if gap < 0.0 {
                1.0
            } else {
                1.0 - gap * per_reach
            };
        if l.bond == EITHER || p.bond == EITHER {
            charge = -charge.abs();
        }
        energy += 45.0 * charge;
    }

    let (lh, ph) = (l.hydrophobicity, p.hydrophobicity);
    let (range, per_range) = match (lh < 0.0, ph < 0.0) {
        (true, true) => (5.5, 1.0 / 5.5),
        (false, false) => (-1.0e30, 0.0),
        _ => (1.0, 1.0),
    };
    if gap < range && ph != 0.0 {
        let both = (if ph < 0.0 && lh > 0.0 { -ph } else { ph })
            + (if ph > 0.0 && lh < 0.0 { -lh } else { lh });
        energy += both
            * if gap < 0.0 {
                1.0
            } else {
                1.0 - gap * per_range
            };
    }
    energy
}

/// The energy of one placed ligand atom in the whole protein.
#[device]
fn atom_energy(at: [f32; 3], params: Params, protein: View<Atom>, forcefield: View<Params>) -> f32 {
    let mut energy = 0.0;
    for atom in protein.iter() {
        let (dx, dy, dz) = (at[0] - atom.x, at[1] - atom.y, at[2] - atom.z);
        energy += pair_energy(
            (dx * dx + dy * dy + dz * dz).sqrt(),
            params,
            forcefield[atom.kind],
        );
    }
    energy
}

#[kernel]
fn bude(
    acc: &impl Acc<1>,
    protein: View<Atom>,
    ligand: View<Atom>,
    forcefield: View<Params>,
    poses: View<f32, 2>,
    mut energies: ViewMut<f32>,
) {
    for i in acc.elements(energies.len()) {
        let (sx, cx) = poses[[0, i]].sin_cos();
        let (sy, cy) = poses[[1, i]].sin_cos();
        let (sz, cz) = poses[[2, i]].sin_cos();
        let transform = [
            [
                cy * cz,
                sx * sy * cz - cx * sz,
                cx * sy * cz + sx * sz,
                poses[[3, i]],
            ],
            [
                cy * sz,
                sx * sy * sz + cx * cz,
                cx * sy * sz - sx * cz,
                poses[[4, i]],
            ],
            [-sy, sx * cy, cx * cy, poses[[5, i]]],
        ];
        let mut total = 0.0;
        for atom in ligand.iter() {
            let at =
                transform.map(|row| row[3] + row[0] * atom.x + row[1] * atom.y + row[2] * atom.z);
            total += atom_energy(at, forcefield[atom.kind], protein, forcefield);
        }
        energies[i] = 0.5 * total;
    }
}

/// The poses whose energy the host works out too. Of the others it asks only that they were written.
const SAMPLES: usize = 512;

pub struct Docking {
    protein: Array<Atom>,
    ligand: Array<Atom>,
    forcefield: Array<Params>,
    /// Three rows of angles, and three of shifts.
    poses: Array<f32>,
}

fn atoms(count: usize, seed: u32, half: f64) -> Array<Atom> {
    Array::new(count, move |i| {
        let [x, y, z] = [0, 1, 2].map(|d| between(3 * i + d, seed, -half, half) as f32);
        let kind = hash(i as u32, seed + 1) % ATOM_TYPES as u32;
        Atom { x, y, z, kind }
    })
}

/// Each term of a pair's energy is level up to a distance, and then falls to zero over a length. This
/// gives the level, the distance and the length.
fn ramps(l: Params, p: Params) -> [[f64; 3]; 3] {
    let radii = f64::from(l.radius) + f64::from(p.radius);
    let charge = 45.0 * f64::from(l.charge) * f64::from(p.charge);
    let bonds = [l.bond, p.bond];
    let charge = if bonds.contains(&EITHER) {
        -charge.abs()
    } else {
        charge
    };
    let (lh, ph) = (f64::from(l.hydrophobicity), f64::from(p.hydrophobicity));
    let desolvation = match (lh < 0.0, ph < 0.0) {
        (true, true) => [lh + ph, radii, 5.5],
        (true, false) if ph > 0.0 => [ph - lh, radii, 1.0],
        (false, true) if lh > 0.0 => [lh - ph, radii, 1.0],
        (false, true) => [ph, radii, 1.0],
        _ => [0.0, radii, 1.0],
    };
    let reach = if bonds == [POLAR; 2] { 4.0 } else { 2.0 };
    [
        [2.0 * f64::from(HARDNESS), 0.0, radii],
        [charge, radii, reach],
        desolvation,
    ]
}

impl Docking {
    /// The energy of a pose, and how far rounding can move it.
    fn expected(&self, pose: usize) -> (f64, f64) {
        /// The most that rounding moves an atom.
        const SLACK: f64 = 4e-6;
        let parameter = |row: usize| f64::from(self.poses.at(row * self.extents()[0] + pose));
        let unpack = |atom: Atom| {
            (
                [atom.x, atom.y, atom.z].map(f64::from),
                self.forcefield.at(atom.kind as usize),
            )
        };
        let protein = Vec::from_iter((0..self.protein.len).map(|i| unpack(self.protein.at(i))));
        let (mut energy, mut magnitude, mut slope) = (0.0, 0.0, 0.0);
        for (mut at, l) in (0..self.ligand.len).map(|i| unpack(self.ligand.at(i))) {
            for axis in 0..3 {
                let ((sin, cos), a, b) =
                    (parameter(axis).sin_cos(), (axis + 1) % 3, (axis + 2) % 3);
                (at[a], at[b]) = (cos * at[a] - sin * at[b], sin * at[a] + cos * at[b]);
            }
            let at = [0, 1, 2].map(|d| at[d] + parameter(3 + d));
            for &(other, p) in &protein {
                let distance = (0..3)
                    .map(|d| (at[d] - other[d]).powi(2))
                    .sum::<f64>()
                    .sqrt();
                for [level, start, length] in ramps(l, p) {
                    if distance < start + length + SLACK {
                        let term =
                            0.5 * level * (1.0 - (distance - start) / length).clamp(0.0, 1.0);
                        energy += term;
                        magnitude += term.abs();
                        slope += 0.5 * level.abs() / length;
                    }
                }
            }
        }
        let roundings = 16.0 + ((self.ligand.len * protein.len()) as f64).sqrt();
        (
            energy,
            check::epsilons(roundings) * magnitude + SLACK * slope,
        )
    }
}

impl Definition for Docking {
    type Output = f32;
    const UNIT: &str = "Gpairs/s";
    const SIZES: Sizes = Sizes {
        full: 131_072 * 26 * 400,
        full_on_cpu: 4096 * 26 * 400,
        quick: 333 * 3 * 20,
        simulated: 40 * 3 * 20,
    };

    fn new(pairs: usize) -> Self {
        // Small molecules leave a small size enough poses to fill some frames.
        let (ligands, proteins) = if pairs < 1 << 20 { (3, 20) } else { (26, 400) };
        let params = |t| Params {
            bond: [POLAR, EITHER, 0][t % 3],
            radius: between(t, 74, 1.2, 2.0) as f32,
            hydrophobicity: if t % 5 == 0 {
                0.0
            } else {
                between(t, 75, -1.0, 1.0) as f32
            },
            charge: between(t, 76, -0.5, 0.5) as f32,
        };
        Self {
            protein: atoms(proteins, 70, 12.0),
            ligand: atoms(ligands, 72, 4.0),
            forcefield: Array::new(ATOM_TYPES, params),
            poses: numbers(6 * pairs.div_ceil(ligands * proteins), 77, -3.0, 3.0),
        }
    }

    fn extents(&self) -> [usize; 1] {
        [self.poses.len / 6]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        let atom = |Atom { x, y, z, kind }| [x.to_bits(), y.to_bits(), z.to_bits(), kind];
        let params = |p: Params| {
            [
                p.bond as u32,
                p.radius.to_bits(),
                p.hydrophobicity.to_bits(),
                p.charge.to_bits(),
            ]
        };
        inputs![
            self.protein.map(atom),
            self.ligand.map(atom),
            self.forcefield.map(params),
            self.poses
        ]
    }

    fn work(&self) -> f64 {
        self.extents()[0] as f64 * (self.ligand.len * self.protein.len) as f64
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f32>> {
        let [n] = self.extents();
        let (protein, ligand) = (self.protein.upload(queue)?, self.ligand.upload(queue)?);
        let forcefield = self.forcefield.upload(queue)?;
        let poses = self.poses.upload_shaped(queue, [6, n])?;
        Ok(move |queue: &Queue, energies: &mut Buffer<f32>| {
            queue.enqueue(
                FrameSpec::over(n),
                bude(&protein, &ligand, &forcefield, &poses, energies),
            )
        })
    }

    fn first_mismatch(&self, energies: &[f32]) -> Option<String> {
        check::each("pose", energies, |pose, found| {
            if !check::is_sampled(pose, energies.len(), SAMPLES) {
                return (!found.is_finite()).then(|| "finite".into());
            }
            let (expected, tolerance) = self.expected(pose);
            check::near(found, expected, tolerance)
        })
    }
}
