//! Compaction: each tile marks what it keeps, learns how much those before it keep, and writes from there.

mod ends;
mod sieve;

pub(super) use ends::{Ends, Tiling, prepare_ends};
pub(super) use sieve::Sieve;

use super::{check_extents, check_single, fetch, fitting};
use crate::__private::DevicePartialEq;
use crate::prelude::*;
use crate::{BufferMut, BufferRef, HostClosure, Key, Result};
use std::marker::PhantomData;

/// An element that kernels can compare with `==`: a number, an array or a tuple of such, or your own type that
/// derives `PartialEq` beside `Element`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot compare elements of `{Self}` with `==`",
    note = "derive `PartialEq` in the same attribute as `Element`"
)]
pub trait Equatable: Element + DevicePartialEq {}

#[diagnostic::do_not_recommend]
impl<T: Element + DevicePartialEq> Equatable for T {}

pub(super) fn differ<T: Equatable>() -> impl HostClosure<(T, T), bool> {
    device_closure!(|a: T, b: T| a != b)
}

struct Tiles<T>(PhantomData<T>);

impl<T: Element> Tiling for Tiles<T> {
    const LEN: usize = fitting::<T>(32 << 10, 256, 8192);
}

/// With `KEEPS_REST`, the others follow the marked elements. That needs their number first, so it is never chained.
#[kernel(frame = [Tiles::<T>::LEN])]
fn compact<T: Element, const NEIGHBOURS: bool, const KEEPS_REST: bool>(
    acc: &impl Acc<1>,
    from: View<T>,
    test: impl Fn(T, T) -> bool,
    ends: ViewMut<usize>,
    mut to: ViewMut<T>,
    mut count: ViewMut<usize>,
) {
    let full = const { Tiles::<T>::LEN };
    let mut sieve = Sieve::new(acc, full);
    let mut ends = Ends {
        words: ends,
        is_chained: !KEEPS_REST && acc.has_key(Key::ForwardProgress),
    };
    for frame in acc.frames() {
        let tile = ends.next_tile(acc, frame);
        let first = tile * full;
        let part = from.slice(first..from.len().min(first + full));
        sieve.mark::<T, NEIGHBOURS>(acc, from, first, &test);
        ends.publish_count(acc, tile, sieve.count);
        let start = ends.start(acc, tile, sieve.count);
        let (end, room) = (start + sieve.count, to.len());
        if tile + 1 == ends.tiles() && acc.get_idx_within(Block, Threads) == [0] {
            assert!(
                end <= room,
                "the selection keeps {end} elements, and its output has room for {room}"
            );
            count[0] = end;
        }
        // Only the last tile knows the number for the message.
        if end <= room {
            let mut own = to.slice(start..end);
            sieve.for_each(acc, part, |rank, _, element| own[rank] = element);
        }
        if KEEPS_REST {
            let start = ends.words[ends.tiles() - 1] + (first - start);
            sieve.invert(acc, part.len());
            let mut own = to.slice(start..start + sieve.count);
            sieve.for_each(acc, part, |rank, _, element| own[rank] = element);
        }
    }
}

fn run<T: Element, const NEIGHBOURS: bool, const KEEPS_REST: bool, A>(
    queue: &Queue<A>,
    from: BufferRef<'_, T>,
    to: BufferMut<'_, T>,
    test: impl HostClosure<(T, T), bool>,
    count: BufferMut<'_, usize>,
) -> Result<()> {
    check_single(&count)?;
    if from.is_empty() {
        return queue.fill(count, 0);
    }
    let is_chained = !KEEPS_REST && queue.device().properties().has_forward_progress;
    let mut ends = prepare_ends::<T, Tiles<T>, NEIGHBOURS, A>(queue, from, test, is_chained)?;
    queue.enqueue(
        FrameSpec::over(from.len()).with_cpu_lanes(1),
        compact::<T, NEIGHBOURS, KEEPS_REST>(from, test, &mut ends, to, count),
    )
}

fn of_second<T: Element>(test: impl HostClosure<(T,), bool>) -> impl HostClosure<(T, T), bool> {
    device_closure!(|_: T, element: T| test.call((element,)))
}

/// Copies the elements for which `keep` holds to the start of `to`, in their order, and gives their number.
///
/// The rest of `to` stays as it is. If it is too short, that is a fault.
pub fn select<'a, 'b, T: Element, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
    keep: impl HostClosure<(T,), bool>,
) -> Result<usize> {
    fetch(queue, |count| select_into(queue, from, to, keep, count))
}

/// [`select`], with the number in a buffer of one element.
pub fn select_into<'a, 'b, 'c, T: Element, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
    keep: impl HostClosure<(T,), bool>,
    count: impl Into<BufferMut<'c, usize>>,
) -> Result<()> {
    run::<T, false, false, A>(queue, from.into(), to.into(), of_second(keep), count.into())
}

/// [`select`] of the elements that differ from the one before, so the first of each run of equal ones.
///
/// Sort first to drop all repeats. A NaN differs from everything.
pub fn unique<'a, 'b, T: Equatable, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
) -> Result<usize> {
    fetch(queue, |count| unique_into(queue, from, to, count))
}

/// [`unique`], with the number in a buffer of one element.
pub fn unique_into<'a, 'b, 'c, T: Equatable, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
    count: impl Into<BufferMut<'c, usize>>,
) -> Result<()> {
    run::<T, true, false, A>(queue, from.into(), to.into(), differ(), count.into())
}

/// Fills `to` with the elements for which `is_first` holds and then the others, each in their order.
/// Gives the number of the former.
pub fn partition<'a, 'b, T: Element, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
    is_first: impl HostClosure<(T,), bool>,
) -> Result<usize> {
    fetch(queue, |count| {
        partition_into(queue, from, to, is_first, count)
    })
}

/// [`partition`], with the number in a buffer of one element.
pub fn partition_into<'a, 'b, 'c, T: Element, A>(
    queue: &Queue<A>,
    from: impl Into<BufferRef<'a, T>>,
    to: impl Into<BufferMut<'b, T>>,
    is_first: impl HostClosure<(T,), bool>,
    count: impl Into<BufferMut<'c, usize>>,
) -> Result<()> {
    let (from, to) = (from.into(), to.into());
    check_extents(
        "the input and the output of a partition",
        from.extents(),
        to.extents(),
    )?;
    run::<T, false, true, A>(queue, from, to, of_second(is_first), count.into())
}
