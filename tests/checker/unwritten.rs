//! Reads of memory that nothing wrote.

use alpaka::Result;
use alpaka::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

const SOURCE: &str = include_str!("unwritten.rs");

fn allocate<T: Element>(queue: &Queue, len: usize) -> Result<Buffer<T>> {
    queue.allocate(len, BufferOptions::default())
}

case! { a_new_buffer_is_added_to, Default, "nothing has written element [0] of a buffer";
    #[kernel]
    fn add(acc: &impl Acc<1>, mut sums: ViewMut<f32>) {
        for i in acc.elements(sums.len()) {
            sums[i] += 1.0; // here
        }
    }
    fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
        // The pool hands this memory out again, with zeros in it.
        drop(queue.upload(&[0.0f32; 500])?);
        let mut sums = if BUG { allocate(queue, 500)? } else { queue.zeros(500)? };
        queue.enqueue(FrameSpec::over(500), add(&mut sums))?;
        assert_eq!(queue.download(&sums)?, [1.0; 500]);
        Ok(())
    }
}

case! { a_counter_is_never_set, Default, "nothing has written";
    #[kernel]
    fn reset(acc: &impl Acc<1>, counter: AtomicView<u64>) {
        counter[0].store(acc.get_idx_within(Grid, Threads)[0] as u64, Relaxed);
    }
    #[kernel]
    fn count(acc: &impl Acc<1>, counter: AtomicView<u64>) {
        for _ in acc.elements(100) {
            counter[0].fetch_add(1, Relaxed); // here
        }
    }
    fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
        let mut counter = allocate(queue, 1)?;
        if !BUG {
            queue.enqueue(ThreadSpec::new(1, 1), reset(&mut counter))?;
        }
        queue.enqueue(FrameSpec::over(100), count(&mut counter))?;
        assert_eq!(queue.download(&counter)?, [100]);
        Ok(())
    }
}

case! { an_earlier_launch_left_out_the_boundary, Default, "element [299] of a buffer";
    #[kernel]
    fn start(acc: &impl Acc<1>, mut field: ViewMut<f64>, len: usize) {
        for i in acc.elements(len) {
            field[i] = i as f64;
        }
    }
    #[kernel]
    fn slope(acc: &impl Acc<1>, field: View<f64>, mut out: ViewMut<f64>) {
        for i in acc.elements(out.len()) {
            let own = field[i];
            out[i] = field[i + 1] - own; // here
        }
    }
    fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
        let (mut field, mut copy, mut out) = (allocate(queue, 300)?, queue.zeros(300)?, allocate(queue, 299)?);
        queue.enqueue(FrameSpec::over(300), start(&mut field, if BUG { 299 } else { 300 }))?;
        queue.copy(&field, &mut copy)?;
        queue.enqueue(FrameSpec::over(299), slope(&copy, &mut out))?;
        assert_eq!(queue.download(&out)?, [1.0; 299]);
        Ok(())
    }
}

case! { one_field_is_never_set, Default, "nothing has written";
    #[derive(Clone, Copy, Element)]
    struct Body {
        is_fixed: bool,
        mass: f64,
    }
    #[kernel]
    fn weigh<const BUG: bool>(acc: &impl Acc<1>, mut bodies: ViewMut<Body>, mut out: ViewMut<f64>) {
        for i in acc.elements(out.len()) {
            bodies[i].mass = 2.0;
            if !BUG {
                bodies[i].is_fixed = false;
            }
            let body = bodies[i]; // here
            out[i] = if body.is_fixed { 0.0 } else { body.mass };
        }
    }
    fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
        let (mut bodies, mut out) = (allocate(queue, 9)?, allocate(queue, 9)?);
        queue.enqueue(FrameSpec::over(9), weigh::<BUG>(&mut bodies, &mut out))?;
        assert_eq!(queue.download(&out)?, [2.0; 9]);
        Ok(())
    }
}

case! { a_tile_lacks_its_halo, Default, "element [33] of shared memory";
    #[kernel(frame = [32])]
    fn blur<const BUG: bool>(acc: &impl Acc<1>, mut out: ViewMut<u32>) {
        let mut tile = acc.shared_view::<u32, 1>([34]);
        for frame in acc.frames() {
            for [i] in acc.idx_map((Block, Threads), IdxRange::new([if BUG { 33 } else { 34 }])) {
                tile[i] = 1;
            }
            acc.sync_block_threads();
            for [i] in frame.elements() {
                let left = tile[i] + tile[i + 1];
                out[i] = left + tile[i + 2]; // here
            }
        }
    }
    fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
        let mut out = allocate(queue, 32)?;
        queue.enqueue(FrameSpec::over(32), blur::<BUG>(&mut out))?;
        assert_eq!(queue.download(&out)?, [3; 32]);
        Ok(())
    }
}

case! { the_last_block_reads_what_the_one_before_left, Default, "(block [1], thread [0])";
    #[kernel]
    fn sum<const BUG: bool>(acc: &impl Acc<1>, from: View<u32>, mut sums: ViewMut<u32>) {
        let mut tile = acc.shared::<[u32; 8]>();
        let ([thread], [i]) = (acc.get_idx_within(Block, Threads), acc.get_idx_within(Grid, Threads));
        if i < from.len() {
            tile[thread] = from[i];
        } else if !BUG {
            tile[thread] = 0;
        }
        acc.sync_block_threads();
        if thread == 0 {
            sums[i / 8] = (0..8).fold(0, |sum, at| sum + tile[at]); // here
        }
    }
    fn run<const BUG: bool>(queue: &Queue) -> Result<()> {
        let mut sums = allocate(queue, 2)?;
        queue.enqueue(ThreadSpec::new(2, 8), sum::<BUG>(&queue.upload(&[1; 13])?, &mut sums))?;
        assert_eq!(queue.download(&sums)?, [8, 5]);
        Ok(())
    }
}
