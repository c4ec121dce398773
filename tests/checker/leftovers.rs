//! A local that is set in one loop over elements and used in the next.

use alpaka::prelude::*;
use alpaka::{Launch, Result, Spec};

#[kernel]
fn keep_in_a_local(acc: &impl Acc<1>, mut data: ViewMut<u32>) {
    for frame in acc.frames() {
        let mut own = 0;
        for i in frame.elements() {
            own = data[frame.global(i)];
        }
        let doubled = 2 * own;
        for i in frame.elements() {
            data[frame.global(i)] = doubled + 1;
        }
    }
}

/// As CUDA's tiled matrix product does.
#[kernel]
fn sum_in_a_local(acc: &impl Acc<1>, mut data: ViewMut<u32>) {
    for frame in acc.frames() {
        let mut sum = 0;
        for _ in 0..data.len() {
            for i in frame.elements() {
                sum += data[frame.global(i)];
            }
            acc.sync_block_threads();
        }
        for i in frame.elements() {
            data[frame.global(i)] = sum;
        }
    }
}

/// The results are the same for any threads.
#[kernel]
fn use_totals(acc: &impl Acc<1>, mut data: ViewMut<u32>) {
    for frame in acc.frames() {
        let mut sum = 0;
        let mut scratch;
        for i in frame.elements() {
            scratch = data[frame.global(i)];
            sum += scratch;
        }
        sum = acc.block_reduce(sum, |a, b| a + b);
        for i in frame.elements() {
            scratch = data[frame.global(i)];
            data[frame.global(i)] = sum - scratch;
        }
    }
}

fn run(
    spec: impl Spec<1>,
    kernel: impl for<'a> Fn(&'a mut Buffer<u32>) -> Launch<'a, 1>,
) -> Result<Vec<u32>> {
    let queue = Sim::device(0)?.to_any().queue()?;
    let mut data = queue.upload(&[1, 2, 3, 4])?;
    queue.enqueue(spec, kernel(&mut data))?;
    queue.download(&data)
}

#[test]
fn a_leftover_is_reported_with_its_line() {
    let spec = FrameSpec::new(1, 4);
    for (result, line) in [
        (run(spec, |data| keep_in_a_local(data)), "leftovers.rs:15"),
        (run(spec, |data| sum_in_a_local(data)), "leftovers.rs:32"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(
            message.contains("per_element") && message.contains(line),
            "{message}"
        );
    }
}

#[test]
fn a_thread_spec_and_a_total_of_the_block_pass() -> Result<()> {
    assert_eq!(
        run(ThreadSpec::new(1, 4), |data| keep_in_a_local(data))?,
        [3, 5, 7, 9]
    );
    assert_eq!(
        run(FrameSpec::new(1, 4), |data| use_totals(data))?,
        [9, 8, 7, 6]
    );
    Ok(())
}
