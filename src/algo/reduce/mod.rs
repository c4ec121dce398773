//! Reductions.

mod kernel;

use super::operands::{Inputs, len_of, on_row};
use super::{cast, check_single, fetch, is_half, scratch, transform};
use crate::{
    BufferMut, BufferRef, Element, Error, HostClosure, Queue, Result, Scalar, device_closure,
};
use kernel::{Reduction, unchanged};

/// `map` takes each item with its position. Without `start`, there must be an item.
fn run<I: Inputs<D>, T: Element, const D: usize, A>(
    queue: &Queue<A>,
    inputs: &I,
    start: Option<T>,
    map: impl HostClosure<(usize, I::Item), T>,
    combine: impl HostClosure<(T, T), T>,
    result: BufferMut<'_, T>,
) -> Result<()> {
    check_single(&result)?;
    match (len_of(inputs)?, start) {
        (0, Some(start)) => queue.fill(result, start),
        (0, None) => Err(Error::Invalid(
            "an empty input has no least or greatest element".into(),
        )),
        _ => on_row(
            inputs,
            Reduction {
                queue,
                map,
                combine,
                start,
                result,
            },
        ),
    }
}

/// Combines `start` and `map` of the inputs at each index. `start` counts once, and need be no identity.
///
/// `combine` must be associative and commute, at least up to rounding.
pub fn transform_reduce<I: Inputs<D>, T: Element, const D: usize, A>(
    queue: &Queue<A>,
    inputs: I,
    start: T,
    map: impl HostClosure<(I::Item,), T>,
    combine: impl HostClosure<(T, T), T>,
) -> Result<T> {
    fetch(queue, |result| {
        transform_reduce_into(queue, inputs, start, map, combine, result)
    })
}

/// [`transform_reduce`], into a buffer of one element.
pub fn transform_reduce_into<'a, I: Inputs<D>, T: Element, const D: usize, A>(
    queue: &Queue<A>,
    inputs: I,
    start: T,
    map: impl HostClosure<(I::Item,), T>,
    combine: impl HostClosure<(T, T), T>,
    result: impl Into<BufferMut<'a, T>>,
) -> Result<()> {
    let map = device_closure!(|_: usize, item: I::Item| map.call((item,)));
    run(queue, &inputs, Some(start), map, combine, result.into())
}

/// Combines `start` and all the elements. `start` counts once, and need be no identity.
///
/// `combine` must be associative and commute, at least up to rounding. If it does not commute, use [`reduce_in_order`].
pub fn reduce<'a, T: Element, const D: usize, A>(
    queue: &Queue<A>,
    input: impl Into<BufferRef<'a, T, D>>,
    start: T,
    combine: impl HostClosure<(T, T), T>,
) -> Result<T> {
    fetch(queue, |result| {
        reduce_into(queue, input, start, combine, result)
    })
}

/// [`reduce`], into a buffer of one element.
pub fn reduce_into<'a, 'b, T: Element, const D: usize, A>(
    queue: &Queue<A>,
    input: impl Into<BufferRef<'a, T, D>>,
    start: T,
    combine: impl HostClosure<(T, T), T>,
    result: impl Into<BufferMut<'b, T>>,
) -> Result<()> {
    run(
        queue,
        &input.into(),
        Some(start),
        unchanged(),
        combine,
        result.into(),
    )
}

/// As [`reduce`], with `start` first and the elements in their order, so `combine` need not commute.
pub fn reduce_in_order<'a, T: Element, A>(
    queue: &Queue<A>,
    input: impl Into<BufferRef<'a, T>>,
    start: T,
    combine: impl HostClosure<(T, T), T>,
) -> Result<T> {
    fetch(queue, |result| {
        reduce_in_order_into(queue, input, start, combine, result)
    })
}

/// [`reduce_in_order`], into a buffer of one element.
pub fn reduce_in_order_into<'a, 'b, T: Element, A>(
    queue: &Queue<A>,
    input: impl Into<BufferRef<'a, T>>,
    start: T,
    combine: impl HostClosure<(T, T), T>,
    result: impl Into<BufferMut<'b, T>>,
) -> Result<()> {
    let (input, result) = (input.into(), result.into());
    check_single(&result)?;
    if input.is_empty() {
        return queue.fill(result, start);
    }
    let prefixes = super::scan::prefixes_of_tiles(queue, input, Some(start), combine)?;
    queue.copy(prefixes.view(prefixes.len() - 1..)?, result)
}

macro_rules! totals {
    ($($(#[$doc:meta])* $name:ident $into:ident $start:ident $method:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, T: Scalar, const D: usize, A>(queue: &Queue<A>, input: impl Into<BufferRef<'a, T, D>>) -> Result<T> {
            fetch(queue, |result| $into(queue, input, result))
        }

        #[doc = concat!("[`", stringify!($name), "`], into a buffer of one element.")]
        pub fn $into<'a, 'b, T: Scalar, const D: usize, A>(
            queue: &Queue<A>,
            input: impl Into<BufferRef<'a, T, D>>,
            result: impl Into<BufferMut<'b, T>>,
        ) -> Result<()> {
            if const { is_half::<T>() } {
                let (result, mut total) = (result.into(), scratch(queue, 1)?);
                check_single(&result)?;
                let combine = device_closure!(|a: T::__Total, b: T::__Total| a.$method(b));
                transform_reduce_into(queue, input.into(), Scalar::$start, cast(), combine, &mut total)?;
                transform(queue, &total, result, cast())
            } else {
                reduce_into(queue, input, T::$start, device_closure!(|a: T, b: T| a.$method(b)), result)
            }
        }
    )*};
}

totals! {
    /// The sum of the elements. Integers wrap, and half floats are summed in `f32`. That of no floats is `-0.0`, as in std.
    sum sum_into __EMPTY_SUM __plus;
    /// The product of the elements. Integers wrap.
    product product_into ONE __times;
}

/// Nothing for an empty input, or else what `compute` finds.
fn fetch_unless_empty<T: Element, R: Element, const D: usize, A>(
    queue: &Queue<A>,
    input: BufferRef<'_, T, D>,
    compute: impl FnOnce(BufferMut<'_, R>) -> Result<()>,
) -> Result<Option<R>> {
    if input.is_empty() {
        queue.wait().map(|()| None)
    } else {
        fetch(queue, compute).map(Some)
    }
}

/// The first element than which no other `is_less`, with its position, the last index fastest.
///
/// `is_less` must be a strict weak order, as `<` is for integers.
pub fn argmin_by<'a, T: Element, const D: usize, A>(
    queue: &Queue<A>,
    input: impl Into<BufferRef<'a, T, D>>,
    is_less: impl HostClosure<(T, T), bool>,
) -> Result<Option<(usize, T)>> {
    let input = input.into();
    fetch_unless_empty(queue, input, |result| {
        argmin_by_into(queue, input, is_less, result)
    })
}

/// [`argmin_by`], into a buffer of one element. An empty input is an error.
pub fn argmin_by_into<'a, 'b, T: Element, const D: usize, A>(
    queue: &Queue<A>,
    input: impl Into<BufferRef<'a, T, D>>,
    is_less: impl HostClosure<(T, T), bool>,
    result: impl Into<BufferMut<'b, (usize, T)>>,
) -> Result<()> {
    let first_best = device_closure!(|a: (usize, T), b: (usize, T)| {
        let (early, late) = if a.0 < b.0 { (a, b) } else { (b, a) };
        if is_less.call((late.1, early.1)) {
            late
        } else {
            early
        }
    });
    let numbered = device_closure!(|position: usize, value: T| (position, value));
    run(
        queue,
        &input.into(),
        None,
        numbered,
        first_best,
        result.into(),
    )
}

macro_rules! extremes {
    ($($word:literal $name:ident $into:ident $arg:ident $arg_into:ident $op:tt;)*) => {$(
        #[doc = concat!("The ", $word, " element. A NaN loses against a number, and `-0.0` is less than `0.0`.")]
        pub fn $name<'a, T: Scalar, const D: usize, A>(queue: &Queue<A>, input: impl Into<BufferRef<'a, T, D>>) -> Result<Option<T>> {
            let input = input.into();
            fetch_unless_empty(queue, input, |result| $into(queue, input, result))
        }

        #[doc = concat!("[`", stringify!($name), "`], into a buffer of one element. An empty input is an error.")]
        pub fn $into<'a, 'b, T: Scalar, const D: usize, A>(
            queue: &Queue<A>,
            input: impl Into<BufferRef<'a, T, D>>,
            result: impl Into<BufferMut<'b, T>>,
        ) -> Result<()> {
            run(queue, &input.into(), None, unchanged(), device_closure!(|a: T, b: T| a.$name(b)), result.into())
        }

        #[doc = concat!("The first ", $word, " element with its position, the last index fastest. A NaN loses against a number.")]
        pub fn $arg<'a, T: Scalar, const D: usize, A>(queue: &Queue<A>, input: impl Into<BufferRef<'a, T, D>>) -> Result<Option<(usize, T)>> {
            let input = input.into();
            fetch_unless_empty(queue, input, |result| $arg_into(queue, input, result))
        }

        #[doc = concat!("[`", stringify!($arg), "`], into a buffer of one element. An empty input is an error.")]
        #[allow(clippy::eq_op, reason = "a test for NaN that integers compile too")]
        pub fn $arg_into<'a, 'b, T: Scalar, const D: usize, A>(
            queue: &Queue<A>,
            input: impl Into<BufferRef<'a, T, D>>,
            result: impl Into<BufferMut<'b, (usize, T)>>,
        ) -> Result<()> {
            argmin_by_into(queue, input, device_closure!(|a: T, b: T| (a $op b) | ((b != b) & (a == a))), result)
        }
    )*};
}

extremes! {
    "least" min min_into argmin argmin_into <;
    "greatest" max max_into argmax argmax_into >;
}
