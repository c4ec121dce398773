//! What a user is told when a back end cannot work.

use alpaka_ir::backend::Driver;
use alpaka_ir::{Error, Result};
use std::sync::Arc;

#[track_caller]
fn assert_unavailable(devices: Result<Vec<Arc<dyn Driver>>>, expected: &str) {
    match devices {
        Err(Error::Unavailable { reason, .. }) => assert!(reason.contains(expected), "{reason}"),
        Err(other) => panic!("another kind of error: {other}"),
        Ok(devices) => panic!("{} devices", devices.len()),
    }
}

/// Runs the calling test again in a process with these variables, which drivers read only once.
#[cfg(any(feature = "cuda", feature = "opencl"))]
fn in_child(variables: &[(&str, &str)], test: impl FnOnce()) {
    use std::process::Command;
    use std::{env, thread};
    const MARK: &str = "ALPAKA_TEST_CHILD";
    if env::var_os(MARK).is_some() {
        return test();
    }
    let output = Command::new(env::current_exe().unwrap())
        .args([
            "--include-ignored",
            "--exact",
            thread::current().name().unwrap(),
        ])
        .env(MARK, "1")
        .env_remove("OCL_ICD_FILENAMES")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && report.contains("1 passed"),
        "{report}{errors}"
    );
}

#[test]
#[cfg(not(feature = "cuda"))]
fn cuda_names_its_feature() {
    assert_unavailable(
        alpaka_backends::cuda::devices(),
        "enable the feature `cuda`",
    );
}

#[test]
#[cfg(not(feature = "opencl"))]
fn opencl_names_its_feature() {
    assert_unavailable(
        alpaka_backends::opencl::devices(),
        "enable the feature `opencl`",
    );
}

/// Neither the stub nor a real driver that sees no GPU will start.
#[test]
#[cfg(feature = "cuda")]
#[ignore = "needs NVIDIA's driver, or its stub"]
fn cuda_says_that_the_driver_did_not_start() {
    in_child(&[("CUDA_VISIBLE_DEVICES", "")], || {
        assert_unavailable(alpaka_backends::cuda::devices(), "the driver did not start");
    });
}

#[test]
#[cfg(feature = "opencl")]
#[ignore = "needs an OpenCL loader"]
fn opencl_says_at_once_that_there_is_no_platform() {
    in_child(&[("OCL_ICD_VENDORS", "/nonexistent")], || {
        let start = std::time::Instant::now();
        assert_unavailable(alpaka_backends::opencl::devices(), "no platform");
        assert!(start.elapsed().as_secs() < 5);
    });
}

/// Without a linker PoCL accepts a launch and never runs it. Other runtimes need none.
#[test]
#[cfg(feature = "opencl")]
#[ignore = "needs an OpenCL device"]
fn opencl_reports_a_kernel_that_never_ran() {
    in_child(
        &[("PATH", "/nonexistent"), ("POCL_KERNEL_CACHE", "0")],
        || {
            for device in alpaka_backends::opencl::devices().unwrap() {
                // PoCL 3 and 5 abort the process instead.
                let runtime = &device.properties().runtime;
                let pocl = runtime.strip_prefix("Portable Computing Language ");
                if pocl.is_some_and(|version| version.starts_with(['3', '5'])) {
                    continue;
                }
                match crate::control::positions()[0].run(&*device) {
                    Ok(differences) => assert_eq!(differences, [""; 0]),
                    Err(error) => assert!(
                        error.to_string().contains("clEnqueueNDRangeKernel"),
                        "{error}"
                    ),
                }
            }
        },
    );
}
