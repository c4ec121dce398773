//! Sizes and offsets past 32 bits. These take up to 33 GiB, and so run only on GPUs that have room.

use crate::harness::{on_each_queue, refusal};
use alpaka::prelude::*;
use alpaka::{BufferRef, DeviceKind, Result};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

const GIB: usize = 1 << 30;

/// Runs `test` on each GPU that takes a buffer of so many GiB, one test at a time.
#[track_caller]
fn on_each_large_gpu(gibibytes: usize, test: impl Fn(&Queue) -> Result<()>) {
    static ALONE: Mutex<()> = Mutex::new(());
    let _alone = ALONE.lock().unwrap_or_else(PoisonError::into_inner);
    on_each_queue(|queue| {
        let properties = queue.device().properties();
        // OpenCL may keep a buffer to a quarter of the memory.
        if properties.kind != DeviceKind::Gpu
            || properties.total_memory < Some((4 * gibibytes * GIB) as u64)
        {
            println!("skipped: it needs a GPU with {} GiB", 4 * gibibytes);
            return Ok(());
        }
        match test(queue) {
            // rusticl and Vulkan allow less than that quarter.
            Err(error)
                if (properties.runtime.starts_with("rusticl")
                    || properties.api == alpaka::ApiKind::Vulkan)
                    && error.to_string().contains("one buffer holds at most") =>
            {
                crate::devices::skip(queue.device(), &error.to_string())
            }
            outcome => outcome?,
        }
        queue.device().pool().trim();
        Ok(())
    });
}

#[kernel]
fn count_others(acc: &impl Acc<1>, data: View<u8>, value: u8, count: AtomicView<u64>) {
    for i in acc.elements(data.len()) {
        if data[i] != value {
            count[0].fetch_add(1, Relaxed);
        }
    }
}

/// How many bytes are not `value`, as a kernel sees them.
fn others<const D: usize>(queue: &Queue, data: &Buffer<u8, D>, value: u8) -> Result<u64> {
    let mut count = queue.zeros(1)?;
    queue.enqueue(
        FrameSpec::over(data.len()),
        count_others(
            BufferRef::from(data).flattened().unwrap(),
            value,
            &mut count,
        ),
    )?;
    Ok(queue.download(&count)?[0])
}

#[test]
fn zeros_leaves_no_old_byte() {
    // Past 2^32 bytes and 2^32 words, and with a tail that is no whole pattern.
    for gibibytes in [4, 17] {
        on_each_large_gpu(gibibytes + 1, |queue| {
            let (len, pool) = (gibibytes * GIB + 4109, queue.device().pool());
            let idle_limit = pool.usage().idle_limit;
            pool.set_idle_limit(u64::MAX);
            let mut old = queue.allocate::<u8, 1>(len, BufferOptions::default())?;
            queue.fill(&mut old, 7)?;
            drop(old);
            let new = queue.zeros::<u8, 1>(len)?;
            pool.set_idle_limit(idle_limit);
            assert_eq!(others(queue, &new, 0)?, 0);
            Ok(())
        });
    }
}

#[test]
fn a_long_row_is_uploaded_copied_and_downloaded_whole() {
    on_each_large_gpu(5, |queue| {
        let len = 4 * GIB + 4109;
        let mut data = vec![9u8; len];
        data[len - 1] = 5;
        let (first, mut second) = (queue.upload(&data)?, queue.zeros(len)?);
        queue.copy(&first, &mut second)?;
        assert_eq!(others(queue, &second, 9)?, 1);
        assert!(queue.download(&second)? == data);
        Ok(())
    });
}

/// Copies a small box into a large buffer and out of it in every way.
fn copy_far_box(queue: &Queue, extents: [usize; 3], part: [Range<usize>; 3]) -> Result<()> {
    let small = part.clone().map(|range| range.len());
    let data = Vec::from_iter((1..).take(small.iter().product()));
    let mut large = queue.zeros::<u8, 3>(extents)?;
    // Single rows take another call of the driver.
    let by_rows = |large: &Buffer<u8, 3>| -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for (plane, row) in part[0]
            .clone()
            .flat_map(|plane| part[1].clone().map(move |row| (plane, row)))
        {
            bytes.extend(queue.download(large.view([
                plane..plane + 1,
                row..row + 1,
                part[2].clone(),
            ])?)?);
        }
        Ok(bytes)
    };
    queue.copy(&data[..], large.view_mut(part.clone())?)?;
    assert_eq!(by_rows(&large)?, data, "upload");
    assert_eq!(queue.download(large.view(part.clone())?)?, data, "download");

    let other = Vec::from_iter(data.iter().map(|byte| !byte));
    let mut near = queue.upload_shaped(&other, small)?;
    queue.copy(&near, large.view_mut(part.clone())?)?;
    assert_eq!(by_rows(&large)?, other, "copy in");
    queue.fill(&mut near, 0)?;
    queue.copy(large.view(part.clone())?, &mut near)?;
    assert_eq!(queue.download(&near)?, other, "copy out");
    assert_eq!(
        others(queue, &large, 0)? as usize,
        data.len(),
        "stray bytes"
    );
    Ok(())
}

#[test]
fn boxes_are_copied_to_their_place() {
    let widest = i32::MAX as usize;
    for (extents, part) in [
        ([1, 3, widest], [0..1, 0..3, widest - 5..widest]),
        ([1, 5 << 10, 1 << 20], [0..1, 5000..5003, 7..12]),
        ([2, 4100, 1 << 20], [0..2, 4097..4100, 7..12]),
        ([4, 3, 1 << 29], [1..4, 1..3, 7..12]),
        ([1, 4, widest], [0..1, 2..4, widest - 5..widest]),
        ([2, (1 << 31) + 2, 2], [0..2, 1..4, 1..2]),
        ([2, (1 << 32) + 2, 2], [0..2, 1..4, 1..2]),
        ([1 << 30, 3, 2], [(1 << 30) - 3..1 << 30, 0..2, 1..2]),
    ] {
        println!("{part:?} of {extents:?}");
        let gibibytes = extents.iter().product::<usize>().div_ceil(GIB);
        on_each_large_gpu(gibibytes, |queue| {
            copy_far_box(queue, extents, part.clone())
        });
    }
}

#[test]
fn a_box_moves_between_far_parts_of_one_buffer() {
    on_each_large_gpu(6, |queue| {
        let mut grid = queue.zeros::<u8, 2>([6 << 10, 1 << 20])?;
        queue.copy(&[1, 2, 3, 4][..], grid.view_mut([5125..5127, 1..3])?)?;
        let (low, high) = grid.split_at_mut(0, 5120)?;
        queue.copy(high.view([5..7, 1..3])?, low.view_mut([4500..4502, 0..2])?)?;
        assert_eq!(queue.download(grid.view([4501..4502, 0..3])?)?, [3, 4, 0]);
        assert_eq!(others(queue, &grid, 0)?, 8);
        Ok(())
    });
}

#[test]
fn a_column_may_have_more_rows_than_32_bits_count() {
    on_each_large_gpu(9, |queue| {
        let rows = (1 << 32) + 3;
        let (mut grid, mut column) = (
            queue.zeros::<u8, 2>([rows, 2])?,
            queue.zeros::<u8, 1>(rows)?,
        );
        queue.fill(grid.view_mut([0..rows, 1..2])?, 1)?;
        queue.copy(grid.view([0..rows, 1..2])?, &mut column)?;
        assert_eq!(others(queue, &column, 1)?, 0);
        Ok(())
    });
}

#[test]
fn a_box_may_have_more_planes_than_32_bits_count() {
    on_each_large_gpu(25, |queue| {
        let planes = (1 << 32) + 3;
        let part = [0..planes, 0..2, 1..2];
        let (mut grid, mut dense) = (
            queue.zeros::<u8, 3>([planes, 3, 2])?,
            queue.zeros::<u8, 1>(2 * planes)?,
        );
        queue.fill(grid.view_mut(part.clone())?, 1)?;
        queue.copy(grid.view(part)?, &mut dense)?;
        assert_eq!(others(queue, &dense, 1)?, 0);
        Ok(())
    });
}

#[kernel]
fn mark_steps(acc: &impl Acc<1>, len: usize, hits: AtomicView<u32>) {
    for i in acc.elements(len) {
        if i % (1 << 28) == 0 {
            hits[i >> 28].fetch_add(1, Relaxed);
        }
    }
}

#[test]
fn a_grid_may_have_more_threads_than_32_bits_count() {
    on_each_large_gpu(0, |queue| {
        let (len, mut hits) = ((17usize << 28) + 1, queue.zeros(18)?);
        queue.enqueue(FrameSpec::over(len), mark_steps(len, &mut hits))?;
        assert_eq!(queue.download(&hits)?, [1; 18]);
        match queue.enqueue(
            ThreadSpec::new(len.div_ceil(256), 256),
            mark_steps(len, &mut hits),
        ) {
            Ok(()) => assert_eq!(queue.download(&hits)?, [2; 18]),
            refused => refusal(refused, "the limits are 16777215"),
        }
        Ok(())
    });
}
