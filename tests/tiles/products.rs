//! Products of every type, in shapes and loops that take each of the compiler's ways.

use super::*;

#[kernel(frame = [M, N])]
fn tiled<F: Factor, const M: usize, const N: usize, const K: usize>(
    acc: &impl Acc<2>,
    a: View<F, 2>,
    b: View<F, 2>,
    mut c: ViewMut<F::Sum, 2>,
) {
    for frame in acc.frames() {
        let [row, column] = frame.origin();
        let mut sum = acc.load_tile::<_, M, N>(&c, [row, column]);
        for k in (0..a.extents()[1]).step_by(K) {
            let left = acc.load_tile::<_, M, K>(a, [row, k]);
            sum.add_product(&left, &acc.load_tile::<_, K, N>(b, [k, column]));
        }
        sum.store(&mut c, [row, column]);
    }
}

/// Which operands lie in memory as their transposes.
const PLAIN: [bool; 2] = [false; 2];

fn check<F: Stated, const M: usize, const N: usize, const K: usize>(
    queue: &Queue,
    [rows, columns, terms]: [usize; 3],
    flipped: [bool; 2],
) -> Result<()> {
    println!(
        "{rows} x {columns} x {terms} of {} in {:?}, {flipped:?}",
        std::any::type_name::<F>(),
        [M, N, K]
    );
    let (a, b) = (
        Matrix::<F>::random(1, [rows, terms]),
        Matrix::random(2, [terms, columns]),
    );
    let [left, right] =
        [(&a, flipped[0]), (&b, flipped[1])].map(|(matrix, is_flipped)| match is_flipped {
            true => matrix.transposed().upload(queue),
            false => matrix.upload(queue),
        });
    let buffers = [left?, right?];
    let [left, right] = [0, 1].map(|side| match flipped[side] {
        true => buffers[side].transposed(),
        false => (&buffers[side]).into(),
    });
    let start = 3.cast::<F::Sum>();
    let mut c = Matrix::from_fn([rows, columns], |_| start).upload(queue)?;
    queue.enqueue(
        FrameSpec::over([rows, columns]),
        tiled::<F, M, N, K>(left, right, &mut c),
    )?;
    assert_product(queue, [&a, &b], start, &queue.download(&c)?);
    Ok(())
}

/// Rows that are not aligned, aligned ones with edges, whole tiles, and no terms at all.
fn check_sizes<F: Stated>(queue: &Queue) -> Result<()> {
    [[67, 35, 71], [80, 48, 208], [64, 64, 32], [3, 2, 0]]
        .into_iter()
        .try_for_each(|size| check::<F, 64, 32, 32>(queue, size, PLAIN))
}

#[test]
fn of_f32_and_f64_have_the_stated_bits() {
    on_each_queue(check_sizes::<f32>);
    on_each_queue(check_sizes::<f64>);
}

#[test]
fn of_half_floats_are_within_the_bound() {
    on_each_queue(check_sizes::<f16>);
    on_each_queue(check_sizes::<bf16>);
}

#[test]
fn of_bytes_are_exact() {
    on_each_queue(check_sizes::<i8>);
}

fn check_transposes<F: Stated>(queue: &Queue) -> Result<()> {
    check::<F, 64, 16, 64>(queue, [64, 32, 144], [true, true])?;
    check::<F, 64, 16, 64>(queue, [37, 19, 65], [true, true])
}

#[test]
fn of_transposed_views() {
    on_each_queue(check_transposes::<f32>);
    on_each_queue(check_transposes::<f64>);
    on_each_queue(check_transposes::<f16>);
    on_each_queue(check_transposes::<i8>);
}

#[test]
fn of_shapes_that_are_no_powers_of_two() {
    on_each_queue(|queue| {
        check::<f32, 5, 3, 7>(queue, [11, 7, 15], PLAIN)?;
        check::<f32, 20, 100, 6>(queue, [21, 104, 20], [false, true])?;
        check::<bf16, 1, 1, 1>(queue, [2, 3, 4], PLAIN)?;
        check::<f16, 40, 24, 20>(queue, [80, 48, 48], PLAIN)?;
        check::<bf16, 20, 72, 5>(queue, [23, 72, 16], [true, false])?;
        check::<i8, 17, 33, 40>(queue, [20, 48, 96], PLAIN)?;
        check::<f64, 24, 12, 12>(queue, [30, 14, 30], PLAIN)
    });
}

#[test]
fn of_large_tiles_are_cut_to_fit() {
    on_each_fast_queue(|queue| {
        check::<f32, 128, 128, 256>(queue, [130, 136, 600], PLAIN)?;
        check::<f16, 128, 256, 64>(queue, [256, 264, 520], [false, true])?;
        check::<bf16, 192, 96, 512>(queue, [200, 96, 1024], [true, false])?;
        check::<f64, 128, 128, 64>(queue, [128, 140, 130], PLAIN)?;
        check::<i8, 64, 512, 128>(queue, [70, 512, 256], [false, true])
    });
}

#[test]
fn a_sum_too_large_for_the_registers() {
    on_each_fast_queue(|queue| {
        // An OpenCL runtime for CPUs keeps such a sum in shared memory.
        let properties = queue.device().properties();
        let is_shared =
            (properties.api, properties.kind) == (ApiKind::OpenCl, alpaka::DeviceKind::Cpu);
        let outcome = check::<f16, 320, 256, 16>(queue, [330, 256, 40], PLAIN);
        if is_shared && properties.shared_memory_per_block <= 320 * 256 * size_of::<f32>() {
            let (message, limit) = (
                outcome.unwrap_err().to_string(),
                properties.shared_memory_per_block,
            );
            assert!(message.contains(&limit.to_string()), "{message}");
            return Ok(());
        }
        outcome
    });
}

/// `a b`, by operands that the threads hold, that are the same in each trip, and whose origins are loaded.
#[kernel(frame = [64, 32])]
fn roundabout<F: Factor>(
    acc: &impl Acc<2>,
    a: View<F, 2>,
    b: View<F, 2>,
    starts: View<usize>,
    way: u32,
    mut c: ViewMut<F::Sum, 2>,
) {
    for _ in acc.frames() {
        let mut sum = acc.tile::<F::Sum, 64, 32>(F::Sum::ZERO);
        if way == 0 {
            for k in (0..a.extents()[1]).step_by(24) {
                let left = acc.load_tile::<_, 64, 24>(a, [0, k]).map(|x| x);
                sum.add_product(&left, &acc.load_tile::<_, 24, 32>(b, [k, 0]).clone());
            }
        } else if way == 1 {
            for start in starts {
                let left = acc.load_tile::<_, 64, 16>(a, [0, start]);
                sum.add_product(&left, &acc.load_tile::<_, 16, 32>(b, [start, 0]));
            }
        } else {
            let left = acc.load_tile::<_, 64, 48>(a, [0, 0]);
            for column in (0..b.extents()[1]).step_by(16) {
                let mut part = acc.tile::<F::Sum, 64, 16>(F::Sum::ZERO);
                part.add_product(&left, &acc.load_tile::<_, 48, 16>(b, [0, column]));
                part.store(&mut c, [0, column]);
            }
            continue;
        }
        sum.store(&mut c, [0, 0]);
    }
}

fn check_roundabout<F: Stated>(queue: &Queue) -> Result<()> {
    let (a, b) = (
        Matrix::<F>::random(3, [60, 48]),
        Matrix::random(4, [48, 32]),
    );
    let (left, right, starts) = (
        a.upload(queue)?,
        b.upload(queue)?,
        queue.upload(&[0usize, 16, 32])?,
    );
    for way in 0..3 {
        println!("way {way} for {}", std::any::type_name::<F>());
        let mut c = queue.zeros([60, 32])?;
        queue.enqueue(
            FrameSpec::over([1, 1]),
            roundabout::<F>(&left, &right, &starts, way, &mut c),
        )?;
        assert_product(queue, [&a, &b], F::Sum::ZERO, &queue.download(&c)?);
    }
    Ok(())
}

#[test]
fn of_operands_from_anywhere() {
    on_each_queue(check_roundabout::<f32>);
    on_each_queue(check_roundabout::<f16>);
    on_each_queue(check_roundabout::<i8>);
}

#[kernel(frame = [64, 64])]
fn limited(acc: &impl Acc<2>, a: View<f16, 2>, most: usize, mut c: ViewMut<f32, 2>) {
    for _ in acc.frames() {
        let mut sum = acc.tile::<f32, 64, 64>(0.0);
        for k in (0..a.extents()[1]).step_by(16) {
            for [row, _] in acc.idx_map((Block, Threads), IdxRange::new([64, 1])) {
                assert!(row * k < most, "too far");
            }
            let part = acc.load_tile::<_, 64, 16>(a, [0, k]);
            sum.add_product(&part, &part.transposed());
        }
        sum.store(&mut c, [0, 0]);
    }
}

#[test]
fn a_fault_of_some_threads_between_products_is_reported() {
    on_each_queue(|queue| {
        let a = Matrix::<f16>::random(5, [64, 96]);
        let (buffer, mut c) = (a.upload(queue)?, queue.zeros([64, 64])?);
        let spec = FrameSpec::over([1, 1]);
        let outcome = queue
            .enqueue(spec, limited(&buffer, 1900, &mut c))
            .and_then(|()| queue.wait());
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains("too far"), "{message}");
        let mut c = queue.zeros([64, 64])?;
        queue.enqueue(spec, limited(&buffer, usize::MAX, &mut c))?;
        assert_product(queue, [&a, &a.transposed()], 0.0, &queue.download(&c)?);
        Ok(())
    });
}

#[test]
#[ignore = "needs ptxas and spirv-val"]
fn each_method_passes_the_vendors_validators() {
    validators::validate(&tiled::kernel::<f16, 64, 32, 32>());
    for (kernel, on_ampere, on_hopper) in [
        (tiled::kernel::<bf16, 128, 128, 64>(), "mma.sync", "wgmma"),
        (tiled::kernel::<i8, 64, 32, 32>(), "mma.sync", "mma.sync"),
        (tiled::kernel::<f64, 64, 32, 32>(), "fma.rn.f64", "mma.sync"),
        (
            tiled::kernel::<f32, 64, 32, 32>(),
            "fma.rn.f32",
            "fma.rn.f32",
        ),
    ] {
        for (major, arch, instruction) in [
            (8, "-arch=sm_80", on_ampere),
            (9, "-arch=sm_90a", on_hopper),
        ] {
            let ptx = alpaka::emit::ptx_for(kernel, (major, 0)).unwrap();
            assert!(ptx.contains(instruction), "no {instruction} for {arch}");
            validators::pass(
                &kernel,
                "ptxas",
                &[arch, "-o", "/dev/null"],
                ptx.into_bytes(),
            );
        }
    }
}

#[test]
fn there_is_no_ptx_for_a_gpu_that_is_too_old() {
    let error = alpaka::emit::ptx_for(tiled::kernel::<f32, 64, 32, 32>(), (3, 5)).unwrap_err();
    let expected = "no PTX for compute capability (3, 5)";
    assert!(error.to_string().contains(expected), "{error}");
}

/// The left operand is the same in each trip, so the CPU also copies it before the loop.
#[kernel(frame = [8, 8])]
fn sliced_in_the_loop(
    acc: &impl Acc<2>,
    a: View<f32, 2>,
    b: View<f32, 2>,
    rows: usize,
    row: usize,
    mut c: ViewMut<f32, 2>,
) {
    for _ in acc.frames() {
        let mut sum = acc.tile::<f32, 8, 8>(0.0);
        for k in (0..b.extents()[0]).step_by(8) {
            let left = acc.load_tile::<_, 8, 8>(a.slice(0..rows), [row, 0]);
            sum.add_product(&left, &acc.load_tile::<_, 8, 8>(b, [k, 0]));
        }
        sum.store(&mut c, [0, 0]);
    }
}

fn check_bad_slice(queue: &Queue, rows: usize, row: usize) -> Result<()> {
    let (a, b, mut c) = (
        queue.zeros::<f32, 2>([8, 8])?,
        queue.zeros::<f32, 2>([32, 8])?,
        queue.zeros::<f32, 2>([8, 8])?,
    );
    let launch = sliced_in_the_loop(&a, &b, rows, row, &mut c);
    let outcome = (queue.enqueue(FrameSpec::over([1, 1]), launch)).and_then(|()| queue.wait());
    let message = outcome.unwrap_err().to_string();
    let expected = format!("range 0..{rows} is out of bounds for length 8");
    assert!(message.contains(&expected), "{message}");
    Ok(())
}

/// Only the checker would notice a read near the buffer, and one far from it would end the process.
#[test]
fn no_operand_is_read_before_the_check_of_its_view() {
    on_each_queue(|queue| {
        check_bad_slice(queue, 16, 8)?;
        check_bad_slice(queue, 1 << 41, 1 << 40)
    });
}
