//! Reductions and scans in a warp and in a block.

use crate::{
    Affine, affine_maps, assert_monotone, assert_same, on_each_queue, rough_floats, scanned,
    weights,
};
use alpaka::prelude::*;

const START: Affine = Affine { scale: 3, shift: 4 };

/// The inclusive scan, the exclusive one from `START` and the total, for each of `maps`.
fn expected(maps: &[Affine]) -> Vec<[Affine; 3]> {
    let sums = scanned(maps, None, |a, b| a * b);
    (0..maps.len())
        .map(|at| {
            [
                sums[at],
                if at > 0 { START * sums[at - 1] } else { START },
                sums[maps.len() - 1],
            ]
        })
        .collect()
}

#[test]
fn a_block_of_any_size_combines_in_order_again_and_again() {
    #[kernel]
    fn combine(acc: &impl Acc<1>, maps: View<Affine>, mut out: ViewMut<[Affine; 3]>) {
        let ([thread], [threads]) = (
            acc.get_idx_within(Block, Threads),
            acc.get_extents_of(Block, Threads),
        );
        let compose = |a: Affine, b: Affine| a * b;
        for first in (0..maps.len()).step_by(threads) {
            let map = maps[first + thread];
            out[first + thread] = [
                acc.block_inclusive_scan(map, compose),
                acc.block_exclusive_scan(map, START, compose),
                acc.block_reduce(map, compose),
            ];
        }
    }
    on_each_queue(|queue| {
        for threads in [1, 45, 200] {
            let (maps, mut out) = (affine_maps(3 * threads), queue.zeros(3 * threads)?);
            queue.enqueue(
                ThreadSpec::new(1, threads),
                combine(&queue.upload(&maps)?, &mut out),
            )?;
            assert_same(
                &queue.download(&out)?,
                &Vec::from_iter(maps.chunks(threads).flat_map(expected)),
            );
        }
        Ok(())
    });
}

#[test]
fn a_blocks_sum_is_that_of_pairs_of_pairs() {
    #[kernel]
    fn sum(acc: &impl Acc<2>, terms: View<f32, 2>, mut out: ViewMut<f32, 2>) {
        let thread = acc.get_idx_within(Block, Threads);
        out[thread] = acc.block_reduce(terms[thread], |a, b| a + b);
    }
    fn in_pairs(terms: &[f32]) -> f32 {
        match terms.split_at(terms.len().next_power_of_two() / 2) {
            ([], only) => only[0],
            (left, right) => in_pairs(left) + in_pairs(right),
        }
    }
    on_each_queue(|queue| {
        let (terms, mut out) = (rough_floats(7 * 19), queue.zeros([7, 19])?);
        queue.enqueue(
            ThreadSpec::new([1, 1], [7, 19]),
            sum(&queue.upload_shaped(&terms, [7, 19])?, &mut out),
        )?;
        assert_same(&queue.download(&out)?, &[in_pairs(&terms); 7 * 19]);
        Ok(())
    });
}

#[test]
fn a_blocks_running_sum_of_weights_never_falls() {
    #[kernel]
    fn sums(acc: &impl Acc<1>, weights: View<f32>, mut out: ViewMut<[f32; 2]>) {
        let ([thread], add) = (acc.get_idx_within(Block, Threads), |a: f32, b: f32| a + b);
        out[thread] = [
            acc.block_inclusive_scan(weights[thread], add),
            acc.block_exclusive_scan(weights[thread], 0.1, add),
        ];
    }
    on_each_queue(|queue| {
        let (weights, mut out) = (weights(200), queue.zeros(200)?);
        queue.enqueue(
            ThreadSpec::new(1, 200),
            sums(&queue.upload(&weights)?, &mut out),
        )?;
        let (inclusive, exclusive): (Vec<_>, Vec<_>) = queue
            .download(&out)?
            .into_iter()
            .map(|[a, b]| (a, b))
            .unzip();
        assert_monotone(&inclusive, &weights);
        assert_monotone(&exclusive[1..], &weights[..199]);
        Ok(())
    });
}

#[test]
fn a_warp_combines_the_lanes_of_its_mask_and_group() {
    #[kernel]
    fn combine(
        acc: &impl Acc<1>,
        maps: View<Affine>,
        width: usize,
        every: usize,
        mut out: ViewMut<[Affine; 3]>,
    ) {
        let ([thread], compose) = (
            acc.get_idx_within(Block, Threads),
            |a: Affine, b: Affine| a * b,
        );
        let lanes = acc
            .warp()
            .masked(acc.ballot(thread % every == 0))
            .with_width(width);
        if thread % every == 0 {
            let map = maps[thread];
            out[thread] = [
                lanes.inclusive_scan(map, compose),
                lanes.exclusive_scan(map, START, compose),
                lanes.reduce(map, compose),
            ];
        }
    }
    on_each_queue(|queue| {
        for (width, every) in [(32, 1), (32, 3), (8, 1), (8, 5)] {
            let (maps, mut out) = (affine_maps(45), queue.zeros(45)?);
            queue.enqueue(
                ThreadSpec::new(1, 45),
                combine(&queue.upload(&maps)?, width, every, &mut out),
            )?;
            let (group, threads) = (
                width.min(queue.device().properties().warp_size),
                Vec::from_iter((0..45).step_by(every)),
            );
            let groups = threads.chunk_by(|a, b| a / group == b / group);
            let wanted = groups.flat_map(|threads| {
                expected(&Vec::from_iter(threads.iter().map(|&thread| maps[thread])))
            });
            assert_same(
                &Vec::from_iter(queue.download(&out)?.into_iter().step_by(every)),
                &Vec::from_iter(wanted),
            );
        }
        Ok(())
    });
}

#[test]
fn lanes_find_those_with_the_same_low_bits() {
    #[kernel]
    fn count(acc: &impl Acc<1>, mut out: ViewMut<(usize, bool)>) {
        let [thread] = acc.get_idx_within(Block, Threads);
        let peers = acc.warp().matching(thread as u32, 2).count();
        out[thread] = acc.shuffle_xor((peers, thread % 2 == 0), 1);
    }
    on_each_queue(|queue| {
        let (lanes, mut out) = (queue.device().properties().warp_size, queue.zeros(64)?);
        queue.enqueue(ThreadSpec::new(1, 64), count(&mut out))?;
        let expected = (0..64).map(|thread| (lanes.div_ceil(4), (thread % 2 == 0) == (lanes == 1)));
        assert_same(&queue.download(&out)?, &Vec::from_iter(expected));
        Ok(())
    });
}
