//! Reshaped, transposed, stepped, broadcast and cast views, on the host and in kernels.

use crate::{assert_refused, assert_same, on_each_queue, random};
use alpaka::prelude::*;
use alpaka::{ApiKind, BufferMut, BufferRef, Recording, algo, indices};
use std::sync::atomic::Ordering::Relaxed;

fn count(len: usize) -> Vec<u32> {
    (0..len as u32).collect()
}

/// The positions in a buffer of the elements of a view that starts at `first`. The strides count elements.
fn positions<const D: usize>(first: usize, extents: [usize; D], strides: [usize; D]) -> Vec<u32> {
    let position =
        |index: [usize; D]| (0..D).fold(first, |at, d| at + index[d] * strides[d]) as u32;
    indices(extents).map(position).collect()
}

#[kernel]
fn assign<const D: usize>(acc: &impl Acc<D>, from: View<u32, D>, mut to: ViewMut<u32, D>) {
    for index in acc.elements(to.extents()) {
        to[index] = from[index];
    }
}

/// Reads a view in each way that there is.
#[track_caller]
fn assert_holds(
    queue: &Queue,
    view: BufferRef<'_, u32, 3>,
    expected: &[u32],
) -> alpaka::Result<()> {
    assert_same(&queue.download(view)?, expected);
    let mut copy = queue.duplicate(view)?;
    assert_same(&queue.download(&copy)?, expected);
    queue.fill(&mut copy, u32::MAX)?;
    queue.enqueue(
        FrameSpec::over(view.extents()),
        assign::<3>(view, &mut copy),
    )?;
    assert_same(&queue.download(&copy)?, expected);
    Ok(())
}

#[test]
fn kernels_copies_and_downloads_read_each_shape() {
    on_each_queue(|queue| {
        let numbers = queue.upload(&count(3 * 17 * 70))?;
        let cube = numbers.reshaped([3, 17, 70])?;
        let holds = |view: BufferRef<'_, u32, 3>, first, strides| {
            assert_holds(queue, view, &positions(first, view.extents(), strides))
        };
        for axes in [[0, 2, 1], [1, 0, 2], [2, 0, 1], [2, 1, 0]] {
            let view = cube.permuted(axes)?;
            assert_eq!(view.extents(), axes.map(|d| [3, 17, 70][d]));
            holds(view, 0, axes.map(|d| [1190, 70, 1][d]))?;
        }
        let stepped = cube.view([1..3, 2..17, 1..70])?.stepped([5, 2, 3])?;
        assert_eq!(stepped.extents(), [1, 8, 23]);
        holds(stepped, 1331, [0, 140, 3])?;
        holds(stepped.transposed(), 1331, [3, 140, 0])?;
        holds(cube.column(69)?.reshaped([1, 51, 1])?, 69, [0, 70, 0])?;
        holds(
            cube.view([0..3, 0..17, 4..10])?.reshaped([51, 2, 3])?,
            4,
            [70, 3, 1],
        )?;
        holds(cube.row(1)?.row(2)?.broadcast([2, 3, 70])?, 1330, [0, 0, 1])?;
        holds(
            cube.view([0..3, 0..1, 5..6])?.broadcast([3, 4, 33])?,
            5,
            [1190, 0, 0],
        )?;
        holds(cube.view([0..3, 4..4, 0..70])?.transposed(), 0, [0; 3])?;
        let deep = numbers
            .reshaped([3, 17, 2, 5, 7])?
            .permuted([3, 0, 4, 2, 1])?;
        let expected = positions(0, deep.extents(), [7, 1190, 1, 35, 70]);
        assert_same(&queue.download(&queue.duplicate(deep)?)?, &expected);
        Ok(())
    });
}

#[test]
fn writes_reach_only_the_elements_of_their_view() {
    on_each_queue(|queue| {
        let (mut buffer, values) = (
            queue.zeros::<u32, 2>([41, 50])?,
            random(350, |random| random.u32(1..)),
        );
        let source = queue.upload_shaped(&values, [1, 25, 14])?;
        for way in 0..4 {
            queue.fill(&mut buffer, 0)?;
            let part = buffer.view_mut([0..41, 1..50])?.stepped_mut([3, 2])?;
            let view = part.transposed_mut().reshaped_mut([1, 25, 14])?;
            match way {
                0 => queue.copy(&source, view)?,
                1 => queue.copy(&values, view)?,
                2 => queue.enqueue(FrameSpec::over([1, 25, 14]), assign::<3>(&source, view))?,
                _ => queue.fill(view, 7)?,
            }
            let mut expected = vec![0; 41 * 50];
            for (at, &value) in positions(1, [25, 14], [2, 150]).into_iter().zip(&values) {
                expected[at as usize] = if way == 3 { 7 } else { value };
            }
            assert_same(&queue.download(&buffer)?, &expected);
        }
        Ok(())
    });
}

#[test]
fn elements_of_any_size_are_transposed() {
    fn check<T: Element + PartialEq + std::fmt::Debug>(
        queue: &Queue,
        element: fn(u32) -> T,
    ) -> alpaka::Result<()> {
        let values = Vec::from_iter(count(67 * 19).into_iter().map(element));
        let expected = Vec::from_iter(positions(0, [19, 67], [1, 19]).into_iter().map(element));
        let matrix = queue.upload_shaped(&values, [67, 19])?;
        assert_same(&queue.download(matrix.transposed())?, &expected);
        Ok(())
    }
    on_each_queue(|queue| {
        check(queue, |n| n as u8)?;
        check(queue, |n| [n as u16; 3])?;
        check(queue, |n| (f64::from(n), n % 3 == 0))
    });
}

#[test]
fn column_major_slices_need_no_copy() {
    on_each_queue(|queue| {
        let (fortran, mut back) = (count(6 * 20), vec![0; 6 * 20]);
        let matrix = BufferRef::from_strided(&fortran, [5, 20], [1, 6])?;
        let copy = queue.duplicate(matrix)?;
        assert_same(&queue.download(&copy)?, &positions(0, [5, 20], [1, 6]));
        let target = BufferMut::from_strided(&mut back, [5, 20], [1, 6])?;
        match queue.device().properties().api {
            ApiKind::Cpu => queue.enqueue(FrameSpec::over([5, 20]), assign::<2>(matrix, target))?,
            _ => queue.copy(&copy, target)?,
        }
        assert_same(
            &back,
            &Vec::from_iter(fortran.iter().map(|&n| if n % 6 < 5 { n } else { 0 })),
        );
        let windows = BufferRef::from_strided(&fortran, [2, 4, 3], [0, 1, 1])?;
        assert_same(
            &queue.download(&queue.duplicate(windows)?)?,
            &positions(0, [2, 4, 3], [0, 1, 1]),
        );
        Ok(())
    });
}

#[cfg(all(feature = "nalgebra", feature = "ndarray"))]
#[test]
fn matrices_of_nalgebra_and_ndarray_need_no_copy() {
    on_each_queue(|queue| {
        let mut matrix = nalgebra::DMatrix::from_fn(3, 4, |row, column| 10 * row + column);
        let part = matrix.view((1, 1), (2, 3));
        let copy = queue.duplicate(BufferRef::try_from(&part)?)?;
        assert_eq!(queue.download(&copy)?, [11, 12, 13, 21, 22, 23]);
        let mut array = ndarray::Array2::zeros((3, 2));
        queue.copy(
            &copy,
            BufferMut::try_from(array.view_mut().reversed_axes())?,
        )?;
        assert_eq!(array, ndarray::array![[11, 21], [12, 22], [13, 23]]);
        let repeated = array.column(1);
        let repeated = BufferRef::try_from(repeated.broadcast((4, 3)).unwrap())?;
        queue.copy(repeated.transposed(), BufferMut::try_from(&mut matrix)?)?;
        assert_eq!(matrix, nalgebra::DMatrix::from_fn(3, 4, |row, _| 21 + row));
        Ok(())
    });
}

#[test]
fn casts_keep_the_bytes() {
    on_each_queue(|queue| {
        let mut floats = queue.upload_shaped(&[1.0f32, -2.0, 0.5, 4.0, 8.0, 0.0], [3, 2])?;
        assert_eq!(
            queue.download(floats.column(1)?.cast::<u32>()?)?,
            [-2f32, 4.0, 0.0].map(f32::to_bits)
        );
        assert_eq!(
            queue.download(floats.row(0)?.cast::<u8>()?)?,
            [0, 0, 128, 63, 0, 0, 0, 192]
        );
        queue.fill(
            floats.view_mut(1..2)?.cast_mut::<u64>()?,
            3f32.to_bits().into(),
        )?;
        assert_eq!(queue.download(&floats)?, [1.0, -2.0, 3.0, 0.0, 8.0, 0.0]);
        Ok(())
    });
}

#[test]
fn impossible_shapes_are_refused() {
    on_each_queue(|queue| {
        let (mut matrix, mut data) = (queue.zeros::<u32, 2>([4, 6])?, [0u32; 12]);
        assert_refused(matrix.reshaped([5, 5]), "cannot take 24 elements");
        assert_refused(matrix.transposed().reshaped(24), "Queue::duplicate");
        assert_refused(matrix.permuted([1, 1]), "name each of the dimensions");
        assert_refused(matrix.column(6), "is not within");
        assert_refused(matrix.column(usize::MAX), "is not within");
        assert_refused(matrix.stepped([1, 0]), "at least 1");
        assert_refused(matrix.broadcast([4, 12]), "each must be 1, or equal");
        assert_refused(matrix.broadcast(6), "each must be 1, or equal");
        assert_refused(matrix.broadcast([usize::MAX, 4, 6]), "does not fit");
        assert_refused(matrix.cast::<bool>(), "all numbers");
        assert_refused(matrix.cast::<(u16, u8)>(), "no padding");
        assert_refused(matrix.cast::<[u32; 4]>(), "no whole number");
        assert_refused(matrix.transposed().cast::<u64>(), "has gaps");
        assert_refused(matrix.view([0..4, 1..3])?.cast::<u64>(), "aligned to 8");
        assert_refused(matrix.transposed().host_slice(), "as a slice");
        assert_refused(queue.clear_error(matrix.stepped_mut([1, 2])?), "no box");
        assert_refused(
            BufferRef::from_strided(&data, [3, 4], [1, 4]),
            "past the end",
        );
        assert_refused(
            BufferRef::from_strided(&data, [3, 4], [usize::MAX, 1]),
            "past the end",
        );
        assert_refused(
            BufferMut::from_strided(&mut data, [3, 4], [1, 2]),
            "overlap",
        );
        assert!(matrix.transposed().flattened().is_none());
        Ok(())
    });
}

#[device]
fn weighted(line: &impl Memory<u32>) -> u32 {
    (0..line.len()).map(|at| (at as u32 + 1) * line[at]).sum()
}

/// `matrix` has the extents `[4, 6]`.
#[kernel]
fn look(acc: &impl Acc<1>, matrix: View<u32, 2>, line: View<u32>, mut out: ViewMut<u32>) {
    for i in acc.elements(4) {
        // One variable holds views with and without a stride.
        let either = if i % 2 == 0 { line } else { matrix.column(i) };
        let found = [
            matrix.transposed()[[5, i]],
            matrix.permuted([1, 0]).stepped([2, 3])[[i % 3, 1]],
            matrix.column(2).reshaped([2, 2])[[i / 2, i % 2]],
            line.broadcast([9, 4])[[7, i]],
            matrix
                .column(i)
                .iter()
                .rev()
                .fold(0, |all, value| 31 * all + value),
            weighted(&matrix.column(i)),
            matrix.column(1).load::<4>(0).0[i],
            either[3],
            matrix.cast::<f32>()[[i, 1]].to_bits(),
            line.cast::<[u32; 2]>()[i / 2][i % 2] + line.contains(&9) as u32,
        ];
        let mut table = out.reshaped([10, 4]);
        let mut own = table.column(i);
        for at in 0..10 {
            own[at] = found[at];
        }
    }
}

#[test]
fn kernels_make_shapes_of_their_own() {
    on_each_queue(|queue| {
        let (numbers, line, mut out) = (queue.upload(&count(24))?, [7, 8, 9, 10], queue.zeros(40)?);
        let on_device = queue.upload(&line)?;
        for (matrix, [down, across]) in [
            (numbers.reshaped([4, 6])?, [6, 1]),
            (numbers.reshaped([6, 4])?.transposed(), [1, 4]),
        ] {
            queue.enqueue(FrameSpec::over(4), look(matrix, &on_device, &mut out))?;
            let at = |y: usize, x: usize| (y * down + x * across) as u32;
            let expected = [0, 1, 2, 3].map(|i| {
                [
                    at(i, 5),
                    at(3, i % 3 * 2),
                    at(i, 2),
                    line[i],
                    (0..4).rev().fold(0, |all, y| 31 * all + at(y, i)),
                    (0..4).map(|y| (y as u32 + 1) * at(y, i)).sum(),
                    at(i, 1),
                    if i % 2 == 0 { line[3] } else { at(3, i) },
                    at(i, 1),
                    line[i] + 1,
                ]
            });
            assert_eq!(
                queue.download(out.reshaped([10, 4])?.transposed())?,
                expected.as_flattened()
            );
        }
        Ok(())
    });
}

#[kernel]
fn update_strided(acc: &impl Acc<1>, mut values: ViewMut<u32>, counts: AtomicView<u32>) {
    for pack in acc.packs::<4>(values.len()) {
        let old = values.load_pack(pack);
        values.store_pack(pack, old + old);
        counts[pack.start() / 4 % 2].fetch_add(1, Relaxed);
    }
}

#[kernel]
fn negate_by_bits(acc: &impl Acc<1>, mut values: ViewMut<f32>) {
    for i in acc.elements(values.len()) {
        values[i] += 1.0;
        let mut bits = values.cast::<u32>();
        bits[i] ^= 1 << 31;
        values[i] *= 2.0;
    }
}

#[test]
fn packs_atomics_and_casts_write_through_their_views() {
    on_each_queue(|queue| {
        let (mut values, mut counts) = (queue.upload(&count(33))?, queue.zeros::<u32, 2>([2, 2])?);
        queue.enqueue(
            FrameSpec::over(3),
            update_strided(values.stepped_mut(3)?, counts.column_mut(1)?),
        )?;
        let expected = Vec::from_iter((0..33).map(|n| if n % 3 == 0 { 2 * n } else { n }));
        assert_same(&queue.download(&values)?, &expected);
        assert_eq!(queue.download(&counts)?, [0, 2, 0, 1]);
        let mut floats = queue.upload(&[0.5f32; 2000])?;
        queue.enqueue(FrameSpec::over(2000), negate_by_bits(&mut floats))?;
        assert_same(&queue.download(&floats)?, &[-3.0; 2000]);
        Ok(())
    });
}

#[kernel]
fn misuse(acc: &impl Acc<1>, matrix: View<u32, 2>, case: usize, mut out: ViewMut<u32>) {
    for i in acc.elements(1) {
        out[i] = match case {
            0 => matrix.column(0).contains(&1) as u32,
            1 => matrix.transposed().reshaped([24])[0],
            2 => matrix.reshaped([case, usize::MAX])[[0, 0]],
            3 => matrix.column(2 * case)[0],
            4 => matrix.permuted([0, case])[[0, 0]],
            5 => matrix.stepped([1, case - 5])[[0, 0]],
            6 => matrix.broadcast([case, 6])[[0, 0]],
            7 => matrix.cast::<[u32; 4]>()[[0, 0]][0],
            _ => matrix.transposed().cast::<[u32; 2]>()[[0, 0]][0],
        };
    }
}

#[kernel]
fn cast_to_bool(_acc: &impl Acc<1>, bytes: View<u8>) {
    assert!(bytes.cast::<bool>()[0]);
}

#[test]
fn impossible_shapes_in_a_kernel_are_faults() {
    let faults = [
        "is no slice",
        "not evenly spaced",
        "a view of 24 elements",
        "index 6 is out of bounds",
        "lack 1",
        "is zero",
        "an extent of 4 to 6",
        "rows of 24 bytes",
        "have gaps",
    ];
    on_each_queue(|queue| {
        let matrix = queue.zeros::<u32, 2>([4, 6])?;
        for (case, fault) in faults.into_iter().enumerate() {
            let launched = queue.enqueue(
                FrameSpec::over(1),
                misuse(&matrix, case, &mut queue.zeros(1)?),
            );
            assert_refused(launched.and(queue.wait()), fault);
        }
        assert_refused(
            queue.enqueue(FrameSpec::over(1), cast_to_bool(&queue.zeros(1)?)),
            "all numbers",
        );
        Ok(())
    });
}

#[test]
fn a_write_with_steps_does_not_mend_the_elements_between() {
    on_each_queue(|queue| {
        let (short, mut matrix) = (
            queue.zeros::<u32, 2>([1, 1])?,
            queue.zeros::<u32, 2>([4, 5])?,
        );
        let launched = queue.enqueue(FrameSpec::over([4, 5]), assign::<2>(&short, &mut matrix));
        assert_refused(launched.and(queue.wait()), "out of bounds");
        queue.fill(matrix.stepped_mut([1, 2])?, 1)?;
        queue.fill(matrix.reshaped_mut([5, 4])?.column_mut(1)?, 1)?;
        queue.fill(matrix.column_mut(3)?, 2)?;
        assert_eq!(queue.download(matrix.column(3)?)?, [2; 4]);
        assert_refused(queue.download(matrix.column(1)?), "out of bounds");
        queue.fill(matrix.transposed_mut(), 3)?;
        assert_eq!(queue.download(&matrix)?, [3; 20]);
        Ok(())
    });
}

#[test]
fn another_queue_waits_for_a_part_that_wraps_around_the_rows() {
    on_each_queue(|queue| {
        let (other, gate) = (queue.device().queue()?, alpaka::UserEvent::new());
        let mut matrix = queue.zeros::<u32, 2>([4, 6])?;
        queue.wait_for(&gate.event())?;
        queue.fill(matrix.reshaped_mut([6, 4])?.view_mut([1..6, 1..3])?, 1)?;
        let copy = other.duplicate(matrix.column(0)?)?;
        gate.complete();
        assert_eq!(other.download(&copy)?, [0, 1, 0, 1]);
        Ok(())
    });
}

#[test]
fn replays_and_the_tuner_follow_the_strides() {
    on_each_queue(|queue| {
        let (square, mut out) = (
            queue.upload_shaped(&count(9), [3, 3])?,
            queue.zeros::<u32, 2>([3, 3])?,
        );
        let (spec, mut recording) = (FrameSpec::over([3, 3]), Recording::new());
        for (axes, strides) in [([0, 1], [3, 1]), ([1, 0], [1, 3]), ([0, 1], [3, 1])] {
            queue.replay(&mut recording, |sequence| {
                sequence.enqueue(spec, assign::<2>(&square, out.permuted_mut(axes)?))
            })?;
            assert_eq!(queue.download(&out)?, positions(0, [3, 3], strides));
        }
        queue.tune(1, update_strided(out.column_mut(1)?, &mut queue.zeros(2)?))?;
        assert_eq!(queue.download(&out)?, count(9));
        Ok(())
    });
}

#[test]
fn algorithms_take_columns() {
    on_each_queue(|queue| {
        let keys = random(700, |random| random.u32(..1000));
        let mut table = queue.zeros::<u32, 2>([700, 3])?;
        queue.copy(&keys, table.column_mut(0)?)?;
        let (left, mut right) = table.split_at_mut(1, 1)?;
        let mut column = left.column_mut(0)?;
        assert_eq!(algo::sum(queue, &column)?, keys.iter().sum::<u32>());
        algo::inclusive_sum(queue, &column, right.reborrow().column_mut(0)?)?;
        let kept = algo::select(
            queue,
            &column,
            right.column_mut(1)?,
            device_closure!(|key: u32| key < 500),
        )?;
        algo::sort(queue, &mut column)?;
        let (mut sorted, small) = (
            keys.clone(),
            Vec::from_iter(keys.iter().copied().filter(|&key| key < 500)),
        );
        sorted.sort_unstable();
        assert_same(&queue.download(table.column(0)?)?, &sorted);
        assert_same(
            &queue.download(table.column(1)?)?,
            &crate::scanned(&keys, None, |a, b| a + b),
        );
        assert_same(&queue.download(table.column(2)?.view(..kept)?)?, &small);
        Ok(())
    });
}
