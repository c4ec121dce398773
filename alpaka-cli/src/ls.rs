//! `alpaka ls`.

use crate::terminal;
use alpaka::{Api, Cpu, Cuda, Device, Error, OpenCl, Sim, Vulkan};
use anyhow::Result;
use indicatif::BinaryBytes;
use serde::Serialize;

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Options {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Listing {
    version: u32,
    back_ends: Vec<BackEnd>,
    /// Only with hwloc.
    numa_devices: Option<Vec<Facts>>,
}

#[derive(Serialize)]
struct BackEnd {
    name: String,
    devices: Vec<Facts>,
    /// Why it has none.
    unavailable: Option<String>,
}

#[derive(Serialize)]
struct Facts {
    /// What `ALPAKA_DEVICE` takes. A NUMA node has none.
    id: Option<String>,
    name: String,
    kind: String,
    runtime: String,
    compute_units: usize,
    total_memory: Option<u64>,
    free_memory: Option<u64>,
    shares_host_memory: bool,
    shared_memory_per_block: usize,
    max_threads_per_block: usize,
    max_block_extents: [usize; 3],
    max_grid_extents: [usize; 3],
    warp_size: usize,
    has_f64: bool,
    keeps_subnormals: bool,
    has_tensor_cores: bool,
    pci_bus_id: Option<String>,
    cpus_near: Vec<usize>,
    numa_node: Option<usize>,
    os_device: Option<String>,
}

/// What only hwloc knows.
struct Machine(#[cfg(feature = "hwloc")] alpaka::hwloc::Topology);

#[cfg(feature = "hwloc")]
impl Machine {
    fn find() -> Result<Self> {
        Ok(Self(alpaka::hwloc::Topology::new()?))
    }

    fn os_device<A>(&self, device: &Device<A>) -> Option<String> {
        Some(self.0.os_device(device)?.name()?.to_string_lossy().into())
    }

    fn numa_devices(&self) -> Result<Option<Vec<Facts>>> {
        Ok(Some(
            self.0
                .numa_devices()?
                .iter()
                .map(|device| self.facts(device))
                .collect(),
        ))
    }
}

#[cfg(not(feature = "hwloc"))]
impl Machine {
    fn find() -> Result<Self> {
        Ok(Self())
    }

    fn os_device<A>(&self, _device: &Device<A>) -> Option<String> {
        None
    }

    fn numa_devices(&self) -> Result<Option<Vec<Facts>>> {
        Ok(None)
    }
}

impl Machine {
    fn facts<A>(&self, device: &Device<A>) -> Facts {
        let own = device.properties();
        Facts {
            id: own.numa_node.is_none().then(|| device.id()),
            name: own.name.clone(),
            kind: own.kind.to_string(),
            runtime: own.runtime.clone(),
            compute_units: own.compute_units,
            total_memory: own.total_memory,
            free_memory: device.free_memory(),
            shares_host_memory: own.shares_host_memory,
            shared_memory_per_block: own.shared_memory_per_block,
            max_threads_per_block: own.max_threads_per_block,
            max_block_extents: own.max_block_extents,
            max_grid_extents: own.max_grid_extents,
            warp_size: own.warp_size,
            has_f64: own.has_f64,
            keeps_subnormals: own.keeps_subnormals,
            has_tensor_cores: own.has_tensor_cores(),
            pci_bus_id: own.pci_bus_id.map(|id| id.to_string()),
            cpus_near: device.cpus_near(),
            numa_node: own.numa_node,
            os_device: self.os_device(device),
        }
    }

    /// A back end's devices, or why it has none. Having none is no failure of the command.
    fn back_end<A: Api>(&self) -> alpaka::Result<BackEnd> {
        let (api, devices, unavailable) = match A::devices() {
            Ok(devices) => (devices[0].properties().api, devices, None),
            Err(Error::Unavailable { api, reason, .. }) => (api, Vec::new(), Some(reason)),
            Err(error) => return Err(error),
        };
        Ok(BackEnd {
            name: api.to_string(),
            devices: devices.iter().map(|device| self.facts(device)).collect(),
            unavailable,
        })
    }
}

pub fn run(options: &Options) -> Result<()> {
    let machine = Machine::find()?;
    let listing = Listing {
        version: JSON_VERSION,
        back_ends: vec![
            machine.back_end::<Cuda>()?,
            machine.back_end::<OpenCl>()?,
            machine.back_end::<Vulkan>()?,
            machine.back_end::<Cpu>()?,
            machine.back_end::<Sim>()?,
        ],
        numa_devices: machine.numa_devices()?,
    };
    if options.json {
        return terminal::print(&(serde_json::to_string_pretty(&listing)? + "\n"));
    }
    let mut paragraphs = Vec::new();
    for BackEnd {
        name,
        devices,
        unavailable,
    } in &listing.back_ends
    {
        paragraphs.extend(
            unavailable
                .iter()
                .map(|reason| format!("{name}  no device: {reason}\n")),
        );
        paragraphs.extend(devices.iter().map(describe));
    }
    paragraphs.extend(listing.numa_devices.iter().flatten().map(describe));
    terminal::print(&paragraphs.join("\n"))
}

/// As Linux writes them: `0-3,8`.
fn ranges(cpus: &[usize]) -> String {
    let runs = cpus
        .chunk_by(|&cpu, &next| cpu + 1 == next)
        .map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
    Vec::from_iter(runs).join(",")
}

fn describe(facts: &Facts) -> String {
    let bytes = |count: Option<u64>| {
        Some(count.map_or("unknown".into(), |count| BinaryBytes(count).to_string()))
    };
    let yes_or_no = |truth: bool| Some(if truth { "yes" } else { "no" }.to_owned());
    let lines = [
        ("kind", Some(facts.kind.clone())),
        ("runtime", Some(facts.runtime.clone())),
        ("compute units", Some(facts.compute_units.to_string())),
        ("memory", bytes(facts.total_memory)),
        ("free memory", bytes(facts.free_memory)),
        (
            "shares the host's memory",
            yes_or_no(facts.shares_host_memory),
        ),
        (
            "shared memory per block",
            bytes(Some(facts.shared_memory_per_block as u64)),
        ),
        (
            "threads per block",
            Some(facts.max_threads_per_block.to_string()),
        ),
        (
            "largest block",
            Some(format!("{:?}", facts.max_block_extents)),
        ),
        (
            "largest grid",
            Some(format!("{:?}", facts.max_grid_extents)),
        ),
        ("warp size", Some(facts.warp_size.to_string())),
        ("f64", yes_or_no(facts.has_f64)),
        ("keeps subnormals", yes_or_no(facts.keeps_subnormals)),
        ("tensor cores", yes_or_no(facts.has_tensor_cores)),
        ("PCI bus id", facts.pci_bus_id.clone()),
        ("hwloc's OS device", facts.os_device.clone()),
        ("nearby CPUs", Some(ranges(&facts.cpus_near))),
    ];
    let lines = lines
        .into_iter()
        .filter_map(|(name, value)| Some(format!("    {name:<26}{}\n", value?)));
    format!(
        "{}  {}\n{}",
        facts.id.as_deref().unwrap_or("numa"),
        facts.name,
        String::from_iter(lines)
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn neighbouring_cpus_make_a_range() {
        assert_eq!(super::ranges(&[0, 1, 2, 5, 8, 9]), "0-2,5,8-9");
    }
}
