//! The methods of slices. Views of one dimension and shared arrays have them too, through `Deref`.

#![allow(missing_docs, reason = "the methods mirror std's")]

mod chunks;
mod parts;
mod search;
mod sort;

pub use chunks::{ChunkMethods, NestedSliceMethods};
pub(super) use parts::item;
pub use search::SearchMethods;
pub use sort::SortMethods;

use super::view::bounds_in;
use super::{Data, SliceRange};
use crate::stage::cursor::Cursor;
use alpaka_macros::device;
use parts::{SliceIndex, exchange, halves_mut, item_mut, part};
use std::slice;

#[device(extension = SliceMethods)]
impl<T> [T] {
    #[twin(|stage, args, _| stage.len(&args[0]))]
    fn len(&self) -> usize {
        self.len()
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[twin(|stage, args, _| stage.cursor(Cursor::References, args))]
    fn iter(&self) -> slice::Iter<'_, T> {
        self.iter()
    }

    #[twin(|stage, args, _| stage.cursor(Cursor::References, args))]
    fn iter_mut(&mut self) -> slice::IterMut<'_, T> {
        self.iter_mut()
    }

    fn get<I: SliceIndex<T>>(&self, index: I) -> Option<&I::Output> {
        index.select(self)
    }

    fn get_mut<I: SliceIndex<T>>(&mut self, index: I) -> Option<&mut I::Output> {
        index.select_mut(self)
    }

    fn first(&self) -> Option<&T> {
        self.get(0)
    }

    fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0)
    }

    fn last(&self) -> Option<&T> {
        self.get(self.len().wrapping_sub(1))
    }

    fn last_mut(&mut self) -> Option<&mut T> {
        self.get_mut(self.len().wrapping_sub(1))
    }

    fn split_first(&self) -> Option<(&T, &[T])> {
        Some((self.first()?, part(self, 1, self.len() - 1)))
    }

    fn split_last(&self) -> Option<(&T, &[T])> {
        Some((self.last()?, part(self, 0, self.len() - 1)))
    }

    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        let (first, rest) = self.split_at_mut_checked(1)?;
        Some((item_mut(first, 0), rest))
    }

    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        let (rest, last) = self.split_at_mut_checked(self.len().wrapping_sub(1))?;
        Some((item_mut(last, 0), rest))
    }

    #[track_caller]
    fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        assert!(
            middle <= self.len(),
            "cannot split {} items at {middle}",
            self.len()
        );
        (
            part(self, 0, middle),
            part(self, middle, self.len() - middle),
        )
    }

    #[track_caller]
    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        assert!(
            middle <= self.len(),
            "cannot split {} items at {middle}",
            self.len()
        );
        halves_mut(self, middle)
    }

    fn split_at_checked(&self, middle: usize) -> Option<(&[T], &[T])> {
        Some((self.get(..middle)?, part(self, middle, self.len() - middle)))
    }

    fn split_at_mut_checked(&mut self, middle: usize) -> Option<(&mut [T], &mut [T])> {
        if middle <= self.len() {
            Some(halves_mut(self, middle))
        } else {
            None
        }
    }

    #[track_caller]
    fn swap(&mut self, a: usize, b: usize) {
        assert!(
            a.max(b) < self.len(),
            "index {} is out of bounds for length {}",
            a.max(b),
            self.len()
        );
        exchange(self, a, b);
    }

    #[twin(|stage, args, _| stage.disjoint_items(&args[0], &args[1]))]
    fn get_disjoint_mut<const N: usize>(
        &mut self,
        indices: [usize; N],
    ) -> Result<[&mut T; N], slice::GetDisjointMutError> {
        self.get_disjoint_mut(indices)
    }

    fn reverse(&mut self) {
        for front in 0..self.len() / 2 {
            exchange(self, front, self.len() - 1 - front);
        }
    }

    #[track_caller]
    fn rotate_left(&mut self, count: usize) {
        let (front, back) = self.split_at_mut(count);
        front.reverse();
        back.reverse();
        self.reverse();
    }

    #[track_caller]
    fn rotate_right(&mut self, count: usize) {
        assert!(
            count <= self.len(),
            "cannot rotate {} items by {count}",
            self.len()
        );
        self.rotate_left(self.len() - count);
    }

    fn fill(&mut self, value: T)
    where
        T: Data,
    {
        // As in std. Staging refuses a `Clone` that may be no copy.
        self.fill_with(|| value.clone());
    }

    fn fill_with(&mut self, mut value: impl FnMut() -> T) {
        for item in self {
            *item = value();
        }
    }

    #[track_caller]
    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        assert!(
            self.len() == source.len(),
            "cannot copy {} items to {}",
            source.len(),
            self.len()
        );
        for index in 0..self.len() {
            *item_mut(self, index) = *item(source, index);
        }
    }

    #[track_caller]
    fn clone_from_slice(&mut self, source: &[T])
    where
        T: Data,
    {
        assert!(
            self.len() == source.len(),
            "cannot clone {} items to {}",
            source.len(),
            self.len()
        );
        for index in 0..self.len() {
            *item_mut(self, index) = item(source, index).clone();
        }
    }

    #[track_caller]
    fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(
            self.len() == other.len(),
            "cannot swap {} items with {}",
            self.len(),
            other.len()
        );
        for index in 0..self.len() {
            std::mem::swap(item_mut(self, index), item_mut(other, index));
        }
    }

    #[track_caller]
    fn copy_within(&mut self, source: impl SliceRange, to: usize)
    where
        T: Copy,
    {
        let (from, end) = bounds_in(source, self.len());
        let len = self[from..end].len();
        assert!(
            to <= self.len() - len,
            "cannot copy {len} of {} items to index {to}",
            self.len()
        );
        for done in 0..len {
            // No item is written before it is read.
            let offset = if to <= from { done } else { len - 1 - done };
            *item_mut(self, to + offset) = *item(self, from + offset);
        }
    }
}
