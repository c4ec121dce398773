//! The `alpaka` tool, as a user meets it.

mod bad_input;
mod baselines;
mod bench;
mod checks;
mod compare;
mod library;
mod ls;
mod page;
mod ratios;

use serde_json::Value;
use std::path::Path;
use std::process::Command;

/// The tool, on the CPU unless the arguments say otherwise.
fn alpaka(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_alpaka"));
    command
        .args(arguments.split_whitespace())
        .env("ALPAKA_DEVICE", "cpu");
    command
}

/// The standard output of a command that must succeed.
#[track_caller]
fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// The standard error of a command that must fail, without a panic.
#[track_caller]
fn error_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(
        matches!(output.status.code(), Some(1 | 2)),
        "{}: {error}",
        output.status
    );
    error
}

/// An empty file that is not open, since Windows may refuse to replace one that is.
fn empty_file() -> tempfile::TempPath {
    tempfile::NamedTempFile::new().unwrap().into_temp_path()
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The words of the first line that starts so.
#[track_caller]
fn words_of<'a>(text: &'a str, start: &str) -> Vec<&'a str> {
    let line = text.lines().find(|line| line.starts_with(start));
    line.expect(text).split_whitespace().collect()
}
