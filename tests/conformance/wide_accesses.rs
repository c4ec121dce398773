//! Kernels whose accesses a GPU merges or batches, at the edges of what allows that.

use crate::harness::{fault, on_each_queue};
use alpaka::Result;
use alpaka::prelude::*;

/// It reaches further to one side, and has a row that it never reads at its own column.
#[kernel]
fn lopsided<T: Int>(
    acc: &impl Acc<2>,
    columns: [usize; 2],
    weights: View<T>,
    old: View<T, 2>,
    mut new: ViewMut<T, 2>,
) {
    for [y, x] in acc.elements([1, columns[0]]..[new.extents()[0] - 1, columns[1]]) {
        let around = old[[y, x - 2]] + old[[y, x + 1]] + old[[y + 1, x]] + old[[y - 1, x + 1]];
        new[[y, x]] = around * weights[x] + old[[y, x]] + weights[y];
    }
}

fn check_lopsided<T: Int>(
    queue: &Queue,
    [height, width]: [usize; 2],
    first: usize,
    columns: [usize; 2],
) -> Result<()> {
    let number = |i: usize| (i * 7 % 101).cast::<T>();
    let old = |y: usize, x: usize| number(y * width + first + x);
    let numbers = Vec::from_iter((0..height * width).map(number));
    let (from, mut to) = (
        queue.upload_shaped(&numbers, [height, width])?,
        queue.zeros([height, width])?,
    );
    let (weights, part) = (queue.upload(&numbers[..width])?, || {
        [0..height, first..width]
    });
    let launch = lopsided::<T>(columns, &weights, from.view(part())?, to.view_mut(part())?);
    queue.enqueue(FrameSpec::over([height, width]), launch)?;
    let expected = (0..height * width).map(|i| match (i / width, (i % width).checked_sub(first)) {
        (y, Some(x)) if (1..height - 1).contains(&y) && (columns[0]..columns[1]).contains(&x) => {
            let around = old(y, x - 2) + old(y, x + 1) + old(y + 1, x) + old(y - 1, x + 1);
            around * number(x) + old(y, x) + number(y)
        }
        _ => T::ZERO,
    });
    assert!(
        queue.download(&to)?.into_iter().eq(expected),
        "{height} x {width} from {first}, in {columns:?}"
    );
    Ok(())
}

#[test]
fn a_stencil_writes_its_window_and_no_more_at_any_alignment() {
    on_each_queue(|queue| {
        for (extents, first, columns) in [
            ([12, 256], 0, [2, 255]),
            ([7, 256], 0, [37, 39]),
            ([7, 256], 0, [38, 38]),
            ([9, 256], 4, [3, 250]),
            ([9, 256], 1, [2, 254]),
            ([6, 258], 0, [2, 257]),
            ([11, 264], 0, [4, 260]),
        ] {
            check_lopsided::<u32>(queue, extents, first, columns)?;
            check_lopsided::<i64>(queue, extents, first, columns)?;
        }
        Ok(())
    });
}

#[test]
fn a_stencil_that_reaches_past_a_row_faults() {
    on_each_queue(|queue| {
        for (columns, index) in [([2, 256], "256]"), ([1, 255], "")] {
            let (weights, from) = (queue.zeros(256)?, queue.zeros([6, 256])?);
            let mut to = queue.zeros([6, 256])?;
            queue.enqueue(
                FrameSpec::over([6, 256]),
                lopsided::<u32>(columns, &weights, &from, &mut to),
            )?;
            let fault = fault(queue.wait());
            assert!(
                fault.kernel == "lopsided" && fault.message.contains(index),
                "{fault}"
            );
        }
        Ok(())
    });
}

#[test]
fn records_of_mixed_fields_move_whole() {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Record {
        x: f32,
        kind: u32,
        charge: i32,
        bytes: [u8; 4],
    }
    #[kernel]
    fn turned(acc: &impl Acc<1>, from: View<[Record; 3]>, mut to: ViewMut<[Record; 3]>) {
        for i in acc.elements(to.len()) {
            let [a, b, c] = from[i];
            to[i] = [c, a, b];
        }
    }
    let record = |i: u32| Record {
        x: i as f32 - 0.5,
        kind: !i,
        charge: -(i as i32),
        bytes: i.wrapping_mul(0x9E37_79B9).to_le_bytes(),
    };
    let records = Vec::from_iter((0..70).map(|i| [0, 1, 2].map(|part| record(3 * i + part))));
    let expected = Vec::from_iter(records[1..].iter().map(|&[a, b, c]| [c, a, b]));
    on_each_queue(|queue| {
        let (from, mut to) = (queue.upload(&records)?, queue.zeros(69)?);
        queue.enqueue(FrameSpec::over(69), turned(from.view(1..)?, &mut to))?;
        assert_eq!(queue.download(&to)?, expected);
        Ok(())
    });
}

#[device]
fn hashed(hash: u64, value: i64) -> u64 {
    hash.wrapping_mul(1_000_003).wrapping_add(value as u64)
}

/// Each element hashes a run of `len` values, which starts one further on than the last.
#[kernel]
fn hash_runs<T: Int>(acc: &impl Acc<1>, values: View<T>, len: usize, mut hashes: ViewMut<u64>) {
    for i in acc.elements(hashes.len()) {
        let mut hash = 0;
        for k in 0..len {
            hash = hashed(hash, values[i + k].cast());
        }
        hashes[i] = hash;
    }
}

fn check_runs<T: Int>(queue: &Queue) -> Result<()> {
    let values = Vec::from_iter((0..64u32).map(|i| (i.wrapping_mul(0x9E37_79B9) >> 9).cast::<T>()));
    let on_device = queue.upload(&values)?;
    for len in [3, 16, 35] {
        let hash = |run: &[T]| {
            run.iter()
                .fold(0, |hash, &value| hashed(hash, value.cast()))
        };
        let expected = Vec::from_iter(values.windows(len).map(hash));
        let mut hashes = queue.zeros(expected.len())?;
        queue.enqueue(
            FrameSpec::over(expected.len()),
            hash_runs::<T>(&on_device, len, &mut hashes),
        )?;
        assert_eq!(queue.download(&hashes)?, expected, "runs of {len}");
    }
    Ok(())
}

#[test]
fn narrow_integers_are_read_from_any_byte_to_the_last() {
    on_each_queue(|queue| {
        check_runs::<u8>(queue)?;
        check_runs::<i8>(queue)?;
        check_runs::<i16>(queue)
    });
}

#[test]
fn a_loop_stops_at_its_bound_and_faults_at_its_first_bad_trip() {
    #[kernel]
    fn gathered(
        acc: &impl Acc<1>,
        trips: usize,
        places: View<u32>,
        values: View<u64>,
        mut sums: ViewMut<u64>,
    ) {
        for i in acc.elements(sums.len()) {
            let mut sum = 0;
            for k in 0..trips {
                if i + k < places.len() {
                    sum += values[places[i + k]];
                }
            }
            sums[i] = sum;
        }
    }
    on_each_queue(|queue| {
        let (good, values) = (Vec::from_iter(0..23), queue.upload(&Vec::from_iter(0..23))?);
        let mut sums = queue.zeros(25)?;
        queue.enqueue(
            FrameSpec::over(25),
            gathered(14, &queue.upload(&good)?, &values, &mut sums),
        )?;
        let expected = Vec::from_iter((0..25u64).map(|i| (i..23.min(i + 14)).sum::<u64>()));
        assert_eq!(queue.download(&sums)?, expected);

        for first_bad in [0, 3, 4, 9, 13] {
            let places = good
                .iter()
                .map(|&k| if k < first_bad { k } else { 100 + k });
            let (places, mut sum) = (queue.upload(&Vec::from_iter(places))?, queue.zeros(1)?);
            queue.enqueue(FrameSpec::over(1), gathered(14, &places, &values, &mut sum))?;
            let (fault, index) = (fault(queue.wait()), format!("index {} ", 100 + first_bad));
            assert!(fault.message.contains(&index), "{fault}");
        }
        Ok(())
    });
}
