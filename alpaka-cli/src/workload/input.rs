//! Seeded random input. The check makes it again from the seed, so the host keeps no copy.

use alpaka::prelude::*;
use alpaka::{Error, Result};

/// The endless values of the first input array.
pub fn first<T: Float>() -> impl Iterator<Item = T> {
    random(1)
}

/// The endless values of the second input array.
pub fn second<T: Float>() -> impl Iterator<Item = T> {
    random(2)
}

/// What an output holds before the first launch. It equals nothing, so a missed write shows.
pub fn poison<T: Float>() -> impl Iterator<Item = T> {
    std::iter::repeat(T::NAN)
}

/// Values from 1 to 2: no zeros to hide a bad index, and no cancellation to loosen a check.
fn random<T: Float>(seed: u64) -> impl Iterator<Item = T> {
    let mut generator = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(move || (1.0 + generator.f64()).cast())
}

/// Makes buffers through one array on the host: fresh pages cost more than filling them does.
pub struct Uploader<'a, T> {
    queue: &'a Queue,
    host: Vec<T>,
}

impl<'a, T: Element> Uploader<'a, T> {
    pub fn new(queue: &'a Queue) -> Self {
        Self {
            queue,
            host: Vec::new(),
        }
    }

    /// A buffer with the first `len` of `values`.
    pub fn upload(&mut self, values: impl Iterator<Item = T>, len: usize) -> Result<Buffer<T>> {
        self.host.clear();
        self.host.try_reserve_exact(len).map_err(|error| {
            Error::Invalid(format!("cannot make {len} elements on the host: {error}"))
        })?;
        self.host.extend(values.take(len));
        self.queue.upload(&self.host)
    }
}
