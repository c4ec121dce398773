//! An element loop that calls the math library.

use super::definition::{Definition, Step, inputs};
use super::input::{self, Array};
use super::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

#[kernel(contract)]
fn sines(acc: &impl Acc<1>, angles: View<f32>, mut out: ViewMut<f32>) {
    for i in acc.elements(out.len()) {
        out[i] = angles[i].sin();
    }
}

pub struct Sin {
    angles: Array<f32>,
}

impl Definition for Sin {
    type Output = f32;
    const UNIT: &str = "Gsines/s";
    const SIZES: Sizes = Sizes {
        full: 1 << 26,
        full_on_cpu: 1 << 23,
        quick: 1 << 15,
        simulated: 1 << 11,
    };

    fn new(len: usize) -> Self {
        Self {
            angles: input::uniform(1, len, -10.0..10.0),
        }
    }

    fn extents(&self) -> [usize; 1] {
        [self.angles.len]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.angles]
    }

    fn work(&self) -> f64 {
        self.angles.len as f64
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f32>> {
        let angles = self.angles.upload(queue)?;
        Ok(move |queue: &Queue, out: &mut Buffer<f32>| {
            queue.enqueue(FrameSpec::over(out.len()), sines(&angles, out))
        })
    }

    fn first_mismatch(&self, out: &[f32]) -> Option<String> {
        check::each("element", out, |i, found| {
            let expected = f64::from(self.angles.at(i)).sin();
            // OpenCL and glibc's vector math allow themselves 4 ulp.
            check::near(found, expected, check::epsilons(4.0) * expected.abs())
        })
    }
}
