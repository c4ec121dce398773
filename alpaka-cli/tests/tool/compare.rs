//! `alpaka compare`.

use crate::{alpaka, error_of, output_of, words_of};
use alpaka::bench::Report;
use serde_json::{Value, json};
use std::fs;
use std::process::Command;
use tempfile::TempDir;

/// As the tool wrote it before it kept the samples.
pub const OLDEST: &str = include_str!("fixtures/without-spread.json");

fn compare(old: impl AsRef<[u8]>, new: impl AsRef<[u8]>, options: &str) -> (Command, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old.json"), old).unwrap();
    fs::write(folder.path().join("new.json"), new).unwrap();
    let mut command = alpaka(&format!("compare old.json new.json {options}"));
    command.current_dir(&folder);
    (command, folder)
}

/// Results of 1 GB each, from the seconds of their samples in order. Without any, one is wrong.
fn file(results: &[(&str, &[f64])]) -> String {
    let result = |&(workload, seconds): &(&str, &[f64])| {
        let median = seconds.get(seconds.len() / 2).unwrap_or(&1.0);
        json!({
            "workload": workload, "device": "cpu:0", "implementation": "alpaka", "size": 9,
            "samples": seconds.len(), "sample_seconds": seconds, "median_seconds": median,
            "rate": 1.0 / median, "unit": "GB/s", "verified": !seconds.is_empty(),
        })
    };
    let mut report: Value = serde_json::from_str(OLDEST).unwrap();
    report["results"] = results.iter().map(result).collect();
    report.to_string()
}

/// One report, with the results of `theirs` as a baseline's.
fn beside(ours: &str, theirs: &str) -> Report {
    let [mut report, baseline] =
        [ours, &theirs.replace("alpaka", "theirs")].map(|it| Report::from_json(it).unwrap());
    report.results.extend(baseline.results);
    report
}

const STEADY: &[f64] = &[0.99, 1.0, 1.0, 1.0, 1.01];

#[test]
fn a_change_is_beyond_the_threshold_and_the_spread() {
    let cases: [(&str, &[f64], &str, &str); 6] = [
        ("halved", &[0.5; 5], "faster", "+100.0%"),
        ("doubled", &[2.0; 5], "SLOWER", "-50.0%"),
        ("nudged", &[1.03; 5], "same", "-2.9%"),
        ("shaky", &[0.9, 1.2, 1.25, 1.3, 1.6], "noise", "-20.0%"),
        (
            "outlier",
            &[0.5, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0],
            "SLOWER",
            "-50.0%",
        ),
        ("spoiled", &[], "BROKEN", "-"),
    ];
    let mut old = cases.map(|case| (case.0, STEADY)).to_vec();
    let mut new = cases.map(|case| (case.0, case.1)).to_vec();
    old.extend([("gone", STEADY), ("repaired", &[])]);
    new.extend([("fresh", STEADY), ("repaired", STEADY)]);
    let (old, new) = (file(&old), file(&new));
    let text = output_of(&mut compare(&old, &new, "").0);
    for (name, _, verdict, change) in cases {
        let words = words_of(&text, name);
        assert_eq!(
            [words[3], words[words.len() - 1]],
            [verdict, change],
            "{text}"
        );
    }
    assert_eq!(words_of(&text, "gone")[3..5], ["only", "old"]);
    assert_eq!(words_of(&text, "fresh")[3..5], ["only", "new"]);
    assert_eq!(words_of(&text, "repaired")[3], "mended");
    assert!(
        text.contains("-17.2% in the geometric mean of 5 kernels; the worst is doubled, -50.0%"),
        "{text}"
    );

    let strict = output_of(&mut compare(&old, &new, "--threshold 1%").0);
    assert_eq!(words_of(&strict, "nudged")[3], "SLOWER");
    assert!(error_of(&mut compare(&old, &new, "--check").0).contains("slower or broken: 3"));
    output_of(&mut compare(&old, old.replace("false", "true"), "--check").0);
}

#[test]
fn every_mean_is_of_kernels_alone_with_the_worst_beside_it() {
    let seconds: [(&str, &[f64]); 6] = [
        ("upload", &[100.0; 5]),
        ("download", &[0.1; 5]),
        ("launch-queued", &[0.1; 5]),
        ("launch-awaited", &[0.5; 5]),
        ("copy-f32", &[0.5; 5]),
        ("sort-u32", &[8.0; 5]),
    ];
    let (old, new) = (
        file(&seconds.map(|(name, _)| (name, STEADY))),
        file(&seconds),
    );
    let text = output_of(&mut compare(&old, &new, "").0);
    assert!(
        text.contains("-50.0% in the geometric mean of 2 kernels; the worst is sort-u32, -87.5%"),
        "{text}"
    );
    let text = output_of(&mut compare(&old, file(&seconds[..4]), "").0);
    assert!(!text.contains("mean"), "{text}");

    // The same, with the old results as a baseline's.
    let report = beside(&new, &old);
    let text = report.to_string();
    assert_eq!(
        words_of(&text, "geometric mean")[2..],
        ["2", "kernels", "0.50×"]
    );
    assert_eq!(words_of(&text, "worst")[1..], ["sort-u32", "0.12×"]);
    assert_eq!(
        words_of(text.split_once("worst").unwrap().1, "upload")[5],
        "0.010×"
    );
    let page = report.to_html();
    assert!(page.contains(
        "<strong>0.50×</strong> geometric mean of 2 kernels; the worst is sort-u32, 0.12×"
    ));
    let ratios = &serde_json::from_str::<Value>(&report.to_json()).unwrap()["ratios"][0];
    let is_near = |value: &Value, expected: f64| (value.as_f64().unwrap() - expected).abs() < 1e-12;
    assert!(is_near(&ratios["kernels"]["geometric_mean"], 0.5));
    assert_eq!(ratios["kernels"]["worst"]["workload"], "sort-u32");
    assert!(is_near(&ratios["geometric_mean"], 0.5f64.powf(1.0 / 6.0)));
}

#[test]
fn the_apps_have_a_mean_of_their_own_in_every_output() {
    let seconds: [(&str, &[f64]); 3] = [
        ("copy-f32", &[4.0; 5]),
        ("apps-lbm-f32", &[0.125; 5]),
        ("apps-xs-f64", &[2.0; 5]),
    ];
    let (old, new) = (
        file(&seconds.map(|(name, _)| (name, STEADY))),
        file(&seconds),
    );
    let text = output_of(&mut compare(&old, &new, "").0);
    for mean in [
        "+100.0% in the geometric mean of 2 apps; the worst is apps-xs-f64, -50.0%",
        "-75.0% in the geometric mean of 1 kernel;",
    ] {
        assert!(text.contains(mean), "{text}");
    }

    let report = beside(&new, &old);
    let text = report.to_string();
    let (apps, suite) = text.rsplit_once("\ncopy-f32").unwrap();
    assert_eq!(
        words_of(apps, "geometric mean")[2..],
        ["2", "apps", "2.00×"]
    );
    assert_eq!(words_of(apps, "worst")[1..], ["apps-xs-f64", "0.50×"]);
    assert_eq!(
        words_of(suite, "geometric mean")[2..],
        ["1", "kernel", "0.25×"]
    );
    let page = report.to_html();
    assert!(page.contains("2.00×</strong> geometric mean of 2 apps; the worst is apps-xs-f64"));
    assert!(page.contains("0.25×</strong> geometric mean of 1 kernel;"));
    let ratios = &serde_json::from_str::<Value>(&report.to_json()).unwrap()["ratios"][0];
    let (apps, suite) = (&ratios["groups"][0], &ratios["groups"][1]);
    assert_eq!([&apps["group"], &suite["group"]], ["apps", "suite"]);
    assert!((apps["geometric_mean"].as_f64().unwrap() - 2.0).abs() < 1e-12);
    assert_eq!(apps["worst"]["workload"], "apps-xs-f64");
    assert_eq!(ratios["kernels"], *suite);
}

#[test]
fn the_oldest_files_open_whole_and_compare_with_new_ones() {
    let report = Report::from_json(OLDEST).unwrap();
    let [mut again, stored] =
        [&*report.to_json(), OLDEST].map(|it| serde_json::from_str::<Value>(it).unwrap());
    drop_newer_fields(&mut again, &stored);
    assert_eq!(again, stored);

    let new = crate::empty_file();
    output_of(alpaka("bench --quick --size 1000 --workload copy-f32 --json").arg(&new));
    let text = output_of(&mut compare(OLDEST, fs::read(new).unwrap(), "").0);
    assert!(words_of(&text, "copy-f32")[10].ends_with('%'), "{text}");
    assert!(
        text.contains("the old file has results without their samples"),
        "{text}"
    );
}

fn drop_newer_fields(value: &mut Value, stored: &Value) {
    match value {
        Value::Object(fields) => fields.retain(|name, field| {
            drop_newer_fields(field, &stored[name]);
            stored.get(name).is_some()
        }),
        Value::Array(items) => {
            (items.iter_mut().enumerate()).for_each(|(i, item)| drop_newer_fields(item, &stored[i]))
        }
        _ => {}
    }
}

#[test]
fn files_saved_on_windows_or_by_later_releases_read_like_clean_ones() {
    let clean = output_of(&mut compare(OLDEST, OLDEST, "").0);
    let windows = format!("\u{feff}{}", OLDEST.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let later = OLDEST.replace("\"size\"", "\"joules\": [1], \"size\"");
    for bytes in [utf16, windows.into_bytes(), later.into_bytes()] {
        assert_eq!(output_of(&mut compare(OLDEST, bytes, "").0), clean);
    }
}

#[test]
fn other_hardware_is_named_and_cannot_steer_the_terminal() {
    let new = OLDEST.replace("\"AMD EPYC\"", "\"Other\\u001b[2J\"");
    let text = output_of(&mut compare(OLDEST, new, "").0);
    assert!(
        text.contains("cpu:0 was AMD EPYC (") && text.contains("now Other\u{fffd}[2J"),
        "{text}"
    );
}

#[test]
fn a_bad_file_is_named_with_its_fault() {
    let with = |old, new| OLDEST.replacen(old, new, 1);
    for (new, expected) in [
        (String::new(), "it is empty"),
        (OLDEST[..300].into(), "it is cut short"),
        ("<!DOCTYPE html>".into(), "not the plain JSON"),
        ("[1, 2]".into(), "it has no `version`"),
        (
            with("\"version\": 1", "\"version\": 2"),
            "version 2, and this release reads 1",
        ),
        (
            with("\"rate\"", "\"speed\""),
            "missing field `rate` at line",
        ),
        (
            with("\"rate\": ", "\"rate\": -"),
            "`rate` of copy-f32 on cpu:0 at size 1000 is -",
        ),
        (
            with("copy-f64", "copy-f32"),
            "copy-f32 on cpu:0 at size 1000 twice",
        ),
        (with("cpu:0", "cpu:1"), "no such device"),
    ] {
        let error = error_of(&mut compare(OLDEST, new, "").0);
        assert!(
            error.contains("cannot read new.json") && error.contains(expected),
            "{error}"
        );
    }
    assert!(error_of(&mut alpaka("compare none.json none.json")).contains("cannot read none.json"));
    let error = error_of(&mut compare(OLDEST, file(&[("other", STEADY)]), "").0);
    assert!(error.contains("no result in common"), "{error}");
    let error = error_of(&mut compare(OLDEST, OLDEST, "--threshold -1").0);
    assert!(error.contains("a percentage of 0 or more"), "{error}");
}

/// Fails unless `new` has each value of `old` in the same place. It may have more fields.
fn assert_keeps(old: &Value, new: &Value, path: &str) {
    match (old, new) {
        (Value::Object(fields), _) => {
            for (name, field) in fields {
                assert_keeps(field, &new[name], &format!("{path}.{name}"));
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (nth, (old, new)) in old.iter().zip(new).enumerate() {
                assert_keeps(old, new, &format!("{path}[{nth}]"));
            }
        }
        // The ratios are computed anew, and may round otherwise.
        _ => match old.as_f64().zip(new.as_f64()) {
            Some((old, new)) => assert!((new / old - 1.0).abs() < 1e-12, "{path}: {old}, {new}"),
            None => assert_eq!(old, new, "{path}"),
        },
    }
}

#[test]
fn a_file_of_the_first_release_opens_whole() {
    /// That release's tool wrote it, with a baseline, `--quick` and `--html`.
    const RELEASED: &str = include_str!("fixtures/release-0.1.0.json");
    let again = Report::from_json(RELEASED).unwrap().to_json();
    let [old, new] = [RELEASED, &again].map(|text| serde_json::from_str(text).unwrap());
    assert_keeps(&old, &new, "");
    let (mut command, _folder) = compare(RELEASED, again, "--check");
    let output = output_of(&mut command);
    assert!(output.contains("\n18 same;"), "{output}");
}
