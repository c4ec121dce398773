//! Atomics, on buffers and on shared memory.

use crate::harness::{fault, on_each_queue};
use alpaka::prelude::*;
use alpaka::{AtomicInt, AtomicNumber, System};
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

/// Each operation in turn on one element, and what each returns.
#[device]
fn sequence<T: AtomicNumber>(cells: AtomicView<T>, a: T, b: T) -> [T; 9] {
    let cell = &cells[1];
    cell.store(a, Release);
    [
        cell.fetch_min(b, AcqRel),
        cell.within(Block).fetch_max(a, Relaxed),
        cell.within(System).swap(b, SeqCst),
        cell.fetch_add(a, Acquire),
        cell.fetch_sub(b, Release),
        match cell.compare_exchange(b, b, AcqRel, Acquire) {
            Ok(_) => T::MAX,
            Err(seen) => seen,
        },
        cell.compare_exchange(a, b, Relaxed, SeqCst)
            .unwrap_or_else(|_| T::MAX),
        cell.update(Release, Acquire, |old| old + T::ONE),
        cell.load(SeqCst),
    ]
}

#[kernel]
fn in_both_spaces<T: AtomicNumber>(
    acc: &impl Acc<1>,
    a: T,
    b: T,
    cells: AtomicView<T>,
    mut out: ViewMut<[T; 9]>,
) {
    out[0] = sequence(cells, a, b);
    out[1] = sequence(acc.shared::<[T; 2]>().as_atomic(), a, b);
}

fn check_sequence<T: AtomicNumber>(a: T, b: T) {
    let (least, most) = if a < b { (a, b) } else { (b, a) };
    let expected = [
        a,
        least,
        if least < a { most } else { a },
        b,
        a + b,
        a,
        a,
        b,
        b + T::ONE,
    ];
    on_each_queue(|queue| {
        let (mut cells, mut out) = (queue.zeros(2)?, queue.zeros(2)?);
        queue.enqueue(
            ThreadSpec::new(1, 1),
            in_both_spaces::<T>(a, b, &mut cells, &mut out),
        )?;
        assert_eq!(
            (queue.download(&out)?, queue.download(&cells)?),
            (vec![expected; 2], vec![T::ZERO, b + T::ONE])
        );
        Ok(())
    });
}

#[test]
fn each_operation_returns_what_was_there() {
    check_sequence(5f32, 2.0);
    check_sequence(-50f64, -2.5);
    check_sequence(1u32 << 31, 7);
    check_sequence(3i32, -9);
    check_sequence(1u64 << 63, 1 << 33);
    check_sequence(1i64 << 40, -1 << 35);
}

#[test]
fn contended_floats_lose_nothing() {
    #[kernel]
    fn contend<T: AtomicNumber>(acc: &impl Acc<1>, mut cells: ViewMut<T>) {
        let cells = cells.as_atomic();
        for i in acc.elements(4096) {
            cells[0].fetch_add(0.5.cast(), Relaxed);
            cells[1].fetch_max([-9, -2, -30][i % 3].cast(), Relaxed);
            if i < 64 {
                cells[2].fetch_add(T::ONE, Relaxed);
                cells[3].fetch_min(i.cast::<T>() + T::ONE, Relaxed);
            }
        }
    }
    on_each_queue(|queue| {
        let (mut single, mut double) = (
            queue.upload(&[0.0, -50.0, f32::NAN, f32::NAN])?,
            queue.upload(&[0.0, -50.0, f64::NAN, f64::NAN])?,
        );
        queue.enqueue(FrameSpec::over(4096), contend(&mut single))?;
        queue.enqueue(FrameSpec::over(4096), contend(&mut double))?;
        assert_eq!(
            format!(
                "{:?}",
                [
                    queue
                        .download(&single)?
                        .into_iter()
                        .map(f64::from)
                        .collect(),
                    queue.download(&double)?
                ]
            ),
            format!("{:?}", [[2048.0, -2.0, f64::NAN, 1.0]; 2])
        );
        Ok(())
    });
}

#[test]
fn contended_integers_lose_nothing() {
    #[kernel]
    fn contend<T: AtomicInt>(acc: &impl Acc<1>, cells: AtomicView<T>) {
        let ([t], mut tally) = (acc.get_idx_within(Block, Threads), acc.shared::<[T; 1]>());
        if t == 0 {
            tally[0] = T::ZERO;
        }
        acc.sync_block_threads();
        let bit = T::ONE << (t % 20);
        tally.as_atomic()[0].fetch_add(bit, Relaxed);
        cells[0].fetch_or(bit, Relaxed);
        cells[1].fetch_and(!bit, Relaxed);
        cells[2].fetch_xor(bit, Relaxed);
        cells[3].fetch_wrapping_inc(6.cast(), Relaxed);
        cells[4].fetch_wrapping_dec(6.cast(), Relaxed);
        acc.sync_block_threads();
        if t == 0 {
            cells[5].fetch_sub(tally[0], Relaxed);
        }
    }
    on_each_queue(|queue| {
        let (start, expected) = (
            [0, -1, 0, 99, 99, 0],
            [
                0xfffff,
                !0xfffff,
                0xffc00,
                89 % 7,
                6 - 89 % 7,
                -3 * (0xfffff + 0x3ff),
            ],
        );
        let (mut narrow, mut wide) = (queue.upload(&start)?, queue.upload(&start.map(i64::from))?);
        queue.enqueue(ThreadSpec::new(3, 30), contend::<i32>(&mut narrow))?;
        queue.enqueue(ThreadSpec::new(3, 30), contend(&mut wide))?;
        assert_eq!(
            (queue.download(&narrow)?, queue.download(&wide)?),
            (expected.into(), expected.map(i64::from).into())
        );
        Ok(())
    });
}

#[test]
fn an_ordering_that_std_refuses_is_a_fault() {
    #[kernel]
    fn load(_acc: &impl Acc<1>, order: Ordering, cells: AtomicView<u32>) {
        cells[0].load(order);
    }
    on_each_queue(|queue| {
        queue.enqueue(ThreadSpec::new(1, 1), load(Release, &mut queue.zeros(1)?))?;
        assert_eq!(fault(queue.wait()).message, "a load cannot be Release");
        Ok(())
    });
}

/// Each view gets one kind of update and is never read, so a thread may keep its own share of it.
#[derive(Views)]
struct Statistics<T> {
    sums: AtomicView<T>,
    least: AtomicView<T>,
    most: AtomicView<T>,
    common_bits: AtomicView<T>,
}

#[kernel]
fn summarise<T: AtomicInt>(acc: &impl Acc<1>, x: View<T>, skipped: T, of_x: Statistics<T>) {
    for i in acc.elements(x.len()) {
        of_x.sums[0].fetch_add(x[i], Relaxed);
        if x[i] == skipped {
            return;
        }
        of_x.sums[1].fetch_add(T::ONE, Relaxed);
        of_x.least[0].fetch_min(x[i], Relaxed);
        of_x.most[0].fetch_max(x[i], Relaxed);
        of_x.common_bits[0].fetch_and(x[i], Relaxed);
    }
}

fn check_statistics<T: AtomicInt>(values: [T; 3]) {
    on_each_queue(|queue| {
        // On a GPU, more frames than run at once.
        let is_gpu = queue.device().properties().kind == alpaka::DeviceKind::Gpu;
        let len = if is_gpu { 3_000_001 } else { 3001 };
        let mut x = Vec::from_iter((0..len).map(|i| values[i % 2]));
        x.push(values[2]);
        let sum = x.iter().map(|x| x.cast::<u64>()).fold(0, u64::wrapping_add);
        let ([a, b, skipped], on_device) = (values, queue.upload(&x)?);
        let mut sums = queue.zeros(2)?;
        let [mut least, mut most, mut common_bits] = [
            queue.upload(&[T::MAX])?,
            queue.upload(&[T::MIN])?,
            queue.upload(&[!T::ZERO])?,
        ];
        let of_x = StatisticsArgs {
            sums: &mut sums,
            least: &mut least,
            most: &mut most,
            common_bits: &mut common_bits,
        };
        let spec = FrameSpec::over(x.len());
        queue.enqueue(spec, summarise::<T>(&on_device, skipped, of_x))?;
        assert_eq!(queue.download(&sums)?, [sum.cast(), len.cast()]);
        assert_eq!(queue.download(&least)?, [Ord::min(a, b)]);
        assert_eq!(queue.download(&most)?, [Ord::max(a, b)]);
        assert_eq!(queue.download(&common_bits)?, [a & b]);
        Ok(())
    });
}

#[test]
fn counters_that_nothing_reads_get_every_update() {
    check_statistics([-7i32, -2, 5]);
    check_statistics([6i64, i64::MAX - 8, -1]);
    check_statistics([u32::MAX - 1, 3 << 30, 0]);
    check_statistics([7u64, 14, u64::MAX]);
}

#[kernel]
fn count_above(acc: &impl Acc<1>, x: View<u32>, limit: u32, counts: AtomicView<u32>, at: usize) {
    for i in acc.elements(x.len()) {
        if x[i] > limit {
            counts[at].fetch_add(1, Relaxed);
        }
    }
}

#[test]
fn a_counter_out_of_bounds_is_a_fault_only_if_it_counts() {
    on_each_queue(|queue| {
        let (x, mut counts) = (queue.upload(&[1, 2, 3])?, queue.zeros(1)?);
        queue.enqueue(FrameSpec::over(3), count_above(&x, 3, &mut counts, 1 << 40))?;
        assert_eq!(queue.download(&counts)?, [0]);
        queue.enqueue(FrameSpec::over(3), count_above(&x, 2, &mut counts, 1))?;
        assert!(fault(queue.wait()).message.contains("index 1 "));
        Ok(())
    });
}
