//! Choosing devices at run time.

use crate::api::{KINDS, devices_of, nth};
use crate::{ApiKind, Device, DeviceKind, Error, Options, Result};

/// A number of wanted devices that no list reaches.
const ALL: usize = usize::MAX;

/// The devices that this build can reach, the fastest kind first: GPUs, other accelerators, the CPU.
///
/// A back end that is not compiled in or has no device is left out, and so are the simulator and Vulkan in software. So is the
/// CPU, with [`Options::no_cpu_fallback`]. If `ALPAKA_DEVICE` is set, the list is what
/// [`select_devices`] makes of it instead. It is never empty.
pub fn devices() -> Result<Vec<Device>> {
    listed(ALL)
}

/// The first of [`devices`]. It loads only the drivers that it takes to find that one.
pub fn default_device() -> Result<Device> {
    nth(listed(1)?, 0)
}

/// The start of [`devices`], which may end after `wanted` devices.
fn listed(wanted: usize) -> Result<Vec<Device>> {
    if let Some(names) = std::env::var_os("ALPAKA_DEVICE").filter(|names| !names.is_empty()) {
        return selected(&names.to_string_lossy(), wanted).map_err(|error| match error {
            Error::Invalid(reason) => Error::Invalid(format!("ALPAKA_DEVICE: {reason}")),
            Error::Unavailable { api, reason, .. } => {
                Error::unavailable(api, format!("{reason} (ALPAKA_DEVICE asks for it)"))
            }
            other => other,
        });
    }
    let (mut devices, reasons) = real_devices(wanted)?;
    if Options::current()?.no_cpu_fallback {
        devices.retain(|device| device.properties().kind != DeviceKind::Cpu);
        if devices.is_empty() {
            let reason = format!(
                "ALPAKA_NO_CPU_FALLBACK or `Options` forbids it, and there is no other device{reasons}"
            );
            return Err(Error::unavailable(ApiKind::Cpu, reason));
        }
    }
    Ok(devices)
}

/// All but those that imitate a GPU, and a list of why back ends are missing, to end a message with.
///
/// Once there are `wanted_gpus` GPUs, no further driver is loaded, as its devices would come after them.
fn real_devices(wanted_gpus: usize) -> Result<(Vec<Device>, String)> {
    let (mut devices, mut reasons) = (Vec::new(), String::new());
    for &kind in KINDS.iter().filter(|&&kind| kind != ApiKind::Sim) {
        match devices_of(kind) {
            Err(error @ Error::Unavailable { .. }) => reasons += &format!("\n- {error}"),
            found => devices.extend(found?),
        }
        let is_gpu = |device: &&Device| device.properties().kind == DeviceKind::Gpu;
        if devices.iter().filter(is_gpu).count() >= wanted_gpus {
            break;
        }
    }
    devices.retain(|device| {
        let properties = device.properties();
        (properties.api, properties.kind) != (ApiKind::Vulkan, DeviceKind::Custom)
    });
    // Native code beats an OpenCL runtime on the same cores.
    devices.sort_by_key(
        |device| match (device.properties().kind, device.properties().api) {
            (DeviceKind::Gpu, _) => 0,
            (DeviceKind::Accelerator, _) => 1,
            (_, ApiKind::Cpu) => 2,
            _ => 3,
        },
    );
    Ok((devices, reasons))
}

/// The devices that a list such as `cuda:1,cpu` names, in its order, each once.
///
/// A name is a back end (`cpu`, `cuda`, `opencl`, `vulkan`, `sim`), a kind (`gpu`, `accelerator`, `custom`), or
/// both (`opencl:gpu`, `opencl:cpu`). It stands for all such devices, or with `:index` for one of them.
/// A name that is unknown, not compiled in or without a device is an error.
pub fn select_devices(names: &str) -> Result<Vec<Device>> {
    selected(names, ALL)
}

/// Each name must have a device, but its devices may end after `wanted`.
fn selected(names: &str, wanted: usize) -> Result<Vec<Device>> {
    let mut selected = Vec::new();
    for name in names.split(',').map(str::trim) {
        for device in named(name, wanted)? {
            if !selected.contains(&device) {
                selected.push(device);
            }
        }
    }
    Ok(selected)
}

fn named(name: &str, wanted: usize) -> Result<Vec<Device>> {
    use DeviceKind::{Accelerator, Cpu, Custom, Gpu};
    let mut parts = name.split(':').peekable();
    let mut take = |word: String| {
        parts
            .next_if(|part| part.eq_ignore_ascii_case(&word))
            .is_some()
    };
    let api = KINDS.iter().copied().find(|api| take(api.to_string()));
    let kind = [Gpu, Accelerator, Cpu, Custom]
        .into_iter()
        .find(|kind| take(kind.to_string()));
    let index = parts.next().map(str::parse::<usize>).transpose();
    let (Ok(index), None, true) = (index, parts.next(), api.is_some() || kind.is_some()) else {
        return Err(Error::Invalid(format!(
            "{name:?} is no device; write a back end (cpu, cuda, opencl, vulkan, sim), a kind (gpu, accelerator, custom) or both, then an index if need be, as in opencl:gpu:1, with commas between several"
        )));
    };
    let (mut devices, reasons) = match (api, kind) {
        (Some(api), _) => (devices_of(api)?, String::new()),
        (None, Some(Gpu)) => real_devices(index.map_or(wanted, |index| index.saturating_add(1)))?,
        (None, _) => real_devices(ALL)?,
    };
    if let Some(kind) = kind {
        let seen = format!("{devices:?}");
        devices.retain(|device| device.properties().kind == kind);
        if devices.is_empty() {
            return Err(Error::Invalid(format!(
                "{name:?} names no device: none of {seen} is of the kind {kind}{reasons}"
            )));
        }
    }
    match index {
        Some(index) => Ok(vec![nth(devices, index)?]),
        None => Ok(devices),
    }
}
