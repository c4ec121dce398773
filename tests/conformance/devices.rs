//! The devices under test.

use alpaka::prelude::*;
use alpaka::{Error, Result};
use std::any::Any;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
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
    for name in ["cuda", "opencl", "vulkan"] {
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

/// Runs `test` on a new queue of each device.
#[track_caller]
#[allow(dead_code, reason = "some suites have loops of their own")]
pub fn on_each_queue(test: impl Fn(&Queue) -> Result<()>) {
    for device in all() {
        println!("on {device:?}");
        run_on(&device, || test(&device.queue()?));
    }
}

/// Fails unless `test` passes, or needs what the device is known to lack.
#[track_caller]
pub fn run_on(device: &Device, test: impl FnOnce() -> Result<()>) {
    // A helper that returns no `Result` throws its error.
    let thrown = |payload: Box<dyn Any + Send>| {
        Err(*payload
            .downcast()
            .unwrap_or_else(|panic| resume_unwind(panic)))
    };
    match catch_unwind(AssertUnwindSafe(test)).unwrap_or_else(thrown) {
        Err(Error::Unsupported { reason, .. }) if is_lack(device, &reason) => skip(device, &reason),
        outcome => outcome.unwrap(),
    }
}

fn is_lack(device: &Device, reason: &str) -> bool {
    let own = device.properties();
    !own.has_f64 && reason.starts_with("it uses `f64`")
        || !own.has_atomics_64 && reason.starts_with("it uses 64-bit atomics")
        || reason.contains("bytes in each thread, and NVIDIA's Vulkan takes")
        || reason.contains("CL_DEVICE_ATOMIC_FENCE_CAPABILITIES")
            && own.runtime.starts_with("rusticl")
}

/// Whether the device may take one of these numbers for zero.
#[allow(dead_code, reason = "only some suites have such numbers")]
pub fn flushes_any<'a>(device: &Device, numbers: impl IntoIterator<Item = &'a f64>) -> bool {
    !device.properties().keeps_subnormals && numbers.into_iter().any(|number| number.is_subnormal())
}

/// Says so, also where the test's own output is hidden.
pub fn skip(device: &Device, reason: &str) {
    let test = std::thread::current();
    let line = format!(
        "skipped {} on {}: {reason}\n",
        test.name().unwrap_or("a test"),
        device.id()
    );
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}
