//! `algo::matmul`.

use super::*;
use alpaka::algo;

fn check<F: Stated>(queue: &Queue, [rows, columns, terms]: [usize; 3]) -> Result<()> {
    let (a, b) = (
        Matrix::<F>::random(1, [rows, terms]),
        Matrix::random(2, [terms, columns]),
    );
    let mut c = Matrix::random(3, [rows, columns]).upload(queue)?;
    algo::matmul::<F, F::Sum, 2, _>(queue, &a.upload(queue)?, &b.upload(queue)?, &mut c)?;
    assert_product(queue, [&a, &b], F::Sum::ZERO, &queue.download(&c)?);
    Ok(())
}

#[test]
fn of_any_size() {
    on_each_queue(|queue| {
        [[1, 1, 1], [0, 5, 3], [4, 6, 0], [70, 33, 9]]
            .into_iter()
            .try_for_each(|size| check::<f32>(queue, size))
    });
}

#[test]
fn of_each_type() {
    on_each_queue(|queue| {
        check::<f64>(queue, [9, 20, 31])?;
        check::<bf16>(queue, [9, 20, 31])?;
        check::<i8>(queue, [9, 20, 31])
    });
}

#[test]
fn of_sizes_that_fill_a_device() {
    on_each_fast_queue(|queue| {
        let units = queue.device().properties().compute_units.min(144);
        let is_gpu = queue.device().properties().kind == alpaka::DeviceKind::Gpu;
        let size = if is_gpu {
            [128 * units - 3, 256, 200]
        } else {
            [256 * units.min(4), 250, 40]
        };
        check::<f32>(queue, size)?;
        check::<f16>(queue, size)
    });
}

#[test]
fn of_batches_with_a_shared_and_a_transposed_operand() {
    on_each_queue(|queue| {
        let (a, b) = (
            Matrix::<f16>::random(1, [3 * 40, 24]),
            Matrix::random(2, [24, 16]),
        );
        let (left, right) = (a.upload(queue)?, b.transposed().upload(queue)?);
        let mut c = queue.zeros::<f32, 3>([3, 40, 16])?;
        algo::matmul(
            queue,
            left.reshaped([3, 40, 24])?,
            right.transposed().broadcast([3, 24, 16])?,
            &mut c,
        )?;
        assert_product(queue, [&a, &b], 0.0, &queue.download(&c)?);
        Ok(())
    });
}

#[test]
fn the_result_is_rounded_once_to_its_own_type() {
    on_each_queue(|queue| {
        // The sum is 259, which a `bf16` lacks. In that type it would stay at 256.
        let a = queue.upload_shaped(&[256.0, 1.0, 1.0, 1.0].map(bf16::from_f32), [1, 4])?;
        let (ones, mut c) = (
            queue.upload_shaped(&[bf16::ONE; 4], [4, 1])?,
            queue.zeros::<bf16, 2>([1, 1])?,
        );
        algo::matmul(queue, &a, &ones, &mut c)?;
        assert_eq!(queue.download(&c)?, [bf16::from_f32(260.0)]);
        Ok(())
    });
}

#[test]
fn extents_that_do_not_fit_are_an_error() {
    let queue = Cpu::device(0).unwrap().queue().unwrap();
    let (a, mut c) = (
        queue.zeros::<f32, 2>([2, 3]).unwrap(),
        queue.zeros::<f32, 2>([2, 2]).unwrap(),
    );
    let message = algo::matmul(&queue, &a, &a, &mut c)
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("got [2, 3] and [2, 3] to [2, 2]"),
        "{message}"
    );
}
