//! A bilateral filter, which smooths an 8-bit image and keeps its edges.

use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::{self, Array};
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const RADIUS: usize = 3;
const TILE: usize = 16;
const WITH_RIM: usize = TILE + 2 * RADIUS;
const SIGMA_SPACE: f32 = 2.0;
const SIGMA_RANGE: f32 = 30.0;

#[kernel(frame = [TILE, TILE])]
fn bilateral(acc: &impl Acc<2>, image: View<u8, 2>, mut smooth: ViewMut<u8, 2>) {
    let [height, width] = image.extents();
    let mut tile = acc.shared::<[[u8; WITH_RIM]; WITH_RIM]>();
    for frame in acc.frames() {
        let [top, left] = frame.origin();
        for [y, x] in acc.idx_map((Block, Threads), IdxRange::new([WITH_RIM, WITH_RIM])) {
            let row = (top + y).saturating_sub(RADIUS).min(height - 1);
            let column = (left + x).saturating_sub(RADIUS).min(width - 1);
            tile[y][x] = image[[row, column]];
        }
        acc.sync_block_threads();
        for [y, x] in frame.elements() {
            if top + y < height && left + x < width {
                let centre = tile[y + RADIUS][x + RADIUS] as f32;
                let (mut sum, mut total) = (0.0f32, 0.0f32);
                for j in 0..=2 * RADIUS {
                    for i in 0..=2 * RADIUS {
                        let value = tile[y + j][x + i] as f32;
                        let (dy, dx) = (j as f32 - RADIUS as f32, i as f32 - RADIUS as f32);
                        let space = (dx * dx + dy * dy) * (0.5 / (SIGMA_SPACE * SIGMA_SPACE));
                        let range = (value - centre)
                            * (value - centre)
                            * (0.5 / (SIGMA_RANGE * SIGMA_RANGE));
                        let weight = (-space - range).exp();
                        sum += weight * value;
                        total += weight;
                    }
                }
                smooth[[top + y, left + x]] = (sum / total + 0.5) as u8;
            }
        }
        acc.sync_block_threads();
    }
}

/// The pixels that the host filters too. Of the others it asks only that they were written.
const SAMPLES: usize = 1 << 17;
/// No pixel of the image is brighter, and so none of the result is.
const BRIGHTEST: u8 = 240;

pub struct Bilateral {
    extents: [usize; 2],
    image: Array<u8>,
}

impl Bilateral {
    fn expected(&self, pixel: usize) -> f64 {
        let [height, width] = self.extents;
        let [row, column] = input::coordinates(pixel, self.extents);
        let gaussian = |apart: f64, sigma: f32| (-(apart / f64::from(sigma)).powi(2) / 2.0).exp();
        let (reach, centre) = (RADIUS as isize, f64::from(self.image.at(pixel)));
        let (mut sum, mut total) = (0.0, 0.0);
        for dy in -reach..=reach {
            for dx in -reach..=reach {
                let y = row.saturating_add_signed(dy).min(height - 1);
                let x = column.saturating_add_signed(dx).min(width - 1);
                let value = f64::from(self.image.at(y * width + x));
                let weight = gaussian((dy as f64).hypot(dx as f64), SIGMA_SPACE)
                    * gaussian(value - centre, SIGMA_RANGE);
                (sum, total) = (sum + weight * value, total + weight);
            }
        }
        sum / total
    }
}

impl Definition<2> for Bilateral {
    type Output = u8;
    const UNIT: &str = "Gpixels/s";
    const SIZES: Sizes = Sizes {
        full: 4320 * 7680,
        full_on_cpu: 1080 * 1920,
        quick: 3000,
        simulated: 200,
    };

    fn new(pixels: usize) -> Self {
        let extents = input::proportioned(pixels, [9, 16], 1);
        // Patches of four shades, with noise.
        let pixel = move |i| {
            let [row, column] = input::coordinates(i, extents);
            let shade = (row / 11 + column / 13) % 4;
            (f64::from(BRIGHTEST) / 4.0 * (shade as f64 + input::fraction(1, i))) as u8
        };
        Self {
            extents,
            image: Array::new(input::volume(extents), pixel),
        }
    }

    fn extents(&self) -> [usize; 2] {
        self.extents
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.image]
    }

    fn work(&self) -> f64 {
        self.image.len as f64
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<u8, 2>> {
        let image = self.image.upload_shaped(queue, self.extents)?;
        Ok(move |queue: &Queue, smooth: &mut Buffer<u8, 2>| {
            queue.enqueue(FrameSpec::over(image.extents()), bilateral(&image, smooth))
        })
    }

    fn first_mismatch(&self, smooth: &[u8]) -> Option<String> {
        check::each("pixel", smooth, |pixel, found| {
            if !check::is_sampled(pixel, smooth.len(), SAMPLES) {
                return (found > BRIGHTEST).then(|| format!("at most {BRIGHTEST}"));
            }
            let expected = self.expected(pixel);
            check::near(
                f64::from(found),
                expected,
                0.5 + check::epsilons(32.0) * expected,
            )
        })
    }
}
