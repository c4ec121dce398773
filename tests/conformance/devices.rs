//! The devices under test.

use alpaka::Error;
use alpaka::prelude::*;
use std::io::Write;
use std::sync::Once;

/// Those that `ALPAKA_DEVICE` names, each of which must be there, or else all that this machine has.
///
/// The first call says which back ends are skipped, and why.
pub fn all() -> Vec<Device> {
    static TOLD: Once = Once::new();
    if std::env::var_os("ALPAKA_DEVICE").is_some_and(|names| !names.is_empty()) {
        return alpaka::devices().unwrap();
    }
    let (mut devices, mut skipped) = (alpaka::select_devices("cpu,sim").unwrap(), String::new());
    for name in ["cuda", "opencl"] {
        match alpaka::select_devices(name) {
            Err(Error::Unavailable { reason, .. }) => {
                skipped += &format!("skipped on {name}: {reason}\n");
            }
            found => devices.extend(found.unwrap()),
        }
    }
    // A test reads its child's output. The harness would hide that of `eprint!`.
    if std::env::var_os("ALPAKA_TEST_CHILD").is_none() {
        TOLD.call_once(|| std::io::stderr().write_all(skipped.as_bytes()).unwrap());
    }
    devices
}
