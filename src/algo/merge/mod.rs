//! Stable merges. One launch finds where each tile of the output comes from, and a second merges the tiles.

pub(super) mod pairs;
pub(super) mod path;
pub(super) mod tile;

use super::{ascending, check_extents, scratch};
use crate::prelude::*;
use crate::{BufferMut, BufferOptions, BufferRef, Error, HostClosure, Result};
use pairs::{PairsArgs, PairsMut, PairsRef};
use path::{Piece, split};
use tile::{merge_piece, resident_threads, runs, with_run};

/// Each row of `splits` gets a number, with its low word first. It needs a second only for a huge `a`.
#[kernel]
fn split_tiles<K: Element>(
    acc: &impl Acc<1>,
    a: View<K>,
    b: View<K>,
    is_less: impl Fn(K, K) -> bool,
    tile_len: usize,
    mut splits: ViewMut<u32, 2>,
) {
    let [tiles, words] = splits.extents();
    for tile in acc.elements(tiles) {
        let done = (tile * tile_len).min(a.len() + b.len());
        let split = split((a.len(), b.len()), done, |in_b, in_a| {
            is_less(b[in_b], a[in_a])
        });
        splits[[tile, 0]] = split as u32;
        if words > 1 {
            splits[[tile, 1]] = (split >> 32) as u32;
        }
    }
}

#[kernel(frame = [runs::<K, V>()], resident_threads = resident_threads::<K, V>())]
fn merge_tiles<K: Element, V: Element, const RUN: usize>(
    acc: &impl Acc<1>,
    a: PairsRef<K, V>,
    b: PairsRef<K, V>,
    mut to: PairsMut<K, V>,
    is_less: impl Fn(K, K) -> bool,
    splits: View<u32, 2>,
) {
    let tile_len = const { runs::<K, V>() } * RUN;
    let split = |tile: usize| {
        let high = if splits.extents()[1] > 1 {
            splits[[tile, 1]]
        } else {
            0
        };
        (high as usize) << 32 | splits[[tile, 0]] as usize
    };
    for frame in acc.frames() {
        let [tile] = frame.index();
        let outputs = (tile * tile_len, to.keys.len().min((tile + 1) * tile_len));
        let piece = Piece::between(outputs, (split(tile), split(tile + 1)));
        merge_piece::<K, V, RUN>(acc, piece, (&a, &b), &mut to, &is_less);
    }
}

fn run<K: Element, V: Element, const RUN: usize, A>(
    queue: &Queue<A>,
    inputs: [(BufferRef<'_, K>, BufferRef<'_, V>); 2],
    (keys, values): (BufferMut<'_, K>, BufferMut<'_, V>),
    is_less: impl HostClosure<(K, K), bool>,
) -> Result<()> {
    let [a, b] = inputs.map(|(keys, values)| PairsArgs { keys, values });
    let (a_len, b_len, len) = (a.keys.len(), b.keys.len(), keys.len());
    if a_len.checked_add(b_len) != Some(len) {
        return Err(Error::Invalid(format!(
            "a merge of {a_len} and {b_len} elements needs an output as long as both, and this has {len}"
        )));
    }
    let tile_len = runs::<K, V>() * RUN;
    let tiles = len.div_ceil(tile_len);
    let words = if u32::try_from(a_len).is_ok() { 1 } else { 2 };
    let mut splits = queue.allocate([tiles + 1, words], BufferOptions::default())?;
    queue.enqueue(
        FrameSpec::over(tiles + 1),
        split_tiles::<K>(a.keys, b.keys, is_less, tile_len, &mut splits),
    )?;
    queue.enqueue(
        FrameSpec::new(tiles, runs::<K, V>()).with_cpu_lanes(1),
        merge_tiles::<K, V, RUN>(a, b, PairsArgs { keys, values }, is_less, &splits),
    )
}

/// Merges two sorted buffers into `to`, which is as long as both. The order is that of [`sort`](super::sort()).
///
/// If an input is not sorted, `to` gets elements of the inputs, of which some may be missing and others repeated.
pub fn merge<'a, 'b, 'c, K: Scalar, A>(
    queue: &Queue<A>,
    a: impl Into<BufferRef<'a, K>>,
    b: impl Into<BufferRef<'b, K>>,
    to: impl Into<BufferMut<'c, K>>,
) -> Result<()> {
    merge_by(queue, a, b, to, ascending())
}

/// [`merge`] for any elements, in the order of [`sort_by`](super::sort_by) with this `is_less`. Equal ones keep
/// their order, and those of `a` come first.
pub fn merge_by<'a, 'b, 'c, T: Element, A>(
    queue: &Queue<A>,
    a: impl Into<BufferRef<'a, T>>,
    b: impl Into<BufferRef<'b, T>>,
    to: impl Into<BufferMut<'c, T>>,
    is_less: impl HostClosure<(T, T), bool>,
) -> Result<()> {
    let (from_none, mut to_none) = (scratch(queue, 0)?, scratch(queue, 0)?);
    let inputs = [a.into(), b.into()].map(|keys| (keys, (&from_none).into()));
    let to = (to.into(), (&mut to_none).into());
    with_run!(run::<T, (), RUN, A>(queue, inputs, to, is_less))
}

/// As [`merge`], for keys and their values. Those with equal keys keep their order, and those of `a` come first.
pub fn merge_pairs<'a, K: Scalar, V: Element, A>(
    queue: &Queue<A>,
    a: (impl Into<BufferRef<'a, K>>, impl Into<BufferRef<'a, V>>),
    b: (impl Into<BufferRef<'a, K>>, impl Into<BufferRef<'a, V>>),
    to: (impl Into<BufferMut<'a, K>>, impl Into<BufferMut<'a, V>>),
) -> Result<()> {
    merge_pairs_by(queue, a, b, to, ascending())
}

/// [`merge_pairs`] for any keys, in the order of [`sort_by`](super::sort_by) with this `is_less`.
pub fn merge_pairs_by<'a, K: Element, V: Element, A>(
    queue: &Queue<A>,
    a: (impl Into<BufferRef<'a, K>>, impl Into<BufferRef<'a, V>>),
    b: (impl Into<BufferRef<'a, K>>, impl Into<BufferRef<'a, V>>),
    to: (impl Into<BufferMut<'a, K>>, impl Into<BufferMut<'a, V>>),
    is_less: impl HostClosure<(K, K), bool>,
) -> Result<()> {
    let inputs = [(a.0.into(), a.1.into()), (b.0.into(), b.1.into())];
    let to = (to.0.into(), to.1.into());
    for (keys, values) in &inputs {
        let what = "the keys and the values of a merge's input";
        check_extents(what, keys.extents(), values.extents())?;
    }
    let what = "the keys and the values of a merge's output";
    check_extents(what, to.0.extents(), to.1.extents())?;
    with_run!(run::<K, V, RUN, A>(queue, inputs, to, is_less))
}
