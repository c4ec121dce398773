//! Loads, stores, closures, reductions and transposes.

use super::*;

#[kernel(frame = [1])]
fn moved<T: Scalar, const M: usize, const N: usize>(
    acc: &impl Acc<1>,
    from: View<T, 2>,
    origins: [[usize; 2]; 2],
    mut to: ViewMut<T, 2>,
) {
    acc.load_tile::<T, M, N>(from, origins[0])
        .store(&mut to, origins[1]);
}

fn check_moves<T: Scalar, const M: usize, const N: usize>(queue: &Queue) -> Result<()> {
    let (from, before) = (
        Matrix::<T>::random(1, [40, 80]),
        Matrix::<T>::random(2, [48, 64]),
    );
    let source = from.upload(queue)?;
    let back = |steps: usize| steps.wrapping_neg();
    let places = [
        [0, 0],
        [8, 16],
        [3, 5],
        [30, 56],
        [back(2), back(8)],
        [1 << 40, 0],
        [0, usize::MAX],
    ];
    for (&first, &second) in places
        .iter()
        .zip(&places)
        .chain(places.iter().zip(&places[1..]))
    {
        let mut to = before.upload(queue)?;
        queue.enqueue(
            FrameSpec::over(1),
            moved::<T, M, N>(&source, [first, second], &mut to),
        )?;
        let expected = Matrix::from_fn(before.extents, |index| {
            let [row, column] = [0, 1].map(|d| index[d].wrapping_sub(second[d]));
            match row < M && column < N {
                true => from.at([first[0].wrapping_add(row), first[1].wrapping_add(column)]),
                false => before.at(index),
            }
        });
        println!("from {first:?} to {second:?}");
        expected.assert_is(&queue.download(&to)?);
    }
    Ok(())
}

#[test]
fn a_tile_moves_between_any_places() {
    on_each_queue(check_moves::<f32, 32, 32>);
    on_each_queue(check_moves::<f16, 24, 48>);
    on_each_queue(check_moves::<i8, 7, 13>);
    on_each_queue(check_moves::<u64, 1, 20>);
}

#[test]
fn views_may_have_any_strides() {
    on_each_queue(|queue| {
        let from = Matrix::<f32>::random(1, [40, 50]);
        let (source, mut to) = (from.upload(queue)?, queue.zeros([17, 20])?);
        let launch =
            moved::<f32, 32, 32>(source.stepped([2, 3])?, [[0; 2]; 2], to.transposed_mut());
        queue.enqueue(FrameSpec::over(1), launch)?;
        Matrix::from_fn([17, 20], |[row, column]| from.at([2 * column, 3 * row]))
            .assert_is(&queue.download(&to)?);
        Ok(())
    });
}

#[kernel(frame = [1])]
fn flipped<T: Scalar, const M: usize, const N: usize>(
    acc: &impl Acc<1>,
    mut from: ViewMut<T, 2>,
    mut to: ViewMut<T, 2>,
) {
    acc.load_tile::<T, M, N>(&mut from, [0, 0])
        .transposed()
        .store(&mut to, [0, 0]);
}

fn check_transpose<T: Scalar, const M: usize, const N: usize>(queue: &Queue) -> Result<()> {
    let from = Matrix::<T>::random(1, [M, N]);
    let (mut source, mut to) = (from.upload(queue)?, queue.zeros([N, M])?);
    queue.enqueue(FrameSpec::over(1), flipped::<T, M, N>(&mut source, &mut to))?;
    from.transposed().assert_is(&queue.download(&to)?);
    Ok(())
}

#[test]
fn transposes() {
    on_each_queue(check_transpose::<f32, 32, 32>);
    on_each_queue(check_transpose::<i8, 5, 70>);
    on_each_queue(check_transpose::<f64, 100, 90>);
}

/// It neither commutes nor associates, so it shows the order.
#[device]
fn mix<T: Scalar>(a: T, b: T) -> T {
    (a.cast::<i64>()
        .wrapping_mul(3)
        .wrapping_sub(b.cast::<i64>())
        % 101)
        .cast()
}

/// Row 0 gets the reductions of the rows, and row 1 those of the columns. A product gives the kernel its layout.
#[kernel(frame = [1])]
fn reductions<T: Scalar, F: Factor, const M: usize, const N: usize>(
    acc: &impl Acc<1>,
    from: View<T, 2>,
    factors: View<F, 2>,
    mut to: ViewMut<T, 2>,
) {
    let mut unused = acc.tile::<F::Sum, 64, 32>(F::Sum::ZERO);
    unused.add_product(
        &acc.load_tile::<F, 64, 16>(factors, [0, 0]),
        &acc.load_tile(factors, [0, 0]),
    );
    let tile = acc.load_tile::<T, M, N>(from, [0, 0]);
    tile.reduce_rows(mix).transposed().store(&mut to, [0, 0]);
    tile.reduce_columns(|a, b| mix(a, b)).store(&mut to, [1, 0]);
}

fn check_reductions<T: Scalar, F: Factor, const M: usize, const N: usize>(
    queue: &Queue,
) -> Result<()> {
    let numbers = Matrix::<i8>::random(1, [M, N]);
    let from = Matrix::from_fn([M, N], |index| numbers.at(index).cast::<T>());
    let (source, factors, mut to) = (
        from.upload(queue)?,
        queue.zeros([1, 1])?,
        queue.zeros([2, M.max(N)])?,
    );
    queue.enqueue(
        FrameSpec::over(1),
        reductions::<T, F, M, N>(&source, &factors, &mut to),
    )?;
    let expected = Matrix::from_fn([2, M.max(N)], |index| match index {
        [0, row] if row < M => Simd::<T, N>::from_fn(|column| from.at([row, column])).reduce(mix),
        [1, column] if column < N => {
            Simd::<T, M>::from_fn(|row| from.at([row, column])).reduce(mix)
        }
        _ => T::ZERO,
    });
    expected.assert_is(&queue.download(&to)?);
    Ok(())
}

#[test]
fn reductions_have_the_order_of_simd() {
    on_each_queue(check_reductions::<f32, f16, 32, 64>);
    on_each_queue(check_reductions::<i64, f32, 21, 37>);
    on_each_queue(check_reductions::<i16, bf16, 3, 1>);
}

/// Scales each row to a sum of one, and adds a number for each column.
#[kernel(frame = [12, 20])]
fn normalised(acc: &impl Acc<2>, mut data: ViewMut<f32, 2>, bias: View<f32>) {
    for frame in acc.frames() {
        let tile = acc
            .load_tile::<f32, 12, 20>(&data, frame.origin())
            .map(|x| x.abs());
        let totals = tile.reduce_rows(|a, b| a + b);
        let biases = acc.tile_from_fn::<f32, 1, 20>(|[_, column]| bias[column]);
        let shares = tile.zip(&totals, |x, total| x / total);
        let biased = biases
            .broadcast::<12, 20>()
            .zip(&shares, |bias, share| bias + share);
        biased
            .map_indexed(|[row, _], x| x * row as f32)
            .store(&mut data, frame.origin());
    }
}

#[test]
fn closures_see_indices_memory_and_broadcasts() {
    on_each_queue(|queue| {
        let (from, bias) = (
            Matrix::<f32>::random(1, [30, 20]),
            Matrix::<f32>::random(2, [1, 20]),
        );
        let (mut data, biases) = (from.upload(queue)?, queue.upload(&bias.elements)?);
        queue.enqueue(FrameSpec::over([30, 20]), normalised(&mut data, &biases))?;
        let expected = Matrix::from_fn([30, 20], |[row, column]| {
            let total =
                Simd::<f32, 20>::from_fn(|column| from.at([row, column]).abs()).reduce_sum();
            (bias.at([0, column]) + from.at([row, column]).abs() / total) * (row % 12) as f32
        });
        expected.assert_is(&queue.download(&data)?);

        let outcome = queue.enqueue(
            FrameSpec::over([30, 20]),
            normalised(&mut data, biases.view(..19)?),
        );
        let message = outcome.and_then(|()| queue.wait()).unwrap_err().to_string();
        assert!(message.contains("index 19 is out of bounds"), "{message}");
        Ok(())
    });
}

/// Squares a matrix that ordinary code has made, and hands the result back to such code.
#[kernel(frame = [16, 16])]
fn through_shared(acc: &impl Acc<2>, mut out: ViewMut<f32, 2>) {
    let mut shared = acc.shared_view::<f32, 2>([16, 16]);
    for frame in acc.frames() {
        for [row, column] in frame.elements() {
            shared[[row, column]] = (row + 2 * column + frame.index()[0]) as f32;
        }
        let (tile, mut square) = (acc.load_tile::<_, 16, 16>(&shared, [0, 0]), acc.tile(0.0));
        square.add_product(&tile, &tile);
        square.store(&mut shared, [0, 0]);
        for [row, column] in frame.elements() {
            out[[frame.origin()[0] + row, column]] = shared[[column, row]];
        }
        acc.sync_block_threads();
    }
}

#[test]
fn tiles_mix_with_ordinary_code_through_shared_memory() {
    on_each_queue(|queue| {
        let mut out = queue.zeros([48, 16])?;
        queue.enqueue(FrameSpec::over([48, 16]), through_shared(&mut out))?;
        let expected = Matrix::from_fn([48, 16], |[row, column]| {
            let entry = |i: usize, j: usize| (i + 2 * j + row / 16) as f32;
            (0..16).map(|k| entry(column, k) * entry(k, row % 16)).sum()
        });
        expected.assert_is(&queue.download(&out)?);
        Ok(())
    });
}

type Small = Tile<i32, 4, 9>;

#[device]
fn plus(a: &Small, b: &Small) -> Small {
    a.zip(b, |a, b| a + b)
}

#[device]
fn double(tile: &mut Small) {
    *tile = plus(tile, tile);
}

#[kernel(frame = [1])]
fn as_values(acc: &impl Acc<1>, steps: u32, mut out: ViewMut<i32, 2>) {
    let (mut a, mut b): (Small, Small) = (
        acc.tile(0),
        acc.tile_from_fn(|[row, column]| (row * 9 + column) as i32),
    );
    let (first, mut before) = (b.clone(), None);
    for step in 0..steps {
        let next = plus(&a, &b);
        (a, b) = if step % 3 == 2 { (next, b) } else { (b, next) };
        let fresh = acc.tile(step as i32);
        if let Some(before) = &before {
            a = plus(&a, before);
        }
        before = Some(fresh);
    }
    std::mem::swap(&mut a, &mut b);
    double(&mut a);
    a.store(&mut out, [0, 0]);
    b.store(&mut out, [4, 0]);
    first.store(&mut out, [8, 0]);
}

#[test]
fn tiles_are_values() {
    on_each_queue(|queue| {
        let mut out = queue.zeros([12, 9])?;
        queue.enqueue(FrameSpec::over(1), as_values(7, &mut out))?;
        let expected = Matrix::from_fn([12, 9], |[row, column]| {
            let first = (row % 4 * 9 + column) as i32;
            let (a, b) = (0..7).fold((0, first), |(a, b), step| {
                let (a, b) = if step % 3 == 2 {
                    (a + b, b)
                } else {
                    (b, a + b)
                };
                (a + (step - 1).max(0), b)
            });
            [2 * b, a, first][row / 4]
        });
        expected.assert_is(&queue.download(&out)?);
        Ok(())
    });
}

#[kernel(frame = [1])]
fn columns_of_one_row(acc: &impl Acc<1>, from: View<i32, 2>, mut to: ViewMut<i32, 2>) {
    let row = acc.load_tile::<_, 1, 8>(from, [0, 0]);
    row.reduce_columns(|a, b| a + b).store(&mut to, [0, 0]);
}

#[test]
fn the_columns_of_a_single_row_reduce_to_that_row() {
    on_each_queue(|queue| {
        let from = Matrix::from_fn([1, 8], |[_, column]| 1i32 << column);
        let (source, mut to) = (from.upload(queue)?, queue.zeros([1, 8])?);
        queue.enqueue(FrameSpec::over(1), columns_of_one_row(&source, &mut to))?;
        from.assert_is(&queue.download(&to)?);
        Ok(())
    });
}

/// Counts a frame's elements, and then copies the count as a tile. The load has a barrier before it.
#[kernel(frame = [64])]
fn counted_then_loaded(acc: &impl Acc<1>, mut count: ViewMut<u32, 2>, mut out: ViewMut<u32, 2>) {
    for frame in acc.frames() {
        for _ in frame.elements() {
            count.as_atomic()[[0, 0]].fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        }
        acc.load_tile::<u32, 1, 1>(&count, [0, 0])
            .store(&mut out, [0, 0]);
    }
}

#[test]
fn a_tile_sees_the_atomic_updates_before_it() {
    on_each_queue(|queue| {
        let (mut count, mut out) = (
            queue.zeros::<u32, 2>([1, 1])?,
            queue.zeros::<u32, 2>([1, 1])?,
        );
        queue.enqueue(
            FrameSpec::over(64),
            counted_then_loaded(&mut count, &mut out),
        )?;
        assert_eq!(queue.download(&out)?, [64]);
        Ok(())
    });
}
