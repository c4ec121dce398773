//! Copies between pinned memory of the host and the device. Each byte counts once.

use super::words::Job;
use super::{Sizes, streams};
use alpaka::Result;
use alpaka::prelude::*;

pub struct Transfer<const TO_HOST: bool>;

pub type Upload = Transfer<false>;
pub type Download = Transfer<true>;

const fn memory(is_host: bool) -> MemoryKind {
    if is_host {
        MemoryKind::Pinned
    } else {
        MemoryKind::Device
    }
}

impl<const TO_HOST: bool> Job for Transfer<TO_HOST> {
    const SIZES: Sizes = streams::SIZES;
    const INPUT_MEMORY: MemoryKind = memory(!TO_HOST);
    const OUTPUT_MEMORY: MemoryKind = memory(TO_HOST);

    fn work(len: f64) -> f64 {
        4.0 * len
    }

    fn launch(queue: &Queue, from: &Buffer<u32>, to: &mut Buffer<u32>) -> Result<()> {
        queue.copy(from, to)
    }
}
