//! Reducers against plain Rust.

use crate::{assert_refused, on_each_queue, random};
use alpaka::prelude::*;
use alpaka::reduce::{
    ArgMax, ArgMin, Combine, Combined, Max, Min, PartialSum, Product, Subtotal, Sum,
};
use alpaka::{Recording, Result, Spec};

#[kernel]
fn add_up<T: Scalar>(acc: &impl Acc<1>, terms: View<T>, mut sum: Sum<T>) {
    for i in acc.elements(terms.len()) {
        sum.add(terms[i]);
    }
}

fn sum_by<T: Scalar>(queue: &Queue, spec: impl Spec<1>, terms: &[T]) -> Result<T> {
    let (terms, mut sum) = (queue.upload(terms)?, queue.upload(&[T::ONE])?);
    queue.enqueue(spec, add_up(&terms, &mut sum))?;
    Ok(queue.download(&sum)?[0])
}

fn sum<T: Scalar>(queue: &Queue, terms: &[T]) -> Result<T> {
    sum_by(queue, FrameSpec::over(terms.len()), terms)
}

#[test]
fn a_sum_of_floats_is_rounded_once() {
    // Integers of up to 2^90 and 2^36, whose exact sums an `i128` holds.
    let wide = random(3001, |it| {
        (it.i64(-1 << 52..1 << 52) as i128) << it.u32(..38)
    });
    let narrow = random(3001, |it| {
        (it.i32(-1 << 23..1 << 23) as i128) << it.u32(..13)
    });
    on_each_queue(|queue| {
        for exponent in [-1022, -70, 0, 900] {
            let unit = 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
            let terms = Vec::from_iter(wide.iter().map(|&term| term as f64 * unit));
            assert_eq!(sum(queue, &terms)?, wide.iter().sum::<i128>() as f64 * unit);
        }
        for exponent in [-126, -20, 0, 80] {
            let unit = 2f32.powi(exponent);
            let terms = Vec::from_iter(narrow.iter().map(|&term| term as f32 * unit));
            assert_eq!(
                sum(queue, &terms)?,
                narrow.iter().sum::<i128>() as f32 * unit
            );
        }
        Ok(())
    });
}

#[test]
fn neither_the_order_nor_the_spec_nor_the_device_changes_a_sum() {
    // Sizes that lie far apart, so that bins are dropped, and the largest cancel.
    let mut terms = random(2000, |it| (it.f64() - 0.5) * 2f64.powi(it.i32(-150..20)));
    terms.extend([1e40, -1e40]);
    let first = std::sync::OnceLock::new();
    on_each_queue(|queue| {
        let mut terms = terms.clone();
        let own = sum(queue, &terms)?;
        assert_eq!(own, *first.get_or_init(|| own));
        terms.reverse();
        assert_eq!(
            sum_by(queue, FrameSpec::tiled(terms.len(), 7), &terms)?,
            own
        );
        fastrand::Rng::with_seed(1).shuffle(&mut terms);
        assert_eq!(sum_by(queue, ThreadSpec::new(3, 50), &terms)?, own);
        Ok(())
    });
}

#[test]
fn a_sum_takes_the_ends_of_the_range() {
    let (tiny, infinity) = (f64::from_bits(1), f64::INFINITY);
    on_each_queue(|queue| {
        for (terms, expected) in [
            (&[][..], 0.0),
            (&[tiny, tiny, -tiny, 2.0 * tiny], 3.0 * tiny),
            (&[f64::MAX, f64::MAX, -f64::MAX], f64::MAX),
            (&[f64::MAX, f64::MAX], infinity),
            (&[1.0, -infinity, f64::MAX], -infinity),
            (&[infinity, 1.0, -infinity], f64::NAN),
            (&[1.0, -f64::NAN], f64::NAN),
            // A tie, and what breaks it.
            (&[1.0, f64::EPSILON / 2.0], 1.0),
            (&[1.0, f64::EPSILON / 2.0, 1e-30], 1.0 + f64::EPSILON),
        ] {
            if crate::devices::flushes_any(queue.device(), terms) {
                continue;
            }
            assert_eq!(
                sum(queue, terms)?.to_bits(),
                expected.to_bits(),
                "{terms:?}"
            );
        }
        assert_eq!(sum(queue, &[f32::MAX, f32::MAX, -f32::MAX])?, f32::MAX);
        if queue.device().properties().keeps_subnormals {
            assert_eq!(sum(queue, &[f32::from_bits(3); 5])?, f32::from_bits(15));
        }
        assert_eq!(sum(queue, &[200u8, 100])?, 44);
        Ok(())
    });
}

#[test]
fn one_thread_takes_more_terms_than_its_counters_hold() {
    // Each is just below the top of its bin.
    let (wide, narrow) = (33_554_431.75f64, -262_143.5f32);
    on_each_queue(|queue| {
        let one = ThreadSpec::new(1, 1);
        assert_eq!(sum_by(queue, one, &[wide; 17_000])?, wide * 17_000.0);
        assert_eq!(sum_by(queue, one, &[narrow; 4096])?, narrow * 4096.0);
        Ok(())
    });
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Bounds {
    low: i32,
    high: i32,
}

#[device]
impl Combine for Bounds {
    const IDENTITY: Self = Self {
        low: i32::MAX,
        high: i32::MIN,
    };

    fn combine(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }
}

#[derive(Views)]
struct Extremes {
    least: Min<f32>,
    greatest: Max<f32>,
    first_least: ArgMin<f32>,
    first_greatest: ArgMax<f32>,
}

#[device]
fn note(extremes: &mut Extremes, index: usize, value: f32) {
    extremes.least.add(value);
    extremes.greatest.add(value);
    extremes.first_least.add((index, value));
    extremes.first_greatest.add((index, value));
}

#[kernel]
fn survey(
    acc: &impl Acc<2>,
    grid: View<f32, 2>,
    mut extremes: Extremes,
    bounds: Combined<Bounds>,
    mut product: Product<u32>,
    mut by_residue: [Sum<i64>; 3],
) {
    let mut moved = bounds;
    for [y, x] in acc.elements(grid.extents()) {
        let value = grid[[y, x]];
        note(&mut extremes, y * grid.extents()[1] + x, value);
        if value.is_nan() {
            continue;
        }
        let (low, high) = (value as i32, value as i32);
        moved.add(Bounds { low, high });
        product.add(low as u32 | 1);
        by_residue[x % 3].add(low as i64);
    }
}

#[test]
fn a_kernel_has_reducers_of_every_kind() {
    on_each_queue(|queue| {
        for [height, width] in [[0, 4], [1, 1], [37, 131]] {
            let mut values = random(height * width, |it| it.i32(-99..99) as f32);
            values
                .iter_mut()
                .skip(1)
                .step_by(5)
                .for_each(|it| *it = f32::NAN);
            let numbers = || {
                values
                    .iter()
                    .copied()
                    .enumerate()
                    .filter(|it| !it.1.is_nan())
            };
            let (mut plain, mut located) = (queue.zeros(2)?, queue.zeros(2)?);
            let (mut bounds, mut product) = (queue.zeros(1)?, queue.zeros(1)?);
            let mut by_residue = queue.upload(&[9; 6])?;
            let (least, greatest) = plain.split_at_mut(0, 1)?;
            let (first_least, first_greatest) = located.split_at_mut(0, 1)?;
            let extremes = ExtremesArgs {
                least,
                greatest,
                first_least,
                first_greatest,
            };
            let grid = queue.upload_shaped(&values, [height, width])?;
            let column = by_residue.reshaped_mut([3, 2])?.column_mut(1)?;
            let launch = survey(&grid, extremes, &mut bounds, &mut product, column);
            queue.enqueue(FrameSpec::over([height, width]), launch)?;

            let first = |start: f32, wins: fn(&f32, &f32) -> bool| {
                numbers().fold(
                    (usize::MAX, start),
                    |a, b| if wins(&b.1, &a.1) { b } else { a },
                )
            };
            let expected = [
                first(f32::INFINITY, f32::lt),
                first(f32::NEG_INFINITY, f32::gt),
            ];
            assert_eq!(queue.download(&located)?, expected);
            assert_eq!(queue.download(&plain)?, expected.map(|it| it.1));
            let [low, high] = expected.map(|it| it.1 as i32);
            assert_eq!(queue.download(&bounds)?, [Bounds { low, high }]);
            let factors = numbers().map(|it| it.1 as i32 as u32 | 1);
            assert_eq!(
                queue.download(&product)?,
                [factors.fold(1, u32::wrapping_mul)]
            );
            let sum = |k| {
                (numbers()
                    .filter(|it| it.0 % width % 3 == k)
                    .map(|it| it.1 as i64))
                .sum::<i64>()
            };
            assert_eq!(
                queue.download(&by_residue)?,
                [9, sum(0), 9, sum(1), 9, sum(2)]
            );
        }
        Ok(())
    });
}

#[kernel]
fn count_until(acc: &impl Acc<1>, stops: View<bool>, mut count: Sum<u32>) {
    let [thread] = acc.get_idx_within(Grid, Threads);
    count.add(1);
    if stops[thread] {
        return;
    }
    count.add(100);
}

#[test]
fn a_thread_that_returns_early_still_counts() {
    let stops = random(80, fastrand::Rng::bool);
    on_each_queue(|queue| {
        let (flags, mut count) = (queue.upload(&stops)?, queue.zeros(1)?);
        queue.enqueue(ThreadSpec::new(2, 40), count_until(&flags, &mut count))?;
        let expected = stops
            .iter()
            .map(|&stops| if stops { 1 } else { 101 })
            .sum::<u32>();
        assert_eq!(queue.download(&count)?, [expected]);
        Ok(())
    });
}

#[test]
fn a_fault_spoils_the_result_and_a_later_launch_mends_it() {
    on_each_queue(|queue| {
        let (flags, mut count) = (queue.upload(&[true; 80])?, queue.zeros(1)?);
        let failed = queue.enqueue(ThreadSpec::new(3, 40), count_until(&flags, &mut count));
        assert_refused(failed.and(queue.wait()), "out of bounds");
        assert!(queue.download(&count).is_err());
        queue.enqueue(ThreadSpec::new(2, 40), count_until(&flags, &mut count))?;
        assert_eq!(queue.download(&count)?, [80]);
        Ok(())
    });
}

#[test]
fn a_result_of_another_length_is_refused() {
    on_each_queue(|queue| {
        let (terms, mut two) = (queue.upload(&[1.0f32])?, queue.upload(&[5.0; 2])?);
        let refused = queue.enqueue(FrameSpec::over(1), add_up(&terms, &mut two));
        assert_refused(refused, "takes 1, and has got 2");
        assert_eq!(queue.download(&two)?, [5.0; 2]);
        Ok(())
    });
}

#[kernel]
fn add_part(acc: &impl Acc<1>, terms: View<f64>, mut sum: PartialSum<f64>) {
    for i in acc.elements(terms.len()) {
        sum.add(terms[i]);
    }
}

#[test]
fn subtotals_merge_to_the_sum_wherever_the_terms_are_cut() {
    let terms = random(999, |it| (it.f64() - 0.5) * 2f64.powi(it.i32(-120..120)));
    on_each_queue(|queue| {
        let (all, whole) = (queue.upload(&terms)?, sum(queue, &terms)?);
        for cut in [0, 1, 500] {
            let mut parts = queue.zeros::<Subtotal<f64>, 1>(2)?;
            for (k, part) in [all.view(..cut)?, all.view(cut..)?].into_iter().enumerate() {
                let launch = add_part(part, parts.view_mut(k..k + 1)?);
                queue.enqueue(FrameSpec::over(part.len()), launch)?;
            }
            let parts = queue.download(&parts)?.into_iter();
            assert_eq!(
                parts.fold(Subtotal::empty(), Subtotal::merge).value(),
                whole
            );
        }
        Ok(())
    });
}

#[kernel]
fn add_to_each(acc: &impl Acc<1>, sum: View<f64>, mut terms: ViewMut<f64>) {
    for i in acc.elements(terms.len()) {
        terms[i] += sum[0];
    }
}

#[test]
fn a_replay_reads_each_result_in_its_next_launch() {
    on_each_queue(|queue| {
        let (mut terms, mut sum) = (queue.upload(&[1.0; 9])?, queue.zeros(1)?);
        let (mut recording, spec) = (Recording::new(), FrameSpec::over(9));
        for _ in 0..3 {
            queue.replay(&mut recording, |steps| {
                (0..2).try_for_each(|_| {
                    steps.enqueue(spec, add_up(&terms, &mut sum))?;
                    steps.enqueue(spec, add_to_each(&sum, &mut terms))
                })
            })?;
        }
        assert_eq!(queue.download(&terms)?, [1e6; 9]);
        Ok(())
    });
}
