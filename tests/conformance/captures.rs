//! Closures whose variables change after they are made: each means what it does in Rust, or is refused.

#![allow(
    unused_assignments,
    unused_variables,
    reason = "a closure has taken the earlier value"
)]

use alpaka::prelude::*;

const STALE: &str = "is assigned before a call of it";

static NINE: u32 = 9;

#[derive(Views)]
struct Token {
    value: u32,
}

#[test]
fn a_closure_that_kept_an_earlier_value_is_refused() {
    refused!(
        |x: u32| {
            let mut chosen = &x;
            let read = || *chosen;
            chosen = &NINE;
            read()
        },
        STALE
    );
    refused!(
        |x: u32| {
            let mut range = 0..x;
            let count = || range.count();
            range = 0..9;
            count()
        },
        STALE
    );
    refused!(
        |x: u32| {
            let mut pair = (Token { value: x }, 0u8);
            let open = || {
                let token = pair.0;
                token.value
            };
            pair.0 = Token { value: 9 };
            open()
        },
        STALE
    );
}

#[test]
fn so_is_one_whose_variable_changes_by_a_longer_way() {
    refused!(
        |x: u32| {
            let (mut chosen, mut sum) = (&x, 0);
            let read = || *chosen;
            for _ in 0..2u32 {
                sum += read();
                chosen = &NINE;
            }
            sum
        },
        STALE
    );
    refused!(
        |x: u32| {
            let (mut chosen, mut other) = (&x, &NINE);
            let mut outer = &mut other;
            outer = &mut chosen;
            let read = || **outer;
            chosen = &NINE;
            read()
        },
        STALE
    );
    refused!(
        |x: u32| {
            let mut chosen = &x;
            let read = |place: &mut &u32| {
                *place = &self::NINE;
                *chosen
            };
            read(&mut chosen)
        },
        STALE
    );
}

#[test]
fn references_may_change_where_no_closure_keeps_them() {
    same_as_rust!([1, 20], |x: u32| {
        let values = [3, x, 5];
        let (mut best, mut other, mut moved) = (&values[0], &x, &x);
        values.iter().for_each(|value| {
            if *value > *best {
                best = value
            }
        });
        let (read, copied) = (|| *best, move || *moved);
        let mut sum = 0;
        for value in &values {
            let here = || *other;
            sum += read() + here() + copied();
            (other, moved) = (value, value);
        }
        best = other;
        (sum, *best)
    });
}

#[test]
fn each_copy_of_a_closure_has_its_own_state() {
    same_as_rust!([1, 20], |x: u32| {
        let mut count = x;
        let next = move || {
            count += 1;
            count
        };
        let (mut pair, [mut first, mut second]) = ((next, next), [next; 2]);
        let mut copy = pair;
        [(pair.0)(), (pair.0)(), (copy.0)(), first(), second()]
    });
}

#[test]
fn data_beside_a_closure_is_written_like_any_other() {
    same_as_rust!([0, 7], |x: u32| {
        let mut pair = (|| 1u32, x);
        pair.1 += 1;
        pair.1
    });
    same_as_rust!([0, 64], |k: usize| {
        let pair = (|| 1u32, [k; 65]);
        let mut copy = pair.1;
        copy[k] = 9;
        pair.1[k]
    });
}
