//! Views: their indices, their parts, loops over them, and structs of them.

use crate::harness::{fault, on_each_queue};
use alpaka::prelude::*;
use std::sync::atomic::Ordering::{AcqRel, Relaxed, SeqCst};

#[test]
fn rows_and_slices_select_parts() {
    #[kernel]
    fn parts(acc: &impl Acc<1>, cube: View<u32, 3>, mut out: ViewMut<u32, 2>) {
        for z in acc.elements(cube.extents()[0]) {
            let (plane, mut row) = (cube.row(z), out.row(z));
            row[0] = plane.row(1).iter().sum();
            row[1u32] = plane
                .slice(1..)
                .row(0)
                .slice(1..=2)
                .slice(..)
                .iter()
                .rev()
                .fold(0, |digits, x| digits * 100 + x);
            let mut tail = row.slice(2..);
            for (x, (a, b)) in plane
                .row(0)
                .iter()
                .zip(plane.row(2))
                .enumerate()
                .take(tail.len())
            {
                tail[x as i32] = a + b;
            }
            for value in plane.row(2).slice(..1) {
                row[3] += 1000 * value + cube[[z as u32, 0, 3]] - cube[[z as i32, 0, 3]];
            }
        }
    }
    on_each_queue(|queue| {
        let (cube, mut out) = (
            queue.upload_shaped(&Vec::from_iter(0..24), [2, 3, 4])?,
            queue.zeros([2, 4])?,
        );
        queue.enqueue(FrameSpec::over(2), parts(&cube, &mut out))?;
        assert_eq!(
            queue.download(&out)?,
            [22, 605, 8, 8010, 70, 1817, 32, 20034]
        );
        Ok(())
    });
}

/// The pack that a GPU thread takes must not assume that a part starts where its buffer does.
#[test]
fn a_misaligned_part_is_read_and_written() {
    #[kernel]
    fn double(acc: &impl Acc<1>, mut data: ViewMut<f32>, start: usize, end: usize) {
        let mut part = data.slice(start..end);
        for i in acc.elements(part.len()) {
            part[i] *= 2.0;
        }
    }
    on_each_queue(|queue| {
        let mut data = queue.upload(&Vec::from_iter((0..12).map(|i| i as f32)))?;
        queue.enqueue(FrameSpec::over(9), double(&mut data, 1, 10))?;
        assert_eq!(
            queue.download(&data)?,
            [
                0.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0, 16.0, 18.0, 10.0, 11.0
            ]
        );
        for (start, end) in [(5, 13), (6, 5)] {
            queue.enqueue(FrameSpec::over(9), double(&mut data, start, end))?;
            assert_eq!(
                fault(queue.wait()).message,
                format!("range {start}..{end} is out of bounds for length 12")
            );
        }
        Ok(())
    });
}

#[derive(Views)]
struct Axis<T: Float> {
    position: ViewMut<T>,
    velocity: View<T>,
}

#[derive(Views)]
struct Swarm<T: Float> {
    x: Axis<T>,
    y: Axis<T>,
    moves: AtomicView<u64>,
    dt: T,
}

#[device]
impl<T: Float> Axis<T> {
    fn drift(&mut self, i: usize, dt: T) {
        self.position[i] += dt * self.velocity[i];
    }
}

#[test]
fn structs_of_views_nest() {
    #[kernel]
    fn drift<T: Float>(acc: &impl Acc<1>, mut swarm: Swarm<T>) {
        for i in acc.elements(swarm.x.position.len()) {
            swarm.x.drift(i, swarm.dt);
            swarm.y.drift(i, swarm.dt);
            swarm.moves[0].fetch_add(1 << 32, Relaxed);
        }
    }
    on_each_queue(|queue| {
        let (mut x, mut y, v, mut moves) = (
            queue.upload(&[1.0, 2.0])?,
            queue.zeros(2)?,
            queue.upload(&[4.0f64, 8.0])?,
            queue.zeros(1)?,
        );
        let swarm = SwarmArgs {
            x: AxisArgs {
                position: &mut x,
                velocity: &v,
            },
            y: AxisArgs {
                position: &mut y,
                velocity: &v,
            },
            moves: &mut moves,
            dt: 0.5,
        };
        queue.enqueue(FrameSpec::over(2), drift(swarm))?;
        assert_eq!(
            (
                queue.download(&x)?,
                queue.download(&y)?,
                queue.download(&moves)?
            ),
            (vec![3.0, 6.0], vec![2.0, 4.0], vec![1 << 33])
        );
        Ok(())
    });
}

#[test]
fn views_are_values() {
    #[kernel]
    fn choose(
        acc: &impl Acc<1>,
        a: View<i32>,
        b: View<i32>,
        mut from: ViewMut<i32>,
        mut to: ViewMut<i32>,
    ) {
        for i in acc.elements(3) {
            let chosen = if i == 1 { a } else { b };
            from[i] = chosen[i] + [a, b][i % 2][0].abs();
            for _ in 0..a[0] * 2 {
                to[i] = from[i] * 10;
                std::mem::swap(&mut from, &mut to);
            }
        }
    }
    on_each_queue(|queue| {
        let (a, b, mut from, mut to) = (
            queue.upload(&[1, 2, 3])?,
            queue.upload(&[-4, 5, 6])?,
            queue.zeros(3)?,
            queue.zeros(3)?,
        );
        queue.enqueue(FrameSpec::over(3), choose(&a, &b, &mut from, &mut to))?;
        assert_eq!(
            (queue.download(&from)?, queue.download(&to)?),
            (vec![-300, 600, 700], vec![-30, 60, 70])
        );
        Ok(())
    });
}

#[test]
fn one_function_takes_local_shared_and_global_memory() {
    #[device]
    fn accumulate<T: Scalar>(from: &impl Memory<T>, to: &mut impl MemoryMut<T>) {
        for i in 0..from.len().min(to.len()) {
            to[i] = from[i].abs();
            if i > 0 {
                to[i] += to[i - 1];
            }
        }
    }
    #[kernel]
    fn chain(acc: &impl Acc<1>, input: View<i32>, mut out: ViewMut<i32>) {
        let (mut local, mut shared) = ([0; 3], acc.shared::<[i32; 3]>());
        accumulate(&input, &mut local);
        accumulate(&local, &mut shared);
        accumulate(&shared, &mut out);
        accumulate(&out, &mut local);
        out[3] = local[2];
    }
    on_each_queue(|queue| {
        let (input, mut out) = (queue.upload(&[1, -1, 1, 9])?, queue.zeros(4)?);
        queue.enqueue(FrameSpec::new(1, 1), chain(&input, &mut out))?;
        assert_eq!(queue.download(&out)?, [1, 4, 10, 15]);
        Ok(())
    });
}

#[test]
fn fetch_add_hands_out_each_number_once() {
    #[kernel]
    fn deal<T: alpaka::AtomicInt>(
        acc: &impl Acc<1>,
        next: AtomicView<T, 2>,
        mut dealt: ViewMut<T>,
    ) {
        for i in acc.elements(dealt.len()) {
            dealt[i] = next[[0, 1]].fetch_add(T::ONE, if i % 2 == 0 { AcqRel } else { SeqCst });
        }
    }
    on_each_queue(|queue| {
        let (mut next, mut dealt) = (queue.upload_shaped(&[7, -500], [1, 2])?, queue.zeros(1000)?);
        queue.enqueue(FrameSpec::over(1000), deal::<i32>(&mut next, &mut dealt))?;
        let mut dealt = queue.download(&dealt)?;
        dealt.sort_unstable();
        assert_eq!(
            (dealt, queue.download(&next)?),
            (Vec::from_iter(-500..500), vec![7, 500])
        );
        Ok(())
    });
}
