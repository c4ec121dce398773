//! What a launch costs: a kernel that copies one word, either in a row or with a wait after each.

use super::Sizes;
use super::words::Job;
use alpaka::Result;
use alpaka::prelude::*;

#[kernel]
fn pass_on(acc: &impl Acc<1>, words: View<u32>, mut out: ViewMut<u32>) {
    for i in acc.elements(out.len()) {
        out[i] = words[i];
    }
}

pub struct Latency<const WAITS: bool>;

pub type Queued = Latency<false>;
pub type Awaited = Latency<true>;

impl<const WAITS: bool> Job for Latency<WAITS> {
    const UNIT: &str = "launches/ms";
    const SIZES: Sizes = Sizes {
        full: 1,
        full_on_cpu: 1,
        quick: 1,
        simulated: 1,
    };

    /// A rate is the work of a nanosecond, and this one's is to be that of a millisecond.
    fn work(_: f64) -> f64 {
        1e6
    }

    fn launch(queue: &Queue, words: &Buffer<u32>, out: &mut Buffer<u32>) -> Result<()> {
        queue.enqueue(FrameSpec::over(out.len()), pass_on(words, out))?;
        if WAITS { queue.wait() } else { Ok(()) }
    }
}
