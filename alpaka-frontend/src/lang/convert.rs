//! `From`, `TryFrom`, their `Into`s, and `Default`.

#![allow(missing_docs, reason = "each trait mirrors the std trait in its name")]

use super::lookup::HostMethods;
use super::num_cast::num_cast;
use super::unknown::{ask_host, asks_again, unknown};
use super::{Constant, Data, Element, Int, Literal, zeros};
use crate::ir::{CompareOp, Value};
use crate::stage::{Flow, Layout, Place, Stage, Tree, arithmetic};
use crate::twin::ast::Site;
use crate::twin::{Call, never};
use alpaka_macros::device;
use std::array::TryFromSliceError;

#[device(builtin)]
#[diagnostic::on_unimplemented(
    message = "kernels cannot convert `{T}` to `{Self}`",
    note = "put `#[device]` on the `impl From`"
)]
#[doc(hidden)]
pub trait DeviceFrom<T>: From<T> {
    /// Whether `T` has a host method `into`.
    const __HOST_METHODS: HostMethods = &[];

    fn from(value: T) -> Self;
}

#[device(builtin)]
#[diagnostic::do_not_recommend]
impl<T> DeviceFrom<T> for T {
    fn from(value: T) -> Self {
        value
    }
}

macro_rules! widenings {
    ($($from:ty: $($to:ty)*;)*) => {$($(
        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl DeviceFrom<$from> for $to {
            #[twin(widen::<Self>)]
            fn from(value: $from) -> Self {
                value.into()
            }
        }
    )*)*};
}

fn widen<T: Literal>(stage: &mut Stage, args: &[Tree], _site: Site) -> Flow<Tree> {
    arithmetic::convert(stage, T::__NUMBER, &args[0])
}

widenings! {
    bool: i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64;
    i8: i16 i32 i64 i128 isize f32 f64;
    i16: i32 i64 i128 isize f32 f64;
    i32: i64 i128 f64;
    i64: i128;
    u8: i16 i32 i64 i128 isize u16 u32 u64 u128 usize f32 f64 char;
    u16: i32 i64 i128 u32 u64 u128 usize f32 f64;
    u32: i64 i128 u64 u128 f64;
    u64: i128 u128;
    f32: f64;
    char: u32 u64 u128;
}

#[device(builtin)]
#[diagnostic::on_unimplemented(
    message = "kernels cannot try to convert `{T}` to `{Self}`",
    note = "put `#[device]` on the `impl TryFrom`"
)]
#[doc(hidden)]
pub trait DeviceTryFrom<T>: TryFrom<T> {
    fn try_from(value: T) -> Result<Self, Self::Error>;
}

/// The `Result` for an `Option`, with an error that holds nothing.
pub(super) fn or_empty_error(option: &Tree) -> Flow<Tree> {
    Ok(Tree::result(
        option.scalar()?,
        option.payload("Some"),
        Some(Tree::unit()),
    ))
}

#[device(builtin)]
impl<T: Int, U: Int + TryFrom<T>> DeviceTryFrom<T> for U {
    #[twin(|stage, args, site| {
        let callee = Call::callee_of(|| num_cast::__device_call::<T, U>(never()));
        or_empty_error(&stage.call(callee, args.to_vec(), site)?)
    })]
    fn try_from(value: T) -> Result<Self, Self::Error> {
        value.try_into()
    }
}

/// A reference to the array that `slice` is, and whether it has that length.
fn as_array<const N: usize>(stage: &mut Stage, slice: &Tree) -> Flow<(Tree, Value)> {
    let mut fits = Value::bool(false);
    let array = stage.reshape(slice, |stage, item, len| {
        fits = stage.ir.compare(CompareOp::Eq, len, Value::index(N));
        Ok((Layout::Array(item.clone().into(), N), None))
    })?;
    Ok((array, fits))
}

#[device(builtin)]
impl<'a, T: Copy, const N: usize> DeviceTryFrom<&'a [T]> for [T; N] {
    #[twin(|stage, args, _| {
        let (array, fits) = as_array::<N>(stage, &args[0])?;
        or_empty_error(&stage.optional(fits, |stage| stage.read(&Place::Memory(array.pointer()?.clone())))?)
    })]
    fn try_from(slice: &'a [T]) -> Result<Self, TryFromSliceError> {
        slice.try_into()
    }
}

macro_rules! array_references {
    ($($($unique:ident)?;)*) => {$(
        #[device(builtin)]
        impl<'a, T, const N: usize> DeviceTryFrom<&'a $($unique)? [T]> for &'a $($unique)? [T; N] {
            #[twin(|stage, args, _| {
                let (array, fits) = as_array::<N>(stage, &args[0])?;
                or_empty_error(&Tree::option(fits, array))
            })]
            fn try_from(slice: &'a $($unique)? [T]) -> Result<Self, TryFromSliceError> {
                slice.try_into()
            }
        }
    )*};
}

array_references!(; mut;);

#[device(builtin)]
#[doc(hidden)]
pub trait DeviceTryInto<U>: TryInto<U> {
    fn try_into(self) -> Result<U, Self::Error>;
}

#[device(builtin)]
impl<T, U: DeviceTryFrom<T>> DeviceTryInto<U> for T {
    fn try_into(self) -> Result<U, U::Error> {
        <U as DeviceTryFrom<T>>::try_from(self)
    }
}

#[device(builtin)]
#[doc(hidden)]
pub trait DeviceInto<U>: Sized {
    fn into(self) -> U;
}

#[device(builtin)]
impl<T, U: DeviceFrom<T>> DeviceInto<U> for T {
    #[host_methods(<U as DeviceFrom<T>>::__HOST_METHODS)]
    fn into(self) -> U {
        <U as DeviceFrom<T>>::from(self)
    }
}

#[device(builtin)]
#[doc(hidden)]
pub trait DeviceDefault: Data + Default {
    // It takes nothing, so the host can work it out, derived or not.
    #[host_methods(Self::__HOST_METHODS)]
    #[twin(|stage, _, _| stage_default::<Self>(stage))]
    fn default() -> Self {
        Self::default()
    }
}

fn stage_default<T: Data + Default>(stage: &mut Stage) -> Flow<Tree> {
    if asks_again(stage) {
        Ok(T::__build(&mut |ty| unknown(stage, ty)))
    } else {
        Ok(ask_host::<T, _>("the `default`", T::default)?.tree())
    }
}

#[device(builtin)]
impl<T: Data + Default> DeviceDefault for T {}

#[device(builtin)]
#[doc(hidden)]
pub trait ElementMethods: Element {
    /// A value for generic code to start an array with.
    #[host_methods(Self::__HOST_METHODS)]
    #[twin(|_, _, _| Ok(zeros::<Self>()))]
    fn zeroed() -> Self {
        // SAFETY: zeros are a valid value of every element.
        unsafe { std::mem::zeroed() }
    }
}

#[device(builtin)]
impl<T: Element> ElementMethods for T {}
