use crate::{Affine, affine_maps, assert_refused, assert_same, lengths, on_each_queue, random};
use alpaka::algo;
use alpaka::prelude::*;

#[test]
fn select_keeps_the_order_and_leaves_the_rest_alone() {
    on_each_queue(|queue| {
        for (len, limit) in lengths(queue)
            .into_iter()
            .zip([u32::MAX, u32::MAX / 3, 0].into_iter().cycle().skip(1))
        {
            let maps = affine_maps(len);
            let (from, mut to) = (queue.upload(&maps)?, queue.upload(&maps)?);
            let count = algo::select(
                queue,
                &from,
                &mut to,
                device_closure!(|map: Affine| map.shift < limit),
            )?;
            let kept = Vec::from_iter(maps.iter().copied().filter(|map| map.shift < limit));
            assert_eq!(count, kept.len());
            assert_same(&queue.download(&to)?, &[&kept, &maps[count..]].concat());
        }
        Ok(())
    });
}

#[test]
fn a_partition_keeps_the_order_of_both_sides() {
    on_each_queue(|queue| {
        for (len, limit) in [(0, 9), (1, 0), (33, 255), (257, 30), (17_001, 128)] {
            let data = random(len + 1, |random| random.u8(..255));
            let (from, mut to) = (queue.upload(&data)?, queue.zeros(len)?);
            let is_small = device_closure!(|x: u8| x < limit);
            let count = algo::partition(queue, from.view(1..)?, &mut to, is_small)?;
            let (small, large): (Vec<u8>, _) = data[1..].iter().partition(|&&x| x < limit);
            assert_eq!(count, small.len());
            assert_same(&queue.download(&to)?, &[small, large].concat());
            assert_refused(
                algo::partition(queue, &from, &mut to, is_small),
                "equal extents",
            );
        }
        Ok(())
    });
}

#[test]
fn select_needs_room_only_for_what_it_keeps() {
    on_each_queue(|queue| {
        let (from, is_odd) = (
            queue.upload(&[3u8, 1, 4, 1, 6])?,
            device_closure!(|x: u8| x % 2 == 1),
        );
        assert_eq!(algo::select(queue, &from, &mut queue.zeros(3)?, is_odd)?, 3);
        assert_refused(
            algo::select(queue, &from, &mut queue.zeros(2)?, is_odd),
            "keeps 3 elements, and its output has room for 2",
        );
        Ok(())
    });
}

#[test]
fn a_histogram_has_any_number_of_bins() {
    on_each_queue(|queue| {
        for (len, bins) in lengths(queue)
            .into_iter()
            .zip([3, 0, 1, 4096, 5000].into_iter().cycle())
        {
            let data = random(len, |random| random.usize(..bins + 2));
            let (mut counts, mut expected) = (queue.upload(&vec![9u32; bins])?, vec![0; bins + 2]);
            algo::histogram(
                queue,
                &queue.upload(&data)?,
                &mut counts,
                device_closure!(|bin: usize| bin),
            )?;
            data.iter().for_each(|&bin| expected[bin] += 1);
            assert_same(&queue.download(&counts)?, &expected[..bins]);
        }
        Ok(())
    });
}
