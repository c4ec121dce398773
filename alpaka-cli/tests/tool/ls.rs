use crate::{alpaka, error_of, output_of};

#[test]
fn lists_devices_with_their_properties() {
    let listed = output_of(&mut alpaka("ls"));
    for expected in ["\ncpu:0  ", "\nsim:0  ", "compute units"] {
        assert!(listed.contains(expected), "{listed}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn says_why_a_back_end_has_no_device() {
    // The system's loader gives up at a file that is no library.
    let folder = tempfile::tempdir().unwrap();
    let libraries = [
        ("cuda", "libcuda.so.1", cfg!(feature = "cuda")),
        ("opencl", "libOpenCL.so.1", cfg!(feature = "opencl")),
        ("vulkan", "libvulkan.so.1", cfg!(feature = "vulkan")),
    ];
    for (name, library, is_compiled_in) in libraries {
        std::fs::write(folder.path().join(library), "").unwrap();
        let listed = output_of(alpaka("ls").env("LD_LIBRARY_PATH", folder.path()));
        let reason = match is_compiled_in {
            true => format!("cannot load {library} ("),
            false => "it is not compiled in".into(),
        };
        assert!(
            listed.contains(&format!("{name}  no device: {reason}"))
                && listed.contains(
                    "
cpu:0  "
                ),
            "{listed}"
        );
    }
}

#[test]
fn reports_a_bad_setting() {
    let error = error_of(alpaka("ls").env("ALPAKA_CPU_ISA", "mmx"));
    assert!(error.contains("ALPAKA_CPU_ISA"), "{error}");
}

#[test]
fn gives_the_same_as_json() {
    let listing: serde_json::Value =
        serde_json::from_str(&output_of(&mut alpaka("ls --json"))).unwrap();
    let (cpu, nodes) = (
        &listing["back_ends"][3]["devices"][0],
        &listing["numa_devices"],
    );
    assert_eq!(
        (listing["version"].as_u64(), cpu["id"].as_str()),
        (Some(1), Some("cpu:0"))
    );
    assert!(
        cpu["pci_bus_id"].is_null() && cpu["cpus_near"][0].is_u64(),
        "{cpu}"
    );
    assert_eq!(nodes[0]["numa_node"].is_u64(), cfg!(feature = "hwloc"));
    assert!(output_of(&mut alpaka("ls")).contains("nearby CPUs"));
}
