//! std's own iterators: `start..end`, and those over memory and over an `Option`.

use super::{
    DeviceDoubleEndedIterator, DeviceExactSizeIterator, DeviceIntoIterator, DeviceIterator,
    Optional, optional,
};
use crate::lang::option::OptionMethods;
use crate::lang::{Element, Int, View, ViewIter, ViewMut};
use crate::stage::cursor::{Cursor, End};
use crate::stage::{Flow, Kind, Stage, Tree, refuse};
use crate::twin::{Call, never};
use alpaka_macros::device;
use std::ops::Range;
use std::{array, option, slice};

/// An iterator of the library's or of std's. Its `Clone` clones its parts.
pub trait Duplicable {}

fn stage_duplicate(stage: &mut Stage, iterator: &Tree) -> Flow<Tree> {
    let copy = stage.value(iterator)?;
    if runs_users(&copy) {
        return refuse(
            "`cycle` and an adaptor's `clone` cannot run the `Clone` of your own iterator; clone that yourself",
        );
    }
    Ok(copy)
}

/// Whether it is a user's iterator, or an adaptor of one.
fn runs_users(iterator: &Tree) -> bool {
    let sources = ["source", "other", "first", "second"];
    !matches!(
        iterator,
        Tree::Record(Kind::Iterator(_) | Kind::Range { .. }, _)
    ) || sources
        .into_iter()
        .flat_map(|name| iterator.get(name))
        .any(runs_users)
}

#[device]
#[twin(|stage, args, _| stage_duplicate(stage, &args[0]))]
pub(super) fn duplicate<I: Clone>(iterator: &I) -> I {
    iterator.clone()
}

#[device(builtin)]
pub trait CloneIterator: Clone {
    fn clone(&self) -> Self {
        duplicate(self)
    }
}

#[device(builtin)]
impl<I: Duplicable + Clone> CloneIterator for I {}

/// What a type parameter with the bounds `Iterator` and `Clone` gets. No body imports it.
#[device(builtin)]
#[doc(hidden)]
pub trait GenericClone: Clone {
    fn clone(&self) -> Self {
        duplicate(self)
    }
}

impl<I: Clone> GenericClone for I {}

/// The iterators that staging holds as a start and an end.
macro_rules! cursors {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<$($generics)*> Duplicable for $ty {}

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> DeviceIterator for $ty where Self: Iterator {
            #[twin(|stage, args, _| stage.take_item(args, End::Front))]
            fn next(&mut self) -> Option<Self::Item> {
                Iterator::next(self)
            }

            #[twin(|stage, args, _| stage.take_item(args, End::Front))]
            fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
                Iterator::nth(self, skipped)
            }

            #[twin(|stage, args, _| stage.items_left(&args[0]))]
            fn size_hint(&self) -> (usize, Option<usize>) {
                Iterator::size_hint(self)
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> DeviceDoubleEndedIterator for $ty where Self: DoubleEndedIterator {
            #[twin(|stage, args, _| stage.take_item(args, End::Back))]
            fn next_back(&mut self) -> Option<Self::Item> {
                DoubleEndedIterator::next_back(self)
            }

            #[twin(|stage, args, _| stage.take_item(args, End::Back))]
            fn nth_back(&mut self, skipped: usize) -> Option<Self::Item> {
                DoubleEndedIterator::nth_back(self, skipped)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> DeviceExactSizeIterator for $ty where Self: ExactSizeIterator {}
    )*};
}

cursors! {
    [T: Int] Range<T>;
    [T, const N: usize] array::IntoIter<T, N>;
    [T: Element] ViewIter<'_, T>;
    [T] slice::Iter<'_, T>;
    [T] slice::IterMut<'_, T>;
    [T] slice::Windows<'_, T>;
    [T] slice::Chunks<'_, T>;
    [T] slice::ChunksMut<'_, T>;
    [T] slice::ChunksExact<'_, T>;
    [T] slice::ChunksExactMut<'_, T>;
    [T] slice::RChunks<'_, T>;
    [T] slice::RChunksMut<'_, T>;
    [T] slice::RChunksExact<'_, T>;
    [T] slice::RChunksExactMut<'_, T>;
}

macro_rules! collections {
    ($([$($generics:tt)*] $ty:ty: $cursor:ident;)*) => {$(
        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> DeviceIntoIterator for $ty {
            #[twin(|stage, args, _| stage.cursor(Cursor::$cursor, args))]
            fn into_iter(self) -> Self::IntoIter {
                IntoIterator::into_iter(self)
            }
        }
    )*};
}

collections! {
    [T, const N: usize] [T; N]: Values;
    [T, const N: usize] &[T; N]: References;
    [T, const N: usize] &mut [T; N]: References;
    [T] &[T]: References;
    [T] &mut [T]: References;
    [T: Element] View<T>: Values;
    [T: Element] &View<T>: Values;
    [T: Element] &ViewMut<T>: Values;
    [T: Element] &mut ViewMut<T>: References;
}

#[device(extension = SliceIterMethods)]
impl<'a, T: 'a> slice::Iter<'a, T> {
    #[twin(|stage, args, _| stage.cursor_rest(&args[0]))]
    fn as_slice(&self) -> &'a [T] {
        self.as_slice()
    }
}

#[device(extension = ExactChunksMethods)]
impl<'a, T: 'a> slice::ChunksExact<'a, T> {
    #[twin(|stage, args, _| stage.cursor_rest(&args[0]))]
    fn remainder(&self) -> &'a [T] {
        self.remainder()
    }
}

/// The iterators of `Option`. Staging holds each as the [`Optional`] that `$make` gives.
macro_rules! optionals {
    ($([$($generics:tt)*] $collection:ty => $iterator:ty, $make:expr;)*) => {$(
        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> DeviceIntoIterator for $collection {
            #[twin(|stage, args, site| stage.call(Call::callee_of(|| $make(never::<Self>())), args.to_vec(), site))]
            fn into_iter(self) -> Self::IntoIter {
                IntoIterator::into_iter(self)
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> DeviceIterator for $iterator {
            #[twin(|stage, args, site| stage.call(Call::callee_of(|| Optional::<Self::Item>::__device_next(never())), args.to_vec(), site))]
            fn next(&mut self) -> Option<Self::Item> {
                Iterator::next(self)
            }

            fn drive(mut self, mut visit: impl FnMut(Self::Item)) {
                if let Some(item) = self.next() {
                    visit(item);
                }
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> DeviceDoubleEndedIterator for $iterator {
            fn next_back(&mut self) -> Option<Self::Item> {
                self.next()
            }
        }
    )*};
}

optionals! {
    [T] Option<T> => option::IntoIter<T>, optional::__device_call;
    ['a, T] &'a Option<T> => option::Iter<'a, T>, OptionMethods::__device_iter;
    ['a, T] &'a mut Option<T> => option::IterMut<'a, T>, OptionMethods::__device_iter_mut;
}
