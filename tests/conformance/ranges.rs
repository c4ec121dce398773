//! Launches run code without the checks that their arguments rule out. One that needs a check must get it.

use crate::harness::{fault, on_each_queue};
use alpaka::prelude::*;
use alpaka::{HostClosure, Recording, Result, device_closure};

const MISSING: u32 = u32::MAX;

#[kernel]
fn gather(
    acc: &impl Acc<1>,
    from: View<u32>,
    mut to: ViewMut<u32>,
    k: usize,
    place: impl Fn(usize, usize) -> Option<usize>,
) {
    for i in acc.elements(to.len()) {
        to[i] = place(i, k).map_or(MISSING, |at| from[at]);
    }
}

/// Starts with a launch that needs no check, and then gives `from` just enough elements, and one too few.
fn sweep(
    on_host: fn(usize, usize) -> Option<usize>,
    place: impl HostClosure<(usize, usize), Option<usize>>,
) {
    const MOST: usize = 4000;
    const BIG: usize = 1 << 32;
    on_each_queue(|queue| {
        let from = queue.upload(&Vec::from_iter(0..MOST as u32))?;
        let launch = |len: usize, from_len: usize, k: usize| -> Result<Vec<u32>> {
            let (from, mut to) = (from.view(..from_len)?, queue.zeros(len)?);
            // One shape of block for all lengths.
            let spec = FrameSpec::over(len.max(256));
            queue.enqueue(spec, gather(from, &mut to, k, place))?;
            queue.download(&to)
        };
        for k in [
            3,
            0,
            1,
            40,
            BIG - 1,
            BIG,
            BIG + 2,
            usize::MAX / 2,
            usize::MAX,
        ] {
            for len in [70, 1, 257] {
                let places = Vec::from_iter((0..len).map(|i| on_host(i, k)));
                let needed = places.iter().flatten().map(|at| at.saturating_add(1)).max();
                let needed = needed.unwrap_or(0);
                for from_len in [MOST, needed.min(MOST), needed.saturating_sub(1).min(MOST)] {
                    let got = launch(len, from_len, k);
                    if from_len < needed {
                        fault(got);
                    } else {
                        let expected = places.iter().map(|at| at.map_or(MISSING, |at| at as u32));
                        assert_eq!(got?, Vec::from_iter(expected), "{len}, {from_len}, {k}");
                    }
                }
            }
        }
        Ok(())
    });
}

macro_rules! sweeps {
    ($($name:ident: |$i:ident, $k:ident| $place:expr;)*) => {$(
        #[test]
        fn $name() {
            sweep(|$i, $k| $place, device_closure!(|$i: usize, $k: usize| $place));
        }
    )*};
}

sweeps! {
    a_sum_and_a_product: |i, k| Some(i.wrapping_mul(k).wrapping_add(k));
    a_guarded_difference: |i, k| if i >= k && i != 69 { Some(i - k) } else { None };
    a_guard_that_wraps: |i, k| if i.wrapping_add(k) < 90 { Some(i) } else { None };
    a_quotient_and_a_remainder: |i, k| Some(i / k.max(1) + i % k.max(1));
    shifts_and_masks: |i, k| Some((i >> 1) + 3 * (i & 1) + (i.wrapping_add(k & 7) >> 2) + 5 * (i.wrapping_add(1) & 3));
    narrow_and_signed_casts: |i, k| Some((i as i8).wrapping_sub(k as i8).unsigned_abs() as usize + (i.wrapping_add(k) >> 32));
    either_of_two_guards: |i, k| if i < 2 || i > k { Some((i ^ 21).min(k | 8)) } else { None };
    a_variable_that_a_loop_changes: |i, k| {
        let mut at = i;
        for step in 0..k.min(5) {
            if step == 3 {
                break;
            }
            at += step;
        }
        Some(at)
    };
}

#[kernel]
fn shifted(acc: &impl Acc<1>, from: View<u32>, mut to: ViewMut<u32>, by: usize) {
    for i in acc.elements(to.len()) {
        to[i] = from[i + by];
    }
}

#[test]
fn a_replay_whose_scalar_changes_gets_the_check() {
    on_each_queue(|queue| {
        let (from, mut recording) = (queue.upload(&[5, 6, 7])?, Recording::new());
        let mut shift = |by: usize| {
            let mut to = queue.zeros(2)?;
            queue.replay(&mut recording, |sequence| {
                sequence.enqueue(FrameSpec::over(2), shifted(&from, &mut to, by))
            })?;
            queue.download(&to)
        };
        assert_eq!(shift(0)?, [5, 6]);
        fault(shift(2));
        assert_eq!(shift(1)?, [6, 7]);
        Ok(())
    });
}

#[kernel]
fn numbered(acc: &impl Acc<1>, mut to: ViewMut<usize>) {
    for i in acc.elements(to.len()) {
        to[i] = i;
    }
}

#[test]
fn a_grid_that_no_longer_covers_the_data_strides() {
    on_each_queue(|queue| {
        for len in [256, 1024, 1025, 5000] {
            let mut to = queue.zeros(len)?;
            queue.enqueue(FrameSpec::over(256), numbered(&mut to))?;
            assert_eq!(queue.download(&to)?, Vec::from_iter(0..len));
        }
        Ok(())
    });
}

#[test]
fn an_index_that_starts_small_may_outgrow_32_bits() {
    #[kernel]
    fn doubled(acc: &impl Acc<1>, limit: usize, digits: View<u8>, mut to: ViewMut<usize>) {
        for i in acc.elements(to.len()) {
            let (mut power, mut behind, mut sum) = (1usize, 0usize, 0);
            while power < limit {
                (behind, power) = (power, 2 * power + i);
                sum += usize::from(digits[behind % 3]);
            }
            to[i] = sum + usize::from(digits[behind % 3]);
        }
    }
    let expected = |limit: usize, i: usize| {
        let powers = std::iter::successors(Some(1), |power| Some(2 * power + i));
        let digits = Vec::from_iter(
            powers
                .take_while(|&power| power < limit)
                .map(|power| 1 + power % 3),
        );
        digits.iter().chain(digits.last()).sum::<usize>()
    };
    on_each_queue(|queue| {
        let (digits, mut to) = (queue.upload(&[1, 2, 3])?, queue.zeros(5)?);
        for limit in [1000, 1 << 31, 1 << 40] {
            queue.enqueue(FrameSpec::over(5), doubled(limit, &digits, &mut to))?;
            assert_eq!(
                queue.download(&to)?,
                Vec::from_iter((0..5).map(|i| expected(limit, i)))
            );
        }
        Ok(())
    });
}
