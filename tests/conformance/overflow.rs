//! Overflow in the library's own code: every device faults where Rust panics, at the kernel's line.

use crate::harness::{fault, mapped, on_each_queue};
use alpaka::prelude::*;
use std::panic::{catch_unwind, resume_unwind};

/// For each input, the devices give what plain Rust gives, or fault in this file where that panics.
macro_rules! ends_as_in_rust {
    ($inputs:expr, |$input:ident: $ty:ty| $($body:expr;)*) => {$(
        on_each_queue(|queue| {
            for $input in $inputs {
                let got = mapped(queue, &[$input], device_closure!(|$input: $ty| $body));
                match catch_unwind(|| $body) {
                    Ok(expected) => assert_eq!(got?, [expected], "{} for {}", stringify!($body), $input),
                    Err(_) if got.is_err() => assert_eq!(fault(got).location.file(), file!()),
                    Err(panic) => resume_unwind(panic),
                }
            }
            Ok(())
        });
    )*};
}

#[test]
fn an_open_range_overflows_where_std_asks_it_for_too_much() {
    ends_as_in_rust! { 0..8u8, |n: u8|
        (250u8..).zip(0..n).any(|(a, b)| a == b);
        (0..n).zip(250u8..).any(|(a, b)| a == b);
        (250u8..).take(n.into()).fold(0, |all, item| all ^ item);
        (250u8..).skip(n.into()).take(1).fold(0, |all, item| all ^ item);
        (250u8..).skip(n.into()).take(0).fold(0, |all, item| all ^ item);
        (250u8..).take(n.into()).skip(9).fold(0, |all, item| all ^ item);
        (250u8..).take(n.into()).step_by(4).fold(0, |all, item| all ^ item);
        (120i8..).step_by(2).enumerate().zip(0..n).any(|((_, item), _)| item == 0);
        (250u8..).position(|item| item == n.wrapping_add(251)).unwrap();
        { let mut last = 0; for item in 250u8.. { last = item; if item == n.wrapping_add(251) { break; } } last };
    }
}

/// std may stop a fold one step early, if it knows the length. A kernel's fold ends as std's loop does.
#[test]
fn a_fold_over_an_open_range_faults_or_gives_what_std_gives() {
    macro_rules! folds {
        (|$n:ident| $($items:expr;)*) => {$(
            on_each_queue(|queue| {
                for $n in 0..8u8 {
                    let fold = device_closure!(|$n: u8| $items.fold(0, |all, (a, b)| all ^ a ^ b));
                    let got = mapped(queue, &[$n], fold);
                    let by_loop = catch_unwind(|| for _ in $items {});
                    let by_fold = catch_unwind(|| $items.fold(0, |all, (a, b)| all ^ a ^ b));
                    match by_loop {
                        Ok(()) => assert_eq!(got?, [by_fold.unwrap()]),
                        Err(_) => assert!(fault(got).message.contains("overflow")),
                    }
                }
                Ok(())
            });
        )*};
    }
    folds! { |n|
        (250u8..).zip(0..n);
        (0..n).zip(250u8..);
        (250u8..).step_by(2).zip(0..n);
        (250u8..).zip(0..n).skip(3);
        (250u8..).zip(0..n).step_by(2);
    }
}

#[test]
fn a_fault_in_the_library_names_the_line_that_called_it() {
    faults!(
        0,
        |by: u32| Simd::<u32, 4>::splat(1) / Simd::splat(by),
        "divide by zero"
    );
    faults!(
        0,
        |by: u32| Simd::<u32, 4>::splat(1) % by,
        "divisor of zero"
    );
    faults!(
        0,
        |by: u32| {
            let mut all = Simd::<u32, 2>::splat(1);
            all /= by;
            all
        },
        "divide by zero"
    );
    faults!(
        0,
        |by: u32| [1, 2].iter().map(|item| item / by).sum::<u32>(),
        "divide by zero"
    );
    if cfg!(debug_assertions) {
        faults!(
            200,
            |item: u8| [item; 2].iter().sum::<u8>(),
            "add with overflow"
        );
        faults!(
            200,
            |item: u8| [item; 2].into_iter().product::<u8>(),
            "multiply with overflow"
        );
        faults!(
            200,
            |item: u8| Simd::<u8, 2>::splat(item).reduce_sum(),
            "add with overflow"
        );
        faults!(
            -128,
            |item: i8| Simd::<i8, 2>::splat(item).abs(),
            "negate with overflow"
        );
        faults!(
            -128,
            |item: i8| -Simd::<i8, 2>::splat(item),
            "negate with overflow"
        );
    }
}
