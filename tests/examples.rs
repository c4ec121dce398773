//! Runs the programs in `examples/`, on the CPU and Sim unless `ALPAKA_DEVICE` is set.
//!
//! A plain `cargo test` builds them. `cargo test --test examples` does not: `cargo build --examples` first.

use std::env::{consts::EXE_SUFFIX, current_exe, var};
use std::process::{Command, Output};
use tempfile::{TempDir, tempdir};

const SAMPLE: &str = include_str!("../examples/data/plate.mtx");

/// Runs examples in a folder of its own.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempdir().unwrap())
    }

    fn with_matrix(contents: impl AsRef<[u8]>) -> Self {
        let folder = Self::new();
        std::fs::write(folder.0.path().join("a.mtx"), contents).unwrap();
        folder
    }

    fn run(&self, line: &str) -> Output {
        let mut words = line.split(' ');
        let name = format!("../examples/{}{EXE_SUFFIX}", words.next().unwrap());
        let program = current_exe().unwrap().with_file_name(name);
        Command::new(&program)
            .args(words)
            .current_dir(self.0.path())
            .env("ALPAKA_DEVICE", device_names())
            .output()
            .unwrap_or_else(|error| {
                panic!(
                    "{}: {error}; run `cargo build --examples`",
                    program.display()
                )
            })
    }

    /// Its output, in which each device must have a line.
    #[track_caller]
    fn passes(&self, line: &str) -> String {
        let stdout = self.succeeds(line);
        let devices = alpaka::select_devices(&device_names()).unwrap();
        for device in devices {
            assert!(stdout.contains(device.name()), "{line}: {stdout}");
        }
        stdout
    }

    #[track_caller]
    fn succeeds(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn fails(&self, line: &str, status: i32, phrases: &[&str]) {
        let output = self.run(line);
        let stderr = String::from_utf8_lossy(&output.stderr);
        let says_all = phrases.iter().all(|phrase| stderr.contains(phrase));
        assert!(
            says_all && !stderr.contains("panicked"),
            "{line} should say {phrases:?}: {stderr}"
        );
        assert_eq!(output.status.code(), Some(status), "{line}: {stderr}");
    }
}

fn device_names() -> String {
    var("ALPAKA_DEVICE").unwrap_or("cpu,sim".into())
}

#[test]
fn heat_draws_peaks_that_fade() {
    let folder = Folder::new();
    for (line, file) in [
        ("heat", "heat.png"),
        ("heat 17 --output odd.png", "odd.png"),
    ] {
        folder.passes(line);
        let picture = image::open(folder.0.path().join(file)).unwrap().into_rgb8();
        // Heat and cold both take green away.
        let [start, end] = [0, 1].map(|half| {
            let pixels = picture.enumerate_pixels();
            let pixels = pixels.filter(|(x, ..)| x / picture.height() == half);
            pixels.map(|(.., color)| 255 - color[1]).max().unwrap()
        });
        assert!(start > end && end > 0, "{line}: {start}, {end}");
    }
    folder.fails(
        "heat 16 --output missing/heat.png",
        1,
        &["cannot write missing/heat.png"],
    );
}

#[test]
fn nbody_keeps_its_energy() {
    for line in ["nbody", "nbody 2", "nbody 16"] {
        Folder::new().passes(line);
    }
}

#[test]
fn molecular_dynamics_keeps_its_energy() {
    Folder::new().passes("molecular_dynamics --steps 2");
}

#[test]
fn matmul_takes_whole_and_partial_tiles() {
    for line in ["matmul", "matmul 1", "matmul 64"] {
        Folder::new().passes(line);
    }
}

#[test]
fn attention_takes_whole_and_partial_tiles() {
    for line in ["attention", "attention 1 --heads 2"] {
        Folder::new().passes(line);
    }
}

#[test]
fn monte_carlo_finds_the_integral() {
    for line in ["monte_carlo", "monte_carlo 101"] {
        Folder::new().passes(line);
    }
}

#[test]
fn split_joins_the_halves_of_two_devices() {
    for line in ["split", "split 2"] {
        let stdout = Folder::new().succeeds(line);
        let workers = stdout
            .lines()
            .filter_map(|line| line.split_once(": worked from"));
        let names = Vec::from_iter(workers.map(|(name, _)| name));
        assert_ne!(names[0], names[1], "{stdout}");
    }
}

#[test]
fn a_bad_size_is_refused() {
    for name in [
        "heat",
        "nbody",
        "molecular_dynamics",
        "matmul",
        "monte_carlo",
        "split",
    ] {
        for size in ["0", "ten", "1.5", "99999999999999999"] {
            Folder::new().fails(&format!("{name} {size}"), 2, &["invalid value", size]);
        }
    }
}

#[test]
fn a_matrix_reads_the_same_however_it_is_saved() {
    let clean = Folder::new().passes("conjugate_gradients");
    let utf16 = format!("\u{feff}{SAMPLE}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let untidy = format!("\u{feff}{SAMPLE}\n \n")
        .to_uppercase()
        .replace('\n', " \r\n");
    let spaced = format!("\n{SAMPLE}% The end")
        .replace(' ', " \t ")
        .replace('\n', "\r\r ");
    for contents in [utf16, untidy.into_bytes(), spaced.into_bytes()] {
        assert_eq!(
            Folder::with_matrix(contents).passes("conjugate_gradients a.mtx"),
            clean
        );
    }
}

#[test]
fn each_form_of_a_matrix_gives_one_result() {
    let [first, rest @ ..] = [
        "coordinate real symmetric\n2 2 3\n1 1 4.0\n2 1 -1e0\n2 2 3.",
        "coordinate integer symmetric\n% A comment\n2 2 3\n1 1 4\n2 1 -1\n2 2 3",
        "coordinate real general\n2 2 5\n2 2 3\n1 2 -1\n2 1 -1\n1 1 1.5\n1 1 2.5",
        "coordinate real symmetric\n2 2 3\n1 1 0.4D+01\n1 2 -10d-1 % Above\n2 2 +0.3+001",
        "array real general\n2 2\n4\n-1\n-1\n3",
        "array real symmetric\n2 2\n4 -1\n3",
    ]
    .map(|form| {
        Folder::with_matrix(format!("%%MatrixMarket matrix {form}"))
            .passes("conjugate_gradients a.mtx")
    });
    assert!(rest.iter().all(|other| *other == first), "{first} {rest:?}");
}

#[test]
fn a_bad_matrix_is_refused_with_its_file_and_the_cause() {
    let refused =
        |folder: Folder, cause| folder.fails("conjugate_gradients a.mtx", 1, &["a.mtx", cause]);
    refused(Folder::new(), "cannot read");
    refused(Folder::with_matrix(""), "it is empty");
    refused(
        Folder::with_matrix("1 1 1"),
        "does not start with %%MatrixMarket",
    );
    refused(
        Folder::with_matrix("%%MatrixMarket matrix array real general\n4000000000 4000000000\n1"),
        "line 2 announces 16000000000000000000 entries, and the file ends after 1",
    );
    refused(Folder::with_matrix(b"\x1f\x8b\x08\0"), "unpack it");
    for (rest, cause) in [
        (
            "real",
            "line 1: expected `matrix`, a format, a field and a symmetry",
        ),
        ("real skew-symmetric", "found \"skew-symmetric\""),
        ("real general", "ends before its sizes"),
        (
            "real general\n\n1 1",
            "line 3: expected the numbers of rows, columns and entries",
        ),
        (
            "real symmetric\n2 2 4\n1 1 2\n2 2 2\n1 2 1\n2 1 1",
            "line 5 has entry (1, 2), and line 6 has (2, 1)",
        ),
        (
            "real general\r\n1 1 1\r\n1 1 2,5",
            "line 3: expected a number such as -1.5e3, and found \"2,5\"",
        ),
        (
            "real general\n1 1 1\n1,1,2",
            "line 3: expected a row, a column and a value",
        ),
        (
            "real general\n2 2 2\n1 1 1",
            "line 2 announces 2 entries, and the file ends after 1",
        ),
        (
            "real general\n1 1 1\n1 1 1\n1 1 1",
            "line 4: there are more entries than the 1",
        ),
        (
            "real general\n1 1 1\n2 1 1",
            "line 3: row 2 is out of bounds",
        ),
        (
            "real general\n1 1 1\n1 0 1",
            "line 3: column 0 is out of bounds",
        ),
        ("complex general\n1 1 1\n1 1 1 0", "`real` or `integer`"),
        ("pattern general\n1 1 1\n1 1", "`real` or `integer`"),
        ("real general\n0 0 0", "empty"),
        ("real general\n1 2 1\n1 1 1", "not square"),
        (
            "real general\n2 2 3\n1 1 2\n2 1 1\n2 2 2",
            "line 4: the matrix is not symmetric",
        ),
        ("real general\n1 1 1\n1 1 NaN", "not finite"),
        ("real general\n1 1 1\n1 1 1e999", "not finite"),
        ("real general\n1 1 2\n1 1 1e308\n1 1 1e308", "not finite"),
        ("real symmetric\n2 2 2\n1 1 1\n2 1 1", "no entry (2, 2)"),
        (
            "real symmetric\n2 2 2\n1 1 1\n2 2 -1",
            "not positive definite: entry (2, 2)",
        ),
        (
            "real symmetric\n2 2 3\n1 1 1\n2 1 2\n2 2 1",
            "not positive definite: iteration",
        ),
        (
            "real symmetric\n3 3 5\n1 1 1\n2 1 -1\n2 2 2\n3 2 -1\n3 3 1",
            "singular",
        ),
        (
            "real general\n1 1 999999999999999\n1 1 1",
            "announces 999999999999999 entries",
        ),
        (
            "real general\n999999999999999 999999999999999 1\n1 1 1",
            "cannot fill a diagonal",
        ),
        (
            "real general\n99999999999999999999 1 1\n1 1 1",
            "out of range",
        ),
    ] {
        refused(
            Folder::with_matrix(format!("%%MatrixMarket matrix coordinate {rest}")),
            cause,
        );
    }
}
