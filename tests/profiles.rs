//! Overflow follows the user's crate on all devices, whether or not the library checks it.
//!
//! CI also runs this with `overflow-checks` of this package alone turned the other way.

#[path = "conformance/devices.rs"]
mod devices;

use alpaka::prelude::*;
use std::hint::black_box;
use std::panic::catch_unwind;

macro_rules! overflows {
    ($(#[$device:meta])? $name:ident) => {
        $(#[$device])?
        fn $name(case: u8, mut most: i8) -> i8 {
            match case {
                0 => most + 1,
                1 => -most - 2,
                2 => most * 3,
                3 => 1 << most,
                4 => -(!most),
                5 => {
                    most += 2;
                    most
                }
                // From here on, the arithmetic is the library's.
                6 => (!most).abs(),
                7 => most.pow(2),
                8 => [most; 2].iter().sum(),
                9 => (most as u8 + 2).next_power_of_two() as i8,
                10 => std::ops::Add::add(most, 1),
                _ => (most..).zip(0..2).fold(0, |_, (item, _)| item),
            }
        }
    };
}
overflows!(plain);
overflows!(
    #[device]
    on_device
);

#[kernel]
fn overflow(acc: &impl Acc<1>, case: u8, mut values: ViewMut<i8>) {
    for i in acc.elements(values.len()) {
        values[i] = on_device(case, values[i]);
    }
}

/// What each device gives, or `None` for a fault.
fn outcomes(case: u8) -> Vec<Option<i8>> {
    let run = |device: &Device| {
        let queue = device.queue()?;
        let mut values = queue.upload(&[i8::MAX])?;
        queue.enqueue(FrameSpec::over(1), overflow(case, &mut values))?;
        queue.download(&values)
    };
    let outcome = |device| match run(device) {
        Ok(values) => Some(values[0]),
        Err(error) => {
            let fault = error.fault().expect("a fault");
            assert_eq!(fault.location.file(), file!(), "{fault}");
            None
        }
    };
    devices::all().iter().map(outcome).collect()
}

#[kernel]
fn overflow_after_barrier(acc: &impl Acc<1>, mut values: ViewMut<i8>) {
    let [thread] = acc.get_idx_within(Block, Threads);
    acc.sync_block_threads();
    values[thread] = values[thread].pow(2);
}

#[test]
fn the_setting_holds_for_the_last_thread_to_leave_a_barrier() {
    let expected = catch_unwind(|| black_box(i8::MAX).pow(2)).ok();
    for device in devices::all() {
        let queue = device.queue().unwrap();
        let mut values = queue.upload(&[1, i8::MAX]).unwrap();
        let launch = overflow_after_barrier(&mut values);
        queue.enqueue(ThreadSpec::new(1, 2), launch).unwrap();
        let outcome = queue.download(&values).ok().map(|values| values[1]);
        assert_eq!(outcome, expected, "on {device:?}");
    }
}

#[test]
fn overflow_follows_the_crate_that_the_code_is_written_in() {
    for case in 0..12 {
        let expected = catch_unwind(|| plain(case, black_box(i8::MAX))).ok();
        let mut outcomes = outcomes(case);
        outcomes.push(catch_unwind(|| on_device(case, i8::MAX)).ok());
        assert!(
            outcomes.iter().all(|&outcome| outcome == expected),
            "case {case}: {outcomes:?}, and Rust gives {expected:?}"
        );
    }
}
