//! Control flow and patterns.

use crate::harness::{fault, mapped, on_each_queue, pairs};
use alpaka::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

const SMALL: [i32; 9] = [-9, -1, 0, 1, 2, 3, 7, 50, 200];

#[test]
fn conditions_short_circuit() {
    #[kernel]
    fn starts_run(
        acc: &impl Acc<1>,
        a: View<i32>,
        mut starts: ViewMut<bool>,
        count: AtomicView<u32>,
    ) {
        for i in acc.elements(a.len()) {
            starts[i] = i == 0 || a[i - 1] != a[i];
        }
        for i in acc.elements(10) {
            let _ = i % 5 == 0 && count[0].fetch_add(1, Relaxed) < 99;
        }
    }
    on_each_queue(|queue| {
        let (a, mut starts, mut count) =
            (queue.upload(&[4, 4, 9])?, queue.zeros(3)?, queue.zeros(1)?);
        queue.enqueue(FrameSpec::over(10), starts_run(&a, &mut starts, &mut count))?;
        assert_eq!(queue.download(&starts)?, [true, false, true]);
        assert_eq!(queue.download(&count)?, [2]);
        Ok(())
    });
}

#[test]
#[allow(
    clippy::mixed_read_write_in_expression,
    reason = "that is what is tested"
)]
fn operands_are_read_left_to_right() {
    same_as_rust!(SMALL, |x: i32| {
        let mut a = x;
        let sum = a + {
            a += 10;
            a
        } * 2;
        let least = a.min({
            a -= 100;
            55
        });
        let is_less = a < {
            a += 1;
            a
        };
        a += {
            a = 7;
            1
        };
        (
            sum,
            least,
            is_less,
            (
                a,
                {
                    a *= 2;
                    a
                },
                a,
            ),
        )
    });
}

#[test]
fn match_takes_the_first_arm_that_fits() {
    const LIMIT: i32 = 50;
    same_as_rust!(pairs(&SMALL), |(a, b): (i32, i32)| {
        let single = match a {
            i32::MIN..-1 => 0,
            -1 | 1 => 1,
            n @ 2..=7 if n > b => n,
            LIMIT => 3,
            100.. => 4,
            other => other * 10,
        };
        let double = match (a, b, a < b) {
            (0, x, _) | (x, 0, _) if x > 1 => x,
            (1 | 2, y @ (3 | 7), true) => -y,
            (.., false) => 77,
            _ => 88,
        };
        let array = match [a, b, 3] {
            [0, ..] => 0,
            [first, .., 3] if first == b => 1,
            [_, middle, _] => middle,
        };
        (
            single,
            double,
            array,
            matches!(a as f32 * 0.5, -0.5 | 1.0..=3.5),
            matches!(b as u8, b'2'..=b'9' if a > 0),
        )
    });
}

#[test]
fn a_guard_is_tried_for_each_alternative() {
    same_as_rust!(pairs(&SMALL), |pair: (i32, i32)| {
        let mut tries = 0;
        let chosen = match pair {
            (x, _) | (_, x)
                if {
                    tries += 1;
                    x > 2
                } =>
            {
                x
            }
            _ => -1,
        };
        (chosen, tries)
    });
}

#[test]
fn options_can_be_matched_in_every_way() {
    #[device]
    fn halved_twice(x: i32) -> Option<i32> {
        let half = (x % 2 == 0).then_some(x / 2)?;
        let Some(quarter) = (half % 2 == 0).then(|| half / 2) else {
            return Some(-1);
        };
        Some(quarter)
    }
    gives!(|x: i32| halved_twice(x).unwrap_or(99); 3 => 99, 6 => -1, 200 => 50);
    same_as_rust!(SMALL, |x: i32| {
        let mut best = None;
        for candidate in [x, 3, x * x] {
            if let Some(so_far) = best
                && so_far >= candidate
            {
                continue;
            }
            best = Some(candidate);
        }
        let (mut next, mut steps) = (x.checked_abs(), 0);
        while let Some(n @ 1..) = next {
            (next, steps) = (n.checked_div(n % 4), steps + 1);
            if steps == 5 {
                break;
            }
        }
        let mut spare = best.filter(|&best| best > 3).or(next);
        let taken = spare.take().and_then(|n| n.checked_sub(1)).map(|n| n * 2);
        (
            best.unwrap(),
            steps,
            taken.map_or(-5, |n| n),
            spare.is_none(),
            best == Some(3),
            taken.is_some_and(|n| n > 9),
        )
    });
    faults!(0, |x: u8| x.checked_sub(1).unwrap(), "on a `None` value");
}

#[test]
#[allow(clippy::needless_late_init, reason = "that is what is tested")]
fn labels_and_values_leave_loops() {
    same_as_rust!(SMALL, |x: i32| {
        let (mut trips, mut sum) = (0, 0);
        let found = 'search: loop {
            trips += 1;
            'rows: for row in 0..4 {
                for column in 0..4 {
                    if column > row {
                        continue 'rows;
                    }
                    sum += row * column + 1;
                    if sum > x {
                        break 'search row * 10 + column;
                    }
                    if trips == 2 && column == 2 {
                        continue 'search;
                    }
                }
            }
        };
        let sign = 'sign: {
            if x < 0 {
                break 'sign -1;
            }
            (x > 0) as i32
        };
        let late;
        if found > 10 {
            late = found
        } else {
            late = -trips
        }
        (found, trips, sum, sign, late)
    });
}

#[test]
fn ranges_reach_their_ends_without_wrapping() {
    macro_rules! visits {
        ($int:ident) => {
            let edges = [
                $int::MIN,
                $int::MIN + 1,
                $int::MIN + 3,
                0,
                5,
                9,
                $int::MAX - 2,
                $int::MAX,
            ];
            same_as_rust!(pairs(&edges), |(a, b): ($int, $int)| {
                let mix =
                    |hash: u64, item: $int| hash.wrapping_mul(31).wrapping_add(item as u64 ^ 5);
                let stride = ($int::MAX / 3) as usize;
                [
                    (a..b).take(5).fold(1, mix),
                    (a..=b).take(5).fold(1, mix),
                    (a..b).rev().take(5).fold(1, mix),
                    (a..=b).rev().skip(1).take(5).fold(1, mix),
                    (a..b).step_by(stride).fold(1, mix),
                    (a..=b).step_by(stride).fold(1, mix),
                    (a..=b).rev().step_by(stride).fold(1, mix),
                    (a..=b).contains(&5) as u64 + (a..b).contains(&5) as u64,
                ]
            });
        };
    }
    visits!(i8);
    visits!(u32);
    visits!(i64);
    visits!(u64);
    gives!(|step: usize| (2..13).step_by(step).fold(0, |digits, i| digits * 100 + i); 4 => 20610);
    faults!(
        0,
        |step: usize| (0..9).step_by(step).sum::<u8>(),
        "step above zero"
    );
}

#[test]
fn a_range_with_no_end_never_runs_out() {
    if cfg!(debug_assertions) {
        // std's check has no line of the kernel's.
        on_each_queue(|queue| {
            let steps = device_closure!(|step: usize| (0u8..).step_by(step).take(3).count());
            let message = fault(mapped(queue, &[200], steps)).message;
            assert!(message.contains("overflow"), "{message}");
            Ok(())
        });
    } else {
        same_as_rust!([3, 1 << 63, usize::MAX - 1], |far: usize| {
            let mix = |hash: u64, item: u64| hash.rotate_left(7) ^ item;
            (
                (5u64..).step_by(far).take(9).fold(1, mix),
                (5u64..).skip(far).take(9).fold(1, mix),
                (5u8..).step_by(far).skip(2).take(9).count(),
            )
        });
    }
}

#[test]
fn arrays_iterate_with_adaptors() {
    same_as_rust!([[3, 1, 4, 1, 5], [9, -2, 6, 0, 0]], |values: [i32; 5]| {
        let mut scaled = values;
        for (position, (item, factor)) in scaled.iter_mut().zip(2..).enumerate().skip(1) {
            *item = *item * factor + position as i32;
        }
        for item in &mut scaled {
            *item -= 1;
        }
        let backwards = values
            .iter()
            .zip([7, 8, 9])
            .rev()
            .fold(0, |digits, (a, b)| digits * 100 + a * b);
        let squares = values.iter().map(|x| x * x).sum::<i32>();
        let found = (
            values.iter().copied().position(|x| x > 4).unwrap_or(9),
            values.into_iter().any(|x| x < 0),
            values.iter().all(|&x| x != 0),
        );
        (
            scaled,
            backwards,
            squares,
            values.iter().take(3).product::<i32>(),
            found,
            (0..0).map(|i| i as f32).sum::<f32>(),
        )
    });
}

#[test]
#[allow(clippy::double_ended_iterator_last, reason = "that is what is tested")]
fn searches_pick_the_item_that_std_picks() {
    let lists = [([3, 1, 4, 1, 4], 5), ([-2, 9, 2, -9, 0], 4), ([7; 5], 0)];
    same_as_rust!(lists, |(values, len): ([i32; 5], usize)| {
        let items = || values.into_iter().take(len);
        let found = [
            items().last(),
            items().find(|x| *x < 2),
            items().min(),
            items().max(),
            items().reduce(|a, b| 2 * a - b),
        ];
        let placed = [
            items().enumerate().min_by_key(|(_, x)| x.abs()),
            items().enumerate().max_by_key(|(_, x)| x.abs()),
            items().enumerate().min_by(|a, b| a.1.cmp(&b.1)),
            items().enumerate().max_by(|a, b| a.1.cmp(&b.1)),
        ];
        (
            items().count(),
            found.map(|item| item.unwrap_or(99)),
            placed.map(|item| item.unwrap_or((99, 99))),
        )
    });
}

#[test]
fn destructuring_assigns_in_order() {
    same_as_rust!(pairs(&[1, 2, 5]), |(x, y): (usize, usize)| {
        let (mut a, mut b, mut list) = (x, y, [0; 6]);
        (a, b) = (b, a + b);
        [list[x], _, list[y]] = [a, 0, b];
        (a, .., list[a % 6]) = (4, 0, 0, 9);
        (a, b, list)
    });
}

#[test]
fn an_unrolled_loop_means_the_same() {
    #[device]
    fn partial_sum(limit: u32) -> u32 {
        let mut sum = 0;
        #[unroll]
        for i in 0..100 {
            if i % 3 == 0 {
                continue;
            }
            if i > limit {
                break;
            }
            sum += i;
        }
        // With a bound that is not known, the hint has no effect.
        #[unroll]
        for _ in 0..limit {
            sum += 1000;
        }
        sum
    }
    gives!(|limit: u32| partial_sum(limit); 0 => 0, 5 => 5012, 200 => 203267);
}

#[test]
fn a_guard_with_effects_is_tried_for_each_alternative_that_binds_nothing() {
    same_as_rust!(
        [[0, 0, 0], [0, 1, 5], [1, 0, 2], [1, 1, 0], [0, 0, 3]],
        |numbers: [u32; 3]| {
            let mut tries = 0u32;
            let arm = match (numbers, 7) {
                ([0, _, _] | [_, 0, _], _)
                    if {
                        tries += 1;
                        tries == 2
                    } =>
                {
                    1
                }
                ([_, _, ..=3 | 2..], last)
                    if {
                        tries += last;
                        tries > 10
                    } =>
                {
                    2
                }
                _ => 3,
            };
            (arm, tries)
        }
    );
}

#[test]
fn an_empty_text_in_a_pattern_matches_only_that() {
    mod names {
        pub const NONE: &str = "";
        pub const SOME: &str = "ab";
    }
    same_as_rust!([0, 1, 2, 3], |nth: usize| {
        let text = match nth {
            0 => "",
            1 => "\0",
            2 => "ab",
            _ => "a",
        };
        match text {
            names::NONE => 1,
            names::SOME => 2,
            _ => 3,
        }
    });
}
