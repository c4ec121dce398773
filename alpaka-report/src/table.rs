//! The results as text: the devices side by side, then each device beside its baselines.

use crate::format::{self, columns, printable};
use crate::group::is_kernel;
use crate::summary::Summary;
use crate::{Group, OURS, Report, Subject, distinct};
use std::fmt;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for device in &self.hardware.devices {
            let line = format!("{}  {} ({})", device.id, device.name, device.runtime);
            writeln!(f, "{}", printable(&line))?;
        }
        for baseline in &self.baselines {
            let line = format!("{}  {}", baseline.name, baseline.build);
            writeln!(f, "{}", printable(&line))?;
        }
        write!(f, "\n{}", self.devices_table())?;
        for device in &self.hardware.devices {
            if let Some(table) = self.baselines_table(&device.id) {
                let id = printable(&device.id);
                write!(
                    f,
                    "\nOn {id}; a ratio is {OURS}'s rate over the baseline's\n\n{table}"
                )?;
            }
        }
        Ok(())
    }
}

impl Report {
    fn devices_table(&self) -> String {
        let ids = self.hardware.devices.iter().map(|device| device.id.clone());
        let mut lines = vec![heading(ids.clone())];
        for row in rows(self.subjects()) {
            let on = |device| {
                self.cell(&Subject {
                    device,
                    ..row.by(OURS)
                })
            };
            lines.push(self.line(row, ids.clone().map(on)));
        }
        columns(&lines, 1)
    }

    fn baselines_table(&self, device: &str) -> Option<String> {
        let theirs = || {
            (self.subjects()).filter(|each| each.device == device && each.implementation != OURS)
        };
        let names = distinct(theirs().map(|subject| &*subject.implementation));
        if names.is_empty() {
            return None;
        }
        let titles = names.iter().flat_map(|&name| [name, "ratio"]);
        let mut lines = vec![heading([OURS].into_iter().chain(titles).map(String::from))];
        let ratio = |ratio: Option<f64>| ratio.map_or("-".into(), format::ratio);
        let line = |row: &Subject| {
            let subjects = names.iter().map(|name| row.by(name));
            let cells = subjects.flat_map(|each| [self.cell(&each), ratio(self.ratio(&each))]);
            self.line(row, [self.cell(&row.by(OURS))].into_iter().chain(cells))
        };
        let ratios = self.ratios();
        for &group in Group::ALL {
            let kernels = rows(theirs().filter(|each| group.counts(&each.workload)));
            if kernels.is_empty() {
                continue;
            }
            let start = |title| Vec::from([title, "", "", ""].map(String::from));
            let (mut means, mut worsts) = (start("geometric mean"), start("worst"));
            for &name in &names {
                let own = (ratios.iter()).find(|own| (own.device, own.baseline) == (device, name));
                let own = own.and_then(|own| Summary::of(group, &own.workloads));
                means.push(own.map_or(String::new(), |own| own.kernels()));
                means.push(ratio(own.map(|own| own.geometric_mean)));
                worsts.push(own.map_or("", |own| own.worst.workload).into());
                worsts.push(ratio(own.map(|own| own.worst.ratio)));
            }
            lines.extend(kernels.into_iter().map(line).chain([means, worsts]));
        }
        let others = rows(theirs().filter(|each| !is_kernel(&each.workload)));
        lines.extend(others.into_iter().map(line));
        Some(columns(&lines, 1))
    }

    fn line(&self, row: &Subject, cells: impl Iterator<Item = String>) -> Vec<String> {
        let any = (self.results.iter()).find(|result| result.subject.workload == row.workload);
        let unit = any.map_or("-", |result| &result.unit);
        let start = [row.workload.clone(), row.size.to_string(), unit.into()];
        start.into_iter().chain(cells).collect()
    }

    /// A wrong result has no rate worth showing.
    pub(crate) fn cell(&self, subject: &Subject) -> String {
        let gap = self.gaps.iter().find(|gap| gap.subject == *subject);
        match (self.result(subject), gap) {
            (Some(result), _) if result.verified => format::rate(result.rate),
            (Some(_), _) => "WRONG".into(),
            (_, Some(gap)) if gap.failed => "FAILED".into(),
            (_, Some(gap)) => format!("skipped: {}", gap.reason),
            (None, None) => "-".into(),
        }
    }
}

fn heading(titles: impl Iterator<Item = String>) -> Vec<String> {
    let start = ["workload", "size", "unit"].map(String::from);
    start.into_iter().chain(titles).collect()
}

/// One subject for each workload and size, with the sizes of a workload together and rising.
fn rows<'a>(subjects: impl Iterator<Item = &'a Subject>) -> Vec<&'a Subject> {
    let mut rows: Vec<_> = subjects.collect();
    let workloads = distinct(rows.iter().map(|row| &row.workload));
    let place = |row: &&Subject| {
        let workload = workloads.iter().position(|&name| *name == row.workload);
        (workload, row.size)
    };
    rows.sort_by_key(place);
    rows.dedup_by_key(|row| place(row));
    rows
}
