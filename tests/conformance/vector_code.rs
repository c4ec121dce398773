//! What only the CPU's machine code has: lanes, threads that run in step, a report, and names for `perf`.

use crate::harness::{on_the_portable_executor, on_vector_code, refusal};
use alpaka::prelude::*;
use std::sync::atomic::Ordering::{Acquire, Release};

#[kernel]
fn triple(acc: &impl Acc<1>, mut data: ViewMut<u32>) {
    for i in acc.elements(data.len()) {
        data[i] = data[i].wrapping_mul(3);
    }
}

#[test]
fn the_report_gives_the_lanes_and_no_cost_that_is_not_there() {
    on_vector_code(|queue| {
        let (mut data, spec) = (vec![0; 1000], FrameSpec::over(1000));
        let runtime = &queue.device().properties().runtime;
        let isa = runtime.rsplit(' ').next().unwrap();
        assert_eq!(
            triple(&mut data).cpu_report(spec.with_cpu_lanes(8))?,
            format!("it is widened to 8 lanes of {isa}\nit makes no checks, since none can fail")
        );
        let alone = triple(&mut data).cpu_report(spec.with_cpu_lanes(1))?;
        assert!(alone.starts_with("it runs in one lane\n"), "{alone}");
        let empty = triple(&mut data).cpu_report(FrameSpec::over(0))?;
        assert!(empty.contains("no frames"), "{empty}");
        Ok(())
    });
}

#[test]
fn the_report_names_the_line_of_each_cost() {
    const LOOP: u32 = line!() + 3;
    #[kernel]
    fn costly(acc: &impl Acc<1>, at: View<u32>, from: View<u32>, mut to: ViewMut<u32>) {
        for i in acc.elements(at.len()) {
            let mut value = from[at[i] as usize];
            while value > 9 {
                value >>= 1;
            }
            to[value as usize] = value;
        }
    }
    on_vector_code(|_| {
        let (at, mut to) = (vec![0; 1000], vec![0; 5]);
        let report = costly(&at, &at, &mut to).cpu_report(FrameSpec::over(1000))?;
        let costs = [
            (1, "a check"),
            (1, "a gather"),
            (2, "a loop that goes on until its last lane ends"),
            (5, "a check"),
            (5, "a scatter"),
        ];
        let expected = costs.map(|(line, cost)| format!("{}:{}: {cost}", file!(), LOOP + line));
        // A cost that was copied ends with its count.
        let lines = report.lines().filter(|line| line.starts_with(file!()));
        let mut got = Vec::from_iter(lines.map(|line| line.split(',').next().unwrap()));
        got.sort_unstable();
        assert_eq!(got, expected, "{report}");
        assert!(!report.contains("no checks"), "{report}");
        Ok(())
    });
}

#[test]
fn the_report_tells_of_the_portable_executor() {
    on_the_portable_executor(|_| {
        let report = triple(&mut [0; 9]).cpu_report(FrameSpec::over(9))?;
        assert!(report.contains("the portable executor"), "{report}");
        Ok(())
    });
}

#[test]
fn a_spec_limits_the_lanes_and_changes_no_result() {
    #[kernel]
    fn threads(acc: &impl Acc<1>, mut out: ViewMut<(usize, usize)>) {
        for i in acc.elements(out.len()) {
            out[i] = (i, acc.get_extents_of(Block, Threads)[0]);
        }
    }
    on_vector_code(|queue| {
        let exact = [1, 4, 8, 16, 32, 64].map(|lanes| (lanes, lanes));
        for (asked, lanes) in [(0, 1), (3, 1), (24, 16), (usize::MAX, 64)]
            .into_iter()
            .chain(exact)
        {
            let (spec, mut out) = (FrameSpec::tiled(301, 200), queue.zeros(301)?);
            queue.enqueue(spec.with_cpu_lanes(asked), threads(&mut out))?;
            let expected = Vec::from_iter((0..301).map(|i| (i, lanes)));
            assert_eq!(queue.download(&out)?, expected, "{asked} lanes");
        }
        Ok(())
    });
}

#[kernel]
fn count_under_a_lock(
    acc: &impl Acc<1>,
    len: usize,
    lock: AtomicView<u32>,
    mut count: ViewMut<usize>,
) {
    for _ in acc.elements(len) {
        while lock[0].compare_exchange(0, 1, Acquire, Acquire).is_err() {}
        count[0] += 1;
        lock[0].store(0, Release);
    }
}

/// In lanes that run in step, the thread that has the lock would wait for those that spin.
#[test]
fn a_spin_lock_ends_and_excludes() -> alpaka::Result<()> {
    let queue = Cpu::device(0)?.queue()?;
    let (mut lock, mut count) = (queue.zeros(1)?, queue.zeros(1)?);
    let spec = FrameSpec::over(5000).with_cpu_lanes(16);
    queue.enqueue(spec, count_under_a_lock(5000, &mut lock, &mut count))?;
    queue.enqueue(
        ThreadSpec::new(9, 40),
        count_under_a_lock(2000, &mut lock, &mut count),
    )?;
    assert_eq!(queue.download(&count)?, [7000]);
    on_vector_code(|_| {
        let report = count_under_a_lock(5000, &mut lock, &mut count).cpu_report(spec)?;
        assert!(
            report.contains("one lane, since a loop may wait"),
            "{report}"
        );
        Ok(())
    });
    Ok(())
}

#[test]
fn a_thread_may_wait_for_a_later_one_of_its_block() {
    #[kernel]
    fn relay(acc: &impl Acc<1>, turn: AtomicView<usize>, mut order: ViewMut<usize>) {
        let [t] = acc.get_idx_within(Block, Threads);
        let own = order.len() - 1 - t;
        while turn[0].load(Acquire) != own {}
        order[own] = t;
        turn[0].store(own + 1, Release);
    }
    on_vector_code(|queue| {
        let (mut turn, mut order) = (queue.zeros(1)?, queue.zeros(40)?);
        queue.enqueue(ThreadSpec::new(1, 40), relay(&mut turn, &mut order))?;
        assert_eq!(queue.download(&order)?, Vec::from_iter((0..40).rev()));
        Ok(())
    });
}

#[test]
fn a_warp_whose_lanes_may_wait_for_each_other_is_refused() {
    #[kernel]
    fn vote_and_wait(acc: &impl Acc<1>, flag: AtomicView<u32>) {
        if acc.any(acc.get_idx_within(Block, Threads)[0] == 3) {
            while flag[0].load(Acquire) == 0 {}
        }
    }
    on_vector_code(|queue| {
        let launched = queue.enqueue(
            ThreadSpec::new(1, 32),
            vote_and_wait(&mut queue.upload(&[1])?),
        );
        refusal(launched, "a thread may wait for another");
        Ok(())
    });
}

#[test]
fn a_warp_operation_that_lanes_reach_from_two_branches_is_an_error() {
    #[kernel]
    fn swap(acc: &impl Acc<1>, split: usize, mut out: ViewMut<usize>) {
        let [t] = acc.get_idx_within(Block, Threads);
        out[t] = if t < split {
            acc.shuffle_xor(t, 16)
        } else {
            100 + acc.shuffle_xor(t, 16)
        };
    }
    on_vector_code(|queue| {
        let (spec, mut out) = (ThreadSpec::new(1, 64), queue.zeros(64)?);
        // Here each warp takes one branch.
        queue.enqueue(spec, swap(32, &mut out))?;
        let expected = Vec::from_iter((0..64).map(|t| t / 32 * 100 + (t ^ 16)));
        assert_eq!(queue.download(&out)?, expected);

        let outcome = queue
            .enqueue(spec, swap(16, &mut out))
            .and_then(|()| queue.wait());
        assert!(
            matches!(outcome, Err(alpaka::Error::Unsupported { .. })),
            "{outcome:?}"
        );
        refusal(outcome, "reach it from different places");
        Ok(())
    });
}

#[test]
#[cfg(target_os = "linux")]
fn line_information_names_the_code_for_perf() {
    let check = |queue: &Queue| -> alpaka::Result<()> {
        let path = format!("/tmp/perf-{}.map", std::process::id());
        // An earlier process may have had this number.
        let _ = std::fs::remove_file(&path);
        queue.enqueue(FrameSpec::over(9), triple(&mut [0; 9]))?;
        if !alpaka::Options::current()?.line_info {
            assert!(!std::fs::exists(&path).unwrap());
            return Ok(());
        }
        let map = std::fs::read_to_string(&path).unwrap();
        std::fs::remove_file(&path).unwrap();
        let [start, len, "kernel", "triple"] = Vec::from_iter(map.split_whitespace())[..] else {
            panic!("{map}");
        };
        let hex = |text: &str| usize::from_str_radix(text, 16).unwrap();
        let holds_the_code = |mapping: &&str| {
            let (from, to) = mapping.split(' ').next().unwrap().split_once('-').unwrap();
            hex(from) <= hex(start) && hex(start) + hex(len) <= hex(to)
        };
        let mappings = std::fs::read_to_string("/proc/self/maps").unwrap();
        let mapping = mappings.lines().find(holds_the_code).unwrap();
        assert!(hex(len) > 0 && mapping.contains(" r-xp "), "{map}{mapping}");
        Ok(())
    };
    on_vector_code(|queue| {
        for value in ["0", "1"] {
            crate::harness::in_child(&[("ALPAKA_LINE_INFO", value)], || check(queue).unwrap());
        }
        Ok(())
    });
}
