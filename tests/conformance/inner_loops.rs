//! Loops inside an element's work, whose threads part and meet again. PoCL runs those threads in gangs.

use crate::harness::{fault, on_each_queue};
use alpaka::prelude::*;

/// No multiple of a gang or of a block.
const LEN: usize = 1001;

/// Makes a test that compares a function of an element's key and a shared table with plain Rust.
macro_rules! same_in_step {
    ($($name:ident: |$key:ident, $table:ident| $body:block)*) => {$(
        #[test]
        #[allow(clippy::needless_range_loop, reason = "the table is a view in one place, and a vector in the other")]
        fn $name() {
            #[kernel]
            fn each(acc: &impl Acc<1>, keys: View<u32>, $table: View<u32>, mut out: ViewMut<u32>) {
                for i in acc.elements(out.len()) {
                    let $key = keys[i];
                    out[i] = $body;
                }
            }
            let mut random = fastrand::Rng::with_seed(1);
            let keys = Vec::from_iter((0..LEN).map(|_| random.u32(..200)));
            let $table = Vec::from_iter((0..13).map(|_| random.u32(1..50)));
            let expected = Vec::from_iter(keys.iter().map(|&$key| $body));
            on_each_queue(|queue| {
                let (keys, table, mut out) = (queue.upload(&keys)?, queue.upload(&$table)?, queue.zeros(LEN)?);
                queue.enqueue(FrameSpec::over(LEN), each(&keys, &table, &mut out))?;
                assert!(queue.download(&out)? == expected);
                Ok(())
            });
        }
    )*};
}

same_in_step! {
    a_thread_that_skips_a_trip_keeps_its_older_option: |key, table| {
        // A range is not `Data`, so its `None` leaves the fields unassigned.
        let (mut sum, mut last) = (0, None::<std::ops::Range<u32>>);
        for at in 0..table.len() {
            if key >> (at % 8) & 1 == 0 {
                if let Some(before) = &last {
                    sum += before.end;
                }
                last = Some(0..table[at]);
                while sum > 100 {
                    sum = sum * 2 / 3;
                }
            }
        }
        sum
    }
    a_counter_keeps_the_trip_in_which_its_thread_left: |key, table| {
        let (mut sum, mut at, step) = (0, 0, table[0] % 8);
        while at < table.len() {
            sum += step + at as u32;
            if sum > key {
                break;
            }
            at += 1;
        }
        sum * 100 + at as u32
    }

    both_arms_of_a_branch_have_loops: |key, table| {
        let (mut sum, mut is_odd) = (key, false);
        if key % 3 == 0 {
            for at in 0..table.len() {
                (sum, is_odd) = (sum + table[at], is_odd ^ (sum % 2 == 1));
            }
        } else {
            while sum > 10 {
                sum = sum.saturating_sub(table[0]);
                sum /= 2;
                if sum < 50 {
                    break;
                }
            }
        }
        sum * 2 + u32::from(is_odd)
    }

    a_thread_sits_out_some_trips_of_an_outer_loop: |key, table| {
        let (mut sum, mut last) = (0, 7);
        'outer: for round in 0..table.len() {
            let item = table[round];
            if key >> (round % 8) & 1 == 0 {
                continue;
            }
            let mut rest = key;
            while rest > item {
                (rest, sum) = (rest - item, sum + last);
                if sum % 31 == 0 {
                    continue 'outer;
                }
                if sum > 3000 {
                    break 'outer;
                }
            }
            last = item;
        }
        sum * 64 + last
    }

    a_loop_ends_when_its_number_wraps: |key, table| {
        let (mut sum, start) = (0, u32::MAX - key);
        for at in 0..table[0] + 9 {
            let (rising, wide) = (key.wrapping_add(16 * at), u64::from(key).wrapping_add(16 * u64::from(at)));
            if rising < key || wide < u64::from(key) || start.wrapping_add(at) < start {
                break;
            }
            sum += rising;
        }
        sum
    }

    no_load_runs_once_all_threads_have_left: |key, table| {
        let mut sum = 0;
        for at in 0..2 * table.len() {
            // Each thread leaves by the end of the table.
            if key + 16 * (at as u32) >= 200 {
                break;
            }
            sum += table[at] / (key + 1);
        }
        sum
    }
}

#[test]
fn a_fault_in_an_inner_loop_has_its_threads_values() {
    #[kernel]
    fn count_down(acc: &impl Acc<1>, mut out: ViewMut<u32>) {
        for i in acc.elements(out.len()) {
            let mut left = i as u32;
            while left > 40 {
                assert!(i != 777 || left > 100, "{i} is at {left}");
                left = left * 2 / 3;
            }
            out[i] = left;
        }
    }
    on_each_queue(|queue| {
        queue.enqueue(FrameSpec::over(LEN), count_down(&mut queue.zeros(LEN)?))?;
        assert_eq!(fault(queue.wait()).message, "777 is at 68");
        Ok(())
    });
}
