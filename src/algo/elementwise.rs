//! Algorithms in which each index is on its own.

use super::check_extents;
use super::operands::{Inputs, Outputs, Sink, Source, len_of};
use crate::{
    Acc, BufferMut, FrameSpec, HostClosure, Queue, Result, Scalar, device_closure, kernel,
};

#[kernel]
fn transform_each<I: Source<D>, O: Sink<D>, const D: usize>(
    acc: &impl Acc<D>,
    inputs: I,
    mut outputs: O,
    function: impl Fn([usize; D], I::Item) -> O::Item,
) {
    for index in acc.elements(outputs.extents()) {
        outputs.set(index, function(index, inputs.get(index)));
    }
}

#[kernel]
fn update_each<I: Source<D>, O: Sink<D>, const D: usize>(
    acc: &impl Acc<D>,
    inputs: I,
    mut updated: O,
    function: impl Fn([usize; D], I::Item, O::Item) -> O::Item,
) {
    for index in acc.elements(updated.extents()) {
        updated.set(
            index,
            function(index, inputs.get(index), updated.get(index)),
        );
    }
}

fn extents_of<const D: usize>(
    inputs: &impl Inputs<D>,
    outputs: &mut impl Outputs<D>,
) -> Result<[usize; D]> {
    let extents = outputs.__extents()?;
    check_extents(
        "inputs and outputs",
        inputs.__extents()?.unwrap_or(extents),
        extents,
    )
    .map(|()| extents)
}

/// Sets the outputs at each index to `function` of the inputs there.
///
/// ```
/// # use alpaka::{algo, prelude::*};
/// # let queue = Cpu::device(0)?.queue()?;
/// let (x, y) = (queue.upload(&[3.0, 0.0])?, queue.upload(&[4.0, 2.0])?);
/// let (mut radius, mut is_near) = (queue.zeros(2)?, queue.zeros(2)?);
/// let polar = device_closure!(|(x, y): (f32, f32)| (x.hypot(y), x.hypot(y) < 3.0));
/// algo::transform(&queue, (&x, &y), (&mut radius, &mut is_near), polar)?;
/// assert_eq!(queue.download(&radius)?, [5.0, 2.0]);
/// # Ok::<(), alpaka::Error>(())
/// ```
pub fn transform<I: Inputs<D>, O: Outputs<D>, const D: usize, A>(
    queue: &Queue<A>,
    inputs: I,
    mut outputs: O,
    function: impl HostClosure<(I::Item,), O::Item>,
) -> Result<()> {
    let extents = extents_of(&inputs, &mut outputs)?;
    // One long row has no ragged edges, and gets wide accesses.
    if const { D > 1 }
        && let (Some(from), Some(to), len @ 1..) =
            (inputs.__flat(), outputs.__flat(), len_of(&inputs)?)
    {
        let function = device_closure!(|_: [usize; 1], item: I::Item| function.call((item,)));
        return queue.enqueue(
            FrameSpec::over(len),
            transform_each::<I::Flat, O::Flat, 1>(from, to, function),
        );
    }
    let function = device_closure!(|_: [usize; D], item: I::Item| function.call((item,)));
    queue.enqueue(
        FrameSpec::over(extents),
        transform_each::<I::Source, O::Sink, D>(inputs.__arg(), outputs.__arg(), function),
    )
}

/// Replaces what `updated` holds at each index by `function` of that index, the inputs there, and the old value.
///
/// ```
/// # use alpaka::{algo, prelude::*};
/// # let queue = Cpu::device(0)?.queue()?;
/// let (x, mut y) = (queue.upload(&[1.0, 2.0])?, queue.upload(&[10.0, 20.0])?);
/// algo::for_each(&queue, &x, &mut y, device_closure!(|_, x: f32, y: f32| y + 2.0 * x))?;
/// algo::for_each(&queue, (), &mut y, device_closure!(|[i]: [usize; 1], (), y: f32| y + i as f32))?;
/// assert_eq!(queue.download(&y)?, [12.0, 25.0]);
/// # Ok::<(), alpaka::Error>(())
/// ```
pub fn for_each<I: Inputs<D>, O: Outputs<D>, const D: usize, A>(
    queue: &Queue<A>,
    inputs: I,
    mut updated: O,
    function: impl HostClosure<([usize; D], I::Item, O::Item), O::Item>,
) -> Result<()> {
    let spec = FrameSpec::over(extents_of(&inputs, &mut updated)?);
    queue.enqueue(
        spec,
        update_each::<I::Source, O::Sink, D>(inputs.__arg(), updated.__arg(), function),
    )
}

/// Sets each element to `start` plus its position, with the last index fastest. Integers wrap.
pub fn iota<'a, T: Scalar, const D: usize, A>(
    queue: &Queue<A>,
    to: impl Into<BufferMut<'a, T, D>>,
    start: T,
) -> Result<()> {
    let to = to.into();
    let extents = to.extents();
    let number = device_closure!(|index: [usize; D], _: ()| {
        let position = (0..D).fold(0, |position: usize, d| position * extents[d] + index[d]);
        advanced(start.cast::<T::__Total>(), position).cast::<T>()
    });
    queue.enqueue(
        FrameSpec::over(extents),
        transform_each::<(), crate::ViewMut<T, D>, D>((), to, number),
    )
}

/// `start + position`. An `f32` cannot hold every position, though it may hold the sum.
#[crate::device]
fn advanced<T: Scalar>(start: T, position: usize) -> T {
    let near: T = position.cast();
    let sum = start.__plus(near);
    if const { super::is_float::<T>() && size_of::<T>() == 4 }
        && position > 1 << 24
        && sum.abs() < T::MAX
    {
        let from_near = sum - start;
        let lost_in_sum = (start - (sum - from_near)) + (near - from_near);
        let lost_in_cast = position as i64 - near.cast::<i64>();
        return sum + (lost_in_sum + lost_in_cast.cast());
    }
    sum
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_float_counts_past_its_last_odd_integer() {
        for start in [-16_777_216.0, -3e9, 1.0, 0.5, 7e8, f32::INFINITY] {
            for position in [0, 1 << 24, 3_000_000_000]
                .map(|first| first..first + 600)
                .into_iter()
                .flatten()
            {
                let exact = (f64::from(start) + position as f64) as f32;
                assert_eq!(
                    super::advanced(start, position),
                    exact,
                    "{start} + {position}"
                );
            }
        }
    }
}
