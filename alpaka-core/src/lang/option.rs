//! The methods of `Option`, `Result` and `bool`.

#![allow(missing_docs, reason = "the methods mirror std's")]

use super::Data;
use alpaka_macros::device;

#[device(builtin)]
pub trait OptionMethods<T>: Sized {
    fn is_some(&self) -> bool;
    fn is_none(&self) -> bool;
    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool;
    #[track_caller]
    fn unwrap(self) -> T;
    fn unwrap_or(self, default: T) -> T;
    fn unwrap_or_else(self, default: impl FnOnce() -> T) -> T;
    fn map<U: Data>(self, map: impl FnOnce(T) -> U) -> Option<U>;
    fn map_or<U>(self, default: U, map: impl FnOnce(T) -> U) -> U;
    fn and_then<U: Data>(self, next: impl FnOnce(T) -> Option<U>) -> Option<U>;
    fn or(self, other: Self) -> Self;
    fn filter(self, keep: impl FnOnce(&T) -> bool) -> Self
    where
        T: Data;
    fn take(&mut self) -> Self
    where
        T: Data;
}

#[device(builtin)]
#[allow(
    clippy::manual_map,
    clippy::manual_unwrap_or,
    clippy::redundant_pattern_matching,
    clippy::manual_filter,
    reason = "these are the definitions"
)]
impl<T> OptionMethods<T> for Option<T> {
    fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }

    fn is_none(&self) -> bool {
        matches!(self, None)
    }

    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, test)
    }

    #[track_caller]
    fn unwrap(self) -> T {
        let Some(value) = self else {
            panic!("called `Option::unwrap()` on a `None` value")
        };
        value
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

    fn map<U: Data>(self, map: impl FnOnce(T) -> U) -> Option<U> {
        Some(map(self?))
    }

    fn map_or<U>(self, default: U, map: impl FnOnce(T) -> U) -> U {
        if let Some(value) = self {
            map(value)
        } else {
            default
        }
    }

    fn and_then<U: Data>(self, next: impl FnOnce(T) -> Option<U>) -> Option<U> {
        next(self?)
    }

    fn or(self, other: Self) -> Self {
        if self.is_some() { self } else { other }
    }

    fn filter(self, keep: impl FnOnce(&T) -> bool) -> Self
    where
        T: Data,
    {
        if keep(&self?) { self } else { None }
    }

    fn take(&mut self) -> Self
    where
        T: Data,
    {
        let taken = *self;
        *self = None;
        taken
    }
}

#[device(builtin)]
pub trait BoolMethods {
    fn then<T: Data>(self, value: impl FnOnce() -> T) -> Option<T>;
    fn then_some<T: Data>(self, value: T) -> Option<T>;
}

#[device(builtin)]
impl BoolMethods for bool {
    fn then<T: Data>(self, value: impl FnOnce() -> T) -> Option<T> {
        if self { Some(value()) } else { None }
    }

    fn then_some<T: Data>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}

/// The only `Result` that a kernel meets is that of `compare_exchange`.
#[device(builtin)]
pub trait ResultMethods<T>: Sized {
    fn is_ok(&self) -> bool;
    fn is_err(&self) -> bool;
    fn ok(self) -> Option<T>;
    fn unwrap_or_else(self, default: impl FnOnce(T) -> T) -> T;
}

#[device(builtin)]
#[allow(
    clippy::manual_ok_err,
    clippy::redundant_pattern_matching,
    reason = "these are the definitions"
)]
impl<T: Data> ResultMethods<T> for Result<T, T> {
    fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }

    fn is_err(&self) -> bool {
        !self.is_ok()
    }

    fn ok(self) -> Option<T> {
        if let Ok(value) = self {
            Some(value)
        } else {
            None
        }
    }

    fn unwrap_or_else(self, default: impl FnOnce(T) -> T) -> T {
        match self {
            Ok(value) => value,
            Err(value) => default(value),
        }
    }
}
