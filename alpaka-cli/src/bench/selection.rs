//! Turns the options into a list of runs, and refuses bad ones before anything is measured.

use super::Options;
use crate::baseline::Baseline;
use crate::terminal;
use crate::workload::Workload;
use alpaka::{Api, ApiKind, Cpu, Device, DeviceKind};
use alpaka_report::{Group, OURS};
use anyhow::{Context, Result, bail, ensure};
use std::fmt;
use std::path::PathBuf;

/// A sweep goes down in steps of this factor, to no less than [`SMALLEST_IN_A_SWEEP`].
const SWEEP_STEP: usize = 4;
const SMALLEST_IN_A_SWEEP: usize = 1024;

/// One workload on one device.
pub struct Run<'a> {
    pub workload: &'a Workload,
    pub device: &'a Device,
    pub size: usize,
}

impl fmt::Display for Run<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} on {} at size {}",
            self.workload.name,
            self.device.id(),
            self.size
        )
    }
}

pub fn parse_size(text: &str) -> Result<usize, String> {
    match text.parse() {
        Ok(size) if size > 0 => Ok(size),
        _ => Err(format!("write a whole number from 1 to {}", usize::MAX)),
    }
}

/// The workloads that any of `names` means, or all if there are no names.
pub fn workloads<'a>(all: &'a [Workload], names: &[String]) -> Result<Vec<&'a Workload>> {
    let means = |name: &str, workload: &Workload| {
        (workload
            .name
            .split('-')
            .chain([workload.name, Group::of(workload.name).name]))
        .any(|part| part.eq_ignore_ascii_case(name.trim()))
    };
    for name in names {
        if !all.iter().any(|workload| means(name, workload)) {
            let known: Vec<_> = all.iter().map(|workload| workload.name).collect();
            let groups: Vec<_> = Group::ALL.iter().map(|group| group.name).collect();
            bail!(
                "--workload: {name:?} is no workload; there are {}, in the groups {}",
                known.join(", "),
                groups.join(", ")
            );
        }
    }
    let is_chosen =
        |workload: &&Workload| names.is_empty() || names.iter().any(|name| means(name, workload));
    Ok(all.iter().filter(is_chosen).collect())
}

pub fn devices(lists: &[String]) -> Result<Vec<Device>> {
    if lists.is_empty() {
        return Ok(alpaka::devices()?);
    }
    alpaka::select_devices(&lists.join(",")).context("--device")
}

pub fn runs<'a>(
    workloads: &[&'a Workload],
    devices: &'a [Device],
    options: &Options,
) -> Result<Vec<Run<'a>>> {
    let mut runs = Vec::new();
    for (index, &workload) in workloads.iter().enumerate() {
        // A page has a chart of rate against size, which needs one sweep at least.
        let is_for_page = index == 0 && options.html.is_some() && options.size.is_empty();
        for device in devices {
            let mut sizes = options.size.clone();
            if sizes.is_empty() {
                sizes.push(workload.default_size(device, options.quick));
            }
            if options.sweep || is_for_page {
                let smaller = |size: &usize| {
                    Some(size / SWEEP_STEP).filter(|&size| size >= SMALLEST_IN_A_SWEEP)
                };
                sizes.extend(std::iter::successors(sizes.iter().max().copied(), smaller));
            }
            sizes.sort_unstable();
            sizes.dedup();
            for size in sizes {
                let run = Run {
                    workload,
                    device,
                    size,
                };
                if workload.runs_on(device.properties()) {
                    check_memory(&run)?;
                }
                runs.push(run);
            }
        }
    }
    Ok(runs)
}

/// Starts the programs.
pub fn baselines(programs: &[PathBuf], runs: &[Run<'_>]) -> Result<Vec<Baseline>> {
    let mut baselines = Vec::<Baseline>::new();
    for program in programs {
        let baseline = Baseline::start(program).context("--baseline")?;
        let (name, program) = (baseline.name(), program.display());
        ensure!(
            name != OURS && baselines.iter().all(|other| other.name() != name),
            "--baseline: {program} calls itself {name:?}, and that name is taken"
        );
        if !runs
            .iter()
            .any(|run| baseline.runs(run.workload, run.device))
        {
            terminal::note(format_args!(
                "warning: {program} has none of these workloads on any of these devices"
            ));
        }
        baselines.push(baseline);
    }
    Ok(baselines)
}

/// An allocation that succeeds proves nothing: Linux overcommits, and kills the process later.
fn check_memory(run: &Run<'_>) -> Result<()> {
    let (footprint, device) = ((run.workload.footprint)(run.size), run.device.properties());
    let shares_host_memory = device.kind == DeviceKind::Cpu || device.api == ApiKind::Sim;
    let on_host = footprint.host
        + if shares_host_memory {
            footprint.device
        } else {
            0
        };
    let limits = [
        (
            "the host",
            on_host,
            Cpu::device(0)?.properties().total_memory,
        ),
        ("the device", footprint.device, device.total_memory),
    ];
    let gibibytes = |bytes: u128| bytes as f64 / f64::from(1 << 30);
    for (place, needed, total) in limits {
        let total = total.map_or(isize::MAX as u128, u128::from);
        ensure!(
            needed <= total,
            "a size of {} is too large for {} on {}: it needs {:.1} GiB of memory on {place}, which has {:.1} GiB; give a smaller --size",
            run.size,
            run.workload.name,
            run.device.id(),
            gibibytes(needed),
            gibibytes(total),
        );
    }
    Ok(())
}
