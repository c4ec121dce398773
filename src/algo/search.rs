//! Binary search, for many keys at once.

use super::{ascending, check_extents, check_index_type};
use crate::prelude::*;
use crate::{BufferMut, BufferRef, HostClosure, Result};

/// The first index of `low..high` that is not `is_before`, or else `high`. Whatever that answers, the result is
/// in `low..=high`.
#[device]
pub fn partition_point<I: Int>(mut low: I, mut high: I, is_before: impl Fn(I) -> bool) -> I {
    while low < high {
        let middle = low.wrapping_add(high).wrapping_shr(1);
        if is_before(middle) {
            low = middle.wrapping_add(I::ONE);
        } else {
            high = middle;
        }
    }
    low
}

#[kernel]
fn search_each<T: Element, I: Int>(
    acc: &impl Acc<1>,
    sorted: View<T>,
    keys: View<T>,
    mut places: ViewMut<I>,
    is_before: impl Fn(T, T) -> bool,
) {
    for at in acc.elements(places.len()) {
        let key = keys[at];
        places[at] = partition_point(0, sorted.len(), |other| is_before(sorted[other], key)).cast();
    }
}

/// Counts for each key the elements of which `is_before(element, key)` holds. They come first in `sorted`.
fn search<T: Element, I: Int, A>(
    queue: &Queue<A>,
    sorted: BufferRef<'_, T>,
    keys: BufferRef<'_, T>,
    places: BufferMut<'_, I>,
    is_before: impl HostClosure<(T, T), bool>,
) -> Result<()> {
    let what = "the keys and the output of a search";
    check_extents(what, keys.extents(), places.extents())?;
    check_index_type::<I>("a search", sorted.len())?;
    let spec = FrameSpec::over(keys.len());
    queue.enqueue(spec, search_each::<T, I>(sorted, keys, places, is_before))
}

/// Sets `places[i]` to the number of elements of `sorted` that are less than `keys[i]`.
///
/// The order is that of [`sort`](super::sort()). If `sorted` is not in it, the places are any in `0..=sorted.len()`.
pub fn lower_bound<'a, 'b, 'c, K: Scalar, I: Int, A>(
    queue: &Queue<A>,
    sorted: impl Into<BufferRef<'a, K>>,
    keys: impl Into<BufferRef<'b, K>>,
    places: impl Into<BufferMut<'c, I>>,
) -> Result<()> {
    lower_bound_by(queue, sorted, keys, places, ascending())
}

/// As [`lower_bound`], and the elements that equal the key count too.
pub fn upper_bound<'a, 'b, 'c, K: Scalar, I: Int, A>(
    queue: &Queue<A>,
    sorted: impl Into<BufferRef<'a, K>>,
    keys: impl Into<BufferRef<'b, K>>,
    places: impl Into<BufferMut<'c, I>>,
) -> Result<()> {
    upper_bound_by(queue, sorted, keys, places, ascending())
}

/// [`lower_bound`] for any elements, in the order of [`sort_by`](super::sort_by) with this `is_less`.
pub fn lower_bound_by<'a, 'b, 'c, T: Element, I: Int, A>(
    queue: &Queue<A>,
    sorted: impl Into<BufferRef<'a, T>>,
    keys: impl Into<BufferRef<'b, T>>,
    places: impl Into<BufferMut<'c, I>>,
    is_less: impl HostClosure<(T, T), bool>,
) -> Result<()> {
    search(queue, sorted.into(), keys.into(), places.into(), is_less)
}

/// [`upper_bound`] for any elements, in the order of [`sort_by`](super::sort_by) with this `is_less`.
pub fn upper_bound_by<'a, 'b, 'c, T: Element, I: Int, A>(
    queue: &Queue<A>,
    sorted: impl Into<BufferRef<'a, T>>,
    keys: impl Into<BufferRef<'b, T>>,
    places: impl Into<BufferMut<'c, I>>,
    is_less: impl HostClosure<(T, T), bool>,
) -> Result<()> {
    let is_before = device_closure!(|element: T, key: T| !is_less.call((key, element)));
    search(queue, sorted.into(), keys.into(), places.into(), is_before)
}
