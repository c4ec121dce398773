//! Scans.

mod chain;
mod kernels;
mod tile;

pub(super) use kernels::prefixes_of_tiles;

use super::{check_extents, is_float};
use crate::{BufferMut, BufferRef, Element, HostClosure, Queue, Result, Scalar, device_closure};

fn between<T: Element, const EXCLUSIVE: bool, const ROUNDS: bool, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T>,
    to: BufferMut<'_, T>,
    start: Option<T>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    check_extents(
        "the input and the output of a scan",
        from.extents(),
        to.extents(),
    )?;
    kernels::scan::<T, false, EXCLUSIVE, ROUNDS, A>(queue, from, to, start, combine)
}

fn in_place<T: Element, const EXCLUSIVE: bool, const ROUNDS: bool, A>(
    queue: &Queue<A>,
    data: BufferMut<'_, T>,
    start: Option<T>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    let (nothing, data) = data.split_at_mut(0, 0)?;
    kernels::scan::<T, true, EXCLUSIVE, ROUNDS, A>(queue, (&nothing).into(), data, start, combine)
}

fn plus<T: Scalar>() -> impl HostClosure<(T, T), T> {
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
    between::<T, false, true, A>(queue, from.into(), to.into(), None, combine)
}

/// [`inclusive_scan`], in place.
pub fn inclusive_scan_in_place<'a, T: Element, A>(
    queue: &Queue<A>,
    data: impl Into<BufferMut<'a, T>>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    in_place::<T, false, true, A>(queue, data.into(), None, combine)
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
    between::<T, true, true, A>(queue, from.into(), to.into(), Some(start), combine)
}

/// [`exclusive_scan`], in place.
pub fn exclusive_scan_in_place<'a, T: Element, A>(
    queue: &Queue<A>,
    data: impl Into<BufferMut<'a, T>>,
    start: T,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    in_place::<T, true, true, A>(queue, data.into(), Some(start), combine)
}

/// Sets `to[i]` to the sum of `from[..=i]`. Integers wrap.
///
/// A running sum of floats that are not negative never falls, and does not change at a zero.
pub fn inclusive_sum<'a, 'b, T: Scalar, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
) -> Result<()> {
    if const { is_float::<T>() } {
        between::<T, false, true, A>(queue, from.into(), to.into(), None, plus())
    } else {
        between::<T, false, false, A>(queue, from.into(), to.into(), None, plus())
    }
}

/// [`inclusive_sum`], in place.
pub fn inclusive_sum_in_place<'a, T: Scalar, A>(
    queue: &Queue<A>,
    data: impl Into<BufferMut<'a, T>>,
) -> Result<()> {
    if const { is_float::<T>() } {
        in_place::<T, false, true, A>(queue, data.into(), None, plus())
    } else {
        in_place::<T, false, false, A>(queue, data.into(), None, plus())
    }
}

/// Sets `to[i]` to the sum of zero and `from[..i]`, which equals the [`inclusive_sum`] at `i - 1`. Integers wrap.
pub fn exclusive_sum<'a, 'b, T: Scalar, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
) -> Result<()> {
    if const { is_float::<T>() } {
        between::<T, true, true, A>(queue, from.into(), to.into(), Some(T::ZERO), plus())
    } else {
        between::<T, true, false, A>(queue, from.into(), to.into(), Some(T::ZERO), plus())
    }
}

/// [`exclusive_sum`], in place.
pub fn exclusive_sum_in_place<'a, T: Scalar, A>(
    queue: &Queue<A>,
    data: impl Into<BufferMut<'a, T>>,
) -> Result<()> {
    if const { is_float::<T>() } {
        in_place::<T, true, true, A>(queue, data.into(), Some(T::ZERO), plus())
    } else {
        in_place::<T, true, false, A>(queue, data.into(), Some(T::ZERO), plus())
    }
}
