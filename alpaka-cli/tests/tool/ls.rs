use crate::{alpaka, error_of, output_of};

#[test]
fn lists_devices_with_their_properties() {
    let listed = output_of(&mut alpaka("ls"));
    for expected in ["\ncpu:0  ", "\nsim:0  ", "compute units"] {
        assert!(listed.contains(expected), "{listed}");
    }
}

#[test]
#[cfg(not(feature = "cuda"))]
fn says_why_a_back_end_has_no_device() {
    let listed = output_of(&mut alpaka("ls"));
    let line = listed.lines().next().unwrap();
    assert!(
        line.starts_with("cuda  no device:") && line.contains("feature"),
        "{line}"
    );
}

#[test]
fn reports_a_bad_setting() {
    let error = error_of(alpaka("ls").env("ALPAKA_CPU_ISA", "mmx"));
    assert!(error.contains("ALPAKA_CPU_ISA"), "{error}");
}
