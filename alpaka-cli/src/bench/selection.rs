//! Turns the options into a list of runs, and refuses bad ones before anything is measured.

use super::Options;
use crate::workload::Workload;
use alpaka::{Api, ApiKind, Cpu, Device, DeviceKind};
use anyhow::{Context, Result, bail, ensure};
use std::fmt;

/// One workload on one device.
pub struct Run<'a> {
    pub workload: &'a Workload,
    pub device: &'a Device,
    pub size: usize,
}

impl fmt::Display for Run<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.workload.name, self.device.id())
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
        (workload.name.split('-').chain([workload.name]))
            .any(|part| part.eq_ignore_ascii_case(name.trim()))
    };
    for name in names {
        if !all.iter().any(|workload| means(name, workload)) {
            let known: Vec<_> = all.iter().map(|workload| workload.name).collect();
            bail!(
                "--workload: {name:?} is no workload; there are {}",
                known.join(", ")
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
    for &workload in workloads {
        for device in devices {
            let size = options
                .size
                .unwrap_or_else(|| workload.default_size(device, options.quick));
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
    Ok(runs)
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
            "a size of {} is too large for {run}: it needs {:.1} GiB of memory on {place}, which has {:.1} GiB; give a smaller --size",
            run.size,
            gibibytes(needed),
            gibibytes(total),
        );
    }
    Ok(())
}
