//! The methods of arrays and slices.

#![allow(missing_docs, reason = "the methods mirror std's")]

use super::Data;
use crate::stage::iterate::{Adaptor, adapt};
use alpaka_macros::device;
use std::slice;

#[device(builtin)]
pub trait ArrayMethods<T> {
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool;
    fn iter(&self) -> slice::Iter<'_, T>;
    fn iter_mut(&mut self) -> slice::IterMut<'_, T>;
    #[track_caller]
    fn swap(&mut self, a: usize, b: usize)
    where
        T: Copy;
    fn fill(&mut self, value: T)
    where
        T: Data;
}

#[device(builtin)]
impl<T> ArrayMethods<T> for [T] {
    #[twin(|stage, args, _| stage.len(&args[0]))]
    fn len(&self) -> usize {
        self.len()
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[twin(|_, args, _| adapt(Adaptor::IntoIter, args))]
    fn iter(&self) -> slice::Iter<'_, T> {
        self.iter()
    }

    #[twin(|_, args, _| adapt(Adaptor::IntoIter, args))]
    fn iter_mut(&mut self) -> slice::IterMut<'_, T> {
        self.iter_mut()
    }

    #[track_caller]
    fn swap(&mut self, a: usize, b: usize)
    where
        T: Copy,
    {
        assert!(
            a.max(b) < self.len(),
            "index {} is out of bounds for length {}",
            a.max(b),
            self.len()
        );
        (self[a], self[b]) = (self[b], self[a]);
    }

    fn fill(&mut self, value: T)
    where
        T: Data,
    {
        for item in self {
            // As in std. Staging refuses a `Clone` that may be no copy.
            *item = value.clone();
        }
    }
}

#[device(builtin)]
pub trait WholeArrayMethods<T: Copy, const N: usize> {
    fn map<U>(self, map: impl FnMut(T) -> U) -> [U; N];
}

#[device(builtin)]
impl<T: Copy, const N: usize> WholeArrayMethods<T, N> for [T; N] {
    fn map<U>(self, mut map: impl FnMut(T) -> U) -> [U; N] {
        std::array::from_fn(|index| map(self[index]))
    }
}
