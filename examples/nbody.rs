//! A cloud of bodies collapses under its gravity: all pairs, with `Simd` and `fast_math`.

use alpaka::prelude::*;
use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use std::array::from_fn;

/// Lets a cloud of bodies collapse, and checks that it keeps its energy.
#[derive(Parser)]
struct Arguments {
    /// The number of bodies
    #[arg(default_value_t = 100, value_parser = value_parser!(u32).range(2..=1 << 20))]
    bodies: u32,
}

const STEPS: usize = 40;
const TIME_STEP: f32 = 0.02;
/// Added to each squared distance. It keeps close encounters gentle, and a body's pull on itself zero.
const SOFTENING: f32 = 0.04;
const LANES: usize = 8;

/// Changes each velocity by the pull of all bodies. Vectors have a row for each axis, so that
/// neighbouring bodies load as one `Simd`.
#[kernel(fast_math)]
fn kick(acc: &impl Acc<1>, mass: View<f32>, position: View<f32, 2>, mut velocity: ViewMut<f32, 2>) {
    let (x, y, z) = (position.row(0), position.row(1), position.row(2));
    for body in acc.elements(mass.len()) {
        let mut pull = [Simd::<f32, LANES>::splat(0.0); 3];
        for others in (0..mass.len()).step_by(LANES) {
            let dx = x.load::<LANES>(others) - x[body];
            let dy = y.load::<LANES>(others) - y[body];
            let dz = z.load::<LANES>(others) - z[body];
            let nearness = (dx * dx + dy * dy + dz * dz + SOFTENING).rsqrt();
            let strength = mass.load::<LANES>(others) * nearness * nearness * nearness;
            pull[0] += strength * dx;
            pull[1] += strength * dy;
            pull[2] += strength * dz;
        }
        #[unroll]
        for axis in 0..3 {
            velocity[[axis, body]] += TIME_STEP * pull[axis].reduce_sum();
        }
    }
}

#[kernel]
fn drift(acc: &impl Acc<2>, time: f32, velocity: View<f32, 2>, mut position: ViewMut<f32, 2>) {
    for i in acc.elements(position.extents()) {
        position[i] += time * velocity[i];
    }
}

struct Cloud {
    mass: Vec<f32>,
    position: Vec<f32>,
    velocity: Vec<f32>,
}

impl Cloud {
    /// Bodies at rest in a cube, with a mass of about 1 in all. Massless ones fill the last `Simd`.
    fn new(bodies: usize) -> Self {
        let (mut random, len) = (fastrand::Rng::with_seed(1), bodies.next_multiple_of(LANES));
        let mut mass = Vec::from_iter((0..bodies).map(|_| (0.5 + random.f32()) / bodies as f32));
        mass.resize(len, 0.0);
        Self {
            mass,
            position: (0..3 * len).map(|_| 2.0 * random.f32() - 1.0).collect(),
            velocity: vec![0.0; 3 * len],
        }
    }

    /// The leapfrog method, whose error in the energy does not pile up.
    fn advanced(&self, device: &Device) -> Result<Self> {
        let (queue, len) = (device.queue()?, self.mass.len());
        let mass = queue.upload(&self.mass)?;
        let mut position = queue.upload_shaped(&self.position, [3, len])?;
        let mut velocity = queue.upload_shaped(&self.velocity, [3, len])?;
        let (bodies, coordinates) = (FrameSpec::over(len), FrameSpec::over([3, len]));
        let half_step = TIME_STEP / 2.0;
        for _ in 0..STEPS {
            queue.enqueue(coordinates, drift(half_step, &velocity, &mut position))?;
            queue.enqueue(bodies, kick(&mass, &position, &mut velocity))?;
            queue.enqueue(coordinates, drift(half_step, &velocity, &mut position))?;
        }
        Ok(Self {
            mass: self.mass.clone(),
            position: queue.download(&position)?,
            velocity: queue.download(&velocity)?,
        })
    }

    /// The kinetic and the potential energy, on the host and in `f64`.
    fn energies(&self) -> (f64, f64) {
        let len = self.mass.len();
        let vector = |rows: &[f32], body| from_fn(|axis| f64::from(rows[axis * len + body]));
        let square = |[x, y, z]: [f64; 3]| x * x + y * y + z * z;
        let (mut kinetic, mut potential) = (0.0, 0.0);
        for i in 0..len {
            let (mass, here) = (f64::from(self.mass[i]), vector(&self.position, i));
            kinetic += 0.5 * mass * square(vector(&self.velocity, i));
            for j in 0..i {
                let there = vector(&self.position, j);
                let softened =
                    square(from_fn(|axis| there[axis] - here[axis])) + f64::from(SOFTENING);
                potential -= mass * f64::from(self.mass[j]) / softened.sqrt();
            }
        }
        (kinetic, potential)
    }
}

fn main() -> Result<()> {
    let bodies = Arguments::parse().bodies as usize;
    let cloud = Cloud::new(bodies);
    let (_, before) = cloud.energies();
    for device in alpaka::devices()? {
        let (kinetic, potential) = cloud.advanced(&device)?.energies();
        // Against what changed its form, so that bodies which never move do not pass.
        let (error, limit) = ((kinetic + potential - before).abs() / kinetic, 2e-3);
        println!(
            "{}: {bodies} bodies gained {kinetic:.6} of kinetic energy and lost {:.6} of potential, a relative error of {error:.1e} (limit {limit:.0e})",
            device.name(),
            before - potential
        );
        ensure!(error <= limit, "the energy is not conserved");
    }
    Ok(())
}
