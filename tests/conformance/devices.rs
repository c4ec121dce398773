//! The devices under test.

use alpaka::prelude::*;

/// Those that `ALPAKA_DEVICE` names, or else those of every back end that is compiled in.
///
/// A back end that has no device fails the test.
pub fn all() -> Vec<Device> {
    if std::env::var_os("ALPAKA_DEVICE").is_some_and(|names| !names.is_empty()) {
        return alpaka::devices().unwrap();
    }
    let compiled = [
        ("cpu", true),
        ("sim", true),
        ("cuda", cfg!(feature = "cuda")),
        ("opencl", cfg!(feature = "opencl")),
    ];
    compiled
        .iter()
        .filter(|api| api.1)
        .flat_map(|api| alpaka::select_devices(api.0).unwrap())
        .collect()
}
