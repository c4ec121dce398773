//! `alpaka ls`.

use crate::terminal;
use alpaka::{Api, Cpu, Cuda, Device, Error, OpenCl, Sim};
use anyhow::Result;
use indicatif::BinaryBytes;

pub fn run() -> Result<()> {
    let back_ends = [
        back_end::<Cuda>(),
        back_end::<OpenCl>(),
        back_end::<Cpu>(),
        back_end::<Sim>(),
    ];
    let text: Vec<_> = back_ends.iter().flatten().map(String::as_str).collect();
    terminal::print(&text.join("\n"))?;
    for outcome in back_ends {
        outcome?;
    }
    Ok(())
}

/// A back end's devices, or why it has none. Having none is no failure of the command.
fn back_end<A: Api>() -> alpaka::Result<String> {
    match A::devices() {
        Ok(devices) => Ok(devices.iter().map(describe).collect::<Vec<_>>().join("\n")),
        Err(Error::Unavailable { api, reason, .. }) => Ok(format!("{api}  no device: {reason}\n")),
        Err(error) => Err(error),
    }
}

fn describe<A>(device: &Device<A>) -> String {
    let properties = device.properties();
    let bytes = |count: u64| BinaryBytes(count).to_string();
    let yes_or_no = |truth: bool| if truth { "yes" } else { "no" }.to_owned();
    let facts = [
        ("kind", properties.kind.to_string()),
        ("runtime", properties.runtime.clone()),
        ("compute units", properties.compute_units.to_string()),
        (
            "memory",
            properties.total_memory.map_or("unknown".into(), bytes),
        ),
        (
            "free memory",
            device.free_memory().map_or("unknown".into(), bytes),
        ),
        (
            "shares the host's memory",
            yes_or_no(properties.shares_host_memory),
        ),
        (
            "shared memory per block",
            bytes(properties.shared_memory_per_block as u64),
        ),
        (
            "threads per block",
            properties.max_threads_per_block.to_string(),
        ),
        (
            "largest block",
            format!("{:?}", properties.max_block_extents),
        ),
        ("largest grid", format!("{:?}", properties.max_grid_extents)),
        ("warp size", properties.warp_size.to_string()),
        ("f64", yes_or_no(properties.has_f64)),
    ];
    let lines = facts.map(|(name, value)| format!("    {name:<26}{value}\n"));
    format!("{}  {}\n{}", device.id(), device.name(), lines.concat())
}
