//! Keys beside their values.

use super::super::operands::{Sink, Source};
use crate::prelude::*;

/// Two views of one length. For keys alone, the values have no size and their view is empty.
#[derive(Clone, Copy, Views)]
pub struct Pairs<K, V> {
    pub keys: K,
    pub values: V,
}

pub type PairsRef<K, V> = Pairs<View<K>, View<V>>;
pub type PairsMut<K, V> = Pairs<ViewMut<K>, ViewMut<V>>;

#[device]
pub fn has_values<V: Data>() -> bool {
    std::mem::size_of::<V>() > 0
}

#[device]
impl<K: Source<1>, V: Source<1, Item: Element>> Pairs<K, V> {
    pub fn key(&self, at: usize) -> K::Item {
        self.keys.get([at])
    }

    pub fn value(&self, at: usize) -> V::Item {
        if has_values::<V::Item>() {
            self.values.get([at])
        } else {
            <V::Item>::zeroed()
        }
    }
}

#[device]
impl<K: Sink<1>, V: Sink<1>> Pairs<K, V> {
    pub fn set(&mut self, at: usize, key: K::Item, value: V::Item) {
        self.keys.set([at], key);
        if has_values::<V::Item>() {
            self.values.set([at], value);
        }
    }
}

#[device]
impl<K: Element, V: Element> Pairs<ViewMut<K>, ViewMut<V>> {
    pub fn part(&mut self, start: usize, len: usize) -> Self {
        let (first, end) = if has_values::<V>() {
            (start, start + len)
        } else {
            (0, 0)
        };
        Self {
            keys: self.keys.slice(start..start + len),
            values: self.values.slice(first..end),
        }
    }
}
