//! Element loops whose inner loops a GPU thread runs for two elements at once.

use crate::harness::{fault, on_each_queue};
use alpaka::prelude::*;

/// A frame with two elements for each thread of a block.
const PAIRED: usize = 512;

/// Around the ends of a block and of a frame, where a thread has only one element.
const LENGTHS: [usize; 7] = [1, 255, 257, 511, 512, 513, 800];

const ENTRIES: [[u32; 4]; 5] = [
    [0, 3, 1, 9],
    [2, 70, 5, 1],
    [1, 300, 2, 6],
    [2, 0, 7, 7],
    [0, 600, 4, 2],
];
const WEIGHTS: [u32; 3] = [11, 5, 3];

/// Most of each trip is the same for all elements, also inside the branch that is not.
#[device]
fn term(own: u32, [_, limit, a, b]: [u32; 4], weight: u32) -> u32 {
    let factor = match (a > b, weight > 4) {
        (true, true) => a - b,
        (false, false) => b * weight,
        _ => 1,
    };
    if own > limit {
        own / (factor + 1) + (a ^ b) * weight
    } else {
        factor
    }
}

fn total(own: u32) -> u32 {
    let terms = ENTRIES.map(|entry| term(own, entry, WEIGHTS[entry[0] as usize]));
    terms.iter().sum()
}

#[kernel]
fn add_terms(acc: &impl Acc<1>, entries: View<[u32; 4]>, weights: View<u32>, mut x: ViewMut<u32>) {
    for i in acc.elements(x.len()) {
        let own = x[i];
        for entry in entries.iter() {
            x[i] += term(own, entry, weights[entry[0]]);
        }
    }
}

#[test]
fn each_element_is_updated_once() {
    on_each_queue(|queue| {
        let (entries, weights) = (queue.upload(&ENTRIES)?, queue.upload(&WEIGHTS)?);
        for len in LENGTHS {
            let before = Vec::from_iter(0..len as u32);
            let mut x = queue.upload(&before)?;
            let spec = FrameSpec::tiled(len, PAIRED);
            queue.enqueue(spec, add_terms(&entries, &weights, &mut x))?;
            let expected = Vec::from_iter(before.iter().map(|&own| own + total(own)));
            assert_eq!(queue.download(&x)?, expected, "of {len}");
        }
        Ok(())
    });
}

#[test]
fn a_check_that_both_elements_share_still_fails() {
    on_each_queue(|queue| {
        let (entries, weights) = (queue.upload(&ENTRIES)?, queue.upload(&WEIGHTS[..2])?);
        let (spec, mut x) = (FrameSpec::new(1, PAIRED), queue.zeros(PAIRED)?);
        queue.enqueue(spec, add_terms(&entries, &weights, &mut x))?;
        assert!(fault(queue.wait()).message.contains("index 2 "));
        Ok(())
    });
}

#[kernel]
fn product(acc: &impl Acc<2>, a: View<u32, 2>, b: View<u32, 2>, mut c: ViewMut<u32, 2>) {
    let [rows, columns] = c.extents();
    for [row, column] in acc.elements([1, 0]..[rows, columns]) {
        let mut sum = 0;
        for k in 0..b.extents()[0] {
            sum += a[[row, k]] * b[[k, column]];
        }
        c[[row, column]] = sum;
    }
}

#[test]
fn two_rows_share_a_column() {
    on_each_queue(|queue| {
        let [rows, inner, columns] = [22, 7, 70];
        let [a, b] = [rows, columns].map(|len| Vec::from_iter(0..(len * inner) as u32));
        let on_device = (
            queue.upload_shaped(&a, [rows, inner])?,
            queue.upload_shaped(&b, [inner, columns])?,
        );
        let mut c = queue.zeros([rows, columns])?;
        let spec = FrameSpec::new([2, 1], [8, 64]);
        queue.enqueue(spec, product(&on_device.0, &on_device.1, &mut c))?;
        let expected = (0..rows * columns).map(|at| {
            let (row, column) = (at / columns, at % columns);
            let terms = (0..inner).map(|k| a[row * inner + k] * b[k * columns + column]);
            if row > 0 { terms.sum() } else { 0 }
        });
        assert_eq!(queue.download(&c)?, Vec::from_iter(expected));
        Ok(())
    });
}

/// It either keeps its element in the thread's own place of a buffer, or updates the result in a branch.
#[kernel]
fn with_state<const KEEPS: bool>(
    acc: &impl Acc<1>,
    entries: View<[u32; 4]>,
    mut scratch: ViewMut<u32>,
    mut x: ViewMut<u32>,
) {
    let [thread] = acc.get_idx_within(Grid, Threads);
    for i in acc.elements(x.len()) {
        let (own, mut sum) = (i as u32, 0);
        if KEEPS {
            scratch[thread] = own;
        }
        for entry in entries.iter() {
            sum += term(own, entry, entry[2]);
        }
        if KEEPS {
            x[i] = sum + (scratch[thread] ^ own);
        } else if sum > 0 {
            x[i] += sum;
        }
    }
}

#[test]
fn elements_that_could_notice_each_other_run_in_turn() {
    on_each_queue(|queue| {
        let (entries, mut scratch) = (queue.upload(&ENTRIES)?, queue.zeros(2 * PAIRED)?);
        let (len, spec) = (800, FrameSpec::new(2, PAIRED));
        let sum = |own| ENTRIES.map(|entry| term(own, entry, entry[2])).iter().sum();
        let mut x = [queue.zeros(len)?, queue.zeros(len)?];
        queue.enqueue(spec, with_state::<true>(&entries, &mut scratch, &mut x[0]))?;
        queue.enqueue(spec, with_state::<false>(&entries, &mut scratch, &mut x[1]))?;
        for x in &x {
            assert_eq!(
                queue.download(x)?,
                Vec::<u32>::from_iter((0..len as u32).map(sum))
            );
        }
        Ok(())
    });
}
