//! Choosing devices at run time.

use crate::api::{KINDS, devices_of, nth};
use crate::{ApiKind, Device, DeviceKind, Error, Result};

/// The devices that this build can reach, the fastest kind first: GPUs, other accelerators, the CPU.
///
/// A back end that is not compiled in or has no device is left out, and so is the simulator. If
/// `ALPAKA_DEVICE` is set, the list is what [`select_devices`] makes of it instead.
pub fn devices() -> Result<Vec<Device>> {
    if let Some(names) = std::env::var_os("ALPAKA_DEVICE").filter(|names| !names.is_empty()) {
        return select_devices(&names.to_string_lossy()).map_err(|error| match error {
            Error::Invalid(reason) => Error::Invalid(format!("ALPAKA_DEVICE: {reason}")),
            Error::Unavailable { api, reason, .. } => {
                Error::unavailable(api, format!("{reason} (ALPAKA_DEVICE asks for it)"))
            }
            other => other,
        });
    }
    let mut devices = Vec::new();
    for &kind in KINDS.iter().filter(|&&kind| kind != ApiKind::Sim) {
        match devices_of(kind) {
            Err(Error::Unavailable { .. }) => {}
            found => devices.extend(found?),
        }
    }
    // Native code beats an OpenCL runtime on the same cores.
    devices.sort_by_key(
        |device| match (device.properties().kind, device.properties().api) {
            (DeviceKind::Gpu, _) => 0,
            (DeviceKind::Accelerator, _) => 1,
            (_, ApiKind::Cpu) => 2,
            _ => 3,
        },
    );
    Ok(devices)
}

/// The devices that a list such as `cuda:1,cpu` names, in its order, each once.
///
/// A name is `cpu`, `cuda`, `opencl` or `sim` for all the devices of that back end, with `:index` for
/// one. A name that is unknown, not compiled in or without a device is an error.
pub fn select_devices(names: &str) -> Result<Vec<Device>> {
    let mut selected = Vec::new();
    for name in names.split(',').map(str::trim) {
        let unknown = || {
            Error::Invalid(format!(
                "{name:?} is no device; write cpu, cuda, opencl or sim, with an index as in cuda:1 if need be, and commas between several"
            ))
        };
        let (api, index) = name
            .split_once(':')
            .map_or((name, None), |(api, index)| (api, Some(index)));
        let kind = KINDS
            .iter()
            .find(|kind| api.eq_ignore_ascii_case(kind.name()))
            .ok_or_else(unknown)?;
        let devices = match index.map(str::parse).transpose().map_err(|_| unknown())? {
            Some(index) => vec![nth(devices_of(*kind)?, index)?],
            None => devices_of(*kind)?,
        };
        for device in devices {
            if !selected.contains(&device) {
                selected.push(device);
            }
        }
    }
    Ok(selected)
}
