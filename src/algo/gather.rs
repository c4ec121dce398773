//! Copies through a buffer of indices.

use super::check_extents;
use crate::prelude::*;
use crate::{BufferMut, BufferRef, Result};

#[kernel]
fn gather_each<T: Element, I: Int>(
    acc: &impl Acc<1>,
    from: View<T>,
    indices: View<I>,
    mut to: ViewMut<T>,
) {
    for at in acc.elements(to.len()) {
        let index = indices[at];
        assert!(
            index.cast::<usize>() < from.len(),
            "`gather` has the index {index} at position {at}; indices must be in 0..{}, the range of its input",
            from.len()
        );
        to[at] = from[index.cast::<usize>()];
    }
}

#[kernel]
fn scatter_each<T: Element, I: Int>(
    acc: &impl Acc<1>,
    from: View<T>,
    indices: View<I>,
    mut to: ViewMut<T>,
) {
    for at in acc.elements(from.len()) {
        let (index, element) = (indices[at], from[at]);
        assert!(
            index.cast::<usize>() < to.len(),
            "`scatter` has the index {index} at position {at}; indices must be in 0..{}, the range of its output",
            to.len()
        );
        to[index.cast::<usize>()] = element;
    }
}

/// Sets `to[i] = from[indices[i]]`. An index out of range is a fault.
pub fn gather<'a, 'b, 'c, T: Element, I: Int, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    indices: impl Into<BufferRef<'b, I>>,
    to: impl Into<BufferMut<'c, T>>,
) -> Result<()> {
    let (indices, to) = (indices.into(), to.into());
    let what = "the indices and the output of a gather";
    check_extents(what, indices.extents(), to.extents())?;
    let spec = FrameSpec::over(to.len());
    queue.enqueue(spec, gather_each::<T, I>(from.into(), indices, to))
}

/// Sets `to[indices[i]] = from[i]`, and leaves the rest of `to`. An index out of range is a fault.
///
/// Indices should be distinct. Equal ones race, which Sim reports. Elsewhere their place gets one of their
/// numbers, or a valid mix of their structs' fields, and that may differ from run to run.
pub fn scatter<'a, 'b, 'c, T: Element, I: Int, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    indices: impl Into<BufferRef<'b, I>>,
    to: impl Into<BufferMut<'c, T>>,
) -> Result<()> {
    let (from, indices) = (from.into(), indices.into());
    let what = "the input and the indices of a scatter";
    check_extents(what, from.extents(), indices.extents())?;
    let spec = FrameSpec::over(from.len());
    queue.enqueue(spec, scatter_each::<T, I>(from, indices, to.into()))
}
