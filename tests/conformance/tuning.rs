//! The tuner gives a spec that works, and changes nothing. Small extents keep its candidates few.

use crate::harness::{
    add, is_portable, on_each_asynchronous_queue, on_each_queue, on_vector_code, scaled,
};
use alpaka::prelude::*;
use alpaka::{Access, ApiKind, BufferMut, Error, Result};
use std::sync::atomic::Ordering::Relaxed;

#[test]
fn a_kernel_that_works_in_place_leaves_its_output_alone() {
    on_each_asynchronous_queue(|queue| {
        let from = queue.upload(&[3; 100])?;
        for kind in [MemoryKind::Device, MemoryKind::Mapped, MemoryKind::Unified] {
            let mut to = queue.allocate(100, BufferOptions::new(kind))?;
            queue.fill(&mut to, 10)?;
            let spec = queue.tune(100, add(&from, &mut to))?;
            assert_eq!(queue.download(&to)?, [10; 100]);
            queue.enqueue(spec, add(&from, &mut to))?;
            assert_eq!(queue.download(&to)?, [13; 100]);
        }
        let mut to = queue.upload(&[10; 100])?;
        queue.tune(100, scaled(&from, &mut to, 2))?;
        assert_eq!(queue.download(&to)?, [10; 100]);
        Ok(())
    });
}

device_global!(Appended: u32);
device_global!(Step: u32);

/// A second launch on the first one's counters would run past the end of `list`.
#[kernel]
fn append(acc: &impl Acc<1>, next: AtomicView<u32>, mut list: ViewMut<u32>) {
    for i in acc.elements(list.len() - 2) {
        list[next[0].fetch_add(1, Relaxed)] = i as u32;
        if i == 0 {
            assert!(acc.global(Appended)[0] == 7 && acc.global(Step)[0] == 30);
            acc.global(Appended)[0] += acc.global(Step)[0];
        }
    }
}

#[test]
fn each_launch_sees_the_users_atomics_and_globals_and_changes_neither() {
    on_each_queue(|queue| {
        let (mut next, mut list) = (queue.upload(&[2])?, queue.upload(&[99; 32])?);
        queue.write_global(Appended, &[7])?;
        queue.write_global(Step, &[30])?;
        let spec = queue.tune(30, append(&mut next, &mut list))?;
        assert_eq!(queue.download(&next)?, [2]);
        assert_eq!(queue.download(&list)?, [99; 32]);
        assert_eq!(queue.read_global(Appended)?, [7]);
        queue.enqueue(spec, append(&mut next, &mut list))?;
        assert_eq!(queue.download(&next)?, [32]);
        assert_eq!(queue.read_global(Appended)?, [37]);
        Ok(())
    });
}

/// Faults unless each element is its place in an array of 3 × 4 × 5, from `[1, 1, 1]` on.
#[kernel]
fn clear_window(acc: &impl Acc<3>, mut window: ViewMut<u16, 3>) {
    for [z, y, x] in acc.elements(window.extents()) {
        assert!(window[[z, y, x]] as usize == (z + 1) * 20 + (y + 1) * 5 + x + 1);
        window[[z, y, x]] = 0;
    }
}

const WINDOW: [std::ops::Range<usize>; 3] = [1..3, 1..3, 1..4];

#[test]
fn a_part_with_gaps_is_copied_element_by_element() {
    on_each_queue(|queue| {
        let numbers: Vec<u16> = (0..60).collect();
        for options in [BufferOptions::default(), BufferOptions::default().pitched()] {
            let mut whole = queue.allocate([3, 4, 5], options)?;
            queue.copy(&numbers, &mut whole)?;
            queue.tune([2, 2, 3], clear_window(whole.view_mut(WINDOW)?))?;
            assert_eq!(queue.download(&whole)?, numbers);
        }
        Ok(())
    });
}

#[test]
fn the_cpu_tunes_on_slices() -> Result<()> {
    let (queue, mut numbers) = (
        Cpu::serial_queue(QueueOptions::default())?,
        (0..60).collect::<Vec<u16>>(),
    );
    let whole = BufferMut::from_slice(&mut numbers, [3, 4, 5])?;
    queue.tune([2, 2, 3], clear_window(whole.view_mut(WINDOW)?))?;
    assert!(numbers.into_iter().eq(0..60));
    Ok(())
}

/// Faults, after it has written, with any frame but one.
#[kernel]
fn fussy(acc: &impl Acc<1>, mut data: ViewMut<u32>) {
    for i in acc.elements(data.len()) {
        data[i] += 1;
    }
    for frame in acc.frames() {
        assert!(frame.extents()[0] == 256);
    }
}

/// Too large for the shared memory of a GPU's full block, though not of a small one.
#[kernel]
fn greedy(acc: &impl Acc<1>, mut data: ViewMut<u32>) {
    let [threads] = acc.get_extents_of(Block, Threads);
    let mut rows = acc.shared_view::<u32, 2>([threads, threads + 6]);
    let [thread] = acc.get_idx_within(Block, Threads);
    for i in acc.elements(data.len()) {
        rows[[thread, data[i] as usize]] = 1;
        data[i] += rows[[thread, 5]];
    }
}

#[test]
fn candidates_that_fault_or_are_refused_are_left_out() {
    on_each_queue(|queue| {
        let mut data = queue.upload(&[5; 200])?;
        let unrefused = queue.tune(200, greedy(&mut data))?;
        let faultless = queue.tune(200, fussy(&mut data))?;
        assert_eq!(queue.download(&data)?, [5; 200]);
        assert!(matches!(faultless.frame(), Some([256]) | None));
        queue.enqueue(unrefused, greedy(&mut data))?;
        queue.enqueue(faultless, fussy(&mut data))?;
        assert_eq!(queue.download(&data)?, [7; 200]);
        Ok(())
    });
}

#[test]
fn if_no_candidate_runs_the_error_comes_back_and_spoils_nothing() {
    on_each_queue(|queue| {
        let (short, mut to) = (queue.upload(&[3; 99])?, queue.upload(&[10; 100])?);
        let error = queue.tune(100, add(&short, &mut to)).unwrap_err();
        assert_eq!(error.fault().unwrap().kernel, "add");
        let launch = add(&short, &mut to).with_dynamic_shared(1 << 40);
        let error = queue.tune(100, launch).unwrap_err();
        assert!(matches!(error, Error::Unsupported { .. }), "{error}");
        assert_eq!(queue.download(&to)?, [10; 100]);

        let options = BufferOptions::default().kernel_access(Access::ReadOnly);
        let mut locked = queue.allocate(99, options.zeroed())?;
        let error = queue.tune(99, add(&short, &mut locked)).unwrap_err();
        assert!(error.to_string().contains("ReadOnly"), "{error}");
        Ok(())
    });
}

#[test]
fn earlier_errors_come_first_and_spoiled_buffers_stay_so() {
    on_each_queue(|queue| {
        let (from, mut to) = (queue.upload(&[3; 100])?, queue.zeros(100)?);
        queue.enqueue(FrameSpec::over(100), add(from.view(0..9)?, &mut to))?;
        let error = queue.tune(100, add(&from, &mut to)).unwrap_err();
        assert!(matches!(error, Error::Fault(_)), "{error}");
        let error = queue.tune(100, add(&from, &mut to)).unwrap_err();
        assert!(matches!(error, Error::Spoiled(_)), "{error}");
        queue.tune(100, scaled(&from, &mut to, 2))?;
        assert!(matches!(queue.download(&to), Err(Error::Spoiled(_))));
        Ok(())
    });
}

#[test]
fn the_cpu_tries_each_number_of_lanes() {
    /// Faults with any other block.
    #[kernel(frame = [64])]
    fn only_with(acc: &impl Acc<1>, threads: usize) {
        assert!(acc.get_extents_of(Block, Threads)[0] == threads);
    }
    on_vector_code(|queue| {
        for lanes in [1, 4, 8, 16, 32, 64] {
            let spec = queue.tune(64, only_with(lanes))?;
            assert!(spec.cpu_lanes().is_none_or(|tuned| tuned == lanes));
            queue.enqueue(spec, only_with(lanes))?;
        }
        queue.wait()
    });
}

#[kernel(frame = [8])]
fn fixed(acc: &impl Acc<1>, mut data: ViewMut<u32>) {
    for i in acc.elements(data.len()) {
        data[i] += 1;
    }
}

#[test]
fn a_fixed_frame_leaves_only_lanes_to_choose_and_empty_extents_nothing() {
    on_each_queue(|queue| {
        let mut data = queue.upload(&[5; 100])?;
        let (tuned, own) = (queue.tune(100, fixed(&mut data))?, FrameSpec::over(100));
        assert_eq!(
            tuned,
            tuned
                .cpu_lanes()
                .map_or(own, |lanes| own.with_cpu_lanes(lanes))
        );
        let has_lanes = queue.device().properties().api == ApiKind::Cpu && !is_portable(queue);
        assert!(has_lanes || tuned == own);
        assert_eq!(queue.tune(0, fussy(&mut data))?, FrameSpec::over(0));
        assert_eq!(queue.download(&data)?, [5; 100]);
        Ok(())
    });
}
