//! What Linux tells of the host. Elsewhere the name is the architecture, and the memory is unknown.

use alpaka_ir::isa::Isa;
use alpaka_ir::{Error, Result};
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// What the choice of a launch's code depends on.
#[derive(Clone, Copy)]
pub struct Processor {
    pub isa: Isa,
    pub cache_bytes: usize,
}

impl Processor {
    pub fn find() -> Result<Self> {
        const USUAL_CACHE_BYTES: usize = 32 << 20;
        static CACHE_BYTES: LazyLock<Option<usize>> = LazyLock::new(third_caches);
        static CAN_LOAD_CODE: LazyLock<bool> = LazyLock::new(alpaka_jit::can_load_code);
        alpaka_ir::fork::check()?;
        let cache_bytes =
            match std::env::var_os("ALPAKA_CPU_CACHE_MIB").filter(|text| !text.is_empty()) {
                None => CACHE_BYTES.unwrap_or(USUAL_CACHE_BYTES),
                Some(text) => text
                    .to_string_lossy()
                    .trim()
                    .parse::<usize>()
                    .map(|mebibytes| mebibytes.saturating_mul(1 << 20))
                    .map_err(|_| {
                        Error::Invalid(format!(
                            "ALPAKA_CPU_CACHE_MIB is {text:?}; set it to a whole number"
                        ))
                    })?,
            };
        let isa = Some(Isa::choose()?).filter(|_| *CAN_LOAD_CODE);
        Ok(Self {
            isa: isa.unwrap_or(Isa::BASELINE),
            cache_bytes,
        })
    }
}

/// The bytes of all the caches of the third level.
fn third_caches() -> Option<usize> {
    let cache = |cpu: usize| {
        let read = |file| {
            std::fs::read_to_string(format!(
                "/sys/devices/system/cpu/cpu{cpu}/cache/index3/{file}"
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
