//! The iterators that kernels have. The native forms are std's own, but for that of `start..`.

#![allow(missing_docs, reason = "the methods mirror std's")]

use super::compare::{DevicePartialOrd, is_less};
use super::ops::{DeviceAddAssign, DeviceMulAssign};
use super::{Data, Int, Scalar};
use crate::native::{Endless, raise_text};
use crate::stage::iterate::{Adaptor, adapt, adapt_at, step_by};
use alpaka_macros::device;
use std::cmp::Ordering;
use std::iter::{Copied, Enumerate, Map, Rev, Skip, StepBy, Take, Zip};
use std::ops::{Range, RangeFrom, RangeInclusive};
use std::panic::Location;
use std::slice;

pub(crate) const ZERO_STEP: &str = "`step_by` needs a step above zero";

/// What a `for` loop in a kernel may run over.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot loop over `{Self}`",
    note = "`for` runs over ranges, arrays, one-dimensional views, their adaptors, and the loops of the `Acc`"
)]
#[doc(hidden)]
pub trait Iterable: IntoIterator + Sized {
    type Iter: Iterator<Item = Self::Item>;

    /// `into_iter`, for kernels.
    #[track_caller]
    fn __iterate(self) -> Self::Iter;
}

/// The items of an `impl Iterable` for a type whose `into_iter` will do.
macro_rules! iterates_as_in_std {
    () => {
        type Iter = <Self as IntoIterator>::IntoIter;

        #[inline(always)]
        fn __iterate(self) -> Self::Iter {
            self.into_iter()
        }
    };
}
pub(super) use iterates_as_in_std;

/// An [`Iterable`] that has no effects, so that skipping an item is the same as computing it.
#[diagnostic::on_unimplemented(
    message = "kernels have no adaptors for `{Self}`",
    note = "`map` must come after the other adaptors, and the loops of the `Acc` take none"
)]
#[doc(hidden)]
pub trait Adaptable: Iterable {}

macro_rules! adaptable {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<$($generics)*> Iterable for $ty where Self: IntoIterator {
            iterates_as_in_std!();
        }
        impl<$($generics)*> Adaptable for $ty where Self: IntoIterator {}
    )*};
}

adaptable! {
    [T: Int] Range<T>;
    [T: Int] RangeInclusive<T>;
    [T: Int] Endless<T>;
    [T, const N: usize] [T; N];
    [T, const N: usize] &[T; N];
    [T, const N: usize] &mut [T; N];
    [T, const N: usize] std::array::IntoIter<T, N>;
    [T] &[T];
    [T] &mut [T];
    [T] slice::Iter<'_, T>;
    [T] slice::IterMut<'_, T>;
    [T: super::Element] super::View<T>;
    [T: super::Element] &super::View<T>;
    [T: super::Element] &super::ViewMut<T>;
    [T: super::Element] super::ViewIter<'_, T>;
    [I: Adaptable] Rev<I>;
    [I: Adaptable] StepBy<I>;
    [I: Adaptable] Enumerate<I>;
    [I: Adaptable] Take<I>;
    [I: Adaptable] Skip<I>;
    [I: Adaptable] Copied<I>;
    [A: Adaptable, B: Adaptable] Zip<A, B>;
}

impl<T: Int> Iterable for RangeFrom<T>
where
    Self: IntoIterator<Item = T>,
{
    type Iter = Endless<T>;

    #[inline(always)]
    fn __iterate(self) -> Endless<T> {
        Endless::new(self.start, Location::caller())
    }
}

impl<T: Int> Adaptable for RangeFrom<T> where Self: IntoIterator<Item = T> {}

impl<I, F> Iterable for Map<I, F>
where
    Self: IntoIterator,
{
    iterates_as_in_std!();
}

#[device(builtin)]
pub trait IntoIter: Adaptable {
    #[track_caller]
    #[twin(|_, args, site| adapt_at(Adaptor::IntoIter, args, site))]
    fn into_iter(self) -> Self::Iter {
        self.__iterate()
    }
}

#[device(builtin)]
impl<I: Adaptable> IntoIter for I {}

#[device(builtin)]
#[doc(hidden)]
pub trait Adaptors: Iterator + Adaptable {
    #[twin(|_, args, _| adapt(Adaptor::Rev, args))]
    fn rev(self) -> Rev<Self>
    where
        Self: DoubleEndedIterator,
    {
        self.rev()
    }

    #[track_caller]
    #[twin(step_by)]
    fn step_by(self, step: usize) -> StepBy<Self::Iter> {
        if step == 0 {
            raise_text(ZERO_STEP, Location::caller())
        }
        self.__iterate().step_by(step)
    }

    #[track_caller]
    #[twin(|_, args, site| adapt_at(Adaptor::Enumerate, args, site))]
    fn enumerate(self) -> Enumerate<Self::Iter> {
        self.__iterate().enumerate()
    }

    #[track_caller]
    #[twin(|_, args, site| adapt_at(Adaptor::Zip, args, site))]
    fn zip<U: Adaptable>(self, other: U) -> Zip<Self::Iter, U::Iter> {
        self.__iterate().zip(other.__iterate())
    }

    #[track_caller]
    #[twin(|_, args, site| adapt_at(Adaptor::Take, args, site))]
    fn take(self, count: usize) -> Take<Self::Iter> {
        self.__iterate().take(count)
    }

    #[track_caller]
    #[twin(|_, args, site| adapt_at(Adaptor::Skip, args, site))]
    fn skip(self, count: usize) -> Skip<Self::Iter> {
        self.__iterate().skip(count)
    }

    #[twin(|_, args, _| adapt(Adaptor::Copied, args))]
    fn copied<'a, T: Copy + 'a>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        self.copied()
    }
}

#[device(builtin)]
impl<I: Iterator + Adaptable> Adaptors for I {}

type ItemOf<I> = <I as IntoIterator>::Item;

#[device(builtin)]
#[doc(hidden)]
pub trait Consumers: Iterable + Iterator<Item = ItemOf<Self>> {
    #[track_caller]
    #[twin(|_, args, site| adapt_at(Adaptor::Map, args, site))]
    fn map<B, F: FnMut(ItemOf<Self>) -> B>(self, map: F) -> Map<Self::Iter, F> {
        self.__iterate().map(map)
    }

    #[track_caller]
    fn fold<B>(self, mut state: B, mut next: impl FnMut(B, ItemOf<Self>) -> B) -> B {
        for item in self {
            state = next(state, item);
        }
        state
    }

    #[track_caller]
    fn for_each(self, mut visit: impl FnMut(ItemOf<Self>)) {
        for item in self {
            visit(item);
        }
    }

    #[track_caller]
    fn sum<S: Scalar + DeviceAddAssign<ItemOf<Self>>>(self) -> S {
        let mut sum = (-0.0).cast::<S>();
        for item in self {
            sum += item;
        }
        sum
    }

    #[track_caller]
    fn product<S: Scalar + DeviceMulAssign<ItemOf<Self>>>(self) -> S {
        let mut product = S::ONE;
        for item in self {
            product *= item;
        }
        product
    }

    #[track_caller]
    fn position(self, mut test: impl FnMut(ItemOf<Self>) -> bool) -> Option<usize> {
        let mut position = 0;
        for item in self {
            if test(item) {
                return Some(position);
            }
            position += 1;
        }
        None
    }

    #[track_caller]
    fn any(self, test: impl FnMut(ItemOf<Self>) -> bool) -> bool {
        self.position(test).is_some()
    }

    #[track_caller]
    fn all(self, mut test: impl FnMut(ItemOf<Self>) -> bool) -> bool {
        !self.any(|item| !test(item))
    }

    #[track_caller]
    fn count(self) -> usize {
        self.fold(0, |count: usize, _| count.wrapping_add(1))
    }

    #[track_caller]
    fn find(self, mut test: impl FnMut(&ItemOf<Self>) -> bool) -> Option<ItemOf<Self>>
    where
        ItemOf<Self>: Data,
    {
        for item in self {
            if test(&item) {
                return Some(item);
            }
        }
        None
    }

    #[track_caller]
    fn reduce(
        self,
        mut next: impl FnMut(ItemOf<Self>, ItemOf<Self>) -> ItemOf<Self>,
    ) -> Option<ItemOf<Self>>
    where
        ItemOf<Self>: Data,
    {
        let mut state = None;
        for item in self {
            state = Some(if let Some(state) = state {
                next(state, item)
            } else {
                item
            });
        }
        state
    }

    #[track_caller]
    fn last(self) -> Option<ItemOf<Self>>
    where
        ItemOf<Self>: Data,
    {
        self.reduce(|_, item| item)
    }

    // As in std, of equal items the least is the first, and the greatest the last.
    #[track_caller]
    fn min_by(
        self,
        mut order: impl FnMut(&ItemOf<Self>, &ItemOf<Self>) -> Ordering,
    ) -> Option<ItemOf<Self>>
    where
        ItemOf<Self>: Data,
    {
        self.reduce(|a, b| {
            if matches!(order(&a, &b), Ordering::Greater) {
                b
            } else {
                a
            }
        })
    }

    #[track_caller]
    fn max_by(
        self,
        mut order: impl FnMut(&ItemOf<Self>, &ItemOf<Self>) -> Ordering,
    ) -> Option<ItemOf<Self>>
    where
        ItemOf<Self>: Data,
    {
        self.reduce(|a, b| {
            if matches!(order(&a, &b), Ordering::Greater) {
                a
            } else {
                b
            }
        })
    }

    #[track_caller]
    fn min_by_key<K: Ord + DevicePartialOrd + Data>(
        self,
        mut key: impl FnMut(&ItemOf<Self>) -> K,
    ) -> Option<ItemOf<Self>>
    where
        ItemOf<Self>: Data,
    {
        let keyed = self.map(|item| (key(&item), item));
        keyed
            .reduce(|a, b| if is_less(&b.0, &a.0) { b } else { a })
            .map(|least| least.1)
    }

    #[track_caller]
    fn max_by_key<K: Ord + DevicePartialOrd + Data>(
        self,
        mut key: impl FnMut(&ItemOf<Self>) -> K,
    ) -> Option<ItemOf<Self>>
    where
        ItemOf<Self>: Data,
    {
        let keyed = self.map(|item| (key(&item), item));
        keyed
            .reduce(|a, b| if is_less(&b.0, &a.0) { a } else { b })
            .map(|greatest| greatest.1)
    }

    #[track_caller]
    fn min(self) -> Option<ItemOf<Self>>
    where
        ItemOf<Self>: Ord + DevicePartialOrd + Data,
    {
        self.min_by_key(|&item| item)
    }

    #[track_caller]
    fn max(self) -> Option<ItemOf<Self>>
    where
        ItemOf<Self>: Ord + DevicePartialOrd + Data,
    {
        self.max_by_key(|&item| item)
    }
}

#[device(builtin)]
impl<I: Iterable + Iterator<Item = <I as IntoIterator>::Item>> Consumers for I {}

#[device(builtin)]
pub trait RangeMethods<T: Scalar> {
    fn contains(&self, value: &T) -> bool;
}

#[device(builtin)]
impl<T: Scalar> RangeMethods<T> for Range<T> {
    fn contains(&self, value: &T) -> bool {
        (self.start <= *value) & (*value < self.end)
    }
}

#[device(builtin)]
impl<T: Scalar> RangeMethods<T> for RangeInclusive<T> {
    fn contains(&self, value: &T) -> bool {
        let (start, end) = bounds(self);
        (start <= *value) & (*value <= end)
    }
}

#[device]
#[twin(|stage, args, _| Ok(crate::stage::Tree::tuple(stage.value(&args[0])?.parts().cloned())))]
fn bounds<T: Scalar>(range: &RangeInclusive<T>) -> (T, T) {
    (*range.start(), *range.end())
}
