//! Reductions and scans along an axis.

use crate::{
    Affine, affine_maps, assert_refused, assert_same, on_each_queue, random, rough_floats, scanned,
};
use alpaka::prelude::*;
use alpaka::{ApiKind, algo, indices};
use std::sync::OnceLock;

/// The positions of the elements of each line along `axis`.
fn lines<const D: usize>(extents: [usize; D], axis: usize) -> Vec<Vec<usize>> {
    let (mut firsts, stride) = (extents, extents[axis + 1..].iter().product::<usize>());
    firsts[axis] = 1;
    let first = |index: [usize; D]| (0..D).fold(0, |at, d| at * extents[d] + index[d]);
    let line = |first: usize| (0..extents[axis]).map(|at| first + at * stride).collect();
    indices(firsts).map(first).map(line).collect()
}

fn check_reduction<const D: usize>(
    queue: &Queue,
    extents: [usize; D],
    axes: [usize; D],
) -> alpaka::Result<()> {
    let values = random(extents.iter().product(), |random| random.u32(..));
    let buffer = queue.upload_shaped(&values, extents)?;
    let from = buffer.permuted(axes)?;
    let values = queue.download(from)?;
    for axis in 0..D {
        let mut extents = from.extents();
        extents[axis] = 1;
        let mut totals = queue.zeros(extents)?;
        algo::reduce_axis(
            queue,
            from,
            axis,
            &mut totals,
            5,
            device_closure!(|a: u32, b: u32| a.wrapping_add(b)),
        )?;
        let total = |line: Vec<usize>| {
            line.iter()
                .fold(5u32, |total, &at| total.wrapping_add(values[at]))
        };
        let expected = Vec::from_iter(lines(from.extents(), axis).into_iter().map(total));
        assert_same(&queue.download(&totals)?, &expected);
    }
    Ok(())
}

#[test]
fn each_line_is_reduced() {
    on_each_queue(|queue| {
        for extents in [[2, 3, 1100], [3, 0, 2]] {
            check_reduction(queue, extents, [0, 1, 2])?;
        }
        check_reduction(queue, [33, 5, 2], [2, 0, 1])?;
        check_reduction(queue, [2, 2, 3, 2], [2, 0, 3, 1])
    });
}

#[test]
fn each_line_is_scanned_in_order() {
    on_each_queue(|queue| {
        for extents in [[2, 290, 3], [1, 35, 33], [1, 1, 2100], [2, 0, 3]] {
            let (maps, start) = (
                affine_maps(extents.iter().product()),
                Affine { scale: 3, shift: 4 },
            );
            let (from, mut to) = (queue.upload_shaped(&maps, extents)?, queue.zeros(extents)?);
            let compose = device_closure!(|a: Affine, b: Affine| a * b);
            for axis in 0..3 {
                let (mut inclusive, mut exclusive) = (maps.clone(), maps.clone());
                for line in lines(extents, axis) {
                    let own = Vec::from_iter(line.iter().map(|&at| maps[at]));
                    let mut before = start;
                    for (&at, total) in line.iter().zip(scanned(&own, None, |a, b| a * b)) {
                        (inclusive[at], exclusive[at], before) = (total, before, start * total);
                    }
                }
                algo::inclusive_scan_axis(queue, &from, axis, &mut to, compose)?;
                assert_same(&queue.download(&to)?, &inclusive);
                algo::exclusive_scan_axis(queue, &from, axis, &mut to, start, compose)?;
                assert_same(&queue.download(&to)?, &exclusive);
            }
        }
        Ok(())
    });
}

/// The longest have so many sections that their totals need sections too.
#[test]
fn long_rows_and_columns_are_summed_and_scanned() {
    on_each_queue(|queue| {
        let is_fast = queue.device().properties().api != ApiKind::Sim;
        for len in [7, 8, 32, 1024, 8192, 9300]
            .into_iter()
            .chain(is_fast.then_some(1_051_000))
        {
            let values = random(2 * len, |random| random.u32(..1000));
            let add = |a: u32, b: u32| a + b;
            let expected = values.chunks(len).map(|line| scanned(line, None, add));
            let expected = Vec::from_iter(expected.flatten());
            let by_rows = queue.upload_shaped(&values, [2, len])?;
            for (from, axis) in [(&by_rows, 1), (&queue.duplicate(by_rows.transposed())?, 0)] {
                let (mut sums, mut running) = (queue.zeros(2)?, queue.zeros(from.extents())?);
                algo::sum_axis(queue, from, axis, &mut sums)?;
                algo::inclusive_sum_axis(queue, from, axis, &mut running)?;
                assert_eq!(
                    queue.download(&sums)?,
                    [len, 2 * len].map(|end| expected[end - 1])
                );
                assert_same(
                    &queue.download(running.permuted([1 - axis, axis])?)?,
                    &expected,
                );
            }
        }
        Ok(())
    });
}

#[test]
fn floats_have_the_same_bits_on_each_device_and_in_each_layout() {
    const EXTENTS: [usize; 2] = [3, 1061];
    let (values, first) = (rough_floats(3 * 1061), OnceLock::new());
    on_each_queue(|queue| {
        let by_rows = queue.upload_shaped(&values, EXTENTS)?;
        let by_columns = queue.duplicate(by_rows.transposed())?;
        for (from, axis) in [(&by_rows, 1), (&by_columns, 0)] {
            let (mut sums, mut running) = (queue.zeros(3)?, queue.zeros(from.extents())?);
            algo::sum_axis(queue, from, axis, &mut sums)?;
            algo::exclusive_sum_axis(queue, from, axis, &mut running)?;
            let found = [
                queue.download(&sums)?,
                queue.download(running.permuted([1 - axis, axis])?)?,
            ];
            for (row, line) in values.chunks(1061).enumerate() {
                let exact = |len: usize| line[..len].iter().copied().map(f64::from).sum::<f64>();
                assert!((f64::from(found[0][row]) - exact(1061)).abs() < 1e-2);
                assert!((f64::from(found[1][row * 1061 + 1060]) - exact(1060)).abs() < 1e-2);
            }
            let bits = Vec::from_iter(found.concat().into_iter().map(f32::to_bits));
            assert_same(&bits, first.get_or_init(|| bits.clone()));
        }
        Ok(())
    });
}

#[cfg(feature = "half")]
#[test]
fn half_floats_are_summed_in_a_wider_type() {
    use half::f16;
    let queue = Cpu::device(0).unwrap().queue().unwrap();
    let one = queue.upload(&[f16::ONE]).unwrap();
    let ones = one.broadcast(4100).unwrap();
    let (mut sum, mut running) = (queue.zeros(1).unwrap(), queue.zeros(4100).unwrap());
    algo::sum_axis(&queue, ones, 0, &mut sum).unwrap();
    algo::inclusive_sum_axis(&queue, ones, 0, &mut running).unwrap();
    assert_eq!(queue.download(&sum).unwrap(), [f16::from_f32(4100.0)]);
    let expected = Vec::from_iter((1..=4100).map(|n| f16::from_f32(n as f32)));
    assert_same(&queue.download(&running).unwrap(), &expected);
}

#[test]
fn a_wrong_axis_or_result_is_refused() {
    on_each_queue(|queue| {
        let (from, mut sums) = (queue.zeros::<f32, 2>([2, 3])?, queue.zeros(3)?);
        assert_refused(algo::sum_axis(queue, &from, 2, &mut sums), "have no axis 2");
        assert_refused(
            algo::sum_axis(queue, &from, 1, &mut sums),
            "extents [2] or [2, 1], and this has [3]",
        );
        let mut to = queue.zeros([3, 2])?;
        assert_refused(
            algo::inclusive_sum_axis(queue, &from, 0, &mut to),
            "equal extents",
        );
        assert_refused(
            algo::inclusive_sum_axis(queue, from.transposed(), 2, &mut to),
            "have no axis 2",
        );
        Ok(())
    });
}
