//! The methods of `Result`, and `?`.

#![allow(missing_docs, reason = "the methods mirror std's")]
#![allow(
    clippy::style,
    clippy::complexity,
    reason = "these are the definitions"
)]

use super::convert::{DeviceDefault, DeviceFrom, or_empty_error};
use alpaka_macros::device;

/// std's `Try`, which is unstable.
#[device(builtin)]
#[diagnostic::on_unimplemented(
    message = "in a kernel, `?` takes an `Option` or a `Result`, and this is `{Self}`"
)]
pub trait Try: FromResidual<Self::Residual> {
    type Output;
    type Residual;

    fn branch(self) -> Result<Self::Output, Self::Residual>;
    fn from_output(output: Self::Output) -> Self;
}

#[device(builtin)]
#[diagnostic::on_unimplemented(
    message = "this `?` cannot leave a function that returns `{Self}`",
    note = "it needs an `Option` for an `Option`, and for a `Result` one whose error has a `#[device] impl From` for this error"
)]
pub trait FromResidual<R>: Sized {
    fn from_residual(residual: R) -> Self;
}

/// What `?` makes of `None`.
pub struct NoValue;

#[device(builtin)]
impl<T> Try for Option<T> {
    type Output = T;
    type Residual = NoValue;

    #[twin(|_, args, _| or_empty_error(&args[0]))]
    fn branch(self) -> Result<T, NoValue> {
        self.ok_or(NoValue)
    }

    fn from_output(output: T) -> Self {
        Some(output)
    }
}

#[device(builtin)]
#[diagnostic::do_not_recommend]
impl<T> FromResidual<NoValue> for Option<T> {
    fn from_residual(_: NoValue) -> Self {
        None
    }
}

#[device(builtin)]
impl<T, E> Try for Result<T, E> {
    type Output = T;
    type Residual = E;

    fn branch(self) -> Self {
        self
    }

    fn from_output(output: T) -> Self {
        Ok(output)
    }
}

#[device(builtin)]
#[diagnostic::do_not_recommend]
impl<T, E, F: DeviceFrom<E>> FromResidual<E> for Result<T, F> {
    fn from_residual(error: E) -> Self {
        Err(<F as DeviceFrom<E>>::from(error))
    }
}

#[device(extension = ResultMethods)]
impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }

    fn is_err(&self) -> bool {
        !self.is_ok()
    }

    fn is_ok_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.ok().is_some_and(test)
    }

    fn is_err_and(self, test: impl FnOnce(E) -> bool) -> bool {
        self.err().is_some_and(test)
    }

    fn ok(self) -> Option<T> {
        if let Ok(value) = self {
            Some(value)
        } else {
            None
        }
    }

    fn err(self) -> Option<E> {
        if let Err(error) = self {
            Some(error)
        } else {
            None
        }
    }

    fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    #[track_caller]
    fn expect(self, message: &str) -> T {
        self.ok().expect(message)
    }

    #[track_caller]
    fn expect_err(self, message: &str) -> E {
        self.err().expect(message)
    }

    #[track_caller]
    fn unwrap(self) -> T {
        self.expect("called `Result::unwrap()` on an `Err` value")
    }

    #[track_caller]
    fn unwrap_err(self) -> E {
        self.expect_err("called `Result::unwrap_err()` on an `Ok` value")
    }

    fn unwrap_or(self, default: T) -> T {
        if let Ok(value) = self { value } else { default }
    }

    fn unwrap_or_else(self, default: impl FnOnce(E) -> T) -> T {
        self.map_or_else(default, |value| value)
    }

    fn unwrap_or_default(self) -> T
    where
        T: DeviceDefault,
    {
        self.ok().unwrap_or_default()
    }

    fn map<U, F: FnOnce(T) -> U>(self, map: F) -> Result<U, E> {
        self.and_then(|value| Ok(map(value)))
    }

    fn map_err<F, O: FnOnce(E) -> F>(self, map: O) -> Result<T, F> {
        self.or_else(|error| Err(map(error)))
    }

    fn map_or<U>(self, default: U, map: impl FnOnce(T) -> U) -> U {
        if let Ok(value) = self {
            map(value)
        } else {
            default
        }
    }

    fn map_or_else<U>(self, default: impl FnOnce(E) -> U, map: impl FnOnce(T) -> U) -> U {
        match self {
            Ok(value) => map(value),
            Err(error) => default(error),
        }
    }

    fn inspect(self, visit: impl FnOnce(&T)) -> Result<T, E> {
        if let Ok(value) = &self {
            visit(value);
        }
        self
    }

    fn inspect_err(self, visit: impl FnOnce(&E)) -> Result<T, E> {
        if let Err(error) = &self {
            visit(error);
        }
        self
    }

    fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        self.and_then(|_| other)
    }

    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, next: F) -> Result<U, E> {
        self.map_or_else(|error| Err(error), next)
    }

    fn or<F>(self, other: Result<T, F>) -> Result<T, F> {
        self.or_else(|_| other)
    }

    fn or_else<F, O: FnOnce(E) -> Result<T, F>>(self, other: O) -> Result<T, F> {
        self.map_or_else(other, |value| Ok(value))
    }
}

#[device(extension = ResultOfReferenceMethods)]
impl<T: Copy, E> Result<&T, E> {
    fn copied(self) -> Result<T, E> {
        self.map(|value| *value)
    }
}

#[device(extension = NestedResultMethods)]
impl<T, E> Result<Result<T, E>, E> {
    fn flatten(self) -> Result<T, E> {
        self.and_then(|inner| inner)
    }
}

#[device(extension = ResultOfOptionMethods)]
impl<T, E> Result<Option<T>, E> {
    fn transpose(self) -> Option<Result<T, E>> {
        self.map_or_else(
            |error| Some(Err(error)),
            |option| option.map(|value| Ok(value)),
        )
    }
}
