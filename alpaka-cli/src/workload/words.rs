//! What the workloads with one array of random words have in common.

use super::definition::{Definition, Step, inputs};
use super::input::{self, Array};
use super::{Footprint, Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;
use std::marker::PhantomData;

/// The parts of a [`Definition`] that differ. By default the output is a copy of the input.
pub trait Job: Sync + 'static {
    const UNIT: &str = "GB/s";
    const SIZES: Sizes;
    const INPUT_MEMORY: MemoryKind = MemoryKind::Device;
    const OUTPUT_MEMORY: MemoryKind = MemoryKind::Device;
    /// Arrays as large as the input that the job itself allocates.
    const SCRATCH_ARRAYS: u128 = 0;

    fn output_len(len: usize) -> usize {
        len
    }

    fn work(len: f64) -> f64;

    fn launch(queue: &Queue, words: &Buffer<u32>, out: &mut Buffer<u32>) -> Result<()>;

    fn first_mismatch(words: &Array<u32>, out: &[u32]) -> Option<String> {
        check::each("element", out, |i, found| check::equal(found, words.at(i)))
    }
}

pub struct Words<J>(Array<u32>, PhantomData<J>);

impl<J: Job> Definition for Words<J> {
    type Output = u32;
    const UNIT: &str = J::UNIT;
    const SIZES: Sizes = J::SIZES;
    const OUTPUT_MEMORY: MemoryKind = J::OUTPUT_MEMORY;

    fn new(len: usize) -> Self {
        Self(Array::new(len, |i| input::bits(1, i) as u32), PhantomData)
    }

    fn extents(&self) -> [usize; 1] {
        [self.0.len]
    }

    fn output_extents(&self) -> [usize; 1] {
        [J::output_len(self.0.len)]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.0]
    }

    fn work(&self) -> f64 {
        J::work(self.0.len as f64)
    }

    fn scratch(&self) -> Footprint {
        let is_pinned = [J::INPUT_MEMORY, J::OUTPUT_MEMORY].contains(&MemoryKind::Pinned);
        Footprint {
            device: J::SCRATCH_ARRAYS * self.0.bytes(),
            host: u128::from(is_pinned) * self.0.bytes(),
        }
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<u32>> {
        let mut words = queue.allocate(self.0.len, BufferOptions::new(J::INPUT_MEMORY))?;
        queue.copy(&self.0.to_vec()?[..], &mut words)?;
        Ok(move |queue: &Queue, out: &mut Buffer<u32>| J::launch(queue, &words, out))
    }

    fn first_mismatch(&self, out: &[u32]) -> Option<String> {
        J::first_mismatch(&self.0, out)
    }
}
