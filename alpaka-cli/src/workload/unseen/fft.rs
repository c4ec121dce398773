//! Many short Fourier transforms, each by radix-2 stages in shared memory.

use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::{self, Array};
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const STAGES: usize = 8;
const POINTS: usize = 1 << STAGES;

/// A frame for each signal, and an element for each butterfly of a stage.
#[kernel(frame = [POINTS / 2])]
fn fft(
    acc: &impl Acc<1>,
    twiddles: View<[f32; 2]>,
    signals: View<[f32; 2], 2>,
    mut spectra: ViewMut<[f32; 2], 2>,
) {
    let mut re = acc.shared::<[f32; POINTS]>();
    let mut im = acc.shared::<[f32; POINTS]>();
    for frame in acc.frames() {
        let [signal] = frame.index();
        for [t] in frame.elements() {
            for i in [t, t + POINTS / 2] {
                let reversed = (i as u8).reverse_bits() as usize;
                let [x, y] = signals[[signal, i]];
                re[reversed] = x;
                im[reversed] = y;
            }
        }
        acc.sync_block_threads();
        for stage in 0..STAGES {
            let half = 1usize << stage;
            for [t] in frame.elements() {
                let k = t & (half - 1);
                let a = 2 * (t - k) + k;
                let b = a + half;
                let [cos, sin] = twiddles[k << (STAGES - 1 - stage)];
                let (x, y) = (cos * re[b] - sin * im[b], cos * im[b] + sin * re[b]);
                let (u, v) = (re[a], im[a]);
                re[a] = u + x;
                im[a] = v + y;
                re[b] = u - x;
                im[b] = v - y;
            }
            acc.sync_block_threads();
        }
        for [t] in frame.elements() {
            for i in [t, t + POINTS / 2] {
                spectra[[signal, i]] = [re[i], im[i]];
            }
        }
        acc.sync_block_threads();
    }
}

/// The signals that the host transforms too. Of the others it asks that they keep their energy.
const SAMPLES: usize = 512;

/// e^(−2πik / `POINTS`)
fn root_of_unity(k: usize) -> [f64; 2] {
    let (sin, cos) = (-std::f64::consts::TAU * k as f64 / POINTS as f64).sin_cos();
    [cos, sin]
}

pub struct Fft {
    twiddles: Array<[f32; 2]>,
    signals: Array<[f32; 2]>,
}

impl Definition<2> for Fft {
    type Output = [f32; 2];
    const UNIT: &str = "GFLOP/s";
    const SIZES: Sizes = Sizes {
        full: 1 << 26,
        full_on_cpu: 1 << 23,
        quick: 7 * POINTS,
        simulated: 2 * POINTS,
    };

    fn new(points: usize) -> Self {
        let point = |i| [1, 2].map(|part| 2.0 * input::fraction(part, i) as f32 - 1.0);
        Self {
            twiddles: Array::new(POINTS / 2, |k| root_of_unity(k).map(|part| part as f32)),
            signals: Array::new((points / POINTS).max(1) * POINTS, point),
        }
    }

    fn extents(&self) -> [usize; 2] {
        [self.signals.len / POINTS, POINTS]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.twiddles, self.signals]
    }

    /// By the usual count, 5 N log₂ N.
    fn work(&self) -> f64 {
        5.0 * self.signals.len as f64 * STAGES as f64
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<[f32; 2], 2>> {
        let [count, _] = self.extents();
        let twiddles = self.twiddles.upload(queue)?;
        let signals = self.signals.upload_shaped(queue, self.extents())?;
        Ok(move |queue: &Queue, spectra: &mut Buffer<[f32; 2], 2>| {
            queue.enqueue(
                FrameSpec::new(count, POINTS / 2),
                fft(&twiddles, &signals, spectra),
            )
        })
    }

    fn first_mismatch(&self, spectra: &[[f32; 2]]) -> Option<String> {
        let [count, _] = self.extents();
        let roots: [_; POINTS] = std::array::from_fn(root_of_unity);
        let energy = |points: &[[f32; 2]]| {
            points
                .as_flattened()
                .iter()
                .map(|&x| f64::from(x).powi(2))
                .sum::<f64>()
        };
        check::each_near("signal", count, |s| {
            let signal: [_; POINTS] = std::array::from_fn(|i| self.signals.at(s * POINTS + i));
            let spectrum = &spectra[s * POINTS..][..POINTS];
            let parseval = POINTS as f64 * energy(&signal);
            let mut numbers = vec![(energy(spectrum), parseval, check::epsilons(8.0) * parseval)];
            if check::is_sampled(s, count, SAMPLES) {
                let tolerance = check::epsilons(4.0 * STAGES as f64) * energy(&signal).sqrt();
                for k in 0..POINTS {
                    let sum = (0..POINTS).fold([0.0; 2], |[re, im], i| {
                        let ([x, y], [cos, sin]) =
                            (signal[i].map(f64::from), roots[i * k % POINTS]);
                        [re + x * cos - y * sin, im + x * sin + y * cos]
                    });
                    numbers.extend(
                        [0, 1].map(|part| (spectrum[k][part].into(), sum[part], tolerance)),
                    );
                }
            }
            numbers
        })
    }
}
