//! C programs against the header and the library. They need GCC, whose own runtime is the reference on the host.
//!
//! `cargo test` builds the example's library; `cargo test --test from_c` needs `cargo build --examples` first.

#[path = "../../tests/conformance/devices.rs"]
mod devices;

use alpaka::ApiKind;
use std::path::PathBuf;
use std::process::{Command, Output};
use tempfile::TempDir;

const HEADER: &str = include_str!("../include/openacc.h");
const ROUTINES: &str = include_str!("programs/routines.c");

struct Program(TempDir);

/// The folder of a library, which is near this test.
fn folder_of(library: &str) -> PathBuf {
    let test = std::env::current_exe().unwrap();
    let folders = [".", "../examples"].map(|folder| test.with_file_name(folder));
    let found = folders
        .into_iter()
        .find(|folder| folder.join(format!("lib{library}.so")).exists());
    found.unwrap_or_else(|| panic!("lib{library}.so is missing; run `cargo build --examples`"))
}

impl Program {
    /// With our header and this library, or else with GCC's.
    fn build(source: &str, library: Option<&str>, flags: &[&str]) -> Self {
        let program = Self(tempfile::tempdir().unwrap());
        let folder = program.0.path();
        std::fs::write(folder.join("main.c"), source).unwrap();
        let mut compile = Command::new("gcc");
        compile
            .current_dir(folder)
            .args(flags)
            .args(["main.c", "-Wall", "-Werror", "-pthread", "-I."]);
        match library {
            Some(library) => {
                std::fs::write(folder.join("openacc.h"), HEADER).unwrap();
                let home = folder_of(library);
                compile
                    .arg("-L")
                    .arg(&home)
                    .arg(format!("-l{library}"))
                    // Or cargo's `LD_LIBRARY_PATH` would come first, and may lead to a build with other features.
                    .arg("-Wl,--disable-new-dtags")
                    .args(["-Xlinker", "-rpath", "-Xlinker"])
                    .arg(home)
            }
            None => compile.arg("-lgomp"),
        };
        assert!(compile.status().expect("gcc").success());
        program
    }

    fn run(&self, variables: &[(&str, &str)], arguments: &[&str]) -> Output {
        let mut command = Command::new(self.0.path().join("a.out"));
        command
            .env_remove("ACC_DEVICE_TYPE")
            .env_remove("ACC_DEVICE_NUM");
        command
            .envs(variables.iter().copied())
            .args(arguments)
            .output()
            .unwrap()
    }

    #[track_caller]
    fn output(&self, variables: &[(&str, &str)]) -> String {
        let output = self.run(variables, &[]);
        assert!(output.status.success(), "{variables:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn fails(&self, variables: &[(&str, &str)], arguments: &[&str], words: &str) {
        let output = self.run(variables, arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && message.contains(words),
            "{arguments:?}: {output:?}"
        );
    }
}

fn routines() -> Program {
    Program::build(ROUTINES, Some("alpaka_openacc"), &[])
}

fn with_own_memory() -> impl Iterator<Item = String> {
    let devices = devices::all().into_iter();
    devices
        .filter(|device| device.properties().api != ApiKind::Cpu)
        .map(|device| device.id())
}

#[test]
fn the_host_behaves_as_gccs_does() {
    let (ours, theirs, host) = (
        routines(),
        Program::build(ROUTINES, None, &[]),
        [("ACC_DEVICE_TYPE", "HOST")],
    );
    assert_eq!(ours.output(&host), theirs.output(&host));
    assert_eq!(
        ours.output(&[("ALPAKA_DEVICE", "cpu")]),
        theirs.output(&host)
    );
    for mistake in [
        "init",
        "shutdown",
        "type",
        "number",
        "queue",
        "null",
        "empty",
        "another address",
    ] {
        ours.fails(&host, &[mistake], "alpaka-openacc: acc_");
        theirs.fails(&host, &[mistake], "libgomp: ");
    }
}

#[test]
fn a_device_has_memory_of_its_own() {
    let (program, expected) = (routines(), include_str!("programs/routines.txt"));
    for device in with_own_memory() {
        assert_eq!(
            program.output(&[("ALPAKA_DEVICE", &device)]),
            expected,
            "on {device}"
        );
    }
    assert_eq!(
        program.output(&[
            ("ALPAKA_DEVICE", "cpu"),
            ("ACC_DEVICE_TYPE", "Sim"),
            ("ACC_DEVICE_NUM", "0")
        ]),
        expected
    );
}

#[test]
fn a_mistake_is_a_message_and_the_status_one() {
    let (program, sim) = (routines(), ("ALPAKA_DEVICE", "sim"));
    assert!(program.run(&[sim], &["none"]).status.success());
    for (mistake, words) in [
        ("init", "acc_init: sim:0 is already active"),
        ("shutdown", "is initialised"),
        ("type", "no device of the type Radeon"),
        ("number", "there is no device 9"),
        ("queue", "-3 is no async argument"),
        ("null", "takes an address"),
        ("empty", "at least one byte"),
        ("overlap", "only partly present"),
        ("outside", "only partly present"),
        ("update", "not present"),
        ("memcpy", "reach outside their device memory"),
        ("unmap", "`map_data` did not map"),
        ("attach", "not in present data"),
        ("host", "on the host are already mapped"),
        ("device", "on the device are already mapped"),
        ("inside", "not the start"),
        ("free", "still mapped"),
    ] {
        program.fails(&[sim], &[mistake], words);
    }
    program.fails(
        &[sim, ("ACC_DEVICE_TYPE", "fpga")],
        &[],
        "ACC_DEVICE_TYPE is \"fpga\"",
    );
    program.fails(
        &[sim, ("ACC_DEVICE_NUM", "-1")],
        &[],
        "ACC_DEVICE_NUM is \"-1\"",
    );
    program.fails(&[sim, ("ACC_DEVICE_NUM", "5")], &[], "there is no device 5");
}

#[test]
fn each_routine_of_gccs_header_is_declared_and_exported() {
    let found = Command::new("gcc")
        .arg("-print-file-name=include/openacc.h")
        .output()
        .unwrap();
    let theirs = std::fs::read_to_string(String::from_utf8(found.stdout).unwrap().trim()).unwrap();
    let declared = theirs
        .lines()
        .filter(|line| line.starts_with(char::is_lowercase));
    let words = declared.filter_map(|line| {
        line.split('(')
            .next()?
            .split([' ', '*'])
            .rfind(|word| word.starts_with("acc_"))
    });
    let uses = Vec::from_iter(
        words
            .filter(|name| !name.ends_with("_t"))
            .map(|name| format!("(void *){name},")),
    );
    assert!(uses.len() > 55, "{uses:?}");
    let source = format!(
        "#include <openacc.h>\nvoid *all[] = {{{}}};\nint main(void) {{ return 0; }}",
        uses.concat()
    );
    for language in ["-xc", "-xc++"] {
        Program::build(&source, Some("alpaka_openacc"), &[language]).output(&[]);
    }
}

#[test]
fn the_example_runs_a_rust_kernel_on_arrays_of_c() {
    let program = Program::build(include_str!("../examples/main.c"), Some("kernels"), &[]);
    for device in devices::all() {
        let output = program.output(&[("ALPAKA_DEVICE", &device.id())]);
        assert_eq!(
            output,
            format!("{}: 20 sweeps give the bits of the C loop\n", device.name())
        );
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn handles_and_memory_pass_to_and_from_cuda() {
    let flags = ["-Wl,--no-as-needed", "-l:libcuda.so.1"];
    Program::build(
        include_str!("programs/cuda.c"),
        Some("alpaka_openacc"),
        &flags,
    )
    .output(&[]);
}
