//! Puts a workload and its baselines through the library's comparison.

use super::selection::Run;
use crate::baseline::{Baseline, BaselineCase};
use crate::workload::Case;
use alpaka::bench::{Comparison, Contender, measure_peak};
use alpaka::{Device, Error, Queue, Result};
use alpaka_report::{Gap, OURS, Report, Subject};
use std::time::{Duration, Instant};

/// Several times the largest caches, and little enough to fit beside what the pool keeps.
const LARGEST_PEAK_ARRAY: usize = 1 << 29;

/// A side that fails or is wrong is no error here: it goes into the report.
pub fn run(
    run: &Run<'_>,
    baselines: &mut [Baseline],
    quick: bool,
    report: &mut Report,
) -> Result<()> {
    let Run {
        workload,
        device,
        size,
    } = *run;
    let queue = &device.queue()?;
    let mut comparison = Comparison::new(queue, workload.name, size)
        .work((workload.work)(size), workload.unit)
        .quick(quick);
    let mut skip = |side: &str, reason: &str| {
        let subject = Subject::__new(workload.name, device.id(), side, size);
        report.gaps.push(Gap::__skipped(subject, reason.into()));
    };
    if workload.runs_on(device.properties()) {
        let case = (workload.prepare)(queue, size);
        comparison = comparison.contender(OURS, Ours { queue, case });
        for baseline in baselines.iter_mut().filter(|it| it.has(device)) {
            if !baseline.runs(workload, device) {
                skip(baseline.name(), "not written");
                continue;
            }
            let name = baseline.name().to_owned();
            let case = baseline.prepare(workload, device, size).map_err(foreign);
            comparison = comparison.contender(&name, Theirs(case));
        }
    } else {
        skip(OURS, "no f64");
    }
    let known = report.problems().len();
    match comparison.run(report) {
        Err(error) if report.problems().len() == known => Err(error),
        _ => Ok(()),
    }
}

/// On arrays like those of the workloads that are set against it, so that both meet the same caches.
pub fn peak(device: &Device, runs: &[Run<'_>], report: &mut Report) -> Result<()> {
    let own =
        (runs.iter()).filter(|run| run.device.id() == device.id() && run.workload.unit == "GB/s");
    let Some(elements) = own.map(|run| run.size).max() else {
        return Ok(());
    };
    let bytes = elements.saturating_mul(size_of::<f32>());
    measure_peak(&device.queue()?, bytes.min(LARGEST_PEAK_ARRAY), report).map(drop)
}

/// A side that could not be prepared fails at its first batch.
fn prepared<T>(case: &mut Result<T>) -> Result<&mut T> {
    case.as_mut().map_err(|error| error.clone())
}

fn foreign(error: anyhow::Error) -> Error {
    Error::host(format!("{error:#}"))
}

struct Ours<'a> {
    queue: &'a Queue,
    case: Result<Box<dyn Case>>,
}

impl Contender for Ours<'_> {
    fn batch(&mut self, launches: u32) -> Result<Duration> {
        let (case, start) = (prepared(&mut self.case)?, Instant::now());
        let launched = (0..launches).try_for_each(|_| case.launch(self.queue));
        launched.and(self.queue.wait()).map(|()| start.elapsed())
    }

    fn first_mismatch(&mut self) -> Result<Option<String>> {
        prepared(&mut self.case)?.first_mismatch(self.queue)
    }
}

struct Theirs<'a>(Result<BaselineCase<'a>>);

impl Contender for Theirs<'_> {
    fn batch(&mut self, launches: u32) -> Result<Duration> {
        prepared(&mut self.0)?.batch(launches).map_err(foreign)
    }

    fn first_mismatch(&mut self) -> Result<Option<String>> {
        prepared(&mut self.0)?.first_mismatch().map_err(foreign)
    }

    fn tuning(&self) -> Option<String> {
        let tuning = self.0.as_ref().ok()?.tuning();
        (!tuning.is_empty()).then(|| tuning.into())
    }
}
