//! The JSON file of `alpaka bench`.
//!
//! People keep these files, so a field is never removed, renamed or given another meaning.
//! `docs/tool.md` defines each one.

use alpaka::Device;
use serde::Serialize;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    version: u32,
    pub hardware: Hardware,
    pub results: Vec<Measurement>,
}

#[derive(Serialize)]
pub struct Hardware {
    os: String,
    arch: String,
    pub devices: Vec<DeviceFacts>,
}

#[derive(Serialize)]
pub struct DeviceFacts {
    pub id: String,
    pub name: String,
    kind: String,
    pub runtime: String,
    compute_units: usize,
    memory_bytes: Option<u64>,
    has_f64: bool,
}

#[derive(Serialize)]
pub struct Measurement {
    pub workload: String,
    pub device: String,
    pub implementation: String,
    pub size: usize,
    pub samples: usize,
    pub median_seconds: f64,
    pub rate: f64,
    pub unit: String,
    pub verified: bool,
}

impl Report {
    /// A report on `devices`, with no results yet.
    pub fn new(devices: &[Device]) -> Self {
        Self {
            version: FORMAT_VERSION,
            hardware: Hardware {
                os: std::env::consts::OS.into(),
                arch: std::env::consts::ARCH.into(),
                devices: devices.iter().map(DeviceFacts::of).collect(),
            },
            results: Vec::new(),
        }
    }
}

impl DeviceFacts {
    fn of(device: &Device) -> Self {
        let properties = device.properties();
        Self {
            id: device.id(),
            name: properties.name.clone(),
            kind: properties.kind.to_string().to_lowercase(),
            runtime: properties.runtime.clone(),
            compute_units: properties.compute_units,
            memory_bytes: properties.total_memory,
            has_f64: properties.has_f64,
        }
    }
}
