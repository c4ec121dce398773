//! `alpaka bench`.

mod destination;
mod measure;
mod progress;
mod selection;

use crate::baseline::Baseline;
use crate::terminal;
use crate::workload::Workload;
use alpaka::Device;
use alpaka_report::{Build, Report};
use anyhow::{Context, Result, bail, ensure};
use destination::Destination;
use progress::Progress;
use selection::Run;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// Take small sizes and few samples: a check in seconds, not figures to quote
    #[arg(long)]
    quick: bool,
    /// The devices, such as cuda:1,cpu [default: ALPAKA_DEVICE, or all but the simulator]
    #[arg(long, value_name = "LIST")]
    device: Vec<String>,
    /// The workloads, such as triad-f32,dot; a group (such as apps or suite), a kernel or a type alone means all that have it [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    workload: Vec<String>,
    /// The number of elements; repeat it for several sizes [default: each workload's own]
    #[arg(long, value_name = "N", value_parser = selection::parse_size, allow_negative_numbers = true)]
    size: Vec<usize>,
    /// Also run each workload at a quarter of its size, a sixteenth and so on, down to 1024
    #[arg(long)]
    sweep: bool,
    /// Time this program in turn with alpaka, and show the ratios; repeat it for several
    #[arg(long, value_name = "PROGRAM")]
    baseline: Vec<PathBuf>,
    /// Also write the results to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also write a page of charts. This measures peak bandwidth and, without --size, sweeps the first workload
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(options: &Options, workloads: &[Workload]) -> Result<()> {
    let workloads = selection::workloads(workloads, &options.workload)?;
    let devices = selection::devices(&options.device)?;
    let runs = selection::runs(&workloads, &devices, options)?;
    let checked = |option, path: &Option<PathBuf>| {
        (path.as_ref().map(|path| Destination::new(option, path))).transpose()
    };
    let json = checked("--json", &options.json)?;
    let html = checked("--html", &options.html)?;
    if let (Some(json), Some(html)) = (&json, &html) {
        ensure!(
            !json.collides_with(html),
            "--json and --html name the same file"
        );
    }
    let mut baselines = selection::baselines(&options.baseline, &runs)?;
    if cfg!(debug_assertions) {
        terminal::note("warning: this is a debug build, so the CPU is slow; build with --release");
    }

    let mut report = Report::default();
    report.baselines.extend(
        baselines
            .iter()
            .map(|baseline| Build::__new(baseline.name(), baseline.build())),
    );
    let mut errors = measure_all(options, &runs, &devices, &mut baselines, &mut report);
    let is_complete = errors.is_empty() && report.gaps.iter().all(|gap| !gap.failed);

    // No output's failure may cost another.
    errors.extend(terminal::print(&report.to_string()).err());
    for (destination, text) in [(json, report.to_json()), (html, report.to_html())] {
        errors.extend(destination.and_then(|destination| match is_complete {
            true => destination.save(&text).err(),
            false => Some(destination.left_alone()),
        }));
    }
    let mut problems = report.problems();
    problems.extend(errors.iter().map(|error| format!("{error:#}")));
    if !problems.is_empty() {
        bail!(problems.join("\nerror: "));
    }
    Ok(())
}

/// Goes on after an error, and gives those that the report has no place for.
fn measure_all(
    options: &Options,
    runs: &[Run<'_>],
    devices: &[Device],
    baselines: &mut [Baseline],
    report: &mut Report,
) -> Vec<anyhow::Error> {
    let with_peak = if options.html.is_some() { devices } else { &[] };
    let (progress, mut errors) = (Progress::new(runs.len() + with_peak.len()), Vec::new());
    let mut step = |name: String, work: &mut dyn FnMut() -> alpaka::Result<()>| {
        progress.start(&name);
        errors.extend(work().with_context(|| format!("{name} failed")).err());
        progress.advance();
    };
    for run in runs {
        step(run.to_string(), &mut || {
            measure::run(run, baselines, options.quick, report)
        });
    }
    for device in with_peak {
        let name = format!("peak bandwidth of {}", device.id());
        step(name, &mut || measure::peak(device, runs, report));
    }
    errors
}
