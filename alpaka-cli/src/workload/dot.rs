//! BabelStream's dot product: the device sums each chunk, and leaves the few partial sums to the host.

use super::input::{self, Uploader};
use super::{Case, Footprint, Workload, streams};
use alpaka::Result;
use alpaka::prelude::*;

/// The running sums of a frame: one for each GPU thread, and a few vectors on the CPU.
const LANES: usize = 256;
/// What a frame reads at a time: four rows, so that each GPU thread has eight loads in flight.
const TILE: usize = 4 * LANES;
/// Enough tiles to a frame that adding up its lanes costs little.
const TILES: usize = 16;
const CHUNK: usize = TILES * TILE;

#[device]
fn column<T: Float>(tile: View<T>, lane: usize) -> [T; 4] {
    [
        tile[lane],
        tile[lane + LANES],
        tile[lane + 2 * LANES],
        tile[lane + 3 * LANES],
    ]
}

#[kernel(frame = [LANES])]
fn dot<T: Float>(acc: &impl Acc<1>, a: View<T>, b: View<T>, mut partial: ViewMut<T>) {
    let mut sums = acc.shared::<[T; LANES]>();
    for frame in acc.frames() {
        let [chunk] = frame.index();
        for [lane] in frame.elements() {
            sums[lane] = T::ZERO;
        }
        for tile in 0..TILES {
            let start = chunk * CHUNK + tile * TILE;
            if start + TILE <= a.len() {
                // Slices of a known length leave no check in the loop, so the CPU vectorises it.
                let (a, b) = (a.slice(start..start + TILE), b.slice(start..start + TILE));
                for [lane] in frame.elements() {
                    let (x, y) = (column(a, lane), column(b, lane));
                    sums[lane] += x[0] * y[0] + x[1] * y[1] + x[2] * y[2] + x[3] * y[3];
                }
            } else {
                for [lane] in frame.elements() {
                    for i in (start + lane..a.len()).step_by(LANES) {
                        sums[lane] += a[i] * b[i];
                    }
                }
            }
        }
        let mut half = LANES / 2;
        while half > 0 {
            acc.sync_block_threads();
            for [lane] in frame.elements() {
                if lane < half {
                    sums[lane] += sums[lane + half];
                }
            }
            half /= 2;
        }
        for [lane] in frame.elements() {
            if lane == 0 {
                partial[chunk] = sums[0];
            }
        }
        acc.sync_block_threads();
    }
}

pub const fn workload<T: Float>(name: &'static str) -> Workload {
    Workload {
        name,
        unit: "GB/s",
        needs_f64: size_of::<T>() == size_of::<f64>(),
        sizes: streams::SIZES,
        work: |len| len as f64 * (2 * size_of::<T>()) as f64,
        footprint: |len| Footprint {
            device: (2 * len as u128 + len.div_ceil(CHUNK) as u128) * size_of::<T>() as u128,
            host: len as u128 * size_of::<T>() as u128,
        },
        prepare: |queue, len| {
            let mut uploader = Uploader::new(queue);
            Ok(Box::new(Arrays::<T> {
                a: uploader.upload(input::first(), len)?,
                b: uploader.upload(input::second(), len)?,
                partial: uploader.upload(input::poison(), len.div_ceil(CHUNK))?,
            }))
        },
    }
}

struct Arrays<T> {
    a: Buffer<T>,
    b: Buffer<T>,
    partial: Buffer<T>,
}

impl<T: Float> Case for Arrays<T> {
    fn launch(&mut self, queue: &Queue) -> Result<()> {
        let spec = FrameSpec::new(self.partial.len(), LANES);
        queue.enqueue(spec, dot::<T>(&self.a, &self.b, &mut self.partial))
    }

    fn first_mismatch(&self, queue: &Queue) -> Result<Option<String>> {
        // The roundings on the device and on the host. One product left out is more than these.
        let tolerance = ((CHUNK / LANES) as f64 + f64::from(LANES.ilog2()))
            * T::EPSILON.cast::<f64>()
            + CHUNK as f64 * f64::EPSILON;
        let mut products = (input::first::<T>().zip(input::second::<T>()))
            .map(|(a, b)| a.cast::<f64>() * b.cast::<f64>())
            .take(self.a.len());
        for (chunk, found) in queue.download(&self.partial)?.into_iter().enumerate() {
            let expected: f64 = products.by_ref().take(CHUNK).sum();
            let is_close = (found.cast::<f64>() - expected).abs() <= tolerance * expected;
            if !is_close {
                return Ok(Some(format!(
                    "the sum of chunk {chunk} is {found}, not {expected}"
                )));
            }
        }
        Ok(None)
    }
}
