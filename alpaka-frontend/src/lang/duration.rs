//! `Duration`, as its seconds and its nanoseconds.

#![allow(missing_docs, reason = "the methods mirror std's")]

use super::compare::{DevicePartialEq, DevicePartialOrd};
use super::iter::{DeviceIterator, DeviceSum, Term};
use super::ops::{
    DeviceAdd, DeviceAddAssign, DeviceDiv, DeviceDivAssign, DeviceMul, DeviceMulAssign, DeviceSub,
    DeviceSubAssign,
};
use super::order::Ordered;
use super::tables::{Entry, data_entry};
use super::{Data, Words};
use crate::ir::{Type, Value};
use crate::stage::Tree;
use alpaka_macros::device;
use std::cmp::Ordering;
use std::time::Duration;

const NANOS: u32 = 1_000_000_000;

// SAFETY: each method takes the seconds and then the nanoseconds.
unsafe impl Data for Duration {
    const __LEAVES: usize = 2;
    const __CLONE_IS_COPY: bool = true;

    fn __build(leaf: &mut dyn FnMut(Type) -> Value) -> Tree {
        <(u64, u32)>::__build(leaf)
    }

    fn __encode(&self, words: &mut Vec<u64>) {
        (self.as_secs(), self.subsec_nanos()).__encode(words);
    }

    fn __decode(words: &mut Words<'_>) -> Self {
        Self::new(u64::__decode(words), u32::__decode(words) % NANOS)
    }
}

impl Ordered for Duration {}

impl Entry for Duration {
    fn entry(value: Option<&Self>) -> Tree {
        data_entry(value)
    }
}

#[device]
#[twin(|_, args, _| Ok(args[0].clone()))]
fn parts(duration: Duration) -> (u64, u32) {
    (duration.as_secs(), duration.subsec_nanos())
}

/// The nanoseconds are less than a second.
#[device]
#[twin(|_, args, _| Ok(Tree::tuple(args.iter().cloned())))]
fn of_parts(seconds: u64, nanos: u32) -> Duration {
    Duration::new(seconds, nanos)
}

/// So many ticks, of which a second has `rate`.
#[device]
fn of_ticks(ticks: u64, rate: u32) -> Duration {
    of_parts(
        ticks / u64::from(rate),
        (ticks % u64::from(rate)) as u32 * (NANOS / rate),
    )
}

#[device]
fn in_ticks(duration: Duration, rate: u32) -> u128 {
    u128::from(duration.as_secs()) * u128::from(rate)
        + u128::from(duration.subsec_nanos() / (NANOS / rate))
}

#[device(extension = DurationMethods)]
impl Duration {
    #[track_caller]
    fn new(seconds: u64, nanos: u32) -> Duration {
        Self::from_secs(seconds) + Self::from_nanos(nanos.into())
    }

    fn from_secs(seconds: u64) -> Duration {
        of_parts(seconds, 0)
    }

    fn from_millis(millis: u64) -> Duration {
        of_ticks(millis, 1000)
    }

    fn from_micros(micros: u64) -> Duration {
        of_ticks(micros, 1_000_000)
    }

    fn from_nanos(nanos: u64) -> Duration {
        of_ticks(nanos, NANOS)
    }

    fn is_zero(&self) -> bool {
        *self == Duration::ZERO
    }

    fn as_secs(&self) -> u64 {
        parts(*self).0
    }

    fn subsec_nanos(&self) -> u32 {
        parts(*self).1
    }

    fn subsec_millis(&self) -> u32 {
        self.subsec_nanos() / 1_000_000
    }

    fn as_millis(&self) -> u128 {
        in_ticks(*self, 1000)
    }

    fn as_micros(&self) -> u128 {
        in_ticks(*self, 1_000_000)
    }

    fn as_nanos(&self) -> u128 {
        in_ticks(*self, NANOS)
    }

    fn as_secs_f32(&self) -> f32 {
        self.as_secs() as f32 + self.subsec_nanos() as f32 / NANOS as f32
    }

    fn as_secs_f64(&self) -> f64 {
        self.as_secs() as f64 + self.subsec_nanos() as f64 / NANOS as f64
    }

    fn checked_add(self, other: Duration) -> Option<Duration> {
        let rest = Self::from_nanos((self.subsec_nanos() + other.subsec_nanos()).into());
        Some(of_parts(
            self.as_secs()
                .checked_add(other.as_secs())?
                .checked_add(rest.as_secs())?,
            rest.subsec_nanos(),
        ))
    }

    fn checked_sub(self, other: Duration) -> Option<Duration> {
        let rest = Self::from_nanos((self.subsec_nanos() + NANOS - other.subsec_nanos()).into());
        Some(of_parts(
            self.as_secs()
                .checked_sub(other.as_secs())?
                .checked_sub(1 - rest.as_secs())?,
            rest.subsec_nanos(),
        ))
    }

    fn checked_mul(self, factor: u32) -> Option<Duration> {
        let whole = Self::from_secs(self.as_secs().checked_mul(factor.into())?);
        whole.checked_add(Self::from_nanos(
            u64::from(self.subsec_nanos()) * u64::from(factor),
        ))
    }

    fn checked_div(self, divisor: u32) -> Option<Duration> {
        let (seconds, divisor) = (self.as_secs(), u64::from(divisor));
        let rest =
            seconds.checked_rem(divisor)? * u64::from(NANOS) + u64::from(self.subsec_nanos());
        Some(of_parts(seconds / divisor, (rest / divisor) as u32))
    }

    fn saturating_sub(self, other: Duration) -> Duration {
        self.checked_sub(other).unwrap_or(Duration::ZERO)
    }

    fn abs_diff(self, other: Duration) -> Duration {
        self.checked_sub(other)
            .unwrap_or(other.saturating_sub(self))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $assign:ident $assign_method:ident $sign:tt $right:ty, $checked:ident $failure:literal;)*) => {$(
        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl $operator<$right> for Duration {
            #[track_caller]
            fn $method(self, other: $right) -> Duration {
                self.$checked(other).expect($failure)
            }
        }

        #[device(builtin)]
        #[diagnostic::do_not_recommend]
        impl $assign<$right> for Duration {
            #[track_caller]
            fn $assign_method(&mut self, other: $right) {
                *self = *self $sign other;
            }
        }
    )*};
}

operators! {
    DeviceAdd add DeviceAddAssign add_assign + Duration, checked_add "attempt to add durations with overflow";
    DeviceSub sub DeviceSubAssign sub_assign - Duration, checked_sub "attempt to subtract durations with overflow";
    DeviceMul mul DeviceMulAssign mul_assign * u32, checked_mul "attempt to multiply a duration with overflow";
    DeviceDiv div DeviceDivAssign div_assign / u32, checked_div "attempt to divide a duration by zero";
}

#[device(builtin)]
#[diagnostic::do_not_recommend]
impl DevicePartialEq for Duration {
    fn eq(&self, other: &Self) -> bool {
        parts(*self) == parts(*other)
    }
}

#[device(builtin)]
#[diagnostic::do_not_recommend]
impl DevicePartialOrd for Duration {
    const __AGREES_WITH_ORD: bool = true;

    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        parts(*self).partial_cmp(&parts(*other))
    }
}

#[device(builtin)]
#[diagnostic::do_not_recommend]
impl<A: Term<Duration>> DeviceSum<A> for Duration {
    #[track_caller]
    fn sum<I: DeviceIterator<Item = A>>(items: I) -> Self {
        items.fold(Duration::ZERO, |total, item| total + item.__value())
    }
}
