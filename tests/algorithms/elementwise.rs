use crate::{assert_refused, on_each_queue};
use alpaka::algo;
use alpaka::prelude::*;

#[test]
fn a_transform_takes_several_inputs_and_outputs_with_or_without_gaps() {
    on_each_queue(|queue| {
        let mut numbers = queue.zeros::<i32, 3>([3, 4, 5])?;
        algo::iota(queue, &mut numbers, -10)?;
        assert!(queue.download(&numbers)?.into_iter().eq(-10..50));

        let scale = 0.5;
        let function = device_closure!(|(a, b): (i32, i32)| (a as f32 * scale, a < b));
        let mut halves = queue.zeros([1, 4, 5])?;
        let mut less = queue.zeros([1, 4, 5])?;
        algo::transform(
            queue,
            (numbers.view(..1)?, numbers.view(2..)?),
            (&mut halves, &mut less),
            function,
        )?;
        assert!(
            queue
                .download(&halves)?
                .into_iter()
                .eq((-10..10).map(|n| n as f32 / 2.0))
        );
        assert_eq!(queue.download(&less)?, [true; 20]);

        let (left, right) = (
            numbers.view([1..2, 1..3, 3..5])?,
            numbers.view([1..2, 0..2, 0..2])?,
        );
        let part = [0..1, 0..2, 1..3];
        algo::transform(
            queue,
            (left, right),
            (halves.view_mut(part.clone())?, less.view_mut(part)?),
            function,
        )?;
        assert_eq!(
            queue.download(&halves)?[..9],
            [-5.0, 9.0, 9.5, -3.5, -3.0, -2.5, 11.5, 12.0, -1.0]
        );
        assert_eq!(
            queue.download(&less)?.iter().filter(|&&less| !less).count(),
            4
        );
        Ok(())
    });
}

#[test]
fn for_each_updates_in_place_and_knows_its_index() {
    on_each_queue(|queue| {
        let force = queue.upload_shaped(&[1.0, 2.0, 3.0, 4.0], [2, 2])?;
        let (mut x, mut v) = (queue.zeros([2, 2])?, queue.zeros([2, 2])?);
        algo::for_each(
            queue,
            (),
            &mut x,
            device_closure!(
                |[row, column]: [usize; 2], (), x: f64| x + (100 * row + 10 * column) as f64
            ),
        )?;
        for _ in 0..2 {
            algo::for_each(
                queue,
                &force,
                (&mut x, &mut v),
                device_closure!(|_, force: f64, (x, v): (f64, f64)| (x + v + force, v + force)),
            )?;
        }
        assert_eq!(queue.download(&x)?, [3.0, 16.0, 109.0, 122.0]);
        assert_eq!(queue.download(&v)?, [2.0, 4.0, 6.0, 8.0]);
        Ok(())
    });
}

#[test]
fn extents_must_agree_and_may_be_empty() {
    on_each_queue(|queue| {
        let sum = device_closure!(|(a, b): (u8, u8)| a + b);
        let (wide, tall, mut out) = (
            queue.zeros([2, 3])?,
            queue.zeros([3, 2])?,
            queue.zeros([2, 3])?,
        );
        assert_refused(
            algo::transform(queue, (&wide, &tall), &mut out, sum),
            "inputs must have equal extents, and have [2, 3] and [3, 2]",
        );
        assert_refused(
            algo::transform(queue, (&tall, &tall), &mut out, sum),
            "inputs and outputs must have equal extents",
        );
        let (empty, mut nothing) = (queue.zeros([4, 0])?, queue.zeros([4, 0])?);
        algo::transform(queue, (&empty, &empty), &mut nothing, sum)?;
        algo::iota(queue, &mut nothing, 0)?;
        algo::iota(queue, &mut out, 254)?;
        assert_eq!(queue.download(&out)?, [254, 255, 0, 1, 2, 3]);
        queue.marker()?.wait()
    });
}

#[test]
fn the_cpu_takes_slices() -> alpaka::Result<()> {
    let (queue, from, mut to) = (Cpu::device(0)?.queue()?, vec![3u32, 1, 2], [0; 3]);
    algo::transform(&queue, &from, &mut to, device_closure!(|x: u32| 2 * x))?;
    algo::sort(&queue, &mut to)?;
    algo::inclusive_sum_in_place(&queue, &mut to)?;
    assert_eq!((to, algo::sum(&queue, &from)?), ([2, 6, 12], 6));
    Ok(())
}
