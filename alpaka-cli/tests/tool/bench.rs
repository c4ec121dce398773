use crate::{alpaka, output_of, read_json};
use serde_json::{Value, json};

#[test]
fn prints_the_devices_side_by_side() {
    let table = output_of(&mut alpaka(
        "bench --quick --size 1001 --device cpu,sim --workload triad,dot-f64",
    ));
    let rows: Vec<Vec<_>> = (table
        .lines()
        .skip_while(|line| !line.starts_with("workload")))
    .map(|line| line.split_whitespace().collect())
    .collect();
    assert_eq!(rows[0], ["workload", "size", "unit", "cpu:0", "sim:0"]);
    let names: Vec<_> = rows[1..].iter().map(|row| row[0]).collect();
    assert_eq!(names, ["triad-f32", "triad-f64", "dot-f64"]);
    for row in &rows[1..] {
        assert_eq!(row[1..3], ["1001", "GB/s"]);
        assert!(
            row[3..5]
                .iter()
                .all(|rate| rate.parse::<f64>().unwrap() > 0.0),
            "{row:?}"
        );
    }
}

#[test]
fn a_group_is_chosen_by_its_name() {
    for (group, count, first) in [
        ("apps", 10, "apps-lbm-f32"),
        ("unseen", 6, "unseen-align-i16"),
        ("suite", 27, "copy-f32"),
    ] {
        let table = output_of(&mut alpaka(&format!(
            "bench --quick --size 1 --workload {group}"
        )));
        let rows = table
            .lines()
            .skip_while(|line| !line.starts_with("workload"));
        let rows = Vec::from_iter(rows.skip(1));
        assert!(rows.len() == count && rows[0].starts_with(first), "{table}");
    }
}

#[test]
fn rates_count_the_bytes_read_and_written() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.json");
    output_of(
        alpaka("bench --quick --size 1001 --workload copy,mul,add,triad,dot --json").arg(&path),
    );
    let report = read_json(&path);
    let bytes: Vec<_> = (report["results"].as_array().unwrap().iter())
        .map(|result| result["rate"].as_f64().unwrap() * result["median_seconds"].as_f64().unwrap())
        .map(|gigabytes| (gigabytes * 1e9 / 1001.0).round() as u32)
        .collect();
    assert_eq!(bytes, [8, 8, 12, 12, 8, 16, 16, 24, 24, 16]);
}

/// Stored files depend on these names and types. Add to them, but never change one.
#[test]
fn the_json_keeps_the_fields_of_version_1() {
    let printed = crate::empty_file();
    output_of(alpaka("bench --quick --size 7 --workload add-f32 --json").arg(&printed));
    let report = read_json(&printed);
    for (pointer, expected) in [
        ("/version", json!(1)),
        ("/hardware/os", json!(std::env::consts::OS)),
        ("/hardware/arch", json!(std::env::consts::ARCH)),
        ("/hardware/devices/0/id", json!("cpu:0")),
        ("/hardware/devices/0/kind", json!("cpu")),
        ("/hardware/devices/0/has_f64", json!(true)),
        ("/results/0/workload", json!("add-f32")),
        ("/results/0/device", json!("cpu:0")),
        ("/results/0/implementation", json!("alpaka")),
        ("/results/0/size", json!(7)),
        ("/results/0/samples", json!(5)),
        ("/results/0/unit", json!("GB/s")),
        ("/results/0/verified", json!(true)),
    ] {
        assert_eq!(report.pointer(pointer), Some(&expected), "{pointer}");
    }
    let device = &report["hardware"]["devices"][0];
    assert!(device["name"].is_string() && device["runtime"].is_string());
    assert!(device["compute_units"].is_u64());
    assert!(matches!(
        device.get("memory_bytes"),
        Some(Value::Number(_) | Value::Null)
    ));
}

#[test]
#[cfg(unix)]
fn replacing_a_file_keeps_its_link_and_its_mode() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (target, link) = (folder.path().join("target"), folder.path().join("link"));
    fs::write(&target, "old").unwrap();
    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    symlink(&target, &link).unwrap();
    output_of(alpaka("bench --quick --size 7 --workload add-f32 --json").arg(&link));
    assert_eq!(read_json(&target)["version"], 1);
    assert_eq!(
        fs::metadata(&target).unwrap().permissions().mode() & 0o777,
        0o640
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}
