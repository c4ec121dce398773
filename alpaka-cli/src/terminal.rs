//! Output that does not panic on a closed pipe, as `println!` does.

use anyhow::{Context, Result};
use std::fmt::Display;
use std::io::{self, Write};

/// Writes a command's result to standard output.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
        .context("cannot write to standard output")
}

/// Writes a line to standard error. If that is closed, there is nobody left to tell.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}
