//! The checks of the results can fail, and the exit status shows it.

use crate::read_json;
use alpaka::prelude::*;
use alpaka::{ApiKind, Error, Result};
use alpaka_cli::workload::{ALL, Case, Workload};
use alpaka_report::Group;
use std::path::Path;
use std::process::ExitCode;

/// The least size, and one that ends in part of a tile, a chunk or a frame of every workload.
pub const SIZES: [usize; 2] = [1, 17_999];

/// Outside the suite no one size suits all workloads, so there the quick size stands in for any above 1.
pub fn affordable(workload: &Workload, size: usize) -> usize {
    match Group::of(workload.name) == Group::SUITE || size == 1 {
        true => size,
        false => workload.sizes.quick,
    }
}

#[test]
fn each_workload_is_wrong_before_its_launch_and_right_after_it() -> Result<()> {
    for device in alpaka::select_devices("cpu,sim")? {
        let queue = device.queue()?;
        for workload in ALL {
            let sizes = match device.properties().api {
                ApiKind::Sim => [1, workload.sizes.simulated + 3],
                _ => SIZES.map(|size| affordable(workload, size)),
            };
            for size in sizes {
                let context = format!("{} of {size} on {device:?}", workload.name);
                let mut case = (workload.prepare)(&queue, size)?;
                assert!(case.first_mismatch(&queue)?.is_some(), "{context}");
                case.launch(&queue)?;
                assert_eq!(case.first_mismatch(&queue)?, None, "{context}");
            }
        }
    }
    Ok(())
}

#[test]
fn each_check_notices_one_wrong_number() -> anyhow::Result<()> {
    let queue = Cpu::device(0)?.to_any().queue()?;
    for workload in ALL {
        let size = affordable(workload, SIZES[1]);
        let mut case = (workload.prepare)(&queue, size)?;
        // A second launch must leave the output right.
        case.launch(&queue)?;
        case.launch(&queue)?;
        let right = case.output(&queue)?.unwrap();
        let problem = workload.problem.unwrap()(size);
        assert_eq!(problem.first_mismatch(&mut &right[..])?, None);

        let is_f64 = workload.needs_f64;
        let width = if is_f64 { 8 } else { 4 };
        let len = right.len() / width;
        // Places that are not on the rim of a stencil.
        for index in [len / 3 + len / 7, len / 2 + len / 11] {
            let mut wrong = right.clone();
            let number = &mut wrong[index * width..][..width];
            match workload.name {
                _ if is_f64 => change(number, |x: f64| x * (1.0 + 1e-9)),
                "mandelbrot-f32" => change(number, |steps: u32| steps ^ 1),
                name if name.ends_with("f32") => {
                    change(number, |x: f32| x * 1.001 + x.signum() * 1e-3)
                }
                _ => change(number, |word: u32| word ^ 1),
            }
            let mismatch = problem.first_mismatch(&mut &wrong[..])?;
            assert!(mismatch.is_some(), "{}, number {index}", workload.name);
        }
    }
    Ok(())
}

fn change<T: bytemuck::Pod>(bytes: &mut [u8], new: impl Fn(T) -> T) {
    let value = new(bytemuck::pod_read_unaligned(bytes));
    bytes.copy_from_slice(bytemuck::bytes_of(&value));
}

#[test]
fn the_check_of_sort_notices_the_right_keys_in_a_wrong_order() -> anyhow::Result<()> {
    let sort = ALL.iter().find(|workload| workload.name == "sort-u32");
    let problem = sort.unwrap().problem.unwrap()(100);
    let mut unsorted = Vec::new();
    problem.inputs()[0].write_to(&mut unsorted)?;
    assert!(problem.first_mismatch(&mut &unsorted[..])?.is_some());
    Ok(())
}

#[test]
fn no_size_overflows_a_footprint() {
    for workload in ALL {
        let footprint = (workload.footprint)(usize::MAX);
        assert!(footprint.device > 1 << 36, "{}", workload.name);
    }
}

#[test]
fn only_f64_workloads_skip_a_device_without_f64() -> Result<()> {
    let mut device = Cpu::device(0)?.properties().clone();
    device.has_f64 = false;
    for workload in ALL {
        assert_eq!(
            workload.runs_on(&device),
            !workload.name.ends_with("f64"),
            "{}",
            workload.name
        );
    }
    Ok(())
}

/// A device that loses its launches.
struct NeverLaunched(Box<dyn Case>);

impl Case for NeverLaunched {
    fn launch(&mut self, queue: &Queue) -> Result<()> {
        queue.zeros::<u8, 1>(1).map(drop)
    }

    fn first_mismatch(&self, queue: &Queue) -> Result<Option<String>> {
        self.0.first_mismatch(queue)
    }
}

fn bench(workloads: &[Workload], json: &Path) -> ExitCode {
    let arguments = "alpaka bench --quick --device cpu --size 9 --json".split(' ');
    alpaka_cli::run(arguments.chain(json.to_str()), workloads)
}

#[test]
fn a_wrong_result_fails_the_run_and_is_recorded() {
    let wrong = Workload {
        prepare: |queue, size| Ok(Box::new(NeverLaunched((ALL[0].prepare)(queue, size)?))),
        ..ALL[0]
    };
    let report = crate::empty_file();
    assert_eq!(bench(&ALL[..2], &report), ExitCode::SUCCESS);
    assert_eq!(bench(&[wrong, ALL[1]], &report), ExitCode::FAILURE);
    let results = &read_json(&report)["results"];
    assert_eq!(
        [&results[0]["verified"], &results[1]["verified"]],
        [false, true]
    );
}

#[test]
fn an_error_midway_fails_the_run_and_spares_the_old_file() {
    let failing = Workload {
        prepare: |_, _| Err(Error::Invalid("the device is lost".into())),
        ..ALL[1]
    };
    let report = crate::empty_file();
    std::fs::write(&report, "old").unwrap();
    assert_eq!(bench(&[ALL[0], failing], &report), ExitCode::FAILURE);
    assert_eq!(std::fs::read_to_string(&report).unwrap(), "old");
}
