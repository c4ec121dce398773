//! Reductions and scans of segments, which offsets or runs of equal keys give.

mod by_key;
pub(super) mod offsets;
mod reduce;
mod scan;
mod tails;
mod tile;

use super::scan::plus;
use super::{Equatable, cast, check_extents, fetch, is_half, scratch, transform};
use crate::{
    BufferMut, BufferRef, Element, Error, HostClosure, Int, Queue, Result, Scalar, device_closure,
};

/// Lets `sum` work on copies in `f32`. What it does not write keeps its value.
fn in_f32<T: Scalar, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T>,
    to: BufferMut<'_, T>,
    sum: impl FnOnce(BufferRef<'_, f32>, BufferMut<'_, f32>) -> Result<()>,
) -> Result<()> {
    let (mut terms, mut sums) = (scratch(queue, from.len())?, scratch(queue, to.len())?);
    transform(queue, from, &mut terms, cast())?;
    transform(queue, &to, &mut sums, cast())?;
    sum((&terms).into(), (&mut sums).into())?;
    transform(queue, &sums, to, cast())
}

/// Sets `to[i]` to `start` and the elements of `from[offsets[i]..offsets[i + 1]]`, combined in that order.
///
/// So there is one offset more than `to` has elements, and an empty segment gives `start`. Offsets that fall or pass
/// the end of `from` are a fault. `combine` must be associative, at least up to rounding. It need not commute.
pub fn segmented_reduce<'a, 'b, 'c, T: Element, I: Int, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    offsets: impl Into<BufferRef<'b, I>>,
    to: impl Into<BufferMut<'c, T>>,
    start: T,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    reduce::reduce(
        queue,
        from.into(),
        offsets.into(),
        to.into(),
        start,
        combine,
    )
}

/// [`segmented_reduce`] with the arithmetic of [`sum`](super::sum).
pub fn segmented_sum<'a, 'b, 'c, T: Scalar, I: Int, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    offsets: impl Into<BufferRef<'b, I>>,
    to: impl Into<BufferMut<'c, T>>,
) -> Result<()> {
    let (from, offsets, to) = (from.into(), offsets.into(), to.into());
    if const { is_half::<T>() } {
        in_f32(queue, from, to, |from, to| {
            reduce::reduce(queue, from, offsets, to, f32::__EMPTY_SUM, plus())
        })
    } else {
        reduce::reduce(queue, from, offsets, to, T::__EMPTY_SUM, plus())
    }
}

/// An [`inclusive_scan`](super::inclusive_scan) of each segment `offsets[i]..offsets[i + 1]`.
///
/// Before the first offset and from the last on, `to` stays as it is. Offsets that fall or pass the end are a fault.
pub fn segmented_inclusive_scan<'a, 'b, 'c, T: Element, I: Int, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    offsets: impl Into<BufferRef<'b, I>>,
    to: impl Into<BufferMut<'c, T>>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    scan::scan::<T, I, false, A>(queue, from.into(), offsets.into(), to.into(), None, combine)
}

/// As [`segmented_inclusive_scan`], with an [`exclusive_scan`](super::exclusive_scan) of each segment from `start`.
pub fn segmented_exclusive_scan<'a, 'b, 'c, T: Element, I: Int, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    offsets: impl Into<BufferRef<'b, I>>,
    to: impl Into<BufferMut<'c, T>>,
    start: T,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    scan::scan::<T, I, true, A>(
        queue,
        from.into(),
        offsets.into(),
        to.into(),
        Some(start),
        combine,
    )
}

fn running_sum<T: Scalar, I: Int, const EXCLUSIVE: bool, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T>,
    offsets: BufferRef<'_, I>,
    to: BufferMut<'_, T>,
) -> Result<()> {
    if const { is_half::<T>() } {
        in_f32(queue, from, to, |from, to| {
            scan::scan::<f32, I, EXCLUSIVE, A>(queue, from, offsets, to, Some(0.0), plus())
        })
    } else {
        scan::scan::<T, I, EXCLUSIVE, A>(queue, from, offsets, to, Some(T::ZERO), plus())
    }
}

/// As [`segmented_inclusive_scan`], with an [`inclusive_sum`](super::inclusive_sum) of each segment.
pub fn segmented_inclusive_sum<'a, 'b, 'c, T: Scalar, I: Int, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    offsets: impl Into<BufferRef<'b, I>>,
    to: impl Into<BufferMut<'c, T>>,
) -> Result<()> {
    running_sum::<T, I, false, A>(queue, from.into(), offsets.into(), to.into())
}

/// As [`segmented_inclusive_scan`], with an [`exclusive_sum`](super::exclusive_sum) of each segment.
pub fn segmented_exclusive_sum<'a, 'b, 'c, T: Scalar, I: Int, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    offsets: impl Into<BufferRef<'b, I>>,
    to: impl Into<BufferMut<'c, T>>,
) -> Result<()> {
    running_sum::<T, I, true, A>(queue, from.into(), offsets.into(), to.into())
}

/// For each run of equal neighbours in `keys`, writes its first key to `to_keys`, and its values, combined in their
/// order, to `to_values`. Gives the number of runs.
///
/// The rest of the outputs stays as it is. If one is too short, that is a fault. `combine` must be associative, at
/// least up to rounding. It need not commute, or have an identity.
pub fn reduce_by_key<'a, 'b, 'c, 'd, K: Equatable, T: Element, A>(
    queue: &Queue<A>,
    keys: impl Into<BufferRef<'a, K>>,
    values: impl Into<BufferRef<'b, T>>,
    to_keys: impl Into<BufferMut<'c, K>>,
    to_values: impl Into<BufferMut<'d, T>>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<usize> {
    fetch(queue, |count| {
        reduce_by_key_into(queue, keys, values, to_keys, to_values, combine, count)
    })
}

/// [`reduce_by_key`], with the number in a buffer of one element.
pub fn reduce_by_key_into<'a, 'b, 'c, 'd, 'e, K: Equatable, T: Element, A>(
    queue: &Queue<A>,
    keys: impl Into<BufferRef<'a, K>>,
    values: impl Into<BufferRef<'b, T>>,
    to_keys: impl Into<BufferMut<'c, K>>,
    to_values: impl Into<BufferMut<'d, T>>,
    combine: impl HostClosure<(T, T), T>,
    count: impl Into<BufferMut<'e, usize>>,
) -> Result<()> {
    let (keys, values) = (keys.into(), values.into());
    check_extents("the keys and the values", keys.extents(), values.extents())?;
    let (to, unchanged) = (
        (to_keys.into(), to_values.into()),
        device_closure!(|value: T| value),
    );
    by_key::reduce(queue, (keys, values), to, unchanged, combine, count.into())
}

/// For each run of equal neighbours in `from`, writes its first element to `to` and its length to `lengths`. Gives the
/// number of runs.
///
/// The rest of the outputs stays as it is. If one is too short, that is a fault. `L` must hold the length of `from`.
pub fn run_lengths<'a, 'b, 'c, T: Equatable, L: Int, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
    lengths: impl Into<BufferMut<'c, L>>,
) -> Result<usize> {
    fetch(queue, |count| {
        run_lengths_into(queue, from, to, lengths, count)
    })
}

/// [`run_lengths`], with the number in a buffer of one element.
pub fn run_lengths_into<'a, 'b, 'c, 'd, T: Equatable, L: Int, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
    lengths: impl Into<BufferMut<'c, L>>,
    count: impl Into<BufferMut<'d, usize>>,
) -> Result<()> {
    let from = from.into();
    if from.len() > L::MAX.cast::<usize>() {
        return Err(Error::Invalid(format!(
            "a run may have all {} elements, which `{}` cannot count; give the lengths a wider type",
            from.len(),
            std::any::type_name::<L>()
        )));
    }
    let (to, one) = ((to.into(), lengths.into()), device_closure!(|_: T| L::ONE));
    by_key::reduce(queue, (from, from), to, one, plus(), count.into())
}
