//! Parallel algorithms, written in the kernel language, for every back end.
//!
//! ```
//! use alpaka::{algo, prelude::*};
//!
//! let queue = alpaka::default_device()?.queue()?;
//! let (x, y) = (queue.upload(&[1.0, 2.0])?, queue.upload(&[3.0, 4.0])?);
//! let product = device_closure!(|(x, y): (f64, f64)| x * y);
//! let dot = algo::transform_reduce(&queue, (&x, &y), 0.0, product, device_closure!(|a, b| a + b))?;
//! assert_eq!(dot, 11.0);
//! # Ok::<(), alpaka::Error>(())
//! ```
//!
//! One that returns a value waits for the queue. Its form with `_into`, and all the others, only queue work.
//! Reductions and scans of floats give the same bits on every run and every device.
//! Sums and products of integers wrap, in every build.
//! `docs/algorithms.md` has the orders, the scratch memory and the speed.

mod axis;
mod elementwise;
mod even_bins;
mod gather;
mod histogram;
mod marks;
mod matmul;
mod merge;
mod operands;
mod reduce;
mod scan;
mod search;
mod segments;
mod select;
mod sort;

pub use axis::{
    exclusive_scan_axis, exclusive_sum_axis, inclusive_scan_axis, inclusive_sum_axis, reduce_axis,
    sum_axis,
};
pub use elementwise::{for_each, iota, transform};
pub use gather::{gather, scatter};
pub use histogram::{histogram, histogram_even};
pub use matmul::matmul;
pub use merge::{merge, merge_by, merge_pairs, merge_pairs_by};
pub use operands::{Inputs, Outputs};
pub use reduce::{
    argmax, argmax_into, argmin, argmin_by, argmin_by_into, argmin_into, max, max_into, min,
    min_into, product, product_into, reduce, reduce_in_order, reduce_in_order_into, reduce_into,
    sum, sum_into, transform_reduce, transform_reduce_into,
};
pub use scan::{
    exclusive_scan, exclusive_scan_in_place, exclusive_sum, exclusive_sum_in_place, inclusive_scan,
    inclusive_scan_in_place, inclusive_sum, inclusive_sum_in_place,
};
pub use search::{lower_bound, lower_bound_by, upper_bound, upper_bound_by};
pub use segments::{
    reduce_by_key, reduce_by_key_into, run_lengths, run_lengths_into, segmented_exclusive_scan,
    segmented_exclusive_sum, segmented_inclusive_scan, segmented_inclusive_sum, segmented_reduce,
    segmented_sum,
};
pub use select::{Equatable, partition, partition_into, select, select_into, unique, unique_into};
pub use sort::{
    argsort, segmented_sort, segmented_sort_pairs, sort, sort_by, sort_by_key, sort_pairs,
};

use crate::{
    Buffer, BufferMut, BufferOptions, Element, Error, HostClosure, Queue, Result, Scalar,
    device_closure,
};

/// Memory from the pool, which goes back there once the work that uses it is queued.
fn scratch<T: Element, A>(queue: &Queue<A>, len: usize) -> Result<Buffer<T, 1, A>> {
    queue.allocate(len, BufferOptions::default())
}

/// Waits for what `compute` leaves in a buffer of one element.
fn fetch<T: Element, A>(
    queue: &Queue<A>,
    compute: impl FnOnce(BufferMut<'_, T>) -> Result<()>,
) -> Result<T> {
    let mut result = scratch(queue, 1)?;
    compute((&mut result).into())?;
    Ok(queue.download(&result)?[0])
}

fn check_extents<const D: usize>(what: &str, first: [usize; D], second: [usize; D]) -> Result<()> {
    if first == second {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{what} must have equal extents, and have {first:?} and {second:?}"
    )))
}

fn check_single<T>(result: &BufferMut<'_, T>) -> Result<()> {
    match result.len() {
        1 => Ok(()),
        len => Err(Error::Invalid(format!(
            "a result needs a buffer of one element, and this has {len}; pass a part of it, such as `view_mut(..1)`"
        ))),
    }
}

fn check_index_type<I: crate::Int>(what: &str, greatest: usize) -> Result<()> {
    if greatest <= I::MAX.cast::<usize>() {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{what} may give indices up to {greatest}, and `{}` ends at {}; use a wider integer",
        std::any::type_name::<I>(),
        I::MAX
    )))
}

/// The order of [`sort()`], as a comparison.
fn ascending<K: Scalar>() -> impl HostClosure<(K, K), bool> {
    device_closure!(|a: K, b: K| a.__precedes(b))
}

const fn is_float<T: Scalar>() -> bool {
    T::__NUMBER.is_float()
}

/// Whether many of these are summed in a wider type.
const fn is_half<T: Scalar>() -> bool {
    size_of::<T>() < size_of::<T::__Total>()
}

fn cast<T: Scalar, U: Scalar>() -> impl HostClosure<(T,), U> {
    device_closure!(|value: T| value.cast::<U>())
}

/// How many elements of `T` fit in `bytes`, as a power of two within `least..=most`.
const fn fitting<T>(bytes: usize, least: usize, most: usize) -> usize {
    let count = bytes / size_of::<T>().next_power_of_two();
    if count < least {
        least
    } else if count > most {
        most
    } else {
        count
    }
}

/// Visits `start..full`, or fewer if `len` is less. The usual case is straight code, so its loads overlap.
#[crate::device]
fn up_to(start: usize, full: usize, len: usize, mut visit: impl FnMut(usize)) {
    if len >= full {
        #[unroll]
        for at in start..full {
            visit(at);
        }
    } else {
        for at in start..len {
            visit(at);
        }
    }
}
