//! The functions of `std::iter`, and the iterators that slices and `Option`s make from a closure or a value.

use super::DeviceIntoIterator;
use super::counting::{Take, Zip};
use crate::lang::Data;
use alpaka_macros::device;

iterator! {
    Optional<T> as Other { item: Option<T> }
    Repeat<T> as Other { item: T }
    RepeatWith<F> as Other { item: F }
    FromFn<F> as Other { item: F }
    Successors<T, F> as Other { item: Option<T>, next: F }
    Split<'a, T, F> as Other { rest: &'a [T], is_separator: F, has_ended: bool }
    Chars<'a, T> as Other { rest: &'a [T] }
    ChunkBy<'a, T, F> as Other { rest: &'a [T], are_together: F }
}

#[device]
pub fn optional<T>(item: Option<T>) -> Optional<T> {
    Optional { item }
}

#[device]
pub fn once<T>(item: T) -> Optional<T> {
    optional(Some(item))
}

#[device]
pub fn empty<T>() -> Optional<T> {
    optional(None)
}

#[device]
impl<T> Iterator for Optional<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.item.take()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = usize::from(self.item.is_some());
        (count, Some(count))
    }

    #[hidden]
    fn drive(self, mut visit: impl FnMut(T)) {
        if let Some(item) = self.item {
            visit(item);
        }
    }
}

#[device]
impl<T> DoubleEndedIterator for Optional<T> {
    fn next_back(&mut self) -> Option<T> {
        self.item.take()
    }
}

#[device]
impl<T> ExactSizeIterator for Optional<T> {}

#[device]
pub fn repeat<T: Data>(item: T) -> Repeat<T> {
    Repeat { item }
}

#[device]
pub fn repeat_n<T: Data>(item: T, count: usize) -> Take<Repeat<T>> {
    repeat(item).take(count)
}

#[device]
impl<T: Data> Iterator for Repeat<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        Some(self.item.clone())
    }
}

#[device]
pub fn repeat_with<T, F: FnMut() -> T>(item: F) -> RepeatWith<F> {
    RepeatWith { item }
}

#[device]
impl<T, F: FnMut() -> T> Iterator for RepeatWith<F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        Some((self.item)())
    }
}

#[device]
pub fn from_fn<T, F: FnMut() -> Option<T>>(item: F) -> FromFn<F> {
    FromFn { item }
}

#[device]
impl<T, F: FnMut() -> Option<T>> Iterator for FromFn<F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        (self.item)()
    }
}

#[device]
pub fn successors<T, F: FnMut(&T) -> Option<T>>(item: Option<T>, next: F) -> Successors<T, F> {
    Successors { item, next }
}

#[device]
impl<T, F: FnMut(&T) -> Option<T>> Iterator for Successors<T, F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let item = self.item.take()?;
        self.item = (self.next)(&item);
        Some(item)
    }
}

#[device]
pub fn zip<A: DeviceIntoIterator, B: DeviceIntoIterator>(
    first: A,
    second: B,
) -> Zip<A::IntoIter, B::IntoIter> {
    first.into_iter().zip(second)
}

#[device]
pub fn split<T, F>(rest: &[T], is_separator: F) -> Split<'_, T, F> {
    Split {
        rest,
        is_separator,
        has_ended: false,
    }
}

#[device]
impl<'a, T, F: FnMut(&T) -> bool> Iterator for Split<'a, T, F> {
    type Item = &'a [T];

    fn next(&mut self) -> Option<&'a [T]> {
        if self.has_ended {
            return None;
        }
        let rest = self.rest;
        let separator = rest.iter().position(&mut self.is_separator);
        self.has_ended = separator.is_none();
        self.rest = &rest[separator.map_or(0, |position| position + 1)..];
        Some(&rest[..separator.unwrap_or(rest.len())])
    }
}

#[device]
pub fn chunk_by<T, F>(rest: &[T], are_together: F) -> ChunkBy<'_, T, F> {
    ChunkBy { rest, are_together }
}

#[device]
impl<'a, T, F: FnMut(&T, &T) -> bool> Iterator for ChunkBy<'a, T, F> {
    type Item = &'a [T];

    fn next(&mut self) -> Option<&'a [T]> {
        let (rest, mut len) = (self.rest, 1);
        while len < rest.len() && (self.are_together)(&rest[len - 1], &rest[len]) {
            len += 1;
        }
        let (chunk, after) = rest.split_at_checked(len)?;
        self.rest = after;
        Some(chunk)
    }
}

/// `rest` is UTF-8.
#[device]
pub fn chars(rest: &[u8]) -> Chars<'_, u8> {
    Chars { rest }
}

#[device]
impl Iterator for Chars<'_, u8> {
    type Item = char;

    fn next(&mut self) -> Option<char> {
        let first = *self.rest.first()?;
        let len = first.leading_ones().max(1);
        let (bytes, rest) = self.rest.split_at(len as usize);
        self.rest = rest;
        let leading = u32::from(first & 0x7F >> first.leading_ones());
        char::from_u32(
            bytes[1..]
                .iter()
                .fold(leading, |code, byte| code << 6 | u32::from(byte & 0x3F)),
        )
    }
}

#[device]
impl DoubleEndedIterator for Chars<'_, u8> {
    fn next_back(&mut self) -> Option<char> {
        let (rest, last) = self.rest.split_at(
            self.rest
                .iter()
                .rposition(|byte| byte.leading_ones() != 1)?,
        );
        self.rest = rest;
        chars(last).next()
    }
}
