//! std's adaptors and consumers, a user's own iterators, and functions as values.

use crate::harness::{fault, mapped, on_each_queue};
use alpaka::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

/// Checks each iterator by its items and their order, in a `for` loop and through `next`.
macro_rules! same_items {
    (|$n:ident, $items:ident| $($name:ident: $iterator:expr;)*) => {$(
        #[test]
        fn $name() {
            same_as_rust!([0, 1, 2, 3, 5, 6, 7, 11], |$n: usize| {
                let $items = [3usize, 1, 4, 1, 5, 9, 2];
                let (mut looped, mut stepped, mut rest) = (7usize, 7usize, $iterator);
                for item in $iterator {
                    looped = looped.wrapping_mul(31).wrapping_add(item);
                }
                let first = rest.next().unwrap_or(99);
                let third = rest.nth(1).unwrap_or(99);
                for item in rest {
                    stepped = stepped.wrapping_mul(31).wrapping_add(item);
                }
                [looped, first, third, stepped, $items[0]]
            });
        }
    )*};
}

same_items! { |n, items|
    filter_then_count: items.iter().filter(|&&v| v < n).enumerate().map(|(i, v)| i * v);
    reversed_after_counting: items.iter().enumerate().skip(n).rev().map(|(i, v)| i * 10 + v);
    reversed_steps: (n..20).step_by(3).rev().take(n);
    reversed_pairs: (0..n).zip(items).rev().map(|(a, b)| a * b);
    reversed_filter: (0..=n).filter_map(|k| k.checked_sub(2)).rev();
    chained: (0..n).chain(items.iter().copied().skip_while(|&v| v < n)).step_by(2);
    nested: (0..n).flat_map(|a| (a..n).map(move |b| a * b)).skip(1);
    nested_backwards: (0..n).flat_map(|a| 0..a).rev();
    flattened_options: items.map(|v| v.checked_sub(n)).into_iter().flatten();
    cycled: items.iter().cloned().take(n).cycle().take(10);
    scanned: items.into_iter().scan(n, |sum, v| { *sum += v; (*sum < 20).then_some(*sum) }).fuse();
    mapped_while: items.iter().map_while(|v| n.checked_sub(*v)).peekable();
    endless: (n..).take_while(|k| k * k < 40);
    windows: items[n.min(7)..].windows(2).map(|pair| pair[0] * 10 + pair[1]);
    chunks_backwards: items.chunks(n + 1).rev().map(|chunk| chunk[0] * chunk.len());
    chunks_from_the_end: items.rchunks(n + 1).map(|chunk| chunk[0] * chunk.len());
}

#[test]
fn consumers_give_what_std_gives() {
    same_as_rust!([0, 1, 4, 7], |n: usize| {
        let items = &[3usize, 9, 4, 1, 1, 9, 2][..n];
        let keyed = || items.iter().copied().enumerate();
        let or = |found: Option<(usize, usize)>| found.map_or(99, |pair| pair.0);
        [
            or(keyed().max_by_key(|pair| pair.1)),
            or(keyed().min_by_key(|pair| pair.1)),
            or(keyed().take_while(|pair| pair.1 > 1).last()),
            or(keyed().rfind(|pair| pair.1 == 9)),
            items.iter().product(),
            keyed().len(),
            items.iter().position(|&v| v == 1).unwrap_or(99),
            items.iter().is_sorted().into(),
            items.iter().eq(&[3]).into(),
        ]
    });
}

#[test]
fn an_iterator_goes_on_after_a_search() {
    same_as_rust!([0, 4, 5, 20], |wanted: u32| {
        let mut squares = (0..6u32).map(|k| k * k);
        let found = squares.any(|square| square >= wanted);
        (
            found,
            squares.by_ref().take(1).sum::<u32>(),
            squares.count(),
        )
    });
}

#[test]
fn closures_run_as_often_as_in_rust() {
    same_as_rust!([0, 2, 9], |n: usize| {
        let mut calls = 0;
        let last = (0..6)
            .inspect(|_| calls += 1)
            .skip(1)
            .take(n)
            .fold(0, |_, k| k);
        (last, calls)
    });
}

piece!(own_iterators_and_sums: [
    #[derive(Clone, Copy, Data)]
    struct Span { from: u32, to: u32 }
    #[derive(Clone, Copy, Data)]
    struct Total(u32);
] {
    impl IntoIterator for Span {
        type Item = u32;
        type IntoIter = std::ops::Range<u32>;
        fn into_iter(self) -> Self::IntoIter { self.from..self.to }
    }
    impl std::iter::Sum for Total {
        fn sum<I: Iterator<Item = Self>>(items: I) -> Self { items.fold(Total(1), |a, b| Total(a.0 + b.0)) }
    }
    fn doubled(items: impl IntoIterator<Item = u32>) -> impl Iterator<Item = u32> {
        items.into_iter().map(|item| 2 * item)
    }
    pub fn f(_: f32, n: u32) -> u32 {
        let mut total = 0;
        for k in (Span { from: 2, to: n % 9 }) {
            total += k;
        }
        total + doubled(Span { from: 1, to: n % 5 }).map(Total).sum::<Total>().0
    }
});

piece!(functions_are_values: {
    fn halved(x: f32) -> f32 { x / 2.0 }
    fn twice(function: impl Fn(f32) -> f32, x: f32) -> f32 { function(function(x)) }
    pub fn f(x: f32, n: u32) -> f32 {
        let larger = f32::max;
        larger(twice(halved, x), twice(f32::abs, x)) + [x, n as f32].map(halved).into_iter().fold(0.0, f32::max)
    }
});

#[test]
fn the_loops_of_the_acc_take_adaptors_and_consumers() {
    #[kernel]
    fn sum_of_odd_squares(acc: &impl Acc<1>, values: View<u32>, mut total: ViewMut<u32>) {
        let own: u32 = acc
            .elements(values.len())
            .map(|i| values[i])
            .filter(|v| v % 2 == 1)
            .map(|v| v * v)
            .sum();
        total.as_atomic()[0].fetch_add(own, Relaxed);
    }
    on_each_queue(|queue| {
        let (values, mut total) = (queue.upload(&Vec::from_iter(0..1000))?, queue.zeros(1)?);
        queue.enqueue(
            FrameSpec::over(1000),
            sum_of_odd_squares(&values, &mut total),
        )?;
        assert_eq!(
            queue.download(&total)?,
            [(1..1000).step_by(2).map(|v| v * v).sum::<u32>()]
        );
        Ok(())
    });
}

#[test]
fn adaptors_ask_an_iterator_for_its_own_length() {
    /// It keeps the default `size_hint`.
    #[derive(Clone, Copy, Data)]
    struct Countdown(usize);
    #[device]
    impl Iterator for Countdown {
        type Item = usize;
        fn next(&mut self) -> Option<usize> {
            self.0 = self.0.checked_sub(1)?;
            Some(self.0)
        }
    }
    #[device]
    impl ExactSizeIterator for Countdown {
        fn len(&self) -> usize {
            self.0
        }
    }
    same_as_rust!([0, 5], |n: usize| [
        Countdown(n).map(|item| item + 1).len(),
        Countdown(n).enumerate().len(),
        Countdown(n).fuse().len(),
    ]);
    on_each_queue(|queue| {
        let skipping = device_closure!(|n: usize| Countdown(n).skip(1).len());
        let message = fault(mapped(queue, &[5], skipping)).message;
        assert!(message.contains("no exact `size_hint`"), "{message}");
        Ok(())
    });
}

#[test]
fn a_chain_goes_on_after_a_gap_in_its_last_part() {
    same_as_rust!([0, 1, 2], |gap: u32| {
        let mut items = (0..gap).chain((0..4).map_while(|item| (item != gap).then_some(item)));
        [0; 6].map(|_| items.next().unwrap_or(9))
    });
}
