//! The stored form.

use crate::Report;
use crate::format::printable;
use crate::ratios::Ratios;
use serde::Serialize;
use serde_json::Value;
use std::collections::HashSet;
use std::fmt;

const VERSION: u64 = 1;

#[derive(Serialize)]
struct File<'a> {
    version: u64,
    #[serde(flatten)]
    report: &'a Report,
    /// For scripts. They follow from the results, and are not read back.
    ratios: Vec<Ratios<'a>>,
}

/// Why a text is not a report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError(String);

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.0))
    }
}

impl std::error::Error for ReadError {}

impl Report {
    /// The file of `alpaka bench --json`, which `alpaka compare` reads.
    pub fn to_json(&self) -> String {
        let file = File {
            version: VERSION,
            report: self,
            ratios: self.ratios(),
        };
        serde_json::to_string_pretty(&file).expect("all its keys are strings") + "\n"
    }

    /// Reads such a file, of this release or an earlier one.
    pub fn from_json(text: &str) -> Result<Self, ReadError> {
        read(text).map_err(ReadError)
    }
}

fn read(text: &str) -> Result<Report, String> {
    if text.trim().is_empty() {
        return Err("it is empty".into());
    }
    // The version comes first, as another one's fields may be anything.
    let value: Value = serde_json::from_str(text).map_err(|error| match error.is_eof() {
        true => format!("it is cut short: {error}"),
        false => format!("it is not the plain JSON that `alpaka bench --json` writes: {error}"),
    })?;
    match value.get("version") {
        Some(version) if *version == VERSION => {}
        Some(version) if version.as_u64() > Some(VERSION) => {
            return Err(format!(
                "its format has version {version}, and this release reads {VERSION}; use a newer release"
            ));
        }
        Some(version) => return Err(format!("its `version` is {version}, and not {VERSION}")),
        None => {
            return Err("it has no `version`, so `alpaka bench --json` did not write it".into());
        }
    }
    let report = serde_json::from_str(text).map_err(|error| error.to_string())?;
    check(&report)?;
    Ok(report)
}

fn check(report: &Report) -> Result<(), String> {
    let mut seen = HashSet::new();
    if let Some(subject) = report.subjects().find(|&subject| !seen.insert(subject)) {
        return Err(format!("it has {subject} twice"));
    }
    for result in &report.results {
        let subject = &result.subject;
        if report.device(&subject.device).is_none() {
            return Err(format!(
                "it has {subject}, but no such device in `hardware`"
            ));
        }
        let numbers = [
            ("rate", result.rate),
            ("median_seconds", result.median_seconds),
        ];
        let samples = (result.sample_seconds.iter()).map(|&time| ("sample_seconds", time));
        if let Some((field, value)) = numbers
            .into_iter()
            .chain(samples)
            .find(|pair| pair.1 <= 0.0)
        {
            return Err(format!(
                "`{field}` of {subject} is {value}, and must be above 0"
            ));
        }
    }
    Ok(())
}
