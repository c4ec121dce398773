//! Histograms. A block counts in shared memory where the bins fit, and adds that to the result at its end.

use super::even_bins::{of_floats, of_integers};
use super::is_float;
use super::operands::{HostRow, Inputs, OnRow, Row, on_row};
use crate::prelude::*;
use crate::{AtomicInt, BufferMut, BufferRef, Error, HostClosure, Result};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

const SHARED_BINS: usize = 4096;

/// The elements whose loads are under way at once in a block.
const BATCH: usize = 2048;

/// A block's elements, so many that adding its bins to the result costs little.
const TILE: usize = 32 * BATCH;

#[kernel(frame = [BATCH])]
fn count_bins<R: Row, C: AtomicInt>(
    acc: &impl Acc<1>,
    inputs: R,
    len: usize,
    bin_of: impl Fn(R::Item) -> usize,
    counts: AtomicView<C>,
) {
    let (bins, mut own) = (counts.len(), acc.shared::<[u32; SHARED_BINS]>());
    let shared_bins = IdxRange::new([bins.min(SHARED_BINS)]);
    for frame in acc.frames() {
        for [bin] in acc.idx_map((Block, Threads), shared_bins) {
            own[bin] = 0;
        }
        acc.sync_block_threads();
        let first = frame.index()[0] * TILE;
        let mut found = acc.per_element(0usize);
        for start in (first..len.min(first + TILE)).step_by(BATCH) {
            let part = inputs.part(start, BATCH.min(len - start));
            #[unroll]
            for [at] in frame.elements() {
                found[[at]] = if at < len - start {
                    bin_of(part.get([at]))
                } else {
                    usize::MAX
                };
            }
            #[unroll]
            for [at] in frame.elements() {
                let bin = found[[at]];
                if bin < bins.min(SHARED_BINS) {
                    own.as_atomic()[bin % SHARED_BINS]
                        .within(Block)
                        .fetch_add(1, Relaxed);
                } else if bin < bins {
                    counts[bin].fetch_add(C::ONE, Relaxed);
                }
            }
        }
        acc.sync_block_threads();
        for [bin] in acc.idx_map((Block, Threads), shared_bins) {
            if own[bin] > 0 {
                counts[bin].fetch_add(own[bin].cast(), Relaxed);
            }
        }
    }
}

struct Histogram<'a, F, C, A> {
    queue: &'a Queue<A>,
    bin_of: F,
    counts: BufferMut<'a, C>,
}

impl<I, F: HostClosure<(I,), usize>, C: AtomicInt, A> OnRow<I> for Histogram<'_, F, C, A> {
    fn run<H: HostRow<Row: Row<Item = I>>>(mut self, row: H, len: usize) -> Result<()> {
        self.queue.fill(&mut self.counts, C::ZERO)?;
        let spec = FrameSpec::new(len.div_ceil(TILE), BATCH);
        self.queue.enqueue(
            spec,
            count_bins::<H::Row, C>(row.arg(), len, self.bin_of, self.counts),
        )
    }
}

/// Sets `counts[bin]` to the number of indices at which `bin_of` the inputs is `bin`.
///
/// What falls past the last bin is not counted, so `usize::MAX` leaves an element out. Counts wrap.
pub fn histogram<'a, I: Inputs<D>, C: AtomicInt, const D: usize, A>(
    queue: &Queue<A>,
    inputs: I,
    counts: impl Into<BufferMut<'a, C>>,
    bin_of: impl HostClosure<(I::Item,), usize>,
) -> Result<()> {
    on_row(
        &inputs,
        Histogram {
            queue,
            bin_of,
            counts: counts.into(),
        },
    )
}

/// A [`histogram`] whose bins divide `range` evenly. What is outside that, or NaN, is not counted.
///
/// A bin is `(value - range.start) * bins / (range.end - range.start)`, rounded down. For integers that is
/// exact. For floats it is worked out in `f64` with no overflow, and if zero is an edge, the sign decides there.
pub fn histogram_even<'a, 'b, T: Scalar, C: AtomicInt, const D: usize, A>(
    queue: &Queue<A>,
    input: impl Into<BufferRef<'a, T, D>>,
    counts: impl Into<BufferMut<'b, C>>,
    range: Range<T>,
) -> Result<()> {
    let (input, counts, Range { start, end }) = (input.into(), counts.into(), range);
    if !(T::MIN <= start && start < end && end <= T::MAX) {
        return Err(Error::Invalid(format!(
            "cannot divide {start:?}..{end:?} into bins; its ends must be finite and in order"
        )));
    }
    let bins = counts.len();
    if const { is_float::<T>() } {
        histogram(queue, input, counts, of_floats(start, end, bins))
    } else {
        histogram(queue, input, counts, of_integers(start, end, bins))
    }
}
