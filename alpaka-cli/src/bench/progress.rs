//! Progress on standard error: a bar on a terminal, and a line for each run in a log.

use crate::terminal;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Display;

pub struct Progress {
    bar: ProgressBar,
    runs: usize,
}

impl Progress {
    pub fn new(runs: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new(runs as u64)
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        Self { bar, runs }
    }

    pub fn start(&self, run: impl Display) {
        if self.bar.is_hidden() {
            terminal::note(format_args!(
                "[{}/{}] {run}",
                self.bar.position() + 1,
                self.runs
            ));
        }
        self.bar.set_message(run.to_string());
    }

    pub fn advance(&self) {
        self.bar.inc(1);
    }
}
