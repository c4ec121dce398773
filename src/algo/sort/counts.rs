//! Counts digits, for each segment before each pass, or once for the whole input and all passes.

use super::tile::{DIGITS, Pass, in_steps, longest_tile, of_batch};
use crate::prelude::*;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// Counts the digits of one segment for so many `passes`, from `first` on. The result is in shared memory.
#[device]
fn count<T: Element, K: Scalar>(
    acc: &impl Acc<1>,
    (from, segment): (View<T>, usize),
    key: &impl Fn(T) -> K,
    (first, passes): (Pass, usize),
) -> ViewMut<u32> {
    let ([thread], [threads]) = (
        acc.get_idx_within(Block, Threads),
        acc.get_extents_of(Block, Threads),
    );
    let mut own = acc.shared_view::<u32, 1>(passes * DIGITS);
    for [at] in acc.idx_map((Block, Threads), IdxRange::new([passes * DIGITS])) {
        own[at] = 0;
    }
    acc.sync_block_threads();
    let start = segment * first.segment_len;
    let len = from.len().saturating_sub(start).min(first.segment_len);
    let load = |batch: Range<usize>, at: usize| of_batch(from, start, batch, at);
    in_steps(len, (thread, threads), load, |_, element| {
        if let Some(element) = element {
            let key = key(element);
            #[unroll]
            for later in 0..passes {
                let number = first.number + later as u32;
                let at = later * DIGITS + Pass { number, ..first }.digit(key);
                own.as_atomic()[at].within(Block).fetch_add(1, Relaxed);
            }
        }
    });
    acc.sync_block_threads();
    own
}

/// Sets `counts[digit * segments + segment]`.
#[kernel(frame = [longest_tile::<T>()])]
pub fn count_segments<T: Element, K: Scalar>(
    acc: &impl Acc<1>,
    from: View<T>,
    key: impl Fn(T) -> K,
    pass: Pass,
    mut counts: ViewMut<usize>,
) {
    let [segments] = acc.get_extents_of(Grid, Frames);
    for frame in acc.frames() {
        let [segment] = frame.index();
        let own = count(acc, (from, segment), &key, (pass, 1));
        for [digit] in acc.idx_map((Block, Threads), IdxRange::new([DIGITS])) {
            counts[digit * segments + segment] = own[digit] as usize;
        }
    }
}

/// Adds to `counts[pass * DIGITS + digit]`.
#[kernel(frame = [longest_tile::<T>()])]
pub fn count_passes<T: Element, K: Scalar>(
    acc: &impl Acc<1>,
    from: View<T>,
    key: impl Fn(T) -> K,
    segment_len: usize,
    counts: AtomicView<u64>,
) {
    let first = Pass {
        number: 0,
        segment_len,
    };
    for frame in acc.frames() {
        let own = count(
            acc,
            (from, frame.index()[0]),
            &key,
            (first, std::mem::size_of::<K>()),
        );
        for [at] in acc.idx_map((Block, Threads), IdxRange::new([own.len()])) {
            if own[at] > 0 {
                counts[at].fetch_add(own[at].into(), Relaxed);
            }
        }
    }
}
