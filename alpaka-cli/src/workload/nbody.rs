//! The pull of gravity on each body from all the others, as a plain double loop.

use super::definition::{Definition, Step, inputs};
use super::input::{self, Array};
use super::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

/// Added to each squared distance. It makes a body's pull on itself zero.
const SOFTENING: f32 = 0.01;

/// The bodies whose pull the host works out too. Of the others it asks only that they were written.
const SAMPLES: usize = 512;

#[derive(Clone, Copy, Element)]
#[repr(C, align(16))]
struct Body {
    x: f32,
    y: f32,
    z: f32,
    mass: f32,
}

#[kernel(contract)]
fn nbody(acc: &impl Acc<1>, bodies: View<Body>, mut pull: ViewMut<f32, 2>) {
    for i in acc.elements(bodies.len()) {
        let body = bodies[i];
        let (mut x, mut y, mut z) = (0.0, 0.0, 0.0);
        for other in bodies.iter() {
            let (dx, dy, dz) = (other.x - body.x, other.y - body.y, other.z - body.z);
            let square = SOFTENING + dx * dx + dy * dy + dz * dz;
            let strength = other.mass / (square * square.sqrt());
            x += strength * dx;
            y += strength * dy;
            z += strength * dz;
        }
        pull[[0, i]] = x;
        pull[[1, i]] = y;
        pull[[2, i]] = z;
    }
}

pub struct NBody {
    /// The fields of each `Body`.
    bodies: Array<[f32; 4]>,
}

/// The pull on `body` along `axis`, and the sum of its terms' magnitudes.
fn expected(bodies: &[[f64; 4]], body: usize, axis: usize) -> (f64, f64) {
    let terms = bodies.iter().map(|other| {
        let apart = |axis: usize| other[axis] - bodies[body][axis];
        let square = f64::from(SOFTENING) + (0..3).map(|axis| apart(axis).powi(2)).sum::<f64>();
        other[3] * apart(axis) / square.sqrt().powi(3)
    });
    terms.fold((0.0, 0.0), |(sum, bound), term| {
        (sum + term, bound + term.abs())
    })
}

impl Definition<2> for NBody {
    type Output = f32;
    const UNIT: &str = "Gpairs/s";
    const SIZES: Sizes = Sizes {
        full: 131_072_usize.saturating_pow(2),
        full_on_cpu: 8192 * 8192,
        quick: 256 * 256,
        simulated: 64 * 64,
    };

    fn new(pairs: usize) -> Self {
        let body = |i| [1, 2, 3, 4].map(|field| 1.0 + input::fraction(field, i) as f32);
        Self {
            bodies: Array::new(pairs.isqrt(), body),
        }
    }

    fn extents(&self) -> [usize; 2] {
        [3, self.bodies.len]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.bodies]
    }

    fn work(&self) -> f64 {
        (self.bodies.len as f64).powi(2)
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f32, 2>> {
        let bodies = self.bodies.to_vec()?.into_iter();
        let bodies = Vec::from_iter(bodies.map(|[x, y, z, mass]| Body { x, y, z, mass }));
        let bodies = queue.upload(&bodies)?;
        Ok(move |queue: &Queue, pull: &mut Buffer<f32, 2>| {
            queue.enqueue(FrameSpec::over(bodies.len()), nbody(&bodies, pull))
        })
    }

    fn first_mismatch(&self, pull: &[f32]) -> Option<String> {
        let len = self.bodies.len;
        let bodies = Vec::from_iter((0..len).map(|i| self.bodies.at(i).map(f64::from)));
        // The roundings of one term, and those of the sum, which add up like a random walk.
        let tolerance = check::epsilons(16.0 + 2.0 * (len as f64).sqrt());
        check::each("component", pull, |i, found| {
            let (axis, body) = (i / len, i % len);
            if !check::is_sampled(body, len, SAMPLES) {
                return (!found.is_finite()).then(|| "finite".into());
            }
            let (expected, magnitude) = expected(&bodies, body, axis);
            check::near(found, expected, tolerance * magnitude)
        })
    }
}
