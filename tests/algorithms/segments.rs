use crate::{
    Affine, affine_maps, assert_monotone, assert_refused, assert_same, lengths, on_each_queue,
    random, rough_floats, scanned, weights,
};
use alpaka::prelude::*;
use alpaka::{ApiKind, HostClosure, Result, algo};
use std::cell::OnceCell;

const START: Affine = Affine { scale: 3, shift: 5 };

/// The elements in a tile of `Affine`s.
const TILE: usize = 2816;

fn compose() -> impl HostClosure<(Affine, Affine), Affine> {
    device_closure!(|a: Affine, b: Affine| a * b)
}

/// Offsets from `first` to `end`, of empty, tiny and long segments.
fn mixed_offsets(first: usize, end: usize) -> Vec<u32> {
    let (mut random, mut offsets) = (fastrand::Rng::with_seed(end as u64), vec![first as u32]);
    let mut at = first;
    while at < end {
        let longest = 1 << random.u32(..15);
        at = end.min(at + random.usize(..=longest) * random.usize(..2));
        offsets.push(at as u32);
    }
    offsets
}

/// Each is a length and the offsets in it.
fn shapes(queue: &Queue) -> Vec<(usize, Vec<u32>)> {
    let (long, tile) = (*lengths(queue).last().unwrap(), TILE as u32);
    let long = if long < 100_000 { long / 3 } else { long };
    let crowd = [vec![0, 1], vec![2; 40], vec![4; 3], vec![5; 9]].concat();
    vec![
        (0, vec![0]),
        (0, vec![0, 0, 0]),
        (5, vec![2]),
        (5, crowd),
        (33, (0..=33).collect()),
        (2 * TILE + 9, vec![0, tile - 1, tile, tile, 2 * tile]),
        (2 * TILE + 9, vec![1, 2 * tile + 4]),
        (long, mixed_offsets(3, long - TILE - 1)),
    ]
}

fn ranges(offsets: &[u32]) -> impl Iterator<Item = std::ops::Range<usize>> {
    (offsets.windows(2)).map(|pair| pair[0] as usize..pair[1] as usize)
}

#[test]
fn segments_are_reduced_and_scanned_in_their_order() {
    on_each_queue(|queue| {
        for (len, offsets) in shapes(queue) {
            let all = affine_maps(len + 1);
            let (buffer, maps) = (queue.upload(&all)?, &all[1..]);
            let (from, bounds) = (buffer.view(1..)?, queue.upload(&offsets)?);
            let (mut totals, mut inclusive, mut exclusive) = (vec![], all.clone(), all.clone());
            for range in ranges(&offsets) {
                let part = &maps[range.clone()];
                let from_start = scanned(&[&[START], part].concat(), None, |a, b| a * b);
                totals.push(from_start[part.len()]);
                exclusive[range.clone()].copy_from_slice(&from_start[..part.len()]);
                inclusive[range].copy_from_slice(&scanned(part, None, |a, b| a * b));
            }
            let mut to = queue.zeros(totals.len())?;
            algo::segmented_reduce(queue, from, &bounds, &mut to, START, compose())?;
            assert_same(&queue.download(&to)?, &totals);

            let mut to = queue.upload(&all)?;
            algo::segmented_inclusive_scan(queue, from, &bounds, to.view_mut(..len)?, compose())?;
            assert_same(&queue.download(&to)?, &inclusive);
            let part = to.view_mut(..len)?;
            algo::segmented_exclusive_scan(queue, from, &bounds, part, START, compose())?;
            assert_same(&queue.download(&to)?, &exclusive);
        }
        Ok(())
    });
}

/// Keys whose runs are the segments.
fn keys_of(offsets: &[u32]) -> Vec<u16> {
    let runs = ranges(offsets).filter(|range| !range.is_empty());
    Vec::from_iter(
        (runs.zip([7, 0, 9].into_iter().cycle())).flat_map(|(range, key)| range.map(move |_| key)),
    )
}

#[test]
fn runs_of_equal_keys_are_reduced_counted_and_made_unique() {
    on_each_queue(|queue| {
        for (_, offsets) in shapes(queue) {
            let keys = keys_of(&offsets);
            let maps = affine_maps(keys.len());
            let (mut firsts, mut lengths, mut totals, mut rest) =
                (vec![], vec![], vec![], &maps[..]);
            for run in keys.chunk_by(|a, b| a == b) {
                let own = rest.split_off(..run.len()).unwrap();
                firsts.push(run[0]);
                lengths.push(run.len() as u32);
                totals.extend(own.iter().copied().reduce(|a, b| a * b));
            }
            // Each output has one element to spare, which must stay zero.
            let (count, keys, maps) = (firsts.len(), queue.upload(&keys)?, queue.upload(&maps)?);
            firsts.push(0);
            lengths.push(0);
            totals.push(Affine { scale: 0, shift: 0 });

            let (mut to_keys, mut to) = (queue.zeros(count + 1)?, queue.zeros(count + 1)?);
            let found = algo::reduce_by_key(queue, &keys, &maps, &mut to_keys, &mut to, compose())?;
            assert_eq!(found, count);
            assert_same(&queue.download(&to_keys)?, &firsts);
            assert_same(&queue.download(&to)?, &totals);

            let (mut to_keys, mut to) = (queue.zeros(count + 1)?, queue.zeros(count + 1)?);
            assert_eq!(
                algo::run_lengths(queue, &keys, &mut to_keys, &mut to)?,
                count
            );
            assert_same(&queue.download(&to_keys)?, &firsts);
            assert_same(&queue.download(&to)?, &lengths);

            let mut to_keys = queue.zeros(count + 1)?;
            assert_eq!(algo::unique(queue, &keys, &mut to_keys)?, count);
            assert_same(&queue.download(&to_keys)?, &firsts);
        }
        Ok(())
    });
}

#[test]
fn a_segment_may_span_several_groups_of_tiles() {
    on_each_queue(|queue| {
        if queue.device().properties().api == ApiKind::Sim {
            return Ok(());
        }
        let (maps, tile) = (affine_maps(270 * TILE), TILE as u32);
        let offsets = [0, 5, 257 * tile + 1, 270 * tile];
        let (from, mut to) = (queue.upload(&maps)?, queue.zeros(3)?);
        algo::segmented_reduce(
            queue,
            &from,
            &queue.upload(&offsets)?,
            &mut to,
            START,
            compose(),
        )?;
        let totals = ranges(&offsets).map(|range| maps[range].iter().fold(START, |a, &b| a * b));
        assert_same(&queue.download(&to)?, &Vec::from_iter(totals));
        Ok(())
    });
}

/// The totals and the running sums of three segments.
pub fn float_sums(queue: &Queue, data: &[f32]) -> Result<(Vec<f32>, Vec<f32>)> {
    let offsets = queue.upload(&[0, 40, 700, data.len() as i64])?;
    let (from, mut totals, mut sums) = (
        queue.upload(data)?,
        queue.zeros(3)?,
        queue.zeros(data.len())?,
    );
    algo::segmented_sum(queue, &from, &offsets, &mut totals)?;
    algo::segmented_inclusive_sum(queue, &from, &offsets, &mut sums)?;
    Ok((queue.download(&totals)?, queue.download(&sums)?))
}

#[test]
fn sums_of_floats_have_the_same_bits_everywhere() {
    let (data, weights, first) = (rough_floats(12_500), weights(12_500), OnceCell::new());
    on_each_queue(|queue| {
        let (totals, sums) = float_sums(queue, &data)?;
        for (range, total) in ranges(&[0, 40, 700, 12_500]).zip(&totals) {
            let exact: f64 = data[range.clone()].iter().map(|&x| f64::from(x)).sum();
            for found in [*total, sums[range.end - 1]] {
                assert!(
                    (f64::from(found) - exact).abs() < 0.01,
                    "{found} for {exact}"
                );
            }
        }
        let found = [totals, sums].concat();
        assert_same(&found, first.get_or_init(|| found.clone()));
        assert_monotone(&float_sums(queue, &weights)?.1[700..], &weights[700..]);
        Ok(())
    });
}

#[test]
fn bad_offsets_and_short_outputs_are_refused() {
    on_each_queue(|queue| {
        let from = queue.upload(&[1f32; 5])?;
        let sum = |offsets: &[i64], len: usize| {
            let mut to = queue.zeros(len)?;
            algo::segmented_sum(queue, &from, &queue.upload(offsets)?, &mut to)?;
            queue.download(&to)
        };
        let scan = |offsets: &[i64], len: usize| {
            let mut to = queue.zeros(len)?;
            algo::segmented_inclusive_sum(queue, &from, &queue.upload(offsets)?, &mut to)?;
            queue.download(&to)
        };
        for (offsets, message) in [
            ([0, 4, 3], "must not fall, and offset 2 is 3 after 4"),
            ([0, 2, 6], "the input's 5 elements, and offset 2 is 6"),
            ([-1, 2, 5], "offset 0 is -1"),
        ] {
            assert_refused(sum(&offsets, 2), message);
            assert_refused(scan(&offsets, 5), message);
        }
        assert_refused(sum(&[], 0), "n + 1 offsets");
        assert_refused(sum(&[0, 5], 2), "make 1 segments, and the output has 2");
        assert_refused(scan(&[0, 5], 4), "equal extents");
        assert_eq!(sum(&[0, 2, 5], 2)?, [2.0, 3.0]);

        let keys = queue.upload(&random(300, |random| random.u16(..)))?;
        let (mut to, mut lengths) = (queue.zeros(300)?, queue.zeros::<u32, 1>(2)?);
        let runs = algo::run_lengths(queue, &keys, &mut to, &mut lengths);
        assert_refused(
            runs,
            "300 runs of equal keys, and the outputs have room for 2",
        );
        let (mut to, maps) = (queue.zeros(300)?, queue.upload(&affine_maps(3))?);
        let runs = algo::reduce_by_key(
            queue,
            &keys,
            &maps,
            &mut to,
            &mut queue.zeros(3)?,
            compose(),
        );
        assert_refused(runs, "equal extents");
        let runs = algo::run_lengths(queue, &keys, &mut to, &mut queue.zeros::<u8, 1>(300)?);
        assert_refused(runs, "`u8` cannot count");
        Ok(())
    });
}

#[cfg(feature = "half")]
#[test]
fn half_floats_are_summed_in_a_wider_type() -> Result<()> {
    use half::f16;
    let queue = &Cpu::device(0)?.queue()?;
    let (ones, offsets) = (
        queue.upload(&[f16::ONE; 4101])?,
        queue.upload(&[1i64, 4101])?,
    );
    let (mut sum, mut running) = (queue.zeros(1)?, queue.upload(&[f16::MAX; 4101])?);
    algo::segmented_sum(queue, &ones, &offsets, &mut sum)?;
    algo::segmented_exclusive_sum(queue, &ones, &offsets, &mut running)?;
    assert_eq!(queue.download(&sum)?, [f16::from_f32(4100.0)]);
    let counts = (0..4100).map(|count| f16::from_f32(count as f32));
    assert_same(
        &queue.download(&running)?,
        &Vec::from_iter([f16::MAX].into_iter().chain(counts)),
    );
    Ok(())
}
