//! What blocks do together: barriers for the grid, atomics on records, and dynamic shared memory of records.

use crate::{assert_refused, assert_same, on_each_queue, random};
use alpaka::prelude::*;
use alpaka::reduce::Sum;
use alpaka::{ApiKind, Key, Recording};
use std::sync::atomic::Ordering::Relaxed;

/// Each step reads what a distant thread has written in the last.
#[kernel]
fn stir(
    acc: &impl Acc<1>,
    steps: u32,
    reach: usize,
    mut a: ViewMut<u32>,
    mut b: ViewMut<u32>,
    mut sum: Sum<u32>,
) {
    let len = a.len();
    for step in 0..steps {
        for i in acc.elements(len) {
            b[i] = a[reach - i].wrapping_mul(3).wrapping_add(step);
        }
        acc.sync_grid_threads();
        for i in acc.elements(len) {
            a[i] = b[(i + len / 3) % len] ^ i as u32;
            sum.add(a[i]);
        }
        acc.sync_grid_threads();
    }
}

fn stirred(mut a: Vec<u32>, steps: u32) -> (Vec<u32>, u32) {
    let (len, mut sum) = (a.len(), 0u32);
    for step in 0..steps {
        let b = Vec::from_iter(a.iter().rev().map(|a| a.wrapping_mul(3).wrapping_add(step)));
        a = Vec::from_iter((0..len).map(|i| b[(i + len / 3) % len] ^ i as u32));
        sum = a.iter().copied().fold(sum, u32::wrapping_add);
    }
    (a, sum)
}

#[test]
fn all_blocks_meet_at_a_barrier_of_the_grid_or_it_is_refused() {
    on_each_queue(|queue| {
        let properties = queue.device().properties();
        let len = if properties.api == ApiKind::Cuda {
            3_000_001
        } else {
            3001
        };
        let start = random(len, |it| it.u32(..));
        let (mut b, mut sum) = (queue.zeros(len)?, queue.zeros(1)?);
        let (mut a, over) = (queue.upload(&start)?, FrameSpec::over(len));
        let launched = queue.enqueue(over, stir(5, len - 1, &mut a, &mut b, &mut sum));
        if !properties.has_grid_barrier {
            assert_refused(launched, "cannot promise a barrier for the whole grid");
            return Ok(());
        }
        launched?;
        let (expected, total) = stirred(start.clone(), 5);
        assert_same(&queue.download(&a)?, &expected);
        assert_eq!(queue.download(&sum)?, [total]);

        // A block that fails leaves no other waiting, and nothing for the next launch.
        let failed = queue.enqueue(over, stir(5, len, &mut a, &mut b, &mut sum));
        assert_refused(failed.and(queue.wait()), "out of bounds");

        let (mut a, mut b) = (queue.upload(&start)?, queue.zeros(len)?);
        let blocks = if properties.api == ApiKind::Sim { 1 } else { 5 };
        queue.replay(&mut Recording::new(), |steps| {
            steps.enqueue(
                ThreadSpec::new(blocks, 96),
                stir(5, len - 1, &mut a, &mut b, &mut sum),
            )
        })?;
        assert_same(&queue.download(&a)?, &expected);

        let too_many = ThreadSpec::new(100_000, 96);
        let refused = queue.enqueue(too_many, stir(5, len - 1, &mut a, &mut b, &mut sum));
        assert_refused(refused, "of its blocks at once, not 100000");
        Ok(())
    });
}

#[kernel]
fn meet_in_frames(acc: &impl Acc<1>) {
    for _ in acc.frames() {
        if acc.has_key(Key::GridBarrier) {
            acc.sync_grid_threads();
        }
    }
}

#[test]
fn a_barrier_of_the_grid_that_some_blocks_may_miss_is_refused() {
    on_each_queue(|queue| {
        let launched = queue.enqueue(FrameSpec::new(3, 8), meet_in_frames());
        if queue.device().properties().has_grid_barrier {
            assert_refused(launched, "whether a block reaches the grid's barrier");
            return Ok(());
        }
        launched
    });
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Element, Atomics)]
struct Cell<T> {
    count: u32,
    force: [T; 3],
    latest: Latest,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Element, Atomics)]
struct Latest(i32);

#[kernel]
fn deposit(
    acc: &impl Acc<1>,
    homes: View<u32>,
    cells: AtomicView<Cell<f64>>,
    mut pairs: ViewMut<[u32; 2]>,
) {
    for i in acc.elements(homes.len()) {
        let home = homes[i] as usize;
        cells[home].count.fetch_add(1, Relaxed);
        for axis in 0..3usize {
            cells[home].force[axis].fetch_add((i * axis) as f64, Relaxed);
        }
        let cell = &cells[home];
        cell.latest.0.fetch_max(i as i32, Relaxed);
        pairs.as_atomic()[home][i % 2].fetch_add(2, Relaxed);
    }
}

#[test]
fn fields_and_items_are_atomics_of_their_own() {
    let homes = random(1000, |it| it.u32(..7));
    let (mut cells, mut pairs) = ([Cell::<f64>::default(); 7], [[0; 2]; 7]);
    for (i, &home) in homes.iter().enumerate() {
        let cell = &mut cells[home as usize];
        (cell.count, cell.latest) = (cell.count + 1, Latest(i as i32));
        (0..3).for_each(|axis| cell.force[axis] += (i * axis) as f64);
        pairs[home as usize][i % 2] += 2;
    }
    on_each_queue(|queue| {
        let (homes, mut found, mut found_pairs) =
            (queue.upload(&homes)?, queue.zeros(7)?, queue.zeros(7)?);
        let launch = deposit(&homes, &mut found, &mut found_pairs);
        queue.enqueue(FrameSpec::over(homes.len()), launch)?;
        assert_eq!(queue.download(&found)?, cells);
        assert_eq!(queue.download(&found_pairs)?, pairs);
        Ok(())
    });
}

type Record = (bool, f64, [u8; 3]);

/// Reverses each frame, and counts the blocks.
#[kernel]
fn reverse(acc: &impl Acc<1>, mut records: ViewMut<Record>, blocks: AtomicView<u32>) {
    let mut tile = acc.dynamic_shared::<Record>();
    acc.once_per_block(|| {
        blocks[0].fetch_add(1, Relaxed);
    });
    for frame in acc.frames() {
        for [i] in frame.elements() {
            tile[i] = records[frame.global([i])];
        }
        acc.sync_block_threads();
        for [i] in frame.elements() {
            records[frame.global([i])] = tile[tile.len() - 1 - i];
        }
        acc.sync_block_threads();
    }
}

#[test]
fn dynamic_shared_memory_holds_records() {
    let mut expected = random(150, |it| (it.bool(), it.f64(), [it.u8(..); 3]));
    let start = expected.clone();
    expected.chunks_mut(50).for_each(<[_]>::reverse);
    on_each_queue(|queue| {
        let (mut records, mut blocks) = (queue.upload(&start)?, queue.zeros(1)?);
        let launch = reverse(&mut records, &mut blocks);
        let bytes = size_of::<[Record; 50]>() + 3;
        queue.enqueue(ThreadSpec::new(3, 50), launch.with_dynamic_shared(bytes))?;
        assert_eq!(queue.download(&records)?, expected);
        assert_eq!(queue.download(&blocks)?, [3]);
        Ok(())
    });
}

#[kernel]
fn forge_a_bool(acc: &impl Acc<1>, mut out: ViewMut<bool>) {
    acc.dynamic_shared::<u8>()[0] = 2;
    out[0] = acc.dynamic_shared::<bool>()[0];
}

#[test]
fn dynamic_shared_memory_is_not_taken_as_types_that_could_break_each_other() {
    on_each_queue(|queue| {
        let mut out = queue.zeros(1)?;
        let launch = forge_a_bool(&mut out).with_dynamic_shared(8);
        assert_refused(queue.enqueue(ThreadSpec::new(1, 1), launch), "as two types");
        Ok(())
    });
}
