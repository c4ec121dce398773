//! `alpaka compare`.

use crate::terminal;
use alpaka_report::{Changes, Report, Verdict};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Options {
    /// The earlier results
    old: PathBuf,
    /// The later results
    new: PathBuf,
    /// The least difference that counts as a change; runs differ by more than their own samples show
    #[arg(long, value_name = "PERCENT", default_value = "5", value_parser = parse_percent, allow_negative_numbers = true)]
    threshold: f64,
    /// Fail if a result is slower or broken
    #[arg(long)]
    check: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let (old, new) = (read(&options.old)?, read(&options.new)?);
    let changes = Changes::between(&old, &new, options.threshold).with_context(|| {
        let first = |report: &Report| {
            report
                .subjects()
                .next()
                .map_or("nothing".into(), |it| format!("{:?}", it.to_string()))
        };
        format!(
            "the files have no result in common: one starts with {}, and the other with {}",
            first(&old),
            first(&new)
        )
    })?;
    terminal::print(&changes.to_string())?;
    let is_worse = |verdict: &Verdict| matches!(verdict, Verdict::Slower | Verdict::Broken);
    let worse = changes.verdicts().filter(is_worse).count();
    ensure!(
        !options.check || worse == 0,
        "--check: results that are slower or broken: {worse}"
    );
    Ok(())
}

fn read(path: &Path) -> Result<Report> {
    let read = || -> Result<Report> {
        let bytes = std::fs::read(path)?;
        // It heeds a byte order mark, as Windows' shells and editors write one.
        Ok(Report::from_json(&encoding_rs::UTF_8.decode(&bytes).0)?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches('%').parse::<f64>() {
        Ok(percent) if percent >= 0.0 && percent.is_finite() => Ok(percent / 100.0),
        _ => Err("write a percentage of 0 or more, such as 2.5"),
    }
}
