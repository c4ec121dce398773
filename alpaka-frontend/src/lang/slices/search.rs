//! Searches in slices, and the iterators that cut a slice where a test says.

use super::item;
use crate::lang::compare::{DevicePartialEq, DevicePartialOrd};
use crate::lang::iter::{ChunkBy, Split, chunk_by, split};
use alpaka_macros::device;
use std::cmp::Ordering::{self, Equal, Greater, Less};

#[device(extension = SearchMethods)]
impl<T> [T] {
    fn contains(&self, wanted: &T) -> bool
    where
        T: DevicePartialEq,
    {
        self.iter().any(|item| *item == *wanted)
    }

    fn starts_with(&self, prefix: &[T]) -> bool
    where
        T: DevicePartialEq,
    {
        self.strip_prefix(prefix).is_some()
    }

    fn ends_with(&self, suffix: &[T]) -> bool
    where
        T: DevicePartialEq,
    {
        self.strip_suffix(suffix).is_some()
    }

    fn strip_prefix(&self, prefix: &[T]) -> Option<&[T]>
    where
        T: DevicePartialEq,
    {
        let (front, rest) = self.split_at_checked(prefix.len())?;
        (*front == *prefix).then_some(rest)
    }

    fn strip_suffix(&self, suffix: &[T]) -> Option<&[T]>
    where
        T: DevicePartialEq,
    {
        let (rest, back) = self.split_at_checked(self.len().wrapping_sub(suffix.len()))?;
        (*back == *suffix).then_some(rest)
    }

    // Like std's, it takes the same number of steps for every key, and finds the last of equal items.
    fn binary_search_by<'a>(
        &'a self,
        mut order: impl FnMut(&'a T) -> Ordering,
    ) -> Result<usize, usize>
    where
        T: 'a,
    {
        if self.is_empty() {
            return Err(0);
        }
        let (mut first, mut left) = (0, self.len());
        while left > 1 {
            let half = left / 2;
            if order(item(self, first + half)) != Greater {
                first += half;
            }
            left -= half;
        }
        match order(item(self, first)) {
            Equal => Ok(first),
            Less => Err(first + 1),
            Greater => Err(first),
        }
    }

    fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord + DevicePartialOrd,
    {
        self.binary_search_by(|item| T::cmp(item, wanted))
    }

    fn binary_search_by_key<'a, K: Ord + DevicePartialOrd>(
        &'a self,
        wanted: &K,
        mut key: impl FnMut(&'a T) -> K,
    ) -> Result<usize, usize>
    where
        T: 'a,
    {
        self.binary_search_by(|item| K::cmp(&key(item), wanted))
    }

    fn partition_point(&self, mut is_before: impl FnMut(&T) -> bool) -> usize {
        let found = self.binary_search_by(|item| if is_before(item) { Less } else { Greater });
        found.unwrap_or_else(|position| position)
    }

    fn is_sorted(&self) -> bool
    where
        T: DevicePartialOrd,
    {
        self.iter().is_sorted()
    }

    fn is_sorted_by(&self, mut is_in_order: impl FnMut(&T, &T) -> bool) -> bool {
        self.iter().is_sorted_by(|a, b| is_in_order(a, b))
    }

    fn is_sorted_by_key<K: DevicePartialOrd>(&self, key: impl FnMut(&T) -> K) -> bool {
        self.iter().map(key).is_sorted()
    }

    fn split<F: FnMut(&T) -> bool>(&self, is_separator: F) -> Split<'_, T, F> {
        split(self, is_separator)
    }

    fn chunk_by<F: FnMut(&T, &T) -> bool>(&self, are_together: F) -> ChunkBy<'_, T, F> {
        chunk_by(self, are_together)
    }
}
