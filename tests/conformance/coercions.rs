//! Where rustc takes a `&&T` for a `&T`, it follows the outer reference at once.
//!
//! Most tests then assign the variable that held the inner one. A kernel that kept the outer reference
//! would see the new target.

#![allow(
    unused_assignments,
    clippy::borrow_deref_ref,
    clippy::needless_borrow,
    clippy::needless_late_init,
    clippy::never_loop,
    clippy::redundant_closure_call,
    clippy::unnecessary_literal_unwrap,
    reason = "these are what is tested"
)]

use crate::harness::{fault, on_each_queue};
use alpaka::prelude::*;

#[derive(Views)]
struct Job<'a> {
    at: &'a u32,
}

type Alias<'a> = &'a u32;

#[device]
fn first_of(first: &u32, second: u32) -> u32 {
    *first * 100 + second
}

#[device]
fn inner<'a>(outer: &&'a u32, leaves_early: bool) -> &'a u32 {
    if leaves_early {
        return outer;
    }
    &outer
}

#[device]
impl Job<'_> {
    fn plus(&self, first: &u32, second: u32) -> u32 {
        *self.at + first_of(first, second)
    }
}

/// `$kept` gives a value from `$at`, and `$read` reads through that after `$at` has moved on.
macro_rules! stays {
    (|$at:ident, $flag:ident| $($kept:expr => |$name:pat_param| $read:expr;)*) => {$(
        same_as_rust!([(1, 2, true), (3, 4, false)], |(old, new, $flag): (u32, u32, bool)| {
            let mut $at = &old;
            let $name = $kept;
            $at = &new;
            [$read, *$at, u32::from($flag)]
        });
    )*};
}

#[test]
fn the_parts_of_a_value_are_coerced() {
    stays! { |at, flag|
        Job { at: &at } => |job| *job.at;
        Job { at: &&&at } => |Job { at: &value }| value;
        { let pair: (&u32, u32) = (&at, 0); pair } => |pair| *pair.0;
        { let one: [&u32; 1] = [&at]; one } => |one| *one[0];
        [at, &at] => |both| *both[usize::from(flag)];
        [&at, at] => |both| *both[usize::from(flag)];
        Some::<&u32>(&at) => |some| *some.unwrap();
        { let nested: (Option<[&u32; 1]>,) = (Some([&at]),); nested } => |nested| *nested.0.unwrap()[0];
    }
}

#[test]
fn variables_are_coerced() {
    stays! { |at, flag|
        { let named: Alias = &at; named } => |named| *named;
        { let &value: &u32 = &at; value } => |value| value;
        { let late: &u32; late = &at; late } => |late| *late;
        { let mut again = at; again = &at; again } => |again| *again;
        { let mut both = [at; 2]; both[1] = &at; both } => |both| *both[1];
    }
}

#[test]
fn branches_are_coerced() {
    stays! { |at, flag|
        if flag { &at } else { at } => |either| *either;
        if flag { at } else { &at } => |either| *either;
        if true { &at } else { at } => |either| *either;
        match flag { true => &at, false => at } => |either| *either;
        'block: { if flag { break 'block at; } &at } => |either| *either;
        loop { if flag { break at; } break &at; } => |either| *either;
        Job { at: if flag { &at } else { &&at } } => |job| *job.at;
    }
}

#[test]
fn results_are_coerced() {
    stays! { |at, flag|
        inner(&at, flag) => |result| *result;
        (|| -> &u32 { &at })() => |result| *result;
        (|| { if flag { return at; } &at })() => |result| *result;
    }
}

#[test]
fn an_argument_is_coerced_before_the_next_is_evaluated() {
    same_as_rust!([(1, 2)], |(old, new): (u32, u32)| {
        let mut at = &old;
        let by_function = first_of(&at, {
            at = &new;
            *at
        });
        let by_method = Job { at: &new }.plus(&at, {
            at = &old;
            *at
        });
        let closure = |&first: &u32, second: u32| first * 100 + second;
        [
            by_function,
            by_method,
            closure(&at, {
                at = &new;
                *at
            }),
        ]
    });
}

#[test]
fn a_borrowed_block_is_coerced() {
    same_as_rust!([(1, 2)], |(old, new): (u32, u32)| {
        let mut at = &old;
        let twice: &&u32 = &{ &at };
        at = &new;
        [**twice, *at]
    });
}

#[test]
fn a_coerced_mutable_reference_writes_its_target() {
    same_as_rust!([(1, 2)], |(mut old, mut new): (u32, u32)| {
        let mut at = &mut old;
        let pair: (&mut u32,) = (&mut at,);
        *pair.0 = 10;
        at = &mut new;
        *at += 100;
        [old, new]
    });
}

#[test]
fn temporaries_live_as_long_as_in_rust() {
    same_as_rust!([5], |x: u32| {
        let (job, pair) = (Job { at: &(x + 1) }, (&(x + 2), Some(&(x + 3))));
        let either = if x > 2 { &(x + 4) } else { &(x + 5) };
        let passed = Job { at: &(x + 6) }.plus((&(x + 7), 0).0, 0);
        [*job.at, *pair.0, *pair.1.unwrap(), *either, passed]
    });
}

#[test]
fn a_coerced_index_is_checked() {
    #[kernel]
    fn put(acc: &impl Acc<1>, far: u32, mut out: ViewMut<u32>) {
        for i in acc.elements(0..1u32) {
            let (outside, inside) = (i + far, i);
            let mut at = &outside;
            let job = Job { at: &at };
            at = &inside;
            out[*job.at] = 7 + *at;
        }
    }
    on_each_queue(|queue| {
        let mut all = queue.zeros::<u32, 1>(64)?;
        queue.enqueue(FrameSpec::over(1), put(40, all.view_mut(0..4)?))?;
        assert!(fault(queue.wait()).message.contains("index 40"));
        queue.clear_error(&mut all)?;
        assert_eq!(queue.download(&all)?, [0; 64]);
        Ok(())
    });
}
