//! Kernels that work for one shape of launch, or one order of its threads.

use alpaka::Result;
use alpaka::prelude::*;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

const SOURCE: &str = include_str!("launch_shapes.rs");

case! { a_block_is_taken_for_its_frame, Seeds, "nothing has written";
    #[kernel(frame = [128])]
    fn reverse<const BUG: bool>(acc: &impl Acc<1>, mut out: ViewMut<usize>) {
        let mut tile = acc.shared::<[usize; 128]>();
        for frame in acc.frames() {
            for [i] in frame.elements() {
                let [place] = if BUG { acc.get_idx_within(Block, Threads) } else { [i] };
                tile[place] = i;
            }
            acc.sync_block_threads();
            for [i] in frame.elements() {
                out[i] = tile[127 - i]; // here
            }
        }
    }
    fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
        let mut out = queue.zeros(128)?;
        queue.enqueue(FrameSpec::over(128), reverse::<BUG>(&mut out))?;
        assert!(queue.download(&out)?.into_iter().eq((0..128).rev()));
        Ok(())
    }
}

case! { a_local_stands_for_a_value_of_each_element, Default, "per_element";
    #[kernel(frame = [64])]
    fn number<const BUG: bool>(acc: &impl Acc<1>, mut out: ViewMut<usize>) {
        let (mut kept, mut local) = (acc.per_element(0), 0);
        for frame in acc.frames() {
            for [i] in frame.elements() {
                (kept[[i]], local) = (i, i);
            }
            acc.sync_block_threads();
            for [i] in frame.elements() {
                let own = if BUG { local } else { kept[[i]] };
                assert_eq!(own, i);
                out[own] = 1; // here
            }
        }
    }
    fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
        let mut out = queue.zeros(64)?;
        queue.enqueue(FrameSpec::over(64), number::<BUG>(&mut out))?;
        assert_eq!(queue.download(&out)?, [1; 64]);
        Ok(())
    }
}

case! { a_block_may_take_a_second_frame, Seeds, "data race";
    #[kernel(frame = [32])]
    fn reverse<const BUG: bool>(acc: &impl Acc<1>, mut data: ViewMut<u32>) {
        let mut tile = acc.shared::<[u32; 32]>();
        for frame in acc.frames() {
            for [i] in frame.elements() {
                tile[i] = data[frame.global([i])]; // here
            }
            acc.sync_block_threads();
            for [i] in frame.elements() {
                data[frame.global([i])] = tile[31 - i]; // there
            }
            if !BUG {
                acc.sync_block_threads();
            }
        }
    }
    fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
        let mut data = queue.upload(&Vec::from_iter(0..320))?;
        queue.enqueue(FrameSpec::over(320), reverse::<BUG>(&mut data))?;
        assert!(queue.download(&data)?.into_iter().eq((0..320).map(|i| i ^ 31)));
        Ok(())
    }
}

case! { warps_are_taken_to_have_32_lanes, Seeds, "out of bounds";
    #[kernel]
    fn count_warps<const BUG: bool>(acc: &impl Acc<1>, mut out: ViewMut<usize>) {
        let mut lanes = acc.shared_view::<usize, 1>([64 / if BUG { 32 } else { acc.get_warp_size() }]);
        let count = acc.ballot(true).count();
        if acc.get_idx_within(Warp, Threads) == [0] {
            lanes[acc.get_idx_within(Block, Warps)] = count; // here
        }
        acc.sync_block_threads();
        if acc.get_idx_within(Block, Threads) == [0] {
            out[0] = lanes.iter().sum();
        }
    }
    fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
        let mut out = queue.zeros(1)?;
        queue.enqueue(ThreadSpec::new(1, 64), count_warps::<BUG>(&mut out))?;
        assert_eq!(queue.download(&out)?, [64]);
        Ok(())
    }
}

case! { a_warp_barrier_is_taken_to_hold_32_threads, Seeds, "data race";
    #[kernel]
    fn reverse<const BUG: bool>(acc: &impl Acc<1>, mut out: ViewMut<usize>) {
        let (mut tile, [thread]) = (acc.shared::<[usize; 32]>(), acc.get_idx_within(Block, Threads));
        tile[thread] = thread; // there
        if BUG || acc.get_warp_size() >= 32 {
            acc.sync_warp();
        } else {
            acc.sync_block_threads();
        }
        out[thread] = tile[31 - thread]; // here
    }
    fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
        let mut out = queue.zeros(32)?;
        queue.enqueue(ThreadSpec::new(1, 32), reverse::<BUG>(&mut out))?;
        assert!(queue.download(&out)?.into_iter().eq((0..32).rev()));
        Ok(())
    }
}

case! { blocks_are_taken_to_start_in_order, Seeds, "never ends";
    #[kernel]
    fn prefix<const BUG: bool>(acc: &impl Acc<1>, tickets: AtomicView<usize>, ready: AtomicView<u32>, mut sums: ViewMut<u32>) {
        let ticket = tickets[0].fetch_add(1, Relaxed);
        let [part] = if BUG { acc.get_idx_within(Grid, Blocks) } else { [ticket] };
        let mut before = 0;
        if part > 0 {
            while ready[part - 1].load(Acquire) == 0 {} // here
            before = sums[part - 1];
        }
        sums[part] = before + 1;
        ready[part].store(1, Release);
    }
    fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
        let (mut tickets, mut ready, mut sums) = (queue.zeros(1)?, queue.zeros(9)?, queue.zeros(9)?);
        queue.enqueue(ThreadSpec::new(9, 1), prefix::<BUG>(&mut tickets, &mut ready, &mut sums))?;
        assert!(queue.download(&sums)?.into_iter().eq(1..=9));
        Ok(())
    }
}

case! { the_last_thread_is_taken_to_finish_last, Seeds, "data race";
    #[kernel]
    fn sum<const BUG: bool>(acc: &impl Acc<1>, mut parts: ViewMut<u32>, done: AtomicView<usize>, mut total: ViewMut<u32>) {
        let [thread] = acc.get_idx_within(Block, Threads);
        parts[thread] = 2; // there
        let arrival = done[0].fetch_add(1, AcqRel);
        if (if BUG { thread } else { arrival }) == 15 {
            total[0] = parts.iter().sum(); // here
        }
    }
    fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
        let (mut parts, mut done, mut total) = (queue.zeros(16)?, queue.zeros(1)?, queue.zeros(1)?);
        queue.enqueue(ThreadSpec::new(1, 16), sum::<BUG>(&mut parts, &mut done, &mut total))?;
        assert_eq!(queue.download(&total)?, [32]);
        Ok(())
    }
}
