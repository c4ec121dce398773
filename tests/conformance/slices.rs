//! Slices of arrays, of views and of shared memory.

use crate::harness::on_each_queue;
use alpaka::prelude::*;

#[test]
fn parts_of_an_array_are_those_of_std() {
    same_as_rust!([0, 1, 3, 6, 7], |n: usize| {
        let items = [5u32, 8, 13, 21, 34, 55];
        let part = items.get(n..).unwrap_or(&[]);
        let or = |item: Option<&u32>| item.copied().unwrap_or(0);
        (
            [
                or(part.first()),
                or(part.last()),
                or(part.get(2)),
                part.split_last().map_or(0, |(_, rest)| rest.iter().sum()),
            ],
            [
                part.is_empty(),
                part.contains(&13),
                part.starts_with(&[8, 13]),
                part.ends_with(&[55]),
                part == [21, 34, 55],
            ],
        )
    });
}

#[test]
fn sorts_are_stable_and_searches_find_the_gap() {
    same_as_rust!([0, 1, 77, 1234, 98765], |seed: u32| {
        let mut items: [(u32, usize); 9] = std::array::from_fn(|k| ((seed >> k) % 4, k));
        items[1..].sort_by_key(|item| item.0);
        let gap = items[1..].partition_point(|item| item.0 < 2);
        let mut keys = items.map(|item| item.0);
        let median = *keys.select_nth_unstable(4).1;
        items.rotate_right(gap);
        (items, gap, median)
    });
}

#[test]
fn a_bad_range_faults() {
    faults!(5, |n: usize| [1u8, 2, 3][n..].len(), "5");
    faults!(1, |n: usize| [1u8, 2, 3][2..n].len(), "2");
    faults!(2, |n: usize| [1u8, 2, 3][1..][n], "out of bounds");
    faults!(4, |n: usize| [1u8, 2, 3].split_at(n).0.len(), "");
    faults!(
        1,
        |n: usize| {
            let mut to = [0u8; 2];
            to.copy_from_slice(&[1, 2, 3][..n]);
            to
        },
        "cannot copy 1 items to 2"
    );
}

#[device]
fn spread(values: &[i32]) -> i32 {
    values
        .iter()
        .max()
        .zip(values.iter().min())
        .map_or(0, |(most, least)| most - least)
}

#[test]
fn one_function_serves_views_arrays_and_the_host() {
    #[kernel]
    fn spreads(acc: &impl Acc<1>, values: &[i32], again: View<i32>, out: &mut [i32]) {
        for i in acc.elements(out.len()) {
            out[i] = spread(&values[..i]) + spread(&again) + spread(&[1, values[i]]);
        }
    }
    let values = Vec::from_iter((0..100).map(|k| k * k * 7 % 101));
    let expected = Vec::from_iter(
        (0..100).map(|i| spread(&values[..i]) + spread(&values) + (values[i] - 1).abs()),
    );
    on_each_queue(|queue| {
        let (on_device, mut out) = (queue.upload(&values)?, queue.zeros(100)?);
        queue.enqueue(
            FrameSpec::over(100),
            spreads(&on_device, &on_device, &mut out),
        )?;
        assert_eq!(queue.download(&out)?, expected);
        Ok(())
    });
}

#[kernel]
fn sort_rows(acc: &impl Acc<1>, mut values: ViewMut<u32>) {
    for row in acc.elements(values.len() / 8) {
        values[row * 8..][..8].sort_unstable();
    }
}

fn sorts_rows(queue: &Queue) -> alpaka::Result<()> {
    let mut values = Vec::from_iter((0..800u32).map(|k| k * k * k % 97));
    let mut on_device = queue.upload(&values)?;
    queue.enqueue(FrameSpec::over(100), sort_rows(&mut on_device))?;
    values.chunks_mut(8).for_each(<[u32]>::sort_unstable);
    assert_eq!(queue.download(&on_device)?, values);
    Ok(())
}

#[test]
fn each_thread_writes_its_own_part_of_a_view() {
    on_each_queue(sorts_rows);
}

#[test]
fn the_portable_executor_writes_parts_of_a_view() {
    crate::harness::on_the_portable_executor(sorts_rows);
}

#[test]
fn shared_memory_has_slices() {
    #[kernel(frame = [32])]
    fn prefix_sums(acc: &impl Acc<1>, mut out: ViewMut<u32>) {
        let mut tile = acc.shared::<[u32; 32]>();
        for frame in acc.frames() {
            let [start] = frame.origin();
            for [local] in frame.elements() {
                tile[local] = (start + local) as u32;
            }
            acc.sync_block_threads();
            for [local] in frame.elements() {
                out[start + local] = tile[..=local].iter().sum();
            }
            acc.sync_block_threads();
        }
    }
    on_each_queue(|queue| {
        let mut out = queue.zeros(64)?;
        queue.enqueue(FrameSpec::over(64), prefix_sums(&mut out))?;
        assert_eq!(
            queue.download(&out)?,
            Vec::from_iter((0..64u32).map(|i| (i / 32 * 32..=i).sum::<u32>()))
        );
        Ok(())
    });
}

#[test]
fn subscripts_mix_integer_types_and_loops_take_ranges() {
    #[kernel]
    fn mark_interior(acc: &impl Acc<2>, mut grid: ViewMut<u32, 2>) {
        for [y, x] in acc.elements([1..3, 2..4]) {
            grid[[y as u8, x]] = 1;
        }
    }
    on_each_queue(|queue| {
        let mut grid = queue.zeros([3, 5])?;
        queue.enqueue(FrameSpec::over([2, 2]), mark_interior(&mut grid))?;
        assert_eq!(
            queue.download(&grid)?,
            [0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0]
        );
        Ok(())
    });
}
