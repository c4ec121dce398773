//! A Lennard-Jones crystal melts in a periodic box: cell lists from a sort, forces by atomics, and energies by reducers.
//!
//! The units are the potential's own, so an atom's mass and diameter and the depth of the well are all 1.

use alpaka::reduce::Sum;
use alpaka::{algo, prelude::*};
use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use std::array::from_fn;
use std::mem::swap;
use std::sync::atomic::Ordering::Relaxed;

/// Melts a crystal, and checks that it keeps its energy and its momentum.
#[derive(Parser)]
struct Arguments {
    /// The unit cells along each edge of the box. Each has four atoms
    #[arg(default_value_t = 5, value_parser = value_parser!(u32).range(5..=200))]
    lattice: u32,
    /// The number of time steps
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u32).range(1..))]
    steps: u32,
}

const DENSITY: f64 = 0.8442;
const TEMPERATURE: f64 = 1.44;
const CUTOFF: f64 = 2.5;
const TIME_STEP: f64 = 0.004;

type Vector = [f64; 3];

/// The box, cut into cells that are at least as wide as the cutoff.
#[derive(Clone, Copy, Data)]
struct Space {
    edge: f64,
    cells_per_edge: u32,
}

#[device]
impl Space {
    fn cell_of(self, position: Vector) -> [u32; 3] {
        let scale = self.cells_per_edge as f64 / self.edge;
        position.map(|x| ((x * scale) as u32).min(self.cells_per_edge - 1))
    }

    /// The number of a cell. Its coordinates wrap round.
    fn number(self, cell: [u32; 3]) -> u32 {
        let count = self.cells_per_edge;
        cell.iter().fold(0, |outer, x| outer * count + x % count)
    }

    /// From the nearest image of `b` to `a`.
    fn separation(self, a: Vector, b: Vector) -> Vector {
        from_fn(|axis| {
            let distance = a[axis] - b[axis];
            distance - self.edge * (distance * self.edge.recip()).round_ties_even()
        })
    }
}

/// The plain potential at a distance, and the force that pushes apart.
#[device]
fn lennard_jones(distance: f64) -> (f64, f64) {
    let sixth = distance.recip().powi(6);
    (
        4.0 * sixth * (sixth - 1.0),
        24.0 * sixth * (2.0 * sixth - 1.0) / distance,
    )
}

/// The same, shifted so that both end at zero. A pair that crosses the cutoff then keeps its energy.
#[device]
fn shifted(distance: f64) -> (f64, f64) {
    let ((energy, force), (last_energy, last_force)) =
        (lennard_jones(distance), lennard_jones(CUTOFF));
    (
        energy - last_energy + last_force * (distance - CUTOFF),
        force - last_force,
    )
}

#[kernel]
fn drift(
    acc: &impl Acc<1>,
    space: Space,
    time: f64,
    velocities: View<Vector>,
    mut positions: ViewMut<Vector>,
    mut cells: ViewMut<u32>,
) {
    for i in acc.elements(positions.len()) {
        let (old, velocity) = (positions[i], velocities[i]);
        let new: Vector = from_fn(|axis| {
            let x = old[axis] + time * velocity[axis];
            x - space.edge * (x / space.edge).floor()
        });
        positions[i] = new;
        cells[i] = space.number(space.cell_of(new));
    }
}

/// Visits each pair once, and gives both atoms their force. The atoms of cell `c` are `starts[c]..starts[c + 1]`.
#[kernel]
fn interact(
    acc: &impl Acc<1>,
    space: Space,
    starts: View<u32>,
    positions: View<Vector>,
    forces: AtomicView<Vector>,
    mut potential: Sum<f64>,
) {
    // Among the 27 cells around an atom, its own is this one. Those before it come to the atom in their turn.
    const OWN: u32 = 13;
    for i in acc.elements(positions.len()) {
        let (here, mut own_force, mut energy) = (positions[i], [0.0; 3], 0.0);
        let [x, y, z] = space.cell_of(here).map(|x| x + space.cells_per_edge - 1);
        for around in OWN..27 {
            let cell = space.number([x + around / 9, y + around / 3 % 3, z + around % 3]);
            let first = if around == OWN {
                i as u32 + 1
            } else {
                starts[cell]
            };
            for j in first..starts[cell + 1] {
                let apart = space.separation(here, positions[j]);
                let square: f64 = apart.iter().map(|x| x * x).sum();
                if square < CUTOFF * CUTOFF {
                    let distance = square.sqrt();
                    let (pair_energy, push) = shifted(distance);
                    energy += pair_energy;
                    for axis in 0..3usize {
                        let force = push / distance * apart[axis];
                        own_force[axis] += force;
                        forces[j][axis].fetch_sub(force, Relaxed);
                    }
                }
            }
        }
        for axis in 0..3usize {
            forces[i][axis].fetch_add(own_force[axis], Relaxed);
        }
        potential.add(energy);
    }
}

/// Changes the velocities by the forces, and sums the kinetic energy halfway through that.
#[kernel]
fn kick(
    acc: &impl Acc<1>,
    [before, after]: [f64; 2],
    forces: View<f64>,
    mut velocities: ViewMut<f64>,
    mut kinetic: Sum<f64>,
) {
    for i in acc.elements(velocities.len()) {
        let now = velocities[i] + before * forces[i];
        kinetic.add(0.5 * now * now);
        velocities[i] = now + after * forces[i];
    }
}

struct Simulation {
    queue: Queue,
    space: Space,
    positions: Buffer<Vector>,
    velocities: Buffer<Vector>,
    forces: Buffer<Vector>,
    /// Each atom's cell, and the atoms' old indices in the order of their cells.
    cells: Buffer<u32>,
    order: Buffer<u32>,
    /// The number of each cell and of one more, and the first atom of each.
    numbers: Buffer<u32>,
    starts: Buffer<u32>,
    /// The potential and the kinetic energy.
    energies: Buffer<f64>,
}

impl Simulation {
    /// A face-centred cubic crystal, with random velocities.
    fn new(queue: Queue, lattice: u32) -> Result<Self> {
        const BASIS: [Vector; 4] = [[0.0; 3], [0.0, 0.5, 0.5], [0.5, 0.0, 0.5], [0.5, 0.5, 0.0]];
        let (spacing, mut random) = ((4.0 / DENSITY).cbrt(), fastrand::Rng::with_seed(1));
        let positions = Vec::from_iter((0..lattice.pow(3)).flat_map(|unit| {
            let corner = [lattice * lattice, lattice, 1].map(|stride| unit / stride % lattice);
            BASIS.map(|site| from_fn(|axis| (f64::from(corner[axis]) + site[axis]) * spacing))
        }));
        let spread = (12.0 * TEMPERATURE).sqrt();
        let velocities = positions
            .iter()
            .map(|_| from_fn(|_| spread * (random.f64() - 0.5)));
        let edge = f64::from(lattice) * spacing;
        let (atoms, cells_per_edge) = (positions.len(), (edge / CUTOFF) as u32);
        let numbers = queue.upload(&Vec::from_iter(0..=cells_per_edge.pow(3)))?;
        Ok(Self {
            space: Space {
                edge,
                cells_per_edge,
            },
            velocities: queue.upload(&Vec::from_iter(velocities))?,
            positions: queue.upload(&positions)?,
            forces: queue.zeros(atoms)?,
            cells: queue.zeros(atoms)?,
            order: queue.zeros(atoms)?,
            starts: queue.zeros(numbers.len())?,
            numbers,
            energies: queue.zeros(2)?,
            queue,
        })
    }

    /// Queues a step of the leapfrog method. One of no time only starts the velocities half a step ahead.
    fn step(&mut self, time: f64) -> alpaka::Result<()> {
        let (queue, space) = (&self.queue, self.space);
        let atoms = FrameSpec::over(self.positions.len());
        let launch = drift(
            space,
            time,
            &self.velocities,
            &mut self.positions,
            &mut self.cells,
        );
        queue.enqueue(atoms, launch)?;

        algo::iota(queue, &mut self.order, 0)?;
        algo::sort_pairs(queue, &mut self.cells, &mut self.order)?;
        algo::lower_bound(queue, &self.cells, &self.numbers, &mut self.starts)?;
        // The old forces are spent, so their buffer takes each new order in turn.
        for vectors in [&mut self.positions, &mut self.velocities] {
            algo::gather(queue, &*vectors, &self.order, &mut self.forces)?;
            swap(vectors, &mut self.forces);
        }

        queue.fill(&mut self.forces, [0.0; 3])?;
        let (potential, kinetic) = self.energies.split_at_mut(0, 1)?;
        let launch = interact(
            space,
            &self.starts,
            &self.positions,
            &mut self.forces,
            potential,
        );
        queue.enqueue(atoms, launch)?;

        let (forces, velocities) = (self.forces.cast()?, self.velocities.cast_mut()?);
        let times = [time / 2.0, TIME_STEP / 2.0];
        queue.enqueue(
            FrameSpec::over(forces.len()),
            kick(times, forces, velocities, kinetic),
        )
    }

    /// The potential and the kinetic energy, and the momentum.
    fn totals(&self) -> alpaka::Result<([f64; 2], Vec<f64>)> {
        let (queue, velocities) = (&self.queue, self.velocities.cast::<f64>()?);
        let mut momentum = queue.zeros::<f64, 1>(3)?;
        let rows = velocities.reshaped([self.velocities.len(), 3])?;
        algo::sum_axis(queue, rows, 0, &mut momentum)?;
        let energies = queue.download(&self.energies)?;
        Ok(([energies[0], energies[1]], queue.download(&momentum)?))
    }
}

fn main() -> Result<()> {
    let Arguments { lattice, steps } = Arguments::parse();
    for device in alpaka::devices()? {
        let mut simulation = Simulation::new(device.queue()?, lattice)?;
        let atoms = simulation.positions.len();
        simulation.step(0.0)?;
        let ([potential, kinetic], momentum) = simulation.totals()?;
        (0..steps).try_for_each(|_| simulation.step(TIME_STEP))?;
        let ([last_potential, last_kinetic], last_momentum) = simulation.totals()?;

        // Against what changed its form, so that atoms which never meet do not pass.
        let (gained, lost) = (last_potential - potential, kinetic - last_kinetic);
        let (error, limit) = ((gained / lost - 1.0).abs(), 1e-2);
        println!(
            "{}: in {steps} steps, each of {atoms} atoms lost {:.6} of kinetic energy and gained {:.6} of potential, a relative error of {error:.1e} (limit {limit:.0e})",
            device.name(),
            lost / atoms as f64,
            gained / atoms as f64,
        );
        ensure!(error <= limit, "the energy is not conserved");
        let mut changes = momentum
            .iter()
            .zip(last_momentum)
            .map(|(a, b)| (a - b).abs());
        ensure!(
            changes.all(|change| change <= 1e-10 * atoms as f64),
            "the momentum is not conserved"
        );
    }
    Ok(())
}
