//! Where a device sits in the machine.

use std::fmt;
use std::path::Path;

/// A device's address on the PCI bus. It prints as Linux and hwloc do: `0000:3b:00.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "named as in the PCI standard")]
pub struct PciBusId {
    pub domain: u32,
    pub bus: u8,
    pub device: u8,
    pub function: u8,
}

impl fmt::Display for PciBusId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            domain,
            bus,
            device,
            function,
        } = self;
        f.pad(&format!("{domain:04x}:{bus:02x}:{device:02x}.{function:x}"))
    }
}

/// The CPUs of a file that has a list such as `0-3,8`, if there are any.
fn cpus_in(file: &Path) -> Option<Vec<usize>> {
    cpu_list(&std::fs::read_to_string(file).ok()?)
}

/// The same, for the text.
pub fn cpu_list(text: &str) -> Option<Vec<usize>> {
    let mut cpus = Vec::new();
    for part in text.trim().split(',') {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        cpus.extend(first.parse::<usize>().ok()?..=last.parse().ok()?);
    }
    Some(cpus)
}

/// The CPUs near a device, or all where that is unknown, by the sysfs that is mounted at `sys`.
pub fn cpus_near(sys: &Path, id: Option<PciBusId>) -> Vec<usize> {
    let local = id.and_then(|id| cpus_in(&sys.join(format!("bus/pci/devices/{id}/local_cpulist"))));
    local
        .or_else(|| cpus_in(&sys.join("devices/system/cpu/online")))
        .unwrap_or_else(|| {
            (0..std::thread::available_parallelism().map_or(1, usize::from)).collect()
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_has_the_cpus_of_its_socket_or_else_all() -> std::io::Result<()> {
        let sys = tempfile::tempdir()?;
        for (file, list) in [
            ("devices/system/cpu/online", "0-7\n"),
            ("bus/pci/devices/0001:af:00.2/local_cpulist", "2-3,6,7\n"),
            ("bus/pci/devices/0001:3b:00.2/local_cpulist", "\n"),
        ] {
            let file = sys.path().join(file);
            std::fs::create_dir_all(file.with_file_name(""))?;
            std::fs::write(file, list)?;
        }
        let on = |bus| {
            cpus_near(
                sys.path(),
                Some(PciBusId {
                    domain: 1,
                    bus,
                    device: 0,
                    function: 2,
                }),
            )
        };
        assert_eq!(on(0xaf), [2, 3, 6, 7]);
        for unknown in [on(0x3b), on(1), cpus_near(sys.path(), None)] {
            assert_eq!(unknown, Vec::from_iter(0..8));
        }
        Ok(())
    }
}
