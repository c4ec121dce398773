//! `alpaka bench`.

mod destination;
mod progress;
mod selection;
mod table;
mod timing;

use crate::report::{Measurement, Report};
use crate::terminal;
use crate::workload::Workload;
use anyhow::{Result, bail};
use destination::Destination;
use progress::Progress;
use selection::Run;
use std::path::PathBuf;
use table::Table;
use timing::Effort;

#[derive(clap::Args)]
pub struct Options {
    /// Take small sizes and few samples: a check in seconds, not figures to quote
    #[arg(long)]
    quick: bool,
    /// The devices, such as cuda:1,cpu [default: ALPAKA_DEVICE, or all but the simulator]
    #[arg(long, value_name = "LIST")]
    device: Vec<String>,
    /// The workloads, such as triad-f32,dot; a kernel or a type alone means all that have it [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    workload: Vec<String>,
    /// The number of elements in each array [default: 33554432, or 4194304 with --quick]
    #[arg(long, value_name = "N", value_parser = selection::parse_size, allow_negative_numbers = true)]
    size: Option<usize>,
    /// Also write the results to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

pub fn run(options: &Options, workloads: &[Workload]) -> Result<()> {
    let workloads = selection::workloads(workloads, &options.workload)?;
    let devices = selection::devices(&options.device)?;
    let runs = selection::runs(&workloads, &devices, options)?;
    let destination = options.json.as_deref().map(Destination::new).transpose()?;
    if cfg!(debug_assertions) {
        terminal::note("warning: this is a debug build, so the CPU is slow; build with --release");
    }

    let effort = if options.quick {
        Effort::QUICK
    } else {
        Effort::FULL
    };
    let (mut report, mut table) = (Report::new(&devices), Table::default());
    let (mut problems, mut is_complete) = (Vec::new(), true);
    let progress = Progress::new(runs.len());
    for run in &runs {
        progress.start(run);
        let cell = if run.workload.runs_on(run.device.properties()) {
            match measure(run, effort) {
                Ok((measurement, mismatch)) => {
                    problems.extend(mismatch.map(|how| format!("{run} is wrong: {how}")));
                    let cell = table::cell(&measurement);
                    report.results.push(measurement);
                    cell
                }
                Err(error) => {
                    problems.push(format!("{run} failed: {error}"));
                    is_complete = false;
                    "FAILED".into()
                }
            }
        } else {
            "skipped: no f64".into()
        };
        table.set(run, cell);
        progress.advance();
    }
    drop(progress);

    // Neither output's failure may cost the other.
    let printed = terminal::print(&table.render(&report.hardware.devices));
    let saved = match destination {
        Some(destination) if is_complete => destination.save(&report),
        Some(destination) => Err(destination.left_alone()),
        None => Ok(()),
    };
    let failed_outputs = [printed, saved].into_iter().filter_map(Result::err);
    problems.extend(failed_outputs.map(|error| format!("{error:#}")));
    if !problems.is_empty() {
        bail!(problems.join("\nerror: "));
    }
    Ok(())
}

/// Times a run, and tells what is wrong with the output of the timed launches.
fn measure(run: &Run<'_>, effort: Effort) -> alpaka::Result<(Measurement, Option<String>)> {
    let queue = run.device.queue()?;
    let mut case = (run.workload.prepare)(&queue, run.size)?;
    let median_seconds = effort.median_seconds(&mut *case, &queue)?;
    let mismatch = case.first_mismatch(&queue)?;
    let measurement = Measurement {
        workload: run.workload.name.into(),
        device: run.device.id(),
        implementation: "alpaka".into(),
        size: run.size,
        samples: effort.samples,
        median_seconds,
        rate: (run.workload.work)(run.size) / median_seconds / 1e9,
        unit: run.workload.unit.into(),
        verified: mismatch.is_none(),
    };
    Ok((measurement, mismatch))
}
