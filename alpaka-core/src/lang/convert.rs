//! `From`, `Into` and `Default`.

#![allow(missing_docs, reason = "each trait mirrors the std trait in its name")]

use super::lookup::HostMethods;
use super::unknown::{ask_host, asks_again, unknown};
use super::{Constant, Data, Element, Primitive};
use crate::ir::Value;
use crate::stage::{Flow, Stage, Tree, arithmetic};
use alpaka_macros::device;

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
impl<T: Primitive, U: Primitive + From<T>> DeviceFrom<T> for U {
    #[twin(|stage, args, _| arithmetic::cast(stage, U::__TYPE, args))]
    fn from(value: T) -> Self {
        value.into()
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
    #[twin(|_, _, _| Ok(Self::__build(&mut |ty| Value::of(ty, 0))))]
    fn zeroed() -> Self {
        // SAFETY: zeros are a valid value of every element.
        unsafe { std::mem::zeroed() }
    }
}

#[device(builtin)]
impl<T: Element> ElementMethods for T {}
