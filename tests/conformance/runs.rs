//! Time loops, whose launches a GPU's queue takes as one run.

use crate::harness::{add, fault, on_each_queue, scaled, stall};
use alpaka::prelude::*;
use alpaka::{ApiKind, Error};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it is the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    /// The default would write the zeros, and so make the suite's huge buffers resident.
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Reads `by` elements further on.
#[kernel]
fn shifted(acc: &impl Acc<1>, from: View<u64>, by: usize, mut to: ViewMut<u64>) {
    for i in acc.elements(to.len()) {
        to[i] = from[i + by];
    }
}

/// Faults at the step that `bad` names, which no launch can rule out.
#[kernel]
fn stamped(acc: &impl Acc<1>, step: u64, bad: View<u64>, mut to: ViewMut<u64>) {
    for i in acc.elements(to.len()) {
        assert!(step != bad[0], "step {step} is bad");
        to[i] += step;
    }
}

#[test]
fn each_launch_has_its_own_numbers_and_buffers() {
    on_each_queue(|queue| {
        let (mut a, mut b, spec) = (queue.upload(&[1, 2])?, queue.zeros(2)?, FrameSpec::over(2));
        let (mut total, mut expected) = (queue.zeros(2)?, [0, 0]);
        let (one, mut halves) = (queue.upload(&[1])?, queue.zeros(2)?);
        for step in 0..700 {
            queue.enqueue(spec, scaled(&a, &mut b, step))?;
            queue.enqueue(spec, add(&b, &mut total))?;
            queue.enqueue(spec, scaled(&a, &mut b, 1))?;
            std::mem::swap(&mut a, &mut b);
            expected = [expected[0] + step, expected[1] + 2 * step];
            let half = usize::from(step % 7 == 0);
            queue.enqueue(spec, add(&one, halves.view_mut(half..=half)?))?;
        }
        assert_eq!(queue.download(&total)?, expected);
        assert_eq!(queue.download(&halves)?, [600, 100]);
        Ok(())
    });
}

#[test]
fn a_number_that_changes_gets_the_check() {
    on_each_queue(|queue| {
        let (from, mut to) = (queue.zeros(12)?, queue.zeros(8)?);
        for by in [0, 0, 0, 4, 4, 5] {
            queue.enqueue(FrameSpec::over(8), shifted(&from, by, &mut to))?;
        }
        assert!(fault(queue.wait()).message.contains("index 12 "));
        Ok(())
    });
}

#[test]
fn a_fault_spoils_only_what_comes_from_its_launch() {
    on_each_queue(|queue| {
        for bad in [0, 5, 31, 32, 599] {
            let (spec, ones) = (FrameSpec::over(2), queue.upload(&[1, 1])?);
            let (named, mut apart) = (queue.upload(&[bad])?, queue.zeros(2)?);
            let [mut own, mut next, mut early] =
                [queue.zeros(2)?, queue.zeros(2)?, queue.zeros(2)?];
            for step in 0..600 {
                if step <= bad {
                    queue.enqueue(spec, scaled(&own, &mut early, 1))?;
                }
                queue.enqueue(spec, stamped(step, &named, &mut own))?;
                queue.enqueue(spec, add(&own, &mut next))?;
                queue.enqueue(spec, add(&ones, &mut apart))?;
            }
            assert_eq!(fault(queue.wait()).message, format!("step {bad} is bad"));
            assert_eq!(queue.download(&apart)?, [600; 2]);
            assert_eq!(queue.download(&early)?, [(0..bad).sum::<u64>(); 2]);
            assert!(matches!(queue.download(&next), Err(Error::Spoiled(_))));
        }
        Ok(())
    });
}

#[test]
fn another_queue_may_take_a_buffer_between_two_launches() {
    on_each_queue(|queue| {
        let (other, spec) = (
            queue.device().queue_with(QueueOptions::non_blocking())?,
            FrameSpec::over(1),
        );
        let (one, mut sum, mut seen) = (queue.upload(&[1])?, queue.zeros(1)?, other.zeros(1)?);
        let looping = queue.device().queue_with(QueueOptions::non_blocking())?;
        queue.wait()?;
        for _ in 0..10 {
            looping.enqueue(spec, add(&one, &mut sum))?;
        }
        let gate = stall(&other)?;
        other.copy(&sum, &mut seen)?;
        other.fill(&mut sum, 100)?;
        for _ in 0..10 {
            looping.enqueue(spec, add(&one, &mut sum))?;
        }
        gate.complete();
        assert_eq!(
            [queue.download(&seen)?, queue.download(&sum)?],
            [[10], [110]]
        );
        Ok(())
    });
}

#[test]
fn a_repeated_launch_allocates_nothing() {
    on_each_queue(|queue| {
        if !matches!(
            queue.device().properties().api,
            ApiKind::Cuda | ApiKind::OpenCl | ApiKind::Vulkan
        ) {
            println!("skipped: it has no driver's stream");
            return Ok(());
        }
        // The pool may hand on this memory while another queue still writes it.
        let other = queue.device().queue()?;
        let mut lent = [other.upload(&[0u64; 2])?, other.upload(&[0u64; 2])?];
        lent.iter_mut()
            .try_for_each(|buffer| other.fill(buffer, 1))?;
        drop(lent);
        let (mut a, mut b) = (queue.upload(&[1, 2])?, queue.upload(&[0, 0])?);
        let mut free = 0;
        for step in 0..1000 {
            let before = ALLOCATIONS.get();
            queue.enqueue(FrameSpec::over(2), scaled(&a, &mut b, step % 2))?;
            free += usize::from(ALLOCATIONS.get() == before);
            std::mem::swap(&mut a, &mut b);
        }
        assert!(free > 900, "only {free} of 1,000 launches");
        queue.wait()
    });
}
