//! Our speed over each baseline's.

use crate::format::geometric_mean;
use crate::summary::{Ratio, Summary};
use crate::{Group, OURS, Report, Subject, distinct};
use serde::Serialize;

/// Against one baseline on one device.
#[derive(Serialize)]
pub struct Ratios<'a> {
    pub device: &'a str,
    pub baseline: &'a str,
    pub groups: Vec<Summary<'a>>,
    /// The suite's, where version 1 of the JSON has it.
    kernels: Option<Summary<'a>>,
    /// Of all the workloads. It is shown nowhere, but version 1 of the JSON has it with this meaning.
    geometric_mean: f64,
    pub workloads: Vec<Ratio<'a>>,
}

impl Report {
    /// Our rate over that of a baseline's result, if both are right.
    pub(crate) fn ratio(&self, baseline: &Subject) -> Option<f64> {
        let (ours, theirs) = (self.result(&baseline.by(OURS))?, self.result(baseline)?);
        (ours.verified && theirs.verified).then(|| ours.rate / theirs.rate)
    }

    /// A workload counts once, at its largest size, so that a sweep does not outvote the others.
    pub(crate) fn ratios(&self) -> Vec<Ratios<'_>> {
        let subjects = self.main_results().map(|result| &result.subject);
        let ratios: Vec<_> = (subjects.filter(|subject| subject.implementation != OURS))
            .filter_map(|subject| Some((subject, self.ratio(subject)?)))
            .map(|(subject, ratio)| {
                let (workload, size) = (&*subject.workload, subject.size);
                let pair = (&*subject.device, &*subject.implementation);
                (pair, (workload, size, ratio))
            })
            .collect();
        let against = |pair @ (device, baseline)| {
            let workloads: Vec<_> = (ratios.iter().filter(|ratio| ratio.0 == pair))
                .map(|&(_, (workload, size, ratio))| Ratio {
                    workload,
                    size,
                    ratio,
                })
                .collect();
            Ratios {
                device,
                baseline,
                groups: Summary::of_groups(&workloads),
                kernels: Summary::of(Group::SUITE, &workloads),
                geometric_mean: geometric_mean(workloads.iter().map(|each| each.ratio)),
                workloads,
            }
        };
        let pairs = distinct(ratios.iter().map(|ratio| ratio.0));
        pairs.into_iter().map(against).collect()
    }
}
