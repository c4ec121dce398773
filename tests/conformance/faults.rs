//! A failed check is an error at the next wait. It touches no memory, hangs nothing, and breaks nothing.

use crate::harness::{fault, on_each_queue};
use alpaka::prelude::*;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

#[test]
fn a_bad_index_names_its_line_and_values() {
    const LINE: u32 = line!();
    #[kernel]
    fn gather(acc: &impl Acc<1>, from: View<f32, 2>, at: View<[i32; 2]>, mut to: ViewMut<f32>) {
        for i in acc.elements(at.len()) {
            let value = from[at[i]];
            to[i] = value;
        }
    }
    on_each_queue(|queue| {
        let (from, mut to) = (
            queue.upload_shaped(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [2, 3])?,
            queue.zeros(2)?,
        );
        for (at, line, message) in [
            (
                &[[0, 3]][..],
                4,
                "index [0, 3] is out of bounds for extents [2, 3]",
            ),
            (
                &[[-1, 0]],
                4,
                "index [-1, 0] is out of bounds for extents [2, 3]",
            ),
            (&[[0, 0]; 3], 5, "index 2 is out of bounds for length 2"),
        ] {
            queue.enqueue(
                FrameSpec::over(at.len()),
                gather(&from, &queue.upload(at)?, &mut to),
            )?;
            let fault = fault(queue.wait());
            assert_eq!(
                (
                    &*fault.kernel,
                    fault.location.file(),
                    fault.location.line() - LINE,
                    &*fault.message
                ),
                ("gather", file!(), line, message)
            );
            queue.wait()?;
        }
        queue.enqueue(
            FrameSpec::over(2),
            gather(&from, &queue.upload(&[[1, 2], [0, 1]])?, &mut to),
        )?;
        assert_eq!(queue.download(&to)?, [6.0, 2.0]);
        Ok(())
    });
}

#[test]
fn every_kind_of_fault_has_the_same_place_on_every_device() {
    const LINE: u32 = line!();
    #[device]
    #[track_caller]
    fn demand(holds: bool) {
        assert!(holds);
    }
    #[kernel]
    fn fail(acc: &impl Acc<1>, kind: u32, zero: usize, grid: View<i32, 2>, mut out: ViewMut<i32>) {
        let (mut tile, nine) = (acc.shared::<[i32; 2]>(), zero + 9);
        match kind {
            0 => out[nine] = 1,
            1 => out[0] = out[nine].abs(),
            2 => out[0] = grid.row(zero)[nine].abs(),
            3 => out[0] = grid.row(nine)[0],
            4 => tile[nine] += 1,
            5 => out[0] = tile[nine].abs(),
            6 => out[0] = [1, 2][nine],
            7 => out[0] /= zero as i32,
            8 => out[0] = (nine % zero) as i32,
            9 => out[0] = nine.div_ceil(zero) as i32,
            10 => out[0] = usize::div_ceil(nine, zero) as i32,
            11 => out[0] = out.slice(..nine).len() as i32,
            12 => demand(zero > 0),
            13 => assert_eq!(zero, nine),
            _ => unreachable!(),
        }
    }
    let places = std::cell::RefCell::new(std::collections::HashSet::new());
    on_each_queue(|queue| {
        let (grid, mut out) = (queue.zeros([1, 1])?, queue.zeros(1)?);
        for kind in 0..15 {
            queue.enqueue(FrameSpec::new(1, 1), fail(kind, 0, &grid, &mut out))?;
            let fault = fault(queue.wait());
            assert_eq!(
                (fault.location.file(), fault.location.line() - LINE),
                (file!(), 10 + kind)
            );
            places.borrow_mut().insert(fault.to_string());
        }
        Ok(())
    });
    assert_eq!(places.borrow().len(), 15, "{places:#?}");
}

#[test]
fn a_bad_store_touches_nothing() {
    #[kernel]
    fn overrun(acc: &impl Acc<1>, mut data: ViewMut<u32>, len: usize) {
        let mut part = data.slice(4..8);
        for i in acc.elements(len) {
            part[i] = 1;
        }
    }
    #[kernel]
    fn copy(acc: &impl Acc<1>, from: View<u32>, mut to: ViewMut<u32>) {
        for i in acc.elements(to.len()) {
            to[i] = from[i];
        }
    }
    on_each_queue(|queue| {
        let mut data = queue.zeros(1000)?;
        queue.enqueue(FrameSpec::over(900), overrun(&mut data, 900))?;
        fault(queue.download(&data));
        queue.clear_error(&mut data)?;
        assert!(
            queue
                .download(&data)?
                .iter()
                .enumerate()
                .all(|(i, &value)| value == 0 || (4..8).contains(&i))
        );

        let (short, mut data) = (queue.upload(&[1; 6])?, queue.zeros(8)?);
        queue.enqueue(FrameSpec::over(8), copy(&short, &mut data))?;
        let message = fault(queue.wait()).message;
        assert!(
            [6, 7]
                .iter()
                .any(|index| message == format!("index {index} is out of bounds for length 6")),
            "{message}"
        );
        queue.clear_error(&mut data)?;
        assert_eq!(queue.download(&data)?[6..], [0, 0]);
        Ok(())
    });
}

#[test]
fn the_first_fault_is_kept_with_its_block() {
    #[kernel]
    fn fail_at(acc: &impl Acc<2>, at: [usize; 2], code: i32) {
        for frame in acc.frames() {
            assert!(frame.index() != at, "code {code}");
        }
    }
    on_each_queue(|queue| {
        for (at, code) in [([9, 9], 1), ([2, 3], 2), ([0, 0], 3)] {
            queue.enqueue(ThreadSpec::new([3, 5], [1, 1]), fail_at(at, code))?;
        }
        let fault = fault(queue.wait());
        assert_eq!(
            (&*fault.message, fault.block, fault.thread),
            ("code 2", vec![2, 3], vec![0, 0])
        );
        queue.wait()
    });
}

#[test]
fn assertions_format_as_in_rust() {
    faults!(
        3,
        |x: i32| assert!(x % 2 == 0),
        "assertion failed: x % 2 == 0"
    );
    faults!(
        3,
        |x: i32| assert_eq!([x, 1], [4, 1]),
        "`left == right` failed (left: [3, 1], right: [4, 1])"
    );
    faults!(
        3,
        |x: i32| assert_ne!(x, 3, "{} is {x:#x}", -1.5),
        "-1.5 is 0x3"
    );
    faults!(
        0.25,
        |x: f64| if x > 1.0 {
            x
        } else {
            panic!("{{{x:>width$.1e}}} {0:?}", Some(x > 0.0), width = 8)
        },
        "{  2.5e-1} Some(true)"
    );
    faults!(
        9,
        |x: u8| if x < 4 { x } else { unreachable!() },
        "entered unreachable code"
    );
    #[cfg(debug_assertions)]
    faults!(3, |x: i32| debug_assert!(x < 0), "x < 0");
    #[cfg(not(debug_assertions))]
    gives!(|x: i32| { debug_assert!(x < 0); x }; 3 => 3);
}

#[test]
fn a_fault_before_a_barrier_hangs_nothing() {
    #[kernel(frame = [8])]
    fn quotients(acc: &impl Acc<1>, divisors: View<u32>, mut out: ViewMut<u32>) {
        let mut shared = acc.shared::<[u32; 8]>();
        for frame in acc.frames() {
            for [t] in frame.elements() {
                if t % 2 == 0 {
                    shared[t] = 60 / divisors[t];
                }
            }
            acc.sync_block_threads();
            for [t] in frame.elements() {
                out[t] = shared[(t & 6) ^ 2];
            }
        }
    }
    on_each_queue(|queue| {
        let mut out = queue.zeros(8)?;
        queue.enqueue(
            FrameSpec::over(8),
            quotients(&queue.upload(&[1, 2, 0, 4, 5, 6, 10, 12])?, &mut out),
        )?;
        assert_eq!(fault(queue.wait()).message, "attempt to divide by zero");
        queue.enqueue(
            FrameSpec::over(8),
            quotients(&queue.upload(&[1, 2, 3, 4, 5, 6, 10, 12])?, &mut out),
        )?;
        assert_eq!(queue.download(&out)?, [20, 20, 60, 60, 6, 6, 12, 12]);
        Ok(())
    });
}

/// One thread is refused a value that steers it through barriers or out of a loop, or that others wait for.
#[test]
fn a_refused_value_steers_nothing() {
    #[kernel(frame = [64])]
    fn steer(acc: &impl Acc<1>, threes: View<u32>, trap: u32, mut out: ViewMut<u32>) {
        let mut shared = acc.shared::<[u32; 64]>();
        let ([thread], [threads]) = (
            acc.get_idx_within(Block, Threads),
            acc.get_extents_of(Block, Threads),
        );
        let three = |site: u32| {
            if site == trap && thread == threads / 2 {
                let _ = threes[9];
            }
            threes[0]
        };
        let mut barriers = 0;
        for _ in 0..three(0) {
            acc.sync_block_threads();
            barriers += 1;
        }
        let mut rest = three(1);
        while rest != 1 {
            rest = if rest % 2 == 0 {
                rest / 2
            } else {
                3 * rest + 1
            };
        }
        loop {
            acc.sync_block_threads();
            barriers += 1;
            if three(2) == 3 {
                break;
            }
        }
        shared[thread] = three(3);
        acc.sync_block_threads();
        let mut published = shared[threads / 2];
        while published != 3 {
            published = published.wrapping_mul(2);
        }
        if acc.get_idx_within(Grid, Threads) == [0] {
            out[0] = barriers + rest + published;
        }
    }
    on_each_queue(|queue| {
        let (threes, mut out) = (queue.upload(&[3])?, queue.zeros(1)?);
        for trap in 0..4 {
            queue.enqueue(FrameSpec::over(640), steer(&threes, trap, &mut out))?;
            assert_eq!(
                fault(queue.wait()).message,
                "index 9 is out of bounds for length 1"
            );
        }
        queue.enqueue(FrameSpec::over(640), steer(&threes, 4, &mut out))?;
        assert_eq!(queue.download(&out)?, [8]);
        Ok(())
    });
}

/// Each block waits for the one that started before it, and one of those fails before it reports.
#[test]
fn no_block_waits_for_ever_for_one_that_failed() {
    #[kernel]
    fn chain<const BARRIERS: bool>(acc: &impl Acc<1>, divisors: View<u32>, state: AtomicView<u32>) {
        let is_first = acc.get_idx_within(Block, Threads) == [0];
        let ticket = if is_first {
            state[0].fetch_add(1, Relaxed)
        } else {
            0
        };
        let is_its_turn = || is_first && state[1].load(Acquire) == ticket;
        if BARRIERS {
            while !acc.sync_block_threads_or(is_its_turn()) {}
        } else {
            while is_first && !is_its_turn() {}
        }
        if is_first {
            state[1].store(ticket + 1 / divisors[ticket], Release);
        }
    }
    on_each_queue(|queue| {
        for has_barriers in [false, true] {
            let run = |divisors: &[u32]| {
                let (divisors, mut state) = (queue.upload(divisors)?, queue.zeros(2)?);
                let launch = if has_barriers {
                    chain::<true>(&divisors, &mut state)
                } else {
                    chain::<false>(&divisors, &mut state)
                };
                queue.enqueue(ThreadSpec::new(12, 4), launch)?;
                queue.download(&state)
            };
            assert_eq!(
                fault(run(&[1, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1, 1])).message,
                "attempt to divide by zero"
            );
            assert_eq!(run(&[1; 12])?, [12, 12]);
        }
        Ok(())
    });
}

#[test]
fn no_lane_waits_for_ever_for_one_that_failed() {
    #[kernel]
    fn search<const BARRIERS: bool>(
        acc: &impl Acc<1>,
        targets: View<u64>,
        at: usize,
        rounds: AtomicView<u64>,
    ) {
        let is_leader = acc.get_idx_within(Warp, Threads) == [0];
        let (target, mut round) = (if is_leader { targets[at] } else { 0 }, 1);
        while !acc.any(is_leader && round == target) {
            round += 1;
        }
        for _ in 0..acc.shuffle(target, 0).wrapping_sub(1) {
            rounds[0].fetch_max(round, Relaxed);
        }
        if BARRIERS {
            acc.sync_block_threads();
        }
    }
    on_each_queue(|queue| {
        let (targets, spec) = (queue.upload(&[5])?, ThreadSpec::new(2, 64));
        queue.enqueue(spec, search::<false>(&targets, 1, &mut queue.zeros(1)?))?;
        assert_eq!(
            fault(queue.wait()).message,
            "index 1 is out of bounds for length 1"
        );
        queue.enqueue(spec, search::<true>(&targets, 2, &mut queue.zeros(1)?))?;
        assert_eq!(
            fault(queue.wait()).message,
            "index 2 is out of bounds for length 1"
        );
        let mut rounds = queue.zeros(1)?;
        queue.enqueue(spec, search::<true>(&targets, 0, &mut rounds))?;
        assert_eq!(queue.download(&rounds)?, [5]);
        Ok(())
    });
}

#[test]
fn checks_are_left_out_where_it_says_unsafe() {
    /// # Safety
    ///
    /// `at` is in `from`.
    #[device]
    unsafe fn fetch(from: View<f32, 2>, at: [i32; 2]) -> f32 {
        // SAFETY: the caller's promise.
        unsafe { from.get_unchecked(at) }
    }
    /// # Safety
    ///
    /// Each of `at` is in `from`, and `to` is as long as `at`.
    #[kernel]
    unsafe fn gather(
        acc: &impl Acc<1>,
        from: View<f32, 2>,
        at: View<[i32; 2]>,
        mut to: ViewMut<f32>,
    ) {
        for i in acc.elements(at.len()) {
            // SAFETY: the caller's promise.
            unsafe { to.set_unchecked(i, to.get_unchecked(i) + fetch(from, at[i])) };
        }
    }
    assert!(!gather::kernel().ir().unwrap().contains("check "));
    on_each_queue(|queue| {
        let from = queue.upload_shaped(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [2, 3])?;
        let (at, mut to) = (
            queue.upload(&[[1, 2], [0, 1]])?,
            queue.upload(&[10.0, 20.0])?,
        );
        // SAFETY: see the line above.
        queue.enqueue(FrameSpec::over(2), unsafe { gather(&from, &at, &mut to) })?;
        assert_eq!(queue.download(&to)?, [16.0, 22.0]);
        Ok(())
    });
}

/// Vector code tests the row once for all lanes, and the loaded column in each.
#[test]
fn each_subscript_is_checked_where_lanes_that_are_off_lie_outside() {
    #[kernel]
    fn pick(
        acc: &impl Acc<1>,
        is_kept: View<bool>,
        columns: View<i32>,
        matrix: View<u32, 2>,
        mut to: ViewMut<u32>,
    ) {
        for i in acc.elements(to.len()) {
            if is_kept[i] {
                to[i] = matrix[[i, columns[i] as usize]];
            }
        }
    }
    on_each_queue(|queue| {
        for rows in [3, 20, 45] {
            let is_kept = queue.upload(&Vec::from_iter((0..64).map(|i| i < rows)))?;
            let matrix = queue.upload_shaped(&Vec::from_iter(0..4 * rows as u32), [rows, 4])?;
            let run = |columns: &[i32]| {
                let (columns, mut to) = (queue.upload(columns)?, queue.zeros(64)?);
                let launch = pick(&is_kept, &columns, &matrix, &mut to);
                queue.enqueue(FrameSpec::over(64), launch)?;
                queue.wait()?;
                queue.download(&to)
            };
            let mut columns = [1; 64];
            let expected = Vec::from_iter((0..rows as u32).map(|row| 4 * row + 1));
            assert_eq!(run(&columns)?[..rows], expected);
            columns[rows - 1] = 4;
            assert_eq!(
                fault(run(&columns)).message,
                format!(
                    "index [{}, 4] is out of bounds for extents [{rows}, 4]",
                    rows - 1
                )
            );
        }
        Ok(())
    });
}

#[test]
fn a_message_that_cannot_be_formatted_is_still_a_fault() {
    #[kernel]
    fn padded(acc: &impl Acc<1>, mut data: ViewMut<u32>, width: usize) {
        for i in acc.elements(data.len()) {
            assert!(data[i] == 1, "{:width$}", data[i]);
            data[i] = 2;
        }
    }
    on_each_queue(|queue| {
        let mut data = queue.zeros(1 << 16)?;
        // std panics at a width beyond 16 bits.
        queue.enqueue(FrameSpec::over(1 << 16), padded(&mut data, 70_000))?;
        assert_eq!(fault(queue.wait()).kernel, "padded");
        assert!(queue.download(&data).is_err());
        Ok(())
    });
}
