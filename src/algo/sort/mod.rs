//! Stable radix sorts, with a pass for each eight bits of the key.
//!
//! Where blocks may wait for each other, a pass is one sweep over the input, as in Adinets and Merrill's Onesweep.
//! Elsewhere it is cut into segments, whose digits are counted first: a scan of that table tells where they go.

mod chain;
mod counts;
mod moves;
mod segmented;
mod tile;

pub use segmented::{segmented_sort, segmented_sort_pairs, sort_by};

use super::{check_extents, check_index_type, exclusive_sum_in_place, iota, scratch};
use crate::{
    BufferMut, BufferRef, DeviceKind, Element, FrameSpec, HostClosure, Int, Properties, Queue,
    Result, Scalar, device_closure,
};
use chain::{ChainArgs, is_chained};
use counts::{count_passes, count_segments};
use moves::{MovesArgs, scatter};
use tile::{DIGITS, Pass, fitted, longest_tile};

/// The least bytes in a segment, which keeps the table of counts below a thirtieth of the input.
const SEGMENT_BYTES: usize = 64 << 10;

/// As long as leaves each compute unit enough of them, since each has a row of counts to write and to read.
fn segment_len<T>(device: &Properties, len: usize) -> usize {
    // The counts of a segment have 32 bits.
    const LONGEST: usize = 1 << 24;
    // A GPU's unit runs several blocks at once.
    let per_unit = if device.kind == DeviceKind::Cpu {
        8
    } else {
        64
    };
    let share = len / (per_unit * device.compute_units.max(1));
    let least = SEGMENT_BYTES / size_of::<T>().max(1);
    share
        .clamp(least.max(1), LONGEST)
        .next_multiple_of(longest_tile::<T>())
}

fn run<T: Element, K: Scalar, V: Element, A>(
    queue: &Queue<A>,
    mut data: BufferMut<'_, T>,
    mut values: BufferMut<'_, V>,
    key: impl HostClosure<(T,), K>,
) -> Result<()> {
    let len = data.len();
    if len < 2 {
        return Ok(());
    }
    let (device, passes) = (queue.device().properties(), size_of::<K>());
    let is_chained = is_chained(device.has_forward_progress, device.api);
    let segment_len = segment_len::<T>(device, len);
    let segments = len.div_ceil(segment_len);
    let fit = fitted::<T, V>(device.shared_memory_per_block, device.warp_size);
    let tiles = len.div_ceil(fit.tile_len);
    // A CPU moves each element to its place faster than its lanes could agree on their ranks.
    let spec = |frames| FrameSpec::new(frames, longest_tile::<T>()).with_cpu_lanes(1);
    let (mut spare, mut spare_values) = (scratch(queue, len)?, scratch(queue, values.len())?);
    let (mut table, mut of_passes, mut of_tiles) = if is_chained {
        let mut of_passes = queue.zeros(passes * (DIGITS + 1))?;
        let count = count_passes::<T, K>(&data, key, segment_len, &mut of_passes);
        queue.enqueue(spec(segments), count)?;
        (scratch(queue, 0)?, of_passes, queue.zeros(tiles * DIGITS)?)
    } else {
        (
            scratch(queue, DIGITS * segments)?,
            scratch(queue, 0)?,
            scratch(queue, 0)?,
        )
    };
    let mut sides = [
        (data.reborrow(), values.reborrow()),
        ((&mut spare).into(), (&mut spare_values).into()),
    ];
    for number in 0..passes as u32 {
        let (pass, [(from, values_from), (to, values_to)]) = (
            Pass {
                number,
                segment_len,
            },
            &mut sides,
        );
        if !is_chained {
            queue.enqueue(
                spec(segments),
                count_segments::<T, K>(&*from, key, pass, &mut table),
            )?;
            exclusive_sum_in_place(queue, &mut table)?;
        }
        let moves = MovesArgs {
            from: &*from,
            to,
            values_from: &*values_from,
            values_to,
        };
        let chain = ChainArgs {
            passes: &mut of_passes,
            tiles: &mut of_tiles,
        };
        queue.enqueue(
            spec(if is_chained { tiles } else { segments }),
            scatter::<T, K, V>(moves, key, pass, &table, chain),
        )?;
        sides.reverse();
    }
    if size_of::<K>() % 2 == 1 {
        queue.copy(&spare, data)?;
        queue.copy(&spare_values, values)?;
    }
    Ok(())
}

fn itself<K: Scalar>() -> impl HostClosure<(K,), K> {
    device_closure!(|key: K| key)
}

/// Sorts numbers, the least first. Floats are in the order of `total_cmp`: `-0.0` comes before `0.0`, and a
/// NaN is at the end that its sign says.
pub fn sort<'a, K: Scalar, A>(queue: &Queue<A>, keys: impl Into<BufferMut<'a, K>>) -> Result<()> {
    sort_by_key(queue, keys, itself())
}

/// Sorts any elements as [`sort`] would their keys. Those with equal keys keep their order.
///
/// For the greatest first, take `!key` of an integer, or `-key` of a float.
pub fn sort_by_key<'a, T: Element, K: Scalar, A>(
    queue: &Queue<A>,
    data: impl Into<BufferMut<'a, T>>,
    key: impl HostClosure<(T,), K>,
) -> Result<()> {
    run::<T, K, (), A>(queue, data.into(), (&mut scratch(queue, 0)?).into(), key)
}

/// As [`sort`], and each value goes where its key goes. Those with equal keys keep their order.
pub fn sort_pairs<'a, 'b, K: Scalar, V: Element, A>(
    queue: &Queue<A>,
    keys: impl Into<BufferMut<'a, K>>,
    values: impl Into<BufferMut<'b, V>>,
) -> Result<()> {
    let (keys, values) = (keys.into(), values.into());
    check_pairs(&keys, &values)?;
    run(queue, keys, values, itself())
}

/// Sets `indices` to the positions of the keys in the order of [`sort`]. Those of equal keys rise.
///
/// [`gather`](super::gather()) with these indices sorts the keys, or any buffer that goes with them.
pub fn argsort<'a, 'b, K: Scalar, I: Int, A>(
    queue: &Queue<A>,
    keys: impl Into<BufferRef<'a, K>>,
    indices: impl Into<BufferMut<'b, I>>,
) -> Result<()> {
    let (keys, mut indices) = (keys.into(), indices.into());
    let what = "the keys and the indices of an `argsort`";
    check_extents(what, keys.extents(), indices.extents())?;
    check_index_type::<I>("`argsort`", keys.len().saturating_sub(1))?;
    let mut sorted = scratch(queue, keys.len())?;
    queue.copy(keys, &mut sorted)?;
    iota(queue, &mut indices, I::ZERO)?;
    sort_pairs(queue, &mut sorted, indices)
}

fn check_pairs<K, V>(keys: &BufferMut<'_, K>, values: &BufferMut<'_, V>) -> Result<()> {
    let what = "the keys and the values of a sort";
    check_extents(what, keys.extents(), values.extents())
}
