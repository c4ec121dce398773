//! Warps, at whatever width the device has.

use crate::harness::on_each_queue;
use alpaka::LaneMask;
use alpaka::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

const THREADS: usize = 45;

/// The threads of the warp of thread `t`.
fn warp_of(t: usize, size: usize) -> std::ops::Range<usize> {
    t - t % size..(t - t % size + size).min(THREADS)
}

#[test]
fn warps_are_counted_linearly() {
    #[kernel]
    fn count(acc: &impl Acc<2>, mut out: ViewMut<[[usize; 1]; 6], 2>) {
        out[acc.get_idx_within(Grid, Threads)] = [
            acc.get_idx_within(Warp, Threads),
            acc.get_extents_of(Warp, Threads),
            acc.get_idx_within(Block, Warps),
            acc.get_extents_of(Block, Warps),
            acc.get_idx_within(Grid, Warps),
            acc.get_extents_of(Grid, Warps),
        ];
    }
    on_each_queue(|queue| {
        let (size, mut out) = (
            queue.device().properties().warp_size,
            queue.zeros([10, 27])?,
        );
        queue.enqueue(ThreadSpec::new([2, 3], [5, 9]), count(&mut out))?;
        for ([y, x], got) in alpaka::indices([10, 27]).zip(queue.download(&out)?) {
            let (block, t, warps) = (y / 5 * 3 + x / 9, y % 5 * 9 + x % 9, THREADS.div_ceil(size));
            assert_eq!(
                got.concat(),
                [
                    t % size,
                    size,
                    t / size,
                    warps,
                    block * warps + t / size,
                    6 * warps
                ]
            );
        }
        Ok(())
    });
}

#[test]
fn a_partial_warp_reduces_its_own_lanes() {
    #[kernel]
    fn reduce(
        acc: &impl Acc<1>,
        width: usize,
        total: AtomicView<u64>,
        mut out: ViewMut<(u64, f32)>,
    ) {
        let ([t], [lane], lanes) = (
            acc.get_idx_within(Block, Threads),
            acc.get_idx_within(Warp, Threads),
            acc.warp().with_width(width),
        );
        let (mut sum, mut least, width) =
            (t as u64 + 1, t as f32 + 1.0, width.min(acc.get_warp_size()));
        let mut distance = width / 2;
        while distance > 0 {
            let other = lanes.shuffle_down(sum << 32, distance) >> 32;
            if lane % width + distance < width && lanes.mask().contains(lane + distance) {
                sum += other;
            }
            least = least.min(lanes.shuffle_xor(least, distance));
            distance /= 2;
        }
        if lane % width == 0 {
            out[t] = (sum, least);
            total[0].fetch_add(sum, Relaxed);
        }
    }
    on_each_queue(|queue| {
        for (width, expected) in [
            (32, &[(528, 1.0), (507, 33.0)][..]),
            (16, &[(136, 1.0), (392, 17.0), (507, 33.0)]),
        ] {
            let (mut total, mut out) = (queue.zeros(1)?, queue.zeros(THREADS)?);
            queue.enqueue(
                ThreadSpec::new(1, THREADS),
                reduce(width, &mut total, &mut out),
            )?;
            assert_eq!(queue.download(&total)?, [1035]);
            let sums = Vec::from_iter(queue.download(&out)?.into_iter().filter(|sum| sum.0 > 0));
            let group = queue.device().properties().warp_size.min(width) as u64;
            let groups = (1..=45).step_by(group as usize).map(|first| {
                (
                    (first..first + group).filter(|&n| n <= 45).sum(),
                    first as f32,
                )
            });
            assert_eq!(sums, Vec::from_iter(groups));
            assert!(group < width as u64 || sums == expected);
        }
        Ok(())
    });
}

#[test]
fn a_lane_that_does_not_exist_gives_the_callers_value() {
    #[kernel]
    fn shuffle(acc: &impl Acc<1>, mut out: ViewMut<([i8; 6], f64, [bool; 3], usize)>) {
        let [t] = acc.get_idx_within(Block, Threads);
        let own = -(t as i8);
        let moved = [
            acc.shuffle(own, 20),
            acc.shuffle(own, 99),
            acc.shuffle_up(own, 1),
            acc.shuffle_down(own, 5),
            acc.shuffle_xor(own, 3),
            acc.shuffle_down(own, usize::MAX),
        ];
        let votes = [acc.all(t < THREADS), acc.all(t != 40), acc.any(t == 3)];
        out[t] = (
            moved,
            acc.shuffle(t as f64 + 0.1, 0),
            votes,
            acc.ballot(t % 3 == 0).count(),
        );
    }
    on_each_queue(|queue| {
        let (size, mut out) = (queue.device().properties().warp_size, queue.zeros(THREADS)?);
        queue.enqueue(ThreadSpec::new(1, THREADS), shuffle(&mut out))?;
        for (t, got) in queue.download(&out)?.into_iter().enumerate() {
            let warp = warp_of(t, size);
            let moved = [
                warp.start + 20,
                warp.start + 99,
                t.wrapping_sub(1),
                t + 5,
                t ^ 3,
                t,
            ]
            .map(|source| -(if warp.contains(&source) { source } else { t } as i8));
            let thirds = warp.clone().filter(|other| other % 3 == 0).count();
            assert_eq!(
                got,
                (
                    moved,
                    warp.start as f64 + 0.1,
                    [true, !warp.contains(&40), warp.contains(&3)],
                    thirds
                ),
                "thread {t}"
            );
        }
        Ok(())
    });
}

#[test]
fn masked_operations_work_under_divergence() {
    #[kernel]
    fn diverge(acc: &impl Acc<1>, mut out: ViewMut<[usize; 4]>) {
        let ([t], [lane]) = (
            acc.get_idx_within(Block, Threads),
            acc.get_idx_within(Warp, Threads),
        );
        let mut board = acc.shared::<[usize; THREADS]>();
        let odd = acc.ballot(t % 2 == 1);
        if t % 2 == 1 {
            let lanes = acc.warp().masked(odd);
            assert!(
                acc.active_mask().contains(lane)
                    && (acc.active_mask() & !odd) == LaneMask::first(0)
            );
            board[t] = 100 + t;
            lanes.sync();
            let leader = odd.lowest().unwrap();
            out[t] = [
                lanes.shuffle_down(t, 2),
                lanes.shuffle_up(t, 1),
                lanes.ballot(t % 4 == 1).count(),
                board[t - lane + leader],
            ];
        }
        acc.sync_warp();
    }
    on_each_queue(|queue| {
        let (size, mut out) = (queue.device().properties().warp_size, queue.zeros(THREADS)?);
        queue.enqueue(ThreadSpec::new(1, THREADS), diverge(&mut out))?;
        for (t, got) in queue
            .download(&out)?
            .into_iter()
            .enumerate()
            .skip(1)
            .step_by(2)
        {
            let warp = warp_of(t, size);
            assert_eq!(
                got,
                [
                    if warp.contains(&(t + 2)) { t + 2 } else { t },
                    t,
                    warp.clone().filter(|other| other % 4 == 1).count(),
                    100 + (warp.start | 1)
                ]
            );
        }
        Ok(())
    });
}
