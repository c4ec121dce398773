//! What changed between two reports, and what of that is noise.

use crate::format::{self, columns, printable};
use crate::summary::{Ratio, Summary};
use crate::{DeviceFacts, Measurement, Report, Subject, distinct};
use std::fmt;

/// The differences between two reports. It prints as a table.
pub struct Changes<'a> {
    reports: [&'a Report; 2],
    threshold: f64,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    subject: &'a Subject,
    verdict: Verdict,
    /// The new rate over the old, if both are right.
    ratio: Option<f64>,
}

/// What became of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Beyond the threshold and the spread.
    Faster,
    /// Beyond the threshold and the spread.
    Slower,
    /// Within the threshold.
    Same,
    /// Beyond the threshold, but within the spread.
    Noise,
    /// The new result is wrong, or its run failed.
    Broken,
    /// Only the old one is.
    Mended,
    /// Their rates count different things.
    OtherUnit,
    /// Only the new report has it.
    Added,
    /// Only the old report has it.
    Removed,
}

impl Verdict {
    fn word(self) -> &'static str {
        match self {
            Self::Faster => "faster",
            Self::Slower => "SLOWER",
            Self::Same => "same",
            Self::Noise => "noise",
            Self::Broken => "BROKEN",
            Self::Mended => "mended",
            Self::OtherUnit => "other unit",
            Self::Added => "only new",
            Self::Removed => "only old",
        }
    }
}

impl<'a> Changes<'a> {
    /// A rate has changed if one is above the other by more than the share `threshold`, and by more than
    /// their spread. There are no changes to tell if the reports have nothing in common.
    pub fn between(old: &'a Report, new: &'a Report, threshold: f64) -> Option<Self> {
        let row = |subject: &'a Subject| {
            let (verdict, ratio) = match [old, new].map(|report| outcome(report, subject)) {
                [None, None] => return None,
                [_, Some(Err(()))] => (Verdict::Broken, None),
                [Some(_), None] => (Verdict::Removed, None),
                [None, Some(_)] => (Verdict::Added, None),
                [Some(Err(())), Some(_)] => (Verdict::Mended, None),
                [Some(Ok(old)), Some(Ok(new))] if old.unit != new.unit => {
                    (Verdict::OtherUnit, None)
                }
                [Some(Ok(old)), Some(Ok(new))] => {
                    (judge(old, new, threshold), Some(new.rate / old.rate))
                }
            };
            Some(Row {
                subject,
                verdict,
                ratio,
            })
        };
        let subjects = distinct(new.subjects().chain(old.subjects()));
        let is_shared = |subject| old.subjects().any(|other| other == subject);
        new.subjects().any(is_shared).then(|| Self {
            reports: [old, new],
            threshold,
            rows: subjects.into_iter().filter_map(row).collect(),
        })
    }

    /// What became of each result of either report.
    pub fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.rows.iter().map(|row| row.verdict)
    }

    fn table(&self) -> String {
        let titles = "workload,device,code,verdict,size,unit,old,spread,new,spread,change";
        let mut lines = vec![titles.split(',').map(String::from).collect()];
        for &Row {
            subject,
            verdict,
            ratio,
        } in &self.rows
        {
            let [old, new] = self.reports.map(|report| report.result(subject));
            let mut line = vec![
                subject.workload.clone(),
                subject.device.clone(),
                subject.implementation.clone(),
                verdict.word().into(),
                subject.size.to_string(),
                new.or(old).map_or("-", |result| &result.unit).into(),
            ];
            for (report, result) in self.reports.into_iter().zip([old, new]) {
                let spread = result
                    .filter(|it| it.verified)
                    .and_then(Measurement::spread);
                line.extend([report.cell(subject), format::spread(spread)]);
            }
            line.push(ratio.map_or("-".into(), percent));
            lines.push(line);
        }
        columns(&lines, 4)
    }

    /// What differs besides the code, and so may be the cause.
    fn caveats(&self) -> Vec<String> {
        let [old, new] = self.reports;
        let describe = |device: &DeviceFacts| {
            let DeviceFacts {
                name,
                runtime,
                compute_units,
                ..
            } = device;
            format!("{name} ({runtime}, {compute_units} compute units)")
        };
        let devices = (new.hardware.devices.iter())
            .filter_map(|now| Some((&now.id, describe(old.device(&now.id)?), describe(now))));
        let builds = new.baselines.iter().filter_map(|now| {
            let then = old.baselines.iter().find(|then| then.name == now.name)?;
            Some((&now.name, then.build.clone(), now.build.clone()))
        });
        let mut caveats: Vec<_> = (devices.chain(builds))
            .filter(|(_, then, now)| then != now)
            .map(|(name, then, now)| format!("{name} was {then}, and is now {now}"))
            .collect();
        for (age, report) in ["old", "new"].into_iter().zip(self.reports) {
            caveats.extend(
                (report.caveats.iter()).map(|caveat| format!("in the {age} file, {caveat}")),
            );
            if report.results.iter().any(|it| it.interval().is_none()) {
                caveats.push(format!(
                    "the {age} file has results without their samples, so its noise may pass for a change"
                ));
            }
        }
        caveats
    }
}

/// An error stands for a wrong result too.
fn outcome<'a>(report: &'a Report, subject: &Subject) -> Option<Result<&'a Measurement, ()>> {
    let has_failed = (report.gaps.iter()).any(|gap| gap.failed && gap.subject == *subject);
    match report.result(subject) {
        Some(result) if result.verified => Some(Ok(result)),
        wrong => (wrong.is_some() || has_failed).then_some(Err(())),
    }
}

fn judge(old: &Measurement, new: &Measurement, threshold: f64) -> Verdict {
    let (verdict, [slow, fast]) = match new.rate > old.rate {
        true => (Verdict::Faster, [old, new]),
        false => (Verdict::Slower, [new, old]),
    };
    let interval = |result: &Measurement| result.interval().unwrap_or([result.rate; 2]);
    if fast.rate <= slow.rate * (1.0 + threshold) {
        Verdict::Same
    } else if interval(fast)[0] <= interval(slow)[1] {
        Verdict::Noise
    } else {
        verdict
    }
}

fn percent(ratio: f64) -> String {
    format!("{:+.1}%", (ratio - 1.0) * 100.0)
}

impl fmt::Display for Changes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.table())?;
        let side =
            |row: &Row<'_>| format!("{} on {}", row.subject.implementation, row.subject.device);
        let compared = || self.rows.iter().filter(|row| row.ratio.is_some());
        for name in distinct(compared().map(side)) {
            let own = compared().filter(|row| side(row) == name);
            let ratios = own.filter_map(|row| {
                Some(Ratio {
                    workload: &row.subject.workload,
                    size: row.subject.size,
                    ratio: row.ratio?,
                })
            });
            for summary in Summary::of_groups(&Vec::from_iter(ratios)) {
                writeln!(
                    f,
                    "{}: {} in the geometric mean of {}; the worst is {}, {}",
                    printable(&name),
                    percent(summary.geometric_mean),
                    summary.kernels(),
                    printable(summary.worst.workload),
                    percent(summary.worst.ratio)
                )?;
            }
        }
        let count = |verdict: Verdict| {
            let count = self.verdicts().filter(|&other| other == verdict).count();
            format!("{count} {}", verdict.word())
        };
        let counts: Vec<_> = distinct(self.verdicts()).into_iter().map(count).collect();
        let threshold = self.threshold * 100.0;
        writeln!(
            f,
            "{}; a change is beyond both {threshold:.1}% and the spread",
            counts.join(", ")
        )?;
        (self.caveats().iter()).try_for_each(|caveat| writeln!(f, "note: {}", printable(caveat)))
    }
}
