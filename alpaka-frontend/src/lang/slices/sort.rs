//! Sorts for one thread. They need no memory but the slice, and no recursion.

use super::parts::{exchange, halves_mut, item, item_mut};
use crate::lang::compare::DevicePartialOrd;
use alpaka_macros::device;
use std::cmp::Ordering::{self, Less};

/// The most items that are sorted by insertion.
const FEW: usize = 24;

#[device]
fn insertion_sort<T>(items: &mut [T], is_less: &mut impl FnMut(&T, &T) -> bool) {
    for sorted in 1..items.len() {
        for position in (0..sorted).rev() {
            if !is_less(item(items, position + 1), item(items, position)) {
                break;
            }
            exchange(items, position, position + 1);
        }
    }
}

/// Merges the sorted halves on each side of `middle`, in O(n log n) steps.
///
/// Half of the longer side changes places with the part of the other that belongs before or after it. That leaves
/// two smaller merges, and the larger of them waits.
#[device]
fn merge<T>(items: &mut [T], middle: usize, is_less: &mut impl FnMut(&T, &T) -> bool) {
    let (mut waiting, mut count) = ([(0, 0, 0); 48], 0);
    let (mut start, mut middle, mut end) = (0, middle, items.len());
    loop {
        if start == middle
            || middle == end
            || !is_less(item(items, middle), item(items, middle - 1))
        {
            if count == 0 {
                return;
            }
            count -= 1;
            (start, middle, end) = waiting[count];
            continue;
        }
        let (left, right) = if middle - start >= end - middle {
            let left = start + (middle - start) / 2;
            (
                left,
                middle
                    + items[middle..end].partition_point(|other| is_less(other, item(items, left))),
            )
        } else {
            let last = middle + (end - middle - 1) / 2;
            (
                start
                    + items[start..middle]
                        .partition_point(|other| !is_less(item(items, last), other)),
                last + 1,
            )
        };
        items[left..right].rotate_left(middle - left);
        let cut = left + (right - middle);
        let (front, back) = ((start, left, cut), (cut, right, end));
        ((start, middle, end), waiting[count]) = if cut - start <= end - cut {
            (front, back)
        } else {
            (back, front)
        };
        count += 1;
    }
}

#[device]
fn stable_sort<T>(items: &mut [T], mut is_less: impl FnMut(&T, &T) -> bool) {
    if items.len() <= FEW {
        return insertion_sort(items, &mut is_less);
    }
    for run in items.chunks_mut(FEW) {
        insertion_sort(run, &mut is_less);
    }
    let mut sorted = FEW;
    while sorted < items.len() {
        for pair in items.chunks_mut(2 * sorted) {
            merge(pair, sorted.min(pair.len()), &mut is_less);
        }
        sorted *= 2;
    }
}

/// A heap sort, for all but a few items.
#[device]
fn unstable_sort<T>(items: &mut [T], mut is_less: impl FnMut(&T, &T) -> bool) {
    let len = items.len();
    if len <= FEW {
        return insertion_sort(items, &mut is_less);
    }
    // The first steps build the heap, and each of the others takes its greatest item out.
    for step in (0..len + len / 2).rev() {
        let (mut parent, end) = (step.saturating_sub(len), step.min(len));
        if step < len {
            exchange(items, 0, step);
        }
        while 2 * parent + 1 < end {
            let mut child = 2 * parent + 1;
            child +=
                usize::from(child + 1 < end && is_less(item(items, child), item(items, child + 1)));
            if !is_less(item(items, parent), item(items, child)) {
                break;
            }
            exchange(items, parent, child);
            parent = child;
        }
    }
}

#[device(extension = SortMethods)]
impl<T> [T] {
    fn sort(&mut self)
    where
        T: Ord + DevicePartialOrd,
    {
        stable_sort(self, |a, b| *a < *b);
    }

    fn sort_by(&mut self, mut order: impl FnMut(&T, &T) -> Ordering) {
        stable_sort(self, |a, b| order(a, b) == Less);
    }

    fn sort_by_key<K: Ord + DevicePartialOrd>(&mut self, mut key: impl FnMut(&T) -> K) {
        stable_sort(self, |a, b| key(a) < key(b));
    }

    fn sort_unstable(&mut self)
    where
        T: Ord + DevicePartialOrd,
    {
        unstable_sort(self, |a, b| *a < *b);
    }

    fn sort_unstable_by(&mut self, mut order: impl FnMut(&T, &T) -> Ordering) {
        unstable_sort(self, |a, b| order(a, b) == Less);
    }

    fn sort_unstable_by_key<K: Ord + DevicePartialOrd>(&mut self, mut key: impl FnMut(&T) -> K) {
        unstable_sort(self, |a, b| key(a) < key(b));
    }

    #[track_caller]
    fn select_nth_unstable(&mut self, index: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Ord + DevicePartialOrd,
    {
        self.sort_unstable();
        around(self, index)
    }

    #[track_caller]
    fn select_nth_unstable_by(
        &mut self,
        index: usize,
        order: impl FnMut(&T, &T) -> Ordering,
    ) -> (&mut [T], &mut T, &mut [T]) {
        self.sort_unstable_by(order);
        around(self, index)
    }

    #[track_caller]
    fn select_nth_unstable_by_key<K: Ord + DevicePartialOrd>(
        &mut self,
        index: usize,
        key: impl FnMut(&T) -> K,
    ) -> (&mut [T], &mut T, &mut [T]) {
        self.sort_unstable_by_key(key);
        around(self, index)
    }
}

/// The item at `index`, between those before it and those after it.
#[device]
#[track_caller]
fn around<T>(items: &mut [T], index: usize) -> (&mut [T], &mut T, &mut [T]) {
    assert!(
        index < items.len(),
        "index {index} is out of bounds for length {}",
        items.len()
    );
    let (before, rest) = halves_mut(items, index);
    let (own, after) = halves_mut(rest, 1);
    (before, item_mut(own, 0), after)
}
