//! What shows only from outside: the output of prints, and the environment variables.

use crate::harness::{in_child, on_each_queue};
use alpaka::prelude::*;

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
    let (stdout, stderr) = in_child(&[], || {
        on_each_queue(|queue| {
            let values = queue.upload(&[0.125, -7.0])?;
            queue.enqueue(FrameSpec::over(2), chatter(&values, 2))?;
            queue.wait()?;
            queue.enqueue(FrameSpec::over(2), chatter(&queue.upload(&[])?, 2))?;
            crate::harness::fault(queue.wait());
            Ok(())
        })
    });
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
    let (stdout, stderr) = in_child(&[], || {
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
        in_child(&[("ALPAKA_DEVICE", ""), (variable, value)], || {
            eprint!(
                "{:?}",
                alpaka::devices().map(|devices| Vec::from_iter(devices.iter().map(Device::id)))
            )
        })
        .1
    };
    let all = list("ALPAKA_DEVICE", "");
    assert!(all.contains("cpu:0") && !all.contains("sim"), "{all}");
    assert_eq!(
        list("ALPAKA_DEVICE", "Sim, cpu:0,sim"),
        r#"Ok(["sim:0", "cpu:0"])"#
    );
    for (value, message) in [
        ("tpu", "ALPAKA_DEVICE: \"tpu\" is no device"),
        ("sim:gpu", "is of the kind GPU"),
        ("cpu:cpu:0:0", "is no device"),
        ("sim:Custom:0,cpu:cpu", r#"Ok(["sim:0", "cpu:0"])"#),
        ("cpu:x", "is no device"),
        ("cpu,", "is no device"),
        ("cpu:3", "there is no device 3"),
        ("cuda:99", "cuda is not available"),
    ] {
        assert!(list("ALPAKA_DEVICE", value).contains(message), "{value}");
    }
    assert!(list("ALPAKA_CPU_ISA", "mmx").contains("set it to baseline, neon, avx2 or avx512"));
}

#[test]
fn a_dump_holds_what_was_compiled() {
    let folder = std::env::temp_dir().join(format!("alpaka-dump-{}", std::process::id()));
    in_child(&[("ALPAKA_DUMP", folder.to_str().unwrap())], || {
        on_each_queue(|queue| queue.enqueue(FrameSpec::over(1), chatter(&queue.zeros(1)?, 0)));
    });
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
            alpaka::ApiKind::Vulkan => ".comp.spv",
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

#[test]
fn the_cpu_can_be_refused_as_a_fallback() {
    let list = |value: &str, chosen: &str| {
        let variables = [("ALPAKA_DEVICE", chosen), ("ALPAKA_NO_CPU_FALLBACK", value)];
        let kinds = |devices: Vec<Device>| {
            Vec::from_iter(devices.iter().map(|device| device.properties().kind))
        };
        in_child(&variables, || eprint!("{:?}", alpaka::devices().map(kinds))).1
    };
    let refused = list("1", "");
    assert!(
        refused.starts_with("Ok([Gpu") && !refused.contains("Cpu")
            || refused.contains("forbids it") && refused.contains("cuda is not available"),
        "{refused}"
    );
    assert!(list("off", "").contains("Cpu"));
    assert_eq!(list("1", "cpu"), "Ok([Cpu])");
    assert!(list("maybe", "").contains("ALPAKA_NO_CPU_FALLBACK is \"maybe\"; set it to 1 or 0"));
}

#[test]
fn new_memory_can_be_poisoned() {
    let is_poisoned = |queue: &Queue| {
        for kind in crate::buffers::KINDS {
            let options = BufferOptions::new(kind);
            // The next one may get this memory.
            drop(queue.allocate::<f32, 1>(9, options.zeroed())?);
            let floats = queue.download(&queue.allocate::<f32, 1>(9, options)?)?;
            assert!(floats.iter().all(|float| float.is_nan()), "{floats:?}");
            let mixed = queue.allocate::<(bool, i16), 2>([2, 3], options.pitched())?;
            assert_eq!(queue.download(&mixed)?, [(false, -1); 6]);
            assert_eq!(
                queue.download(&queue.allocate::<u8, 1>(2, options.zeroed())?)?,
                [0; 2]
            );
        }
        Ok(())
    };
    for value in ["1", "0"] {
        in_child(&[("ALPAKA_POISON", value)], || {
            let mut options = alpaka::Options::current().unwrap();
            if std::env::var("ALPAKA_POISON").unwrap() == "0" {
                assert!(!options.poison);
                options.poison = true;
                options.apply();
            }
            on_each_queue(is_poisoned);
        });
    }
}

#[test]
fn line_information_names_the_source_and_changes_nothing_else() {
    const LINE: u32 = line!() + 4;
    #[kernel]
    fn halve(acc: &impl Acc<1>, mut data: ViewMut<f32>) {
        for i in acc.elements(data.len()) {
            data[i] *= 0.5;
        }
    }
    let emitted = |value: &str| {
        // On stdout, since a runtime may comment on the debugging information on stderr.
        let (code, _) = in_child(&[("ALPAKA_LINE_INFO", value)], || {
            on_each_queue(|queue| {
                let mut data = queue.upload(&[3.0; 9])?;
                queue.enqueue(FrameSpec::over(9), halve(&mut data))?;
                queue.download(&data).map(|data| assert_eq!(data, [1.5; 9]))
            });
            let kernel = halve::kernel();
            // An `OpLine` is four words long, and has its line in the third.
            let words = alpaka::emit::spirv(kernel).unwrap();
            let has_line = words
                .windows(3)
                .any(|words| [words[0], words[2]] == [4 << 16 | 8, LINE]);
            print!(
                "{}{}",
                alpaka::emit::ptx(kernel).unwrap(),
                alpaka::emit::opencl_c(kernel).unwrap()
            );
            print!("{}", if has_line { "#line in SPIR-V" } else { "" });
        });
        code
    };
    let (plain, located) = (emitted("0"), emitted("1"));
    for part in [
        format!(".file 1 {:?}", file!()),
        format!(".loc 1 {LINE} "),
        format!("#line {LINE} {:?}", file!()),
        "#line in SPIR-V".into(),
    ] {
        assert!(located.contains(&part), "{part}");
    }
    // Vulkan's validation layer prints an address.
    let is_code = |line: &&str| {
        ![".file", "\t.loc ", "#line", "    [0] VkInstance"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    assert!(
        located
            .lines()
            .filter(is_code)
            .eq(plain.lines().filter(is_code))
    );
}
