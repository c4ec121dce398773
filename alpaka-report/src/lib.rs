//! Benchmark results, as text, JSON and a page of charts. It measures nothing itself.
//!
//! People keep the JSON files, so a field is never removed, renamed or given another meaning, and a new
//! one has a default. `docs/tool.md` defines each one.

#![forbid(unsafe_code)]

mod changes;
mod format;
mod group;
mod html;
mod json;
mod ratios;
mod summary;
mod table;

pub use changes::{Changes, Verdict};
pub use group::Group;
pub use json::ReadError;

use serde::{Deserialize, Serialize};

/// The implementation that the others, the baselines, are compared with.
pub const OURS: &str = "alpaka";

/// Results, and the hardware that gave them. It prints as a table with the devices side by side.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// What was measured.
    pub hardware: Hardware,
    /// How the baselines were built, where that is known.
    #[serde(default)]
    pub baselines: Vec<Build>,
    /// In the order in which they were taken.
    pub results: Vec<Measurement>,
    /// What has no result.
    #[serde(default)]
    pub gaps: Vec<Gap>,
    /// What a reader should know before quoting it, such as that the build was not optimised.
    #[serde(default)]
    pub caveats: Vec<String>,
}

/// A machine. The default is this one, with no devices yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hardware {
    /// As Rust names it, such as `linux`.
    pub os: String,
    /// As Rust names it, such as `x86_64`.
    pub arch: String,
    /// Those that were measured.
    pub devices: Vec<DeviceFacts>,
}

/// A device's properties.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeviceFacts {
    /// Such as `cuda:0`.
    pub id: String,
    /// The maker's name for it.
    pub name: String,
    /// `gpu`, `cpu`, `accelerator` or `custom`.
    pub kind: String,
    /// The driver and its version, or the instruction set.
    pub runtime: String,
    /// Cores or multiprocessors.
    pub compute_units: usize,
    /// Its memory, where known.
    pub memory_bytes: Option<u64>,
    /// Whether it has `f64`.
    pub has_f64: bool,
    /// Its memory's bandwidth, if that was measured.
    pub peak: Option<Peak>,
}

/// The best rate of some plain passes over memory.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Peak {
    /// In GB/s.
    pub rate: f64,
    /// The size of each array.
    pub array_bytes: u64,
}

/// A baseline's compiler and flags.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Build {
    /// The baseline.
    pub name: String,
    /// In its own words.
    pub build: String,
}

/// What a result is of. A report has each once.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Subject {
    /// Such as `triad-f32`.
    pub workload: String,
    /// The `id` of one of the devices.
    pub device: String,
    /// Whose code ran: `alpaka`, or a baseline.
    pub implementation: String,
    /// The number of elements.
    pub size: usize,
}

/// One result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measurement {
    /// What it is of.
    #[serde(flatten)]
    pub subject: Subject,
    /// How many batches were timed.
    pub samples: usize,
    /// The time of one launch in each. The oldest files have none.
    #[serde(default)]
    pub sample_seconds: Vec<f64>,
    /// The time of one launch in the median batch.
    pub median_seconds: f64,
    /// The work of one launch over that time.
    pub rate: f64,
    /// Of the rate, such as `GB/s`.
    pub unit: String,
    /// Whether the output passed its check.
    pub verified: bool,
    /// If not, the first difference.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mismatch: Option<String>,
    /// What a baseline's own sweep chose, such as a block size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tuning: Option<String>,
}

/// A result that is missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gap {
    /// What it would be of.
    #[serde(flatten)]
    pub subject: Subject,
    /// Whether it met an error. Otherwise it was skipped.
    pub failed: bool,
    /// The error, or what the device or the baseline lacks.
    pub reason: String,
}

impl Default for Hardware {
    fn default() -> Self {
        Self {
            os: std::env::consts::OS.into(),
            arch: std::env::consts::ARCH.into(),
            devices: Vec::new(),
        }
    }
}

impl Report {
    /// A sentence for each result that is wrong, and each run that failed.
    pub fn problems(&self) -> Vec<String> {
        let wrong = (self.results.iter().filter(|result| !result.verified)).map(|result| {
            let how = result.mismatch.as_deref().unwrap_or("its check failed");
            format!("{} is wrong: {how}", result.subject)
        });
        let failed = (self.gaps.iter().filter(|gap| gap.failed))
            .map(|gap| format!("{} failed: {}", gap.subject, gap.reason));
        wrong.chain(failed).collect()
    }

    /// Those of the results and of the gaps.
    pub fn subjects(&self) -> impl Iterator<Item = &Subject> {
        let results = self.results.iter().map(|result| &result.subject);
        results.chain(self.gaps.iter().map(|gap| &gap.subject))
    }

    fn result(&self, subject: &Subject) -> Option<&Measurement> {
        (self.results.iter()).find(|result| result.subject == *subject)
    }

    fn device(&self, id: &str) -> Option<&DeviceFacts> {
        self.hardware.devices.iter().find(|device| device.id == id)
    }

    /// The results at the largest size that their workload has on their device. The others are a sweep.
    fn main_results(&self) -> impl Iterator<Item = &Measurement> {
        self.results.iter().filter(|Measurement { subject, .. }| {
            !self.subjects().any(|other| {
                other.size > subject.size
                    && (&other.workload, &other.device) == (&subject.workload, &subject.device)
            })
        })
    }
}

impl DeviceFacts {
    #[doc(hidden)]
    pub fn __new(
        id: String,
        name: String,
        kind: String,
        runtime: String,
        compute_units: usize,
        memory_bytes: Option<u64>,
        has_f64: bool,
    ) -> Self {
        Self {
            id,
            name,
            kind,
            runtime,
            compute_units,
            memory_bytes,
            has_f64,
            peak: None,
        }
    }
}

impl Peak {
    #[doc(hidden)]
    pub fn __new(rate: f64, array_bytes: u64) -> Self {
        Self { rate, array_bytes }
    }
}

impl Build {
    #[doc(hidden)]
    pub fn __new(name: &str, build: &str) -> Self {
        Self {
            name: name.into(),
            build: build.into(),
        }
    }
}

impl Gap {
    #[doc(hidden)]
    pub fn __failed(subject: Subject, reason: String) -> Self {
        Self {
            subject,
            failed: true,
            reason,
        }
    }

    #[doc(hidden)]
    pub fn __skipped(subject: Subject, reason: String) -> Self {
        Self {
            subject,
            failed: false,
            reason,
        }
    }
}

impl Subject {
    #[doc(hidden)]
    pub fn __new(workload: &str, device: String, implementation: &str, size: usize) -> Self {
        Self {
            workload: workload.into(),
            device,
            implementation: implementation.into(),
            size,
        }
    }

    fn by(&self, implementation: &str) -> Self {
        Self {
            implementation: implementation.into(),
            ..self.clone()
        }
    }
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} on {}", self.workload, self.device)?;
        if self.implementation != OURS {
            write!(f, " by {}", self.implementation)?;
        }
        write!(f, " at size {}", self.size)
    }
}

impl Measurement {
    #[doc(hidden)]
    pub fn __new(
        subject: Subject,
        sample_seconds: Vec<f64>,
        median_seconds: f64,
        rate: f64,
        unit: String,
        mismatch: Option<String>,
        tuning: Option<String>,
    ) -> Self {
        Self {
            subject,
            samples: sample_seconds.len(),
            sample_seconds,
            median_seconds,
            rate,
            unit,
            verified: mismatch.is_none(),
            mismatch,
            tuning,
        }
    }

    /// The rate of each sample, the slowest first.
    fn sample_rates(&self) -> Vec<f64> {
        let rate = |seconds| self.rate * self.median_seconds / seconds;
        let mut rates: Vec<_> = self.sample_seconds.iter().map(rate).collect();
        rates.sort_by(f64::total_cmp);
        rates
    }

    /// The two samples' rates between which the true median lies, about nine times in ten whatever the
    /// distribution: the outermost of 5, and the third from each end of 11.
    fn interval(&self) -> Option<[f64; 2]> {
        let rates = self.sample_rates();
        let outside = rates.len().checked_sub(3)? / 4;
        Some([rates[outside], rates[rates.len() - 1 - outside]])
    }

    /// Half that interval, as a share of the rate.
    fn spread(&self) -> Option<f64> {
        let [low, high] = self.interval()?;
        Some((high - low) / 2.0 / self.rate)
    }
}

/// Each item once, in the order in which they first appear.
fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}
