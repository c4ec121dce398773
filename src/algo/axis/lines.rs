//! An array of any rank as a table of lines along one axis, so that all ranks share their kernels.

use crate::{Buffer, BufferMut, BufferOptions, BufferRef, Element, Error, Queue, Result, device};
use std::cmp::Reverse;

/// Work on two views of three dimensions, whose lines run along `AXIS`, and whose other extents are equal.
///
/// The input is read fastest along its last dimension. So `AXIS` is 2 if the elements of a line are neighbours, and 1 if lines are.
pub trait OnLines<T, U> {
    fn run<const AXIS: usize>(
        self,
        from: BufferRef<'_, T, 3>,
        to: BufferMut<'_, U, 3>,
    ) -> Result<()>;
}

pub fn check_axis<const D: usize>(extents: [usize; D], axis: usize) -> Result<()> {
    if axis < D {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "extents {extents:?} have no axis {axis}; it must be less than {D}"
    )))
}

/// For views that are not empty, and whose extents differ at most along `axis`.
pub fn on_lines<T: Element, U: Element, const D: usize, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T, D>,
    axis: usize,
    to: BufferMut<'_, U, D>,
    work: impl OnLines<T, U>,
) -> Result<()> {
    // Nothing is gained by reading along a dimension that has one element, or that repeats one.
    let distance = |d: usize| match (from.extents()[d], from.pitches()[d]) {
        (1, _) | (_, 0) => usize::MAX,
        (_, pitch) => pitch,
    };
    let mut order: [usize; D] = std::array::from_fn(|d| d);
    order.sort_by_key(|&d| (d == axis, Reverse(distance(d))));
    let slower = order[..D - 1].partition_point(|&d| distance(d) >= distance(axis));
    let has_neighbours = slower < D - 1;
    let (from, mut to) = (from.permuted(order)?, to.permuted_mut(order)?);
    let table = |extents: [usize; D], cut: usize| {
        let (outer, inner) = extents[..D - 1].split_at(cut);
        [
            outer.iter().product(),
            inner.iter().product(),
            extents[D - 1],
        ]
    };
    let best = if has_neighbours { slower } else { 0 };
    for cut in [best].into_iter().chain(0..D) {
        let extents = [from.extents(), to.extents()].map(|extents| table(extents, cut));
        if let (Ok(from), Ok(to)) = (
            from.reshaped(extents[0]),
            to.reborrow().reshaped_mut(extents[1]),
        ) {
            return if has_neighbours {
                work.run::<1>(from.permuted([0, 2, 1])?, to.permuted_mut([0, 2, 1])?)
            } else {
                work.run::<2>(from, to)
            };
        }
    }
    // Only views of four or more dimensions, with gaps or in different orders, come here.
    let (dense, mut result) = (queue.duplicate(from)?, scratch(queue, to.extents())?);
    work.run::<2>(
        dense.reshaped(table(from.extents(), 0))?,
        result.reshaped_mut(table(to.extents(), 0))?,
    )?;
    queue.copy(&result, to)
}

pub fn scratch<T: Element, const D: usize, A>(
    queue: &Queue<A>,
    extents: [usize; D],
) -> Result<Buffer<T, D, A>> {
    queue.allocate(extents, BufferOptions::default())
}

/// The same index or extents, with `position` along the axis.
#[device]
pub fn along<const AXIS: usize>([a, b, c]: [usize; 3], position: usize) -> [usize; 3] {
    if const { AXIS == 1 } {
        [a, position, c]
    } else {
        [a, b, position]
    }
}
