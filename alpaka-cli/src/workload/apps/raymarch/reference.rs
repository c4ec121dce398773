//! The same picture in `f64`, with an allowance for rounding.
//!
//! Rounding can end a ray a step sooner, or let it pass an edge, and so change a pixel by any amount.
//! A pixel that differs is therefore traced again many times, with more noise in each distance than
//! rounding gives. It is right if it lies among those results.

use crate::workload::input;

type Vector = [f64; 3];

const LIGHT: Vector = [0.48, 0.8, -0.36];
/// In a distance, at the start of a ray. It grows along the ray, as the rounding of a position does.
const NOISE: f64 = 2e-6;
const TRIALS: u64 = 128;
const TOLERANCE: f64 = 2e-4;

/// Gives the colour that was expected, if `found` cannot be that of the pixel with this index.
pub fn judge(
    spheres: &[[f64; 4]],
    extents: [usize; 2],
    pixel: usize,
    found: [f32; 3],
) -> Option<String> {
    let [row, column] = input::coordinates(pixel, extents).map(|at| at as f64 + 0.5);
    let [height, width] = extents.map(|extent| extent as f64);
    let ray = normalized([(column - width / 2.0) / height, 0.35 - row / height, 1.0]);
    let colour = |seed, noise| {
        Tracer {
            spheres,
            seed,
            noise,
            draws: 0,
        }
        .colour(ray)
    };
    let exact = colour(0, 0.0);
    let (mut low, mut high) = (exact, exact);
    for seed in 1..=TRIALS {
        if (0..3).all(|c| (low[c] - TOLERANCE..=high[c] + TOLERANCE).contains(&found[c].into())) {
            return None;
        }
        let noisy = colour(seed, NOISE);
        low = [0, 1, 2].map(|c| low[c].min(noisy[c]));
        high = [0, 1, 2].map(|c| high[c].max(noisy[c]));
    }
    Some(format!("{exact:.4?}"))
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn along(origin: Vector, direction: Vector, t: f64) -> Vector {
    [0, 1, 2].map(|axis| origin[axis] + t * direction[axis])
}

fn normalized(v: Vector) -> Vector {
    along([0.0; 3], v, dot(v, v).sqrt().recip())
}

struct Tracer<'a> {
    spheres: &'a [[f64; 4]],
    seed: u64,
    noise: f64,
    draws: usize,
}

impl Tracer<'_> {
    /// To the scene, from a point on a ray.
    fn distance(&mut self, origin: Vector, direction: Vector, t: f64) -> f64 {
        let p = along(origin, direction, t);
        let exact = self
            .spheres
            .iter()
            .fold(p[1], |nearest, &[x, y, z, radius]| {
                let apart = [p[0] - x, p[1] - y, p[2] - z];
                let own = dot(apart, apart).sqrt() - radius;
                nearest.min(own) - (0.5 - (nearest - own).abs()).max(0.0).powi(2) / 2.0
            });
        self.draws += 1;
        exact + self.noise * (1.0 + t) * (2.0 * input::fraction(self.seed, self.draws) - 1.0)
    }

    fn hit(&mut self, ray: Vector) -> Option<Vector> {
        let (eye, mut t) = ([0.0, 2.0, -7.0], 0.0);
        for _ in 0..96 {
            match self.distance(eye, ray, t) {
                d if d < 1e-3 * t => return Some(along(eye, ray, t)),
                d if t + d > 30.0 => break,
                d => t += d,
            }
        }
        None
    }

    /// The share of the light that reaches a point.
    fn lit(&mut self, p: Vector) -> f64 {
        let (mut lit, mut t) = (1.0f64, 0.05);
        for _ in 0..32 {
            let d = self.distance(p, LIGHT, t);
            lit = if d < 1e-3 { 0.0 } else { lit.min(8.0 * d / t) };
            t += d;
            if lit == 0.0 || t > 10.0 {
                break;
            }
        }
        lit
    }

    fn colour(&mut self, ray: Vector) -> Vector {
        let Some(p) = self.hit(ray) else {
            return along([0.0; 3], [0.5, 0.7, 1.0], 1.0 - ray[1] / 2.0);
        };
        let here = self.distance(p, ray, 0.0);
        let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        let normal = normalized(axes.map(|axis| self.distance(p, axis, 0.01) - here));
        let diffuse = dot(normal, LIGHT).max(0.0) * self.lit(along(p, normal, 0.02));
        let ambient = along([0.0; 3], [0.05, 0.07, 0.1], 1.0 + normal[1]);
        along(ambient, [0.9, 0.8, 0.7], diffuse)
    }
}
