use crate::{alpaka, error_of, read_json};
use std::fs;

/// The start of the first line of progress.
const STARTED: &str = "[1/";

#[test]
fn bad_options_are_refused_before_any_run_and_spare_the_old_file() {
    let old = tempfile::NamedTempFile::new().unwrap();
    fs::write(&old, "old").unwrap();
    for (options, expected) in [
        (
            "--workload copy,triadd",
            "\"triadd\" is no workload; there are copy-f32,",
        ),
        ("--device tpu", "\"tpu\" is no device"),
        ("--device cpu:9", "there is no device 9"),
        ("--size 0", "a whole number from 1"),
        ("--size -1", "a whole number from 1"),
        ("--size 99999999999999999999", "a whole number from 1"),
        (
            "--size 18446744073709551615",
            "too large for copy-f32 on cpu:0",
        ),
        (
            "--size 1000000000 --device sim",
            "too large for copy-f32 on sim:0",
        ),
    ] {
        let error = error_of(alpaka(&format!("bench {options} --json")).arg(old.path()));
        assert!(
            error.contains(expected) && !error.contains(STARTED),
            "{options}: {error}"
        );
        assert_eq!(fs::read_to_string(&old).unwrap(), "old");
    }
}

#[test]
fn an_unwritable_json_path_is_refused_before_any_run() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["", "missing/", "missing/report.json"] {
        let error = error_of(alpaka("bench --quick --size 7 --json").arg(folder.path().join(name)));
        assert!(
            error.contains("--json: cannot write") && !error.contains(STARTED),
            "{error}"
        );
    }
}

#[test]
fn closed_pipes_do_not_cost_the_json_file() {
    let closed = || std::io::pipe().unwrap().1;
    let report = crate::empty_file();
    let mut command = alpaka("bench --quick --size 7 --workload copy --json");
    let error = error_of(command.arg(&report).stdout(closed()));
    assert!(
        error.contains(STARTED) && error.contains("cannot write to standard output"),
        "{error}"
    );
    assert_eq!(read_json(&report)["results"].as_array().unwrap().len(), 2);

    fs::write(&report, "old").unwrap();
    error_of(command.stderr(closed()));
    assert_eq!(read_json(&report)["results"].as_array().unwrap().len(), 2);
}
