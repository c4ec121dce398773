//! `--baseline`, with a program whose times are known.
#![cfg(unix)]

use crate::{alpaka, error_of, output_of, read_json, words_of};
use std::path::Path;
use std::process::Command;

const COPIER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tool/fixtures/copier.sh");

fn bench(options: &str, baselines: &[&str], folder: &Path) -> Command {
    let mut command = alpaka(&format!(
        "bench --quick --size 1000 --json out.json {options}"
    ));
    for name in baselines {
        std::os::unix::fs::symlink(COPIER, folder.join(name)).unwrap();
        command.arg("--baseline").arg(folder.join(name));
    }
    command.current_dir(folder);
    command
}

#[test]
fn ratios_and_their_mean_are_of_the_largest_size_and_in_every_output() {
    let folder = tempfile::tempdir().unwrap();
    let options = "--workload copy,add-f32 --size 10 --device cpu,sim --html out.html";
    let text = output_of(&mut bench(options, &["one", "two"], folder.path()));
    let report = read_json(&folder.path().join("out.json"));
    let result = |implementation: &str, workload: &str| {
        let mut results = report["results"].as_array().unwrap().iter();
        let found = results.find(|it| {
            it["implementation"] == implementation
                && it["workload"] == workload
                && it["size"] == 1000
        });
        found.unwrap()
    };
    assert_eq!(result("two", "copy-f64")["median_seconds"], 0.016);
    assert_eq!(result("two", "copy-f64")["tuning"], "block 7");
    let ours = |workload| {
        result("alpaka", workload)["median_seconds"]
            .as_f64()
            .unwrap()
    };
    let mean = (0.004 / ours("copy-f32") * 0.016 / ours("copy-f64")).sqrt();

    let ratios = report["ratios"].as_array().unwrap();
    assert_eq!(ratios.len(), 2);
    for (ratios, name) in ratios.iter().zip(["one", "two"]) {
        assert_eq!([&ratios["device"], &ratios["baseline"]], ["cpu:0", name]);
        assert_eq!(ratios["workloads"].as_array().unwrap().len(), 2);
        assert!((ratios["kernels"]["geometric_mean"].as_f64().unwrap() / mean - 1.0).abs() < 1e-9);
    }
    let shown = words_of(&text, "geometric mean")[4];
    assert!((shown.trim_end_matches('×').parse::<f64>().unwrap() - mean).abs() < 0.006);
    let page = std::fs::read_to_string(folder.path().join("out.html")).unwrap();
    assert!(page.contains(&format!("<strong>{shown}</strong>")));
    assert!(page.contains("sh &lt;b&gt;-O0&lt;/b&gt;"));
}

#[test]
fn what_a_baseline_lacks_is_shown_as_skipped() {
    let folder = tempfile::tempdir().unwrap();
    let options = "--workload copy-f32,cg --device cpu,sim";
    let text = output_of(&mut bench(options, &["one"], folder.path()));
    let table = text.split_once("On cpu:0").unwrap().1;
    assert_eq!(
        words_of(table, "apps-cg-f64")[4..],
        ["skipped:", "not", "written", "-"]
    );
    // On the simulator it has nothing, so it is no peer there.
    let report = read_json(&folder.path().join("out.json"));
    let gap = serde_json::json!({
        "workload": "apps-cg-f64", "device": "cpu:0", "implementation": "one", "size": 1000,
        "failed": false, "reason": "not written",
    });
    assert_eq!(report["gaps"], serde_json::json!([gap]));
}

#[test]
fn a_wrong_baseline_fails_the_run_and_has_no_ratio() {
    let folder = tempfile::tempdir().unwrap();
    let error = error_of(&mut bench("--workload copy-f32", &["wrong"], folder.path()));
    assert!(
        error.contains("copy-f32 on cpu:0 by wrong at size 1000 is wrong"),
        "{error}"
    );
    let report = read_json(&folder.path().join("out.json"));
    assert_eq!(
        [0, 1].map(|side| &report["results"][side]["verified"]),
        [true, false]
    );
    assert_eq!(report["ratios"], serde_json::json!([]));
}

#[test]
fn a_baseline_that_dies_costs_only_its_own_result() {
    let folder = tempfile::tempdir().unwrap();
    let output = bench("--workload copy", &["dying"], folder.path())
        .output()
        .unwrap();
    let [text, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(output.status.code(), Some(1));
    assert!(error.contains("by dying at size 1000 failed"), "{error}");
    let table = text.split_once("On cpu:0").unwrap().1;
    let failed = words_of(table, "copy-f32");
    assert!(
        failed[3].parse::<f64>().is_ok() && failed[4..] == ["FAILED", "-"],
        "{text}"
    );
    assert_eq!(words_of(table, "copy-f64")[4], "0.00100");
}

#[test]
fn a_missing_program_and_a_taken_name_are_refused_before_any_run() {
    for (options, names, expected) in [
        (
            "--baseline ./none",
            &[][..],
            "cannot use ./none as a baseline",
        ),
        ("", &["alpaka"], "that name is taken"),
        ("--baseline ./one", &["one"], "that name is taken"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let error = error_of(&mut bench(options, names, folder.path()));
        assert!(
            error.contains(expected) && !error.contains("[1/"),
            "{error}"
        );
    }
}
