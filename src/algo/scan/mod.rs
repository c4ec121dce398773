//! Scans.

mod chain;
mod ends;
mod kernels;
mod lanes;
mod link;
mod tile;

pub(super) use chain::{Chain, ChainBuffers};
pub(super) use kernels::prefixes_of_tiles;
pub(super) use link::{link_spec, link_totals};
pub(super) use tile::after;

use super::{cast, check_extents, is_float, is_half, scratch, transform};
use crate::{BufferMut, BufferRef, Element, HostClosure, Queue, Result, Scalar, device_closure};

fn check_lengths<T: Element>(from: &BufferRef<'_, T>, to: &BufferMut<'_, T>) -> Result<()> {
    check_extents(
        "the input and the output of a scan",
        from.extents(),
        to.extents(),
    )
}

fn between<T: Element, const EXCLUSIVE: bool, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T>,
    to: BufferMut<'_, T>,
    start: Option<T>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    check_lengths(&from, &to)?;
    kernels::scan::<T, false, EXCLUSIVE, true, A>(queue, from, to, start, combine)
}

fn in_place<T: Element, const EXCLUSIVE: bool, A>(
    queue: &Queue<A>,
    data: BufferMut<'_, T>,
    start: Option<T>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    let (nothing, data) = data.split_at_mut(0, 0)?;
    kernels::scan::<T, true, EXCLUSIVE, true, A>(queue, (&nothing).into(), data, start, combine)
}

fn sum_between<T: Scalar, const EXCLUSIVE: bool, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T>,
    to: BufferMut<'_, T>,
) -> Result<()> {
    check_lengths(&from, &to)?;
    sum::<T, false, EXCLUSIVE, A>(queue, from, to)
}

fn sum_in_place<T: Scalar, const EXCLUSIVE: bool, A>(
    queue: &Queue<A>,
    data: BufferMut<'_, T>,
) -> Result<()> {
    let (nothing, data) = data.split_at_mut(0, 0)?;
    sum::<T, true, EXCLUSIVE, A>(queue, (&nothing).into(), data)
}

fn sum<T: Scalar, const IN_PLACE: bool, const EXCLUSIVE: bool, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T>,
    to: BufferMut<'_, T>,
) -> Result<()> {
    let start = EXCLUSIVE.then_some(T::ZERO);
    if const { is_half::<T>() } {
        sum_of_halves::<T, EXCLUSIVE, A>(queue, (!IN_PLACE).then_some(from), to)
    } else if const { is_float::<T>() } {
        kernels::scan::<T, IN_PLACE, EXCLUSIVE, true, A>(queue, from, to, start, plus())
    } else if const { lanes::takes::<T>() } && lanes::pays(queue, to.len()) {
        lanes::sum::<T, IN_PLACE, EXCLUSIVE, A>(queue, from, to)
    } else {
        kernels::scan::<T, IN_PLACE, EXCLUSIVE, false, A>(queue, from, to, start, plus())
    }
}

/// Sums a copy in `f32`. Without `from`, it is in place.
fn sum_of_halves<T: Scalar, const EXCLUSIVE: bool, A>(
    queue: &Queue<A>,
    from: Option<BufferRef<'_, T>>,
    to: BufferMut<'_, T>,
) -> Result<()> {
    let mut wide = scratch::<f32, A>(queue, to.len())?;
    transform(queue, from.unwrap_or((&to).into()), &mut wide, cast())?;
    in_place::<f32, EXCLUSIVE, A>(queue, (&mut wide).into(), EXCLUSIVE.then_some(0.0), plus())?;
    transform(queue, &wide, to, cast())
}

pub(super) fn plus<T: Scalar>() -> impl HostClosure<(T, T), T> {
    device_closure!(|a: T, b: T| a.__plus(b))
}

/// Sets `to[i]` to `from[0]` up to `from[i]`, combined in that order.
///
/// `combine` must be associative, at least up to rounding. It need not commute, or have an identity.
pub fn inclusive_scan<'a, 'b, T: Element, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    between::<T, false, A>(queue, from.into(), to.into(), None, combine)
}

/// [`inclusive_scan`], in place.
pub fn inclusive_scan_in_place<'a, T: Element, A>(
    queue: &Queue<A>,
    data: impl Into<BufferMut<'a, T>>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    in_place::<T, false, A>(queue, data.into(), None, combine)
}

/// Sets `to[i]` to `start` and the elements before `from[i]`, combined in that order.
///
/// `combine` is as for [`inclusive_scan`], and also meets the last element.
pub fn exclusive_scan<'a, 'b, T: Element, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
    start: T,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    between::<T, true, A>(queue, from.into(), to.into(), Some(start), combine)
}

/// [`exclusive_scan`], in place.
pub fn exclusive_scan_in_place<'a, T: Element, A>(
    queue: &Queue<A>,
    data: impl Into<BufferMut<'a, T>>,
    start: T,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    in_place::<T, true, A>(queue, data.into(), Some(start), combine)
}

/// Sets `to[i]` to the sum of `from[..=i]`. Integers wrap.
///
/// A running sum of floats that are not negative never falls, and does not change at a zero.
pub fn inclusive_sum<'a, 'b, T: Scalar, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
) -> Result<()> {
    sum_between::<T, false, A>(queue, from.into(), to.into())
}

/// [`inclusive_sum`], in place.
pub fn inclusive_sum_in_place<'a, T: Scalar, A>(
    queue: &Queue<A>,
    data: impl Into<BufferMut<'a, T>>,
) -> Result<()> {
    sum_in_place::<T, false, A>(queue, data.into())
}

/// Sets `to[i]` to the sum of zero and `from[..i]`, which equals the [`inclusive_sum`] at `i - 1`. Integers wrap.
pub fn exclusive_sum<'a, 'b, T: Scalar, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
) -> Result<()> {
    sum_between::<T, true, A>(queue, from.into(), to.into())
}

/// [`exclusive_sum`], in place.
pub fn exclusive_sum_in_place<'a, T: Scalar, A>(
    queue: &Queue<A>,
    data: impl Into<BufferMut<'a, T>>,
) -> Result<()> {
    sum_in_place::<T, true, A>(queue, data.into())
}
