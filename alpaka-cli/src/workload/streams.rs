//! BabelStream's element-wise kernels.

use super::input::{self, Uploader};
use super::{Case, Footprint, Sizes, Workload};
use alpaka::prelude::*;
use alpaka::{Launch, Result};
use std::marker::PhantomData;

#[kernel]
fn copy<T: Float>(acc: &impl Acc<1>, a: View<T>, mut out: ViewMut<T>) {
    for i in acc.elements(out.len()) {
        out[i] = a[i];
    }
}

#[kernel]
fn mul<T: Float>(acc: &impl Acc<1>, scalar: T, a: View<T>, mut out: ViewMut<T>) {
    for i in acc.elements(out.len()) {
        out[i] = scalar * a[i];
    }
}

#[kernel]
fn add<T: Float>(acc: &impl Acc<1>, a: View<T>, b: View<T>, mut out: ViewMut<T>) {
    for i in acc.elements(out.len()) {
        out[i] = a[i] + b[i];
    }
}

#[kernel]
fn triad<T: Float>(acc: &impl Acc<1>, scalar: T, a: View<T>, b: View<T>, mut out: ViewMut<T>) {
    for i in acc.elements(out.len()) {
        out[i] = a[i] + scalar * b[i];
    }
}

const SCALAR: f64 = 0.4;

/// The full size is BabelStream's.
pub const SIZES: Sizes = Sizes {
    full: 1 << 25,
    quick: 1 << 22,
    simulated: 1 << 14,
};

/// The host's side of one kernel.
pub trait Stream: 'static {
    /// How many arrays it reads.
    const INPUTS: usize;

    fn launch<'a, T: Float>(inputs: &'a [Buffer<T>], out: &'a mut Buffer<T>) -> Launch<'a, 1>;

    fn expected<T: Float>(a: T, b: T) -> T;
}

pub struct Copying;
pub struct Multiplying;
pub struct Adding;
pub struct Triad;

impl Stream for Copying {
    const INPUTS: usize = 1;

    fn launch<'a, T: Float>(inputs: &'a [Buffer<T>], out: &'a mut Buffer<T>) -> Launch<'a, 1> {
        copy::<T>(&inputs[0], out)
    }

    fn expected<T: Float>(a: T, _: T) -> T {
        a
    }
}

impl Stream for Multiplying {
    const INPUTS: usize = 1;

    fn launch<'a, T: Float>(inputs: &'a [Buffer<T>], out: &'a mut Buffer<T>) -> Launch<'a, 1> {
        mul(SCALAR.cast::<T>(), &inputs[0], out)
    }

    fn expected<T: Float>(a: T, _: T) -> T {
        SCALAR.cast::<T>() * a
    }
}

impl Stream for Adding {
    const INPUTS: usize = 2;

    fn launch<'a, T: Float>(inputs: &'a [Buffer<T>], out: &'a mut Buffer<T>) -> Launch<'a, 1> {
        add::<T>(&inputs[0], &inputs[1], out)
    }

    fn expected<T: Float>(a: T, b: T) -> T {
        a + b
    }
}

impl Stream for Triad {
    const INPUTS: usize = 2;

    fn launch<'a, T: Float>(inputs: &'a [Buffer<T>], out: &'a mut Buffer<T>) -> Launch<'a, 1> {
        triad(SCALAR.cast::<T>(), &inputs[0], &inputs[1], out)
    }

    fn expected<T: Float>(a: T, b: T) -> T {
        a + SCALAR.cast::<T>() * b
    }
}

pub const fn workload<T: Float, S: Stream>(name: &'static str) -> Workload {
    Workload {
        name,
        unit: "GB/s",
        needs_f64: size_of::<T>() == size_of::<f64>(),
        sizes: SIZES,
        work: |len| len as f64 * ((S::INPUTS + 1) * size_of::<T>()) as f64,
        footprint: |len| Footprint {
            device: len as u128 * ((S::INPUTS + 1) * size_of::<T>()) as u128,
            host: len as u128 * size_of::<T>() as u128,
        },
        prepare: |queue, len| Ok(Box::new(Arrays::<T, S>::new(queue, len)?)),
    }
}

struct Arrays<T, S> {
    inputs: Vec<Buffer<T>>,
    out: Buffer<T>,
    stream: PhantomData<S>,
}

impl<T: Float, S: Stream> Arrays<T, S> {
    fn new(queue: &Queue, len: usize) -> Result<Self> {
        let mut uploader = Uploader::new(queue);
        let mut inputs = vec![uploader.upload(input::first(), len)?];
        if S::INPUTS == 2 {
            inputs.push(uploader.upload(input::second(), len)?);
        }
        Ok(Self {
            inputs,
            out: uploader.upload(input::poison(), len)?,
            stream: PhantomData,
        })
    }
}

impl<T: Float, S: Stream> Case for Arrays<T, S> {
    fn launch(&mut self, queue: &Queue) -> Result<()> {
        let spec = FrameSpec::over(self.out.len());
        queue.enqueue(spec, S::launch(&self.inputs, &mut self.out))
    }

    fn first_mismatch(&self, queue: &Queue) -> Result<Option<String>> {
        let expected = input::first()
            .zip(input::second())
            .map(|(a, b)| S::expected::<T>(a, b));
        // No tolerance: every back end promises the host's bits.
        let mismatch = (queue
            .download(&self.out)?
            .into_iter()
            .zip(expected)
            .enumerate())
        .find(|(_, (found, expected))| found != expected);
        Ok(
            mismatch
                .map(|(i, (found, expected))| format!("element {i} is {found}, not {expected}")),
        )
    }
}
