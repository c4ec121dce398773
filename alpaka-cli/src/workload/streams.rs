//! BabelStream's element-wise kernels.

use super::definition::{Definition, Step};
use super::input::{self, Array};
use super::{Input, Sizes, check};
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

#[kernel(contract)]
fn triad<T: Float>(acc: &impl Acc<1>, scalar: T, a: View<T>, b: View<T>, mut out: ViewMut<T>) {
    for i in acc.elements(out.len()) {
        out[i] = a[i] + scalar * b[i];
    }
}

/// The kernels' `mul_add`, for the host. std's rounds twice on some builds for Windows.
#[device]
fn mul_add<T: Float>(x: T, factor: T, addend: T) -> T {
    x.mul_add(factor, addend)
}

const SCALAR: f64 = 0.4;

pub const SIZES: Sizes = Sizes {
    full: 1 << 26,
    full_on_cpu: 1 << 25,
    quick: 1 << 18,
    simulated: 1 << 14,
};

/// The host's side of one kernel.
pub trait Operation: Sync + 'static {
    /// How many arrays it reads.
    const INPUTS: usize;

    fn launch<'a, T: Float>(inputs: &'a [Buffer<T>], out: &'a mut Buffer<T>) -> Launch<'a, 1>;

    fn expected<T: Float>(a: T, b: T) -> T;

    /// The result where a product is fused into a sum.
    fn fused<T: Float>(a: T, b: T) -> T {
        Self::expected(a, b)
    }
}

pub struct Copying;
pub struct Multiplying;
pub struct Adding;
pub struct Triad;

impl Operation for Copying {
    const INPUTS: usize = 1;

    fn launch<'a, T: Float>(inputs: &'a [Buffer<T>], out: &'a mut Buffer<T>) -> Launch<'a, 1> {
        copy::<T>(&inputs[0], out)
    }

    fn expected<T: Float>(a: T, _: T) -> T {
        a
    }
}

impl Operation for Multiplying {
    const INPUTS: usize = 1;

    fn launch<'a, T: Float>(inputs: &'a [Buffer<T>], out: &'a mut Buffer<T>) -> Launch<'a, 1> {
        mul(SCALAR.cast::<T>(), &inputs[0], out)
    }

    fn expected<T: Float>(a: T, _: T) -> T {
        SCALAR.cast::<T>() * a
    }
}

impl Operation for Adding {
    const INPUTS: usize = 2;

    fn launch<'a, T: Float>(inputs: &'a [Buffer<T>], out: &'a mut Buffer<T>) -> Launch<'a, 1> {
        add::<T>(&inputs[0], &inputs[1], out)
    }

    fn expected<T: Float>(a: T, b: T) -> T {
        a + b
    }
}

impl Operation for Triad {
    const INPUTS: usize = 2;

    fn launch<'a, T: Float>(inputs: &'a [Buffer<T>], out: &'a mut Buffer<T>) -> Launch<'a, 1> {
        triad(SCALAR.cast::<T>(), &inputs[0], &inputs[1], out)
    }

    fn expected<T: Float>(a: T, b: T) -> T {
        a + SCALAR.cast::<T>() * b
    }

    fn fused<T: Float>(a: T, b: T) -> T {
        mul_add(SCALAR.cast::<T>(), b, a)
    }
}

pub struct Stream<T, O> {
    arrays: [Array<T>; 2],
    operation: PhantomData<O>,
}

impl<T: Float, O: Operation> Definition for Stream<T, O> {
    type Output = T;
    const UNIT: &str = "GB/s";
    const SIZES: Sizes = SIZES;
    const NEEDS_F64: bool = size_of::<T>() == size_of::<f64>();

    fn new(len: usize) -> Self {
        Self {
            arrays: [1, 2].map(|seed| input::from_1_to_2(seed, len)),
            operation: PhantomData,
        }
    }

    fn extents(&self) -> [usize; 1] {
        [self.arrays[0].len]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        self.arrays[..O::INPUTS].iter().map(Array::erased).collect()
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<T>> {
        let inputs = (self.arrays[..O::INPUTS].iter())
            .map(|array| array.upload(queue))
            .collect::<Result<Vec<_>>>()?;
        Ok(move |queue: &Queue, out: &mut Buffer<T>| {
            queue.enqueue(FrameSpec::over(out.len()), O::launch(&inputs, out))
        })
    }

    fn first_mismatch(&self, out: &[T]) -> Option<String> {
        check::each("element", out, |i, found| {
            let (a, b) = (self.arrays[0].at(i), self.arrays[1].at(i));
            check::equal(found, O::expected(a, b)).filter(|_| found != O::fused(a, b))
        })
    }
}
