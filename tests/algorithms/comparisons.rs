//! Searches, merges and sorts that compare.

use crate::{assert_refused, assert_same, on_each_queue, random};
use alpaka::prelude::*;
use alpaka::{ApiKind, HostClosure, Result, algo};

/// More than two tiles of 4,096. Devices that are fast in this build take many.
fn long(queue: &Queue) -> usize {
    match queue.device().properties().api {
        ApiKind::Sim => 8_500,
        ApiKind::Cpu if cfg!(debug_assertions) => 40_001,
        _ => 300_007,
    }
}

#[derive(Clone, Copy, Data)]
enum Order {
    /// By the high byte, the greatest first. The other bits show whether equal keys keep their order.
    HighByte,
    Always,
    Noise,
}

fn comparison(order: Order) -> impl HostClosure<(u32, u32), bool> {
    device_closure!(|a: u32, b: u32| match order {
        Order::HighByte => a >> 24 > b >> 24,
        Order::Always => true,
        Order::Noise => (a ^ b >> 7).count_ones() % 2 == 0,
    })
}

fn by_high_byte(mut data: Vec<u32>) -> Vec<u32> {
    data.sort_by_key(|key| !key >> 24);
    data
}

/// Many are equal, and some are in order only for `total_cmp`.
fn floats(len: usize) -> Vec<f32> {
    let edges = [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, -1e-45];
    random(len, |random| match random.usize(..30) {
        edge @ ..6 => edges[edge],
        _ => random.i8(..).into(),
    })
}

fn bits(floats: &[f32]) -> Vec<u32> {
    floats.iter().map(|float| float.to_bits()).collect()
}

fn order_of(keys: &[f32]) -> Vec<u32> {
    let mut order = Vec::from_iter(0..keys.len() as u32);
    order.sort_by(|&a, &b| keys[a as usize].total_cmp(&keys[b as usize]));
    order
}

fn picked(keys: &[f32], order: &[u32]) -> Vec<f32> {
    order.iter().map(|&at| keys[at as usize]).collect()
}

#[test]
fn bounds_are_those_of_the_total_order() {
    on_each_queue(|queue| {
        for (len, keys) in [(0, 3), (1, 40), (1025, 300), (5, 0)] {
            let (mut data, keys) = (floats(len + 1), floats(keys));
            data[1..].sort_by(f32::total_cmp);
            let (sorted, wanted) = (queue.upload(&data)?, queue.upload(&keys)?);
            let mut places = queue.zeros::<u16, 1>(keys.len())?;
            let counts = |is_before: fn(std::cmp::Ordering) -> bool| {
                let count = |key| data[1..].partition_point(|x| is_before(x.total_cmp(key)));
                Vec::from_iter(keys.iter().map(|key| count(key) as u16))
            };
            algo::lower_bound(queue, sorted.view(1..)?, &wanted, &mut places)?;
            assert_same(&queue.download(&places)?, &counts(|order| order.is_lt()));
            algo::upper_bound(queue, sorted.view(1..)?, &wanted, &mut places)?;
            assert_same(&queue.download(&places)?, &counts(|order| order.is_le()));
        }
        let (many, one) = (queue.zeros::<f32, 1>(65_536)?, queue.zeros::<f32, 1>(1)?);
        let mut place = queue.zeros::<u16, 1>(1)?;
        let refused = algo::lower_bound(queue, &many, &one, &mut place);
        assert_refused(refused, "up to 65536, and `u16` ends at 65535");
        let refused = algo::lower_bound(queue, &one, &many, &mut place);
        assert_refused(refused, "have [65536] and [1]");
        Ok(())
    });
}

#[test]
fn a_merge_of_pairs_takes_equal_keys_from_the_first_input_first() {
    on_each_queue(|queue| {
        for (a_len, b_len) in [(0, 0), (0, 3), (18, 0), (1, 4352), (long(queue) - 999, 999)] {
            let len = a_len + b_len;
            let mut data = floats(len);
            data[..a_len].sort_by(f32::total_cmp);
            data[a_len..].sort_by(f32::total_cmp);
            let (keys, values) = (
                queue.upload(&data)?,
                queue.upload(&Vec::from_iter(0..len as u32))?,
            );
            let (mut to_keys, mut to_values) = (queue.zeros(len)?, queue.zeros(len + 2)?);
            algo::merge_pairs(
                queue,
                (keys.view(..a_len)?, values.view(..a_len)?),
                (keys.view(a_len..)?, values.view(a_len..)?),
                (&mut to_keys, to_values.view_mut(1..len + 1)?),
            )?;
            let order = order_of(&data);
            let expected = [&[0], &order[..], &[0]].concat();
            assert_same(&queue.download(&to_values)?, &expected);
            let expected = bits(&picked(&data, &order));
            assert_same(&bits(&queue.download(&to_keys)?), &expected);
        }
        let (keys, values) = (queue.zeros::<f32, 1>(2)?, queue.zeros::<u32, 1>(2)?);
        for (lens, message) in [([3, 3], "of 2 and 2 elements"), ([4, 3], "[4] and [3]")] {
            let to = (&mut queue.zeros(lens[0])?, &mut queue.zeros(lens[1])?);
            let refused = algo::merge_pairs(queue, (&keys, &values), (&keys, &values), to);
            assert_refused(refused, message);
        }
        Ok(())
    });
}

#[test]
fn the_users_comparison_sorts_merges_and_searches() {
    on_each_queue(|queue| {
        let is_less = comparison(Order::HighByte);
        for len in [0, 1, 35, 4096, long(queue)] {
            let mut data = random(len + 2, |random| random.u32(..));
            let mut keys = queue.upload(&data)?;
            algo::sort_by(queue, keys.view_mut(1..len + 1)?, is_less)?;
            let sorted = by_high_byte(data[1..len + 1].to_vec());
            data[1..len + 1].copy_from_slice(&sorted);
            assert_same(&queue.download(&keys)?, &data);

            let others = by_high_byte(random(100, |random| random.u32(..)));
            let (a, b) = (queue.upload(&others)?, keys.view(1..len + 1)?);
            let (mut merged, mut places) = (queue.zeros(100 + len)?, queue.zeros(100)?);
            algo::merge_by(queue, &a, b, &mut merged, is_less)?;
            let expected = by_high_byte([&others[..], &sorted].concat());
            assert_same(&queue.download(&merged)?, &expected);
            algo::upper_bound_by(queue, b, &a, &mut places, is_less)?;
            let bound = |key: &u32| sorted.partition_point(|x| x >> 24 >= key >> 24);
            let expected = Vec::from_iter(others.iter().map(bound));
            assert_same(&queue.download(&places)?, &expected);
        }
        Ok(())
    });
}

#[test]
fn no_order_and_unsorted_inputs_stay_in_bounds() {
    on_each_queue(|queue| {
        let len = long(queue) / 2 + 200;
        // All are odd, and so can be told from padding.
        let data = random(len, |random| random.u32(..) | 1);
        let (from, known) = (
            queue.upload(&data)?,
            std::collections::HashSet::<_>::from_iter(&data),
        );
        let are_known = |found: Vec<u32>| found.iter().all(|key| known.contains(key));
        for order in [Order::Always, Order::Noise] {
            let (is_less, mut to) = (comparison(order), queue.zeros(len)?);
            algo::merge_by(
                queue,
                from.view(..3000)?,
                from.view(3000..)?,
                &mut to,
                is_less,
            )?;
            assert!(are_known(queue.download(&to)?));
            algo::sort_by(queue, &mut to, is_less)?;
            assert!(are_known(queue.download(&to)?));
            let mut places = queue.zeros::<usize, 1>(50)?;
            algo::upper_bound_by(queue, &from, from.view(..50)?, &mut places, is_less)?;
            assert!(queue.download(&places)?.iter().all(|&place| place <= len));
        }
        Ok(())
    });
}

#[test]
#[ignore = "takes 9 GB"]
fn a_merge_may_take_more_elements_than_32_bits_count() -> Result<()> {
    let (queue, len) = (&alpaka::default_device()?.queue()?, (1 << 32) + 10_000);
    let mut a = queue.zeros::<u8, 1>(len)?;
    queue.fill(a.view_mut(len - 5000..)?, 2)?;
    let mut to = queue.zeros(len + 3)?;
    algo::merge(queue, &a, &queue.upload(&[1, 1, 3])?, &mut to)?;
    let expected = [&[0; 5000][..], &[1, 1], &[2; 5000], &[3]].concat();
    assert_same(&queue.download(to.view(1 << 32..)?)?, &expected);
    Ok(())
}

fn check_segments(queue: &Queue, len: usize, offsets: &[i32]) -> Result<()> {
    let data = floats(len);
    let mut order = Vec::from_iter(0..len as u32);
    for ends in offsets.windows(2) {
        order[ends[0] as usize..ends[1] as usize]
            .sort_by(|&a, &b| data[a as usize].total_cmp(&data[b as usize]));
    }
    let (mut keys, mut values) = (
        queue.upload(&data)?,
        queue.upload(&Vec::from_iter(0..len as u32))?,
    );
    algo::segmented_sort_pairs(queue, &mut keys, &mut values, &queue.upload(offsets)?)?;
    assert_same(&queue.download(&values)?, &order);
    assert_same(
        &bits(&queue.download(&keys)?),
        &bits(&picked(&data, &order)),
    );
    Ok(())
}

#[test]
fn segments_of_any_lengths_sort_apart() {
    on_each_queue(|queue| {
        check_segments(queue, 0, &[0, 0])?;
        check_segments(queue, 9, &[4])?;
        // A tile holds the ends of two segments that take one pass and two. The first and last keys are in none.
        check_segments(queue, 12_400, &[5, 5, 3839, 4100, 4100, 4101, 12_345])?;
        // A tile starts early, with its segment, and is as long as can be.
        check_segments(queue, 8_300, &[0, 3840, 8_193, 8_300])?;
        // Short segments end a tile's rounds early.
        for longest in [18, 70, 300] {
            let steps = random(4000 / longest, |random| random.i32(1..=longest as i32));
            check_segments(queue, 4000, &crate::scanned(&steps, None, |a, b| a + b))?;
        }
        let len = long(queue);
        let scales = if len < 10_000 { 1 } else { 4 };
        for scale in [6, 2, 11, 16].into_iter().take(scales) {
            let steps = random(len, |random| {
                random.i32(..).rem_euclid(1 << random.u32(..=scale))
            });
            let mut offsets = crate::scanned(&steps, None, i32::saturating_add);
            offsets.retain(|&offset| offset as usize <= len);
            check_segments(queue, len, &[&[0], &offsets[..]].concat())?;
        }
        Ok(())
    });
}

#[test]
fn bad_offsets_are_named() {
    on_each_queue(|queue| {
        for (offsets, message) in [
            (&[0, 4500, 2, 5000][..], "offset 2 is 2 after 4500"),
            (&[0, 5001], "5000 elements, and offset 1 is 5001"),
            (&[-1, 5], "offset 0 is -1"),
            (&[], "there are none"),
        ] {
            let (mut keys, mut values) =
                (queue.zeros::<f32, 1>(5000)?, queue.zeros::<u32, 1>(5000)?);
            let sorted =
                algo::segmented_sort_pairs(queue, &mut keys, &mut values, &queue.upload(offsets)?);
            assert_refused(sorted.and_then(|()| queue.wait()), message);
        }
        check_segments(queue, 9, &[0, 9])
    });
}

#[test]
fn argsort_is_stable_and_leaves_the_keys() {
    on_each_queue(|queue| {
        for len in [0, 1, 257] {
            let data = random(len + 1, |random| random.i8(-9..9));
            let (keys, mut indices) = (queue.upload(&data)?, queue.zeros::<usize, 1>(len)?);
            algo::argsort(queue, keys.view(1..)?, &mut indices)?;
            let mut expected = Vec::from_iter(0..len);
            expected.sort_by_key(|&at| data[1 + at]);
            assert_same(&queue.download(&indices)?, &expected);
            assert_same(&queue.download(&keys)?, &data);
        }
        let (keys, mut indices) = (queue.zeros::<i8, 1>(257)?, queue.zeros::<u8, 1>(257)?);
        assert_refused(
            algo::argsort(queue, &keys, &mut indices),
            "up to 256, and `u8`",
        );
        Ok(())
    });
}

#[test]
fn elements_of_each_size_sort_in_32_kib() -> Result<()> {
    fn check<const N: usize>(queue: &Queue, len: usize) -> Result<()> {
        let mut data = random(len, |random| [random.u32(..); N]);
        let mut buffer = queue.upload(&data)?;
        let is_less = device_closure!(|a: [u32; N], b: [u32; N]| a[0] % 64 < b[0] % 64);
        algo::sort_by(queue, &mut buffer, is_less)?;
        data.sort_by_key(|element| element[0] % 64);
        assert_same(&queue.download(&buffer)?, &data);
        Ok(())
    }
    // It has warps, and no forward progress.
    let queue = &Sim::__with_shared_memory(1, 32 << 10).to_any().queue()?;
    check_segments(queue, 4200, &[0, 4200])?;
    check::<2>(queue, 2700)?;
    check::<128>(queue, 100)
}

#[test]
fn a_column_sorts_and_merges_with_a_dense_buffer() {
    on_each_queue(|queue| {
        let is_less = comparison(Order::HighByte);
        let mut data = random(120, |random| random.u32(..));
        let (mut matrix, mut merged) = (queue.upload(&data)?, queue.zeros(61)?);
        algo::sort_by(queue, matrix.stepped_mut(2)?, is_less)?;
        let last = queue.upload(&[0])?;
        algo::merge_by(queue, matrix.stepped(2)?, &last, &mut merged, is_less)?;
        let column = by_high_byte(data.iter().copied().step_by(2).collect());
        assert_same(&queue.download(&merged)?, &[&column[..], &[0]].concat());
        for (row, key) in column.into_iter().enumerate() {
            data[2 * row] = key;
        }
        assert_same(&queue.download(&matrix)?, &data);
        Ok(())
    });
}
