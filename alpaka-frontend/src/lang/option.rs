//! The methods of `Option` and `bool`.

#![allow(missing_docs, reason = "the methods mirror std's")]
#![allow(
    clippy::style,
    clippy::complexity,
    reason = "these are the definitions"
)]

use super::convert::DeviceDefault;
use super::{Data, iter};
use crate::stage::{Stop, Tree, refuse};
use alpaka_macros::device;
use std::mem;

/// Faults with `message` unless `holds`.
#[device]
#[track_caller]
#[twin(|stage, args, site| {
    let Some(message) = stage.known_text(&args[1]) else {
        return refuse("the message of `expect` must be a literal or a constant");
    };
    stage.require_that(args[0].scalar()?, message, site).map(|()| Tree::unit())
})]
fn require(holds: bool, message: &str) {
    if !holds {
        crate::native::raise(message.into(), std::panic::Location::caller())
    }
}

/// The value of an `Option` that has one.
#[device]
#[twin(|_, args, _| args[0].payload("Some").ok_or(Stop::Diverged))]
fn value_of<T>(option: Option<T>) -> T {
    option.expect("it has just been tested")
}

#[device(extension = OptionMethods)]
impl<T> Option<T> {
    fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }

    fn is_none(&self) -> bool {
        matches!(self, None)
    }

    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, test)
    }

    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, test)
    }

    fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self {
            Some(value)
        } else {
            None
        }
    }

    fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self {
            Some(value)
        } else {
            None
        }
    }

    #[track_caller]
    fn expect(self, message: &str) -> T {
        require(self.is_some(), message);
        value_of(self)
    }

    #[track_caller]
    fn unwrap(self) -> T {
        self.expect("called `Option::unwrap()` on a `None` value")
    }

    fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self {
            value
        } else {
            default
        }
    }

    fn unwrap_or_else(self, default: impl FnOnce() -> T) -> T {
        if let Some(value) = self {
            value
        } else {
            default()
        }
    }

    fn unwrap_or_default(self) -> T
    where
        T: DeviceDefault,
    {
        if let Some(value) = self {
            value
        } else {
            T::default()
        }
    }

    fn map<U, F: FnOnce(T) -> U>(self, map: F) -> Option<U> {
        if let Some(value) = self {
            Some(map(value))
        } else {
            None
        }
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, map: F) -> U {
        if let Some(value) = self {
            map(value)
        } else {
            default
        }
    }

    fn map_or_else<U>(self, default: impl FnOnce() -> U, map: impl FnOnce(T) -> U) -> U {
        if let Some(value) = self {
            map(value)
        } else {
            default()
        }
    }

    fn inspect(self, visit: impl FnOnce(&T)) -> Option<T> {
        if let Some(value) = &self {
            visit(value);
        }
        self
    }

    fn ok_or<E>(self, error: E) -> Result<T, E> {
        if let Some(value) = self {
            Ok(value)
        } else {
            Err(error)
        }
    }

    fn ok_or_else<E>(self, error: impl FnOnce() -> E) -> Result<T, E> {
        if let Some(value) = self {
            Ok(value)
        } else {
            Err(error())
        }
    }

    fn and<U>(self, other: Option<U>) -> Option<U> {
        if self.is_some() { other } else { None }
    }

    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, next: F) -> Option<U> {
        if let Some(value) = self {
            next(value)
        } else {
            None
        }
    }

    fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self } else { other }
    }

    fn or_else(self, other: impl FnOnce() -> Option<T>) -> Option<T> {
        if self.is_some() { self } else { other() }
    }

    fn xor(self, other: Option<T>) -> Option<T> {
        if self.is_some() == other.is_some() {
            None
        } else {
            self.or(other)
        }
    }

    fn filter(self, keep: impl FnOnce(&T) -> bool) -> Option<T> {
        let value = self?;
        keep(&value).then_some(value)
    }

    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }

    fn take(&mut self) -> Option<T> {
        mem::replace(self, None)
    }

    fn take_if(&mut self, test: impl FnOnce(&mut T) -> bool) -> Option<T> {
        if self.as_mut().is_some_and(test) {
            self.take()
        } else {
            None
        }
    }

    fn replace(&mut self, value: T) -> Option<T> {
        mem::replace(self, Some(value))
    }

    fn insert(&mut self, value: T) -> &mut T {
        self.replace(value);
        value_of(self.as_mut())
    }

    fn get_or_insert(&mut self, value: T) -> &mut T {
        self.get_or_insert_with(|| value)
    }

    fn get_or_insert_with(&mut self, value: impl FnOnce() -> T) -> &mut T {
        if self.is_none() {
            self.replace(value());
        }
        value_of(self.as_mut())
    }

    fn iter(&self) -> iter::Optional<&T> {
        iter::optional(self.as_ref())
    }

    fn iter_mut(&mut self) -> iter::Optional<&mut T> {
        iter::optional(self.as_mut())
    }
}

#[device(extension = OptionOfReferenceMethods)]
impl<T> Option<&T> {
    fn copied(self) -> Option<T>
    where
        T: Copy,
    {
        self.map(|value| *value)
    }

    fn cloned(self) -> Option<T>
    where
        T: Data,
    {
        self.map(|value| value.clone())
    }
}

#[device(extension = NestedOptionMethods)]
impl<T> Option<Option<T>> {
    fn flatten(self) -> Option<T> {
        self?
    }
}

#[device(extension = OptionOfPairMethods)]
impl<A, B> Option<(A, B)> {
    fn unzip(self) -> (Option<A>, Option<B>) {
        self.map_or((None, None), |(a, b)| (Some(a), Some(b)))
    }
}

#[device(extension = OptionOfResultMethods)]
impl<T, E> Option<Result<T, E>> {
    fn transpose(self) -> Result<Option<T>, E> {
        self.map_or(Ok(None), |result| result.map(|value| Some(value)))
    }
}

#[device(extension = BoolMethods)]
impl bool {
    fn then<T>(self, value: impl FnOnce() -> T) -> Option<T> {
        if self { Some(value()) } else { None }
    }

    #[twin(|_, args, _| Ok(Tree::option(args[0].scalar()?, args[1].clone())))]
    fn then_some<T>(self, value: T) -> Option<T> {
        self.then_some(value)
    }
}
