//! Seeded random input. An element follows from its index, so a check needs no copy of the array.

use super::Input;
use alpaka::prelude::*;
use alpaka::{Error, Extents, Result};
use bytemuck::Pod;
use rayon::prelude::*;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone)]
pub struct Array<T> {
    pub len: usize,
    value: Arc<dyn Fn(usize) -> T + Send + Sync>,
}

impl<T: Element> Array<T> {
    pub fn new(len: usize, value: impl Fn(usize) -> T + Send + Sync + 'static) -> Self {
        Self {
            len,
            value: Arc::new(value),
        }
    }

    pub fn at(&self, index: usize) -> T {
        (self.value)(index)
    }

    pub fn map<U: Element>(&self, change: impl Fn(T) -> U + Send + Sync + 'static) -> Array<U> {
        let value = self.value.clone();
        Array::new(self.len, move |index| change(value(index)))
    }

    pub fn to_vec(&self) -> Result<Vec<T>> {
        on_host(self.len, &*self.value)
    }

    pub fn upload(&self, queue: &Queue) -> Result<Buffer<T>> {
        self.upload_shaped(queue, self.len)
    }

    pub fn upload_shaped<const D: usize>(
        &self,
        queue: &Queue,
        extents: impl Extents<D>,
    ) -> Result<Buffer<T, D>> {
        queue.upload_shaped(&self.to_vec()?, extents)
    }
}

impl<T: Element + Pod> Array<T> {
    pub fn erased(&self) -> Box<dyn Input> {
        Box::new(self.clone())
    }
}

impl<T: Element + Pod> Input for Array<T> {
    fn bytes(&self) -> u128 {
        self.len as u128 * size_of::<T>() as u128
    }

    fn write_to(&self, file: &mut dyn Write) -> io::Result<()> {
        // In pieces, because fresh pages cost more than filling them does.
        const PIECE: usize = 1 << 21;
        let mut piece = Vec::new();
        for start in (0..self.len).step_by(PIECE) {
            let indices = start..self.len.min(start + PIECE);
            (indices.into_par_iter().map(&*self.value)).collect_into_vec(&mut piece);
            file.write_all(bytemuck::cast_slice(&piece))?;
        }
        Ok(())
    }
}

/// An array that all cores fill.
pub fn on_host<T: Send>(len: usize, value: impl Fn(usize) -> T + Send + Sync) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|error| {
        Error::Invalid(format!("cannot make {len} elements on the host: {error}"))
    })?;
    values.par_extend((0..len).into_par_iter().map(value));
    Ok(values)
}

/// SplitMix64's output number `index`, in a stretch of its sequence that `seed` picks.
pub fn bits(seed: u64, index: usize) -> u64 {
    let mut bits = ((seed << 48) ^ index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A number from 0 to 1.
pub fn fraction(seed: u64, index: usize) -> f64 {
    (bits(seed, index) >> 11) as f64 / (1u64 << 53) as f64
}

pub fn uniform<T: Float>(seed: u64, len: usize, Range { start, end }: Range<f64>) -> Array<T> {
    Array::new(len, move |i| {
        (start + (end - start) * fraction(seed, i)).cast()
    })
}

/// No zeros to hide a bad index, and no cancellation to loosen a check.
pub fn from_1_to_2<T: Float>(seed: u64, len: usize) -> Array<T> {
    uniform(seed, len, 1.0..2.0)
}

/// The extents of about `size` elements, as equal as they can be, and each at least `least`.
pub fn grid<const D: usize>(mut size: usize, least: usize) -> [usize; D] {
    std::array::from_fn(|dimension| {
        let extent = match D - dimension {
            1 => size,
            2 => size.isqrt(),
            // The small addition keeps an exact root from being rounded down.
            remaining => ((size as f64).powf(1.0 / remaining as f64) + 1e-6) as usize,
        };
        size /= extent.max(1);
        extent.max(least)
    })
}

/// The extents of about `size` elements, in the proportions of `shape`, and each at least `least`.
pub fn proportioned<const D: usize>(size: usize, shape: [usize; D], least: usize) -> [usize; D] {
    let scale = (size as f64 / volume(shape) as f64).powf(1.0 / D as f64);
    shape.map(|extent| ((extent as f64 * scale).round() as usize).max(least))
}

/// The number of elements. It saturates, so that a size that is too large is refused by its footprint.
pub fn volume<const D: usize>(extents: [usize; D]) -> usize {
    extents.into_iter().fold(1, usize::saturating_mul)
}

/// Of the element with this index in row-major order.
pub fn coordinates<const D: usize>(mut index: usize, mut extents: [usize; D]) -> [usize; D] {
    for extent in extents.iter_mut().rev() {
        (index, *extent) = (index / *extent, index % *extent);
    }
    extents
}
