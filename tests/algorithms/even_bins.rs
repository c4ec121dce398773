//! `histogram_even`.

use crate::{assert_refused, assert_same, on_each_queue, random};
use alpaka::prelude::*;
use alpaka::{Result, algo};
use std::ops::Range;

fn counted<T: Scalar>(queue: &Queue, data: &[T], range: Range<T>, bins: usize) -> Result<Vec<u32>> {
    let mut counts = queue.zeros(bins)?;
    algo::histogram_even(queue, &queue.upload(data)?, &mut counts, range)?;
    queue.download(&counts)
}

/// Compares with 128-bit arithmetic on both sides of the edges, for the widest, the narrowest and random ranges.
fn is_exact<T: Scalar + Into<i128> + TryFrom<i128>>(queue: &Queue) -> Result<()> {
    let (min, max): (i128, i128) = (T::MIN.into(), T::MAX.into());
    let narrow = |value: i128| T::try_from(value).ok();
    let mut cases = vec![
        (min, max, 7),
        (min, max, 300),
        (max - 100, max, 10),
        (min, min + 3, 50),
        (0, 1, 2),
        (0, 9, 0),
    ];
    cases.extend(random(4, |random| {
        let start = random.i128(min..max);
        (start, random.i128(start + 1..=max), random.i128(1..100))
    }));
    for (start, end, bins) in cases {
        let edges = (0..=bins).map(|bin| start + (end - start) * bin / bins.max(1));
        let values = edges.flat_map(|edge| edge - 1..=edge + 1).chain([min, max]);
        let data = Vec::from_iter(values.filter_map(narrow));
        let mut expected = vec![0; bins as usize];
        for value in data.iter().map(|&value| value.into()) {
            if (start..end).contains(&value) && bins > 0 {
                expected[((value - start) * bins / (end - start)) as usize] += 1;
            }
        }
        let range = narrow(start).unwrap()..narrow(end).unwrap();
        assert_same(&counted(queue, &data, range, bins as usize)?, &expected);
    }
    Ok(())
}

#[test]
fn integers_are_binned_exactly() {
    on_each_queue(|queue| {
        is_exact::<i8>(queue)?;
        is_exact::<u32>(queue)?;
        is_exact::<i64>(queue)?;
        is_exact::<u64>(queue)
    });
}

#[test]
fn floats_are_binned_in_any_range_and_at_its_edges() {
    let (max, tiny) = (f64::MAX, 5e-324);
    let tenths = Vec::from_iter((-10..10).map(|tenths| f64::from(tenths) / 10.0));
    let cases: [(&[f64], Range<f64>, &[u32]); 10] = [
        (
            &[-max, -1e300, -tiny, 0.0, 1e308, max],
            -max..max,
            &[1, 2, 1, 1],
        ),
        (&[0.0, 1e308, max.next_down()], 0.0..max, &[1, 1, 1]),
        (
            &[0.0, tiny, 2.0 * tiny],
            0.0..3.0 * tiny,
            &[1, 0, 1, 0, 1, 0],
        ),
        (&[-1.0, -0.0, 1.0], -1e20..1e20, &[1, 2]),
        (&[-1e-20, 0.0], -0.1..0.2, &[1, 1, 0]),
        (&[-tiny, 0.0], -1.0..0.0, &[0, 1]),
        (&[0.35], 0.0..0.7, &[0, 0, 0, 1, 0, 0]),
        (&[1e16, 1e16 + 2.0], 1e16..1e16 + 4.0, &[1, 0, 1, 0]),
        (&tenths, -1.0..1.0, &[1; 20]),
        (&[0.5], 0.0..1.0, &[]),
    ];
    on_each_queue(|queue| {
        for (data, range, expected) in cases.clone() {
            if crate::devices::flushes_any(
                queue.device(),
                data.iter().chain([&range.start, &range.end]),
            ) {
                continue;
            }
            let counts = counted(queue, data, range.clone(), expected.len())?;
            assert_eq!(counts, expected, "{data:?} in {range:?}");
        }
        Ok(())
    });
}

#[test]
fn even_bins_hold_their_start_and_not_their_end() {
    on_each_queue(|queue| {
        let data = [
            -1.0,
            -1.01,
            0.0,
            0.99,
            1.0,
            2.0f32.next_down(),
            2.0,
            f32::NAN,
            f32::INFINITY,
        ];
        let (grid, mut counts) = (
            queue.upload_shaped(&data, [3, 3])?,
            queue.zeros::<u64, 1>(3)?,
        );
        algo::histogram_even(queue, &grid, &mut counts, -1.0..2.0)?;
        assert_eq!(queue.download(&counts)?, [1, 2, 2]);
        algo::histogram_even(queue, grid.view([0..3, 2..3])?, &mut counts, -1.0..2.0)?;
        assert_eq!(queue.download(&counts)?, [0, 1, 1]);
        for range in [1.0..1.0, 0.0..f32::INFINITY, f32::NAN..1.0] {
            assert_refused(
                algo::histogram_even(queue, &grid, &mut counts, range),
                "finite and in order",
            );
        }
        Ok(())
    });
}
