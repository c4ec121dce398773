//! The subtraits of std's iterator traits, with their adaptors and consumers.

use super::counting::{Cloned, Copied, Enumerate, Map, Rev, Skip, StepBy, Take, Zip};
use super::drive_twin;
use super::filters::{
    Filter, FilterMap, Fuse, Inspect, MapWhile, Peekable, Scan, SkipWhile, TakeWhile,
};
use super::nested::{Chain, Cycle, Flatten};
use super::sources::duplicate;
use super::sums::{DeviceProduct, DeviceSum};
use crate::lang::Data;
use crate::lang::compare::{DevicePartialEq, DevicePartialOrd};
use crate::lang::order::{Cmp, is_less};
use crate::lang::result::Try;
use crate::stage::Tree;
use crate::stage::iterate::refuse_shared;
use crate::twin::{Call, never};
use alpaka_macros::device;
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// Refuses one of the `Acc`'s loops, for a method that depends on which items come before an item.
#[device]
#[twin(|stage, args, _| refuse_shared(stage, &args[0]))]
fn not_shared<I>(_iterator: &I) {}

#[device]
#[track_caller]
fn drive_by_item<I: DeviceIterator>(mut iterator: I, mut visit: impl FnMut(I::Item)) {
    while let Some(item) = iterator.next() {
        visit(item);
    }
}

#[device(builtin, track_caller)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate over `{Self}`",
    note = "for an iterator of your own, put `#[device]` on its `impl Iterator`"
)]
#[doc(hidden)]
pub trait DeviceIterator: Iterator + Sized {
    fn next(&mut self) -> Option<Self::Item>;

    fn drive(self, visit: impl FnMut(Self::Item)) {
        drive_by_item(self, visit);
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, None)
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        for _ in 0..skipped {
            self.next()?;
        }
        self.next()
    }

    fn by_ref(&mut self) -> &mut Self {
        self
    }

    fn map<B, F: FnMut(Self::Item) -> B>(self, map: F) -> Map<Self, F> {
        Map { source: self, map }
    }

    fn copied<'a, T: Copy + 'a>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        Copied { source: self }
    }

    fn cloned<'a, T: Data>(self) -> Cloned<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        Cloned { source: self }
    }

    fn filter<P: FnMut(&Self::Item) -> bool>(self, keep: P) -> Filter<Self, P> {
        Filter { source: self, keep }
    }

    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, map: F) -> FilterMap<Self, F> {
        FilterMap { source: self, map }
    }

    fn inspect<F: FnMut(&Self::Item)>(self, inspect: F) -> Inspect<Self, F> {
        Inspect {
            source: self,
            inspect,
        }
    }

    fn flatten(self) -> Flatten<Self, <Self::Item as IntoIterator>::IntoIter>
    where
        Self::Item: DeviceIntoIterator,
    {
        Flatten {
            source: self.fuse(),
            front: None,
            back: None,
        }
    }

    fn flat_map<U: DeviceIntoIterator, F: FnMut(Self::Item) -> U>(
        self,
        map: F,
    ) -> Flatten<Map<Self, F>, U::IntoIter> {
        self.map(map).flatten()
    }

    fn chain<U: DeviceIntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        Chain {
            first: self.fuse(),
            second: other.into_iter().fuse(),
        }
    }

    fn fuse(self) -> Fuse<Self> {
        Fuse {
            source: self,
            has_ended: false,
        }
    }

    fn rev(self) -> Rev<Self>
    where
        Self: DeviceDoubleEndedIterator,
    {
        Rev { source: self }
    }

    fn enumerate(self) -> Enumerate<Self> {
        not_shared(&self);
        Enumerate {
            source: self,
            count: 0,
        }
    }

    fn zip<U: DeviceIntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        let pairs = Zip {
            source: self,
            other: other.into_iter(),
        };
        not_shared(&pairs);
        pairs
    }

    fn take(self, count: usize) -> Take<Self> {
        not_shared(&self);
        Take {
            source: self,
            count,
        }
    }

    fn skip(self, count: usize) -> Skip<Self> {
        not_shared(&self);
        Skip {
            source: self,
            count,
        }
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        not_shared(&self);
        assert!(step != 0, "`step_by` needs a step above zero");
        StepBy {
            source: self,
            step,
            skipped: 0,
        }
    }

    fn take_while<P: FnMut(&Self::Item) -> bool>(self, keep: P) -> TakeWhile<Self, P> {
        not_shared(&self);
        TakeWhile {
            source: self,
            keep,
            has_ended: false,
        }
    }

    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, skip: P) -> SkipWhile<Self, P> {
        not_shared(&self);
        SkipWhile {
            source: self,
            skip,
            has_begun: false,
        }
    }

    fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(self, map: F) -> MapWhile<Self, F> {
        not_shared(&self);
        MapWhile { source: self, map }
    }

    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(
        self,
        state: S,
        step: F,
    ) -> Scan<Self, S, F> {
        not_shared(&self);
        Scan {
            source: self,
            state,
            step,
        }
    }

    fn peekable(self) -> Peekable<Self, Self::Item> {
        Peekable {
            source: self,
            peeked: None,
            has_peeked: false,
        }
    }

    fn cycle(self) -> Cycle<Self>
    where
        Self: Clone,
    {
        Cycle {
            current: duplicate(&self),
            first: self,
        }
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut state: B, mut step: F) -> B {
        for item in self {
            state = step(state, item);
        }
        state
    }

    fn for_each<F: FnMut(Self::Item)>(self, mut visit: F) {
        for item in self {
            visit(item);
        }
    }

    #[spends_self]
    fn try_fold<B, F: FnMut(B, Self::Item) -> R, R: Try<Output = B>>(
        &mut self,
        mut state: B,
        mut step: F,
    ) -> R {
        for item in self {
            state = step(state, item)?;
        }
        R::from_output(state)
    }

    #[spends_self]
    fn try_for_each<F: FnMut(Self::Item) -> R, R: Try<Output = ()>>(&mut self, mut visit: F) -> R {
        for item in self {
            visit(item)?;
        }
        R::from_output(())
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(
        self,
        mut step: F,
    ) -> Option<Self::Item> {
        let mut state = None;
        for item in self {
            state = Some(if let Some(state) = state {
                step(state, item)
            } else {
                item
            });
        }
        state
    }

    fn sum<S: DeviceSum<Self::Item>>(self) -> S {
        S::sum(self)
    }

    fn product<P: DeviceProduct<Self::Item>>(self) -> P {
        P::product(self)
    }

    fn count(self) -> usize {
        self.fold(0, |count: usize, _| count.wrapping_add(1))
    }

    fn last(self) -> Option<Self::Item> {
        self.fold(None, |_, item| Some(item))
    }

    #[spends_self]
    fn any<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> bool {
        for item in self {
            if test(item) {
                return true;
            }
        }
        false
    }

    #[spends_self]
    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> bool {
        for item in self {
            if !test(item) {
                return false;
            }
        }
        true
    }

    #[spends_self]
    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        for item in self {
            if test(&item) {
                return Some(item);
            }
        }
        None
    }

    #[spends_self]
    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut map: F) -> Option<B> {
        for item in self {
            if let Some(found) = map(item) {
                return Some(found);
            }
        }
        None
    }

    #[spends_self]
    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        not_shared(&self);
        let mut position = 0usize;
        for item in self {
            if test(item) {
                return Some(position);
            }
            position = position.wrapping_add(1);
        }
        None
    }

    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize>
    where
        Self: DeviceExactSizeIterator + DeviceDoubleEndedIterator,
    {
        while let Some(item) = self.next_back() {
            if test(item) {
                return Some(self.len());
            }
        }
        None
    }

    // As in std, of equal items the least is the first, and the greatest the last.
    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut order: F,
    ) -> Option<Self::Item> {
        self.reduce(|a, b| if order(&a, &b) == Greater { b } else { a })
    }

    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut order: F,
    ) -> Option<Self::Item> {
        self.reduce(|a, b| if order(&a, &b) == Greater { a } else { b })
    }

    fn min_by_key<K: Ord + DevicePartialOrd, F: FnMut(&Self::Item) -> K>(
        self,
        mut key: F,
    ) -> Option<Self::Item> {
        let keyed = self.map(|item| (key(&item), item));
        Some(
            keyed
                .reduce(|a, b| if is_less(&b.0, &a.0) { b } else { a })?
                .1,
        )
    }

    fn max_by_key<K: Ord + DevicePartialOrd, F: FnMut(&Self::Item) -> K>(
        self,
        mut key: F,
    ) -> Option<Self::Item> {
        let keyed = self.map(|item| (key(&item), item));
        Some(
            keyed
                .reduce(|a, b| if is_less(&b.0, &a.0) { a } else { b })?
                .1,
        )
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord + DevicePartialOrd,
    {
        self.reduce(|a, b| if is_less(&b, &a) { b } else { a })
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord + DevicePartialOrd,
    {
        self.reduce(|a, b| if is_less(&b, &a) { a } else { b })
    }

    fn is_sorted_by<F: FnMut(&Self::Item, &Self::Item) -> bool>(self, mut is_in_order: F) -> bool {
        not_shared(&self);
        let mut previous = None;
        for item in self {
            if previous.is_some_and(|previous| !is_in_order(&previous, &item)) {
                return false;
            }
            previous = Some(item);
        }
        true
    }

    fn is_sorted(self) -> bool
    where
        Self::Item: DevicePartialOrd,
    {
        self.is_sorted_by(|a, b| *a <= *b)
    }

    fn is_sorted_by_key<F: FnMut(Self::Item) -> K, K: DevicePartialOrd>(self, key: F) -> bool {
        self.map(key).is_sorted()
    }

    fn partial_cmp<U: DeviceIntoIterator>(self, other: U) -> Option<Ordering>
    where
        Self::Item: DevicePartialOrd<U::Item>,
    {
        compare(self, other, |a, b| {
            <Self::Item as DevicePartialOrd<U::Item>>::partial_cmp(&a, &b)
        })
    }

    fn cmp<U: DeviceIntoIterator<Item = Self::Item>>(self, other: U) -> Ordering
    where
        Self::Item: Ord + DevicePartialOrd,
    {
        compare(self, other, |a, b| Some(<Self::Item as Cmp>::cmp(&a, &b))).unwrap_or(Equal)
    }

    fn eq<U: DeviceIntoIterator>(self, other: U) -> bool
    where
        Self::Item: DevicePartialEq<U::Item>,
    {
        compare(self, other, |a, b| (a == b).then_some(Equal)) == Some(Equal)
    }

    fn ne<U: DeviceIntoIterator>(self, other: U) -> bool
    where
        Self::Item: DevicePartialEq<U::Item>,
    {
        !self.eq(other)
    }
}

/// The order of the first two items that are not equal, or else that of the lengths.
#[device]
#[track_caller]
fn compare<A: DeviceIterator, B: DeviceIntoIterator>(
    first: A,
    second: B,
    mut order: impl FnMut(A::Item, B::Item) -> Option<Ordering>,
) -> Option<Ordering> {
    not_shared(&first);
    let mut second = second.into_iter();
    for a in first {
        let Some(b) = second.next() else {
            return Some(Greater);
        };
        match order(a, b) {
            Some(Equal) => {}
            decided => return decided,
        }
    }
    Some(if second.next().is_some() { Less } else { Equal })
}

#[device(builtin, track_caller)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate backwards over `{Self}`",
    note = "for an iterator of your own, put `#[device]` on its `impl DoubleEndedIterator`"
)]
#[doc(hidden)]
pub trait DeviceDoubleEndedIterator: DoubleEndedIterator + DeviceIterator {
    fn next_back(&mut self) -> Option<Self::Item>;

    fn nth_back(&mut self, skipped: usize) -> Option<Self::Item> {
        for _ in 0..skipped {
            self.next_back()?;
        }
        self.next_back()
    }

    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, state: B, step: F) -> B {
        self.rev().fold(state, step)
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item> {
        self.rev().find(test)
    }
}

#[device(builtin)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot tell the length of `{Self}`",
    note = "for an iterator of your own, put `#[device]` on its `impl ExactSizeIterator`"
)]
#[doc(hidden)]
pub trait DeviceExactSizeIterator: ExactSizeIterator + DeviceIterator {
    #[track_caller]
    fn len(&self) -> usize {
        let (least, most) = self.size_hint();
        assert!(
            most.is_some_and(|most| most == least),
            "an `ExactSizeIterator` has no exact `size_hint`"
        );
        least
    }
}

#[device(builtin)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot loop over `{Self}`",
    note = "for a type of your own, put `#[device]` on its `impl Iterator` or `impl IntoIterator`"
)]
#[doc(hidden)]
pub trait DeviceIntoIterator: IntoIterator<IntoIter: DeviceIterator> + Sized {
    fn into_iter(self) -> Self::IntoIter;
}

#[device(builtin)]
#[diagnostic::do_not_recommend]
impl<I: DeviceIterator> DeviceIntoIterator for I {
    #[twin(|_, args, _| Ok(args[0].clone()))]
    fn into_iter(self) -> I {
        self
    }
}

#[device(builtin, track_caller)]
#[diagnostic::do_not_recommend]
impl<I: DeviceIterator> DeviceIterator for &mut I {
    fn next(&mut self) -> Option<I::Item> {
        I::next(self)
    }

    // A method with `#[spends_self]` is given a temporary by value.
    #[twin(|stage, args, site| {
        let callee = match args[0] {
            Tree::Ref(_) => Call::callee_of(|| drive_by_item::__device_call(never::<Self>(), never::<fn(I::Item)>())),
            _ => drive_twin::<I>(),
        };
        stage.call(callee, args.to_vec(), site)
    })]
    fn drive(self, visit: impl FnMut(I::Item)) {
        drive_by_item(self, visit)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        I::size_hint(self)
    }

    fn nth(&mut self, skipped: usize) -> Option<I::Item> {
        I::nth(self, skipped)
    }
}

#[device(builtin, track_caller)]
#[diagnostic::do_not_recommend]
impl<I: DeviceDoubleEndedIterator> DeviceDoubleEndedIterator for &mut I {
    fn next_back(&mut self) -> Option<I::Item> {
        I::next_back(self)
    }
}

#[device(builtin)]
#[diagnostic::do_not_recommend]
impl<I: DeviceExactSizeIterator> DeviceExactSizeIterator for &mut I {
    fn len(&self) -> usize {
        I::len(self)
    }
}
