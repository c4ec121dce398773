//! What every device refuses, and what the checker finds.

use super::*;
use alpaka::{Launch, Spec};
use std::sync::atomic::Ordering::Relaxed;

#[track_caller]
fn assert_fails(queue: &Queue, spec: impl Spec<1>, launch: Launch<'_, 1>, expected: &str) {
    let outcome = queue.enqueue(spec, launch).and_then(|()| queue.wait());
    let message = outcome.expect_err(expected).to_string();
    assert!(message.contains(expected), "{message}");
}

#[kernel]
fn mistaken<const MISTAKE: u32>(
    acc: &impl Acc<1>,
    mut out: ViewMut<u32, 2>,
    count: AtomicView<u32>,
) {
    let ([thread], tile) = (acc.get_idx_within(Block, Threads), acc.tile::<u32, 8, 8>(1));
    if MISTAKE == 1 {
        tile.store(&mut out, [thread, 0]);
    } else if MISTAKE == 2 {
        if thread == 0 {
            tile.map(|x| x + 1);
        }
    } else if MISTAKE == 3 {
        tile.map(|x| x + thread as u32).store(&mut out, [0, 0]);
    } else if MISTAKE == 4 {
        tile.map(|x| count[0].fetch_add(x, Relaxed))
            .store(&mut out, [0, 0]);
    } else if MISTAKE == 5 {
        for i in acc.elements(3) {
            tile.store(&mut out, [i, 0]);
        }
    } else if MISTAKE == 6 {
        let tiles = [tile.clone(), tile];
        tiles[out.len() % 2].store(&mut out, [0, 0]);
    }
}

#[test]
fn what_would_depend_on_the_threads_is_refused() {
    on_each_queue(|queue| {
        let (mut out, mut count) = (queue.zeros([8, 8])?, queue.zeros(1)?);
        let (out, count, frames) = (&mut out, &mut count, FrameSpec::over(1));
        queue.enqueue(frames, mistaken::<0>(&mut *out, &mut *count))?;
        let launch = mistaken::<0>(&mut *out, &mut *count);
        assert_fails(
            queue,
            ThreadSpec::new(1, 32),
            launch,
            "launch it with a frame spec",
        );
        assert_fails(
            queue,
            frames,
            mistaken::<1>(&mut *out, &mut *count),
            "depends on the thread",
        );
        assert_fails(
            queue,
            frames,
            mistaken::<2>(&mut *out, &mut *count),
            "reaches the tile",
        );
        assert_fails(
            queue,
            frames,
            mistaken::<3>(&mut *out, &mut *count),
            "the closure for the tile",
        );
        assert_fails(
            queue,
            frames,
            mistaken::<4>(&mut *out, &mut *count),
            "may only compute and read",
        );
        assert_fails(
            queue,
            frames,
            mistaken::<5>(&mut *out, &mut *count),
            "inside an `elements` loop",
        );
        assert_fails(
            queue,
            frames,
            mistaken::<6>(&mut *out, &mut *count),
            "an array cannot hold tiles",
        );
        Ok(())
    });
}

#[kernel(frame = [8])]
fn overlapping(acc: &impl Acc<1>, from: View<f32, 2>, step: usize, mut out: ViewMut<f32, 2>) {
    for frame in acc.frames() {
        let (part, mut sum) = (acc.load_tile::<_, 8, 8>(from, [0, 0]), acc.tile(0.0));
        sum.add_product(&part, &part);
        sum.store(&mut out, [frame.index()[0] * step, 0]);
    }
}

#[test]
fn the_checker_finds_races_and_unwritten_memory() -> Result<()> {
    let queue = Sim::device(0)?.to_any().queue()?;
    let (zeros, mut out) = (queue.zeros([8, 8])?, queue.zeros([16, 8])?);
    queue.enqueue(FrameSpec::over(16), overlapping(&zeros, 8, &mut out))?;
    queue.wait()?;
    assert_fails(
        &queue,
        FrameSpec::over(16),
        overlapping(&zeros, 7, &mut out),
        "race",
    );
    let (unwritten, mut out) = (
        queue.allocate([8, 8], BufferOptions::default())?,
        queue.zeros([16, 8])?,
    );
    assert_fails(
        &queue,
        FrameSpec::over(8),
        overlapping(&unwritten, 8, &mut out),
        "mistakes.rs",
    );
    Ok(())
}
