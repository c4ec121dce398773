//! The `alpaka` tool.

use std::process::ExitCode;

fn main() -> ExitCode {
    alpaka_cli::run(std::env::args_os(), alpaka_cli::workload::ALL)
}
