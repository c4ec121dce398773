//! `place op= value` takes the value first for primitives, and the place first for any other type.

#![allow(clippy::op_ref, reason = "a reference is no primitive")]

use alpaka::prelude::*;
use std::ops::AddAssign;

#[derive(Clone, Copy, Debug, Element)]
struct Count(u32);

#[device]
impl AddAssign<u32> for Count {
    fn add_assign(&mut self, more: u32) {
        self.0 += more;
    }
}

#[device]
fn bump(next: &mut usize) -> usize {
    *next += 1;
    *next - 1
}

#[device]
fn item<T>(items: &mut [T; 2], at: usize) -> &mut T {
    &mut items[at]
}

/// Runs the statement on an array of each kind of item.
macro_rules! for_both_kinds {
    (|$items:ident, $next:ident| $($update:expr;)*) => {$(
        same_as_rust!([0], |start: usize| {
            let numbers = { let (mut $items, mut $next) = ([0u32; 2], start); $update; ($items, $next) };
            let counts = { let (mut $items, mut $next) = ([Count(0); 2], start); $update; ($items, $next) };
            (numbers, counts)
        });
    )*};
}

#[test]
fn the_types_decide_which_side_comes_first() {
    for_both_kinds! { |items, next|
        items[next] += { next += 1; 5 };
        items[bump(&mut next)] += 5 + next as u32;
        items[bump(&mut next)] += 5 + bump(&mut next) as u32;
        items[next] += 5 + bump(&mut next) as u32;
    }
}

#[test]
fn a_reference_on_the_right_puts_the_place_first() {
    same_as_rust!([0], |start: usize| {
        let (mut items, mut next) = ([0u32; 2], start);
        items[next] += &(5 + bump(&mut next) as u32);
        items
    });
}

#[test]
fn a_type_parameter_puts_the_place_first() {
    macro_rules! generic {
        ($(#[$device:meta])? $name:ident) => {
            $(#[$device])?
            fn $name<T: Copy + AddAssign>(mut items: [T; 2], mut next: usize, more: T) -> [T; 2] {
                items[next] += { next += 1; more };
                items[next] += more;
                items
            }
        };
    }
    generic!(plain);
    generic!(
        #[device]
        in_kernel
    );
    gives!(|next: usize| in_kernel([0u32; 2], next, 5); 0 => plain([0u32; 2], 0, 5));
}

#[test]
fn the_place_is_checked_before_a_value_that_leaves() {
    faults!(
        2usize,
        |at: usize| {
            let mut counts = [Count(0); 2];
            counts[at] += if at > 1 { return 0 } else { 1 };
            counts[0].0
        },
        "index 2"
    );
}

#[test]
fn primitives_may_use_what_a_call_in_the_place_borrows() {
    same_as_rust!([0], |start: usize| {
        let (mut items, mut next) = ([3u32, 4], start);
        *item(&mut items, next) += items[0];
        *item(&mut items, next) += bump(&mut next) as u32 + 10;
        items
    });
}

#[test]
fn a_place_may_start_with_a_call_where_the_order_does_not_show() {
    same_as_rust!([0], |start: usize| {
        let (mut counts, mut next, mut other) = ([Count(0); 2], start, 7);
        *item(&mut counts, bump(&mut next).pow(1)) += start.pow(2) as u32 + 3;
        *item(&mut counts, next) += (bump(&mut other) + next) as u32;
        counts
    });
}

#[test]
fn a_call_in_the_place_whose_order_would_show_is_refused() {
    refused!(
        |start: usize| {
            let (mut counts, mut next) = ([Count(0); 2], start);
            *item(&mut counts, next) += bump(&mut next) as u32;
            counts
        },
        "a `let` of its own"
    );
}

#[test]
fn a_value_that_moves_its_place_is_refused() {
    refused!(
        |more: u32| {
            let (mut first, mut second) = (Count(0), Count(0));
            let mut count = &mut first;
            *count += {
                count = &mut second;
                more
            };
            count.0
        },
        "a `let` of its own"
    );
}
