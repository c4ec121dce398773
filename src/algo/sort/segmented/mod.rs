//! A stable merge sort of each segment. A sort by a comparison is the case of one segment.
//!
//! The data is cut into tiles of about one length, whatever the segments are, so that all blocks have like work.
//! One launch sorts within the tiles. A segment that spans `n` of them then takes `log2(n)` passes.

mod cuts;
mod passes;
mod tiles;

use super::check_pairs;
use crate::algo::merge::pairs::PairsArgs;
use crate::algo::merge::tile::{runs, with_run};
use crate::algo::segments::offsets::count_segments;
use crate::algo::{ascending, scratch};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, HostClosure, Result};
use cuts::{Tiling, find_cuts};
use passes::{PassArgs, merge_parts, split_cuts};
use tiles::sort_tiles;

/// The blocks for each compute unit in a pass that may have no work, and should then cost little.
const BLOCKS_PER_UNIT: usize = 32;

/// `SINGLE` says that there is one segment.
fn run<K: Element, V: Element, const RUN: usize, I: Int, A, const SINGLE: bool>(
    queue: &Queue<A>,
    (mut keys, mut values): (BufferMut<'_, K>, BufferMut<'_, V>),
    offsets: BufferRef<'_, I>,
    is_less: impl HostClosure<(K, K), bool>,
) -> Result<()> {
    let segments = count_segments(&offsets)?;
    let (len, tiling) = (keys.len(), Tiling::new(runs::<K, V>() * RUN, SINGLE));
    let tiles = len.div_ceil(tiling.stride);
    let (mut cuts, mut needed) = (scratch(queue, tiles + 1)?, queue.zeros(1)?);
    queue.enqueue(
        FrameSpec::over(offsets.len().max(tiles + 1)),
        find_cuts::<I>(offsets, len, tiling, &mut cuts, &mut needed),
    )?;

    let spec = |frames| FrameSpec::new(frames, runs::<K, V>()).with_cpu_lanes(1);
    let (mut spare_keys, mut spare_values) = (scratch(queue, len)?, scratch(queue, values.len())?);
    let mut sides = [
        (keys.reborrow(), values.reborrow()),
        ((&mut spare_keys).into(), (&mut spare_values).into()),
    ];
    let [data, spare] = sides
        .each_mut()
        .map(|(keys, values)| PairsArgs { keys, values });
    queue.enqueue(
        spec(tiles),
        sort_tiles::<K, V, RUN, I>(data, spare, is_less, offsets, &cuts, &needed),
    )?;

    let blocks = if segments > 1 {
        tiles.min(BLOCKS_PER_UNIT * queue.device().properties().compute_units.max(1))
    } else {
        tiles
    };
    for later in (0..tiles.next_power_of_two().ilog2()).rev() {
        let [data, spare] = &mut sides;
        let (from, (keys, values)) = if later % 2 == 0 {
            (&*spare, data)
        } else {
            (&*data, spare)
        };
        let pass = || PassArgs {
            later,
            needed: &needed,
        };
        queue.enqueue(
            FrameSpec::over(tiles),
            split_cuts::<K>(&from.0, is_less, pass(), tiling, &mut cuts),
        )?;
        let from = PairsArgs {
            keys: &from.0,
            values: &from.1,
        };
        queue.enqueue(
            spec(blocks),
            merge_parts::<K, V, RUN, SINGLE>(
                from,
                PairsArgs { keys, values },
                is_less,
                pass(),
                &cuts,
            ),
        )?;
    }
    Ok(())
}

fn run_on_keys<K: Element, I: Int, A, const SINGLE: bool>(
    queue: &Queue<A>,
    keys: BufferMut<'_, K>,
    offsets: BufferRef<'_, I>,
    is_less: impl HostClosure<(K, K), bool>,
) -> Result<()> {
    let mut none = scratch(queue, 0)?;
    let data = (keys, (&mut none).into());
    with_run!(run::<K, (), RUN, I, A, SINGLE>(
        queue, data, offsets, is_less
    ))
}

/// Sorts any elements so that none `is_less` than one before it. Equal ones keep their order.
///
/// `is_less` must be a strict weak order, which `<` on floats with a NaN is not. With any other, the sort still
/// ends and stays in bounds, but some elements may then be missing and others repeated.
/// Where a number can stand for the order, [`sort_by_key`](super::sort_by_key) is faster.
pub fn sort_by<'a, T: Element, A>(
    queue: &Queue<A>,
    data: impl Into<BufferMut<'a, T>>,
    is_less: impl HostClosure<(T, T), bool>,
) -> Result<()> {
    let data = data.into();
    let mut offsets = queue.zeros::<usize, 1>(2)?;
    queue.fill(offsets.view_mut(1..)?, data.len())?;
    run_on_keys::<_, _, _, true>(queue, data, (&offsets).into(), is_less)
}

/// Sorts each segment `offsets[i]..offsets[i + 1]` as [`sort`](super::sort()) would. Keys outside all of them stay.
///
/// An offset that is less than the one before it, or past the end of the keys, is a fault.
pub fn segmented_sort<'a, 'b, K: Scalar, I: Int, A>(
    queue: &Queue<A>,
    keys: impl Into<BufferMut<'a, K>>,
    offsets: impl Into<BufferRef<'b, I>>,
) -> Result<()> {
    run_on_keys::<_, _, _, false>(queue, keys.into(), offsets.into(), ascending())
}

/// As [`segmented_sort`], and each value goes where its key goes. Those with equal keys keep their order.
pub fn segmented_sort_pairs<'a, 'b, 'c, K: Scalar, V: Element, I: Int, A>(
    queue: &Queue<A>,
    keys: impl Into<BufferMut<'a, K>>,
    values: impl Into<BufferMut<'b, V>>,
    offsets: impl Into<BufferRef<'c, I>>,
) -> Result<()> {
    let (data, offsets) = ((keys.into(), values.into()), offsets.into());
    check_pairs(&data.0, &data.1)?;
    with_run!(run::<K, V, RUN, I, A, false>(
        queue,
        data,
        offsets,
        ascending()
    ))
}
