//! Stable radix sorts.

mod kernels;

use super::{check_extents, exclusive_sum_in_place, scratch};
use crate::{
    BufferMut, DeviceKind, Element, FrameSpec, HostClosure, Properties, Queue, Result, Scalar,
    device_closure,
};
use kernels::{BITS, DIGITS, MovesArgs, Pass, count_digits, scatter, tile_len};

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
        .next_multiple_of(tile_len::<T>())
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
    let segment_len = segment_len::<T>(queue.device().properties(), len);
    let segments = len.div_ceil(segment_len);
    // A CPU moves each element to its place faster than its lanes could agree on their ranks.
    let spec = FrameSpec::new(segments, tile_len::<T>()).with_cpu_lanes(1);
    let (mut spare, mut spare_values) = (scratch(queue, len)?, scratch(queue, values.len())?);
    let mut table = scratch(queue, DIGITS * segments)?;
    let mut sides = [
        (data.reborrow(), values.reborrow()),
        ((&mut spare).into(), (&mut spare_values).into()),
    ];
    for shift in (0..u8::BITS * size_of::<K>() as u32).step_by(BITS as usize) {
        let (pass, [(from, values_from), (to, values_to)]) =
            (Pass { shift, segment_len }, &mut sides);
        queue.enqueue(spec, count_digits::<T, K>(&*from, key, pass, &mut table))?;
        exclusive_sum_in_place(queue, &mut table)?;
        let moves = MovesArgs {
            from: &*from,
            to,
            values_from: &*values_from,
            values_to,
        };
        queue.enqueue(spec, scatter::<T, K, V>(moves, key, pass, &table))?;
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
    check_extents(
        "the keys and the values of a sort",
        keys.extents(),
        values.extents(),
    )?;
    run(queue, keys, values, itself())
}
