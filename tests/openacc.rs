//! `alpaka::openacc`. The runtime is the process's, so the tests take turns.

#[path = "conformance/devices.rs"]
mod devices;

use alpaka::openacc::{self, Async, DeviceType, clause, present, present_mut};
use alpaka::prelude::*;
use alpaka::{ApiKind, Result, UserEvent};
use std::fmt::Debug;
use std::sync::{Mutex, PoisonError};

/// Runs `test` on each device, freshly initialised, and tells it whether that has memory of its own.
fn on_each_device(test: impl Fn(bool) -> Result<()>) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    for device in devices::all() {
        println!("on {device:?}");
        let kind = type_of(device.properties().api);
        let number = openacc::devices(kind)
            .unwrap()
            .iter()
            .position(|other| *other == device);
        openacc::set_device_num(number, kind).unwrap();
        assert_eq!(
            (
                openacc::device().unwrap(),
                openacc::get_device_type().unwrap()
            ),
            (device, kind)
        );
        test(kind != DeviceType::Host).unwrap();
        openacc::shutdown(kind).unwrap();
    }
}

fn with_own_memory(test: impl Fn() -> Result<()>) {
    on_each_device(|has_own| if has_own { test() } else { Ok(()) });
}

fn type_of(api: ApiKind) -> DeviceType {
    match api {
        ApiKind::Cpu => DeviceType::Host,
        ApiKind::Cuda => DeviceType::Nvidia,
        ApiKind::OpenCl => DeviceType::OpenCl,
        ApiKind::Vulkan => DeviceType::Vulkan,
        _ => DeviceType::Sim,
    }
}

#[track_caller]
fn refusal<T: Debug>(result: Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[kernel]
fn add(acc: &impl Acc<1>, mut data: ViewMut<i32>, more: i32) {
    for i in acc.elements(data.len()) {
        assert!(more != 0);
        data[i] += more;
    }
}

fn add_on(queue: impl Into<Async>, data: &mut [i32], more: i32) -> Result<()> {
    openacc::queue(queue)?.enqueue(
        FrameSpec::over(data.len()),
        add(&mut present_mut(data)?, more),
    )
}

#[test]
fn a_range_is_present_absent_or_overlaps() {
    with_own_memory(|| {
        let data = [0u32; 40];
        let start = openacc::copyin(&data[10..20])?;
        assert_eq!(openacc::deviceptr(&data[12..15])?, Some(start.byte_add(8)));
        assert_eq!(
            openacc::hostptr(start.byte_add(8))?,
            Some(data[12..].as_ptr().cast())
        );
        for across in [15..25, 5..25] {
            refusal(
                openacc::deviceptr(&data[across.clone()]),
                "only partly present",
            );
            refusal(
                openacc::copyin(&data[across.clone()]),
                "only partly present",
            );
            assert!(!openacc::is_present(&data[across])?);
        }
        assert_eq!(
            [
                openacc::deviceptr(&data[20..30])?,
                openacc::deviceptr(&data[..10])?
            ],
            [None; 2]
        );
        refusal(present(&data[..10]), "not present");
        openacc::create(&data[20..30])?;
        refusal(present(&data[15..25]), "only partly present");
        Ok(())
    });
}

#[test]
fn data_moves_only_at_the_first_and_the_last_reference() {
    with_own_memory(|| {
        let mut data = [1];
        openacc::copyin(&data)?;
        data[0] = 2;
        openacc::present_or_copyin(&data)?;
        add_on(Async::Sync, &mut data, 10)?;
        for expected in [(2, true), (11, false), (11, false)] {
            openacc::copyout(&mut data)?;
            assert_eq!((data[0], openacc::is_present(&data)?), expected);
        }

        data[0] = 1;
        openacc::data(clause::copy(&mut data), |data| {
            openacc::copyin(data)?;
            openacc::copyin(data)?;
            add_on(Async::Sync, data, 10)?;
            openacc::copyout_finalize(data)?;
            assert_eq!((data[0], openacc::is_present(data)?), (1, true));
            refusal(
                openacc::shutdown(openacc::get_device_type()?),
                "inside a data region",
            );
            Ok(())
        })?;
        assert_eq!((data[0], openacc::is_present(&data)?), (11, false));
        Ok(())
    });
}

#[kernel]
fn whereabouts(acc: &impl Acc<2>, kinds: View<u32>, mut found: ViewMut<u32, 2>, own: DeviceType) {
    for [y, x] in acc.elements(found.extents()) {
        let kind = if y == 0 { own } else { DeviceType::NotHost };
        found[[y, x]] = kinds[x] * u32::from(openacc::on_device(kind));
    }
}

#[test]
fn regions_serve_launches_and_algorithms_on_any_device() {
    on_each_device(|has_own| {
        let (factors, mut found, mut spare) = (vec![1, 2, 3], vec![9; 6], [0u8; 0]);
        let clauses = (
            clause::copyin(&factors),
            clause::copyout(&mut found),
            clause::create(&mut spare),
        );
        let sum = openacc::data(clauses, |(factors, found, spare)| {
            let (queue, mut grid) = (openacc::queue(3)?, present_mut(found)?.shaped([2, 3])?);
            let (own, factors) = (openacc::get_device_type()?, present(factors)?);
            queue.enqueue(
                FrameSpec::over([2, 3]),
                whereabouts(&factors, &mut grid, own),
            )?;
            queue.fill(&mut present_mut(spare)?, 1)?;
            refusal(grid.shaped([4, 2]), "cannot take 6 elements");
            alpaka::algo::sum(&queue, &factors)
        })?;
        assert_eq!(
            (sum, found),
            (
                6,
                if has_own {
                    vec![1, 2, 3, 1, 2, 3]
                } else {
                    vec![1, 2, 3, 0, 0, 0]
                }
            )
        );
        assert!(openacc::on_device(DeviceType::Host) && !openacc::on_device(DeviceType::NotHost));
        Ok(())
    });
}

#[test]
fn a_failure_keeps_the_hosts_data_and_leaks_no_reference() {
    with_own_memory(|| {
        let (mut data, absent) = ([5; 3], [0.0]);
        refusal(
            openacc::data((clause::copy(&mut data), clause::present(&absent)), |_| {
                Ok(())
            }),
            "`present` clause",
        );
        refusal(
            openacc::data(clause::copy(&mut data), |data| add_on(Async::Sync, data, 0)),
            "more != 0",
        );
        refusal(
            openacc::data(clause::copy(&mut data), |data| add_on(1, data, 0)),
            "more != 0",
        );
        assert!(openacc::wait_all().is_err() && !openacc::is_present(&data)?);

        openacc::copyin(&data)?;
        assert!(add_on(Async::Sync, &mut data, 0).is_err() && openacc::copyout(&mut data).is_err());
        assert_eq!((data, openacc::is_present(&data)?), ([5; 3], true));
        openacc::update_device(&data)?;
        openacc::copyout(&mut data)?;
        refusal(openacc::copyin(&[true]), "plain bytes");
        refusal(openacc::copyin(&[(1u8, 2u32)]), "plain bytes");
        refusal(openacc::copyin(&data[..0]), "at least one byte");
        Ok(())
    });
}

#[test]
fn queues_run_apart_until_one_waits_for_another() {
    with_own_memory(|| {
        let (mut first, mut second, gate) = ([1; 4], [2; 4], UserEvent::new());
        openacc::queue(0)?.wait_for(&gate.event())?;
        openacc::copyin_async(&first, 0)?;
        first = [7; 4];
        openacc::copyin_async(&second, Async::Default)?;
        add_on(Async::Default, &mut second, 20)?;
        openacc::wait(Async::Default)?;
        assert!(!openacc::async_test(0)? && !openacc::async_test_all()? && openacc::async_test(8)?);

        openacc::wait_async(0, 8)?;
        add_on(0, &mut first, 10)?;
        let arrivals = [
            openacc::update_self_async(&mut first, 0)?,
            openacc::copyout_async(&mut second, 8)?,
        ];
        assert!(!openacc::async_test(8)?);
        gate.complete();
        arrivals
            .into_iter()
            .try_for_each(|arrival| arrival.wait())?;
        assert_eq!((first, second), ([11; 4], [22; 4]));
        openacc::wait_all()
    });
}

#[test]
fn memory_of_malloc_is_checked_at_each_use() {
    on_each_device(|has_own| {
        let (memory, mut data) = (openacc::malloc(32)?, [0; 4]);
        openacc::memcpy_to_device_async(memory, &[1, 2, 3, 4, 5, 6, 7, 8], 1)?;
        openacc::memcpy_from_device(&mut data, memory.byte_add(4))?;
        assert_eq!(data, [2, 3, 4, 5]);
        refusal(
            openacc::memcpy_to_device(memory.byte_add(20), &data),
            "reach outside",
        );
        if has_own {
            openacc::map_data(&data, memory.byte_add(1))?;
            refusal(present(&data), "not aligned");
            refusal(openacc::free(memory), "still mapped");
            openacc::unmap_data(&data)?;
        } else {
            refusal(
                openacc::memcpy_to_device(openacc::copyin(&data)?, &[0]),
                "not in memory that",
            );
        }
        // SAFETY: the memory has been written, and nothing else uses it.
        let mut all = unsafe { openacc::PresentMut::at(memory, 8) }?;
        openacc::queue(Async::Sync)?.enqueue(FrameSpec::over(8), add(&mut all, 10))?;
        openacc::memcpy_from_device_async(&mut data, memory, 2)?.wait()?;
        assert_eq!(data, [11, 12, 13, 14]);
        openacc::free(memory)?;
        refusal(openacc::free(memory), "`malloc` did not give");
        refusal(
            openacc::memcpy_from_device(&mut data, memory),
            "not in memory that",
        );
        Ok(())
    });
}

#[test]
fn threads_share_a_devices_table() {
    on_each_device(|_| {
        let (shared, mut parts) = ([3; 100], vec![0; 4 * 50]);
        let work = |part: &mut [i32]| {
            (0..20).try_for_each(|_| {
                openacc::data(
                    (clause::copyin(&shared), clause::copy(part)),
                    |(shared, part)| {
                        let queue = openacc::queue(Async::Sync)?;
                        add_on(
                            Async::Sync,
                            part,
                            queue.download(&present(&shared[7..8])?)?[0],
                        )
                    },
                )
            })
        };
        std::thread::scope(|scope| {
            let threads =
                Vec::from_iter(parts.chunks_mut(50).map(|part| scope.spawn(|| work(part))));
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })?;
        assert_eq!(parts, [60; 200]);
        Ok(())
    });
}

#[test]
fn copies_from_several_threads_to_one_block_take_turns() {
    const BYTES: usize = 1 << 14;
    on_each_device(|_| {
        let (kind, number) = (openacc::get_device_type()?, openacc::device()?);
        let number = (openacc::devices(kind)?.iter()).position(|other| *other == number);
        let block = openacc::malloc(BYTES)?;
        openacc::memcpy_to_device(block, &[0u8; BYTES])?;
        let overwrite = |queue: u32| -> Result<()> {
            openacc::set_device_num(number, kind)?;
            let mut found = [0u8; BYTES];
            for _ in 0..300 {
                openacc::memcpy_to_device_async(block, &[queue as u8; BYTES], queue)?;
                openacc::memcpy_from_device(&mut found, block)?;
                assert!(found == [found[0]; BYTES], "a copy is torn");
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads = [1, 2, 3].map(|queue| scope.spawn(move || overwrite(queue)));
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })?;
        openacc::free(block)
    });
}
