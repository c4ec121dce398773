//! Barriers and warp operations that not all threads reach, and loops that never end.

use alpaka::Result;
use alpaka::prelude::*;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const SOURCE: &str = include_str!("divergence.rs");

/// Launches a kernel with 64 threads, of which 45 should write a one.
macro_rules! writes_45_ones {
    ($kernel:ident) => {
        fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
            let mut out = queue.zeros(45)?;
            queue.enqueue(ThreadSpec::new(1, 64), $kernel::<BUG>(&mut out))?;
            assert_eq!(queue.download(&out)?, [1; 45]);
            Ok(())
        }
    };
}

case! { a_return_before_a_barrier, Default, "depends on the thread";
    #[kernel]
    fn ones<const BUG: bool>(acc: &impl Acc<1>, mut out: ViewMut<u32>) {
        let [thread] = acc.get_idx_within(Block, Threads);
        if BUG && thread >= out.len() {
            return;
        }
        acc.sync_block_threads(); // here
        if thread < out.len() {
            out[thread] = 1;
        }
    }
    writes_45_ones!(ones);
}

case! { a_barrier_in_a_loop_of_uneven_length, Default, "depends on the thread";
    #[kernel]
    fn ones<const BUG: bool>(acc: &impl Acc<1>, mut out: ViewMut<u32>) {
        let [thread] = acc.get_idx_within(Block, Threads);
        let mut start = 0;
        while start + (if BUG { thread } else { 0 }) < out.len() {
            if start + thread < out.len() {
                out[start + thread] = 1;
            }
            acc.sync_block_threads(); // here
            start += 64;
        }
    }
    writes_45_ones!(ones);
}

case! { a_return_before_a_shuffle, Default, "thread 45 has ended";
    #[kernel]
    fn ones<const BUG: bool>(acc: &impl Acc<1>, mut out: ViewMut<u32>) {
        let [thread] = acc.get_idx_within(Block, Threads);
        if BUG && thread >= out.len() {
            return;
        }
        let one = acc.shuffle_down(1, 1); // here
        if thread < out.len() {
            out[thread] = one;
        }
    }
    writes_45_ones!(ones);
}

case! { a_vote_in_a_branch_without_a_mask, Default, "not all lanes reach a ballot";
    #[kernel]
    fn ones<const BUG: bool>(acc: &impl Acc<1>, mut out: ViewMut<u32>) {
        let [thread] = acc.get_idx_within(Block, Threads);
        let inside = acc.ballot(thread < out.len());
        if thread < out.len() {
            let lanes = if BUG { acc.warp() } else { acc.warp().masked(inside) };
            out[thread] = lanes.all(true).into(); // here
        }
        acc.sync_block_threads(); // there
    }
    writes_45_ones!(ones);
}

case! { some_lanes_meet_the_others_at_a_later_shuffle, Default, "not all lanes reach a shuffle";
    #[kernel]
    fn ones<const BUG: bool>(acc: &impl Acc<1>, mut out: ViewMut<u32>) {
        let ([thread], mut value) = (acc.get_idx_within(Block, Threads), 1);
        if !BUG || thread % 2 == 0 {
            value = acc.shuffle_xor(value, 2); // here
        }
        value = acc.shuffle_xor(value, 1); // there
        if thread < out.len() {
            out[thread] = value;
        }
    }
    writes_45_ones!(ones);
}

case! { a_warp_barrier_in_an_element_loop, Default, "not all lanes reach a warp barrier";
    #[kernel]
    fn ones<const BUG: bool>(acc: &impl Acc<1>, mut out: ViewMut<u32>) {
        for i in acc.elements(if BUG { out.len() } else { 64 }) {
            if i < out.len() {
                out[i] = 1;
            }
            acc.sync_warp(); // here
        }
    }
    writes_45_ones!(ones);
}

case! { a_loop_makes_no_progress, Default, "never ends";
    #[kernel]
    fn ones<const BUG: bool>(acc: &impl Acc<1>, mut out: ViewMut<u32>) {
        for i in acc.elements(out.len()) {
            let (mut low, mut high) = (0, i + 1);
            while low < high { // here
                let middle = (low + high) / 2;
                if middle < i {
                    low = if BUG { middle } else { middle + 1 };
                } else {
                    high = middle;
                }
            }
            out[low] = 1;
        }
    }
    writes_45_ones!(ones);
}

case! { a_block_waits_for_the_next, Default, "must not wait for one that may not have started";
    #[kernel]
    fn chain<const BUG: bool>(acc: &impl Acc<1>, tickets: AtomicView<u32>, done: AtomicView<u32>) {
        let ticket = tickets[0].fetch_add(1, Relaxed);
        let place = if BUG { 3 - acc.get_idx_within(Grid, Blocks)[0] as u32 } else { ticket };
        while done[0].load(Acquire) != place {} // here
        done[0].store(place + 1, Release);
    }
    fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
        let (mut tickets, mut done) = (queue.zeros(1)?, queue.zeros(1)?);
        queue.enqueue(ThreadSpec::new(4, 1), chain::<BUG>(&mut tickets, &mut done))?;
        assert_eq!(queue.download(&done)?, [4]);
        Ok(())
    }
}
