//! What the host model relies on: copies, allocation, and use from several threads.

use crate::builder::{Builder, bytes_of, index};
use crate::case::{Buffer, check_all, compile};
use crate::control::rotation;
use crate::shared;
use alpaka_ir::backend::{Argument, Driver};
use alpaka_ir::{BinaryOp, CompareOp, MemoryKind, Space, Stmt, Type, Value};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

pub fn fills_touch_only_their_range(device: &dyn Driver) {
    let stream = &mut *device.stream(false).unwrap();
    for (start, len) in [
        (0, 1),
        (0, 127),
        (128, 128),
        (0, 129),
        (3, 300),
        (256, 100_003),
    ] {
        let mut expected: Vec<u8> = (0..start + len + 9).map(|at| (at % 251) as u8).collect();
        let buffer = Buffer::new(device, stream, &expected).unwrap();
        // SAFETY: the buffer holds the range.
        unsafe { stream.fill(&*buffer.memory, start, len, 0xFE) }.unwrap();
        expected[start..][..len].fill(0xFE);
        assert!(
            buffer.read(stream).unwrap() == expected,
            "after filling {len} bytes from {start}"
        );
    }
}

pub fn survives_a_refused_allocation(device: &dyn Driver) {
    let total = device.properties().total_memory.unwrap() as usize;
    for bytes in [total * 2, usize::MAX] {
        assert!(
            device.allocate(MemoryKind::Device, bytes).is_err(),
            "{bytes} bytes"
        );
    }
    check_all(device, &[rotation(Space::Shared, 100)]);
}

/// Nothing here waits for the stream or flushes it, until the result is there.
#[cfg(feature = "vulkan")]
pub fn work_starts_by_itself(device: &dyn Driver) {
    let mut k = Builder::new("signal", 1, [1; 3]);
    k.store(
        k.function.params[0].into(),
        Value::index(0),
        Value::index(7),
    );
    let module = compile(device, &k.finish().program).unwrap();
    let (memory, mut stream) = (
        device.allocate(MemoryKind::Mapped, 8).unwrap(),
        device.stream(false).unwrap(),
    );
    let (cell, start) = (
        memory.host_address().unwrap().cast::<u64>(),
        std::time::Instant::now(),
    );
    // SAFETY: the cell is mapped, and the one thread touches only that.
    unsafe {
        cell.write(0);
        module
            .launch(&mut *stream, [1; 3], 0, &[Argument::Memory(&*memory, 0)])
            .unwrap();
        while cell.read_volatile() != 7 && start.elapsed().as_secs() < 60 {
            thread::yield_now();
        }
        assert_eq!(cell.read_volatile(), 7);
    }
    stream.finish().unwrap();
}

pub fn runs_the_largest_block(device: &dyn Driver) {
    let threads = device.properties().max_threads_per_block;
    check_all(device, &[rotation(Space::Shared, threads)]);
}

pub fn fills_shared_memory(device: &dyn Driver) {
    let bytes = device.properties().shared_memory_per_block;
    check_all(
        device,
        &[
            shared::filled(bytes, 0),
            shared::filled(0, bytes),
            shared::filled(bytes - 1024, 1024),
        ],
    );
}

/// Many launches, each thread with arguments of its own. Streams and
/// memory are dropped on another thread than made them.
pub fn streams_share_a_module(device: &dyn Driver) {
    const LAUNCHES: usize = 2500;
    let mut k = Builder::new("accumulate", 1, [1; 3]);
    let (sum, step) = (k.function.params[0].into(), k.scalar(index(0)));
    let old = k.load(Type::U64, sum, Value::index(0));
    let new = k.binary(BinaryOp::Add, old, step);
    k.store(sum, Value::index(0), new);
    let module = compile(device, &k.finish().program).unwrap();

    let accumulate = |step: usize| {
        let mut stream = device.stream(false).unwrap();
        let sum = Buffer::new(device, &mut *stream, &[0; 8]).unwrap();
        let arguments = [
            Argument::Memory(&*sum.memory, 0),
            Argument::Scalar(index(step)),
        ];
        for _ in 0..LAUNCHES {
            // SAFETY: the one thread touches only the eight bytes of `sum`.
            unsafe { module.launch(&mut *stream, [1; 3], 0, &arguments) }.unwrap();
        }
        (step, stream, sum)
    };
    thread::scope(|scope| {
        for worker in [1, 2, 3].map(|step| scope.spawn(move || accumulate(step))) {
            let (step, mut stream, sum) = worker.join().unwrap();
            assert_eq!(
                sum.read(&mut *stream).unwrap(),
                bytes_of([index(step * LAUNCHES)])
            );
        }
    });
}

/// One stream keeps launching a small grid while another launches the same kernel with a large one.
pub fn mixes_small_and_large_grids(device: &dyn Driver) {
    const LARGE: u32 = 1100;
    let mut k = Builder::new("grids", 64, [1; 3]);
    let (last, count) = (k.function.params[0].into(), k.scalar(index(0)));
    let is_last = k.compare(CompareOp::Eq, k.id, count);
    k.push(Stmt::If(
        is_last,
        vec![Stmt::Store(last, count)],
        Vec::new(),
    ));
    let module = compile(device, &k.finish().program).unwrap();

    let is_done = AtomicBool::new(false);
    let launch = |blocks: u32, launches: usize| {
        let mut stream = device.stream(false).unwrap();
        let (last, id) = (
            Buffer::new(device, &mut *stream, &[0; 8]).unwrap(),
            index(blocks as usize * 64 - 1),
        );
        let arguments = [Argument::Memory(&*last.memory, 0), Argument::Scalar(id)];
        for _ in 0..launches {
            // SAFETY: one thread touches the eight bytes of `last`.
            unsafe { module.launch(&mut *stream, [blocks, 1, 1], 0, &arguments) }.unwrap();
        }
        assert_eq!(last.read(&mut *stream).unwrap(), bytes_of([id]));
    };
    launch(1000, 1);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                launch(1000, 8);
            }
        });
        let large = scope.spawn(|| launch(LARGE, 8)).join();
        is_done.store(true, Relaxed);
        large.unwrap();
    });
}
