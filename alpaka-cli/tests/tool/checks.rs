//! The checks of the results can fail, and the exit status shows it.

use crate::read_json;
use alpaka::prelude::*;
use alpaka::{Error, Result};
use alpaka_cli::workload::{ALL, Case, Workload};
use std::path::Path;
use std::process::ExitCode;

#[test]
fn each_workload_is_wrong_before_its_launch_and_right_after_it() -> Result<()> {
    for device in alpaka::select_devices("cpu,sim")? {
        let queue = device.queue()?;
        for workload in ALL {
            // One element; and more than a chunk of dot, ending in part of a tile.
            for size in [1, 17_999] {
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
fn only_f64_workloads_skip_a_device_without_f64() -> Result<()> {
    let mut device = Cpu::device(0)?.properties().clone();
    device.has_f64 = false;
    for workload in ALL {
        assert_eq!(
            workload.runs_on(&device),
            workload.name.ends_with("f32"),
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
    let report = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(bench(&ALL[..2], report.path()), ExitCode::SUCCESS);
    assert_eq!(bench(&[wrong, ALL[1]], report.path()), ExitCode::FAILURE);
    let results = &read_json(report.path())["results"];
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
    let report = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&report, "old").unwrap();
    assert_eq!(bench(&[ALL[0], failing], report.path()), ExitCode::FAILURE);
    assert_eq!(std::fs::read_to_string(&report).unwrap(), "old");
}
