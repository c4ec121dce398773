//! Monte Carlo paths of a stock, and the payoff of an Asian call on each.

use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::{self, Array};
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const STEPS: usize = 64;
const SPOT: f32 = 100.0;
const STRIKE: f32 = 95.0;
const INTEREST: f32 = 0.03;
const VOLATILITY: f32 = 0.25;
const YEARS: f32 = 1.0;

/// The 32-bit PCG generator.
#[derive(Clone, Copy, Data)]
struct Pcg {
    state: u32,
}

#[device]
impl Pcg {
    /// In (0, 1].
    fn uniform(&mut self) -> f32 {
        self.state = self
            .state
            .wrapping_mul(747_796_405)
            .wrapping_add(2_891_336_453);
        let word =
            ((self.state >> ((self.state >> 28) + 4)) ^ self.state).wrapping_mul(277_803_737);
        let word = (word >> 22) ^ word;
        ((word >> 8) + 1) as f32 / 16_777_216.0
    }

    /// By the Box-Muller transform.
    fn two_normals(&mut self) -> [f32; 2] {
        let radius = (-2.0 * self.uniform().ln()).sqrt();
        let (sin, cos) = (std::f32::consts::TAU * self.uniform()).sin_cos();
        [radius * cos, radius * sin]
    }
}

#[kernel]
fn asian(acc: &impl Acc<1>, seeds: View<u32>, mut payoffs: ViewMut<f32>) {
    let dt = YEARS / STEPS as f32;
    let drift = (INTEREST - 0.5 * VOLATILITY * VOLATILITY) * dt;
    let diffusion = VOLATILITY * dt.sqrt();
    for path in acc.elements(seeds.len()) {
        let mut random = Pcg { state: seeds[path] };
        let (mut price, mut sum) = (SPOT, 0.0);
        for _ in 0..STEPS / 2 {
            for z in random.two_normals() {
                price *= (drift + diffusion * z).exp();
                sum += price;
            }
        }
        payoffs[path] = (-INTEREST * YEARS).exp() * (sum / STEPS as f32 - STRIKE).max(0.0);
    }
}

/// The paths that the host follows too. Of the others it asks only that they were written.
const SAMPLES: usize = 1 << 15;

pub struct Asian {
    seeds: Array<u32>,
}

/// The mean price on a path, from the exact solution at each step.
fn mean_price(seed: u32) -> f64 {
    let [spot, interest, volatility, years] = [SPOT, INTEREST, VOLATILITY, YEARS].map(f64::from);
    let (mut random, dt) = (Pcg { state: seed }, years / STEPS as f64);
    let normals = (0..STEPS / 2).flat_map(|_| {
        let [u, v] = [random.uniform(), random.uniform()].map(f64::from);
        let angle = std::f64::consts::TAU * v;
        [angle.cos(), angle.sin()].map(|part| part * (-2.0 * u.ln()).sqrt())
    });
    let mut brownian = 0.0;
    let prices = normals.zip(1..).map(|(z, step)| {
        brownian += z * dt.sqrt();
        spot * ((interest - volatility.powi(2) / 2.0) * f64::from(step) * dt
            + volatility * brownian)
            .exp()
    });
    prices.sum::<f64>() / STEPS as f64
}

impl Definition for Asian {
    type Output = f32;
    const UNIT: &str = "Gsteps/s";
    const SIZES: Sizes = Sizes {
        full: STEPS << 24,
        full_on_cpu: STEPS << 19,
        quick: STEPS * 301,
        simulated: STEPS * 8,
    };

    fn new(steps: usize) -> Self {
        Self {
            seeds: Array::new(steps.div_ceil(STEPS), |path| input::bits(1, path) as u32),
        }
    }

    fn extents(&self) -> [usize; 1] {
        [self.seeds.len]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.seeds]
    }

    fn work(&self) -> f64 {
        self.seeds.len as f64 * STEPS as f64
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f32>> {
        let seeds = self.seeds.upload(queue)?;
        Ok(move |queue: &Queue, payoffs: &mut Buffer<f32>| {
            queue.enqueue(FrameSpec::over(seeds.len()), asian(&seeds, payoffs))
        })
    }

    fn first_mismatch(&self, payoffs: &[f32]) -> Option<String> {
        let discount = f64::from(-INTEREST * YEARS).exp();
        check::each("path", payoffs, |path, found| {
            if !check::is_sampled(path, payoffs.len(), SAMPLES) {
                return (!found.is_finite()).then(|| "finite".into());
            }
            let mean = mean_price(self.seeds.at(path));
            let expected = discount * (mean - f64::from(STRIKE)).max(0.0);
            check::near(found, expected, check::epsilons(STEPS as f64 / 2.0) * mean)
        })
    }
}
