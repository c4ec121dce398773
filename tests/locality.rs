//! `alpaka::hwloc`, on this machine and on made-up ones with two sockets.

#[path = "conformance/devices.rs"]
mod devices;

use alpaka::hwloc::Topology;
use alpaka::hwloc::hwlocality::cpu::{binding::CpuBindingFlags, cpuset::CpuSet};
use alpaka::hwloc::hwlocality::memory::binding::MemoryBindingFlags;
use alpaka::hwloc::hwlocality::memory::nodeset::NodeSet;
use alpaka::hwloc::hwlocality::topology::builder::{BuildFlags, TopologyBuilder};
use alpaka::prelude::*;
use alpaka::{DeviceKind, Result};
use std::process::Command;

const TWO_SOCKETS: &str = include_str!("data/two-sockets.xml");

fn numbers(cpus: &CpuSet) -> Vec<usize> {
    cpus.iter_set().map(usize::from).collect()
}

fn from_file(contents: impl AsRef<[u8]>) -> Result<Topology> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    Topology::from_xml_file(file.path())
}

#[test]
fn another_machines_devices_are_found_by_index() -> Result<()> {
    for text in [
        TWO_SOCKETS.into(),
        format!("\u{feff}{}", TWO_SOCKETS.replace('\n', "\r\n")),
    ] {
        let topology = from_file(text)?;
        let near =
            |object: Option<_>| object.map(|object| numbers(&topology.cpus_near_object(object)));
        assert_eq!(near(topology.opencl_os_device(1, 0)), Some(vec![0, 1]));
        assert_eq!(near(topology.opencl_os_device(1, 1)), Some(vec![2, 3]));
        assert_eq!(near(topology.cuda_os_device(1)), Some(vec![2, 3]));
        assert_eq!(
            [
                near(topology.opencl_os_device(0, 0)),
                near(topology.cuda_os_device(2))
            ],
            [None, None]
        );

        let cpu = Cpu::device(0)?;
        assert!(topology.os_device(&cpu).is_none());
        assert_eq!(numbers(&topology.cpus_near(&cpu)), [0, 1, 2, 3]);
        for refused in [
            topology.bind_thread_near(&cpu),
            topology.numa_devices().map(drop),
        ] {
            assert!(refused.unwrap_err().to_string().contains("another machine"));
        }
    }
    Ok(())
}

#[test]
fn a_file_that_is_no_topology_is_named() {
    for contents in [&TWO_SOCKETS.as_bytes()[..900], b"", b"\xff\xfe<\0"] {
        assert!(
            from_file(contents)
                .unwrap_err()
                .to_string()
                .contains("cannot read the topology /")
        );
    }
}

#[test]
fn hwloc_and_the_system_agree_on_this_machine() -> Result<()> {
    let topology = Topology::new()?;
    for device in devices::all() {
        let near = topology.cpus_near(&device);
        assert!(
            numbers(&near)
                .iter()
                .all(|cpu| device.cpus_near().contains(cpu)),
            "{device:?}"
        );
        assert_eq!(
            device.properties().pci_bus_id.is_some(),
            device.properties().kind == DeviceKind::Gpu,
            "{device:?}"
        );
        topology.bind_thread_near(&device)?;
        assert_eq!(topology.cpu_binding(CpuBindingFlags::THREAD).unwrap(), near);
    }
    let nodes = topology.numa_devices()?;
    assert_eq!(
        CpuSet::from_iter(nodes.iter().flat_map(|node| topology.cpus_near(node))),
        topology.cpuset().clone_target()
    );
    Ok(())
}

/// The CPUs that each thread of this name may run on.
fn bindings(name: &str) -> Vec<String> {
    let statuses = std::fs::read_dir("/proc/self/task")
        .unwrap()
        .filter_map(|task| std::fs::read_to_string(task.ok()?.path().join("status")).ok());
    let named = statuses.filter(|status| status.starts_with(&format!("Name:\t{name}\n")));
    named
        .filter_map(|status| {
            Some(
                status
                    .lines()
                    .find_map(|line| line.strip_prefix("Cpus_allowed_list:\t"))?
                    .into(),
            )
        })
        .collect()
}

/// It needs two CPUs. The second node's number is one that no machine has.
#[test]
fn each_node_has_its_workers_and_its_memory() -> Result<()> {
    let cpus = numbers(&Topology::new()?.cpuset());
    let machine = format!(
        "pack:2 [numa(indexes=0,999)] pu:1(indexes={},{})",
        cpus[0], cpus[1]
    );
    let builder = TopologyBuilder::new().from_synthetic(&machine).unwrap();
    let topology = Topology::from(
        builder
            .with_flags(BuildFlags::ASSUME_THIS_SYSTEM)
            .unwrap()
            .build()
            .unwrap(),
    );
    let [first, second] = &topology.numa_devices()?[..] else {
        panic!("there are two nodes")
    };
    assert_eq!(
        (second.properties().numa_node, second.cpus_near()),
        (Some(999), vec![cpus[1]])
    );
    assert_eq!(bindings("alpaka node 999"), [cpus[1].to_string()]);

    let mut data = first.queue()?.zeros::<f32, 1>(1 << 20)?;
    second.queue()?.fill(&mut data, 2.0)?;
    assert_eq!(alpaka::algo::sum(&first.queue()?, &data)?, 2_097_152.0);
    let bound = topology
        .area_memory_binding::<_, NodeSet>(data.host_slice()?, MemoryBindingFlags::empty())
        .unwrap();
    assert_eq!(Vec::from_iter(bound.0.iter_set().map(usize::from)), [0]);
    assert!(
        second
            .queue()?
            .zeros::<f32, 1>(9)
            .unwrap_err()
            .to_string()
            .contains("membind")
    );

    topology.bind_thread_near(second)?;
    assert_eq!(
        numbers(&topology.cpu_binding(CpuBindingFlags::THREAD).unwrap()),
        [cpus[1]]
    );
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU, with CUDA and OpenCL"]
fn a_gpus_address_is_that_of_nvidia_smi() -> Result<()> {
    let listed = Command::new("nvidia-smi")
        .args(["--query-gpu=pci.bus_id", "--format=csv,noheader"])
        .output()
        .unwrap();
    let (listed, topology) = (
        String::from_utf8(listed.stdout).unwrap().to_lowercase(),
        Topology::new()?,
    );
    for (device, name) in [
        (&alpaka::select_devices("cuda")?[0], c"cuda0"),
        (&alpaka::select_devices("opencl:gpu")?[0], c"opencl1d0"),
    ] {
        let id = device.properties().pci_bus_id.unwrap();
        assert!(
            listed.lines().any(|line| line.ends_with(&id.to_string())),
            "{id} is not in {listed}"
        );
        assert!(topology.pci_device(device).is_some());
        let moved = TWO_SOCKETS
            .replace("0000:3b:00.0", &id.to_string())
            .replace("3b-3b", &format!("{0:02x}-{0:02x}", id.bus));
        let other = from_file(moved)?;
        assert_eq!(
            other.os_device(device).and_then(|object| object.name()),
            Some(name)
        );
        assert_eq!(numbers(&other.cpus_near(device)), [0, 1]);
    }
    Ok(())
}
