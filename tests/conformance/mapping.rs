//! `idx_map`, halos, and indices past 2^32.

use crate::harness::{fault, on_each_queue};
use alpaka::prelude::*;
use alpaka::{ApiKind, Halo};
use std::sync::atomic::Ordering::Relaxed;

/// Checks that each index of a stepped range is visited by all the threads of just one worker.
macro_rules! covers {
    ($test:ident, $workers:expr, $($layout:ident)*; |$acc:ident| $threads_per_visit:expr, $copies:expr) => {
        #[test]
        fn $test() {
            #[kernel]
            fn visit($acc: &impl Acc<2>, step: usize, visits: AtomicView<usize, 2>, shares: AtomicView<usize>) {
                shares[0].store($threads_per_visit * $copies, Relaxed);
                for index in $acc.idx_map($workers, IdxRange::new([37, 13]).starting_at([1, 2]).step_by([2, step])$(.$layout())*) {
                    visits[index].fetch_add(1, Relaxed);
                }
            }
            on_each_queue(|queue| {
                for (by_frames, block) in [(true, [4, 16]), (false, [4, 16]), (false, [1, 1])] {
                    let (mut visits, mut shares) = (queue.zeros([37, 13])?, queue.zeros(1)?);
                    let launch = visit(4, &mut visits, &mut shares);
                    if by_frames { queue.enqueue(FrameSpec::new([3, 2], block), launch) } else { queue.enqueue(ThreadSpec::new([3, 2], block), launch) }?;
                    let each = queue.download(&shares)?[0];
                    let expected = alpaka::indices([37, 13]).map(|[y, x]| if y % 2 == 1 && [2, 6, 10].contains(&x) { each } else { 0 });
                    assert!(each > 0);
                    assert_eq!(queue.download(&visits)?, Vec::from_iter(expected));
                }
                queue.enqueue(FrameSpec::over([1, 1]), visit(0, &mut queue.zeros([1, 1])?, &mut queue.zeros(1)?))?;
                assert!(fault(queue.wait()).message.contains("steps above zero"));
                Ok(())
            });
        }
    };
}

#[device]
fn blocks(acc: &impl Acc<2>) -> usize {
    acc.get_extents_of(Grid, Blocks).iter().product()
}

covers!(threads_of_the_grid, (Grid, Threads),; |acc| 1, 1);
covers!(threads_of_the_grid_in_blocks, (Grid, Threads), contiguous; |acc| 1, 1);
covers!(threads_of_each_block_linearly, (Block, Threads), linear strided; |acc| 1, blocks(acc));
covers!(blocks_of_the_grid, (Grid, Blocks),; |acc| acc.get_extents_of(Block, Threads).iter().product::<usize>(), 1);
covers!(warps_of_the_grid_in_blocks, (Grid, Warps), contiguous; |acc| acc.warp().mask().count(), 1);
covers!(warps_of_each_block, (Block, Warps),; |acc| acc.warp().mask().count(), blocks(acc));
covers!(lanes_of_each_warp, (Warp, Threads),; |acc| 1, acc.get_extents_of(Grid, Warps)[0]);

#[test]
fn a_layout_decides_who_gets_what() {
    #[kernel]
    fn owners(acc: &impl Acc<1>, mut out: ViewMut<[usize; 4]>) {
        let ([me], range) = (acc.get_idx_within(Grid, Threads), IdxRange::new([7]));
        for [i] in acc.idx_map((Grid, Threads), range.strided()) {
            out[i][0] = me;
        }
        for [i] in acc.idx_map((Grid, Threads), range.contiguous()) {
            out[i][1] = me;
        }
        for [i] in acc.idx_map((Grid, Threads), range) {
            out[i][2] = me;
        }
        for i in acc.elements(7) {
            out[i][3] = me;
        }
    }
    on_each_queue(|queue| {
        let mut out = queue.zeros(7)?;
        queue.enqueue(ThreadSpec::new(1, 3), owners(&mut out))?;
        assert!(
            queue
                .download(&out)?
                .into_iter()
                .enumerate()
                .all(|(i, got)| got[..2] == [i % 3, i / 3] && got[2] == got[3])
        );
        queue.enqueue(FrameSpec::new(2, 2), owners(&mut out))?;
        assert!(queue.download(&out)?.iter().all(|got| got[2] == got[3]));
        Ok(())
    });
}

#[test]
fn a_halos_parts_tile_its_rim() {
    #[kernel]
    fn paint(acc: &impl Acc<3>, halo: Halo<3>, mut out: ViewMut<(u8, usize, [isize; 3]), 3>) {
        for number in 0..halo.part_count() {
            let part = halo.part(number);
            for index in acc.elements(part.range()) {
                out[index] = (out[index].0 + 1, part.dimensions(), part.side());
            }
        }
        for index in acc.elements(halo.interior()) {
            out[index] = (out[index].0 + 1, 3, [0; 3]);
        }
    }
    on_each_queue(|queue| {
        for (extents, width) in [([4, 5, 7], [1, 2, 1]), ([3, 1, 4], [2, 2, 0])] {
            let mut out = queue.zeros(extents)?;
            queue.enqueue(
                FrameSpec::over(extents),
                paint(Halo::new(extents, width), &mut out),
            )?;
            for (index, got) in alpaka::indices(extents).zip(queue.download(&out)?) {
                let side: [isize; 3] = std::array::from_fn(|d| {
                    if index[d] < width[d] {
                        -1
                    } else {
                        (index[d] + width[d] >= extents[d]).into()
                    }
                });
                assert_eq!(
                    got,
                    (1, side.iter().filter(|&&side| side == 0).count(), side)
                );
            }
        }
        Ok(())
    });
}

#[test]
#[cfg_attr(debug_assertions, ignore = "four billion indices need a release build")]
fn indices_pass_two_to_the_32() {
    const LEN: usize = (1 << 32) + 5;
    #[kernel]
    fn tally(acc: &impl Acc<1>, totals: AtomicView<usize>) {
        let (mut count, mut sum, mut most) = (0, 0, 0);
        for i in acc.elements(LEN) {
            (count, sum, most) = (count + 1, sum + i, most.max(i));
        }
        totals[0].fetch_add(count, Relaxed);
        totals[1].fetch_add(sum, Relaxed);
        totals[2].fetch_max(most, Relaxed);
    }
    on_each_queue(|queue| {
        if queue.device().properties().api == ApiKind::Sim {
            eprintln!("skipped on Sim, which would take minutes");
            return Ok(());
        }
        let mut totals = queue.zeros(3)?;
        queue.enqueue(FrameSpec::new(512, 4096), tally(&mut totals))?;
        assert_eq!(
            queue.download(&totals)?,
            [4294967301, 9223372056182128650, 4294967300]
        );
        Ok(())
    });
}
