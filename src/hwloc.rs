//! Devices in hwloc's view of a machine, and binding near them. It needs the feature `hwloc`.
//!
//! A device's [PCI bus id](crate::Properties::pci_bus_id) and its [nearby CPUs](Device::cpus_near) need no feature.
//! `docs/multi-device.md` has an example.
//!
//! This module exposes [`hwlocality`], which is a pre-release. Its types are outside the compatibility promise.

pub use hwlocality;

use crate::{ApiKind, Cpu, Device, Error, PciBusId, Result};
use alpaka_backends::cpu::{self, Binder, Node};
use hwlocality::cpu::binding::CpuBindingFlags;
use hwlocality::cpu::cpuset::CpuSet;
use hwlocality::memory::binding::{MemoryBindingFlags, MemoryBindingPolicy};
use hwlocality::memory::nodeset::NodeSet;
use hwlocality::object::TopologyObject;
use hwlocality::object::attributes::ObjectAttributes;
use hwlocality::object::types::ObjectType;
use hwlocality::topology::builder::{TopologyBuilder, TypeFilter};
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

/// A machine's topology with its I/O devices. It dereferences to that of `hwlocality`, and converts from one.
#[derive(Clone, Debug)]
pub struct Topology(Arc<hwlocality::Topology>);

fn failed<E: Display>(call: &'static str) -> impl Fn(E) -> Error {
    move |error| Error::driver(ApiKind::Cpu, call, error.to_string())
}

fn builder() -> Result<TopologyBuilder> {
    // First, since hwloc's plugins may load a C++ library that is too old for an OpenCL runtime. They also start
    // the runtimes, and PoCL crashes if another thread lists its devices meanwhile. Ours are listed only once.
    _ = crate::api::devices_of(ApiKind::OpenCl);
    let builder = hwlocality::Topology::builder().with_io_type_filter(TypeFilter::KeepImportant);
    builder.map_err(failed("hwloc_topology_set_io_types_filter"))
}

impl Topology {
    /// That of this machine.
    pub fn new() -> Result<Self> {
        builder()?
            .build()
            .map(Self::from)
            .map_err(failed("hwloc_topology_load"))
    }

    /// That of any machine, from a file of `lstopo machine.xml`.
    pub fn from_xml_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let refuse = |reason: &dyn Display| {
            Error::Invalid(format!(
                "cannot read the topology {}: {reason}",
                path.display()
            ))
        };
        let text = std::fs::read_to_string(path).map_err(|error| refuse(&error))?;
        // hwloc 2.9 ends a text with a NUL, which a recent libxml2 refuses, so it must read the file itself.
        // Without libxml2 it takes neither a byte order mark nor a carriage return, but does take a text.
        let plain = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let (for_file, for_text) = (builder()?, builder()?);
        let topology = (for_file.from_xml_file(path).ok())
            .and_then(|builder| builder.build().ok())
            .or_else(|| for_text.from_xml(&plain).ok()?.build().ok());
        topology.map(Self::from).ok_or_else(|| {
            refuse(
                &"it is not XML that this version of hwloc takes; write it with `lstopo FILE.xml`",
            )
        })
    }

    /// The object with a device's PCI bus id.
    pub fn pci_device<A>(&self, device: &Device<A>) -> Option<&TopologyObject> {
        self.at(device.properties().pci_bus_id?)
    }

    fn at(&self, id: PciBusId) -> Option<&TopologyObject> {
        self.pci_devices().find(|object| match object.attributes() {
            Some(ObjectAttributes::PCIDevice(own)) => {
                (
                    u64::from(own.domain()),
                    own.bus_id(),
                    own.bus_device(),
                    own.function(),
                ) == (id.domain.into(), id.bus, id.device, id.function)
            }
            _ => false,
        })
    }

    /// The OS device of a device's back end, such as `cuda0` or `opencl0d1`, under its [PCI device](Self::pci_device).
    ///
    /// hwloc has these only if it was built with its CUDA or OpenCL component.
    pub fn os_device<A>(&self, device: &Device<A>) -> Option<&TopologyObject> {
        self.under(device.properties().pci_bus_id?, device.properties().api)
    }

    fn under(&self, id: PciBusId, api: ApiKind) -> Option<&TopologyObject> {
        let is_its = |object: &&TopologyObject| {
            object
                .name()
                .is_some_and(|name| name.to_bytes().starts_with(api.name().as_bytes()))
        };
        self.at(id)?.io_children().find(is_its)
    }

    /// The OS device with OpenCL's index of a platform, and of a device in that.
    pub fn opencl_os_device(&self, platform: usize, device: usize) -> Option<&TopologyObject> {
        self.named(&format!("opencl{platform}d{device}"))
    }

    /// The OS device with CUDA's index.
    pub fn cuda_os_device(&self, index: usize) -> Option<&TopologyObject> {
        self.named(&format!("cuda{index}"))
    }

    fn named(&self, wanted: &str) -> Option<&TopologyObject> {
        self.os_devices().find(|object| {
            object
                .name()
                .is_some_and(|name| name.to_bytes() == wanted.as_bytes())
        })
    }

    /// The CPUs near a device: all of them where that is unknown.
    pub fn cpus_near<A>(&self, device: &Device<A>) -> CpuSet {
        let is_its = |node: &&TopologyObject| {
            device
                .properties()
                .numa_node
                .is_some_and(|number| node.os_index() == Some(number))
        };
        let object = self
            .pci_device(device)
            .or_else(|| self.objects_with_type(ObjectType::NUMANode).find(is_its));
        self.cpus_near_object(object.unwrap_or(self.root_object()))
    }

    /// The CPUs near any object, such as an OS device.
    pub fn cpus_near_object(&self, object: &TopologyObject) -> CpuSet {
        let nearest = object
            .cpuset()
            .or_else(|| object.first_non_io_ancestor()?.cpuset());
        nearest
            .filter(|cpus| !cpus.is_empty())
            .unwrap_or(self.cpuset())
            .clone_target()
    }

    /// Lets the calling thread run only on the CPUs near a device.
    pub fn bind_thread_near<A>(&self, device: &Device<A>) -> Result<()> {
        self.bind_thread(&self.cpus_near(device))
    }

    fn bind_thread(&self, cpus: &CpuSet) -> Result<()> {
        // For any other, hwloc would do nothing, and report success.
        if !self.is_this_system() {
            return Err(Error::Invalid(
                "cannot bind by the topology of another machine; use `Topology::new`".into(),
            ));
        }
        self.bind_cpu(cpus, CpuBindingFlags::THREAD)
            .map_err(failed("hwloc_set_cpubind"))
    }

    /// A CPU device for each NUMA node that has CPUs, whose workers and buffers are bound there.
    ///
    /// Each call makes new devices, with their own threads. No list of devices has them.
    pub fn numa_devices(&self) -> Result<Vec<Device<Cpu>>> {
        let device = |object: &TopologyObject| {
            let (cpus, nodes) = (
                object.cpuset()?.clone_target(),
                object.nodeset()?.clone_target(),
            );
            let node = Node {
                number: object.os_index()?,
                cpus: cpus.iter_set().map(usize::from).collect(),
                bytes: Some(object.total_memory()).filter(|&bytes| bytes > 0),
                binder: Box::new(OnNode {
                    topology: self.clone(),
                    cpus,
                    nodes,
                }),
            };
            (!node.cpus.is_empty()).then(|| cpu::on_node(node).map(crate::api::unlisted))
        };
        self.objects_with_type(ObjectType::NUMANode)
            .filter_map(device)
            .collect()
    }
}

impl From<hwlocality::Topology> for Topology {
    fn from(topology: hwlocality::Topology) -> Self {
        Self(topology.into())
    }
}

impl Deref for Topology {
    type Target = hwlocality::Topology;

    fn deref(&self) -> &hwlocality::Topology {
        &self.0
    }
}

struct OnNode {
    topology: Topology,
    cpus: CpuSet,
    nodes: NodeSet,
}

impl Binder for OnNode {
    fn bind_thread(&self) -> Result<()> {
        self.topology.bind_thread(&self.cpus)
    }

    fn bind_memory(&self, pages: &[MaybeUninit<u8>]) -> Result<()> {
        // On the only node there is nothing to ask for, and many containers forbid asking.
        if self.topology.nodeset() == self.nodes {
            return Ok(());
        }
        let flags = MemoryBindingFlags::empty();
        let bound =
            self.topology
                .bind_memory_area(pages, &self.nodes, MemoryBindingPolicy::Bind, flags);
        bound.map_err(failed("hwloc_set_area_membind"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Without a GPU, no device has an address to look up.
    #[test]
    fn an_address_leads_to_the_os_device_of_its_back_end() -> Result<()> {
        let topology = Topology::from_xml_file(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/data/two-sockets.xml"
        ))?;
        let name = |bus, api| {
            topology
                .under(
                    PciBusId {
                        domain: 0,
                        bus,
                        device: 0,
                        function: 0,
                    },
                    api,
                )?
                .name()
        };
        assert_eq!(name(0xaf, ApiKind::Cuda), Some(c"cuda1"));
        assert_eq!(name(0xaf, ApiKind::OpenCl), Some(c"opencl1d1"));
        assert_eq!(name(0x3b, ApiKind::OpenCl), Some(c"opencl1d0"));
        assert_eq!(name(0x3c, ApiKind::Cuda), None);
        Ok(())
    }
}
