//! Much work on the parts of one buffer, and many user events, against plain models.

use crate::harness::{
    add, fault, on_each_asynchronous_queue, on_each_queue, refusal, scaled, stall,
};
use alpaka::prelude::*;
use alpaka::{BufferMut, EventStatus, Recording, Result, UserEvent};
use fastrand::Rng;
use std::ops::Range;

const SIDE: usize = 24;

/// Some elements of a square buffer.
#[derive(Clone, Debug)]
enum Part {
    Box([Range<usize>; 2]),
    /// Of the flattened buffer.
    Run(Range<usize>),
}

impl Part {
    /// Mostly small, so that many are in use at once; but also rows, columns and the whole.
    fn random(random: &mut Rng) -> Self {
        let is_run = random.u8(..4) == 0;
        let mut range = |side: usize| {
            let len = match random.u8(..12) {
                0 => side,
                1..6 => 1,
                _ => random.usize(1..=side / 8),
            };
            let start = random.usize(..=side - len);
            start..start + len
        };
        if is_run {
            Self::Run(range(SIDE * SIDE))
        } else {
            Self::Box([range(SIDE), range(SIDE)])
        }
    }

    fn indices(&self) -> Vec<usize> {
        match self.clone() {
            Self::Run(range) => range.collect(),
            Self::Box([rows, columns]) => rows
                .flat_map(|row| columns.clone().map(move |column| row * SIDE + column))
                .collect(),
        }
    }

    fn upload(&self, queue: &Queue, from: &Buffer<u64>, to: &mut Buffer<u64, 2>) -> Result<()> {
        let from = from.view(..self.indices().len())?;
        match self.clone() {
            Self::Box(ranges) => queue.copy(from, to.view_mut(ranges)?),
            Self::Run(range) => queue.copy(from, flat(to).view_mut(range)?),
        }
    }

    fn copy_out(&self, queue: &Queue, from: &mut Buffer<u64, 2>) -> Result<Buffer<u64>> {
        let mut to = queue.allocate(self.indices().len(), BufferOptions::default())?;
        match self.clone() {
            Self::Box(ranges) => queue.copy(from.view(ranges)?, &mut to),
            Self::Run(range) => queue.copy(flat(from).view(range)?, &mut to),
        }?;
        Ok(to)
    }
}

fn flat(buffer: &mut Buffer<u64, 2>) -> BufferMut<'_, u64> {
    BufferMut::from(buffer).flattened().unwrap()
}

#[test]
fn held_work_on_parts_ends_as_if_it_ran_in_order() {
    on_each_asynchronous_queue(|first| {
        let mut random = Rng::with_seed(1);
        let others = [first.device().queue()?, first.device().queue()?];
        let queues = [first, &others[0], &others[1]];
        let numbers = Vec::from_iter(1..=(SIDE * SIDE) as u64);
        let (source, mut grid) = (first.upload(&numbers)?, first.zeros([SIDE, SIDE])?);
        let (mut model, mut reads) = (vec![0; SIDE * SIDE], Vec::new());
        let gates = queues.map(|queue| stall(queue).unwrap());
        for _ in 0..300 {
            let (queue, part) = (queues[random.usize(..3)], Part::random(&mut random));
            let indices = part.indices().into_iter();
            if random.bool() {
                part.upload(queue, &source, &mut grid)?;
                indices
                    .zip(&numbers)
                    .for_each(|(at, &number)| model[at] = number);
            } else {
                let expected = Vec::from_iter(indices.map(|at| model[at]));
                reads.push((part.copy_out(queue, &mut grid)?, expected, part));
            }
        }
        // Each queue runs as far ahead of the next as it may.
        for gate in gates {
            gate.complete();
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        for (read, expected, part) in reads {
            assert_eq!(first.download(&read)?, expected, "{part:?}");
        }
        first.download(&grid).map(|grid| assert_eq!(grid, model))
    });
}

#[test]
fn a_run_across_rows_orders_just_the_work_on_its_elements() {
    on_each_queue(|held| {
        let (other, mut grid) = (held.device().queue()?, held.zeros::<u64, 2>([3, 4])?);
        let gate = stall(held)?;
        held.fill(flat(&mut grid).view_mut(3..9)?, 7)?;
        assert_eq!(other.download(grid.view([0..1, 0..3])?)?, [0; 3]);
        assert_eq!(other.download(grid.view([2..3, 1..4])?)?, [0; 3]);
        other.fill(grid.view_mut([1..2, 1..3])?, 9)?;
        assert_eq!(other.marker()?.status(), EventStatus::Queued);
        gate.complete();
        assert_eq!(other.download(&grid)?, [0, 0, 0, 7, 7, 9, 9, 7, 7, 0, 0, 0]);
        Ok(())
    });
}

#[test]
fn just_the_elements_that_failed_work_left_are_spoiled() {
    on_each_queue(|queue| {
        let mut random = Rng::with_seed(2);
        let (empty, source) = (queue.zeros(0)?, queue.zeros(SIDE * SIDE)?);
        let (mut grid, mut is_spoiled) = (queue.zeros([SIDE, SIDE])?, [false; SIDE * SIDE]);
        let mut outcomes = [0; 2];
        for step in 0..400 {
            let part = Part::random(&mut random);
            let indices = part.indices();
            match (step % 4, part) {
                (0 | 1, Part::Run(range)) => {
                    let to = flat(&mut grid).view_mut(range)?;
                    queue.enqueue(FrameSpec::over(1), scaled(&empty, to, 1))?;
                    fault(queue.wait());
                    indices.iter().for_each(|&at| is_spoiled[at] = true);
                }
                (0..3, part) => {
                    part.upload(queue, &source, &mut grid)?;
                    indices.iter().for_each(|&at| is_spoiled[at] = false);
                }
                (_, part) => {
                    let expected = indices.iter().any(|&at| is_spoiled[at]);
                    let read = part.copy_out(queue, &mut grid).and_then(|_| queue.wait());
                    assert_eq!(read.is_err(), expected, "{part:?}");
                    outcomes[usize::from(expected)] += 1;
                }
            }
        }
        assert!(outcomes.iter().all(|&count| count > 10), "{outcomes:?}");
        Ok(())
    });
}

#[test]
fn a_kernel_mends_the_rows_of_all_the_faults_that_were_returned_as_one() {
    on_each_queue(|queue| {
        let (mut rows, spec) = (queue.zeros::<u64, 2>([50, 2])?, FrameSpec::over(2));
        let mut run = |from: &Buffer<u64>| {
            (0..50).try_for_each(|k| queue.enqueue(spec, scaled(from, rows.row_mut(k)?, 3)))?;
            queue.wait()
        };
        fault(run(&queue.upload(&[1])?));
        run(&queue.upload(&[1, 1])?)?;
        queue.download(&rows).map(|rows| assert_eq!(rows, [3; 100]))
    });
}

#[test]
fn a_long_replay_claims_just_its_parts() {
    on_each_queue(|queue| {
        let (mut rows, ones) = (queue.zeros::<u64, 2>([200, 2])?, queue.upload(&[1, 1])?);
        let (other, mut order) = (queue.device().queue()?, Vec::from_iter((0..200).step_by(2)));
        Rng::with_seed(3).shuffle(&mut order);
        other.wait_for(&queue.marker()?)?;
        queue.replay(&mut Recording::new(), |sequence| {
            for &k in order.iter().chain(&order) {
                sequence.enqueue(FrameSpec::over(2), add(&ones, rows.row_mut(k)?))?;
            }
            for k in (0..200).step_by(2) {
                refusal(other.fill(rows.row_mut(k)?, 9), "still being put together");
                other.fill(rows.row_mut(k + 1)?, 5)?;
            }
            Ok(())
        })?;
        assert_eq!(other.download(&rows)?, [2, 2, 5, 5].repeat(100));
        Ok(())
    });
}

/// `flush` waits for all that is not held, so it would hang or return early on a wrong answer.
#[test]
fn work_is_held_while_any_user_event_before_it_is_open() {
    const QUEUES: usize = 6;
    on_each_queue(|queue| {
        let mut random = Rng::with_seed(4);
        let queues = [(); QUEUES].map(|()| queue.device().queue().unwrap());
        // The events that each queue, and each marker, waits for, as bits.
        let (mut awaited, mut markers, mut open) = ([0u64; QUEUES], Vec::new(), Vec::new());
        for bit in 0..60 {
            let [own, other] = [(); 2].map(|()| random.usize(..QUEUES));
            if random.bool() {
                open.push((1u64 << bit, stall(&queues[own])?));
                awaited[own] |= 1 << bit;
            } else {
                queues[own].wait_for(&queues[other].marker()?)?;
                awaited[own] |= awaited[other];
            }
            markers.push((queues[own].marker()?, awaited[own]));
        }
        let is_immediate =
            Cpu::downcast(queue.device()).is_some() || Sim::downcast(queue.device()).is_some();
        while !open.is_empty() {
            let (_, gate): (_, UserEvent) = open.remove(random.usize(..open.len().min(4)));
            gate.complete();
            queues.iter().try_for_each(Queue::flush)?;
            for (marker, awaited) in &markers {
                let is_held = open.iter().any(|(bit, _)| awaited & bit != 0);
                if is_immediate && !is_held {
                    marker.wait()?;
                }
                assert_eq!(marker.status() == EventStatus::Queued, is_held);
            }
        }
        queues.iter().try_for_each(Queue::wait)
    });
}
