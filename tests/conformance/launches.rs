//! Frames, indices, shared memory and barriers.

use crate::harness::{on_each_queue, refusal};
use alpaka::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

#[kernel]
fn visit<const D: usize>(acc: &impl Acc<D>, mut visits: ViewMut<u32, D>) {
    for index in acc.elements(visits.extents()) {
        visits[index] += 1;
    }
}

fn visits_each_once<const D: usize>(
    queue: &Queue,
    extents: [usize; D],
    specs: &[FrameSpec<D>],
) -> alpaka::Result<()> {
    for &spec in specs.iter().chain([&FrameSpec::over(extents)]) {
        let mut visits = queue.zeros(extents)?;
        queue.enqueue(spec, visit(&mut visits))?;
        assert!(
            queue.download(&visits)?.iter().all(|&count| count == 1),
            "{extents:?} under {spec:?}"
        );
    }
    Ok(())
}

#[test]
fn elements_cover_the_domain_whatever_the_launch() {
    on_each_queue(|queue| {
        for len in [1, 3, 31, 33, 257, 1025, 5000] {
            visits_each_once(
                queue,
                [len],
                &[
                    FrameSpec::tiled(len, 32),
                    FrameSpec::new(1, 1),
                    FrameSpec::new(3, 7),
                    FrameSpec::new(9, 2000),
                ],
            )?;
        }
        visits_each_once(
            queue,
            [37, 70],
            &[
                FrameSpec::tiled([37, 70], [5, 9]),
                FrameSpec::new([2, 1], [1, 3]),
            ],
        )?;
        visits_each_once(queue, [70_000, 1], &[FrameSpec::tiled([70_000, 1], [1, 1])])?;
        visits_each_once(queue, [5, 4, 9], &[FrameSpec::new([2, 3, 2], [2, 1, 2])])?;
        visits_each_once(
            queue,
            [3, 2, 4, 3, 5],
            &[FrameSpec::new([2, 2, 3, 1, 2], [1, 2, 1, 2, 2])],
        )
    });
}

#[test]
fn tails_leave_their_neighbours_alone() {
    #[kernel]
    fn number<T: Scalar>(acc: &impl Acc<1>, len: usize, weights: View<f64>, mut data: ViewMut<T>) {
        for i in acc.elements(len) {
            data[i] = ((i + 1) as f64 * weights[i]).cast();
        }
    }
    on_each_queue(|queue| {
        for (len, sum) in [
            (1, 1),
            (3, 6),
            (31, 496),
            (33, 561),
            (257, 33153),
            (1025, 525825),
        ] {
            let (weights, mut data) = (
                queue.upload(&vec![1.0; len])?,
                queue.upload(&vec![77u32; len + 5])?,
            );
            queue.enqueue(FrameSpec::over(len), number(len, &weights, &mut data))?;
            let data = queue.download(&data)?;
            assert_eq!(
                (data[..len].iter().sum::<u32>(), &data[len..]),
                (sum, &[77; 5][..])
            );
        }
        Ok(())
    });
}

#[test]
fn ranges_yield_their_own_type() {
    #[kernel]
    fn ranges(acc: &impl Acc<1>, low: u32, high: u32, sums: AtomicView<i64>) {
        for i in acc.elements(u32::MAX - 10..u32::MAX) {
            sums[0].fetch_add((u32::MAX - i).into(), Relaxed);
        }
        for _ in acc.elements(high..low) {
            sums[1].fetch_add(1, Relaxed);
        }
        let stored = acc.elements(-100i8..120);
        for i in stored {
            sums[2].fetch_add(i.into(), Relaxed);
        }
    }
    #[kernel]
    fn interior(acc: &impl Acc<2>, grid: View<u32, 2>, mut sums: ViewMut<u32, 2>) {
        let [rows, columns] = grid.extents();
        'cells: for index in acc.elements([1, 1]..[rows - 1, columns - 1]) {
            for [dy, dx] in alpaka::indices([3, 3]) {
                if [dy, dx] == [2, 2] {
                    continue 'cells;
                }
                sums[index] += grid[alpaka::offset(index, [dy as isize - 1, dx as isize - 1])];
            }
        }
    }
    on_each_queue(|queue| {
        let mut sums = queue.zeros(3)?;
        queue.enqueue(FrameSpec::over(256), ranges(4, 9, &mut sums))?;
        assert_eq!(queue.download(&sums)?, [55, 0, 2090]);
        let (grid, mut sums) = (
            queue.upload_shaped(&Vec::from_iter(0..12), [3, 4])?,
            queue.zeros([3, 4])?,
        );
        queue.enqueue(FrameSpec::over([3, 4]), interior(&grid, &mut sums))?;
        assert_eq!(
            queue.download(&sums)?,
            [0, 0, 0, 0, 0, 35, 43, 0, 0, 0, 0, 0]
        );
        Ok(())
    });
}

#[test]
fn empty_work_does_nothing() {
    on_each_queue(|queue| {
        let (mut line, mut plane) = (queue.upload(&[])?, queue.zeros([4, 0])?);
        queue.enqueue(FrameSpec::over(0), visit(&mut line))?;
        queue.enqueue(FrameSpec::over(9), visit(&mut line))?;
        queue.enqueue(FrameSpec::over([4, 0]), visit(&mut plane))?;
        queue.enqueue(FrameSpec::over([4, 4]), visit(&mut plane))?;
        assert!(queue.download(&line)?.is_empty() && queue.download(&plane)?.is_empty());
        Ok(())
    });
}

#[test]
fn indices_and_extents_agree_with_each_other() {
    #[kernel]
    fn census(acc: &impl Acc<2>, totals: AtomicView<usize>, frames_seen: AtomicView<u32, 2>) {
        let (thread, threads) = (
            acc.get_idx_within(Block, Threads),
            acc.get_extents_of(Block, Threads),
        );
        let (block, blocks) = (
            acc.get_idx_within(Grid, Blocks),
            acc.get_extents_of(Grid, Blocks),
        );
        let (global, all) = (
            acc.get_idx_within(Grid, Threads),
            acc.get_extents_of(Grid, Threads),
        );
        for d in 0..2 {
            assert!(thread[d] < threads[d] && block[d] < blocks[d]);
            assert_eq!(
                (global[d], all[d]),
                (block[d] * threads[d] + thread[d], blocks[d] * threads[d])
            );
        }
        assert_eq!(
            (
                acc.get_idx_within(Thread, Threads),
                acc.get_extents_of(Thread, Threads)
            ),
            ([0, 0], [1, 1])
        );
        assert_eq!(
            (
                acc.get_idx_within(Grid, Frames),
                acc.get_extents_of(Grid, Frames)
            ),
            (block, frames_seen.extents())
        );
        totals[0].fetch_add(1, Relaxed);
        totals[1].fetch_add(global[0] * all[1] + global[1], Relaxed);
        totals[2].fetch_add(if global == [0, 0] { all[0] * all[1] } else { 0 }, Relaxed);
        for frame in acc.frames() {
            assert_eq!(
                (acc.get_idx_within(Grid, Frames), frame.extents()),
                (frame.index(), [3, 5])
            );
            for local in frame.elements() {
                assert_eq!(
                    frame.global(local),
                    [
                        frame.origin()[0] + local[0],
                        frame.index()[1] * 5 + local[1]
                    ]
                );
                frames_seen[frame.index()].fetch_add(1, Relaxed);
            }
        }
    }
    on_each_queue(|queue| {
        let (mut totals, mut frames_seen) = (queue.zeros(3)?, queue.zeros([4, 2])?);
        queue.enqueue(
            FrameSpec::tiled([10, 10], [3, 5]),
            census(&mut totals, &mut frames_seen),
        )?;
        let totals = queue.download(&totals)?;
        assert_eq!(totals[1..], [totals[0] * (totals[0] - 1) / 2, totals[0]]);
        assert_eq!(queue.download(&frames_seen)?, [15; 8]);
        Ok(())
    });
}

#[device]
fn block_sum<T: Scalar, const N: usize>(
    acc: &impl Acc<1>,
    frame: alpaka::Frame<1>,
    value: impl Fn(usize) -> T,
) -> T {
    let mut partial = acc.shared::<[T; N]>();
    for [t] in frame.elements() {
        partial[t] = value(t);
    }
    let mut width = N;
    while width > 1 {
        acc.sync_block_threads();
        width /= 2;
        for [t] in frame.elements() {
            if t < width {
                partial[t] += partial[t + width];
            }
        }
    }
    acc.sync_block_threads();
    let sum = partial[0];
    acc.sync_block_threads();
    sum
}

#[test]
fn blocks_reduce_through_shared_memory() {
    #[kernel(frame = [N])]
    fn moments<const N: usize>(
        acc: &impl Acc<1>,
        data: View<u32>,
        mut out: ViewMut<(u32, u32, f64)>,
    ) {
        for frame in acc.frames() {
            let [first] = frame.origin();
            let sum = block_sum::<_, N>(acc, frame, |t| data[first + t]);
            let odd = block_sum::<_, N>(acc, frame, |t| data[first + t] % 2);
            let half = block_sum::<_, N>(acc, frame, |t| data[first + t] as f64 / 2.0);
            if acc.get_idx_within(Block, Threads) == [0] {
                out[frame.index()] = (sum, odd, half);
            }
        }
    }
    on_each_queue(|queue| {
        let (data, mut out) = (queue.upload(&Vec::from_iter(0..1024))?, queue.zeros(2)?);
        queue.enqueue(FrameSpec::over(1024), moments::<512>(&data, &mut out))?;
        assert_eq!(
            queue.download(&out)?,
            [(130816, 256, 65408.0), (392960, 256, 196480.0)]
        );
        refusal(
            queue.enqueue(FrameSpec::tiled(1024, 256), moments::<512>(&data, &mut out)),
            "written for frames of [512]",
        );
        Ok(())
    });
}

#[test]
fn each_declaration_is_one_allocation() {
    #[device]
    fn counter<T: Element>(acc: &impl Acc<1>) -> Shared<T> {
        acc.shared()
    }
    macro_rules! twice {
        ($($name:ident)*) => {
            #[kernel]
            fn declare(acc: &impl Acc<1>, mut out: ViewMut<[u32; 5]>) {
                $(let mut $name = acc.shared::<u32>();)*
                let mut next = 0;
                $(next += 1; $name.set(next);)*
                counter::<u32>(acc).set(30);
                counter::<i32>(acc).set(40);
                let mut carried = 0;
                for trip in 0..3 {
                    let mut in_loop = acc.shared::<[u32; 1]>();
                    in_loop[0] = if trip == 0 { 5 } else { in_loop[0] * 2 };
                    carried = in_loop[0];
                }
                out[0] = [$($name.get(),)* counter::<u32>(acc).get(), counter::<i32>(acc).get() as u32, carried];
            }
        };
    }
    twice!(first second);
    on_each_queue(|queue| {
        let mut out = queue.zeros(1)?;
        queue.enqueue(FrameSpec::new(1, 1), declare(&mut out))?;
        assert_eq!(queue.download(&out)?, [[1, 2, 30, 40, 20]]);
        Ok(())
    });
}

#[test]
fn what_cannot_run_is_refused_at_the_launch() {
    #[kernel]
    fn greedy(acc: &impl Acc<1>, mut out: ViewMut<u8>) {
        let tile = acc.shared::<[u8; 1 << 25]>();
        out[0] = tile[out.len()];
    }
    #[kernel]
    fn divergent(acc: &impl Acc<1>) {
        for _ in acc.elements(3) {
            acc.sync_block_threads();
        }
    }
    #[device]
    fn is_even(n: u32) -> bool {
        n == 0 || is_odd(n - 1)
    }
    #[device]
    fn is_odd(n: u32) -> bool {
        n != 0 && is_even(n - 1)
    }
    #[kernel]
    fn recursive(_acc: &impl Acc<1>, n: u32) {
        assert!(is_even(n));
    }
    #[kernel]
    fn runaway(_acc: &impl Acc<1>, mut out: ViewMut<u8>) {
        #[unroll]
        for i in 0..usize::MAX {
            out[i] = 1;
        }
    }
    #[kernel]
    fn deep(_acc: &impl Acc<1>, mut out: ViewMut<u8>) {
        let mut list = [0u8; 1 << 19];
        list[out.len()] = 1;
        out[0] = list[out[0] as usize];
    }
    on_each_queue(|queue| {
        let (mut out, one) = (queue.zeros(1)?, FrameSpec::over(1));
        refusal(
            queue.enqueue(one, greedy(&mut out)),
            "33554432 bytes of shared memory",
        );
        refusal(
            queue.enqueue(one, divergent()),
            "a barrier stands inside an `elements` loop",
        );
        refusal(queue.enqueue(one, divergent()), file!());
        refusal(
            queue.enqueue(one, recursive(4)),
            "`is_even` calls `is_odd` calls `is_even`",
        );
        refusal(
            queue.enqueue(one, runaway(&mut out)),
            "limit of 500000 operations",
        );
        refusal(
            queue.enqueue(one, deep(&mut out)),
            "524288 bytes in each thread",
        );
        refusal(
            queue.enqueue(FrameSpec::tiled(4, 0), idle()),
            "has no elements",
        );
        refusal(
            queue.enqueue(FrameSpec::new(usize::MAX, 2), idle()),
            "too many",
        );
        queue.wait()
    });
}

#[kernel]
fn idle(_acc: &impl Acc<1>) {}
