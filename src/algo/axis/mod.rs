//! Reductions and scans along one axis. A *line* is the elements whose indices differ only along that axis.

mod lines;
mod reduce;
mod scan;

use super::{cast, check_extents, is_half, transform};
use crate::{
    BufferMut, BufferRef, Element, Error, HostClosure, Queue, Result, Scalar, device_closure,
};
use lines::{check_axis, on_lines, scratch};
use reduce::{Reduction, unchanged};
use scan::Scan;

/// The result of a reduction of these extents, with an extent of 1 along the axis.
fn result_of<T, const D: usize, const E: usize>(
    mut extents: [usize; D],
    axis: usize,
    to: BufferMut<'_, T, E>,
) -> Result<BufferMut<'_, T, D>> {
    check_axis(extents, axis)?;
    let (whole, others) = (extents, [&extents[..axis], &extents[axis + 1..]].concat());
    extents[axis] = 1;
    if to.extents()[..] == others || to.extents()[..] == extents {
        return to.reshaped_mut(extents);
    }
    Err(Error::Invalid(format!(
        "a reduction of extents {whole:?} along axis {axis} needs a result of extents {others:?} or {extents:?}, and this has {:?}",
        to.extents()
    )))
}

/// `to` comes from [`result_of`].
fn reduce_lines<T: Element, U: Element, const D: usize, A>(
    from: BufferRef<'_, T, D>,
    axis: usize,
    to: BufferMut<'_, U, D>,
    reduction: Reduction<'_, U, impl HostClosure<(T,), U>, impl HostClosure<(U, U), U>, A>,
) -> Result<()> {
    if from.is_empty() {
        return reduction.queue.fill(to, reduction.start);
    }
    on_lines(reduction.queue, from, axis, to, reduction)
}

/// For each line along `axis`, combines `start` and its elements. `start` counts once, and need be no identity.
///
/// `to` has the extents of `from`, without that axis or with 1 there. `combine` must be associative and
/// commute, at least up to rounding.
pub fn reduce_axis<'a, 'b, T: Element, const D: usize, const E: usize, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T, D>>,
    axis: usize,
    to: impl Into<BufferMut<'b, T, E>>,
    start: T,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    let (from, map) = (from.into(), unchanged());
    let to = result_of(from.extents(), axis, to.into())?;
    reduce_lines(
        from,
        axis,
        to,
        Reduction {
            queue,
            map,
            combine,
            start,
        },
    )
}

/// The sum of each line along `axis`, as [`reduce_axis`] arranges them. Integers wrap, and half floats are summed in `f32`.
///
/// ```
/// # use alpaka::{algo, prelude::*};
/// # let queue = Cpu::device(0)?.queue()?;
/// let matrix = queue.upload_shaped(&[1, 2, 3, 4, 5, 6], [2, 3])?;
/// let mut of_rows = queue.zeros::<i32, 1>(2)?;
/// algo::sum_axis(&queue, &matrix, 1, &mut of_rows)?;
/// assert_eq!(queue.download(&of_rows)?, [6, 15]);
/// # Ok::<(), alpaka::Error>(())
/// ```
pub fn sum_axis<'a, 'b, T: Scalar, const D: usize, const E: usize, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T, D>>,
    axis: usize,
    to: impl Into<BufferMut<'b, T, E>>,
) -> Result<()> {
    if const { is_half::<T>() } {
        let (from, map, combine, start) = (from.into(), cast(), plus(), T::__Total::__EMPTY_SUM);
        let to = result_of(from.extents(), axis, to.into())?;
        let mut wide = scratch(queue, to.extents())?;
        reduce_lines(
            from,
            axis,
            (&mut wide).into(),
            Reduction {
                queue,
                map,
                combine,
                start,
            },
        )?;
        transform(queue, &wide, to, cast())
    } else {
        reduce_axis(queue, from, axis, to, T::__EMPTY_SUM, plus())
    }
}

fn plus<T: Scalar>() -> impl HostClosure<(T, T), T> {
    device_closure!(|a: T, b: T| a.__plus(b))
}

/// It is exclusive if it has a `start`.
fn scan_lines<T: Element, const D: usize, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T, D>,
    axis: usize,
    to: BufferMut<'_, T, D>,
    start: Option<T>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    check_axis(from.extents(), axis)?;
    check_extents(
        "the input and the output of a scan",
        from.extents(),
        to.extents(),
    )?;
    if from.is_empty() {
        return Ok(());
    }
    let is_exclusive = start.is_some();
    on_lines(
        queue,
        from,
        axis,
        to,
        Scan {
            queue,
            combine,
            start,
            is_exclusive,
        },
    )
}

fn sum_lines<T: Scalar, const D: usize, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T, D>,
    axis: usize,
    to: BufferMut<'_, T, D>,
    is_exclusive: bool,
) -> Result<()> {
    if const { is_half::<T>() } {
        let (mut wide, mut sums) = (
            scratch::<f32, D, A>(queue, from.extents())?,
            scratch(queue, to.extents())?,
        );
        transform(queue, from, &mut wide, cast())?;
        sum_lines(
            queue,
            (&wide).into(),
            axis,
            (&mut sums).into(),
            is_exclusive,
        )?;
        transform(queue, &sums, to, cast())
    } else {
        scan_lines(
            queue,
            from,
            axis,
            to,
            is_exclusive.then_some(T::ZERO),
            plus(),
        )
    }
}

/// [`inclusive_scan`](super::inclusive_scan) of each line along `axis`. `combine` must be associative, and need not commute.
pub fn inclusive_scan_axis<'a, 'b, T: Element, const D: usize, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T, D>>,
    axis: usize,
    to: impl Into<BufferMut<'b, T, D>>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    scan_lines(queue, from.into(), axis, to.into(), None, combine)
}

/// [`exclusive_scan`](super::exclusive_scan) of each line along `axis`, each from `start`.
pub fn exclusive_scan_axis<'a, 'b, T: Element, const D: usize, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T, D>>,
    axis: usize,
    to: impl Into<BufferMut<'b, T, D>>,
    start: T,
    combine: impl HostClosure<(T, T), T>,
) -> Result<()> {
    scan_lines(queue, from.into(), axis, to.into(), Some(start), combine)
}

/// The running sum of each line along `axis`. Integers wrap, and half floats are summed in `f32`.
pub fn inclusive_sum_axis<'a, 'b, T: Scalar, const D: usize, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T, D>>,
    axis: usize,
    to: impl Into<BufferMut<'b, T, D>>,
) -> Result<()> {
    sum_lines(queue, from.into(), axis, to.into(), false)
}

/// As [`inclusive_sum_axis`], with the sum of the elements before each, from zero.
pub fn exclusive_sum_axis<'a, 'b, T: Scalar, const D: usize, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T, D>>,
    axis: usize,
    to: impl Into<BufferMut<'b, T, D>>,
) -> Result<()> {
    sum_lines(queue, from.into(), axis, to.into(), true)
}
