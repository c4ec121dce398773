//! The mean of several ratios. It is of kernels alone, and the worst stands beside it.

use crate::format::geometric_mean;
use serde::Serialize;

/// Whether a workload times a kernel. The others time the driver and the bus, and would sway a mean.
pub fn is_kernel(workload: &str) -> bool {
    !["upload", "download", "launch-queued", "launch-awaited"].contains(&workload)
}

#[derive(Clone, Copy, Serialize)]
pub struct Ratio<'a> {
    pub workload: &'a str,
    pub size: usize,
    pub ratio: f64,
}

#[derive(Clone, Copy, Serialize)]
pub struct Summary<'a> {
    pub count: usize,
    pub geometric_mean: f64,
    pub worst: Ratio<'a>,
}

impl<'a> Summary<'a> {
    /// Nothing if none of them is a kernel's.
    pub fn of_kernels(ratios: impl IntoIterator<Item = Ratio<'a>>) -> Option<Self> {
        let kernels = Vec::from_iter(ratios.into_iter().filter(|each| is_kernel(each.workload)));
        Some(Self {
            worst: *kernels.iter().min_by(|a, b| a.ratio.total_cmp(&b.ratio))?,
            count: kernels.len(),
            geometric_mean: geometric_mean(kernels.iter().map(|each| each.ratio)),
        })
    }

    /// Such as "23 kernels".
    pub fn kernels(&self) -> String {
        let ending = if self.count == 1 { "" } else { "s" };
        format!("{} kernel{ending}", self.count)
    }
}
