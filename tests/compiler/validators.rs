//! The vendors' own checks of emitted code.

use alpaka::Kernel;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Passes a kernel's PTX through `ptxas`, and both its forms of SPIR-V through `spirv-val`.
pub fn validate<const D: usize>(kernel: &Kernel<D>) {
    let ptx = alpaka::emit::ptx(*kernel).unwrap().into_bytes();
    let [spirv, shader] = [
        alpaka::emit::spirv(*kernel),
        alpaka::emit::vulkan_spirv(*kernel),
    ]
    .map(|words| {
        words
            .unwrap()
            .into_iter()
            .flat_map(u32::to_le_bytes)
            .collect()
    });
    pass(kernel, "ptxas", &["-arch=sm_90", "-o", "/dev/null"], ptx);
    pass(kernel, "spirv-val", &["--target-env", "opencl2.1"], spirv);
    pass(kernel, "spirv-val", &["--target-env", "vulkan1.3"], shader);
}

/// Passes a kernel's `code` through one tool.
pub fn pass<const D: usize>(kernel: &Kernel<D>, tool: &str, options: &[&str], code: Vec<u8>) {
    static FILES: AtomicUsize = AtomicUsize::new(0);
    let file = std::env::temp_dir().join(format!(
        "alpaka-{}-{}",
        std::process::id(),
        FILES.fetch_add(1, Ordering::Relaxed)
    ));
    std::fs::write(&file, code).unwrap();
    let output = Command::new(tool)
        .args(options)
        .arg(&file)
        .output()
        .unwrap_or_else(|error| panic!("cannot run {tool}: {error}"));
    assert!(
        output.status.success(),
        "{tool} refuses {kernel:?}, in {}: {}",
        file.display(),
        String::from_utf8_lossy(&output.stderr)
    );
    std::fs::remove_file(file).unwrap();
}
