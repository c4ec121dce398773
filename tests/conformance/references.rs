//! References to elements of writable memory. The portable executor refers to a copy, and must refuse a
//! kernel in which that could show. Every other device gives the result.

use crate::harness::{is_portable, on_each_queue, refusal};
use alpaka::prelude::*;
use alpaka::{Error, Launch};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

type Sample = for<'a> fn(&'a mut Buffer<u32>) -> Launch<'a, 1>;

device_global!(Spare: [u32; 2]);

const START: [u32; 4] = [1, 2, 3, 4];

/// Runs one block on `START`. The portable executor may refuse it for the `excuse`, if there is one.
#[track_caller]
fn check(sample: Sample, threads: usize, expected: [u32; 4], excuse: Option<&str>) {
    on_each_queue(|queue| {
        let mut y = queue.upload(&START)?;
        match (
            queue.enqueue(ThreadSpec::new(1, threads), sample(&mut y)),
            excuse,
        ) {
            (Err(error @ Error::Unsupported { .. }), Some(excuse)) if is_portable(queue) => {
                assert!(error.to_string().contains(file!()), "{error}");
                refusal(Err::<(), _>(error), excuse);
            }
            (launched, _) => assert_eq!(launched.and_then(|()| queue.download(&y))?, expected),
        }
        Ok(())
    });
}

macro_rules! samples {
    ($threads:literal, $excuse:expr, |$acc:ident, $t:ident, $y:ident| $($name:ident $body:block => $expected:expr;)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            #[allow(unused)]
            fn sample($acc: &impl Acc<1>, mut $y: ViewMut<u32>) {
                let [$t] = $acc.get_idx_within(Block, Threads);
                $body
            }
            check(|y| sample(y), $threads, $expected, $excuse);
        }
    )*};
}

#[device]
fn tree_sum(acc: &impl Acc<1>, row: &mut [u32; 4], t: usize, value: u32) -> u32 {
    row[t] = value;
    acc.sync_block_threads();
    let mut half = 2;
    while half > 0 {
        if t < half {
            row[t] += row[t + half];
        }
        acc.sync_block_threads();
        half /= 2;
    }
    row[0]
}

#[device]
fn set(to: &mut u32, value: u32) -> u32 {
    std::mem::replace(to, value)
}

#[device]
fn scratch(acc: &impl Acc<1>) -> alpaka::Shared<[u32; 4]> {
    acc.shared::<[u32; 4]>()
}

#[device]
trait Bump {
    fn bump_and_read(&mut self, other: &ViewMut<u32>) -> u32;
}

#[device]
impl Bump for u32 {
    fn bump_and_read(&mut self, other: &ViewMut<u32>) -> u32 {
        *self += 10;
        other[0]
    }
}

samples! { 4, Some("lives across a barrier"), |acc, t, y|
    a_row_is_summed_between_barriers {
        let mut tile = acc.shared::<[[u32; 4]; 2]>();
        y[t] = tree_sum(acc, &mut tile[0], t, 10 + t as u32);
    } => [46; 4];
    a_write_is_seen_after_a_barrier {
        let mut tile = acc.shared::<[u32; 4]>();
        {
            let mine = &mut tile[t];
            *mine = 10 + t as u32;
            acc.sync_block_threads();
        }
        y[t] = tile[(t + 1) % 4];
    } => [11, 12, 13, 10];
    a_read_sees_the_write_before_the_barrier_of_an_earlier_trip {
        let (mut own, mut seen) = (y.slice(t..t + 1), 0);
        let next = &y[(t + 1) % 4];
        for trip in 0..2 {
            seen += *next;
            acc.sync_block_threads();
            if trip == 0 { own[0] *= 10; }
            acc.sync_block_threads();
        }
        own[0] = seen;
    } => [22, 33, 44, 11];
    a_reference_in_a_variable_sees_a_later_write {
        let (mut tile, other) = (scratch(acc), y[t]);
        tile[t] = 0;
        acc.sync_block_threads();
        let again = scratch(acc);
        let next = if other > 2 { &again[0] } else { &again[3] };
        acc.sync_block_threads();
        tile[t] = other;
        acc.sync_block_threads();
        y[t] = *next;
    } => [4, 4, 1, 1];
}

samples! { 1, Some("orders memory"), |acc, t, y|
    a_write_comes_before_a_release {
        let mut flag = acc.shared::<[u32; 1]>();
        let first = &mut y[0];
        *first = 7;
        flag.as_atomic()[0].store(1, Release);
    } => [7, 2, 3, 4];
    a_read_comes_after_a_fence {
        let first = &mut y[0];
        acc.fence(Acquire, Grid);
        *first += 7;
    } => [8, 2, 3, 4];
}

samples! { 1, Some("a second view or handle"), |acc, t, y|
    a_slice_sees_a_write_through_a_reference {
        let mut all = y.slice(..);
        let first = &mut y[0];
        *first = 7;
        all[1] = all[0];
    } => [7, 7, 3, 4];
    a_reference_sees_a_write_through_a_slice {
        let mut all = y.slice(..);
        let first = &y[0];
        all[0] = 7;
        all[1] = *first;
    } => [7, 7, 3, 4];
    a_reference_sees_an_atomic_update {
        let counts = y.as_atomic();
        let first = &mut y[0];
        counts[0].fetch_add(5, Relaxed);
        *first *= 2;
    } => [12, 2, 3, 4];
    a_reference_sees_a_wide_store {
        let mut all = y.slice(..);
        let first = &mut y[0];
        all.store(0, Simd([8, 9]));
        *first += 1;
    } => [9, 9, 3, 4];
    an_iterator_sees_a_write_through_a_reference {
        let mut all = y.slice(..);
        let first = &mut y[0];
        *first = 7;
        all[3] = all.iter().sum();
    } => [7, 2, 3, 16];
    a_method_sees_its_own_write_through_a_slice {
        let all = y.slice(..);
        y[1] = y[0].bump_and_read(&all);
    } => [11, 11, 3, 4];
    two_references_to_one_element_see_each_other {
        let mut all = y.slice(..);
        let (a, b) = (&mut y[0], &mut all[0]);
        *a += 10;
        *b += 100;
    } => [111, 2, 3, 4];
    a_second_handle_to_shared_memory_sees_a_write {
        let (mut tile, again) = (scratch(acc), scratch(acc));
        tile[0] = 0;
        let first = &mut tile[0];
        *first = 7;
        y[0] = again[0];
    } => [7, 2, 3, 4];
    a_slice_from_an_earlier_trip_is_a_second_view {
        let mut earlier = acc.global(Spare);
        earlier[0] = 0;
        for trip in 0..2 {
            let mut all = y.slice(..);
            {
                let first = &mut all[0];
                *first += 10;
                earlier[1] = earlier[0];
            }
            earlier = all;
        }
    } => [21, 21, 3, 4];
}

samples! { 4, None, |acc, t, y|
    references_that_end_before_a_barrier_are_taken {
        let mut tile = acc.shared::<[[u32; 2]; 4]>();
        for item in &mut tile[t] { *item = 1; }
        acc.sync_block_threads();
        let old = set(&mut tile[t][0], 10 * y[t]);
        acc.sync_block_threads();
        { let second = &mut tile[t][1]; *second += old; }
        acc.sync_block_threads();
        let next = &tile[(t + 1) % 4];
        let sum = next[0] + next[1];
        acc.sync_block_threads();
        y[t] = sum;
    } => [22, 32, 42, 12];
}

samples! { 1, None, |acc, t, y|
    a_thread_that_is_alone_may_keep_a_reference_across_a_barrier {
        let first = &mut y[0];
        *first = 7;
        acc.sync_block_threads();
        *first += 1;
    } => [8, 2, 3, 4];
    other_memory_and_earlier_reads_are_no_obstacle {
        let (mut tile, all) = (acc.shared_view::<u32, 1>(2), y.slice(..));
        let first = &mut y[0];
        *first += all[3];
        tile[0] = *first;
        *first += tile[0];
    } => [10, 2, 3, 4];
}

/// A method on an element copies it, and this one is larger than half a worker's stack.
#[test]
fn a_method_may_be_called_on_a_large_element() {
    type Image = [f32; 640 * 480];

    #[kernel]
    fn clear(acc: &impl Acc<1>, mut images: ViewMut<Image>, mut corners: ViewMut<f32>) {
        for i in acc.elements(images.len()) {
            images[i].fill(i as f32);
            corners[i] = last(&images[i]);
        }
        acc.sync_block_threads();
    }
    #[device]
    fn last(image: &Image) -> f32 {
        image[image.len() - 1]
    }
    on_each_queue(|queue| {
        let (mut images, mut corners) = (queue.zeros(2)?, queue.zeros(2)?);
        queue.enqueue(FrameSpec::tiled(2, 1), clear(&mut images, &mut corners))?;
        assert_eq!(queue.download(&corners)?, [0.0, 1.0]);
        queue.fill(&mut corners, -1.0)?;
        queue.enqueue(ThreadSpec::new(1, 2), clear(&mut images, &mut corners))?;
        queue
            .download(&corners)
            .map(|corners| assert_eq!(corners, [0.0, 1.0]))
    });
}
