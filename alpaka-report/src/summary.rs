//! The mean of several ratios. It is of one group's kernels alone, and the worst stands beside it.

use crate::Group;
use crate::format::geometric_mean;
use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
pub struct Ratio<'a> {
    pub workload: &'a str,
    pub size: usize,
    pub ratio: f64,
}

#[derive(Clone, Copy, Serialize)]
pub struct Summary<'a> {
    pub group: Group,
    pub count: usize,
    pub geometric_mean: f64,
    pub worst: Ratio<'a>,
}

impl<'a> Summary<'a> {
    /// One for each group that has a kernel among them.
    pub fn of_groups(ratios: &[Ratio<'a>]) -> Vec<Self> {
        Vec::from_iter(
            Group::ALL
                .iter()
                .filter_map(|&group| Self::of(group, ratios)),
        )
    }

    pub fn of(group: Group, ratios: &[Ratio<'a>]) -> Option<Self> {
        let kernels = Vec::from_iter(
            ratios
                .iter()
                .copied()
                .filter(|each| group.counts(each.workload)),
        );
        Some(Self {
            group,
            worst: *kernels.iter().min_by(|a, b| a.ratio.total_cmp(&b.ratio))?,
            count: kernels.len(),
            geometric_mean: geometric_mean(kernels.iter().map(|each| each.ratio)),
        })
    }

    /// Such as "23 kernels".
    pub fn kernels(&self) -> String {
        let ending = if self.count == 1 { "" } else { "s" };
        format!("{} {}{ending}", self.count, self.group.noun)
    }
}
