//! The heat equation on a square with cold edges: a stencil, with its time steps in a replay.

use alpaka::{Recording, prelude::*};
use anyhow::{Context, Result, ensure};
use clap::{Parser, value_parser};
use image::{ImageFormat, Rgb, RgbImage};
use std::f64::consts::PI;
use std::path::PathBuf;

/// Solves the heat equation, and checks it against the analytic solution.
#[derive(Parser)]
struct Arguments {
    /// Grid points along each side
    #[arg(default_value_t = 48, value_parser = value_parser!(u16).range(16..=8192))]
    size: u16,
    /// The PNG to write: the start on the left, and the first device's result on the right
    #[arg(short, long, default_value = "heat.png")]
    output: PathBuf,
}

const END_TIME: f64 = 0.005;

/// The start is a sum of sine waves: each has an amplitude, and its half-waves along y and x.
const WAVES: [(f64, f64, f64); 3] = [(0.4, 1.0, 1.0), (0.5, 2.0, 3.0), (0.4, 5.0, 4.0)];

/// One explicit Euler step, where `rate` is dt / dx². The edges keep their values.
#[kernel]
fn diffuse(acc: &impl Acc<2>, rate: f64, old: View<f64, 2>, mut new: ViewMut<f64, 2>) {
    let [rows, columns] = new.extents();
    for [y, x] in acc.elements([1, 1]..[rows - 1, columns - 1]) {
        let around = old[[y - 1, x]] + old[[y + 1, x]] + old[[y, x - 1]] + old[[y, x + 1]];
        new[[y, x]] = old[[y, x]] + rate * (around - 4.0 * old[[y, x]]);
    }
}

fn simulate(device: &Device, start: &[f64], size: usize, steps: u32) -> Result<Vec<f64>> {
    let queue = device.queue()?;
    let mut old = queue.upload_shaped(start, [size, size])?;
    let mut new = queue.zeros([size, size])?;
    let inside = FrameSpec::over([size - 2, size - 2]);
    let rate = END_TIME / f64::from(steps) * ((size - 1) as f64).powi(2);
    // A replay costs a GPU's host less than launches do. Two steps bring the buffers back in place.
    let mut two_steps = Recording::new();
    for _ in 0..steps / 2 {
        queue.replay(&mut two_steps, |sequence| {
            sequence.enqueue(inside, diffuse(rate, &old, &mut new))?;
            sequence.enqueue(inside, diffuse(rate, &new, &mut old))
        })?;
    }
    Ok(queue.download(&old)?)
}

fn decay_rate(along_y: f64, along_x: f64) -> f64 {
    PI * PI * (along_y * along_y + along_x * along_x)
}

/// Each wave keeps its shape, and fades at its own rate.
fn analytic(size: usize, time: f64) -> Vec<f64> {
    let temperature = |point: [usize; 2]| {
        let [y, x] = point.map(|i| PI * i as f64 / (size - 1) as f64);
        let waves = WAVES.map(|(amplitude, m, n)| {
            amplitude * (-decay_rate(m, n) * time).exp() * (m * y).sin() * (n * x).sin()
        });
        waves.iter().sum()
    };
    alpaka::indices([size, size]).map(temperature).collect()
}

/// The leading error of Euler's method. That of the grid has the other sign, and takes some away.
fn error_bound(steps: u32) -> f64 {
    let errors = WAVES.map(|(amplitude, m, n)| {
        let decay = decay_rate(m, n) * END_TIME;
        amplitude * (-decay).exp() * decay * decay / f64::from(2 * steps)
    });
    errors.iter().sum()
}

/// The fields side by side, with red above zero and blue below.
fn draw(fields: [&[f64]; 2], size: usize) -> RgbImage {
    let side = size * 400usize.div_ceil(size);
    RgbImage::from_fn(2 * side as u32, side as u32, |x, y| {
        let [row, column] = [y, x].map(|pixel| pixel as usize % side * size / side);
        let heat = fields[x as usize / side][row * size + column];
        Rgb([-heat, heat.abs(), heat].map(|loss| (255.0 * (1.0 - loss)) as u8))
    })
}

fn main() -> Result<()> {
    let Arguments { size, output } = Arguments::parse();
    // The method is stable for dt up to dx² / 4. This takes dx² / 5.
    let steps = (END_TIME * 5.0 * f64::from(size - 1).powi(2)).ceil() as u32;
    let (size, steps) = (usize::from(size), steps.next_multiple_of(2));
    let (start, exact) = (analytic(size, 0.0), analytic(size, END_TIME));
    let bound = error_bound(steps);

    for (index, device) in alpaka::devices()?.iter().enumerate() {
        let end = simulate(device, &start, size, steps)?;
        if index == 0 {
            draw([&start, &end], size)
                .save_with_format(&output, ImageFormat::Png)
                .with_context(|| format!("cannot write {}", output.display()))?;
            println!("wrote {}", output.display());
        }
        // `f64::max` would pass over a NaN.
        let errors = end.iter().zip(&exact).map(|(a, b)| (a - b).abs());
        let error = errors.max_by(f64::total_cmp).unwrap_or(0.0);
        println!(
            "{}: after {steps} steps on {size} x {size} points, at most {error:.2e} from the analytic solution (limit {bound:.2e})",
            device.name()
        );
        ensure!(error <= bound, "the temperatures are wrong");
    }
    Ok(())
}
