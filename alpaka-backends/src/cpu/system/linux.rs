//! Linux, by the files under `/proc` and `/sys`. A system without them tells nothing.

use std::collections::BTreeMap;
use std::fs::read_to_string;

#[cfg(not(all(target_os = "linux", target_arch = "aarch64")))]
pub fn processor_name() -> Option<String> {
    entry("/proc/cpuinfo", "model name")
}

/// Here the kernel gives only the numbers of the maker and of the part, which sysinfo has a table of.
#[cfg(all(target_os = "linux", target_arch = "aarch64"))]
pub fn processor_name() -> Option<String> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_cpu_list(sysinfo::CpuRefreshKind::nothing());
    Some(system.cpus().first()?.brand().into())
}

pub fn total_memory() -> Option<u64> {
    memory("MemTotal")
}

pub fn free_memory() -> Option<u64> {
    memory("MemAvailable")
}

/// The first two indices are the first level's, for data and for code. Many Arm CPUs have no third level.
pub fn cache_bytes() -> Option<usize> {
    caches_at(3).or_else(|| caches_at(2))
}

fn caches_at(index: usize) -> Option<usize> {
    let cache = |cpu: usize| {
        let read = |file: &str| {
            read_to_string(format!(
                "/sys/devices/system/cpu/cpu{cpu}/cache/index{index}/{file}"
            ))
            .ok()
        };
        let kibibytes: usize = read("size")?.trim().strip_suffix('K')?.parse().ok()?;
        Some((read("shared_cpu_list")?, kibibytes << 10))
    };
    BTreeMap::from_iter((0..).map_while(cache))
        .into_values()
        .reduce(|a, b| a + b)
}

/// One of the figures in `/proc/meminfo`, in bytes.
fn memory(key: &str) -> Option<u64> {
    let kibibytes: u64 = entry("/proc/meminfo", key)?
        .strip_suffix(" kB")?
        .parse()
        .ok()?;
    Some(kibibytes * 1024)
}

/// The value of the first `key: value` line in a file under `/proc`.
fn entry(file: &str, key: &str) -> Option<String> {
    let text = read_to_string(file).ok()?;
    let mut entries = text.lines().filter_map(|line| line.split_once(':'));
    entries
        .find(|entry| entry.0.trim() == key)
        .map(|entry| entry.1.trim().into())
}
