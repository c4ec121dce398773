//! The programs in `benches/baselines` give right results, and one that misbehaves gives an error.
#![cfg(unix)]

use crate::checks::{SIZES, affordable};
use alpaka::prelude::*;
use alpaka_cli::baseline::Baseline;
use alpaka_cli::workload::ALL;
use alpaka_report::Group;
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../benches/baselines");

/// Some variants need whole vectors and tiles, as the last size has in any number of dimensions.
const SHAPES: [usize; 3] = [SIZES[0], SIZES[1], 1 << 18];

fn cpu() -> Result<Device> {
    Ok(Cpu::device(0)?.to_any())
}

/// A shell script. A child writes it: a file that this process has open may be too busy to run.
fn script(folder: &Path, body: &str) -> Result<PathBuf> {
    let path = folder.join("baseline");
    let write = r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#;
    let mut shell = Command::new("sh");
    let written = shell.args(["-c", write]).arg(&path).arg(body).status()?;
    assert!(written.success());
    Ok(path)
}

/// Runs each workload in the variants with these numbers, which spares the time of a sweep.
fn is_right(name: &str, device: &Device, variants: &[usize], sizes: &[usize]) -> Result<()> {
    let builds = Path::new(env!("CARGO_TARGET_TMPDIR")).join("baselines");
    let mut build = Command::new(format!("{SOURCES}/build.sh"));
    assert!(build.arg(name).arg(&builds).status()?.success());
    for variant in variants {
        let folder = tempfile::tempdir()?;
        let program = builds.join(name);
        // Other tests need the cores that idle threads would spin on.
        let body =
            format!("ALPAKA_BASELINE_VARIANT={variant} OMP_WAIT_POLICY=passive exec {program:?}");
        let mut baseline = Baseline::start(&script(folder.path(), &body)?)?;
        assert_eq!(baseline.name(), name);
        for workload in ALL {
            let is_expected = matches!(
                (Group::of(workload.name).name, name),
                ("suite", _) | ("apps", "cuda") | (_, "openmp-tuned")
            );
            assert_eq!(
                baseline.runs(workload, device),
                is_expected,
                "{}",
                workload.name
            );
            if !is_expected {
                continue;
            }
            for size in sizes.iter().map(|&size| affordable(workload, size)) {
                let mut case = baseline.prepare(workload, device, size)?;
                let context = format!("{} of {size}, {}", workload.name, case.tuning());
                assert!(case.first_mismatch()?.is_some(), "{context}");
                case.batch(2)?;
                assert_eq!(case.first_mismatch()?, None, "{context}");
            }
        }
    }
    Ok(())
}

#[test]
fn tuned_openmp_is_right() -> Result<()> {
    is_right("openmp-tuned", &cpu()?, &[0, 3], &SIZES)
}

#[test]
fn plain_openmp_is_right() -> Result<()> {
    is_right("openmp-plain", &cpu()?, &[1], &SIZES)
}

#[test]
#[ignore = "needs OpenCL on the CPU, and compiles for a minute"]
fn opencl_c_is_right() -> Result<()> {
    is_right("opencl-c", &cpu()?, &[0, 1, 2, 3, 4, 5], &SHAPES)
}

#[test]
#[cfg(feature = "cuda")]
#[ignore = "needs nvcc and an NVIDIA GPU"]
fn cuda_is_right() -> Result<()> {
    let device = &alpaka::select_devices("cuda:0")?[0];
    // The stencils have six kernels of six block shapes each.
    is_right("cuda", device, &[0, 7, 14, 21, 28, 35], &SHAPES)
}

/// It has `copy-f32` on the CPU, and does `on_prepare` when it is asked for that.
fn fake(folder: &Path, on_prepare: &str) -> Result<Baseline> {
    let body = format!(
        "while read -r verb rest; do case $verb in
            workloads) echo ok copy-f32 ;;
            devices) echo ok cpu:0 ;;
            prepare) head -c 4 >/dev/null; {on_prepare} ;;
            output) printf 'ok\\nabcd' ;;
            *) echo ok fake ;;
        esac; done"
    );
    Baseline::start(&script(folder, &body)?)
}

#[test]
fn a_baseline_runs_only_what_it_lists_and_is_not_believed() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut baseline = fake(folder.path(), "echo ok")?;
    assert!(baseline.runs(&ALL[0], &cpu()?));
    assert!(!baseline.runs(&ALL[1], &cpu()?));
    assert!(!baseline.runs(&ALL[0], &alpaka::select_devices("sim")?[0]));
    assert!(baseline.prepare(&ALL[1], &cpu()?, 1).is_err());
    let mut case = baseline.prepare(&ALL[0], &cpu()?, 1)?;
    assert!(case.batch(1).unwrap_err().to_string().contains("\"fake\""));
    assert!(case.first_mismatch()?.unwrap().starts_with("element 0"));
    Ok(())
}

#[test]
fn a_baseline_that_has_died_is_started_again() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let once = r#"mkdir "$0.died" 2>/dev/null && exit 7; echo ok revived"#;
    let mut baseline = fake(folder.path(), once)?;
    let error = baseline.prepare(&ALL[0], &cpu()?, 1).err().unwrap();
    assert!(error.to_string().contains("exit status 7"), "{error}");
    assert_eq!(baseline.prepare(&ALL[0], &cpu()?, 1)?.tuning(), "revived");
    Ok(())
}

#[test]
fn another_program_is_refused_by_name() {
    for program in ["cat", "yes", "true", "./no-such-program"] {
        let error = Baseline::start(program.as_ref()).err().unwrap();
        assert!(error.to_string().contains(program), "{error}");
    }
}

#[test]
fn the_script_fails_without_any_compiler() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut run = Command::new(format!("{SOURCES}/run.sh"));
    run.arg(env!("CARGO_BIN_EXE_alpaka"))
        .env("ALPAKA_BASELINE_DIR", folder.path())
        .env("ALPAKA_BASELINES", "opencl-c,openmp-plain")
        .env("CXX", "no-such-compiler");
    let error = crate::error_of(&mut run);
    assert!(error.contains("opencl-c: skipped, as no-such-compiler"));
    assert!(error.contains("no baseline can be built"));
    Ok(())
}
