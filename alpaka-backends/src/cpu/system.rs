//! What Linux tells of the host. Elsewhere the name is the architecture, and the memory is unknown.

/// The value of the first `key: value` line in a file under `/proc`.
fn entry(file: &str, key: &str) -> Option<String> {
    let text = std::fs::read_to_string(file).ok()?;
    let mut entries = text.lines().filter_map(|line| line.split_once(':'));
    entries
        .find(|entry| entry.0.trim() == key)
        .map(|entry| entry.1.trim().into())
}

pub fn processor_name() -> String {
    entry("/proc/cpuinfo", "model name")
        .unwrap_or_else(|| format!("{} processor", std::env::consts::ARCH))
}

/// One of the figures in `/proc/meminfo`, in bytes.
pub fn memory(key: &str) -> Option<u64> {
    let kibibytes: u64 = entry("/proc/meminfo", key)?
        .strip_suffix(" kB")?
        .parse()
        .ok()?;
    Some(kibibytes * 1024)
}
