//! What shows only from outside: the output of prints, and the environment variables.

use crate::harness::on_each_queue;
use alpaka::prelude::*;
use std::process::Command;

/// In the test run, starts this test again in a child with `variables`, and gives its stdout and
/// stderr. In the child, runs `inside` and exits.
fn in_child(test: &str, variables: &[(&str, &str)], inside: impl FnOnce()) -> (String, String) {
    if std::env::var_os("ALPAKA_TEST_CHILD").is_some() {
        inside();
        std::process::exit(0);
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child
        .args(["--exact", &format!("processes::{test}"), "--nocapture"])
        .env("ALPAKA_TEST_CHILD", "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{stderr}");
    (stdout, stderr)
}

#[kernel]
fn chatter(acc: &impl Acc<1>, values: View<f32>, len: usize) {
    for i in acc.elements(len) {
        println!(
            "value {i} is {:+.2}, {:?}",
            values[i],
            (i == 1, [i as i8 - 1; 2])
        );
    }
}

#[test]
fn prints_reach_stdout_and_faults_stay_off_stderr() {
    let (stdout, stderr) = in_child(
        "prints_reach_stdout_and_faults_stay_off_stderr",
        &[],
        || {
            on_each_queue(|queue| {
                let values = queue.upload(&[0.125, -7.0])?;
                queue.enqueue(FrameSpec::over(2), chatter(&values, 2))?;
                queue.wait()?;
                queue.enqueue(FrameSpec::over(2), chatter(&queue.upload(&[])?, 2))?;
                crate::harness::fault(queue.wait());
                Ok(())
            })
        },
    );
    for line in [
        "value 0 is +0.12, (false, [-1, -1])\n",
        "value 1 is -7.00, (true, [0, 0])\n",
    ] {
        assert_eq!(
            stdout.matches(line).count(),
            crate::devices::all().len(),
            "{stdout}"
        );
    }
    assert!(
        !stderr.contains("panicked") && !stderr.contains("out of bounds"),
        "{stderr}"
    );
}

#[test]
fn a_full_log_and_an_unseen_error_are_reported() {
    let (stdout, stderr) = in_child("a_full_log_and_an_unseen_error_are_reported", &[], || {
        let queue = Sim::device(0).unwrap().queue().unwrap();
        queue
            .enqueue(
                FrameSpec::over(20_001),
                chatter(&queue.zeros(20_000).unwrap(), 20_001),
            )
            .unwrap();
    });
    assert!((18_000..20_000).contains(&stdout.matches(" is +0.00").count()));
    assert!(
        stderr.contains("the rest is lost")
            && stderr.contains("nobody waited for: kernel `chatter` faulted"),
        "{stderr}"
    );
}

#[test]
fn the_environment_chooses_devices() {
    let list = |variable: &str, value: &str| {
        in_child(
            "the_environment_chooses_devices",
            &[("ALPAKA_DEVICE", ""), (variable, value)],
            || {
                eprint!(
                    "{:?}",
                    alpaka::devices().map(|devices| Vec::from_iter(devices.iter().map(Device::id)))
                )
            },
        )
        .1
    };
    let all = list("ALPAKA_DEVICE", "");
    assert!(all.contains("cpu:0") && !all.contains("sim"), "{all}");
    assert_eq!(
        list("ALPAKA_DEVICE", "Sim, cpu:0,sim"),
        r#"Ok(["sim:0", "cpu:0"])"#
    );
    for (value, message) in [
        ("gpu", "ALPAKA_DEVICE: \"gpu\" is no device"),
        ("cpu:x", "is no device"),
        ("cpu,", "is no device"),
        ("cpu:3", "there is no device 3"),
        ("cuda:99", "cuda is not available"),
    ] {
        assert!(list("ALPAKA_DEVICE", value).contains(message), "{value}");
    }
    assert!(list("ALPAKA_CPU_ISA", "mmx").contains("set it to baseline, avx2 or avx512"));
}

#[test]
fn a_dump_holds_what_was_compiled() {
    let folder = std::env::temp_dir().join(format!("alpaka-dump-{}", std::process::id()));
    in_child(
        "a_dump_holds_what_was_compiled",
        &[("ALPAKA_DUMP", folder.to_str().unwrap())],
        || {
            on_each_queue(|queue| queue.enqueue(FrameSpec::over(1), chatter(&queue.zeros(1)?, 0)));
        },
    );
    let files: Vec<_> = std::fs::read_dir(&folder)
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap())
        .collect();
    std::fs::remove_dir_all(&folder).unwrap();
    for device in crate::devices::all() {
        let ending = match device.properties().api {
            alpaka::ApiKind::Cuda => ".ptx",
            alpaka::ApiKind::OpenCl if device.properties().runtime.ends_with("SPIR-V") => ".spv",
            alpaka::ApiKind::OpenCl => ".cl",
            alpaka::ApiKind::Sim => ".lowered.ir",
            _ => ".ir",
        };
        assert!(
            files
                .iter()
                .any(|file| file.starts_with("chatter-") && file.ends_with(ending)),
            "{files:?}"
        );
    }
}
