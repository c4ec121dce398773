//! A device's address on the PCI bus, which each vendor tells in its own way.

use super::discovery::DeviceId;
use super::ffi::cl_device_info;
use alpaka_ir::PciBusId;

const BUS_INFO_KHR: cl_device_info = 0x410F;
const TOPOLOGY_AMD: cl_device_info = 0x4037;
const BUS_NV: cl_device_info = 0x4008;
const SLOT_NV: cl_device_info = 0x4009;
const DOMAIN_NV: cl_device_info = 0x400A;

/// PoCL answers a query that it does not offer, with a false address.
pub fn bus_id(id: DeviceId) -> Option<PciBusId> {
    let [domain, bus, device, function] = if id.has_extension("cl_khr_pci_bus_info") {
        id.value::<[u32; 4]>(BUS_INFO_KHR).ok()?
    } else if id.has_extension("cl_amd_device_attribute_query") {
        // A word that is 1 for PCIe, 17 unused bytes, and the address without its domain.
        let bytes = id.value::<[u8; 24]>(TOPOLOGY_AMD).ok()?;
        (bytes[..4] == 1u32.to_ne_bytes())
            .then_some([0, bytes[21], bytes[22], bytes[23]].map(u32::from))?
    } else if id.has_extension("cl_nv_device_attribute_query") {
        let slot = id.value::<u32>(SLOT_NV).ok()?;
        [
            id.value(DOMAIN_NV).unwrap_or(0),
            id.value(BUS_NV).ok()?,
            slot >> 3,
            slot & 7,
        ]
    } else {
        return None;
    };
    Some(PciBusId {
        domain,
        bus: bus as u8,
        device: device as u8,
        function: function as u8,
    })
}
